/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report, and the types that it is made of:
 *
 *	lbr_input	one recording
 *	lbr_explanation	the verdict on one distinct path, shared by all snapshots with that path
 *	lbr_cause	the snapshots whose explanations have the same error and place
 *
 * report.c reads the inputs, explanation.c explains each snapshot, causes.c counts it, and order.c
 * sorts the result.
 */
#ifndef __LBRSNAP_CAUSES_H
#define __LBRSNAP_CAUSES_H

#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/explain/chain/chain.h"
#include "lbrsnap/util/explain/ending/main_cause.h"
#include "lbrsnap/util/explain/values/values.h"
#include "memo.h"
#include "selection.h"
#include "workers.h"

/* Limits, so that memory grows with the number of distinct paths and not of snapshots. */
#define LBR_MAX_SAMPLES		16
#define LBR_MAX_PROCESSES	64
#define LBR_MAX_SAMPLE_BYTES	(64 << 20)	/* in a whole report */

/* One recording. */
struct lbr_input {
	struct lbr_recording	recording;
	struct lbr_lines	lines;
	struct lbr_report	*report;
	struct hashmap		alike_targets;	/* memo.c: the first equivalent of each target */
	/* For memo.c: by cfg, the generation of the text that last matched it. */
	struct hashmap		alike_code;
	struct hashmap		repeats;	/* explanations, by the key of --summary */
	struct lbr_workers	*workers;	/* or NULL */
	u64			nr_explained;	/* snapshots that the memo did not know */
	u32			number;
	u32			host;		/* @number of the first input from the same host */
	bool			is_referred_to;	/* by an explanation, so its text must stay */
	bool			lacks_kept;	/* some verdict has no kept lines in the file */
};

/* One distinct path, with the verdict on it. */
struct lbr_explanation {
	struct lbr_input	*input;
	struct lbr_verdict	verdict;
	struct lbr_placed	placed;
	struct lbr_error_chain	chain;		/* it points into @example */
	struct lbr_snapshot	example;	/* the first snapshot with this path */
	struct lbr_check_values	*vals;		/* cached for snapshots without values, or NULL */
	/* The input whose text was last found to hold the code of the path. */
	const struct lbr_input	*checked_in;
	u64			checked_at;	/* that text's nr_changes at the time */
	bool			values_tested;	/* see test_against_values() */
	bool			is_borrowed;	/* another input uses it too */
	bool			is_kept;	/* @placed is from the recording: see kept/kept.h */
};

struct lbr_process {
	const struct lbr_input	*input;
	char			comm[LBR_COMM_LEN];
	u32			pid;
	u64			count;
};

/* How many of a cause's snapshots have one explanation. */
struct lbr_path_count {
	const struct lbr_explanation	*expl;
	u64			count;
	LBR_ARRAY(struct lbr_snapshot) samples;	/* the first few, whole */
	bool			has_recurred, was_planned;
};

struct lbr_cause {
	const struct lbr_explanation	*expl;		/* after sorting, the commonest */
	u64			count;
	u32			number;		/* in order of appearance */
	/* With --baseline: how many of its stored snapshots the good run lacks, and has. */
	u64			nr_new, nr_known;
	bool			is_routine;	/* no sign that any of its failures mattered */
	int			score;		/* the highest score of its failures */
	struct lbr_snapshot	best;		/* the example to show, if @best_expl is set */
	const struct lbr_explanation *best_expl;	/* the explanation of @best, or NULL */
	bool			narrowed;	/* a later cause explains this failure better */
	bool			was_shown;	/* by on_cause() */
	bool			was_watched;	/* plans.c has considered a probe for its values */
	/* The first snapshot with a probe's values, or NULL. */
	struct lbr_snapshot	*probed;
	LBR_ARRAY(struct lbr_path_count) paths;
	LBR_ARRAY(struct lbr_process) processes;
	u64			nr_elsewhere;	/* snapshots of processes that are not listed */
	LBR_ARRAY(u64)		by_host;	/* counts, by lbr_input.host */
	const struct lbr_selection *selection;
};

/* How much a view will show. The less it shows, the more snapshots can share one explanation. */
enum lbr_detail {
	LBR_DETAIL_SNAPSHOTS,	/* single snapshots, each beside its own path */
	LBR_DETAIL_PATHS,	/* how many distinct paths each cause has */
	LBR_DETAIL_VERDICTS,	/* one example of each cause */
};

