// SPDX-License-Identifier: GPL-2.0
/* Finds or makes the explanation of a snapshot, and answers questions about its check values. */
#include <errno.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include "kept/kept.h"
#include "util/debug.h"

/* Limits for a whole report. Past one, new paths get no verdict. */
#define MAX_EXPLANATIONS		200000
#define MAX_STEPS		20000000
/* find_probed() looks at no more than this many explanations. */
#define MAX_PROBED		4096
/* Workers start after this many explanations. A smaller file is not worth reading twice. */
#define WORKERS_AFTER		32

void lbr_expl__free(struct lbr_explanation *expl)
{
	lbr_verdict__exit(&expl->verdict);
	lbr_placed__exit(&expl->placed);
	lbr_error_chain__exit(&expl->chain);
	lbr_snapshot__exit(&expl->example);
	free(expl->vals);
	free(expl);
}

static struct lbr_case case_of(const struct lbr_explanation *expl)
{
	size_t nr_links = expl->chain.links.nr;

	return (struct lbr_case){
		.lines = &expl->input->lines, .types = &expl->input->report->types,
		.verdict = &expl->verdict, .placed = &expl->placed,
		.delivery = &expl->example, .evidence = expl->chain.evidence,
		.tested_a_failure =
			nr_links && expl->chain.links.at[nr_links - 1].join == LBR_JOIN_TESTED,
		.is_borrowed = expl->is_borrowed,
	};
}

/*
 * Fills in @vals for @snap, which has the explanation @expl. Snapshots with one path can have
 * different values, so the result is only cached for snapshots without saved values.
 */
void lbr_expl__check_values(const struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			    struct lbr_check_values *vals)
{
	const struct lbr_case c = case_of(expl);
	bool is_bare = !lbr_saved__has_values(snap);

	if (lbr_kept__take_check_values(expl, snap, vals))
		return;
	if (is_bare && expl->vals)
		*vals = *expl->vals;
	else
		lbr_check_values__find(vals, &c, snap);
	if (is_bare && !expl->vals && expl->placed.kind >= LBR_AMBIGUOUS)
		((struct lbr_explanation *)expl)->vals = memdup(vals, sizeof(*vals));
	/* Other recordings share this explanation, and their sysctls may have other values. */
	for (int i = 0; expl->is_borrowed && i < vals->nr_knobs; i++)
		vals->knobs[i].sysctl = NULL;
	lbr_check_values__localize(vals, snap);
}

/* Plans a probe at the check. False unless it would find values that @snap lacks. */
bool lbr_expl__plan_watch(const struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			  struct lbr_watch *watch)
{
	const struct lbr_case c = case_of(expl);
	struct lbr_check_values vals;

	lbr_expl__check_values(expl, snap, &vals);
	return lbr_check_values__plan_watch(&vals, &c, watch);
}

/* Plans a probe at the first candidate of an ambiguous verdict, in case that is the check. */
bool lbr_expl__guess_watch(const struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			   struct lbr_watch *watch)
{
	struct lbr_verdict verdict = expl->verdict;
	struct lbr_placed placed = expl->placed;
	struct lbr_case c = case_of(expl);
	struct lbr_check_values vals;

	if (placed.kind != LBR_AMBIGUOUS || !placed.headline.site.cfg)
		return false;
	verdict.headline = placed.headline.site;
	verdict.step = -1;
	verdict.confidence = (struct lbr_confidence){ verdict.confidence.route, true, 0 };
	placed.kind = LBR_EXACT;
	c.verdict = &verdict;
	c.placed = &placed;
	lbr_check_values__find(&vals, &c, snap);
	if (!lbr_check_values__plan_watch(&vals, &c, watch))
		return false;
	watch->is_guess = true;
	return true;
}

static u64 cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static bool is_over_limit(struct lbr_report *report)
{
	report->limited |= report->explanations.nr >= MAX_EXPLANATIONS ||
			   report->nr_steps >= MAX_STEPS || report->images.is_late ||
			   lbr_deadline__is_past(&report->deadline, 0);
	return report->limited;
}

/* With -vv the search logs each step, and the lines of several threads would be mixed. */
static void start_workers(struct lbr_input *input)
{
	struct lbr_selection *selection = &input->report->selection;
	int nr = lbr_workers__spare_cpus();

	if (nr && input->recording.file && verbose < 2)
		input->workers = lbr_workers__start(&input->recording, selection, nr);
}

