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
void lbr_spare_prog__attach(struct lbr_spare_prog *spare, struct lbr_bpf *bpf,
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
	*spare = (struct lbr_spare_prog){ .index = bpf->attached.nr - 1 };
	bpf->attached.at[spare->index - 1].delivers = false;
}

static void detach_spare(struct lbr_spare_prog *spare, struct lbr_bpf *bpf)
{
	struct lbr_attachment *own = &bpf->attached.at[spare->index], *first = own - 1;

	pr_debug("dropping the second program on system calls\n");
	first->nr_spared = lbr_link__nr_skipped(first->program);
	first->delivers = true;
	close(own->link);
	own->link = -1;
	spare->index = 0;
}

/* Detach it, if other processes have made many system calls since the last call. */
void lbr_spare_prog__govern(struct lbr_spare_prog *spare, struct lbr_bpf *bpf, u64 now)
{
	u64 nr_other_calls;

	if (!spare->index)
		return;
	nr_other_calls = lbr_bpf__nr_other_calls(bpf);
	if (spare->counted_since &&
	    nr_other_calls - spare->nr_other_calls >= lbr_governor__limit(now - spare->counted_since))
		detach_spare(spare, bpf);
	spare->counted_since = now;
	spare->nr_other_calls = nr_other_calls;
}
