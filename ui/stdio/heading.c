// SPDX-License-Identifier: GPL-2.0
/* The "#" lines above a text report, which say how it was recorded, and notices of missing data. */
#include <linux/kernel.h>
#include "lbrsnap/util/explain/baseline.h"
#include "text.h"

/* In bytes. A longer command line is cut; JSON has all of it. */
#define COMMAND_WIDTH	200
#define MAX_COMMANDS	3

/* Print a line for each reason why the report is incomplete. */
void lbr_print__damage(struct lbr_out *out, const struct lbr_report *report)
{
	lbr_array__for_each(&report->inputs, input) {
		const struct lbr_recording *rec = &(*input)->recording;

		if (rec->damage)
			lbr_out__line(out, "Partial result: %s is unfinished or damaged at byte %llu (%s). All before that is shown.",
				      rec->name, (unsigned long long)rec->damage_at, rec->damage);
		else if (!rec->finished && !report->live)
			lbr_out__line(out, "Partial result: %s is unfinished, as when the recorder is killed or the disk fills. All that it flushed is shown.",
				      rec->name);
		if (rec->nr_skipped)
			lbr_out__line(out, "Partial result: the last %llu snapshots are left out, as the report was interrupted before it got to them.",
				      (unsigned long long)rec->nr_skipped);
	}
	lbr_array__for_each(&report->empty_files, name)
		lbr_out__line(out, "Partial result: %s is empty, and was left out.", *name);
	if (report->baseline && (lbr_report__is_partial(&report->baseline->report) ||
				 lbr_report__lost(&report->baseline->report)))
		lbr_out__line(out, "The baseline %s is unfinished, damaged or has lost snapshots, so a cause may only seem new.",
			      report->baseline->report.inputs.at[0]->recording.name);
	if (report->limited)
		lbr_out__line(out, "Partial result: some paths are not explained, as the report reached its limit of memory, or was interrupted.");
}

static bool is_made_alike(const struct lbr_input *one, const struct lbr_input *other)
{
	const struct lbr_meta *a = &one->recording.meta, *b = &other->recording.meta;

	return !strcmp(a->release, b->release) && a->engine == b->engine && a->depth == b->depth &&
	       lbr_deep_mode__is_on(a->deep) == lbr_deep_mode__is_on(b->deep) &&
	       a->traces_calls == b->traces_calls && a->early == b->early &&
	       a->emulated == b->emulated;
}

/*
 * As in "# web1, Linux 6.12.9: engine lbr, 32 entries". One line covers all the inputs that were
 * made alike, so this prints nothing if an earlier input was made like input @first.
 */
static void print_machine(struct lbr_out *out, const struct lbr_report *report, size_t first)
{
	struct lbr_input *const *inputs = report->inputs.at;
	const struct lbr_meta *meta = &inputs[first]->recording.meta;
	size_t nr_alike = 0;
	bool one_host = true;

	for (size_t i = 0; i < report->inputs.nr; i++) {
		if (!is_made_alike(inputs[i], inputs[first]))
			continue;
		if (i < first)
			return;
		one_host &= inputs[i]->host == inputs[first]->host;
		nr_alike++;
	}
	lbr_out__add(out, "# ");
	if (nr_alike > 1)
		lbr_out__add(out, "%zu recordings from ", nr_alike);
	lbr_out__add(out, "%s%s, Linux %s: engine %s", meta->host, one_host ? "" : " and other hosts",
		     meta->release, lbr_engine__name(meta->engine));
	if (meta->depth)
		lbr_out__add(out, ", %llu entries", (unsigned long long)meta->depth);
	lbr_out__line(out, "%s%s%s%s", lbr_deep_mode__is_on(meta->deep) ? ", deep tracing" : "",
		      meta->traces_calls == LBR_TRACED_ALL ? ", function calls traced" : "",
		      meta->early ? ", early snapshots" : "",
		      meta->emulated ? ", emulated CPU" : "");
}

static bool is_same_run(const struct lbr_recording *a, const struct lbr_recording *b)
{
	size_t i = lbr_recording__command_at(a), k = lbr_recording__command_at(b);

	if (strcmp(a->meta.tool_version, b->meta.tool_version) ||
	    a->words.nr - i != b->words.nr - k)
		return false;
	while (i < a->words.nr && !strcmp(a->words.at[i], b->words.at[k++]))
		i++;
	return i == a->words.nr;
}

