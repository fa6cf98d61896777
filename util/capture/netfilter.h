/* SPDX-License-Identifier: GPL-2.0 */
/* Where in netfilter a packet was dropped. */
#ifndef __LBRSNAP_NETFILTER_H
#define __LBRSNAP_NETFILTER_H

#include "lbrsnap/util/capture/engine/bpf.h"

const struct btf *lbr_netfilter__btf(struct lbr_points *points);
void lbr_netfilter__locate_names(struct lbr_points *points, struct lbr_bpf *bpf);
void lbr_netfilter__describe(struct lbr_points *points, struct lbr_bpf *bpf,
			     const struct lbrsnap_packet *packet, const struct lbr_snapshot *snap,
			     char *line, size_t size);

#endif /* __LBRSNAP_NETFILTER_H */
