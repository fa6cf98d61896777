// SPDX-License-Identifier: GPL-2.0
/* Attaches BPF programs to the points that prepare.c has chosen. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/items.h"
#include "entry_hooks.h"
#include "objects/objects.h"
#include "recorder.h"

/* From this many targets on, they share tracing_multi links. Fewer attach quickly one by one. */
#define LINK_TOGETHER_FROM	16

static int set_cgroup_at(struct lbr_recorder *r, const char *mount, const char *name)
{
	char path[PATH_MAX];
	int fd, err;

	scnprintf(path, sizeof(path), "%s/%s", mount, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -ENOENT;
	err = lbr_bpf__set_cgroup(&r->bpf, fd);
	close(fd);
	return err;
}

/* @name is relative to the cgroup v2 mount, or else a whole path. */
static int set_cgroup(struct lbr_recorder *r, const char *name)
{
	char mount[PATH_MAX];
	int err = -ENOENT;

	/* perf answers with the v2 mount for a controller that no v1 mount has. */
	if (!cgroupfs_find_mountpoint(mount, sizeof(mount), "cgroup2"))
		err = set_cgroup_at(r, mount, name);
	if (err)
		err = set_cgroup_at(r, "", name);
	if (!err)
		return 0;
	return lbr_problem__set(r->problem, err,
		"-G: '%s' is not a cgroup. Give one cgroup v2 directory, relative to /sys/fs/cgroup.", name);
}

static int follow_tasks(struct lbr_recorder *r)
{
	const struct target *tasks = &r->opts->tasks;
	struct lbr_items ids = { .text = tasks->tid ?: tasks->pid };
	u32 whole = tasks->tid ? 0 : LBRSNAP_WHOLE_PROCESS;
	int err = 0;
	s64 id;

	while (!err && lbr_items__next(&ids) && lbr_items__number(&ids, &id))
		err = lbr_bpf__name_task(&r->bpf, id | whole);
	if (!err && !r->bpf.setup.tasks_excluded)
		err = lbr_bpf__follow_tasks(&r->bpf, ids.text ? 0 : r->command.pid);
	return err ? lbr_host__why_no_bpf(err, r->problem) : 0;
}

static bool returns_bool(struct lbr_recorder *r, const struct lbr_point *point)
{
	const struct btf *btf = lbr_btfs__get(&r->points.btfs, NULL)->btf;
	struct lbr_signature sig;

	lbr_signature__init(&sig, btf, btf__type_by_id(btf, point->attach.btf_id)->type, 0);
	return sig.returns == LBR_RETURNS_BOOL;
}

/*
 * The spare program (bpf_skel/preempt.h) slows every process's system calls, so only a traced
 * command and deep tracing get one.
 */
static bool wants_spare(const struct lbr_recorder *r, const struct lbr_point *point)
{
	const struct lbrsnap_setup *setup = &r->bpf.setup;

	return r->bpf.links.has_tracing_multi && r->bpf.links.has_kprobe_multi &&
	       (setup->evidence || setup->deep) && !setup->min_latency && !point->constants.compat;
}

/* Set those of the point's constants that depend on the engine and on the kind of link. */
static void tune(struct lbr_recorder *r, struct lbr_point *point)
{
	const struct lbr_links *links = &r->bpf.links;
	struct lbrsnap_point *constants = &point->constants;
	bool early;

	if (point->handlers.nr) {
		point->attach.link = links->has_tracing_multi ? LBR_LINK_TRACING_MULTI :
								LBR_LINK_KPROBE_MULTI;
		point->attach.addrs = point->handlers.at;
		point->attach.btf_ids = point->handler_ids.at;
		point->attach.nr = point->handlers.nr;
		constants->is_kprobe = !links->has_tracing_multi;
		constants->has_spare = wants_spare(r, point);
	}
	if (constants->job == LBRSNAP_JOB_SECCOMP)
		constants->returns_bool = returns_bool(r, point);
	/* Probes are limited, so 32-bit system calls, which are seldom made, get none. */
	if ((constants->job == LBRSNAP_JOB_TARGET && !constants->compat) ||
	    (constants->job == LBRSNAP_JOB_DROP && r->opts->drops))
		constants->use_probes = lbr_engine__uses_probes(r->meta.engine);
	early = r->meta.early && !constants->is_tracepoint && point->attach.link == LBR_LINK_SINGLE;
	lbr_call_filter__tune(constants, &r->bpf.setup, r->meta.filter, early);
}

/* The two programs that go before a tracepoint's own; see bpf_skel/fields.h. */
static int attach_for_fields(struct lbr_recorder *r, const struct lbr_point *point)
{
	struct lbr_attach_target where = point->attach;
	struct lbrsnap_point constants = point->constants;
	int err = 0;

	constants.only_branches = true;
	constants.has_fields = false;
	if (r->bpf.setup.use_lbr)
		err = lbr_bpf__attach(&r->bpf, &where, &constants);
	constants.job = LBRSNAP_JOB_FIELDS;
	where.link = LBR_LINK_PERF_TRACEPOINT;
	return err ?: lbr_bpf__attach(&r->bpf, &where, &constants);
}

/* Returns 0 or a negative errno. After an error, nothing of @point is attached or listed. */
int lbr_recorder__attach_point(struct lbr_recorder *r, struct lbr_point *point)
{
	size_t nr_attached = r->bpf.attached.nr;
	int err = lbr_catalog__add(&r->catalog, point);

	if (err)
		return err;
	tune(r, point);
	if (point->constants.has_fields)
		err = attach_for_fields(r, point);
	if (!err)
		err = lbr_bpf__attach(&r->bpf, &point->attach, &point->constants);
	if (!err && point->constants.has_spare)
		lbr_spare_prog__attach(&r->spare, &r->bpf, &point->attach, &point->constants);
	if (err)
		r->catalog.by_id.nr--;
	else if (point->handlers.nr)
		r->bpf.budget.in_links +=
			lbr_budget__cost(&r->bpf.budget, point->attach.link, point->handlers.nr);
	while (err && r->bpf.attached.nr > nr_attached)
		lbr_bpf__detach_one(&r->bpf);
	return err ?: lbr_live_text__collect(&r->text);
}

static int attach_target(struct lbr_recorder *r, struct lbr_point *point)
{
	int err = lbr_recorder__attach_point(r, point);

	if (!err || err == -ENOMEM)
		return err;
	if (err == -EPERM)
		return lbr_host__why_no_fentry(err, r->problem);

	point->try_callers = err != -E2BIG;
	if (err == -EBUSY)
		point->skip_reason = "it has no ftrace site, or another tracer has taken it over";
	else if (err == -E2BIG)
		point->skip_reason = "it has all the BPF programs that it can take";
	else
		point->skip_reason = "the kernel refused the program; -v shows the verifier's log";
	return lbr_points__require(&r->points, point, r->problem);
}

static bool can_share_link(const struct lbr_point *point)
{
	return !point->skip_reason && !point->is_attached && !point->handlers.nr &&
	       !point->attach.tracepoint && !point->attach.program_fd && !point->attach.btf_fd &&
	       !point->constants.use_probes;
}

/* Attach @nr points, whose constants are the same, through one tracing_multi link. */
static int link_together(struct lbr_recorder *r, struct lbr_point **points, size_t nr)
{
	struct lbr_attach_target where = points[0]->attach;
	struct lbrsnap_point constants = points[0]->constants;
	u32 *ids = calloc(nr, sizeof(*ids));
	int err = ids ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < nr; i++)
		ids[i] = points[i]->attach.btf_id;
	where.link = LBR_LINK_TRACING_MULTI;
	where.btf_ids = ids;
	where.nr = nr;
	constants.is_multi = true;
	constants.id = r->catalog.by_id.nr;
	if (!err)
		err = lbr_bpf__attach(&r->bpf, &where, &constants);
	free(ids);
	for (size_t i = 0; !err && i < nr; i++) {
		points[i]->is_attached = true;
		points[i]->constants.is_multi = true;
		err = lbr_catalog__add(&r->catalog, points[i]);
	}
	return err;
}