static int find_chain(struct lbr_explanation *expl)
{
	struct lbr_input *input = expl->input;

	if (++input->nr_explained == WORKERS_AFTER)
		start_workers(input);
	if (input->workers &&
	    lbr_workers__take(input->workers, &expl->example, &expl->chain, &expl->verdict))
		return 0;
	return lbr_error_chain__find(&expl->chain, &expl->verdict, &input->recording,
				     &expl->example);
}

static int explain(struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	u64 start = cpu_time();
	int err = lbr_snapshot__copy(&expl->example, snap);

	expl->verdict = lbr_verdict__empty(LBR_DOUBT_LIMIT);
	expl->chain.evidence = expl->chain.origin = &expl->example;
	if (!err && !expl->input->report->limited)
		err = find_chain(expl);
	if (snap->flags & LBR_SNAP_REPEAT)
		expl->verdict.confidence.doubts |= LBR_DOUBT_REPEAT;
	pr_debug2("%s: explained in %llu us\n", snap->target->name,
		  (unsigned long long)((cpu_time() - start) / NSEC_PER_USEC));
	return err;
}

/* Finds the source lines of @expl, and adds it to the report, which owns it on success. */
static int keep(struct lbr_explanation *expl)
{
	struct lbr_report *report = expl->input->report;

	if (lbr_placed__init(&expl->placed, &expl->verdict, &expl->example, &expl->input->lines))
		return -ENOMEM;
	/* A module's DWARF came too late, and might have cast doubt on this verdict. */
	if (report->images.is_late && !report->limited)
		return -ETIME;
	if (lbr_kept__take_placed(expl) || lbr_array__push(&report->explanations, expl))
		return -ENOMEM;
	expl->input->is_referred_to = true;
	report->nr_steps += expl->verdict.path.steps.room + 16 * expl->placed.candidates.nr +
			    expl->example.nr_branches + 64 * expl->example.nr_below +
			    expl->example.called.nr;
	return 0;
}

/* Explains @snap. If its path turns out to be known, returns the earlier explanation. */
static struct lbr_explanation *explain_anew(struct lbr_input *input,
					    const struct lbr_snapshot *snap)
{
	struct lbr_explanation *expl = zalloc(sizeof(*expl)), *known = NULL;

	if (!expl)
		return NULL;
	expl->input = input;
	if (explain(expl, snap))
		goto out_free;
	known = lbr_memo__find_path(expl);
	if (known) {
		if (lbr_memo__add(expl, known))
			known = NULL;
		goto out_free;
	}
	if (keep(expl))
		goto out_free;
	return lbr_memo__add_path(expl) || lbr_memo__add(expl, expl) ? NULL : expl;

out_free:
	lbr_expl__free(expl);
	return known;
}

static struct lbr_explanation *find_or_explain(struct lbr_input *input,
					       const struct lbr_snapshot *snap)
{
	struct lbr_explanation *expl = lbr_memo__find(input, snap);
	const struct lbr_snapshot bare = {
		.target = snap->target, .flags = snap->flags & LBR_SNAP_FAILED,
		.retval = lbr_is_errno(snap->retval) ? snap->retval : 0,
	};

	if (!expl && !is_over_limit(input->report))
		expl = explain_anew(input, snap);
	if (expl)
		return expl;
	if (!is_over_limit(input->report) || input->report->explanations.nr >= 2 * MAX_EXPLANATIONS)
		return NULL;
	/* Over a limit, all new snapshots of one target and errno share one empty verdict. */
	return explain_anew(input, &bare);
}

void lbr_expl__checks(const struct lbr_explanation *expl, struct lbr_checks *checks)
{
	const struct lbr_case c = case_of(expl);

	lbr_checks__find(checks, &c);
}

static bool is_decided_at(const struct lbr_explanation *expl, u64 addr)
{
	const struct lbr_site *site;
	struct lbr_checks checks;

	lbr_expl__checks(expl, &checks);
	if (!checks.nr)
		return false;
	site = &checks.at[checks.nr - 1].place.site;
	return site->cfg->insns[site->idx].addr == addr;
}

static bool asks_helper(const struct lbr_explanation *expl)
{
	struct lbr_checks checks;

	lbr_expl__checks(expl, &checks);
	return checks.unseen;
}

/*
 * The trap of a probe at a check overwrites the branch stack. But the probe saw that check fail, so
 * reuse the explanation that asked for the probe. NULL if @snap has no such probe.
 */
