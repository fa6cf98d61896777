// SPDX-License-Identifier: GPL-2.0
/* The annotate screen of the TUI: a listing, with keys that step along the recorded path. */
#include <linux/kernel.h>
#include "browsers.h"
#include "screen.h"
#include "ui/util.h"
#include "util/annotate.h"

static const char hint[] =
	"TAB, shift+TAB: along the path  H: check  s: source  h: help  q: back";
static const char help[] =
	"TAB/shift+TAB Next/previous branch, call or return of the path\n"
	"]/[           Next/previous instruction of the path\n"
	">/<           Next/previous function of the path\n"
	"H             Go to the instruction of the check\n"
	"ENTER         Go to target\n"
	"s             Toggle source code view\n"
	"k             Toggle line numbers\n"
	"l             Show full source file location\n"
	"j             Toggle showing jump to target arrows\n"
	"f             Toggle showing offsets to full address\n"
	"o             Toggle showing the bytes\n"
	"O             Bump offset level (jump targets -> +call -> all)\n"
	"/ ? n         Search forwards, backwards, again\n"
	"RIGHT/LEFT    Scroll sideways\n"
	"q/ESC/CTRL+C  Go back\n\n"
	"* recorded   - inferred from the code   ? may have run\n"
	"> the check   ! differs from vmlinux\n"
	"Code that ran before the known part of the path has no count.";

struct code_browser {
	struct lbr_screen		screen;
	const struct lbr_cause		*cause;
	const struct lbr_path_count	*path;
	struct lbr_listing_options	*opts;
	const struct lbr_cfg		*cfg;		/* the function that is shown */
	const struct lbr_step		*steps;
	s32				nr_steps, step;
	struct lbr_out			notice;		/* the buffer of screen.notice */
};

static int browse(struct code_browser *cb, const struct lbr_cfg *cfg, s32 step);

static bool jumps_within(const struct lbr_cfg *cfg, const struct lbr_insn *insn)
{
	return (insn->flow == LBR_FLOW_JCC || insn->flow == LBR_FLOW_JMP) &&
	       insn->jump < cfg->nr_real;
}

/* Draw the vertical rule, the arrow of each branch, and the line to the selected jump's target. */
static void decorate(struct lbr_screen *screen)
{
	const struct code_browser *cb = container_of(screen, struct code_browser, screen);
	struct ui_browser *b = &screen->b;
	int column = screen->fixed - LBR_LISTING_ARROW;
	s32 current = lbr_screen__item(screen);

	for (u32 row = 0; row < b->rows && b->top_idx + row < screen->page.lines.nr; row++) {
		int glyph = screen->page.lines.at[b->top_idx + row].glyph;

		ui_browser__set_color(b, ui_browser__is_current_entry(b, row) ?
					 HE_COLORSET_SELECTED : HE_COLORSET_NORMAL);
		ui_browser__gotorc(b, row, LBR_LISTING_RULE);
		ui_browser__write_graph(b, SLSMG_VLINE_CHAR);
		ui_browser__gotorc(b, row, column + 1);
		if (glyph)
			ui_browser__write_graph(b, glyph);
	}
	if (annotate_opts.jump_arrows && current >= 0 &&
	    jumps_within(cb->cfg, &cb->cfg->insns[current])) {
		size_t target = lbr_page__find(&screen->page, cb->cfg->insns[current].jump);

		ui_browser__set_color(b, HE_COLORSET_JUMP_ARROWS);
		__ui_browser__line_arrow(b, column, b->index, target);
	}
}

static int relist(struct code_browser *cb, const struct lbr_cfg *cfg)
{
	cb->cfg = cfg;
	cb->screen.fixed = lbr_listing__code_column(cb->opts);
	lbr_page__exit(&cb->screen.page);
	return lbr_listing__write(&cb->screen.page, cb->path, cfg, cb->opts);
}

static int go_to(struct code_browser *cb, const struct lbr_cfg *cfg, u32 idx)
{
	int err = 0;

	if (cfg != cb->cfg) {
		err = relist(cb, cfg);
		cb->screen.b.top_idx = 0;
	}
	lbr_screen__go_to(&cb->screen, lbr_page__find(&cb->screen.page, lbr_cfg__listed(cfg, idx)));
	return err;
}

static int go_to_step(struct code_browser *cb, s32 step)
{
	cb->step = step;
	return go_to(cb, cb->steps[step].cfg, cb->steps[step].idx);
}

