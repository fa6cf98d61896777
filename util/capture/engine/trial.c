// SPDX-License-Identifier: GPL-2.0
/* Each trial calls getpgid(INT_MAX), which fails with ESRCH and changes nothing. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "lbrsnap/util/capture/host/btfs.h"
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/capture/target/call_filter.h"
#include "pmu.h"
#include "trial.h"
#include "trim.h"

#define TRIAL_FUNC		LBR_SYSCALL_PREFIX "getpgid"
#define TRIAL_CALLEE	"find_task_by_vpid"
/* An interrupt can spoil a trial snapshot, so the best of this many counts. */
#define TRIES		8
#define MAX_WASTED	24	/* with -j any and the costliest return thunk */
#define DEAD_LBR \
	"The LBR is offered, but records nothing: a hypervisor may have kept it. '--engine exit' needs no LBR, nor does '--engine probe' with a target."

struct trial_state {
	struct lbr_trial	*trial;
	struct lbr_ksyms	*ksyms;
	struct lbr_target	target;
	struct lbr_call_filter	wanted;
	struct lbr_bpf		bpf;
	struct lbr_pmu		pmu;
	int			seen;
};

/*
 * Check that bpf_get_branch_snapshot() works on @cpu. This also tells the BPF programs which branch
 * filter is ours.
 */
int lbr_trial__helper(struct lbr_bpf *bpf, int cpu, u64 filter, struct lbr_problem *problem)
{
	int result, err = lbr_bpf__try_snapshot(bpf, cpu, 0, &result);

	if (err)
		return lbr_host__why_no_bpf(err, problem);
	if (result <= 0)
		return lbr_host__why_no_snapshot(problem);
	/* A rarer kind of branch may simply not have been taken yet. */
	if ((filter & (PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_ANY)) &&
	    !lbr_bpf__saw_branches(bpf))
		return lbr_problem__set(problem, -ENODEV, DEAD_LBR);
	return 0;
}

/* The ring buffer callback. Keeps the snapshot with the fewest wasted entries. */
static int measure(void *arg, void *data, size_t size __maybe_unused)
{
	const struct lbrsnap_raw_event *raw = data;
	struct branch_entry buf[LBRSNAP_BRANCHES];
	struct trial_state *t = arg;
	struct lbr_snapshot snap = { .target = &t->target };

	lbr_trim__branches(t->ksyms, raw, 0, false, buf, &snap);
	if (t->trial->filter && !snap.wasted && !snap.nr_branches)
		return 0;
	/* Our trampoline is newer than @ksyms, so count its nameless entries as wasted. */
	while (snap.nr_branches && !lbr_ksyms__find(t->ksyms, snap.branches->from)) {
		snap.branches++;
		snap.nr_branches--;
		snap.wasted++;
	}
	/* Trimming stops at an interrupt, which would make the wasted entries seem too few. */
	for (u32 i = 0; i < snap.nr_branches && i + snap.wasted < MAX_WASTED; i++) {
		if (lbr_ksyms__role(t->ksyms, snap.branches[i].from) == LBR_ROLE_INTERRUPT)
			return 0;
	}
	if (!t->seen++ || snap.wasted < t->trial->wasted) {
		t->trial->wasted = snap.wasted;
		t->trial->kept = snap.nr_branches;
	}
	return 0;
}

/* Attach the same program as 'record' would, since other constants leave other jumps in it. */
static int attach(struct trial_state *t, struct lbr_problem *problem)
{
	const struct lbr_signature sig = { .returns = LBR_RETURNS_LONG, .return_size = 8 };
	const struct lbr_ksym *sym = lbr_ksyms__by_name(t->ksyms, TRIAL_FUNC);
	struct lbrsnap_point point = { .active = true };
	struct lbr_attach_target attach = { .hook = LBR_HOOK_EXIT };
	struct lbr_btfs btfs = {};
	struct lbr_btf *btf = lbr_btfs__get(&btfs, NULL);
	int err;

	attach.btf_id = btf ? lbr_btf__find_func(btf, TRIAL_FUNC) : 0;
	lbr_btfs__exit(&btfs);
	t->target.addr = sym ? sym->addr : 0;
	lbr_call_filter__apply(&t->wanted, &sig, &point);
	lbr_call_filter__tune(&point, &t->bpf.setup, t->trial->filter, t->trial->early);
	err = lbr_bpf__name_task(&t->bpf, getpid());
	if (!err)
		err = lbr_bpf__follow_tasks(&t->bpf, 0);
	if (!err)
		err = lbr_bpf__attach(&t->bpf, &attach, &point);
	return err ? lbr_host__why_no_fentry(err, problem) : 0;
}

