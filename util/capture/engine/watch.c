// SPDX-License-Identifier: GPL-2.0
/*
 * Places a kprobe or hardware breakpoints at a check, and saves the registers and memory that they
 * read there. The BPF side is bpf_skel/watch.h.
 */
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "lbrsnap/util/arch/x86/emulator.h"
#include "lbrsnap/util/compat.h"
#include "perf-sys.h"
#include "watch.h"

/* The index, in struct lbrsnap_seen, of the word that a read's offset is added to. */
static u8 base_of(const struct lbr_read *read)
{
	if (read->word >= 0)
		return read->word;
	return LBRSNAP_REGS + (read->earlier >= 0 ? read->earlier : LBRSNAP_READS);
}

static void set_watch(struct lbr_watcher *w, const struct lbr_watch *watch, struct lbr_bpf *bpf)
{
	struct lbrsnap_watch shared = { .addr = watch ? watch->addr : w->bp_addrs.at[0] };

	BUILD_BUG_ON(LBR_MAX_BREAKPOINTS != LBRSNAP_BREAKPOINTS);
	if (watch)
		shared.fails = lbr_x86__truth_table(watch->condition);
	for (int i = 0; watch && i < min_t(int, watch->nr_reads, LBRSNAP_READS); i++) {
		shared.offsets[i] = watch->reads[i].offset;
		shared.bases[i] = base_of(&watch->reads[i]);
		shared.sizes[i] = watch->reads[i].size;
	}
	memcpy(shared.breakpoints, w->bp_addrs.at, w->bp_addrs.nr * sizeof(u64));
	lbr_bpf__set_watch(bpf, &shared);
	w->addr = shared.addr;
}

/* Returns 1 if the probe is in place, 0 if the kernel refuses it, or a negative errno. */
int lbr_watcher__place(struct lbr_watcher *w, const struct lbr_watch *watch, struct lbr_bpf *bpf,
		       u64 text, struct lbr_problem *problem)
{
	int err;

	set_watch(w, watch, bpf);
	err = lbr_kprobes__open(&w->kprobe, problem);
	if (err || !lbr_kprobes__add(&w->kprobe, watch->addr - text))
		return err;
	return lbr_kprobes__arm(&w->kprobe, lbr_bpf__watch_program(bpf, false), problem) ?: 1;
}

static bool add_breakpoint(struct lbr_watcher *w, u64 addr, int cpu, int program)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT, .size = PERF_ATTR_SIZE_VER7, .sample_period = 1,
		.bp_type = HW_BREAKPOINT_X, .bp_addr = addr, .bp_len = sizeof(long),
	};
	int fd = sys_perf_event_open(&attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return false;
	if (!ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) && !lbr_array__push(&w->breakpoints, fd))
		return true;
	close(fd);
	return false;
}

static bool add_on_all_cpus(struct lbr_watcher *w, u64 addr, struct lbr_bpf *bpf)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	bool placed = cpus;

	for (int i = 0; placed && i < perf_cpu_map__nr(cpus); i++)
		placed = add_breakpoint(w, addr, perf_cpu_map__cpu(cpus, i).cpu,
					lbr_bpf__watch_program(bpf, true));
	perf_cpu_map__put(cpus);
	return placed;
}

/*
 * Use hardware breakpoints in a function without an ftrace site, where tracefs refuses kprobes. A
 * debugger may hold some debug registers, so only the first few of @addrs may get one. Returns
 * false if none does. @watch may be NULL.
 *
 * Intel's older LBR stops at a hardware breakpoint, until the next context switch. So use this only
 * for a run whose verdict is already known, or comes from a call record.
 */
bool lbr_watcher__place_breakpoints(struct lbr_watcher *w, const struct lbr_addresses *addrs,
				    const struct lbr_watch *watch, struct lbr_bpf *bpf)
{
	for (int i = 0; i < min(addrs->nr, LBR_MAX_BREAKPOINTS); i++) {
		if (!add_on_all_cpus(w, addrs->at[i], bpf))
			break;
		lbr_addresses__add(&w->bp_addrs, addrs->at[i]);
	}
	if (w->bp_addrs.nr)
		set_watch(w, watch, bpf);
	return w->bp_addrs.nr;
}

void lbr_watcher__remove(struct lbr_watcher *w)
{
	const struct lbr_observer *observer = w->kprobe.observer;

	lbr_kprobes__close(&w->kprobe);
	lbr_array__for_each(&w->breakpoints, fd)
		close(*fd);
	lbr_array__free(&w->breakpoints);
	*w = (struct lbr_watcher){ .kprobe.observer = observer };
}

/*
 * Save each breakpoint's hits and flags. If none was hit, save nothing: another task may have taken
 * over the slot, so that would not prove that the jumps never ran.
 */
static int save_breakpoints(const struct lbr_watcher *w, const struct lbrsnap_seen *seen,
		      struct strbuf *saved)
{
	struct lbr_breakpoint all[LBR_MAX_BREAKPOINTS];
	bool any = false;

	for (int i = 0; seen->addr == w->addr && i < w->bp_addrs.nr; i++) {
		all[i] = (struct lbr_breakpoint){
			.addr = w->bp_addrs.at[i],
			.nr_hits = seen->nr_stops[i],
			.flags = seen->flags[i],
		};
		any |= seen->nr_stops[i];
	}
	if (!any)
		return 0;
	return lbr_saved__add(saved, LBR_PIECE_BREAKPOINTS, 0, all, w->bp_addrs.nr * sizeof(*all));
}

/*
 * Append to @saved what the probe saw during a call. The values are left out unless the check
 * failed exactly once, since they might otherwise belong to another failure.
 */
int lbr_watcher__save(struct lbr_watcher *w, const struct lbrsnap_seen *seen, struct strbuf *saved)
{
	int err = save_breakpoints(w, seen, saved);

	if (err || seen->nr_hits != 1)
		return err;
	w->has_read |= seen->addr == w->addr;
	err = lbr_saved__add(saved, LBR_PIECE_CHECK_REGS, seen->addr, seen->words,
			     LBRSNAP_REGS * sizeof(u64));
	for (int i = 0; !err && i < LBRSNAP_READS; i++) {
		if (seen->sizes[i])
			err = lbr_saved__add(saved, LBR_PIECE_CHECK_MEMORY, seen->addrs[i],
					     &seen->words[LBRSNAP_REGS + i], seen->sizes[i]);
	}
	return err;
}