struct lbr_report {
	/* Set these first. A callback's result is as for struct lbr_recording_ops. */
	struct lbr_images	images;
	struct lbr_selection	selection;
	enum lbr_detail		detail;
	bool			force;
	bool			live;		/* the input is being recorded right now */
	bool			shows_routine;	/* call on_cause() for routine causes too */
	int			(*on_input)(struct lbr_input *input);
	/* If this is set, each snapshot is only passed to it, and no causes are made. */
	int			(*on_snapshot)(const struct lbr_explanation *expl,
					       const struct lbr_snapshot *snap);
	int			(*on_cause)(const struct lbr_cause *cause);
	/* After each record of a file. @size is 0 for a pipe. */
	int			(*on_progress)(struct lbr_input *input, u64 done, u64 size);
	void			*arg;
	struct lbr_plans	*plans;		/* of a live report, or NULL */
	struct lbr_baseline	*baseline;	/* to compare with, or NULL */
	struct lbr_baseline	*fills;		/* the baseline that this report builds, or NULL */
	struct lbr_problem	*problem;

	LBR_ARRAY(struct lbr_input *) inputs;
	LBR_ARRAY(const char *)	empty_files;	/* skipped in a merge; they are not inputs */
	LBR_ARRAY(struct lbr_explanation *) explanations;
	LBR_ARRAY(struct lbr_cause *) causes;
	struct lbr_main_cause	main;
	struct lbr_types	types;
	struct lbr_memo		memo;
	struct lbr_keymap	cause_keys, path_keys;
	struct lbr_key		key;		/* scratch space for a key of those two maps */
	u64			nr_snapshots;	/* selected ones, including @nr_counted */
	u64			nr_counted;
	size_t			nr_steps, sample_bytes;
	struct lbr_deadline	deadline;	/* of a live report: explain no more after it */
	/* A limit was reached, so new paths get no verdict. */
	bool			limited;
	bool			is_ranked;	/* by score, as there is no main cause */
	bool			more_inputs;
};

int lbr_causes__add_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap);
int lbr_causes__add_evidence(struct lbr_recording *rec, u64 sample, u32 evidence);
int lbr_causes__add_counted(struct lbr_recording *rec, const struct lbr_counted *counted);
void lbr_cause__free(struct lbr_cause *cause);

/* In order.c */
void lbr_report__sort(struct lbr_report *report);
int lbr_report__preview(struct lbr_report *report, int (*show)(const struct lbr_report *report));

/* In report.c */
int lbr_report__init(struct lbr_report *report, struct lbr_problem *problem);
struct lbr_input *lbr_report__add_input(struct lbr_report *report, const char *name);
int lbr_report__read(struct lbr_report *report, const char *const *names, size_t nr);
u64 lbr_report__lost_by(const struct lbr_report *report, enum lbr_loss how);
u64 lbr_report__lost(const struct lbr_report *report);
void lbr_report__exit(struct lbr_report *report);

/* In explanation.c */
struct lbr_explanation *lbr_input__explain(struct lbr_input *input,
					   const struct lbr_snapshot *snap);
void lbr_expl__check_values(const struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			    struct lbr_check_values *vals);
bool lbr_expl__plan_watch(const struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			  struct lbr_watch *watch);
bool lbr_expl__guess_watch(const struct lbr_explanation *expl, const struct lbr_snapshot *snap,
			   struct lbr_watch *watch);
void lbr_expl__checks(const struct lbr_explanation *expl, struct lbr_checks *checks);
const char *lbr_expl__failed_component(const struct lbr_explanation *expl,
				       const struct lbr_snapshot *snap);
const struct lbr_snapshot *lbr_cause__example(const struct lbr_cause *cause);
void lbr_expl__free(struct lbr_explanation *expl);

/* Has the recording had kept source lines for all its verdicts so far? */
static inline bool lbr_input__has_kept_lines(const struct lbr_input *input)
{
	return input->recording.kept_size && !input->lacks_kept;
}

static inline bool lbr_expl__failed(const struct lbr_explanation *expl)
{
	return expl->example.flags & LBR_SNAP_FAILED;
}

/* The count on the host of that input. It is 0 unless @input is that host's first input. */
static inline u64 lbr_cause__count_on_host(const struct lbr_cause *cause, size_t input)
{
	return input < cause->by_host.nr ? cause->by_host.at[input] : 0;
}

/* Is there anything to explain? A call that succeeded has nothing; a drop or an event has. */
static inline bool lbr_expl__has_question(const struct lbr_explanation *expl)
{
	return lbr_expl__failed(expl) || expl->example.target->channel != LBR_CHANNEL_RETURN;
}

/* True for a wait, and for a signal that a process sent: no kernel check decides those. */
static inline bool lbr_expl__has_no_check(const struct lbr_explanation *expl)
{
	return expl->example.target->channel == LBR_CHANNEL_WAIT ||
	       expl->example.flags & LBR_SNAP_NO_CHECK;
}

/* Such as "EINVAL"; NULL unless the call failed. */
static inline const char *lbr_expl__error(const struct lbr_explanation *expl,
					  char buf[LBR_ERROR_NAME_LEN])
{
	return lbr_expl__failed(expl) ?
	       lbr_error__name(expl->example.target->returns, expl->example.retval, buf) : NULL;
}

#endif /* __LBRSNAP_CAUSES_H */