/* Trace a failure with a BPF skeleton of its own, and fill in the results in @trial. */
int lbr_trial__run(struct lbr_trial *trial, struct lbr_ksyms *ksyms, struct lbr_problem *problem)
{
	const struct lbr_options defaults = {};
	struct trial_state t = { .trial = trial, .ksyms = ksyms };
	int err;

	t.bpf.setup.use_lbr = !!trial->filter;
	t.bpf.setup.nr_frames = LBRSNAP_FRAMES;
	t.bpf.setup.event_size = sizeof(struct lbrsnap_raw_event);
	err = lbr_call_filter__init(&t.wanted, &defaults, &t.bpf.setup, problem);
	if (!err)
		err = lbr_bpf__load(&t.bpf, 1 << 16, measure, &t, problem);
	if (!err && trial->filter)
		err = lbr_pmu__open(&t.pmu, NULL, trial->filter, NULL, problem);
	if (!err && trial->filter)
		err = lbr_trial__helper(&t.bpf, lbr_pmu__any_cpu(&t.pmu), trial->filter, problem);
	if (!err)
		err = attach(&t, problem);
	if (!err) {
		lbr_bpf__set_running(&t.bpf, true);
		for (int i = 0; i < TRIES; i++)
			getpgid(INT_MAX);
		ring_buffer__consume(t.bpf.ring);
		if (!t.seen)
			err = lbr_problem__set(problem, -ENODEV, "%s", trial->filter ?
				DEAD_LBR :
				"An fexit program was attached, but never ran. Set kernel.ftrace_enabled=1.");
	}
	lbr_bpf__exit(&t.bpf);
	lbr_pmu__close(&t.pmu);
	return err;
}

/*
 * Does the kernel have the early snapshots of the series in kernel/? A stock kernel loads a program
 * with any flag, and fails when it runs. The series refuses LBRSNAP_EARLY at load time outside
 * fentry and fexit, but so might a kernel that gives the flag another meaning. So the proof is a
 * real snapshot without the tracer's entries.
 */
bool lbr_trial__has_early(struct lbr_bpf *bpf, struct lbr_ksyms *ksyms)
{
	struct lbr_trial trial = { .filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_ANY,
				   .early = true };
	struct lbr_problem ignored;
	int result, err;

	if (!lbr_bpf__try_snapshot(bpf, -1, LBRSNAP_EARLY, &result))
		return false;
	err = lbr_trial__run(&trial, ksyms, &ignored);
	/* Another run holds the LBR, with what is most likely the default filter. */
	if (err == -EBUSY) {
		trial.filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
		return !lbr_trial__run(&trial, ksyms, &ignored) && !trial.wasted && trial.kept;
	}
	return !err && trial.wasted <= 1 && trial.kept;
}

/*
 * Does a kretprobe.multi program get a call chain? From Linux 6.14 to 6.17, ORC gives one frame
 * at most. So the hook is two calls deep, from where a whole chain reaches the system call's entry.
 */
bool lbr_trial__has_chains(struct lbr_bpf *bpf, const struct lbr_ksyms *ksyms)
{
	const struct lbr_ksym *outer = lbr_ksyms__by_name(ksyms, TRIAL_FUNC);
	const struct lbr_ksym *inner = lbr_ksyms__by_name(ksyms, TRIAL_CALLEE);
	const u64 addrs[] = { outer ? outer->addr : 0, inner ? inner->addr : 0 };
	const struct lbr_attach_target where = {
		.hook = LBR_HOOK_EXIT, .link = LBR_LINK_KPROBE_MULTI,
		.addrs = addrs, .nr = ARRAY_SIZE(addrs),
	};
	u64 frames[LBRSNAP_FRAMES];
	int program, link;

	/* Only fprobe on the function graph tracer has the bug, which predates tracing_multi. */
	if (bpf->budget.store != LBR_RETURNS_IN_TASK || bpf->links.has_tracing_multi)
		return true;
	program = lbr_bpf__load_chain_trial(bpf, &where);
	if (program < 0)
		return false;
	link = lbr_link__create(program, &where);
	close(program);
	if (link < 0)
		return false;
	getpgid(INT_MAX);
	memcpy(frames, bpf->kmem.chunk, sizeof(frames));
	close(link);
	return lbr_ksyms__chain_has(ksyms, frames, ARRAY_SIZE(frames), LBR_SYSCALL_ENTRY);
}