static int go_to_verdict(struct code_browser *cb)
{
	const struct lbr_explanation *expl = cb->path->expl;
	const struct lbr_site *site = &expl->placed.headline.site;

	cb->step = expl->verdict.step >= 0 ? expl->verdict.step : cb->nr_steps - 1;
	if (site->cfg)
		return go_to(cb, site->cfg, site->idx);
	if (cb->nr_steps)
		return go_to_step(cb, cb->step);
	return go_to(cb, lbr_expl__main_function(expl), 0);
}

/* The instruction under the cursor, or the first one below it. */
static u32 current_insn(const struct code_browser *cb)
{
	const struct lbr_page *page = &cb->screen.page;

	for (size_t line = cb->screen.b.index; line < page->lines.nr; line++) {
		if (page->lines.at[line].item >= 0)
			return page->lines.at[line].item;
	}
	return cb->cfg->nr_real - 1;
}

/* The step of the path at the cursor, or -1. In a loop, it is the one nearest to cb->step. */
static s32 current_step(const struct code_browser *cb)
{
	u32 idx = current_insn(cb);
	s32 best = -1;

	for (s32 i = 0; i < cb->nr_steps; i++) {
		if (cb->steps[i].cfg == cb->cfg &&
		    lbr_cfg__listed(cb->cfg, cb->steps[i].idx) == idx &&
		    (best < 0 || abs(i - cb->step) < abs(best - cb->step)))
			best = i;
	}
	return best;
}

enum stride { BY_INSTRUCTION, BY_BRANCH, BY_FUNCTION };

/* Move to the next step, or with a @direction of -1 the previous one, that @stride stops at. */
static int walk(struct code_browser *cb, int direction, enum stride stride)
{
	s32 from = current_step(cb);

	from = from < 0 ? cb->step : from;
	if (!cb->nr_steps) {
		cb->screen.notice = "No path could be rebuilt.";
		return 0;
	}
	for (s32 i = from + direction; i >= 0 && i < cb->nr_steps; i += direction) {
		const struct lbr_step *step = &cb->steps[i];

		if (stride == BY_INSTRUCTION ||
		    (stride == BY_BRANCH && lbr_step__insn(step)->flow != LBR_FLOW_NEXT) ||
		    (stride == BY_FUNCTION && step->cfg != cb->steps[from].cfg))
			return go_to_step(cb, i);
	}
	if (direction > 0)
		lbr_out__add(&cb->notice, "The path ends here, at the snapshot.");
	else
		lbr_out__add(&cb->notice, "The path is known only back to %s.",
			     lbr_cut__name(cb->path->expl->verdict.cut));
	cb->screen.notice = lbr_out__take(&cb->notice);
	return go_to_step(cb, direction > 0 ? cb->nr_steps - 1 : 0);
}

/* Write the listing anew after a change of options, and keep the cursor on its instruction. */
static int relist_in_place(struct code_browser *cb)
{
	u32 idx = current_insn(cb);
	int err = relist(cb, cb->cfg);

	return err ?: go_to(cb, cb->cfg, idx);
}

/* As in perf annotate, a callee is a screen of its own, and leaving it comes back here. */
static int enter(struct code_browser *cb, const struct lbr_cfg *cfg, s32 step)
{
	struct code_browser inner = *cb;
	int err = browse(&inner, cfg, step);

	/* The options may have been changed there. */
	return err ?: relist_in_place(cb);
}

/* For ENTER: go to the target of the jump, call or return under the cursor. */
static int follow(struct code_browser *cb)
{
	const struct lbr_text *text = &cb->path->expl->input->recording.text;
	const struct lbr_insn *insn = &cb->cfg->insns[current_insn(cb)];
	s32 step = current_step(cb);
	bool goes_on = step >= 0 && step + 1 < cb->nr_steps;
	struct lbr_func *callee;

	if (jumps_within(cb->cfg, insn))
		return go_to(cb, cb->cfg, insn->jump);
	if (insn->flow == LBR_FLOW_JCC && insn->jump < cb->cfg->nr)
		insn = &cb->cfg->insns[insn->jump];
	if (goes_on && insn->flow == LBR_FLOW_CALL &&
	    cb->steps[step + 1].depth > cb->steps[step].depth)
		return enter(cb, NULL, step + 1);
	if (goes_on && (insn->flow == LBR_FLOW_RET || insn->flow == LBR_FLOW_TABLE ||
			(insn->flow == LBR_FLOW_TAIL && !cb->steps[step].opaque)))
		return go_to_step(cb, step + 1);
	if (insn->flow != LBR_FLOW_CALL && insn->flow != LBR_FLOW_TAIL) {
		cb->screen.notice = "There is nowhere to go from this instruction.";
		return 0;
	}
	callee = insn->target ? lbr_text__callee(text, insn->target) : NULL;
	if (lbr_cfg__get(text, callee))
		return enter(cb, callee->cfg, cb->step);
	cb->screen.notice = "The callee's code is not in the recording.";
	return 0;
}

