// SPDX-License-Identifier: GPL-2.0
/* report --json and script --json. Scripts rely on the keys, so none may change or go. */
#include <linux/kernel.h>
#include "lbrsnap/ui/advice.h"
#include "lbrsnap/ui/chain.h"
#include "lbrsnap/ui/ending.h"
#include "lbrsnap/ui/place.h"
#include "lbrsnap/ui/reason.h"
#include "lbrsnap/ui/values.h"
#include "lbrsnap/util/explain/baseline.h"
#include "json.h"

struct json_out {
	FILE		*file;
	bool		comma;	/* the next value needs one */
	struct lbr_out	words;	/* for strings that the text views build */
};

/* Bytes that are not UTF-8 become U+FFFD, so that the result is always valid. */
static void put_text(struct json_out *j, const char *text, size_t size)
{
	const char *end = text + size;
	int len;

	putc_unlocked('"', j->file);
	for (; text < end; text += len ?: 1) {
		u32 code;

		len = lbr_utf8__decode(text, &code);
		if (!len || lbr_utf8__is_control(code))
			fprintf(j->file, "\\u%04x", len ? code : 0xfffd);
		else if (code == '"' || code == '\\')
			fprintf(j->file, "\\%c", code);
		else
			fwrite_unlocked(text, 1, len, j->file);
	}
	putc_unlocked('"', j->file);
}

/* Write the comma and the key before a value. @key is NULL within a list. */
static void begin_value(struct json_out *j, const char *key)
{
	if (j->comma)
		fputs_unlocked(", ", j->file);
	if (key)
		fprintf(j->file, "\"%s\": ", key);
	j->comma = true;
}

static void put_word(struct json_out *j, const char *key, const char *word)
{
	begin_value(j, key);
	fputs_unlocked(word, j->file);
}

static void open_with(struct json_out *j, const char *key, const char *bracket)
{
	put_word(j, key, bracket);
	j->comma = false;
}

static void close_with(struct json_out *j, char bracket)
{
	putc_unlocked(bracket, j->file);
	j->comma = true;
}

static void put_string(struct json_out *j, const char *key, const char *text)
{
	begin_value(j, key);
	if (text)
		put_text(j, text, strlen(text));
	else
		fputs_unlocked("null", j->file);
}

static void put_number(struct json_out *j, const char *key, s64 number)
{
	begin_value(j, key);
	fprintf(j->file, "%lld", (long long)number);
}

static void put_number_if(struct json_out *j, bool known, const char *key, s64 number)
{
	if (known)
		put_number(j, key, number);
	else
		put_word(j, key, "null");
}

static void put_bool(struct json_out *j, const char *key, bool value)
{
	put_word(j, key, value ? "true" : "false");
}

static void put_bool_if(struct json_out *j, bool known, const char *key, bool value)
{
	if (known)
		put_bool(j, key, value);
	else
		put_word(j, key, "null");
}

static void put_task_id(struct json_out *j, const char *key, u32 id)
{
	put_number_if(j, id != (u32)-1, key, id);
}

static void put_address(struct json_out *j, const char *key, u64 addr)
{
	begin_value(j, key);
	fprintf(j->file, "\"0x%llx\"", (unsigned long long)addr);
}

static void put_symbol(struct json_out *j, const char *key, const struct lbr_func *func, u64 addr)
{
	char text[600];

	if (func)
		scnprintf(text, sizeof(text), "%s+0x%llx", func->name,
			  (unsigned long long)(addr - func->start));
	put_string(j, key, func ? text : NULL);
}

static void put_line(struct json_out *j, const struct lbr_inline *at)
{
	put_string(j, "file", at ? at->file : NULL);
	put_number_if(j, at && at->file, "line", at ? at->line : 0);
}

static void put_place(struct json_out *j, const struct lbr_explanation *expl,
		      const struct lbr_place *place)
{
	const struct lbr_func *callee = lbr_expl__callee(expl, place->site.callee);
	const struct lbr_func *symbol = place->symbol;
	const char *function = symbol ? place->site.cfg->func->name : NULL;

	put_line(j, &place->at);
	put_number_if(j, place->at.file && place->at.column, "column", place->at.column);
	put_string(j, "condition",
		   lbr_say__condition(&j->words, place) ? lbr_out__take(&j->words) : NULL);
	put_bool_if(j, place->outcome >= 0, "outcome", place->outcome);
	put_number_if(j, place->stmt, "statement",
		      place->stmt ? place->stmt->head.first->at.line : 0);
	put_string(j, "function", place->at.function ?: function);
	put_string(j, "symbol", symbol ? symbol->name : NULL);
	put_number_if(j, symbol, "offset", symbol ? place->addr - symbol->start : 0);
	put_bool_if(j, symbol && place->site.taken >= 0, "taken", place->site.taken);
	put_string(j, "module", symbol ? symbol->module : NULL);
	put_string(j, "callee", callee ? callee->name : NULL);
}

