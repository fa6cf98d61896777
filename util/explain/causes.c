// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include "causes.h"

#define MAX_SHARES 1000000

/* What the kernel counts under one key. */
struct repeated {
	struct lbr_cause *cause;
	size_t share;
	struct lbr_process process;
};

static u64 mix_string(u64 hash, const char *text)
{
	for (; text && *text; text++)
		hash = lbr_hash__mix(hash, *text);
	return lbr_hash__mix(hash, 0);
}

/* By names, which mean the same in every boot of a kernel. */
static u64 mix_place(u64 hash, const struct lbr_place *place)
{
	if (!place->symbol)
		return hash;
	hash = mix_string(hash, place->symbol->build_id);
	if (place->at.file)
		return lbr_hash__mix(mix_string(hash, place->at.file), place->at.line);
	return lbr_hash__mix(mix_string(hash, place->symbol->name),
			     place->addr - place->symbol->start);
}

static u64 cause_key(const struct lbr_report *report, const struct lbr_route *route,
		     const struct lbr_snapshot *snap)
{
	const struct lbr_verdict *verdict = &route->verdict;
	const struct lbr_input *input = route->input;
	u64 key = mix_string(mix_string(0, input->recording.meta.build_id), snap->target->name);

	key = lbr_hash__mix(key, lbr_route__failed(route) ? route->example.retval : 1);
	key = lbr_hash__mix(key, route->placed.kind << 16 | verdict->excuse << 8 |
			    (route->placed.kind == LBR_INTERRUPTED ? verdict->cut : 0));
	key = mix_place(key, &route->placed.headline);
	if (route->placed.kind == LBR_AMBIGUOUS) {
		lbr_array__for_each(&route->placed.candidates, place)
			key = mix_place(key, place);
	}
	if (verdict->headline.callee) {
		const struct lbr_func *callee =
			lbr_text__callee(&input->recording.text, verdict->headline.callee);

		key = mix_string(key, callee ? callee->name : NULL);
	}
	/* Where there is nothing to decide, paths are all that tell snapshots apart. */
	if (verdict->excuse == LBR_EXCUSE_NO_FAILURE || verdict->excuse == LBR_EXCUSE_FILTER)
		key = lbr_hash__mix(key, route->shape);
	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_COMM))
		key = mix_string(key, snap->comm);
	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_PID))
		key = lbr_hash__mix(key, snap->pid);
	return lbr_selection__sorts_by(&report->selection, LBR_SORT_HOST) ?
	       mix_string(key, input->recording.meta.host) : key;
}

static struct lbr_cause *find_cause(struct lbr_report *report, const struct lbr_route *route,
				    const struct lbr_snapshot *snap)
{
	u64 key = cause_key(report, route, snap);
	struct lbr_cause *cause;

	if (hashmap__find(&report->cause_keys, key, &cause))
		return cause;
	cause = zalloc(sizeof(*cause));
	if (!cause || lbr_array__push(&report->causes, cause)) {
		free(cause);
		return NULL;
	}
	cause->route = route;
	cause->number = report->causes.nr - 1;
	cause->selection = &report->selection;
	return hashmap__add(&report->cause_keys, key, cause) ? NULL : cause;
}

/* Find or make the share that @snap belongs to. It is stored as its cause's number and its own. */
static int find_share(struct lbr_report *report, const struct lbr_route *route,
		      const struct lbr_snapshot *snap, struct repeated *found)
{
	u64 key = (uintptr_t)route;
	long where;

	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_COMM))
		key = mix_string(key, snap->comm);
	if (lbr_selection__sorts_by(&report->selection, LBR_SORT_PID))
		key = lbr_hash__mix(key, snap->pid);
	if (hashmap__find(&report->share_keys, key, &where)) {
		found->cause = report->causes.at[where >> 32];
		found->share = (u32)where;
		return 0;
	}
	if (hashmap__size(&report->share_keys) >= MAX_SHARES)
		return lbr_problem__set(report->problem, -E2BIG,
					"There are over %d rows. Sort by fewer keys, or select less.", MAX_SHARES);
	found->cause = find_cause(report, route, snap);
	if (!found->cause || lbr_array__push(&found->cause->shares, (struct lbr_share){}))
		return -ENOMEM;
	found->share = found->cause->shares.nr - 1;
	found->cause->shares.at[found->share].route = route;
	where = (long)found->cause->number << 32 | found->share;
	return hashmap__add(&report->share_keys, key, where);
}

