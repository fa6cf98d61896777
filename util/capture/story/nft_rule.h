/* SPDX-License-Identifier: GPL-2.0 */
/* The rule of nftables that has dropped one of the command's packets. */
#ifndef __LBRSNAP_NFT_RULE_H
#define __LBRSNAP_NFT_RULE_H

#include "lbrsnap/util/capture/engine/bpf.h"
#include "lbrsnap/util/capture/target/points.h"
#include "facts.h"

#define LBR_NFT_PROBES 8

struct lbr_nft_rules {
	struct bpf_link	*probes[LBR_NFT_PROBES];
	bool		were_placed;
	size_t		nr_modules;	/* that were loaded when the probes were last placed */
	u64		nr_hits;	/* of all probes, up to the time @counted_at */
	u64		counted_at;
	bool		is_too_busy;	/* so the probes have been removed for good */
};

void lbr_nft_rules__update_probes(struct lbr_nft_rules *rules, struct lbr_points *points,
				  struct lbr_bpf *bpf);
void lbr_nft_rules__remove_probes(struct lbr_nft_rules *rules);
void lbr_nft_rules__describe(const struct lbr_nft_rules *rules, struct lbr_points *points,
			     const union lbrsnap_story *told, struct lbr_facts *facts);

#endif /* __LBRSNAP_NFT_RULE_H */
