// SPDX-License-Identifier: GPL-2.0
/*
 * Counts each snapshot for its cause. Snapshots have one cause if they agree in the kernel's
 * build, the target, the error, and the verdict's kind and place; --sort can add to those.
 */
#include <errno.h>
#include <limits.h>
#include <linux/kernel.h>
#include "baseline.h"
#include "plans.h"

#define MAX_ROWS 1000000

/* Where a snapshot, or a count of --summary, is added up. */
struct count_row {
	const struct lbr_explanation *expl;
	struct lbr_cause *cause;
	size_t path;
	struct lbr_process process;
};

/* A place goes into the key by names, as addresses differ between boots. */
static void add_place(struct lbr_key *key, const struct lbr_place *place)
{
	lbr_key__add(key, !!place->symbol);
	if (!place->symbol)
		return;
	lbr_key__add_string(key, place->symbol->build_id);
	if (place->at.file) {
		lbr_key__add_string(key, place->at.file);
		lbr_key__add(key, place->at.line);
		lbr_key__add(key, place->at.column);
		/* "a" and "a || b" begin at one column. */
		lbr_key__add(key, place->condition.end - place->condition.first);
	} else {
		lbr_key__add_string(key, place->symbol->name);
		lbr_key__add(key, place->addr - place->symbol->start);
	}
}

static void add_verdict(struct lbr_key *key, const struct lbr_explanation *expl)
{
	const struct lbr_verdict *verdict = &expl->verdict;
	const struct lbr_func *callee =
		lbr_text__callee(&expl->input->recording.text, verdict->headline.callee);

	lbr_key__add_string(key, expl->input->recording.meta.build_id);
	lbr_key__add_string(key, expl->example.target->name);
	lbr_key__add_string(key, expl->example.target->request);
	lbr_key__add(key, lbr_expl__failed(expl) ? expl->example.retval : 1);
	lbr_key__add(key, expl->placed.kind << 16 | verdict->is_bad_address << 8 |
			  (expl->placed.kind == LBR_INTERRUPTED ? verdict->cut : 0));
	if (expl->placed.kind <= LBR_CALLEE)
		lbr_key__add(key, verdict->confidence.doubts & ~LBR_DOUBT_SEVERAL);
	lbr_key__add_string(key, callee ? callee->name : NULL);
	add_place(key, &expl->placed.headline);
	if (expl->placed.kind == LBR_AMBIGUOUS) {
		lbr_array__for_each(&expl->placed.candidates, place)
			add_place(key, place);
	}
	/* Without a check to group by, make each distinct path a cause of its own. */
	if (lbr_verdict__has(verdict, LBR_DOUBT_NO_FAILURE | LBR_DOUBT_NO_CONDITIONALS))
		lbr_key__add(key, (uintptr_t)expl);
}

/* Resets report->key, and adds the fields by which --sort splits a cause. */
static struct lbr_key *begin_key(struct lbr_report *report, const struct lbr_process *process)
{
	struct lbr_key *key = &report->key;

	lbr_key__reset(key);
	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_COMM))
		lbr_key__add_string(key, process->comm);
	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_PID))
		lbr_key__add(key, process->pid);
	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_HOST))
		lbr_key__add_string(key, process->input->recording.meta.host);
	return key;
}

static struct lbr_cause *find_cause(struct lbr_report *report, const struct count_row *row)
{
	struct lbr_key *key = begin_key(report, &row->process);
	struct lbr_cause *cause;

	add_verdict(key, row->expl);
	cause = lbr_keymap__find(&report->cause_keys, key);
	if (cause)
		return cause;
	cause = zalloc(sizeof(*cause));
	if (!cause || lbr_array__push(&report->causes, cause)) {
		free(cause);
		return NULL;
	}
	cause->expl = row->expl;
	cause->score = INT_MIN;
	cause->number = report->causes.nr - 1;
	cause->selection = &report->selection;
	return lbr_keymap__set(&report->cause_keys, key, cause) ? NULL : cause;
}

static struct lbr_key *path_key(struct lbr_report *report, const struct count_row *row)
{
	struct lbr_key *key = begin_key(report, &row->process);

	lbr_key__add(key, (uintptr_t)row->expl);
	return key;
}

