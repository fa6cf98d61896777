// SPDX-License-Identifier: GPL-2.0
/* Where the recorder puts probes: for the probe engine, for what recurs, and for a rerun. */
#include <linux/time64.h>
#include "recorder.h"
#include "util/time-utils.h"

/* Descents stop at this many times --max-probes, and each gets that share of it for callees. */
#define DESCENT_SHARE	4
/* A probe at a check spoils other calls' records, so it waits only this long for its failure. */
#define WATCH_NS	(5 * NSEC_PER_SEC)
/* Probes for drops slow packets that are not dropped. They stay for a few periods of the drop. */
#define DROP_PERIODS	3
#define LEAST_DROP_NS	(10ULL * NSEC_PER_SEC)
#define MOST_DROP_NS	(120ULL * NSEC_PER_SEC)

static bool may_probe(const struct lbr_recorder *r, const struct lbr_spec *spec,
		      const struct lbr_ksym *sym)
{
	const char *name = lbr_ksyms__name(&r->text.ksyms, sym);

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

/* Before anything is attached or written. */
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

/* For the probe engine: on the targets, and on what --also names. */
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

	if (!sym || lbr_is_denied(lbr_ksyms__name(&r->text.ksyms, sym)) ||
	    r->probes.kprobes.nr >= DESCENT_SHARE * r->opts->max_probes)
		return NULL;
	return sym;
}

/* Probe the callee that a failure keeps coming out of, if the consumer knows one. */
static int descend(struct lbr_recorder *r)
{
	const struct lbr_ksym *sym;
	int queued;

	sym = find_probeable(r, r->consumer->next_descent(r->consumer->arg));
	queued = sym ? lbr_probes__want(&r->probes, sym->addr, 0) : 0;
	if (queued <= 0)
		return queued;
	r->opts->observer->notice("[ perf lbrsnap: descending into %s ]",
				  lbr_ksyms__name(&r->text.ksyms, sym));
	return lbr_probes__place(&r->probes, r->opts->max_probes / DESCENT_SHARE, r->problem);
}

static bool is_watched(const struct lbr_recorder *r, u64 addr)
{
	lbr_array__for_each(&r->catalog.by_id, point) {
		if ((*point)->constants.use_probes && (*point)->target.addr == addr)
			return true;
	}
	return false;
}

/* Whatever the function returns, a drop within it is all that is stored. */
static bool fit_for_drops(struct lbr_point *point)
{
	point->constants = (struct lbrsnap_point){ .active = true, .at_exit = true };
	return point->after_site && point->attach.btf_id && !point->try_callers;
}

/* The error may be another one here than the one that the user's filters ask for. */
static bool fit_for_errors(struct lbr_point *point)
{
	memset(point->constants.errnos, 0xff, sizeof(point->constants.errnos));
	point->constants.errnos[0] &= ~1ULL;
	return !point->skip_reason;
}

/*
 * Probes record from the entry of a function to its exit, which takes a trampoline there. That
 * would keep a module from being removed, as kprobes do not. So a caller in vmlinux is watched.
 */
static bool watch(struct lbr_recorder *r, const struct lbr_ksym *sym)
{
	struct lbr_point *point;

	if (is_watched(r, sym->addr))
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

/* @first gets the name of the first function that is new. */
static int want(struct lbr_recorder *r, u64 addr, char first[KSYM_NAME_LEN])
{
	const struct lbr_ksym *sym = find_probeable(r, addr);
	int queued = sym ? lbr_probes__want(&r->probes, sym->addr, 0) : 0;

	if (queued > 0 && !*first)
		scnprintf(first, KSYM_NAME_LEN, "%s", lbr_ksyms__name(&r->text.ksyms, sym));
	return min(queued, 0);
}

/* Returns 1 if that has added probes, and then @first names a function; else 0 or -errno. */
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
		watched = sym && watch(r, sym);
	}
	for (int i = 0; !err && watched && i < plan->callees.nr; i++)
		err = want(r, plan->callees.at[i], first);
	if (err || !watched)
		return err;
	err = lbr_probes__place(&r->probes, budget, r->problem);
	return err ?: r->probes.kprobes.nr != before;
}

