/* SPDX-License-Identifier: GPL-2.0 */
/* The two ends of a socket, in words. */
#ifndef __LBRSNAP_FLOW_H
#define __LBRSNAP_FLOW_H

#include "facts.h"

bool lbr_flow__is_local(const struct lbrsnap_flow *flow);
void lbr_flow__add_ends(const struct lbrsnap_flow *flow, struct lbr_facts *facts);
void lbr_flow__describe(const struct lbrsnap_flow *flow, struct lbr_facts *facts);

#endif /* __LBRSNAP_FLOW_H */
