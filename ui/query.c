// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "lbrsnap/util/code/known_funcs.h"
#include "query.h"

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

/* The innermost line that is not in a header, or NULL. @text, if given, gets its source or NULL. */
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

/* NULL if @target is 0, as for an indirect call, or is not in the recording. */
const struct lbr_func *lbr_expl__callee(const struct lbr_explanation *expl, u64 target)
{
	return target ? lbr_text__callee(&expl->input->recording.text, target) : NULL;
}

/* NULL if its code was not recorded. */
const struct lbr_cfg *lbr_expl__traced_function(const struct lbr_explanation *expl)
{
	const struct lbr_text *text = &expl->input->recording.text;

	return lbr_cfg__get(text, lbr_text__find(text, expl->chain.origin->target->addr));
}

/* Where the verdict points, or else the traced function. NULL if no code was recorded. */
const struct lbr_cfg *lbr_expl__main_function(const struct lbr_explanation *expl)
{
	const struct lbr_path *path = &expl->verdict.path;

	if (expl->placed.headline.site.cfg)
		return expl->placed.headline.site.cfg;
	if (path->steps.nr)
		return path->steps.at[path->steps.nr - 1].cfg;
	return lbr_expl__traced_function(expl);
}

/* Of a snapshot at a call: how many frames there are up to and with that of @cfg, or 0. */
static u32 frames_up_to(const struct lbr_snapshot *snap, const struct lbr_cfg *cfg)
{
	for (u32 i = 0; cfg && snap->target->hook != LBR_HOOK_EXIT && i < snap->nr_chain; i++) {
		if (lbr_cfg__part(cfg, snap->chain[i] - 1))
			return i + 1;
	}
	return 0;
}

/* A path that ends at a call runs through callers, and those must not be named twice. */
static u32 frames_on_path(const struct lbr_explanation *expl)
{
	if (expl->verdict.step < 0 || expl->verdict.plan.callers.nr)
		return expl->verdict.first_frame;
	return frames_up_to(expl->chain.evidence, expl->verdict.path.steps.at[0].cfg);
}

/* The calls that led to the headline's function, outermost first. Up to LBR_MAX_VIA of them. */
int lbr_expl__via(const struct lbr_explanation *expl, const char **names)
{
	const struct lbr_snapshot *snap = expl->chain.evidence;
	const struct lbr_step *steps = expl->verdict.path.steps.at;
	/* Where each depth's names begin: the function that was called, and its tail calls. */
	int first_at[LBR_MAX_PATH_DEPTH + 1] = {};
	u32 own = frames_up_to(snap, expl->verdict.headline.cfg);
	int nr = 0;

	for (u32 i = snap->nr_chain; i-- > (own ?: frames_on_path(expl));) {
		const struct lbr_func *func = lbr_input__caller(expl->input, snap->chain[i]);

		/* What a soft interrupt landed on has nothing to do with a packet. */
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
	/* The last is the headline's own. */
	return nr - 1;
}

/* What fills the room that a patched return or jump has left. */
bool lbr_cfg__is_padding(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return idx && insn->len == 1 && !insn->follows && insn->first_jumper == LBR_NO_INSN &&
	       *lbr_cfg__bytes(cfg, idx) == LBR_INT3;
}