static void put_knob(struct json_out *j, const struct lbr_knob *knob)
{
	bool is_capability = knob->kind == LBR_KNOB_CAPABILITY;
	bool is_initial = is_capability && knob->userns == LBR_USERNS_INITIAL;

	open_with(j, NULL, "{");
	put_string(j, "type", lbr_knob_kind__name(knob->kind));
	put_string(j, "name", knob->name);
	put_string(j, "value", knob->value[0] ? knob->value : NULL);
	put_bool(j, "decides", knob->decides);
	put_bool(j, "tentative", knob->is_tentative);
	put_bool_if(j, is_capability, "only_overrides", knob->only_overrides);
	put_bool_if(j, is_initial, "initial_namespace", true);
	if (is_capability)
		lbr_say__userns(&j->words, knob);
	put_string(j, "namespace", is_capability ? lbr_out__take(&j->words) : NULL);
	close_with(j, '}');
}

static void put_check_values(struct json_out *j, const struct lbr_explanation *expl,
			     const struct lbr_check_values *vals)
{
	open_with(j, "values", "[");
	for (int i = 0; i < vals->nr_readings; i++) {
		open_with(j, NULL, "{");
		put_string(j, "name", vals->readings[i].name);
		put_address(j, "value", vals->readings[i].num);
		put_string(j, "read_at", lbr_read_at__name(vals->readings[i].read_at));
		close_with(j, '}');
	}
	close_with(j, ']');
	put_string(j, "proof", vals->proof[0] ? vals->proof : NULL);
	open_with(j, "inside", "[");
	for (int i = 1; i < vals->checks.nr; i++) {
		open_with(j, NULL, "{");
		put_place(j, expl, &vals->checks.at[i].place);
		close_with(j, '}');
	}
	close_with(j, ']');
	open_with(j, "knobs", "[");
	for (int i = 0; i < vals->nr_knobs; i++)
		put_knob(j, &vals->knobs[i]);
	close_with(j, ']');
	put_string(j, "comment", vals->comment[0] ? vals->comment : NULL);
}

static void put_confidence(struct json_out *j, const struct lbr_confidence *confidence)
{
	put_string(j, "route", lbr_route__name(confidence->route));
	open_with(j, "doubts", "[");
	for (u32 left = lbr_confidence__doubts(confidence); left; left &= left - 1)
		put_string(j, NULL, lbr_doubt__name(left & -left));
	close_with(j, ']');
}

static void put_verdict(struct json_out *j, const struct lbr_explanation *expl,
			const struct lbr_check_values *vals)
{
	open_with(j, "verdict", "{");
	put_string(j, "kind", lbr_kind__name(expl->placed.kind));
	put_place(j, expl, &expl->placed.headline);
	open_with(j, "candidates", "[");
	lbr_array__for_each(&expl->placed.candidates, place) {
		open_with(j, NULL, "{");
		put_place(j, expl, place);
		close_with(j, '}');
	}
	close_with(j, ']');
	open_with(j, "messages", "[");
	lbr_array__for_each(&expl->chain.messages, message)
		put_string(j, NULL, *message);
	close_with(j, ']');
	put_check_values(j, expl, vals);
	put_confidence(j, &expl->placed.confidence);
	put_bool(j, "from_code", expl->verdict.from_code);
	put_string(j, "reason",
		   lbr_say__reason(&j->words, expl) ? lbr_out__take(&j->words) : NULL);
	put_string(j, "next",
		   lbr_say__next_step(&j->words, expl) ? lbr_out__take(&j->words) : NULL);
	close_with(j, '}');
}

static void put_call(struct json_out *j, const struct lbr_explanation *expl,
		     const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	char buf[LBR_ERROR_NAME_LEN];
	const char *error = lbr_expl__error(expl, buf);

	/* A value that only --retval made a failure has no name. */
	if (error == buf && !lbr_is_errno(snap->retval))
		error = NULL;
	put_string(j, "function", target->name);
	put_string(j, "syscall", target->syscall);
	put_string(j, "errno", error);
	put_number_if(j, lbr_target__has_retval(target), "retval", snap->retval);
	put_string(j, "engine", lbr_engine__name(expl->input->recording.meta.engine));
	put_string(j, "channel", lbr_channel__name(target->channel));
	put_string(j, "request", target->request);
}

