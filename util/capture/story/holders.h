/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that hold a lock, a port, a mount, a file, or one end of a pipe or a socket. */
#ifndef __LBRSNAP_HOLDERS_H
#define __LBRSNAP_HOLDERS_H

#include "lbrsnap/util/capture/engine/bpf.h"
#include "facts.h"
#include "util/mutex.h"

/* The most holders that a sentence names, and the most searches that are cached. */
#define LBR_MAX_HOLDERS		3
#define LBR_CACHED_SEARCHES	32

/* From the kernel's include/linux/fs.h. */
#define FMODE_READ	1
#define FMODE_WRITE	2

struct lbr_holders {
	struct lbrsnap_search	search;
	u32			waiter;		/* the process that is left out */
	u64			found_at;	/* when the search ran */
	struct lbrsnap_holder	at[LBR_MAX_HOLDERS];
	u32			nr;
	bool			has_more;
	bool			is_stale;	/* found well before the wait ended */
};

struct lbr_holder_cache {
	struct lbr_bpf		*bpf;
	struct mutex		lock;		/* also guards the BPF program's input */
	struct lbr_holders	all[LBR_CACHED_SEARCHES];
	u64			rest_until;	/* until then, only urgent searches run */
	u64			nr_refusals;	/* only the record loop uses this */
};

void lbr_holders__init(struct lbr_holder_cache *cache, struct lbr_bpf *bpf);
bool lbr_holders__of_wait(struct lbr_holder_cache *cache, const struct lbrsnap_waiter *waiter,
			  u64 time, bool is_urgent, struct lbr_holders *holders);
bool lbr_holders__of_refusal(struct lbr_holder_cache *cache, const struct lbrsnap_search *search,
			     u32 pid, u64 time, struct lbr_holders *holders);
void lbr_holders__add_names(const struct lbr_holders *holders, struct lbr_facts *facts);

#endif /* __LBRSNAP_HOLDERS_H */
