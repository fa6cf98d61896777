// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "reason.h"
#include "rows.h"
#include "text.h"

#define WIDTH		80
#define MAX_CANDIDATES	12
#define MAX_HOSTS	8

/* What would make the verdicts on this recording easier to read. */
void lbr_print__hints(struct lbr_out *out, const struct lbr_input *input)
{
	const struct lbr_image *kernel = input->lines.kernel;
	const char *release = input->recording.meta.release;

	for (u32 i = 0; i < input->number; i++) {
		if (input->report->inputs.at[i]->lines.kernel == kernel)
			return;
	}
	if (!kernel->debuginfo)
		lbr_out__line(out, "No vmlinux was found for %s, so places are symbol+offset. For lines, install its debug package (on Debian, linux-image-%s-dbg) or give -k VMLINUX.",
			      release, release);
	else if (!kernel->source.dir)
		lbr_out__line(out, "No source was found for %s. To see statements, unpack it in /usr/src or give --source-dir DIR.",
			      release);
	else if (kernel->source.differs)
		lbr_out__line(out, "%s holds Linux %s, but the recording is of %s, so its text is not used. Give --source-dir the matching tree.",
			      kernel->source.dir, kernel->source.version, release);
}

/* A line for each way in which the report is less than whole. */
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
	}
	if (report->limited)
		lbr_out__line(out, "Partial result: some paths are not explained, as the report reached its limit of time or memory.");
}

void lbr_print__heading(struct lbr_out *out, const struct lbr_report *report)
{
	lbr_array__for_each(&report->inputs, input) {
		const struct lbr_recording *rec = &(*input)->recording;

		lbr_out__add(out, "# %s, Linux %s: engine %s", rec->meta.host, rec->meta.release,
			     lbr_engine__name(rec->meta.engine));
		if (rec->meta.depth)
			lbr_out__add(out, ", %llu entries", (unsigned long long)rec->meta.depth);
		lbr_out__line(out, "%s%s", rec->meta.early ? ", early snapshots" : "",
			      rec->meta.emulated ? ", emulated CPU" : "");
	}
	lbr_out__add(out, "# ");
	lbr_say__count(out, report->nr_snapshots, "snapshot");
	if (report->nr_counted)
		lbr_out__add(out, " (%llu only counted)", (unsigned long long)report->nr_counted);
	lbr_out__add(out, ", %llu lost", (unsigned long long)lbr_report__lost(report));
	for (int i = 0; i < LBR_LOST__NR; i++) {
		if (lbr_report__lost_by(report, i))
			lbr_out__add(out, " (%s: %llu)", lbr_loss__name(i),
				     (unsigned long long)lbr_report__lost_by(report, i));
	}
	lbr_out__add(out, ", ");
	lbr_say__count(out, report->causes.nr, "cause");
	lbr_out__end(out);
}

static size_t indent_of(const char *line)
{
	size_t column = 0;

	for (; *line == ' ' || *line == '\t'; line++)
		column += *line == ' ' ? 1 : LBR_TAB_WIDTH - column % LBR_TAB_WIDTH;
	return column;
}

static void print_statement(struct lbr_out *out, const struct lbr_source_file *file, int line)
{
	int first, last;
	size_t indent;

	lbr_source_file__statement(file, line, &first, &last);
	last = lbr_source_file__body_end(file, last);
	indent = indent_of(lbr_source_file__line(file, first));
	for (int at = first; at <= last; at++) {
		lbr_out__add(out, "%6d %c  ", at, at == line ? '>' : ' ');
		lbr_out__source(out, lbr_source_file__line(file, at), indent);
		lbr_out__end(out);
	}
}

/* With its line of source, or with the @whole statement below. */
static void print_place(struct lbr_out *out, const struct lbr_route *route,
			const struct lbr_place *place, bool whole)
{
	const struct lbr_source_file *file =
		place->text ? NULL : lbr_lines__source(&route->input->lines, &place->at);
	const char *text = file ? lbr_source_file__line(file, place->at.line) : place->text;

	lbr_say__place(out, place);
	if (place->at.function)
		lbr_out__add(out, " in %s()", place->at.function);
	if (!place->at.file) {
		lbr_out__add(out, ": ");
		lbr_say__instruction(out, route->input, place->site.cfg, place->site.idx);
		if (place->site.taken >= 0)
			lbr_out__add(out, place->site.taken ? ", taken" : ", not taken");
	} else if (text && !whole) {
		lbr_out__add(out, ": ");
		lbr_out__code(out, text);
	}
	lbr_out__end(out);
	if (whole && file) {
		print_statement(out, file, place->at.line);
	} else if (whole && text) {
		lbr_out__add(out, "%6d >  ", place->at.line);
		lbr_out__code(out, text);
		lbr_out__end(out);
	}
}

