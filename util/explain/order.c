// SPDX-License-Identifier: GPL-2.0
/* The order of causes, and of the paths and processes within each. */
#include "causes.h"

/* Drops are from one site if this many return addresses at the start of their chains agree. */
#define DROP_FRAMES 2

static int compare_path_counts(const void *a, const void *b)
{
	const struct lbr_path_count *x = a, *y = b;

	return lbr_compare(y->count, x->count) ?:
	       lbr_compare(x->expl->example.time, y->expl->example.time);
}

static int compare_processes(const void *a, const void *b)
{
	const struct lbr_process *x = a, *y = b;

	return lbr_compare(y->count, x->count) ?: lbr_compare(x->pid, y->pid);
}

static int compare_places(const struct lbr_place *a, const struct lbr_place *b)
{
	if (!a->symbol || !b->symbol)
		return lbr_compare(!a->symbol, !b->symbol);
	if (a->at.file && b->at.file)
		return strcmp(a->at.file, b->at.file) ?: lbr_compare(a->at.line, b->at.line);
	if (a->at.file || b->at.file)
		return lbr_compare(!a->at.file, !b->at.file);
	return strcmp(a->symbol->name, b->symbol->name) ?:
	       lbr_compare(a->addr - a->symbol->start, b->addr - b->symbol->start);
}

static int compare_by(enum lbr_sort_key key, const struct lbr_cause *a, const struct lbr_cause *b)
{
	const struct lbr_explanation *x = a->expl, *y = b->expl;
	char names[2][LBR_ERROR_NAME_LEN];

	switch (key) {
	case LBR_SORT_FUNCTION:
		return strcmp(x->example.target->name, y->example.target->name);
	case LBR_SORT_ERRNO:
		return strcmp(lbr_expl__error(x, names[0]) ?: "", lbr_expl__error(y, names[1]) ?: "");
	case LBR_SORT_KIND:
		return lbr_compare(y->placed.kind, x->placed.kind);
	case LBR_SORT_PLACE:
		return compare_places(&x->placed.headline, &y->placed.headline);
	case LBR_SORT_COMM:
		return strcmp(a->processes.at->comm, b->processes.at->comm);
	case LBR_SORT_PID:
		return lbr_compare(a->processes.at->pid, b->processes.at->pid);
	case LBR_SORT_HOST:
		return strcmp(a->processes.at->input->recording.meta.host,
			      b->processes.at->input->recording.meta.host);
	case LBR_SORT_COUNT:
	case LBR_SORT__NR:
	default:
		return lbr_compare(b->count, a->count);
	}
}

static int compare_causes(const void *left, const void *right)
{
	const struct lbr_cause *a = *(struct lbr_cause *const *)left,
			       *b = *(struct lbr_cause *const *)right;
	const struct lbr_report *report = a->expl->input->report;
	const struct lbr_cause *main = report->main.cause;
	int order = lbr_compare(!a->nr_new, !b->nr_new);

	for (int i = 0; !order && i < a->selection->nr_keys; i++)
		order = compare_by(a->selection->keys[i], a, b);
	if (!order)
		order = lbr_compare(b == main, a == main);
	if (!order && (main || report->is_ranked))
		order = lbr_compare(a->is_routine, b->is_routine);
	if (!order)
		order = lbr_compare(a->narrowed, b->narrowed);
	if (!order && (report->is_ranked || report->baseline))
		order = lbr_compare(b->score, a->score);
	if (!order)
		order = compare_by(LBR_SORT_COUNT, a, b);
	if (!order)
		order = compare_by(LBR_SORT_KIND, a, b);
	return order ?: lbr_compare(a->number, b->number);
}

/* Was the callee that @cause blames probed later, so that a later cause has more detail? */
static bool was_narrowed(const struct lbr_report *report, const struct lbr_cause *cause)
{
	const struct lbr_explanation *expl = cause->expl;
	const struct lbr_func *callee =
		lbr_text__callee(&expl->input->recording.text, expl->verdict.unseen);

	if (expl->placed.kind == LBR_EXACT || !callee || !callee->probed)
		return false;
	lbr_array__for_each(&report->causes, other) {
		const struct lbr_explanation *later = (*other)->expl;

		if (later->example.target == expl->example.target &&
		    later->example.retval == expl->example.retval &&
		    later->example.time > expl->example.time)
			return true;
	}
	return false;
}

/* Does a later, probed drop have the same call site and reason as @expl? */
static bool was_probed(const struct lbr_report *report, const struct lbr_explanation *expl)
{
	const struct lbr_snapshot *drop = &expl->example;

	if (drop->target->channel != LBR_CHANNEL_DROP || expl->placed.kind == LBR_EXACT ||
	    drop->nr_chain < DROP_FRAMES)
		return false;
	lbr_array__for_each(&report->causes, other) {
		const struct lbr_snapshot *later = &(*other)->expl->example;

		if (later->target == drop->target && (later->flags & LBR_SNAP_PROBED) &&
		    later->time > drop->time && later->nr_chain >= DROP_FRAMES &&
		    !memcmp(later->chain, drop->chain, DROP_FRAMES * sizeof(*drop->chain)))
			return true;
	}
	return false;
}

/* Chooses the main cause, and sorts. No more snapshots can be added after this. */
void lbr_report__sort(struct lbr_report *report)
{
	lbr_array__for_each(&report->causes, at) {
		struct lbr_cause *cause = *at;

		lbr_array__sort(&cause->paths, compare_path_counts);
		lbr_array__sort(&cause->processes, compare_processes);
		cause->expl = cause->nr_new && cause->best_expl ? cause->best_expl :
								  cause->paths.at[0].expl;
	}
	lbr_array__for_each(&report->causes, cause)
		(*cause)->narrowed = was_narrowed(report, *cause) ||
				     was_probed(report, (*cause)->expl);
	lbr_main_cause__choose(report);
	/* A failure that the baseline lacks is never routine, whatever its score. */
	lbr_array__for_each(&report->causes, cause)
		(*cause)->is_routine &= !(*cause)->nr_new;
	lbr_array__sort(&report->causes, compare_causes);
}

static int compare_numbers(const void *a, const void *b)
{
	return lbr_compare((*(struct lbr_cause *const *)a)->number,
			   (*(struct lbr_cause *const *)b)->number);
}

/* Calls @show with the causes so far in order, then restores them so that reading can go on. */
int lbr_report__preview(struct lbr_report *report, int (*show)(const struct lbr_report *report))
{
	int err;

	lbr_array__sort(&report->causes, compare_causes);
	err = show(report);
	lbr_array__sort(&report->causes, compare_numbers);
	return err;
}
