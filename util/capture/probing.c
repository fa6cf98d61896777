// SPDX-License-Identifier: GPL-2.0
/*
 * Places kprobes: for the probe engine, for a failure that recurs, and for a rerun of the command.
 * The report says where they would help; see steering.h.
 */
#include <linux/time64.h>
#include "lbrsnap/util/capture/host/host.h"
#include "recorder.h"
#include "util/time-utils.h"

/*
 * The report can ask for probes in one more function again and again. That stops at this many times
 * --max-probes, and each such step may spend --max-probes divided by this on callees.
 */
#define DESCENT_SHARE	4
/* A probe's trap overwrites the LBR in other calls, so one that reads values stays only so long. */
#define WATCH_NS	(5 * NSEC_PER_SEC)
/* Probes slow every caller, so they stay only for a few of the recurring failure's periods. */
#define STAY_PERIODS	3
#define LEAST_STAY_NS	(10ULL * NSEC_PER_SEC)
#define MOST_STAY_NS	(120ULL * NSEC_PER_SEC)

static bool may_probe(const struct lbr_recorder *r, const struct lbr_spec *spec,
		      const struct lbr_ksym *sym)
{
	const char *name = lbr_ksym__name(sym);

	return lbr_spec__matches(spec, name, lbr_ksyms__module_name(&r->text.ksyms, sym)) &&
	       !lbr_is_denied(name);
}

static bool may_probe_any(const struct lbr_recorder *r, const struct lbr_spec *spec)
{
	lbr_ksyms__for_each(&r->text.ksyms, sym) {
		if (may_probe(r, spec, sym))
			return true;
	}
	return false;
}

/* Refuse an --also that matches nothing, before anything is attached or written. */
int lbr_recorder__check_also(struct lbr_recorder *r)
{
	lbr_array__for_each(&r->points.also.all, spec) {
		if (!may_probe_any(r, spec))
			return lbr_problem__set(r->problem, -ENOENT,
				"--also: no function that may be probed matches '%s'. See 'perf lbrsnap list'.",
				spec->text);
	}
	return 0;
}

static int open_probes(struct lbr_recorder *r)
{
	if (r->probes.saver)
		return 0;
	r->probes = (struct lbr_probes){
		.saver = &r->text.saver, .bpf = &r->bpf, .max_depth = r->opts->depth,
		.stop = &lbr_stop, .kprobes.observer = r->opts->observer, .epoch = r->probes.epoch,
		.published = r->probes.published,
	};
	return lbr_probes__open(&r->probes, r->problem);
}

/* Place the probe engine's first probes: in the targets, and in what --also names. */
int lbr_recorder__place_probes(struct lbr_recorder *r)
{
	int err;

	if (r->opts->drops)
		return 0;
	err = open_probes(r);
	lbr_array__for_each(&r->catalog.by_id, point) {
		if (err >= 0 && (*point)->constants.use_probes)
			err = lbr_probes__want(&r->probes, (*point)->target.addr, 0);
	}
	lbr_array__for_each(&r->points.also.all, spec) {
		lbr_ksyms__for_each(&r->text.ksyms, sym) {
			if (err >= 0 && may_probe(r, spec, sym))
				err = lbr_probes__want(&r->probes, sym->addr, !spec->exact);
		}
	}
	return err < 0 ? err : lbr_probes__place(&r->probes, r->opts->max_probes, r->problem);
}

/* The symbol at @addr, if it may be probed. */
static const struct lbr_ksym *find_probeable(struct lbr_recorder *r, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(&r->text.ksyms, addr);

	if (!sym || lbr_is_denied(lbr_ksym__name(sym)) ||
	    r->probes.kprobes.nr >= DESCENT_SHARE * r->opts->max_probes)
		return NULL;
	return sym;
}

/* Probe the callee that a failure keeps coming out of, if the consumer knows one. */
static int descend(struct lbr_recorder *r)
{
	const struct lbr_ksym *sym;
	int queued;

	sym = find_probeable(r, r->consumer->steering->pick_callee(r->consumer->arg));
	queued = sym ? lbr_probes__want(&r->probes, sym->addr, 0) : 0;
	if (queued <= 0)
		return queued;
	r->opts->observer->notice("[ perf lbrsnap: descending into %s ]", lbr_ksym__name(sym));
	return lbr_probes__place(&r->probes, r->opts->max_probes / DESCENT_SHARE, r->problem);
}