static int toggle(struct code_browser *cb, bool *option)
{
	*option = !*option;
	return relist_in_place(cb);
}

static int bump_offset_level(struct code_browser *cb)
{
	if (annotate_opts.offset_level < ANNOTATION__MAX_OFFSET_LEVEL)
		annotate_opts.offset_level++;
	else
		annotate_opts.offset_level = ANNOTATION__MIN_OFFSET_LEVEL;
	return relist_in_place(cb);
}

static void show_location(struct code_browser *cb)
{
	u64 addr = cb->cfg->insns[current_insn(cb)].addr;
	const struct lbr_inlines *chain = lbr_lines__at(&cb->path->expl->input->lines,
						      lbr_cfg__part(cb->cfg, addr), addr);

	lbr_say__inlines(&cb->notice, chain);
	cb->screen.notice = chain->nr ? lbr_out__take(&cb->notice) : "No source file location.";
}

static int handle_key(struct code_browser *cb, int key)
{
	switch (key) {
	case K_TAB:
	case K_UNTAB:
		return walk(cb, key == K_TAB ? 1 : -1, BY_BRANCH);
	case ']':
	case '[':
		return walk(cb, key == ']' ? 1 : -1, BY_INSTRUCTION);
	case '>':
	case '<':
		return walk(cb, key == '>' ? 1 : -1, BY_FUNCTION);
	case 'H':
		return go_to_verdict(cb);
	case K_ENTER:
		return follow(cb);
	case 's':
		return toggle(cb, &annotate_opts.hide_src_code);
	case 'k':
		return toggle(cb, &annotate_opts.show_linenr);
	case 'j':
		return toggle(cb, &annotate_opts.jump_arrows);
	case 'f':
		return toggle(cb, &annotate_opts.use_offset);
	case 'o':
		return toggle(cb, &cb->opts->bytes);
	case 'O':
		return bump_offset_level(cb);
	case 'l':
		show_location(cb);
		return 0;
	default:
		return 0;
	}
}

static void say_title(struct lbr_out *out, const struct code_browser *cb)
{
	lbr_out__add(out, "%s  ", cb->cfg->func->name);
	lbr_say__event(out, cb->path->expl);
	if (cb->nr_steps)
		lbr_out__add(out, ", path %zu/%zu, step %d/%d",
			     (size_t)(cb->path - cb->cause->paths.at) + 1, cb->cause->paths.nr,
			     cb->step + 1, cb->nr_steps);
	else
		lbr_out__add(out, ", no path");
}

/* Open at the top of @cfg or, without one, at @step. */
static int browse(struct code_browser *cb, const struct lbr_cfg *cfg, s32 step)
{
	struct lbr_out title = {};
	int err;

	lbr_screen__init(&cb->screen);
	cb->screen.decorate = decorate;
	cb->notice = (struct lbr_out){};
	cb->cfg = NULL;
	if (cfg)
		err = go_to(cb, cfg, 0);
	else
		err = step == LBR_AT_VERDICT ? go_to_verdict(cb) : go_to_step(cb, step);
	while (!err) {
		int key;

		say_title(&title, cb);
		key = lbr_screen__run(&cb->screen, lbr_out__take(&title), hint, help);
		if (key == 'q')
			break;
		err = handle_key(cb, key);
	}
	lbr_out__exit(&title);
	lbr_out__exit(&cb->notice);
	lbr_screen__exit(&cb->screen);
	return err;
}

int lbr_browse__code(const struct lbr_cause *cause, size_t path, s32 step,
		     struct lbr_listing_options *opts)
{
	const struct lbr_explanation *expl = cause->paths.at[path].expl;
	struct code_browser cb = {
		.cause = cause, .path = &cause->paths.at[path], .opts = opts,
		.steps = expl->verdict.path.steps.at, .nr_steps = expl->verdict.path.steps.nr,
	};

	if (lbr_expl__main_function(expl))
		return browse(&cb, NULL, step);
	ui__question_window("Annotate", "The function's code is not in the recording.",
			    "Press any key...", 0);
	return 0;
}
