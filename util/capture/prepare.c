// SPDX-License-Identifier: GPL-2.0
/* From options to an engine and its points. Whatever can be refused is, before any attaching. */
#include <errno.h>
#include <sys/utsname.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "host.h"
#include "recorder.h"
#include "trial.h"

#define PRIVILEGES (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)
#define MAX_PROBED_TARGETS 16

static void describe_host(struct lbr_meta *meta, const struct lbr_ksyms *ksyms)
{
	struct utsname name;

	uname(&name);
	meta->version = LBR_FORMAT_VERSION;
	meta->text = ksyms->text;
	meta->has_kprobes = lbr_host__has_kprobes();
	meta->emulated = lbr_host__is_emulated();
	scnprintf(meta->host, sizeof(meta->host), "%s", name.nodename);
	scnprintf(meta->release, sizeof(meta->release), "%s", name.release);
	sysfs__sprintf_build_id(NULL, meta->build_id);
}

static bool has_tasks(const struct lbr_options *opts)
{
	return opts->tasks.pid || opts->tasks.tid || (opts->command && !opts->tasks.system_wide);
}

/* Could one target call another? System calls never do. */
static bool may_nest(const struct lbr_points *points)
{
	lbr_array__for_each(&points->specs.all, spec) {
		if (spec->kind != LBR_SPEC_SYSCALL && (points->specs.all.nr > 1 || !spec->exact))
			return !points->opts->entry;
	}
	return false;
}

/* Make room at the end of the BPF program's record. The result is the offset, or 0. */
static u32 extend_record(struct lbrsnap_setup *setup, bool wanted, size_t size)
{
	u32 offset = setup->record_size;

	if (!wanted)
		return 0;
	setup->record_size += size;
	return offset;
}

static int load(struct lbr_recorder *r, enum lbr_engine engine)
{
	const struct lbr_options *opts = r->opts;
	struct lbrsnap_setup setup = r->bpf.setup;

	lbr_bpf__exit(&r->bpf);
	r->meta.engine = engine;
	setup.use_lbr = engine == LBR_ENGINE_LBR;
	setup.use_probes = engine == LBR_ENGINE_PROBE;
	setup.tasks_excluded = !has_tasks(opts);
	setup.follow_forks = !opts->tasks.tid;
	setup.nested = may_nest(&r->points);
	setup.summary = opts->summary;
	setup.rate_limited = !!opts->max_rate;
	setup.count_limited = !!opts->max_events;
	setup.record_size = sizeof(struct lbrsnap_record);
	setup.user_at = extend_record(&setup, opts->user_stack, LBRSNAP_FRAMES * sizeof(u64));
	setup.args_at = extend_record(&setup, opts->args, sizeof(struct lbrsnap_args));
	setup.hits_at = extend_record(&setup, setup.use_probes, sizeof(struct lbrsnap_hits));
	r->bpf.setup = setup;
	return lbr_bpf__load(&r->bpf, max_t(size_t, opts->pages, 4) * page_size,
			     lbr_recorder__take_snapshot, r, r->problem);
}

static int start_lbr(struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;
	u64 filter = opts->branch_filter ?: PERF_SAMPLE_BRANCH_COND;
	int err;

	r->meta.filter = filter | (filter & PRIVILEGES ? 0 : PERF_SAMPLE_BRANCH_KERNEL);
	r->meta.depth = lbr_host__lbr_depth();
	if (!(r->meta.filter & PERF_SAMPLE_BRANCH_KERNEL))
		return lbr_problem__set(r->problem, -EINVAL, "-j leaves out the kernel's branches. Add 'k' to it.");
	if (!r->meta.depth)
		return lbr_host__why_no_event(-ENOENT, r->problem);
	err = load(r, LBR_ENGINE_LBR);
	if (err)
		return err;
	r->meta.early = !opts->no_early && lbr_trial__has_early(&r->bpf, &r->ksyms);
	return lbr_pmu__open(&r->pmu, opts->event, r->meta.filter, opts->tasks.cpu_list,
			     r->problem) ?:
	       lbr_trial__helper(&r->bpf, lbr_pmu__any_cpu(&r->pmu), r->problem);
}

/* Probes need functions to start from, few enough that each gets its share, and an exit. */
static bool suits_probes(const struct lbr_recorder *r)
{
	lbr_array__for_each(&r->points.specs.all, spec) {
		if (spec->kind == LBR_SPEC_BPF || spec->kind == LBR_SPEC_TRACEPOINT)
			return false;
	}
	return r->points.specs.all.nr && !r->opts->entry;
}

static int start_without_lbr(struct lbr_recorder *r, enum lbr_engine engine)
{
	r->meta.early = false;
	r->meta.filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
	r->meta.depth = engine == LBR_ENGINE_PROBE ? LBR_PROBE_BRANCHES : 0;
	return load(r, engine);
}