static bool is_traced(const struct lbr_recorder *r, u64 addr)
{
	lbr_array__for_each(&r->catalog.by_id, point) {
		if ((*point)->constants.use_probes && (*point)->target.addr == addr)
			return true;
	}
	return false;
}

/* Make @point store nothing at its exit: it only frames the probes' hits for a drop within it. */
static bool fit_for_drops(struct lbr_point *point)
{
	point->constants = (struct lbrsnap_point){ .active = true, .at_exit = true };
	return point->after_site && point->attach.btf_id && !point->try_callers;
}

/* Make @point store every errno, as a caller may turn it into the one that --errno asks for. */
static bool fit_for_errors(struct lbr_point *point)
{
	memset(point->constants.errnos, 0xff, sizeof(point->constants.errnos));
	point->constants.errnos[0] &= ~1ULL;
	return !point->skip_reason;
}

/*
 * Probes' hits are collected from a function's entry to its exit, so it needs fentry and fexit.
 * Returns false if @sym cannot have those, and then the caller tries the next function outwards. A
 * module's function never gets them, as a trampoline would keep the module from being removed.
 */
static bool trace_function(struct lbr_recorder *r, const struct lbr_ksym *sym)
{
	struct lbr_point *point;

	if (is_traced(r, sym->addr))
		return true;
	point = sym->module ? NULL : lbr_points__of_function(&r->points, sym);
	if (!point || !(r->opts->drops ? fit_for_drops(point) : fit_for_errors(point)))
		return false;
	point->constants.job = LBRSNAP_JOB_ORIGIN;
	point->constants.use_probes = true;
	if (lbr_recorder__attach_point(r, point))
		return false;
	lbr_catalog__write(&r->catalog);
	return true;
}

/* Queue @addr for probes. If it is the first new function, @first gets its name. */
static int want(struct lbr_recorder *r, u64 addr, char first[KSYM_NAME_LEN])
{
	const struct lbr_ksym *sym = find_probeable(r, addr);
	int queued = sym ? lbr_probes__want(&r->probes, sym->addr, 0) : 0;

	if (queued > 0 && !*first)
		scnprintf(first, KSYM_NAME_LEN, "%s", lbr_ksym__name(sym));
	return min(queued, 0);
}

/* Returns 1 if new probes were placed, and then @first names a function; else 0 or -errno. */
static int follow_plan(struct lbr_recorder *r, const struct lbr_plan *plan, size_t budget,
		       char first[KSYM_NAME_LEN])
{
	u32 before = r->probes.kprobes.nr;
	int err = open_probes(r);
	bool watched = false;

	*first = '\0';
	for (int i = 0; !err && !watched && i < plan->callers.nr; i++) {
		const struct lbr_ksym *sym = find_probeable(r, plan->callers.at[i]);

		err = want(r, plan->callers.at[i], first);
		watched = sym && trace_function(r, sym);
	}
	for (int i = 0; !err && watched && i < plan->callees.nr; i++)
		err = want(r, plan->callees.at[i], first);
	if (err || !watched)
		return err;
	err = lbr_probes__place(&r->probes, budget, r->problem);
	return err ?: r->probes.kprobes.nr != before;
}

static void stop_tracer(struct lbr_recorder *r)
{
	if (r->probing.has_tracer)
		lbr_tracer__stop(&r->tracer);
	r->probing.has_tracer = false;
}

static void withdraw(struct lbr_recorder *r)
{
	stop_tracer(r);
	if (r->probes.kprobes.nr)
		r->opts->observer->notice("[ perf lbrsnap: removing the probes ]");
	lbr_probes__withdraw(&r->probes);
	while (r->bpf.attached.nr > r->probing.nr_lasting)
		lbr_bpf__detach_one(&r->bpf);
	lbr_array__for_each(&r->catalog.by_id, point) {
		if ((*point)->constants.job == LBRSNAP_JOB_ORIGIN)
			(*point)->constants.use_probes = false;
	}
	r->probing.until = 0;
}

/* Start a call record. False if there can be none, or if the one that runs has not helped. */
static bool start_tracer(struct lbr_recorder *r)
{
	if (lbr_tracer__is_on(&r->tracer))
		return r->probing.has_tracer;
	if (*r->no_calls.text || lbr_tracer__start(&r->tracer, LBR_TRACED_ALL, &r->no_calls))
		return false;
	r->opts->observer->notice("[ perf lbrsnap: recording calls for a while, to find the check of a failure that recurs ]");
	r->probing.has_tracer = true;
	return true;
}

