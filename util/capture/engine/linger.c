// SPDX-License-Identifier: GPL-2.0
/*
 * Detaches programs without waiting. The kernel takes over 100 ms for each trampoline, one at a
 * time whichever threads ask, and a process has not ended until its links have. So a child inherits
 * the links, and closes them as it exits.
 */
#include <limits.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "bpf.h"

static bool is_link(const struct lbr_bpf *bpf, int fd)
{
	lbr_array__for_each(&bpf->attached, attachment) {
		if (attachment->link == fd)
			return true;
	}
	return false;
}

/*
 * Close all but the links first, or whoever reads our output would wait for its end. Then wait
 * until the recorder has closed its copies, as the last to close a link does the waiting.
 */
static __noreturn void outlive_recorder(const struct lbr_bpf *bpf, int released)
{
	int highest = released;
	char nothing;

	lbr_array__for_each(&bpf->attached, attachment)
		highest = max(highest, attachment->link);
	close_range(highest + 1, UINT_MAX, 0);
	for (int fd = 0; fd < highest; fd++) {
		if (fd != released && !is_link(bpf, fd))
			close(fd);
	}
	_exit(read(released, &nothing, sizeof(nothing)));
}

/* Detach all programs, in a child that nobody waits for. If there can be no child, this waits. */
void lbr_bpf__detach_in_background(struct lbr_bpf *bpf)
{
	int released[2] = { -1, -1 };

	if (bpf->attached.nr && !pipe(released) && !fork())
		outlive_recorder(bpf, released[0]);
	while (lbr_bpf__detach_one(bpf))
		;
	close(released[0]);
	close(released[1]);
}
