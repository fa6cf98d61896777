// SPDX-License-Identifier: GPL-2.0
/* The three engines: the LBR, kprobes on conditional jumps, and exit hooks without branches. */
#include "lbrsnap/util/capture/host/host.h"
#include "engine.h"
#include "trial.h"

#define PRIVILEGES (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)
/* Placing and removing the probes of one target takes up to a second. */
#define MAX_PROBED_TARGETS 16

static int configure_lbr(const struct lbr_engine_context *c)
{
	u64 filter = c->opts->branch_filter ?: PERF_SAMPLE_BRANCH_COND;

	if (!(filter & PRIVILEGES))
		filter |= PERF_SAMPLE_BRANCH_KERNEL;
	if (!(filter & PERF_SAMPLE_BRANCH_KERNEL))
		return lbr_problem__set(c->problem, -EINVAL,
					"-j leaves out the kernel's branches. Add 'k' to it.");
	c->meta->filter = filter;
	c->meta->depth = lbr_host__lbr_depth();
	c->bpf->setup.use_lbr = true;
	return c->meta->depth ? 0 : lbr_host__why_no_event(-ENOENT, c->problem);
}

static int start_lbr(const struct lbr_engine_context *c)
{
	const struct lbr_options *opts = c->opts;
	int err;

	c->meta->early = !opts->no_early && lbr_trial__has_early(c->bpf, c->ksyms);
	err = lbr_pmu__open(c->pmu, opts->event, c->meta->filter, opts->tasks.cpu_list, c->problem);
	if (err)
		return err;
	return lbr_trial__helper(c->bpf, lbr_pmu__any_cpu(c->pmu), c->meta->filter, c->problem);
}

static int configure_exit(const struct lbr_engine_context *c)
{
	c->meta->filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
	c->meta->depth = 0;
	return 0;
}

/*
 * The probe engine needs kernel functions to start from, and a hook on their exits. For dropped
 * packets there is no target, so a live report must say which functions to probe.
 */
static bool suits_probes(const struct lbr_engine_context *c)
{
	if (lbr_specs__has(c->targets, LBR_SPEC_BPF) ||
	    lbr_specs__has(c->targets, LBR_SPEC_TRACEPOINT))
		return false;
	if (c->opts->drops)
		return c->is_live && !c->targets->all.nr;
	return c->targets->all.nr && !c->opts->entry;
}

static int configure_probe(const struct lbr_engine_context *c)
{
	if (!suits_probes(c))
		return lbr_problem__set(c->problem, -ENODEV,
			"The probe engine works on the exits of kernel functions, and on 'why --drops' alone. Name a function, such as syscall:openat, without --entry; or use '--engine exit'.");
	if (lbr_host__check_kprobes(c->problem))
		return -ENODEV;
	c->meta->filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
	c->meta->depth = LBR_PROBE_BRANCHES;
	c->bpf->setup.use_probes = true;
	return 0;
}

const struct lbr_engine_ops lbr_engines[] = {
	{ .id = LBR_ENGINE_LBR, .configure = configure_lbr, .start = start_lbr },
	{ .id = LBR_ENGINE_PROBE, .configure = configure_probe, .max_targets = MAX_PROBED_TARGETS },
	{ .id = LBR_ENGINE_EXIT, .configure = configure_exit },
	{},
};

const struct lbr_engine_ops *lbr_engine__ops(enum lbr_engine engine)
{
	const struct lbr_engine_ops *ops = lbr_engines;

	while (ops->configure && ops->id != engine)
		ops++;
	return ops;
}