/* Fill in the cause of @row, and which of that cause's paths it counts for. */
static int find_path_count(struct lbr_report *report, struct count_row *row)
{
	/* The cause's number is in the upper half, and the path's in the lower. */
	long where = lbr_keymap__number(&report->path_keys, path_key(report, row));
	const struct lbr_path_count path = { .expl = row->expl };

	if (where >= 0) {
		row->cause = report->causes.at[where >> 32];
		row->path = (u32)where;
		return 0;
	}
	if (hashmap__size(&report->path_keys.map) >= MAX_ROWS)
		return lbr_problem__set(report->problem, -E2BIG,
					"There are over %d rows. Sort by fewer keys, or select less.", MAX_ROWS);
	row->cause = find_cause(report, row);
	if (!row->cause || lbr_array__push(&row->cause->paths, path))
		return -ENOMEM;
	row->path = row->cause->paths.nr - 1;
	where = (long)row->cause->number << 32 | row->path;
	return lbr_keymap__set_number(&report->path_keys, path_key(report, row), where);
}

static int count(struct lbr_report *report, const struct count_row *row, u64 nr)
{
	struct lbr_cause *cause = row->cause;
	struct lbr_process *process = NULL;

	report->nr_snapshots += nr;
	cause->count += nr;
	cause->paths.at[row->path].count += nr;
	while (cause->by_host.nr <= row->process.input->host) {
		if (!lbr_array__add(&cause->by_host))
			return -ENOMEM;
	}
	cause->by_host.at[row->process.input->host] += nr;

	lbr_array__for_each(&cause->processes, known) {
		if (known->pid == row->process.pid && known->input == row->process.input &&
		    !strcmp(known->comm, row->process.comm)) {
			process = known;
			break;
		}
	}
	if (!process && cause->processes.nr < LBR_MAX_PROCESSES) {
		if (lbr_array__push(&cause->processes, row->process))
			return -ENOMEM;
		process = &cause->processes.at[cause->processes.nr - 1];
	}
	*(process ? &process->count : &cause->nr_elsewhere) += nr;
	return 0;
}

static int keep_sample(struct lbr_report *report, struct lbr_path_count *path,
		       const struct lbr_snapshot *snap)
{
	size_t size = snap->nr_branches * sizeof(*snap->branches) + snap->nr_chain * sizeof(u64) +
		      snap->called.nr * sizeof(*snap->called.at) +
		      (snap->args ? strlen(snap->args) : 0) +
		      (snap->user_stack ? strlen(snap->user_stack) : 0);
	struct lbr_snapshot *copy;

	if (report->detail != LBR_DETAIL_SNAPSHOTS || path->samples.nr == LBR_MAX_SAMPLES ||
	    report->sample_bytes > LBR_MAX_SAMPLE_BYTES)
		return 0;
	report->sample_bytes += sizeof(*copy) + size;
	copy = lbr_array__add(&path->samples);
	return copy ? lbr_snapshot__copy(copy, snap) : -ENOMEM;
}

/* Keeps the first snapshot that has a probe's values, and shows its cause again with them. */
static int keep_probed(struct lbr_report *report, struct lbr_cause *cause,
		       const struct lbr_snapshot *snap)
{
	int err;

	if (cause->probed || !lbr_saved__find(snap, LBR_PIECE_CHECK_REGS))
		return 0;
	cause->probed = zalloc(sizeof(*cause->probed));
	err = cause->probed ? lbr_snapshot__copy(cause->probed, snap) : -ENOMEM;
	if (err || !cause->was_shown ||
	    lbr_cause__example(cause) != cause->probed)
		return err;
	return report->on_cause(cause);
}

/*
 * Adds @snap to the baseline that is being built, or looks it up in the one that was given. The
 * first snapshot that the baseline lacks becomes the cause's example, until
 * lbr_failure__note_score() finds a better one.
 */
static int compare_with_baseline(const struct count_row *row, const struct lbr_snapshot *snap,
				 bool *is_known)
{
	const struct lbr_input *input = row->process.input;
	struct lbr_cause *cause = row->cause;

	if (input->report->fills)
		return lbr_baseline__add(input->report->fills, row->expl, snap);
	if (!input->report->baseline)
		return 0;
	*is_known = lbr_baseline__has(input->report->baseline, input, row->expl, snap);
	cause->nr_known += *is_known;
	if (*is_known || cause->nr_new++)
		return 0;
	lbr_snapshot__exit(&cause->best);
	cause->best_expl = row->expl;
	return lbr_snapshot__copy(&cause->best, snap);
}

/* The counts of --summary refer to the first snapshot with their key. */
static int remember_key(struct lbr_input *input, u64 key, const struct lbr_explanation *expl)
{
	if (hashmap__find(&input->repeats, key, NULL) || hashmap__size(&input->repeats) >= MAX_ROWS)
		return 0;
	return hashmap__add(&input->repeats, key, expl);
}

/* Does @snap get a score, to tell routine failures from the main one? Only in the first input. */
static bool is_scored(const struct lbr_input *input, const struct lbr_snapshot *snap)
{
	const struct lbr_meta *meta = &input->recording.meta;

	if (input->number)
		return false;
	return meta->has_routine || (meta->has_command && snap->flags & LBR_SNAP_FAILED);
}