static int count(struct lbr_report *report, const struct repeated *what, u64 nr)
{
	struct lbr_cause *cause = what->cause;
	struct lbr_process *process = NULL;

	report->nr_snapshots += nr;
	cause->count += nr;
	cause->shares.at[what->share].count += nr;
	while (cause->by_input.nr <= what->process.input->number) {
		if (!lbr_array__add(&cause->by_input))
			return -ENOMEM;
	}
	cause->by_input.at[what->process.input->number] += nr;

	lbr_array__for_each(&cause->processes, known) {
		if (known->pid == what->process.pid && known->input == what->process.input &&
		    !strcmp(known->comm, what->process.comm)) {
			process = known;
			break;
		}
	}
	if (!process && cause->processes.nr < LBR_MAX_PROCESSES) {
		if (lbr_array__push(&cause->processes, what->process))
			return -ENOMEM;
		process = &cause->processes.at[cause->processes.nr - 1];
	}
	*(process ? &process->count : &cause->nr_elsewhere) += nr;
	return 0;
}

static int keep_sample(struct lbr_report *report, struct lbr_share *share,
		       const struct lbr_snapshot *snap)
{
	size_t size = snap->nr_branches * sizeof(*snap->branches) + snap->nr_chain * sizeof(u64) +
		      (snap->args ? strlen(snap->args) : 0) +
		      (snap->user_stack ? strlen(snap->user_stack) : 0);
	struct lbr_snapshot *copy;

	if (share->samples.nr == LBR_MAX_SAMPLES || report->sample_bytes > LBR_MAX_SAMPLE_BYTES)
		return 0;
	report->sample_bytes += sizeof(*copy) + size;
	copy = lbr_array__add(&share->samples);
	return copy ? lbr_snapshot__copy(copy, snap) : -ENOMEM;
}

static int remember_key(struct lbr_input *input, u64 key, const struct repeated *what)
{
	struct repeated *copy;

	if (!key || hashmap__find(&input->repeats, key, NULL) ||
	    hashmap__size(&input->repeats) >= MAX_SHARES)
		return 0;
	copy = malloc(sizeof(*copy));
	if (copy && !hashmap__add(&input->repeats, key, copy)) {
		*copy = *what;
		return 0;
	}
	free(copy);
	return -ENOMEM;
}

static int on_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct lbr_input *input = rec->arg;
	struct lbr_report *report = input->report;
	struct repeated what = { .process = { .input = input, .pid = snap->pid } };
	const struct lbr_route *route;
	int err;

	if (!lbr_selection__wants(&report->selection, snap))
		return 0;
	route = lbr_input__route(input, snap);
	if (!route)
		return -ENOMEM;
	if (report->on_snapshot) {
		report->nr_snapshots++;
		return report->on_snapshot(route, snap);
	}
	memcpy(what.process.comm, snap->comm, sizeof(snap->comm));
	err = find_share(report, route, snap, &what) ?: count(report, &what, 1) ?:
	      keep_sample(report, &what.cause->shares.at[what.share], snap) ?:
	      remember_key(input, snap->key, &what);
	return err ?: what.cause->count == 1 && report->on_cause ? report->on_cause(what.cause) : 0;
}

static int on_repeats(struct lbr_recording *rec, u64 key, u64 nr)
{
	struct lbr_input *input = rec->arg;
	struct repeated *what;

	if (input->report->on_snapshot)
		input->report->nr_counted += nr;
	if (!hashmap__find(&input->repeats, key, &what))
		return 0;
	input->report->nr_counted += nr;
	return count(input->report, what, nr);
}

