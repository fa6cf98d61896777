// SPDX-License-Identifier: GPL-2.0
/* The screen of one cause: its verdict, its paths, and the chosen path with its snapshots. */
#include <linux/kernel.h>
#include "lbrsnap/ui/rows.h"
#include "lbrsnap/ui/stdio/text.h"
#include "browsers.h"
#include "screen.h"

/* Paths are listed this many at a time, to keep the chosen one close. TAB reaches them all. */
#define MAX_LISTED_PATHS 8

static const char hint[] = "a: annotate  ENTER: open  TAB: next path  H: check  h: help  q: back";
static const char help[] =
	"a             Annotate the chosen path, at the check\n"
	"ENTER         Choose this path, or annotate at this row\n"
	"TAB/shift+TAB Choose the next/previous path\n"
	"H             Go to the row of the check\n"
	"/ ? n         Search forwards, backwards, again\n"
	"RIGHT/LEFT    Scroll sideways\n"
	"q/ESC/CTRL+C  Go back";

/* An item below cause->paths.nr is a path. A higher one is that number plus a step's index. */
struct cause_browser {
	struct lbr_screen	screen;
	const struct lbr_cause	*cause;
	size_t			chosen;
};

static void begin_section(struct lbr_page *page)
{
	lbr_out__end(&page->out);
	page->next.style = LBR_STYLE_HEADING;
}

static void write_paths(struct lbr_page *page, const struct lbr_cause *cause, size_t chosen)
{
	size_t first = chosen - chosen % MAX_LISTED_PATHS;
	size_t end = min_t(size_t, first + MAX_LISTED_PATHS, cause->paths.nr);
	struct lbr_out *out = &page->out;

	begin_section(page);
	lbr_out__add(out, "Paths");
	if (cause->paths.nr > MAX_LISTED_PATHS)
		lbr_out__add(out, " %zu to %zu of %zu", first + 1, end, cause->paths.nr);
	lbr_out__end(out);
	for (size_t i = first; i < end; i++) {
		const struct lbr_path_count *path = &cause->paths.at[i];
		const struct lbr_verdict *verdict = &path->expl->verdict;

		lbr_out__add(out, "%c %zu: %6.2f%% %6llu  ", i == chosen ? '>' : ' ', i + 1,
			     100.0 * path->count / cause->count, (unsigned long long)path->count);
		if (verdict->path.steps.nr)
			lbr_out__add(out, "%zu instructions, known back to %s",
				     verdict->path.steps.nr, lbr_cut__name(verdict->cut));
		else
			lbr_out__add(out, "the path could not be rebuilt");
		page->next.item = i;
		lbr_out__end(out);
	}
}

static int write_rows(struct lbr_page *page, const struct lbr_cause *cause, size_t chosen)
{
	const struct lbr_explanation *expl = cause->paths.at[chosen].expl;
	struct lbr_rows rows;
	int err = lbr_rows__init(&rows, expl);

	if (rows.all.nr) {
		begin_section(page);
		lbr_out__line(&page->out, "Path %zu, oldest first", chosen + 1);
		lbr_out__line(&page->out, LBR_LEGEND);
	}
	for (size_t i = 0; !err && i < rows.all.nr; i++) {
		s32 step = rows.all.at[i].last;
		size_t note = lbr_rows__print(&rows, i, &page->out);
		struct lbr_line *line;

		err = page->err;
		if (err)
			break;
		line = &page->lines.at[page->lines.nr - 1];
		line->item = cause->paths.nr + step;
		line->tail = note;
		line->style = step == expl->verdict.step ? LBR_STYLE_DECIDED : LBR_STYLE_PLAIN;
	}
	lbr_rows__exit(&rows);
	return err;
}

/* All snapshots of a path have the same call chain, so it is shown once. */
static void write_chain(struct lbr_page *page, const struct lbr_explanation *expl)
{
	const struct lbr_snapshot *snap = expl->chain.evidence;
	struct lbr_out *out = &page->out;

	begin_section(page);
	lbr_out__line(out, "Call chain");
	lbr_out__line(out, "  %s", snap->target->name);
	for (u32 i = 0; i < snap->nr_chain; i++) {
		u64 addr = snap->chain[i];
		const struct lbr_func *func = lbr_input__caller(expl->input, addr);
		const struct lbr_inlines *lines =
			lbr_lines__at(&expl->input->lines, func, addr - 1);

		lbr_out__add(out, "  ");
		lbr_say__address(out, func, addr);
		if (lines->nr && lines->at->file)
			lbr_out__add(out, "  %s:%d", lines->at->file, lines->at->line);
		lbr_out__end(out);
	}
}