static void withdraw_from_drops(struct lbr_recorder *r)
{
	if (r->probes.kprobes.nr)
		r->opts->observer->notice("[ perf lbrsnap: removing the probes ]");
	lbr_probes__withdraw(&r->probes);
	while (r->bpf.attached.nr > r->probing.nr_lasting)
		lbr_bpf__detach_one(&r->bpf);
	lbr_array__for_each(&r->catalog.by_id, point) {
		if ((*point)->constants.job == LBRSNAP_JOB_ORIGIN)
			(*point)->constants.use_probes = false;
	}
	r->probing.drops_until = 0;
}

/* Each callee is probed only once a verdict asks for it, so there is no budget for others. */
static int probe_drops(struct lbr_recorder *r, u64 now)
{
	char first[KSYM_NAME_LEN];
	struct lbr_plan plan;
	int added = 0;

	while (!added && r->consumer->next_drop(r->consumer->arg, &plan)) {
		u64 stay = min_t(u64, MOST_DROP_NS, DROP_PERIODS * plan.period);

		if (!r->probing.drops_until)
			r->probing.nr_lasting = r->bpf.attached.nr;
		added = follow_plan(r, &plan, 0, first);
		stay = max_t(u64, stay, LEAST_DROP_NS);
		r->probing.drops_until = max_t(u64, r->probing.drops_until, rdclock() + stay);
	}
	if (r->probing.drops_until && now > r->probing.drops_until)
		withdraw_from_drops(r);
	if (added <= 0)
		return added;
	r->opts->observer->notice("[ perf lbrsnap: probing %s for a while, to settle a drop that recurs ]",
				  first);
	return 0;
}

/*
 * A whole command has --rerun for its values, and --summary would not store the snapshot that
 * has them. Packets are private, and those that are not dropped should cost nothing.
 */
bool lbr_recorder__watches_recurring(const struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;

	if (!r->consumer || !r->meta.has_kprobes || r->meta.has_evidence || opts->reruns ||
	    opts->summary || !lbr_engine__has_branches(r->meta.engine))
		return false;
	return opts->args || (!opts->args_given && !opts->drops && !opts->entry);
}

/* One check at a time. Values are an extra, so a probe that cannot be had is no error. */
static void watch_recurring(struct lbr_recorder *r, u64 now)
{
	struct lbr_watcher *w = &r->probing.watcher;
	struct lbr_problem ignored;
	struct lbr_watch watch;

	if (w->addr && (w->has_read || now - w->placed_at > WATCH_NS))
		lbr_watcher__remove(w);
	if (w->addr || !r->consumer->next_recurring(r->consumer->arg, &watch) ||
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
	if (!r->consumer || !lbr_engine__uses_probes(r->meta.engine))
		return 0;
	return r->opts->drops ? probe_drops(r, now) : descend(r);
}

/* The main cause's check is known, and its values are not. Returns as the function below. */
static int watch_for_rerun(struct lbr_recorder *r, const struct lbr_watch *watch)
{
	const struct lbr_ksym *sym = find_probeable(r, watch->addr);
	struct lbr_watcher *w = &r->probing.watcher;
	int placed;

	if (!sym)
		return 0;
	placed = lbr_watcher__place(w, watch, &r->bpf, r->text.ksyms.text, r->problem);
	if (!placed)
		placed = lbr_watcher__place_breakpoints(w, watch->addr, &r->bpf);
	if (placed > 0)
		r->opts->observer->notice("[ perf lbrsnap: running it again, to read the values in %s ]",
					  lbr_ksyms__name(&r->text.ksyms, sym));
	return placed;
}

/* Likewise, with probes. Where hooks are rationed, or a module lacks them, those move as well. */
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

/* Returns 1 if another run can be had and would see more, 0 if not, or a negative errno. */
int lbr_recorder__probe_for_rerun(struct lbr_recorder *r)
{
	const struct lbr_consumer *consumer = r->consumer;
	bool has_plan, has_watch;
	struct lbr_problem refusal;
	struct lbr_watch watch;
	struct lbr_plan plan;
	int added = 0;

	if (r->probing.watcher.addr)
		return 0;
	has_plan = consumer->next_rerun(consumer->arg, &plan);
	has_watch = consumer->next_watch(consumer->arg, &watch);
	if ((has_plan || has_watch) && lbr_inputs__check(&r->command.inputs, &refusal)) {
		r->opts->observer->notice("%s", refusal.text);
		return 0;
	}
	if (has_plan)
		added = widen_for_rerun(r, &plan);
	return added || !has_watch ? added : watch_for_rerun(r, &watch);
}