/* The sink of j->words between open_lines() and close_lines(). */
static void put_words(struct lbr_out *words, const char *line)
{
	put_string(container_of(words, struct json_out, words), NULL, line);
}

/* Until close_lines(), each line that is printed to the result is a string of the list. */
static struct lbr_out *open_lines(struct json_out *j, const char *key)
{
	open_with(j, key, "[");
	j->words.sink = put_words;
	return &j->words;
}

static void close_lines(struct json_out *j)
{
	j->words.sink = NULL;
	close_with(j, ']');
}

static void put_extras(struct json_out *j, const struct lbr_explanation *expl,
		       const struct lbr_snapshot *snap)
{
	size_t len;

	put_string(j, "packet", snap->packet);
	put_string(j, "fields", lbr_saved__text(snap, LBR_PIECE_FIELDS));
	put_string(j, "path_failed_at", lbr_expl__failed_component(expl, snap));
	put_string(j, "args", snap->args);
	lbr_print__facts(open_lines(j, "facts"), snap, "", "");
	close_lines(j);
	open_with(j, "user_stack", "[");
	lbr_for_each_line(snap->user_stack, frame, len) {
		begin_value(j, NULL);
		put_text(j, frame, len);
	}
	close_with(j, ']');
}

static void put_machine(struct json_out *j, const struct lbr_meta *meta)
{
	put_string(j, "host", meta->host);
	put_string(j, "kernel", meta->release);
	put_string(j, "build_id", meta->build_id[0] ? meta->build_id : NULL);
	put_bool(j, "early", meta->early);
	put_bool(j, "emulated", meta->emulated);
}

/* The errno of @snap, which is from deeper in the call than @delivery. */
static void put_error(struct json_out *j, const struct lbr_snapshot *snap,
		      const struct lbr_snapshot *delivery)
{
	bool is_named = (snap->flags & LBR_SNAP_FAILED) &&
			lbr_is_inner_errno(snap->retval, delivery->retval);

	put_string(j, "errno", is_named ? lbr_errno__name(-snap->retval) : NULL);
}

/* From the check up to the program. Each link's join says how it led to the next. */
static void put_chain(struct json_out *j, const struct lbr_explanation *expl)
{
	open_with(j, "chain", "[");
	for (size_t i = expl->chain.links.nr; i--;) {
		const struct lbr_chain_link *link = &expl->chain.links.at[i];

		open_with(j, NULL, "{");
		put_string(j, "function", link->snap->target->name);
		put_error(j, link->snap, &expl->example);
		put_string(j, "join", lbr_join__name(link->join));
		close_with(j, '}');
	}
	close_with(j, ']');
}

static void put_main(struct json_out *j, const struct lbr_report *report)
{
	size_t index = 0;

	while (index < report->causes.nr && report->causes.at[index] != report->main.cause)
		index++;
	put_number_if(j, report->main.cause, "main", index);
	put_bool_if(j, report->main.cause, "main_is_sure", lbr_report__is_sure(report));
	open_with(j, "followed", "[");
	lbr_array__for_each(&report->main.tasks.followed, daemon) {
		open_with(j, NULL, "{");
		put_string(j, "comm", daemon->comm);
		put_task_id(j, "pid", daemon->pid);
		put_task_id(j, "asked_by", daemon->other);
		close_with(j, '}');
	}
	close_with(j, ']');
}

static void put_cause(struct json_out *j, const struct lbr_report *report,
		      const struct lbr_cause *cause)
{
	const char *via[LBR_MAX_VIA];
	int nr = lbr_expl__via(cause->expl, via);
	struct lbr_summary summary;

	lbr_cause__summarize(cause, &summary);
	open_with(j, NULL, "\n  {");
	put_string(j, "summary", summary.text);
	put_call(j, cause->expl, &cause->expl->example);
	put_number(j, "count", cause->count);
	put_verdict(j, cause->expl, &summary.vals);
	put_number(j, "paths", cause->paths.nr);
	open_with(j, "via", "[");
	for (int i = 0; i < nr; i++)
		put_string(j, NULL, via[i]);
	close_with(j, ']');
	open_with(j, "processes", "[");
	lbr_array__for_each(&cause->processes, process) {
		open_with(j, NULL, "{");
		put_string(j, "comm", process->comm);
		put_task_id(j, "pid", process->pid);
		put_number(j, "count", process->count);
		close_with(j, '}');
	}
	close_with(j, ']');
	open_with(j, "hosts", "[");
	for (size_t i = 0; i < report->inputs.nr; i++) {
		u64 count = lbr_cause__count_on_host(cause, i);

		if (!count)
			continue;
		open_with(j, NULL, "{");
		put_string(j, "host", report->inputs.at[i]->recording.meta.host);
		put_number(j, "count", count);
		close_with(j, '}');
	}
	close_with(j, ']');
	put_chain(j, cause->expl);
	put_bool(j, "routine", cause->is_routine);
	put_bool_if(j, report->baseline, "new", cause->nr_new);
	put_number_if(j, report->baseline, "new_count", cause->nr_new);
	put_number_if(j, lbr_cause__example(cause)->duration, "duration",
		      lbr_cause__example(cause)->duration);
	put_extras(j, cause->expl, lbr_cause__example(cause));
	open_lines(j, "ending");
	if (cause == report->main.cause)
		lbr_print__trail(&j->words, report, "", "");
	close_lines(j);
	close_with(j, '}');
}