/* The kernel attaches all functions of a link or none, so halving finds the few that it refuses. */
static int link_group(struct lbr_recorder *r, struct lbr_point **points, size_t nr)
{
	int err = nr > 1 && !lbr_stop ? link_together(r, points, nr) : 0;

	if (!err || err == -ENOMEM)
		return err ?: lbr_live_text__collect(&r->text);
	err = link_group(r, points, nr / 2);
	return err ?: link_group(r, points + nr / 2, nr - nr / 2);
}

static int compare_constants(const void *a, const void *b)
{
	const struct lbr_point *const *x = a, *const *y = b;

	/* If only padding differs, the points get separate links, which does no harm. */
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
	return memcmp(&(*x)->constants, &(*y)->constants, sizeof((*x)->constants));
}

static int attach_groups(struct lbr_recorder *r)
{
	LBR_ARRAY(struct lbr_point *) sorted = {};
	int err = 0;

	for (size_t i = 0; !err && i < r->points.all.nr + r->points.implied.nr; i++) {
		struct lbr_point *point = i < r->points.all.nr ?
			r->points.all.at[i] : r->points.implied.at[i - r->points.all.nr];

		tune(r, point);
		/* Only --args and --filter read arguments. Else any signatures may share a link. */
		if (!r->opts->args && !r->opts->filter)
			point->constants.nr_words = 0;
		if (can_share_link(point) && point->constants.job == LBRSNAP_JOB_TARGET)
			err = lbr_array__push(&sorted, point);
	}
	lbr_array__sort(&sorted, compare_constants);
	for (size_t first = 0, end = 0; !err && first < sorted.nr; first = end) {
		while (end < sorted.nr && !compare_constants(&sorted.at[first], &sorted.at[end]))
			end++;
		err = link_group(r, sorted.at + first, end - first);
	}
	lbr_array__free(&sorted);
	return err;
}