/*
 * Follow a plan for a recurring failure. The budget for callees is 0, so each is probed only once a
 * verdict asks for it. The user did not ask for probes on a service, so it is no error if they
 * cannot be placed.
 */
static int follow_recurring(struct lbr_recorder *r, const struct lbr_plan *plan)
{
	char first[KSYM_NAME_LEN];
	int added;

	if (plan->wants_calls && start_tracer(r))
		return 0;
	added = follow_plan(r, plan, 0, first);
	if (added > 0)
		r->opts->observer->notice("[ perf lbrsnap: probing %s for a while, to find the check of a %s that recurs ]",
					  first, r->opts->drops ? "drop" : "failure");
	if (r->opts->drops)
		return min(added, 0);
	*r->problem = (struct lbr_problem){};
	return 0;
}

static int settle_recurring(struct lbr_recorder *r, u64 now)
{
	struct lbr_probing *probing = &r->probing;
	struct lbr_plan plan;
	int err = 0;

	while (!err && r->consumer->steering->plan_recurring(r->consumer->arg, &plan)) {
		u64 stay = min_t(u64, STAY_PERIODS * plan.period, MOST_STAY_NS);

		stay = max_t(u64, stay, LEAST_STAY_NS);
		if (!probing->until)
			probing->nr_lasting = r->bpf.attached.nr;
		if (!plan.is_settled)
			err = follow_recurring(r, &plan);
		probing->until = plan.is_settled ? 1 : max_t(u64, probing->until, rdclock() + stay);
	}
	if (probing->until && now > probing->until)
		withdraw(r);
	return err;
}

/* Does 'why' add probes or a call record by itself, when a service's failure recurs? */
bool lbr_recorder__narrows_down(const struct lbr_recorder *r)
{
	return r->consumer && r->meta.has_kprobes && r->meta.has_routine &&
	       lbr_options__allow_narrowing(r->opts);
}

/*
 * Does 'why' place a probe at a recurring check by itself, to read its values? Not for a whole
 * command, which has --rerun for that. Not with --summary, which would not store the snapshot with
 * the values. And for --drops only with --args, since packets are private and the probe would slow
 * those that are not dropped.
 */
bool lbr_recorder__watches_recurring(const struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;

	if (!r->consumer || !r->meta.has_kprobes || r->meta.has_evidence || opts->reruns ||
	    opts->summary || !lbr_engine__has_branches(r->meta.engine))
		return false;
	return opts->args || (!opts->args_given && !opts->drops && !opts->entry);
}

/* Read values at one check at a time. They are an extra, so a refused probe is no error. */
static void watch_recurring(struct lbr_recorder *r, u64 now)
{
	struct lbr_watcher *w = &r->probing.watcher;
	struct lbr_problem ignored;
	struct lbr_watch watch;

	if (w->addr && (w->has_read || now - w->placed_at > WATCH_NS))
		lbr_watcher__remove(w);
	if (w->addr || !r->consumer->steering->watch_recurring(r->consumer->arg, &watch) ||
	    !find_probeable(r, watch.addr))
		return;
	if (lbr_watcher__place(w, &watch, &r->bpf, r->text.ksyms.text, &ignored) <= 0)
		lbr_watcher__remove(w);
	w->placed_at = rdclock();
}

/* Do what the consumer asks for, about failures and drops that keep coming. */
int lbr_recorder__probe_recurring(struct lbr_recorder *r, u64 now)
{
	if (lbr_recorder__watches_recurring(r))
		watch_recurring(r, now);
	if (lbr_recorder__narrows_down(r))
		return settle_recurring(r, now);
	if (!r->consumer || !lbr_engine__uses_probes(r->meta.engine))
		return 0;
	return r->opts->drops ? settle_recurring(r, now) : descend(r);
}

static const char *name_at(const struct lbr_recorder *r, u64 addr)
{
	return lbr_ksym__name(lbr_ksyms__find(&r->text.ksyms, addr));
}

