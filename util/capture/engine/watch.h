/* SPDX-License-Identifier: GPL-2.0 */
/* A probe at one check, which reads the values that it compares. */
#ifndef __LBRSNAP_WATCH_H
#define __LBRSNAP_WATCH_H

#include "lbrsnap/util/plan.h"
#include "lbrsnap/util/saved.h"
#include "bpf.h"
#include "kprobes.h"

struct lbr_watcher {
	struct lbr_kprobes	kprobe;
	LBR_ARRAY(int)		breakpoints;	/* or perf events, for each CPU and address */
	struct lbr_addresses	bp_addrs;		/* the addresses of @breakpoints */
	u64			addr;		/* of the check, or 0 while there is no probe */
	u64			placed_at;	/* a time */
	bool			has_read;	/* a snapshot has come with its values */
};

int lbr_watcher__place(struct lbr_watcher *w, const struct lbr_watch *watch, struct lbr_bpf *bpf,
		       u64 text, struct lbr_problem *problem);
bool lbr_watcher__place_breakpoints(struct lbr_watcher *w, const struct lbr_addresses *addrs,
				    const struct lbr_watch *watch, struct lbr_bpf *bpf);
void lbr_watcher__remove(struct lbr_watcher *w);
int lbr_watcher__save(struct lbr_watcher *w, const struct lbrsnap_seen *seen, struct strbuf *saved);

#endif /* __LBRSNAP_WATCH_H */
