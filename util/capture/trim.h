/* SPDX-License-Identifier: GPL-2.0 */
/* From what the BPF program saw to what belongs to the traced code. */
#ifndef __LBRSNAP_TRIM_H
#define __LBRSNAP_TRIM_H

#include "bpf.h"
#include "ksyms.h"

/* Under such a filter, even a call to a helper before the snapshot wastes entries. */
static inline bool lbr_filter__records_calls(u64 filter)
{
	return filter & (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
			 PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN);
}

u32 lbr_trim__branches(const struct lbr_ksyms *ksyms, const struct lbrsnap_record *record,
		       u32 depth, bool raw, struct branch_entry *room, struct lbr_snapshot *snap);
u32 lbr_trim__chain(const struct lbr_ksyms *ksyms, const struct lbrsnap_record *record,
		    u64 hook_return);

#endif /* __LBRSNAP_TRIM_H */