static int refuse_vmlinux(const struct lbr_report *report, const struct lbr_recording *rec)
{
	return lbr_problem__set(report->problem, -EINVAL,
				"%s has build id %s, but %s was recorded on %s, with build id %s. Give -k that kernel's vmlinux, or leave it out.",
				report->library.vmlinux, report->library.images.at[0]->build_id,
				rec->name, rec->meta.release, rec->meta.build_id);
}

static int on_meta(struct lbr_recording *rec)
{
	struct lbr_input *input = rec->arg;
	struct lbr_report *report = input->report;
	int err = lbr_lines__init(&input->lines, &report->library, rec);

	if (!err && report->library.vmlinux && !report->library.vmlinux_used &&
	    !report->more_inputs)
		return refuse_vmlinux(report, rec);
	return err ?: report->on_input ? report->on_input(input) : 0;
}

/* Call lbr_report__exit() in any case. */
int lbr_report__init(struct lbr_report *report, struct lbr_problem *problem)
{
	report->problem = problem;
	lbr_hash__init(&report->cause_keys);
	lbr_hash__init(&report->share_keys);
	return lbr_selection__parse(&report->selection, problem) ?:
	       lbr_library__open(&report->library, problem);
}

/* Feed its recording with records. */
struct lbr_input *lbr_report__add_input(struct lbr_report *report, const char *name)
{
	static const struct lbr_recording_ops ops = { on_meta, on_snapshot, on_repeats };
	struct lbr_input *input = zalloc(sizeof(*input));

	if (!input || lbr_array__push(&report->inputs, input)) {
		free(input);
		return NULL;
	}
	input->recording = (struct lbr_recording){ .ops = &ops, .arg = input, .name = name };
	input->report = report;
	input->number = report->inputs.nr - 1;
	lbr_hash__init(&input->routes);
	lbr_hash__init(&input->repeats);
	return input;
}

int lbr_report__read(struct lbr_report *report, const char *const *names, size_t nr)
{
	int err = 0;

	for (size_t i = 0; !err && i < nr; i++) {
		struct lbr_input *input = lbr_report__add_input(report, names[i]);

		report->more_inputs = i + 1 < nr;
		err = input ? lbr_recording__read(&input->recording, report->force,
						  report->problem) :
			      -ENOMEM;
	}
	return err;
}

/* Over all recordings from the host of that input; 0 unless it is that host's first. */
u64 lbr_cause__count_on_host(const struct lbr_cause *cause, size_t input)
{
	struct lbr_input *const *inputs = cause->route->input->report->inputs.at;
	u64 count = 0;

	for (size_t i = 0; input < cause->by_input.nr && i < cause->by_input.nr; i++) {
		if (strcmp(inputs[i]->recording.meta.host, inputs[input]->recording.meta.host))
			continue;
		if (i < input)
			return 0;
		count += cause->by_input.at[i];
	}
	return count;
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

static void free_cause(struct lbr_cause *cause)
{
	lbr_array__for_each(&cause->shares, share) {
		lbr_array__for_each(&share->samples, sample)
			lbr_snapshot__exit(sample);
		lbr_array__free(&share->samples);
	}
	lbr_array__free(&cause->shares);
	lbr_array__free(&cause->processes);
	lbr_array__free(&cause->by_input);
	free(cause);
}

static void free_input(struct lbr_input *input)
{
	lbr_hash__free_values(&input->repeats);
	hashmap__clear(&input->routes);
	lbr_lines__exit(&input->lines);
	lbr_recording__exit(&input->recording);
	free(input);
}

void lbr_report__exit(struct lbr_report *report)
{
	lbr_array__for_each(&report->causes, cause)
		free_cause(*cause);
	lbr_array__for_each(&report->routes, route)
		lbr_route__free(*route);
	lbr_array__for_each(&report->inputs, input)
		free_input(*input);
	lbr_array__free(&report->causes);
	lbr_array__free(&report->routes);
	lbr_array__free(&report->inputs);
	hashmap__clear(&report->cause_keys);
	hashmap__clear(&report->share_keys);
	lbr_selection__exit(&report->selection);
	lbr_library__exit(&report->library);
}