/* Returns 1 if the values of that check will be read, 0, or a negative errno. */
static int watch_for_rerun(struct lbr_recorder *r, const struct lbr_watch *watch)
{
	const struct lbr_addresses check = { .at = { watch->addr }, .nr = 1 };
	struct lbr_watcher *w = &r->probing.watcher;

	if (!find_probeable(r, watch->addr))
		return 0;
	return lbr_watcher__place(w, watch, &r->bpf, r->text.ksyms.text, r->problem) ?:
	       lbr_watcher__place_breakpoints(w, &check, watch, &r->bpf);
}

/*
 * Put hardware breakpoints on @jumps, for a function that takes no kprobes. False if they were
 * there in the run @before, as they would show nothing new. @watch may be NULL.
 */
static bool break_for_rerun(struct lbr_recorder *r, const struct lbr_addresses *jumps,
			    const struct lbr_addresses *before, const struct lbr_watch *watch)
{
	if (!jumps->nr || !memcmp(jumps->at, before->at, sizeof(jumps->at)) ||
	    !find_probeable(r, jumps->at[0]) ||
	    !lbr_watcher__place_breakpoints(&r->probing.watcher, jumps, watch, &r->bpf))
		return false;
	r->opts->observer->notice("[ perf lbrsnap: running it again, with breakpoints in %s ]",
				  name_at(r, jumps->at[0]));
	return true;
}

/*
 * Add the plan's probes. If memory allows only some hooks, or a module has none, also move the
 * hooks to where the plan needs them. Returns 1 if another run would see more, 0 if not, or a
 * negative errno.
 */
static int widen_for_rerun(struct lbr_recorder *r, const struct lbr_plan *plan)
{
	size_t nr_tried = lbr_deep__nr_tried(&r->text.deep), nr_new;
	char first[KSYM_NAME_LEN];
	int added = 0;

	/* This reads the saved text again, which must not find new probes in it. */
	if (lbr_deep__can_see_more(&r->text.deep, plan))
		added = lbr_live_text__move_hooks(&r->text, plan);
	if (!added)
		added = follow_plan(r, plan, r->opts->max_probes / DESCENT_SHARE, first);
	if (added < 0)
		return added;
	nr_new = lbr_deep__nr_tried(&r->text.deep) - nr_tried;
	if (added)
		r->opts->observer->notice("[ perf lbrsnap: running it again, with probes in %s ]",
					  first);
	if (nr_new)
		r->opts->observer->notice("[ perf lbrsnap: %s hooks on %zu other functions ]",
					  added ? "and with" : "running it again, with", nr_new);
	return added || nr_new;
}

/* The command must get the same input again. Without --rerun, the user must also agree. */
static bool may_run_again(struct lbr_recorder *r)
{
	struct lbr_problem refusal;

	if (!lbr_inputs__check(&r->command.inputs, &refusal))
		return r->opts->reruns || (!lbr_host__check_kprobes(&refusal) &&
					   r->consumer->steering->confirm_rerun(r->consumer->arg));
	if (r->opts->reruns)
		r->opts->observer->notice("%s", refusal.text);
	return false;
}

/*
 * Returns 1 if another run can be had and would see more, 0 if not, or a negative errno. A run
 * with new probes also reads the values of the likeliest check, which often saves one more.
 */
int lbr_recorder__probe_for_rerun(struct lbr_recorder *r)
{
	const struct lbr_consumer *consumer = r->consumer;
	struct lbr_addresses before = r->probing.watcher.bp_addrs;
	bool has_plan, has_watch, has_breakpoints;
	struct lbr_watch watch;
	struct lbr_plan plan;
	int added, watched;

	if (r->probing.has_read_values)
		return 0;
	has_plan = consumer->steering->plan_rerun(consumer->arg, &plan);
	has_watch = consumer->steering->watch_in_rerun(consumer->arg, &watch);
	if ((!has_plan && !has_watch) || !may_run_again(r))
		return 0;
	lbr_watcher__remove(&r->probing.watcher);
	added = has_plan ? widen_for_rerun(r, &plan) : 0;
	if (added < 0)
		return added;
	has_breakpoints = has_plan && break_for_rerun(r, &plan.breakpoints, &before,
						      has_watch ? &watch : NULL);
	if (has_breakpoints || !has_watch || (watch.is_guess && !added))
		return has_breakpoints || added;
	watched = watch_for_rerun(r, &watch);
	if (added || watched <= 0)
		return min(watched, 0) ?: added;
	r->probing.has_read_values = true;
	r->opts->observer->notice("[ perf lbrsnap: running it again, to read the values in %s ]",
				  name_at(r, watch.addr));
	return 1;
}
