/* SPDX-License-Identifier: GPL-2.0 */
/* Removes the tracer's own entries from a branch stack, and its frames from a call chain. */
#ifndef __LBRSNAP_TRIM_H
#define __LBRSNAP_TRIM_H

#include "lbrsnap/util/capture/host/ksyms.h"
#include "bpf.h"

u32 lbr_trim__branches(const struct lbr_ksyms *ksyms, const struct lbrsnap_raw_event *raw,
		       u32 depth, bool untrimmed, struct branch_entry *buf,
		       struct lbr_snapshot *snap);
u64 lbr_trim__chain(const struct lbr_ksyms *ksyms, const struct lbrsnap_raw_event *raw,
		    u64 after_site);

#endif /* __LBRSNAP_TRIM_H */