static struct lbr_explanation *find_probed(const struct lbr_input *input,
					   const struct lbr_snapshot *snap)
{
	const struct lbr_piece *probed = lbr_saved__find(snap, LBR_PIECE_CHECK_REGS);
	const struct lbr_report *report = input->report;

	for (size_t i = 0; probed && i < min_t(size_t, report->explanations.nr, MAX_PROBED); i++) {
		struct lbr_explanation *expl = report->explanations.at[i];

		/* A rerun has probed the branches, and may give a better verdict than @expl. */
		if (lbr_snapshot__has_probed_below(snap) &&
		    (expl->placed.kind != LBR_EXACT || asks_helper(expl)))
			continue;
		if (expl->input == input && expl->example.target == snap->target &&
		    expl->example.retval == snap->retval && is_decided_at(expl, probed->addr))
			return expl;
	}
	return NULL;
}

/*
 * Withdraws "exact" if the values at the check contradict the condition in the source. To save
 * time, only the first snapshot with values is tested, and each one from a probe.
 */
static int test_against_values(struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			       bool is_probed)
{
	const struct lbr_case c = case_of(expl);

	if (expl->placed.kind != LBR_EXACT || expl->is_kept ||
	    (expl->values_tested && !is_probed) || !lbr_saved__has_values(snap) ||
	    !lbr_place__can_be_refuted(&expl->placed.headline))
		return 0;
	expl->values_tested = true;
	return lbr_case__is_refuted(&c, snap) ?
	       lbr_placed__doubt(&expl->placed, LBR_DOUBT_OTHER_VALUES) : 0;
}

/*
 * The last failure of a flood has no branches. It gets the verdict of the snapshot whose key it
 * has, with a doubt, in an explanation of its own.
 */
static struct lbr_explanation *explain_repeat(struct lbr_input *input,
					      const struct lbr_snapshot *snap)
{
	const struct lbr_explanation *first;
	struct lbr_snapshot like;

	if (!hashmap__find(&input->repeats, snap->key, &first))
		return find_or_explain(input, snap);
	like = first->example;
	like.flags |= LBR_SNAP_REPEAT;
	like.args = snap->args;
	like.saved = snap->saved;
	like.saved_size = snap->saved_size;
	like.time = snap->time;
	return find_or_explain(input, &like);
}

/* The explanation of @snap, which the report owns. NULL if there is no memory. */
struct lbr_explanation *lbr_input__explain(struct lbr_input *input, const struct lbr_snapshot *snap)
{
	struct lbr_explanation *probed, *expl;

	if (snap->flags & LBR_SNAP_REPEAT)
		return explain_repeat(input, snap);
	probed = find_probed(input, snap);
	expl = probed ?: find_or_explain(input, snap);
	return !expl || test_against_values(expl, snap, probed) ? NULL : expl;
}

static bool passes_through(const struct lbr_explanation *expl, u64 function)
{
	lbr_array__for_each(&expl->chain.links, link) {
		if (link->snap->target->addr == function)
			return true;
	}
	lbr_array__for_each(&expl->verdict.path.steps, step) {
		if (step->cfg->func->start == function)
			return true;
	}
	return false;
}

/*
 * The component at which the lookup of a path failed, or NULL. The recorder only saw some lookup
 * fail with the same errno, and the kernel may have recovered from that. So the error must have
 * passed through the function of that lookup.
 */
const char *lbr_expl__failed_component(const struct lbr_explanation *expl,
				       const struct lbr_snapshot *snap)
{
	const struct lbr_piece *lookup = lbr_saved__find(snap, LBR_PIECE_LOOKUP);

	if (!lookup || (lookup->addr && !passes_through(expl, lookup->addr)))
		return NULL;
	return lbr_saved__text(snap, LBR_PIECE_LOOKUP);
}

/*
 * The snapshot to show for @cause: for a command's main cause the very failure that ended it,
 * otherwise preferably one with a probe's values, or with the best score.
 */
const struct lbr_snapshot *lbr_cause__example(const struct lbr_cause *cause)
{
	const struct lbr_input *input = cause->expl->input;
	const struct lbr_main_cause *main = &input->report->main;

	if (main->cause == cause && input->recording.meta.has_evidence)
		return main->snapshot;
	if (cause->probed && !(cause->nr_new && cause->nr_known) &&
	    is_decided_at(cause->expl, lbr_saved__find(cause->probed, LBR_PIECE_CHECK_REGS)->addr))
		return cause->probed;
	if (cause->best_expl == cause->expl)
		return &cause->best;
	return main->cause == cause ? main->snapshot : &cause->expl->example;
}
