// SPDX-License-Identifier: GPL-2.0
/*
 * With two tracers on a function, ftrace leaves its fast path, and each system call of the
 * machine takes some 1,300 instructions more. So the understudy stays only while the other
 * processes are quiet. Without it, what the first program misses is counted as lost.
 */
#include <unistd.h>
#include "governor.h"
#include "spare_prog.h"
#include "util/debug.h"

/* For the program that was attached last, to @first. */
void lbr_spare_prog__attach(struct lbr_spare_prog *u, struct lbr_bpf *bpf,
			    const struct lbr_attach_target *first,
			    const struct lbrsnap_point *constants)
{
	struct lbr_attach_target where = *first;
	struct lbrsnap_point own = *constants;

	where.link = LBR_LINK_KPROBE_MULTI;
	own.is_kprobe = true;
	own.has_spare = false;
	own.is_spare = true;
	if (lbr_bpf__attach(bpf, &where, &own))
		return;
	*u = (struct lbr_spare_prog){ .index = bpf->attached.nr - 1 };
	bpf->attached.at[u->index - 1].delivers = false;
}

static void retire(struct lbr_spare_prog *u, struct lbr_bpf *bpf)
{
	struct lbr_attachment *own = &bpf->attached.at[u->index], *first = own - 1;

	pr_debug("dropping the second program on system calls\n");
	first->nr_made_up = lbr_link__nr_skipped(first->program);
	first->delivers = true;
	close(own->link);
	own->link = -1;
	u->index = 0;
}

/* Detach it, if other processes have made many system calls since the last call. */
void lbr_spare_prog__govern(struct lbr_spare_prog *u, struct lbr_bpf *bpf, u64 now)
{
	u64 nr_passed;

	if (!u->index)
		return;
	nr_passed = lbr_bpf__nr_other_calls(bpf);
	if (u->counted_since &&
	    nr_passed - u->nr_passed >= lbr_governor__limit(now - u->counted_since))
		retire(u, bpf);
	u->counted_since = now;
	u->nr_passed = nr_passed;
}
