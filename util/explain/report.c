// SPDX-License-Identifier: GPL-2.0
/* Sets up a report, reads its recordings, and frees it. */
#include <errno.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "lbrsnap/util/code/rules.h"
#include "causes.h"

static int on_task_event(struct lbr_recording *rec, const struct lbr_task_event *event)
{
	struct lbr_input *input = rec->arg;

	if (input->number || rec->nr_runs || input->report->on_snapshot)
		return 0;
	return lbr_main_cause__add_task_event(&input->report->main, event);
}

static int refuse_vmlinux(const struct lbr_report *report, const struct lbr_recording *rec)
{
	return lbr_problem__set(report->problem, -EINVAL,
				"%s has build id %s, but %s was recorded on %s, with build id %s. Give -k that kernel's vmlinux, or leave it out.",
				report->images.vmlinux, report->images.all.at[0]->build_id,
				rec->name, rec->meta.release, rec->meta.build_id);
}

static int on_meta(struct lbr_recording *rec)
{
	struct lbr_input *input = rec->arg;
	struct lbr_report *report = input->report;
	int err = lbr_lines__init(&input->lines, &report->images, rec);

	while (strcmp(report->inputs.at[input->host]->recording.meta.host, rec->meta.host))
		input->host++;
	if (!err && report->images.vmlinux && !report->images.vmlinux_used &&
	    !report->more_inputs && !report->fills)
		return refuse_vmlinux(report, rec);
	/* Do not wait for the end of a pipe if snapshots are to be shown as they come. */
	if (!err)
		err = lbr_recording__look_ahead(rec, !report->on_snapshot &&
						     !lbr_lines__has_own_files(&input->lines));
	if (err || !report->on_input)
		return err;
	return report->on_input(input);
}

static int on_progress(struct lbr_recording *rec, u64 done, u64 size)
{
	struct lbr_input *input = rec->arg;

	return input->report->on_progress ? input->report->on_progress(input, done, size) : 0;
}

/* Call lbr_report__exit() in any case. */
int lbr_report__init(struct lbr_report *report, struct lbr_problem *problem)
{
	int err;

	report->problem = problem;
	report->images.deadline = report->live ? &report->deadline : NULL;
	lbr_memo__init(&report->memo);
	lbr_keymap__init(&report->cause_keys);
	lbr_keymap__init(&report->path_keys);
	err = lbr_selection__parse(&report->selection, problem);
	if (err)
		return err;
	return lbr_images__open(&report->images, problem);
}

/* Adds an input; the caller then feeds records to its recording. NULL without memory. */
struct lbr_input *lbr_report__add_input(struct lbr_report *report, const char *name)
{
	static const struct lbr_recording_ops ops = {
		.meta = on_meta,
		.snapshot = lbr_causes__add_snapshot,
		.counted = lbr_causes__add_counted,
		.evidence = lbr_causes__add_evidence,
		.task_event = on_task_event,
		.progress = on_progress,
	};
	struct lbr_input *input = zalloc(sizeof(*input));

	if (!input || lbr_array__push(&report->inputs, input)) {
		free(input);
		return NULL;
	}
	input->recording = (struct lbr_recording){ .ops = &ops, .arg = input, .name = name };
	input->report = report;
	input->number = report->inputs.nr - 1;
	lbr_hash__init(&input->alike_targets);
	lbr_hash__init(&input->alike_code);
	lbr_hash__init(&input->repeats);
	return input;
}

/* Frees all but the description of @input. No explanation may refer to its text any more. */
static void shrink_input(struct lbr_input *input)
{
	hashmap__clear(&input->repeats);
	hashmap__clear(&input->alike_targets);
	hashmap__clear(&input->alike_code);
	lbr_lines__exit(&input->lines);
	lbr_recording__drop_text(&input->recording);
}

static bool is_empty_file(const char *name)
{
	struct stat st;

	return !stat(name, &st) && S_ISREG(st.st_mode) && !st.st_size;
}

/* Reads the files in order. Empty ones, which a killed recorder leaves, are skipped in a merge. */
int lbr_report__read(struct lbr_report *report, const char *const *names, size_t nr)
{
	size_t last = nr - 1;
	int err = 0;

	/* If they are all empty, the first is read, and refused. */
	while (last && is_empty_file(names[last]))
		last--;
	for (size_t i = 0; !err && i < nr; i++) {
		struct lbr_input *input;

		if (i != last && is_empty_file(names[i])) {
			err = lbr_array__push(&report->empty_files, names[i]);
			continue;
		}
		input = lbr_report__add_input(report, names[i]);
		if (!input)
			return -ENOMEM;
		report->more_inputs = i < last;
		err = lbr_recording__read(&input->recording, report->force, report->problem);
		lbr_workers__stop(input->workers);
		input->workers = NULL;
		if (!input->is_referred_to)
			shrink_input(input);
	}
	return err;
}

u64 lbr_report__lost_by(const struct lbr_report *report, enum lbr_loss how)
{
	u64 lost = 0;

	lbr_array__for_each(&report->inputs, input)
		lost += (*input)->recording.losses[how];
	return lost;
}

u64 lbr_report__lost(const struct lbr_report *report)
{
	u64 lost = 0;

	for (int how = 0; how < LBR_LOST__NR; how++)
		lost += lbr_report__lost_by(report, how);
	return lost;
}

void lbr_report__exit(struct lbr_report *report)
{
	lbr_rules__log_counts();
	lbr_array__for_each(&report->causes, cause)
		lbr_cause__free(*cause);
	lbr_array__for_each(&report->explanations, expl)
		lbr_expl__free(*expl);
	lbr_array__for_each(&report->inputs, input) {
		shrink_input(*input);
		lbr_recording__exit(&(*input)->recording);
		free(*input);
	}
	lbr_array__free(&report->causes);
	lbr_array__free(&report->explanations);
	lbr_array__free(&report->inputs);
	lbr_array__free(&report->empty_files);
	lbr_main_cause__exit(&report->main);
	lbr_memo__exit(&report->memo);
	lbr_keymap__exit(&report->cause_keys);
	lbr_keymap__exit(&report->path_keys);
	lbr_key__exit(&report->key);
	lbr_types__exit(&report->types);
	lbr_selection__exit(&report->selection);
	lbr_images__exit(&report->images);
}