static int attach_targets(struct lbr_recorder *r)
{
	const struct lbr_observer *observer = r->opts->observer;
	size_t total = lbr_points__nr_attachable(&r->points), done = 0, skipped;
	int err = 0;

	if (r->bpf.links.has_tracing_multi && total >= LINK_TOGETHER_FROM)
		err = attach_groups(r);
	for (size_t i = 0; !err && !lbr_stop && i < r->points.all.nr; i++) {
		struct lbr_point *point = r->points.all.at[i];

		if (point->skip_reason || point->is_attached)
			continue;
		observer->progress("Attaching", done++, total);
		err = attach_target(r, point);
	}
	observer->progress("Attaching", total, total);
	if (err || lbr_stop)
		return err;
	if (!r->catalog.by_id.nr)
		return lbr_problem__set(r->problem, -EINVAL,
					"The kernel refused every function that matches. See 'perf lbrsnap check'.");
	skipped = r->points.all.nr - lbr_points__nr_attachable(&r->points);
	if (skipped)
		observer->notice("Skipped %zu of the %zu functions that match; 'perf lbrsnap list' says why.",
				 skipped, r->points.all.nr);
	return 0;
}

/*
 * Attach the points that come with "all system calls", such as netlink's and io_uring's errors.
 * Recording goes on without one that the kernel refuses, but the user is told what will not be
 * seen.
 */
static void attach_implied(struct lbr_recorder *r)
{
	lbr_array__for_each(&r->points.implied, at) {
		struct lbr_point *point = *at;
		int err = 0;

		if (!point->skip_reason && !point->is_attached && !lbr_stop)
			err = lbr_recorder__attach_point(r, point);
		if (err || (point->skip_reason && !r->opts->filter))
			r->opts->observer->notice("Errors that come through %s will not be seen: %s.",
						  point->target.name,
						  point->skip_reason ?: strerror(-err));
	}
}

/* An error is ignored: without the hook, only a message or a step of an error chain is lost. */
static void attach_fixed_hook(struct lbr_point *point, void *recorder)
{
	lbr_recorder__attach_point(recorder, point);
}

static int attach_deep(struct lbr_recorder *r)
{
	struct lbr_point *point = lbr_points__stand_in(&r->points, NULL, "origins", 0);
	const struct lbr_deep *deep = &r->text.deep;
	int err;

	if (!point)
		return -ENOMEM;
	point->constants = (struct lbrsnap_point){
		.active = true, .job = LBRSNAP_JOB_ORIGIN, .is_multi = true, .at_exit = true,
		.has_retval = true,
	};
	err = lbr_catalog__add(&r->catalog, point);
	if (!err) {
		lbr_deep__list_fixed_hooks(&r->points, &r->bpf.links, attach_fixed_hook, r);
		err = lbr_live_text__hook(&r->text, &r->points, point);
	}
	if (deep->shortage)
		r->meta.nr_unhooked = max_t(u64, deep->origins.all.nr - deep->nr_hooks, 1);
	if (!err)
		return 0;
	r->opts->observer->notice("The kernel refused deep tracing's hooks (%s), so errors are not followed down. -v may say more.",
				  strerror(-err));
	r->meta.deep = LBR_DEEP_UNAVAILABLE;
	return 0;
}

/*
 * Start the call record. With an LBR and a hook on every origin of vmlinux, it would add nothing
 * there, and the function tracer's own branches would fill the LBR. Then it only covers modules,
 * which get no hooks.
 */
static void trace_calls(struct lbr_recorder *r)
{
	bool has_all = r->bpf.setup.use_lbr && r->text.deep.nr_hooks && !r->text.deep.shortage;
	enum lbr_traced which = has_all ? LBR_TRACED_MODULES : LBR_TRACED_ALL;

	/*
	 * For a service, probing.c starts the tracer, and only for a while after a failure recurs.
	 */
	if (!r->meta.has_command && r->opts->deep == LBR_DEEP_DEFAULT)
		return;
	if (r->bpf.with_calls && !lbr_stop && !lbr_tracer__start(&r->tracer, which, &r->no_calls))
		r->meta.traces_calls = which;
}

int lbr_recorder__attach(struct lbr_recorder *r)
{
	int err = lbr_hotplug__init(&r->hotplug);

	lbr_bpf__count_module_loads(&r->bpf);
	if (!err && r->command.argv)
		err = lbr_command__fork(&r->command, r->problem);
	if (!err)
		err = lbr_sideband__open(&r->sideband, r->opts, r->command.pid, &r->output.writer,
					 r->problem);
	if (!err && r->opts->cgroup)
		err = set_cgroup(r, r->opts->cgroup);
	if (!err)
		err = follow_tasks(r);
	if (!err)
		err = attach_targets(r);
	if (err)
		return err;
	attach_implied(r);
	if (!lbr_stop) {
		lbr_entry_hooks__attach(&r->bpf, &r->points);
		lbr_story__attach(&r->story);
		lbr_objects__attach(&r->story);
	}
	r->catalog.nr_events = r->catalog.by_id.nr;
	err = r->bpf.setup.deep && !lbr_stop ? attach_deep(r) : 0;
	if (!err && r->bpf.setup.deep)
		trace_calls(r);
	return err;
}