/* Shows a new cause at once. Without a command, a failure must score 0 or more for that. */
static int announce(struct lbr_report *report, struct lbr_cause *cause,
		    const struct lbr_failure *failure)
{
	const struct lbr_meta *meta = &cause->expl->input->recording.meta;

	if (!report->on_cause || cause->was_shown ||
	    (failure && !meta->has_command && !report->shows_routine &&
	     lbr_failure__score(failure) < 0))
		return 0;
	if (failure && !meta->has_command) {
		lbr_failure__note_score(failure);
		cause->expl = cause->best_expl ?: cause->expl;
	}
	cause->was_shown = true;
	return report->on_cause(cause);
}

/* The reader calls this when a note says what a program did after the failure @sample. */
int lbr_causes__add_evidence(struct lbr_recording *rec, u64 sample, u32 evidence)
{
	struct lbr_input *input = rec->arg;
	const struct lbr_failure *failure = NULL;

	if (!input->number)
		failure = lbr_main_cause__add_evidence(&input->report->main, sample, evidence);
	return failure ? announce(input->report, failure->cause, failure) : 0;
}

/* Explaining begins here: the reader calls this for each snapshot. */
int lbr_causes__add_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct lbr_input *input = rec->arg;
	struct lbr_report *report = input->report;
	struct count_row row = { .process = { .input = input, .pid = snap->pid } };
	bool wanted = lbr_selection__wants(&report->selection, snap);
	bool counts_refer = snap->key && !report->on_snapshot;
	const struct lbr_explanation *expl;
	struct lbr_failure *failure = NULL;
	bool is_known = false;
	int err;

	/* Even if it is not selected, --summary counts of selected processes may refer to it. */
	if (!wanted && !counts_refer)
		return 0;
	if (wanted && !counts_refer && is_scored(input, snap) &&
	    lbr_main_cause__merge_socket_error(&report->main, rec, snap)) {
		report->nr_snapshots++;
		return 0;
	}
	expl = lbr_input__explain(input, snap);
	if (!expl)
		return -ENOMEM;
	row.expl = expl;
	err = counts_refer ? remember_key(input, snap->key, expl) : 0;
	if (err || !wanted)
		return err;
	if (report->on_snapshot) {
		report->nr_snapshots++;
		return report->on_snapshot(expl, snap);
	}
	memcpy(row.process.comm, snap->comm, sizeof(snap->comm));
	err = find_path_count(report, &row);
	if (!err)
		err = count(report, &row, 1);
	if (!err)
		err = keep_sample(report, &row.cause->paths.at[row.path], snap);
	if (!err)
		err = compare_with_baseline(&row, snap, &is_known);
	if (!err && is_scored(input, snap)) {
		err = lbr_main_cause__add(&report->main, row.cause, expl, snap);
		if (err)
			return err;
		failure = &report->main.failures.all.at[report->main.failures.all.nr - 1];
		failure->is_known = is_known;
	}
	if (!err)
		err = keep_probed(report, row.cause, snap);
	if (!err && report->plans)
		err = lbr_plans__note(report->plans, row.cause, &row.cause->paths.at[row.path],
				      snap);
	return err ?: announce(report, row.cause, failure);
}

/* The reader calls this for calls that --summary only counted. */
int lbr_causes__add_counted(struct lbr_recording *rec, const struct lbr_counted *counted)
{
	struct lbr_input *input = rec->arg;
	struct lbr_report *report = input->report;
	struct count_row row = { .process = { .input = input, .pid = counted->pid } };
	struct lbr_snapshot like;

	if (report->on_snapshot)
		report->nr_counted += counted->count;
	if (!hashmap__find(&input->repeats, counted->key, &row.expl))
		return 0;
	like = row.expl->example;
	like.time = counted->time;
	like.pid = counted->pid;
	memcpy(like.comm, counted->comm, sizeof(like.comm));
	if (!lbr_selection__wants(&report->selection, &like))
		return 0;
	memcpy(row.process.comm, counted->comm, sizeof(row.process.comm));
	report->nr_counted += counted->count;
	return find_path_count(report, &row) ?: count(report, &row, counted->count);
}

void lbr_cause__free(struct lbr_cause *cause)
{
	lbr_array__for_each(&cause->paths, path) {
		lbr_array__for_each(&path->samples, sample)
			lbr_snapshot__exit(sample);
		lbr_array__free(&path->samples);
	}
	if (cause->probed)
		lbr_snapshot__exit(cause->probed);
	free(cause->probed);
	lbr_snapshot__exit(&cause->best);
	lbr_array__free(&cause->paths);
	lbr_array__free(&cause->processes);
	lbr_array__free(&cause->by_host);
	free(cause);
}
