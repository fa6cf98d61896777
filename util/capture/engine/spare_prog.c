// SPDX-License-Identifier: GPL-2.0
/*
 * With two tracers on a function, ftrace leaves its fast path, and each system call of the machine
 * takes some 1,300 instructions more. So the spare program stays only while untraced processes are
 * quiet. Without it, each call that the first program misses is counted as lost.
 */
#include <unistd.h>
#include "governor.h"
#include "spare_prog.h"
#include "util/debug.h"

/*
 * Attach a spare for the program that was attached last, at @first with @constants. Failure is no
 * error: the first program then works alone.
 */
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

	pr_debug("dropping the spare program on system calls: it slows other processes\n");
	first->nr_spared = lbr_link__nr_skipped(first->program);
	first->delivers = true;
	close(own->link);
	own->link = -1;
	spare->index = 0;
}

/* Detach the spare if untraced processes have made many system calls since the last check. */
void lbr_spare_prog__govern(struct lbr_spare_prog *spare, struct lbr_bpf *bpf, u64 now)
{
	u64 total;

	if (!spare->index)
		return;
	total = lbr_bpf__nr_other_calls(bpf);
	if (spare->counted_since &&
	    total - spare->nr_other_calls >= lbr_governor__limit(now - spare->counted_since))
		detach_spare(spare, bpf);
	spare->counted_since = now;
	spare->nr_other_calls = total;
}
