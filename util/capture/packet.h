/* SPDX-License-Identifier: GPL-2.0 */
/* Dropped packets: which ones are wanted, and how one reads in a line. */
#ifndef __LBRSNAP_PACKET_H
#define __LBRSNAP_PACKET_H

#include <stddef.h>
#include <linux/types.h>
#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/capture/target/points.h"

int lbr_packet__find_netns(const char *name, u32 *inode, struct lbr_problem *problem);
int lbr_packet__compile(const char *expression, struct lbrsnap_packet_insn *insns, u32 *nr,
			struct lbr_problem *problem);
void lbr_packet__locate_pages(struct lbrsnap_page_map *map, struct lbr_points *points);
void lbr_packet__describe(const struct lbrsnap_packet *packet, char *buf, size_t size);

#endif /* __LBRSNAP_PACKET_H */
