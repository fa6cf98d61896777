/* SPDX-License-Identifier: GPL-2.0 */
/* One tracefs event that holds many kprobes, and runs one BPF program for them all. */
#ifndef __LBRSNAP_KPROBES_H
#define __LBRSNAP_KPROBES_H

#include <stdbool.h>
#include <linux/types.h>
#include "lbrsnap/util/capture/target/options.h"
#include "lbrsnap/util/problem.h"

struct lbr_kprobes {
	const struct lbr_observer *observer;
	char	group[32];	/* empty until opened */
	int	control;	/* fd of kprobe_events */
	int	event;		/* the perf event that runs the program, or -1 */
	u32	nr;		/* of probes */
};

int lbr_kprobes__open(struct lbr_kprobes *k, struct lbr_problem *problem);
bool lbr_kprobes__add(struct lbr_kprobes *k, u64 text_offset);
int lbr_kprobes__arm(struct lbr_kprobes *k, int program, struct lbr_problem *problem);
void lbr_kprobes__close(struct lbr_kprobes *k);
void lbr_kprobes__sweep(const struct lbr_observer *observer);

#endif /* __LBRSNAP_KPROBES_H */
