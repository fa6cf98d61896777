// SPDX-License-Identifier: GPL-2.0
/* From options to attached programs, and back. Whatever can be refused is, before any attaching. */
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <internal/threadmap.h>
#include <linux/kernel.h>
#include "host.h"
#include "recorder.h"
#include "trial.h"
#include "util/debug.h"
#include "util/evlist.h"

#define PRIVILEGES (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)
#define MAX_PROBED_TARGETS	16
#define PROGRESS_FROM		20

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

static bool may_nest(const struct lbr_points *points)
{
	const struct lbr_spec *first = points->specs.all.at;

	for (size_t i = 0; i < points->specs.all.nr; i++) {
		if (first[i].kind != LBR_SPEC_SYSCALL &&
		    (points->specs.all.nr > 1 || !first[i].exact))
			return !points->opts->entry;
	}
	return false;
}

static int load(struct lbr_recorder *r, enum lbr_engine engine)
{
	const struct lbr_options *opts = r->opts;
	struct lbrsnap_setup setup = r->bpf.setup;
	u32 size = sizeof(struct lbrsnap_record);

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
	setup.user_at = opts->user_stack ? size : 0;
	size += opts->user_stack ? LBRSNAP_FRAMES * sizeof(u64) : 0;
	setup.args_at = opts->args ? size : 0;
	size += opts->args ? sizeof(struct lbrsnap_args) : 0;
	setup.hits_at = setup.use_probes ? size : 0;
	setup.record_size = size + (setup.use_probes ? sizeof(struct lbrsnap_hits) : 0);
	r->bpf.setup = setup;
	return lbr_bpf__load(&r->bpf, max_t(size_t, opts->pages, 4) * page_size,
			     lbr_recorder__queue_snapshot, r, r->problem);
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
	r->meta.early = !err && !opts->no_early && lbr_trial__has_early(&r->bpf, &r->ksyms);
	return err ?:
	       lbr_pmu__open(&r->pmu, opts->event, r->meta.filter, opts->tasks.cpu_list,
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

static int start_engine(struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;
	enum lbr_engine engine = opts->engine;
	struct lbr_problem ignored;
	int err;

	if (opts->branch_filter || opts->event) {
		if (engine != LBR_ENGINE_AUTO && engine != LBR_ENGINE_LBR)
			return lbr_problem__set(r->problem, -EINVAL,
						"-j and -e set up the LBR, which '--engine %s' does not use. Drop them.",
						lbr_engine__name(engine));
		engine = LBR_ENGINE_LBR;
	}
	if (engine == LBR_ENGINE_AUTO || engine == LBR_ENGINE_LBR) {
		err = start_lbr(r);
		if (err != -ENODEV || engine == LBR_ENGINE_LBR)
			return err;
		lbr_pmu__close(&r->pmu);
		engine = suits_probes(r) && !lbr_host__check_kprobes(&ignored) ? LBR_ENGINE_PROBE :
										 LBR_ENGINE_EXIT;
	}
	if (engine == LBR_ENGINE_PROBE && !suits_probes(r))
		return lbr_problem__set(r->problem, -EINVAL,
			"The probe engine works on the exits of kernel functions. Name one, such as syscall:openat, without --entry; or use '--engine exit'.");

	r->meta.early = false;
	r->meta.filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND;
	r->meta.depth = engine == LBR_ENGINE_PROBE ? LBR_PROBE_BRANCHES : 0;
	return (engine == LBR_ENGINE_PROBE ? lbr_host__check_kprobes(r->problem) : 0) ?:
	       load(r, engine);
}

static size_t count_fit(const struct lbr_points *points)
{
	size_t nr = 0;

	lbr_array__for_each(&points->all, point)
		nr += !(*point)->unfit;
	return nr;
}

static int refuse(struct lbr_recorder *r, const struct lbr_point *point)
{
	lbr_problem__set(r->problem, 0, "Cannot trace %s: %s.", point->target.name, point->unfit);
	if (point->try_callers)
		lbr_points__advise_callers(&r->points, point->target.name, r->problem);
	return lbr_spec__blame(point->origin, -EINVAL, r->problem);
}

static int check_points(struct lbr_recorder *r)
{
	size_t fit = count_fit(&r->points);

	for (size_t i = 0; i < r->points.all.nr; i++) {
		if (r->points.all.at[i]->unfit &&
		    (r->points.all.at[i]->exact || r->points.all.nr == 1))
			return refuse(r, r->points.all.at[i]);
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
	r->meta.depth = 0;
	return load(r, LBR_ENGINE_EXIT);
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
	return (listing ? load(r, LBR_ENGINE_EXIT) : start_engine(r)) ?:
	       lbr_points__resolve(&r->points, r->problem) ?: listing ? 0 : check_points(r);
}

static int set_cgroup(struct lbr_recorder *r, const char *name)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup", "" };
	int err = -ENOENT;

	for (size_t i = 0; err && i < ARRAY_SIZE(mounts); i++) {
		char path[PATH_MAX];
		int fd;

		scnprintf(path, sizeof(path), "%s/%s", mounts[i], name);
		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0) {
			err = lbr_bpf__set_cgroup(&r->bpf, fd);
			close(fd);
		}
	}
	return !err ? 0 : lbr_problem__set(r->problem, err,
		"-G: '%s' is not a cgroup. Give one cgroup v2 folder, relative to /sys/fs/cgroup.", name);
}

static int follow_tasks(struct lbr_recorder *r)
{
	const struct target *tasks = &r->opts->tasks;
	const char *ids = tasks->tid ?: tasks->pid;
	int err = 0;

	for (char *end; !err && ids && *ids; ids = end + !!*end)
		err = lbr_bpf__name_task(&r->bpf, strtoul(ids, &end, 10) |
							  (tasks->tid ? 0 : LBRSNAP_WHOLE_PROCESS));
	if (!err && has_tasks(r->opts))
		err = lbr_bpf__follow_tasks(&r->bpf, ids ? 0 : r->sideband.command);
	return err ? lbr_host__why_no_bpf(err, r->problem) : 0;
}

static void show_progress(const char *doing, size_t done, size_t total)
{
	if (total < PROGRESS_FROM || quiet)
		return;
	if (isatty(STDERR_FILENO))
		fprintf(stderr, done < total ? "\r%s: %zu of %zu" : "\r\033[K", doing, done, total);
	else if (done % (total / 4 + 1) == 0 && done < total)
		fprintf(stderr, "%s: %zu of %zu\n", doing, done, total);
}

static int attach_point(struct lbr_recorder *r, struct lbr_point *point)
{
	bool early = r->meta.early && point->target.hook != LBR_HOOK_TRACEPOINT;
	int err;

	point->target.id = point->constants.id = r->targets.nr;
	lbr_wanted__tune(&point->constants, &r->bpf.setup, r->meta.filter, early);
	err = lbr_bpf__attach(&r->bpf, &point->anchor, &point->constants);
	if (!err)
		return lbr_array__push(&r->targets, point) ?: lbr_recorder__queue_side_band(r);

	if (err == -EPERM)
		return lbr_host__why_no_fentry(err, r->problem);
	point->try_callers = err != -E2BIG;
	point->unfit = err == -EBUSY ? "it has no ftrace site, or another tracer has taken it over" :
		       err == -E2BIG ? "it has all the BPF programs that it can take" :
		       "the kernel refused the program; -v shows the verifier's log";
	return point->exact || r->points.all.nr == 1 ? refuse(r, point) : 0;
}

int lbr_recorder__attach(struct lbr_recorder *r)
{
	size_t total = count_fit(&r->points), done = 0;
	int err = lbr_sideband__open(&r->sideband, r->opts, &r->writer, r->problem) ?:
		  (r->opts->cgroup ? set_cgroup(r, r->opts->cgroup) : 0) ?: follow_tasks(r);

	for (size_t i = 0; !err && !lbr_stop && i < r->points.all.nr; i++) {
		if (!r->points.all.at[i]->unfit) {
			show_progress("Attaching", done++, total);
			err = attach_point(r, r->points.all.at[i]);
		}
	}
	show_progress("Attaching", total, total);
	if (err || lbr_stop)
		return err;
	if (!r->targets.nr)
		return lbr_problem__set(r->problem, -EINVAL,
					"The kernel refused every function that matches. See 'perf lbrsnap check'.");
	if (r->targets.nr < r->points.all.nr)
		pr_warning("Skipped %zu of the %zu functions that match; 'perf lbrsnap list' says why.\n",
			   r->points.all.nr - r->targets.nr, r->points.all.nr);
	return 0;
}

void lbr_recorder__detach(struct lbr_recorder *r)
{
	size_t total = r->bpf.attached.nr;

	lbr_pmu__close(&r->pmu);
	if (r->probes.kprobes.nr >= PROGRESS_FROM)
		pr_warning("Removing %u probes.\n", r->probes.kprobes.nr);
	lbr_probes__close(&r->probes);
	do {
		show_progress("Detaching", total - r->bpf.attached.nr, total);
	} while (lbr_bpf__detach_one(&r->bpf));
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
	hashmap__clear(&r->syscalls);
	hashmap__clear(&r->repeats);
	hashmap__clear(&r->nameless);
	strbuf_release(&r->args);
	strbuf_release(&r->user_stack);
}