static int start_best_engine(struct lbr_recorder *r)
{
	struct lbr_problem ignored;
	int err = start_lbr(r);

	if (err != -ENODEV)
		return err;
	lbr_pmu__close(&r->pmu);
	if (suits_probes(r) && !lbr_host__check_kprobes(&ignored))
		return start_without_lbr(r, LBR_ENGINE_PROBE);
	return start_without_lbr(r, LBR_ENGINE_EXIT);
}

static int start_engine(struct lbr_recorder *r)
{
	enum lbr_engine engine = r->opts->engine;
	bool sets_up_lbr = r->opts->branch_filter || r->opts->event;

	if (engine == LBR_ENGINE_AUTO && !sets_up_lbr)
		return start_best_engine(r);
	if (engine == LBR_ENGINE_AUTO || engine == LBR_ENGINE_LBR)
		return start_lbr(r);
	if (sets_up_lbr)
		return lbr_problem__set(r->problem, -EINVAL,
			"-j and -e set up the LBR, which '--engine %s' does not use. Drop them.",
			lbr_engine__name(engine));
	if (engine == LBR_ENGINE_EXIT)
		return start_without_lbr(r, engine);
	if (!suits_probes(r))
		return lbr_problem__set(r->problem, -EINVAL,
			"The probe engine works on the exits of kernel functions. Name one, such as syscall:openat, without --entry; or use '--engine exit'.");
	return lbr_host__check_kprobes(r->problem) ?: start_without_lbr(r, engine);
}

static int check_points(struct lbr_recorder *r)
{
	size_t fit = lbr_points__nr_fit(&r->points);

	for (size_t i = 0; i < r->points.all.nr; i++) {
		int err = lbr_points__require(&r->points, r->points.all.at[i], r->problem);

		if (err)
			return err;
	}
	if (!fit)
		return lbr_problem__set(r->problem, -EINVAL,
			"None of the %zu functions that match can be traced. 'perf lbrsnap list' with the same targets says why.",
			r->points.all.nr);
	if (fit > LBR_FORCE_ABOVE && !r->opts->force && !r->opts->dry_run)
		return lbr_problem__set(r->problem, -EINVAL,
			"That is %zu functions. Above %d, tracing slows the machine, and detaching can take minutes. Narrow the targets, or add --force.",
			fit, LBR_FORCE_ABOVE);
	if (r->meta.engine != LBR_ENGINE_PROBE || fit <= MAX_PROBED_TARGETS || r->opts->force)
		return 0;
	if (r->opts->engine == LBR_ENGINE_PROBE)
		return lbr_problem__set(r->problem, -EINVAL,
			"That is %zu functions, and probing more than %d takes minutes. Narrow the targets, or add --force.",
			fit, MAX_PROBED_TARGETS);
	return start_without_lbr(r, LBR_ENGINE_EXIT);
}

/* All that changes nothing outside this process. For @listing, an unfit target is no error. */
int lbr_recorder__prepare(struct lbr_recorder *r, bool listing)
{
	const struct lbr_options *opts = r->opts;
	int err;

	r->points = (struct lbr_points){
		.opts = opts, .wanted = &r->wanted, .ksyms = &r->ksyms, .bpf = &r->bpf
	};
	lbr_saver__init(&r->saver, &r->ksyms, &r->bpf, &r->writer);
	lbr_recorder__init_queue(r);
	err = lbr_wanted__init(&r->wanted, opts, &r->bpf.setup, r->problem) ?:
	      lbr_points__parse(&r->points, r->problem);
	if (!err && opts->output && !opts->dry_run)
		err = lbr_writer__check_path(opts->output, r->problem);
	if (!err && opts->command && !lbr_host__can_run(opts->command[0]))
		err = lbr_problem__set(r->problem, -errno, "Cannot run '%s': %m. Check its name and PATH.",
				       opts->command[0]);
	err = err ?:
	      lbr_host__check_privileges(r->problem) ?:
	      lbr_host__check_lockdown(r->problem) ?:
	      lbr_host__check_btf(r->problem) ?:
	      lbr_ksyms__load(&r->ksyms, r->problem);
	if (err)
		return err;
	describe_host(&r->meta, &r->ksyms);
	if (listing)
		return load(r, LBR_ENGINE_EXIT) ?: lbr_points__resolve(&r->points, r->problem);
	return start_engine(r) ?: lbr_points__resolve(&r->points, r->problem) ?: check_points(r);
}

void lbr_recorder__exit(struct lbr_recorder *r)
{
	lbr_sideband__close(&r->sideband);
	lbr_writer__exit(&r->writer);
	lbr_recorder__detach(r);
	ordered_events__free(&r->queue);
	lbr_saver__exit(&r->saver);
	lbr_points__exit(&r->points);
	lbr_bpf__exit(&r->bpf);
	lbr_ksyms__exit(&r->ksyms);
	lbr_array__free(&r->targets);
	lbr_array__free(&r->lives);
	hashmap__clear(&r->syscalls);
	hashmap__clear(&r->repeats);
	hashmap__clear(&r->nameless);
	strbuf_release(&r->args);
	strbuf_release(&r->user_stack);
}
