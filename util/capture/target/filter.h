/* SPDX-License-Identifier: GPL-2.0 */
/* The language of --filter. */
#ifndef __LBRSNAP_FILTER_H
#define __LBRSNAP_FILTER_H

#include "lbrsnap/util/capture/host/types.h"

int lbr_filter__compile(struct lbrsnap_filter *filter, const char *text,
			const struct lbr_signature *sig, struct lbr_problem *problem);
bool lbr_filter__reads_fields(const struct lbrsnap_filter *filter);

#endif /* __LBRSNAP_FILTER_H */
