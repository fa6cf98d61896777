// SPDX-License-Identifier: GPL-2.0
/* Lookups in a report that several views need. Nothing here prints. */
#include <linux/string.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "query.h"

/* Is any input unfinished, damaged or empty, or did explaining stop at a limit? */
bool lbr_report__is_partial(const struct lbr_report *report)
{
	lbr_array__for_each(&report->inputs, input) {
		if (!(*input)->recording.finished || (*input)->recording.damage)
			return true;
	}
	return report->limited || report->empty_files.nr;
}

static const char *source_text(struct lbr_input *input, const struct lbr_inlines *chain,
			       const struct lbr_inline *at)
{
	const struct lbr_source_file *file;

	if (chain->text || !chain->nr)
		return chain->text;
	file = lbr_lines__source(&input->lines, at);
	return file ? lbr_source_file__line(file, at->line) : NULL;
}

/*
 * The source line of instruction @idx: the innermost inline frame that is not in a header, or NULL.
 * If @text is not NULL, it gets the text of that line, or NULL without the source.
 */
const struct lbr_inline *lbr_input__line_at(struct lbr_input *input, const struct lbr_cfg *cfg,
					    u32 idx, const char **text)
{
	u64 addr = cfg->insns[idx].addr;
	const struct lbr_func *part = lbr_cfg__part(cfg, addr);
	const struct lbr_inlines *chain = lbr_lines__at(&input->lines, part, addr);
	const struct lbr_inline *at = chain->at;

	while (at + 1 < chain->at + chain->nr && !at[1].in_header)
		at++;
	if (text)
		*text = source_text(input, chain, at);
	return chain->nr && at->file ? at : NULL;
}

/* The function at @target. NULL if that is 0, as for an indirect call, or was not recorded. */
const struct lbr_func *lbr_expl__callee(const struct lbr_explanation *expl, u64 target)
{
	return target ? lbr_text__callee(&expl->input->recording.text, target) : NULL;
}

/* The origin of the error chain. NULL if its code was not recorded. */
const struct lbr_cfg *lbr_expl__traced_function(const struct lbr_explanation *expl)
{
	const struct lbr_text *text = &expl->input->recording.text;

	return lbr_cfg__get(text, lbr_text__find(text, expl->chain.origin->target->addr));
}

/* The function to annotate: the one with the check, or else the origin. NULL if it has no code. */
const struct lbr_cfg *lbr_expl__main_function(const struct lbr_explanation *expl)
{
	const struct lbr_path *path = &expl->verdict.path;

	if (expl->placed.headline.site.cfg)
		return expl->placed.headline.site.cfg;
	if (path->steps.nr)
		return path->steps.at[path->steps.nr - 1].cfg;
	return lbr_expl__traced_function(expl);
}

/*
 * How many frames of the call chain lead up to and include that of @cfg. 0 if it has no frame
 * there, or if @snap was taken at a function's exit.
 */
static u32 frames_up_to(const struct lbr_snapshot *snap, const struct lbr_cfg *cfg)
{
	for (u32 i = 0; cfg && snap->target->hook != LBR_HOOK_EXIT && i < snap->nr_chain; i++) {
		if (lbr_cfg__part(cfg, snap->chain[i] - 1))
			return i + 1;
	}
	return 0;
}

/*
 * How many of the innermost frames of the call chain the path covers too. The path to a snapshot at
 * a call runs through the callers, and lbr_expl__via() must not name those twice.
 */
static u32 frames_on_path(const struct lbr_explanation *expl)
{
	if (expl->verdict.step < 0 || expl->verdict.plan.callers.nr)
		return expl->verdict.first_frame;
	return frames_up_to(expl->chain.evidence, expl->verdict.path.steps.at[0].cfg);
}

/*
 * Fill @names with the callers of the function that has the check, outermost first: first from the
 * call chain, and then from the path. @names has room for LBR_MAX_VIA. Returns their number.
 */
int lbr_expl__via(const struct lbr_explanation *expl, const char **names)
{
	const struct lbr_snapshot *snap = expl->chain.evidence;
	const struct lbr_step *steps = expl->verdict.path.steps.at;
	/* By call depth, the index in @names of the called function. Its tail calls follow it. */
	int first_at[LBR_MAX_PATH_DEPTH + 1] = {};
	u32 own = frames_up_to(snap, expl->verdict.headline.cfg);
	int nr = 0;

	for (u32 i = snap->nr_chain; i-- > (own ?: frames_on_path(expl));) {
		const struct lbr_func *func = lbr_input__caller(expl->input, snap->chain[i]);

		/* The code that a softirq interrupted has nothing to do with the packet. */
		if (func && snap->packet && strstr(func->name, "softirq")) {
			nr = 0;
			continue;
		}
		if (func && !lbr_name__is_entry_code(func->name))
			names[nr++] = func->name;
	}
	if (own || expl->verdict.step < 0)
		return nr;

	for (s32 i = 0; i <= expl->verdict.step; i++) {
		const char *name = steps[i].cfg->func->name;
		int depth = steps[i].depth;

		if (!i || depth > steps[i - 1].depth)
			first_at[depth] = nr;
		else if (depth < steps[i - 1].depth)
			nr = first_at[depth + 1];
		if (steps[i].guessed)
			nr = first_at[depth];
		if (nr < LBR_MAX_VIA && (!nr || nr == first_at[depth] || names[nr - 1] != name))
			names[nr++] = name;
	}
	/* The last name is that of the function with the check, which is no caller. */
	return nr - 1;
}

/* Is it an unreachable int3, as the kernel leaves after a "ret" that replaced a return thunk? */
bool lbr_cfg__is_padding(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return idx && insn->len == 1 && !insn->follows && insn->first_jumper == LBR_NO_INSN &&
	       *lbr_cfg__bytes(cfg, idx) == LBR_INT3;
}