/* Add the traced command, with secrets masked, in at most COMMAND_WIDTH bytes. */
static void say_command(struct lbr_out *out, const struct lbr_recording *rec)
{
	size_t most = out->line.len + COMMAND_WIDTH;

	for (size_t i = lbr_recording__command_at(rec); i < rec->words.nr; i++) {
		char *word = lbr_recording__masked_word(rec, i);

		lbr_out__add(out, " ");
		lbr_out__argument(out, word ?: "?");
		free(word);
	}
	if (out->line.len <= most)
		return;
	out->line.len = lbr_utf8__fit(out->line.buf, most - strlen("..."));
	lbr_out__add(out, "...");
}

/*
 * Print the version and the command. Old recordings lack the one, and system-wide ones the other.
 */
static void print_run(struct lbr_out *out, const struct lbr_recording *rec)
{
	const char *version = rec->meta.tool_version;
	bool has_command = lbr_recording__command_at(rec) < rec->words.nr;

	if (!*version && !has_command)
		return;
	lbr_out__add(out, "# %s%s", *version ? "perf lbrsnap " : "", version);
	if (has_command) {
		lbr_out__add(out, "%s%s:", *version ? ", " : "",
			     rec->meta.has_command ? "command" : "recorded during");
		say_command(out, rec);
	}
	lbr_out__end(out);
}

/* Print each distinct command, up to MAX_COMMANDS of them. */
static void print_runs(struct lbr_out *out, const struct lbr_report *report)
{
	const struct lbr_recording *shown[MAX_COMMANDS];
	size_t nr = 0, others = 0;

	lbr_array__for_each(&report->inputs, input) {
		const struct lbr_recording *rec = &(*input)->recording;
		size_t i = 0;

		while (i < nr && !is_same_run(shown[i], rec))
			i++;
		if (i == MAX_COMMANDS) {
			others++;
		} else if (i == nr) {
			shown[nr++] = rec;
			print_run(out, rec);
		}
	}
	if (others)
		lbr_out__line(out, "# %zu more, which --json lists", others);
}

static void print_baseline(struct lbr_out *out, const struct lbr_report *report)
{
	const struct lbr_report *good = &report->baseline->report;
	const struct lbr_recording *rec = &good->inputs.at[0]->recording;
	const struct lbr_meta *own = &report->inputs.at[0]->recording.meta;
	size_t nr_new = 0;

	lbr_array__for_each(&report->causes, cause)
		nr_new += !!(*cause)->nr_new;
	lbr_out__add(out, "# baseline %s, ", rec->name);
	lbr_say__count(out, good->causes.nr, "cause");
	lbr_out__line(out, ": it has %zu of these too; %zu %s new", report->causes.nr - nr_new,
		      nr_new, nr_new == 1 ? "is" : "are");
	if (rec->meta.has_command && rec->status)
		lbr_out__line(out, "# The baseline's command failed too, so it may hide the reason.");
	if (!rec->meta.has_args || !own->has_args)
		lbr_out__line(out, "# Paths are not compared, as that needs --args in both recordings.");
}

/* With --baseline, say whether the good run has @cause too. */
void lbr_print__novelty(struct lbr_out *out, const struct lbr_cause *cause)
{
	if (cause->nr_new && cause->nr_known)
		lbr_out__line(out, "  New: the baseline lacks %llu of these, such as this one.",
			      (unsigned long long)cause->nr_new);
	else if (cause->nr_new)
		lbr_out__line(out, "  New: the baseline lacks it.");
	else if (cause->nr_known)
		lbr_out__line(out, "  The baseline has it too.");
}

void lbr_print__heading(struct lbr_out *out, const struct lbr_report *report)
{
	static const char *const losses[LBR_LOST__NR] = {
		[LBR_LOST_RING_FULL]	= "ring buffer full",
		[LBR_LOST_BUSY]		= "no free buffer on that CPU",
		[LBR_LOST_NESTED]	= "BPF program already running",
		[LBR_LOST_RATE]		= "over --max-rate",
		[LBR_LOST_WRITE]	= "not written to the file",
	};

	/* The user of 'why' has just typed the command. */
	if (!report->live)
		print_runs(out, report);
	for (size_t i = 0; i < report->inputs.nr; i++)
		print_machine(out, report, i);
	lbr_out__add(out, "# ");
	lbr_say__count(out, report->nr_snapshots, "snapshot");
	if (report->nr_counted)
		lbr_out__add(out, " (%llu only counted)", (unsigned long long)report->nr_counted);
	lbr_out__add(out, ", %llu lost", (unsigned long long)lbr_report__lost(report));
	for (int i = 0; i < LBR_LOST__NR; i++) {
		if (lbr_report__lost_by(report, i))
			lbr_out__add(out, " (%s: %llu)", losses[i],
				     (unsigned long long)lbr_report__lost_by(report, i));
	}
	lbr_out__add(out, ", ");
	lbr_say__count(out, report->causes.nr, "cause");
	lbr_out__end(out);
	if (report->baseline)
		print_baseline(out, report);
}