static void write_snapshots(struct lbr_page *page, const struct lbr_path_count *path)
{
	struct lbr_out *out = &page->out;

	begin_section(page);
	lbr_out__add(out, "Snapshots");
	if (path->samples.nr < path->count)
		lbr_out__add(out, ": the first %zu of %llu", path->samples.nr,
			     (unsigned long long)path->count);
	lbr_out__end(out);
	lbr_array__for_each(&path->samples, snap) {
		lbr_say__time(out, snap);
		lbr_out__add(out, "  ");
		lbr_say__thread(out, snap);
		lbr_say__duration(out, snap);
		lbr_out__end(out);
		lbr_print__extras(out, path->expl, snap, "");
	}
}

static void write_ending(struct lbr_out *out, const struct lbr_cause *cause, const char *said)
{
	const struct lbr_report *report = cause->expl->input->report;

	lbr_print__facts(out, lbr_cause__example(cause), "  ", said);
	if (cause != report->main.cause)
		return;
	lbr_print__trail(out, report, "  ", said);
	lbr_print__outcome(out, report);
}

/* Write the page anew, for the path with the index @chosen. */
static int choose(struct cause_browser *cb, size_t chosen)
{
	const struct lbr_path_count *path = &cb->cause->paths.at[chosen];
	struct lbr_page *page = &cb->screen.page;
	struct lbr_summary summary;
	int err;

	cb->chosen = chosen;
	lbr_page__exit(page);
	page->out.width = cb->screen.b.width;
	page->next.style = LBR_STYLE_HEADING;
	lbr_print__summary(&page->out, cb->cause, &summary);
	lbr_print__verdict(&page->out, path->expl);
	write_ending(&page->out, cb->cause, summary.text);
	page->out.width = 0;
	write_paths(page, cb->cause, chosen);
	err = write_rows(page, cb->cause, chosen);
	write_chain(page, path->expl);
	write_snapshots(page, path);
	lbr_screen__go_to(&cb->screen, lbr_page__find(page, chosen));
	return err ?: page->err;
}

static int handle_key(struct cause_browser *cb, int key, struct lbr_listing_options *opts)
{
	s32 item = lbr_screen__item(&cb->screen), nr = cb->cause->paths.nr;
	s32 verdict = cb->cause->paths.at[cb->chosen].expl->verdict.step;

	switch (key) {
	case K_TAB:
	case K_UNTAB:
		return choose(cb, (cb->chosen + (key == K_TAB ? 1 : nr - 1)) % nr);
	case 'H':
		if (verdict < 0)
			cb->screen.notice = "The check is not on this path.";
		else
			lbr_screen__go_to(&cb->screen,
					  lbr_page__find(&cb->screen.page, nr + verdict));
		return 0;
	case K_ENTER:
		if (item >= nr)
			return lbr_browse__code(cb->cause, cb->chosen, item - nr, opts);
		if (item >= 0 && (size_t)item != cb->chosen)
			return choose(cb, item);
		fallthrough;
	case 'a':
		return lbr_browse__code(cb->cause, cb->chosen, LBR_AT_VERDICT, opts);
	default:
		return 0;
	}
}

int lbr_browse__cause(const struct lbr_cause *cause, struct lbr_listing_options *opts)
{
	struct cause_browser cb = { .cause = cause };
	struct lbr_out out = {};
	const char *title;
	int err, key;

	lbr_say__event(&out, cause->expl);
	lbr_out__add(&out, ": %s, ", lbr_kind__name(cause->expl->placed.kind));
	lbr_say__count(&out, cause->count, "time");
	lbr_out__add(&out, " in ");
	lbr_say__processes(&out, cause);
	title = lbr_out__take(&out);

	lbr_screen__init(&cb.screen);
	err = choose(&cb, 0);
	if (cb.screen.b.top_idx)
		lbr_screen__go_to(&cb.screen, 0);
	while (!err && (key = lbr_screen__run(&cb.screen, title, hint, help)) != 'q')
		err = handle_key(&cb, key, opts);
	lbr_screen__exit(&cb.screen);
	lbr_out__exit(&out);
	return err;
}