static void put_recording(struct json_out *j, const char *key, const struct lbr_recording *rec)
{
	open_with(j, key, "\n  {");
	put_string(j, "name", rec->name);
	put_machine(j, &rec->meta);
	put_string(j, "engine", lbr_engine__name(rec->meta.engine));
	put_number(j, "depth", rec->meta.depth);
	put_number(j, "format", rec->meta.version);
	put_bool(j, "deep", lbr_deep_mode__is_on(rec->meta.deep));
	put_number(j, "deep_overflows", rec->overflows);
	put_number(j, "dropped_hooks", rec->nr_dropped_hooks);
	put_number(j, "unhooked", rec->meta.nr_unhooked);
	put_number(j, "runs", rec->nr_runs);
	put_bool(j, "finished", rec->finished);
	put_string(j, "damage", rec->damage);
	put_string(j, "version", *rec->meta.tool_version ? rec->meta.tool_version : NULL);
	put_string(j, "perf_version", *rec->meta.perf_version ? rec->meta.perf_version : NULL);
	open_with(j, "command", "[");
	for (size_t i = lbr_recording__command_at(rec); i < rec->words.nr; i++) {
		char *word = lbr_recording__masked_word(rec, i);

		put_string(j, NULL, word);
		free(word);
	}
	close_with(j, ']');
	close_with(j, '}');
}

static void put_baseline(struct json_out *j, const struct lbr_baseline *baseline)
{
	if (!baseline) {
		put_word(j, "baseline", "null");
		return;
	}
	open_with(j, "baseline", "{");
	put_number(j, "nr_causes", baseline->report.causes.nr);
	put_recording(j, "recording", &baseline->report.inputs.at[0]->recording);
	close_with(j, '}');
}

void lbr_json__report(FILE *file, const struct lbr_report *report)
{
	struct json_out j = { .file = file };

	open_with(&j, NULL, "{");
	open_with(&j, "totals", "{");
	put_number(&j, "snapshots", report->nr_snapshots);
	put_number(&j, "lost", lbr_report__lost(report));
	put_number(&j, "only_counted", report->nr_counted);
	open_with(&j, "lost_by", "{");
	for (int i = 0; i < LBR_LOST__NR; i++)
		put_number(&j, lbr_loss__name(i), lbr_report__lost_by(report, i));
	close_with(&j, '}');
	put_bool(&j, "partial", lbr_report__is_partial(report));
	close_with(&j, '}');
	put_main(&j, report);
	open_with(&j, "recordings", "[");
	lbr_array__for_each(&report->inputs, input)
		put_recording(&j, NULL, &(*input)->recording);
	close_with(&j, ']');
	put_baseline(&j, report->baseline);
	open_with(&j, "causes", "[");
	lbr_array__for_each(&report->causes, cause)
		put_cause(&j, report, *cause);
	fputs("\n]}\n", file);
	lbr_out__exit(&j.words);
}

static void put_branch(struct json_out *j, struct lbr_input *input,
		       const struct branch_entry *entry)
{
	const struct lbr_func *from = lbr_text__find(&input->recording.text, entry->from);
	const struct lbr_inlines *chain = lbr_lines__at(&input->lines, from, entry->from);

	open_with(j, NULL, "{");
	put_address(j, "from", entry->from);
	put_address(j, "to", entry->to);
	put_symbol(j, "from_symbol", from, entry->from);
	put_symbol(j, "to_symbol", lbr_text__find(&input->recording.text, entry->to), entry->to);
	put_number_if(j, entry->flags.cycles, "cycles", entry->flags.cycles);
	put_bool_if(j, entry->flags.mispred || entry->flags.predicted, "mispredicted",
		    entry->flags.mispred);
	open_with(j, "lines", "[");
	for (int i = chain->nr - 1; i >= 0; i--) {
		open_with(j, NULL, "{");
		put_line(j, &chain->at[i]);
		put_string(j, "function", chain->at[i].function);
		close_with(j, '}');
	}
	close_with(j, ']');
	close_with(j, '}');
}

