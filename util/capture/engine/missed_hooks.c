// SPDX-License-Identifier: GPL-2.0
/*
 * A hook can be missed in three ways:
 *
 * 1. Its link had no free node for the call, or was being replaced.
 * 2. During a map operation of bpf(), the kernel skips all programs on kprobes.
 * 3. The kernel skips a program on a trampoline while another task is preempted within it.
 *
 * The kernel counts skipped runs, but most of them are in interrupts that land on one of our
 * programs, and take nothing from any task's call. So for 2 and 3, a count casts doubt on a call
 * only if the flags of its raw event show that it was exposed to that kind of skip.
 */
#include <linux/kernel.h>
#include "missed_hooks.h"
#include "util/time-utils.h"

static u64 nr_skipped(const struct lbr_deep *deep, enum lbr_link_kind kind, size_t turn)
{
	return deep->programs[kind][turn] ? lbr_link__nr_skipped(deep->programs[kind][turn]) : 0;
}

/* Read the kernel's counts. The more often this is called, the fewer calls a miss affects. */
void lbr_missed_hooks__count(struct lbr_missed_hooks *m)
{
	u64 asked_at = rdclock(), on_kprobes = 0, count;

	if (m->bpf->setup.use_probes)
		on_kprobes = lbr_link__nr_skipped(lbr_bpf__probe_program(m->bpf));
	for (size_t turn = 0; turn < ARRAY_SIZE(m->on_trampolines); turn++) {
		on_kprobes += nr_skipped(m->deep, LBR_LINK_KPROBE_MULTI, turn);
		count = nr_skipped(m->deep, LBR_LINK_TRACING_MULTI, turn);
		lbr_misses__update(&m->on_trampolines[turn], count, asked_at, rdclock());
	}
	count = lbr_deep__nr_missed(m->deep);
	lbr_misses__update(&m->deep->misses, count, asked_at, rdclock());
	lbr_misses__update(&m->on_kprobes, on_kprobes, asked_at, rdclock());
}

static bool overlaps(struct lbr_missed_hooks *m, const struct lbr_misses *misses, u64 since,
		    u64 until)
{
	if (misses->counted_at < until)
		lbr_missed_hooks__count(m);
	return lbr_misses__overlap(misses, since, until);
}

/* Could a kprobe have been skipped between the time @since and @raw? */
bool lbr_missed_hooks__of_kprobes(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw,
				  u64 since)
{
	return (raw->flags & LBRSNAP_IN_MAP_OPERATION) &&
	       overlaps(m, &m->on_kprobes, since, raw->time);
}

/* Could one of deep tracing's hooks have been missed in the call whose failure @raw delivers? */
bool lbr_missed_hooks__of_hooks(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw)
{
	if (!m->deep->sets.nr)
		return false;
	for (size_t turn = 0; turn < ARRAY_SIZE(m->on_trampolines); turn++) {
		if (!(raw->flags & LBRSNAP_TURN_RAN << turn) &&
		    overlaps(m, &m->on_trampolines[turn], raw->since, raw->time))
			return true;
	}
	return overlaps(m, &m->deep->misses, raw->since, raw->time) ||
	       lbr_missed_hooks__of_kprobes(m, raw, raw->since);
}