static void print_candidates(struct lbr_out *out, const struct lbr_route *route)
{
	const struct lbr_placed *placed = &route->placed;
	size_t shown = 0, left = 0;

	lbr_array__for_each(&placed->candidates, place) {
		if (place->addr == placed->headline.addr &&
		    place->at.line == placed->headline.at.line)
			continue;
		if (shown == MAX_CANDIDATES) {
			left++;
			continue;
		}
		if (!shown++ && placed->kind != LBR_AMBIGUOUS && route->verdict.from_code)
			lbr_out__line(out, "  By the code alone, the candidates are:");
		lbr_out__add(out, "  or %s", place->site.is_call ? "the call at " : "");
		print_place(out, route, place, false);
	}
	if (left)
		lbr_out__line(out, "  or %zu more, which --json lists", left);
}

/* A line that begins with @label, unless there is nothing to say. */
static void print_if_any(struct lbr_out *out, const struct lbr_route *route, const char *label,
			 bool (*say)(struct lbr_out *out, const struct lbr_route *route))
{
	lbr_out__add(out, "  %s", label);
	if (say(out, route))
		lbr_out__end(out);
	else
		lbr_out__take(out);
}

void lbr_print__verdict(struct lbr_out *out, const struct lbr_route *route)
{
	const char *via[LBR_MAX_VIA];
	int nr = lbr_route__via(route, via);

	if (route->placed.headline.symbol) {
		lbr_out__add(out, "  ");
		print_place(out, route, &route->placed.headline, true);
	}
	print_if_any(out, route, "", lbr_say__reason);
	print_candidates(out, route);
	for (int i = 0; i < nr; i++)
		lbr_out__add(out, "%s%s", i ? " > " : "  via ", via[i]);
	if (nr)
		lbr_out__end(out);
	print_if_any(out, route, "next: ", lbr_say__next_step);
}

void lbr_print__extras(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	int len;

	if (snap->args)
		lbr_out__line(out, "  args: %s", snap->args);
	lbr_for_each_line(snap->user_stack, frame, len)
		lbr_out__line(out, "  %-5s %.*s", frame == snap->user_stack ? "user:" : "", len,
			      frame);
}

static void print_hosts(struct lbr_out *out, const struct lbr_cause *cause)
{
	const struct lbr_report *report = cause->route->input->report;
	size_t shown = 0;

	for (size_t i = 0; report->inputs.nr > 1 && i < report->inputs.nr; i++) {
		u64 count = lbr_cause__count_on_host(cause, i);

		if (count && shown++ < MAX_HOSTS)
			lbr_out__add(out, "%s%s (%llu)", shown > 1 ? ", " : "  on ",
				     report->inputs.at[i]->recording.meta.host,
				     (unsigned long long)count);
	}
	if (shown > MAX_HOSTS)
		lbr_out__add(out, " and %zu more hosts", shown - MAX_HOSTS);
	if (shown)
		lbr_out__end(out);
}

static void end_with_kind(struct lbr_out *out, const struct lbr_cause *cause)
{
	const char *kind = lbr_kind__name(cause->route->placed.kind);

	lbr_out__add(out, " ");
	lbr_out__pad(out, WIDTH - strlen(kind));
	lbr_out__line(out, "%s", kind);
}

/* With a @total of 0 the cause has only just appeared, and has no count yet. */
void lbr_print__cause(struct lbr_out *out, const struct lbr_cause *cause, u64 total)
{
	const struct lbr_route *route = cause->route;

	lbr_say__event(out, route);
	if (total) {
		lbr_out__add(out, ", ");
		lbr_say__count(out, cause->count, "time");
	}
	if (total && cause->count != total)
		lbr_out__add(out, " (%.1f%%)", 100.0 * cause->count / total);
	lbr_out__add(out, " in ");
	lbr_say__processes(out, cause);
	end_with_kind(out, cause);
	lbr_print__verdict(out, route);
	if (cause->narrowed)
		lbr_out__line(out, "  That callee was probed later on: see the causes above.");
	print_hosts(out, cause);
	lbr_print__extras(out, &route->example);
	/* Without a verdict, the way here is all there is to show. */
	if (route->verdict.excuse == LBR_EXCUSE_NO_FAILURE ||
	    route->verdict.excuse == LBR_EXCUSE_FILTER)
		lbr_print__branches(out, route->input, &route->example);
}

