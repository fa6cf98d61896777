// SPDX-License-Identifier: GPL-2.0
/*
 * A hook stays silent in three ways. Its link may have had no node for the call, or was being
 * replaced. Within bpf()'s map operations, the kernel skips programs on kprobes. And it skips
 * a program on a trampoline while another task is preempted within that.
 *
 * The kernel counts skipped runs, but most are of interrupts that land on one of our programs,
 * and take nothing from any task's call. So a count casts doubt only on a call whose record
 * says that it was open to that kind of skip.
 */
#include <linux/kernel.h>
#include "missed_hooks.h"
#include "util/time-utils.h"

static u64 nr_skipped(const struct lbr_deep *deep, enum lbr_link_kind kind, size_t turn)
{
	return deep->programs[kind][turn] ? lbr_link__nr_skipped(deep->programs[kind][turn]) : 0;
}

/* The more often this is called, the fewer calls a miss casts doubt on. */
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

/* In the call of @raw, from the time @since on. */
bool lbr_missed_hooks__of_kprobes(struct lbr_missed_hooks *m, const struct lbrsnap_raw_event *raw,
				  u64 since)
{
	return (raw->flags & LBRSNAP_IN_MAP_OPERATION) &&
	       overlaps(m, &m->on_kprobes, since, raw->time);
}

/* In the call that @raw delivers. */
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