/* The entries of @snap's branch stack from @first up to @end. */
static void put_branches(struct json_out *j, const char *key, struct lbr_input *input,
			 const struct lbr_snapshot *snap, u32 first, u32 end)
{
	open_with(j, key, "[");
	for (u32 i = first; i < end; i++)
		put_branch(j, input, &snap->branches[i]);
	close_with(j, ']');
}

static void put_path(struct json_out *j, const struct lbr_explanation *expl)
{
	open_with(j, "path", "[");
	lbr_array__for_each(&expl->verdict.path.steps, step) {
		const struct lbr_insn *insn = lbr_step__insn(step);

		if (!insn->len)
			continue;
		open_with(j, NULL, "{");
		put_address(j, "address", insn->addr);
		put_symbol(j, "symbol", lbr_cfg__part(step->cfg, insn->addr), insn->addr);
		put_line(j, lbr_expl__line_of(expl, step, NULL));
		put_number(j, "depth", step->depth);
		put_bool_if(j, insn->flow == LBR_FLOW_JCC, "taken", step->taken);
		put_bool(j, "recorded", step->branch >= 0);
		put_bool(j, "certain", step->certain);
		put_bool(j, "after_gap", step->gap);
		close_with(j, '}');
	}
	close_with(j, ']');
}

static void put_callchain(struct json_out *j, struct lbr_input *input,
			  const struct lbr_snapshot *snap)
{
	open_with(j, "callchain", "[");
	for (u32 i = 0; i < snap->nr_chain; i++)
		put_symbol(j, NULL, lbr_input__caller(input, snap->chain[i]), snap->chain[i]);
	close_with(j, ']');
}

static void put_inner_snapshot(struct json_out *j, struct lbr_input *input,
			       const struct lbr_snapshot *snap, const struct lbr_snapshot *delivery)
{
	open_with(j, NULL, "{");
	put_number(j, "time", snap->time);
	put_string(j, "function", snap->target->name);
	put_error(j, snap, delivery);
	put_string(j, "message", snap->message);
	put_number(j, "wasted", snap->wasted);
	put_branches(j, "branches", input, snap, 0, snap->nr_branches);
	put_callchain(j, input, snap);
	close_with(j, '}');
}

static void put_calls(struct json_out *j, struct lbr_input *input, const struct lbr_snapshot *snap)
{
	open_with(j, "calls", "[");
	for (u32 i = snap->called.nr; i--;) {
		const struct branch_entry entry = lbr_call__as_branch(&snap->called.at[i]);

		put_branch(j, input, &entry);
	}
	close_with(j, ']');
}

/* Write one snapshot as one line. With @path, it includes the rebuilt path. */
void lbr_json__snapshot(FILE *file, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap, bool path)
{
	u32 nr_tracer = lbr_snapshot__first_branch(snap);
	struct lbr_input *input = expl->input;
	struct json_out j = { .file = file };
	struct lbr_check_values vals;

	lbr_expl__check_values(expl, snap, &vals);
	open_with(&j, NULL, "{");
	put_number(&j, "time", snap->time);
	put_number(&j, "cpu", snap->cpu);
	put_task_id(&j, "pid", snap->pid);
	put_task_id(&j, "tid", snap->tid);
	put_string(&j, "comm", snap->comm);
	put_call(&j, expl, snap);
	put_number_if(&j, snap->duration, "duration", snap->duration);
	put_number(&j, "wasted", snap->wasted);
	put_branches(&j, "branches", input, snap, nr_tracer, snap->nr_branches);
	put_branches(&j, "tracer_branches", input, snap, 0, nr_tracer);
	put_calls(&j, input, snap);
	put_verdict(&j, expl, &vals);
	put_callchain(&j, input, snap);
	put_extras(&j, expl, snap);
	put_machine(&j, &input->recording.meta);
	if (path)
		put_path(&j, expl);
	put_chain(&j, expl);
	open_with(&j, "below", "[");
	for (u32 i = 0; i < snap->nr_below; i++)
		put_inner_snapshot(&j, input, &snap->below[i], snap);
	close_with(&j, ']');
	fputs("}\n", file);
	lbr_out__exit(&j.words);
}