void lbr_print__report(struct lbr_out *out, const struct lbr_report *report)
{
	lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, cause) {
		lbr_out__end(out);
		lbr_print__cause(out, *cause, report->nr_snapshots);
	}
}

/* A line for each cause, for a reader who has seen them as they appeared. */
void lbr_print__summary(struct lbr_out *out, const struct lbr_report *report)
{
	lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, at) {
		const struct lbr_cause *cause = *at;

		lbr_out__add(out, "%7llu  ", (unsigned long long)cause->count);
		lbr_say__event(out, cause->route);
		if (cause->route->placed.headline.symbol)
			lbr_out__add(out, " at ");
		lbr_say__place(out, &cause->route->placed.headline);
		end_with_kind(out, cause);
	}
	if (!report->causes.nr)
		lbr_out__line(out, "No traced call failed.");
}

void lbr_print__branches(struct lbr_out *out, struct lbr_input *input,
			 const struct lbr_snapshot *snap)
{
	const struct lbr_text *text = &input->recording.text;

	for (u32 i = 0; i < snap->nr_branches; i++) {
		const struct branch_entry *entry = &snap->branches[i];
		const struct lbr_func *from = lbr_text__find(text, entry->from);
		const struct lbr_chain *lines = lbr_lines__at(&input->lines, from, entry->from);
		bool wasted = (snap->flags & LBR_SNAP_RAW) && i < snap->wasted;

		lbr_out__add(out, "  %3u%c ", i, wasted ? 'w' : ' ');
		lbr_say__address(out, from, entry->from);
		lbr_out__add(out, " -> ");
		lbr_say__address(out, lbr_text__find(text, entry->to), entry->to);
		if (entry->flags.cycles)
			lbr_out__add(out, " (%u cycles)", (unsigned int)entry->flags.cycles);
		if (entry->flags.mispred)
			lbr_out__add(out, " (mispredicted)");
		if (lines->nr) {
			lbr_out__add(out, "  ");
			lbr_say__inlines(out, lines);
		}
		lbr_out__end(out);
	}
}

int lbr_print__path(struct lbr_out *out, const struct lbr_route *route)
{
	struct lbr_rows rows;
	int err = lbr_rows__init(&rows, route);

	if (rows.all.nr)
		lbr_out__line(out, "  path, oldest first (" LBR_LEGEND "):");
	else
		lbr_out__line(out, "  No path could be rebuilt.");
	for (size_t i = 0; !err && i < rows.all.nr; i++)
		lbr_rows__print(&rows, i, out);
	lbr_rows__exit(&rows);
	return err;
}

static void say_retval(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	if (!lbr_target__has_retval(snap->target))
		return;
	if (snap->target->returns == LBR_RETURNS_POINTER && !lbr_is_errno(snap->retval))
		lbr_out__add(out, " = %#llx", (unsigned long long)snap->retval);
	else
		lbr_out__add(out, " = %lld", (long long)snap->retval);
}

int lbr_print__snapshot(struct lbr_out *out, const struct lbr_route *route,
			const struct lbr_snapshot *snap, bool path)
{
	const struct lbr_meta *meta = &route->input->recording.meta;
	int err = 0;

	lbr_say__thread(out, snap);
	lbr_out__add(out, " ");
	lbr_say__time(out, snap);
	lbr_out__add(out, ": ");
	lbr_say__event(out, route);
	say_retval(out, snap);
	lbr_say__duration(out, snap);
	lbr_out__line(out, ": %s", lbr_kind__name(route->placed.kind));
	lbr_print__verdict(out, route);
	lbr_print__extras(out, snap);
	lbr_out__line(out, "  engine %s, %u branches, newest first; %u wasted on the tracer%s",
		      lbr_engine__name(meta->engine), snap->nr_branches, snap->wasted,
		      snap->flags & LBR_SNAP_RAW ? " (w)" : "");
	lbr_print__branches(out, route->input, snap);
	if (path)
		err = lbr_print__path(out, route);
	lbr_out__end(out);
	return err;
}
