// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "lookup.h"

#define INT3 0xcc

bool lbr_report__is_partial(const struct lbr_report *report)
{
	lbr_array__for_each(&report->inputs, input) {
		if (!(*input)->recording.finished || (*input)->recording.damage)
			return true;
	}
	return report->limited;
}

static const char *source_text(struct lbr_input *input, const struct lbr_chain *chain,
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
	const struct lbr_chain *chain = lbr_lines__at(&input->lines, part, addr);
	const struct lbr_inline *at = chain->at;

	while (at + 1 < chain->at + chain->nr && !at[1].in_header)
		at++;
	if (text)
		*text = source_text(input, chain, at);
	return chain->nr && at->file ? at : NULL;
}

/* NULL if @target is 0, as for an indirect call, or is not in the recording. */
const struct lbr_func *lbr_route__callee(const struct lbr_route *route, u64 target)
{
	return target ? lbr_text__callee(&route->input->recording.text, target) : NULL;
}

/* NULL if its code was not recorded. */
const struct lbr_cfg *lbr_route__traced_function(const struct lbr_route *route)
{
	const struct lbr_text *text = &route->input->recording.text;

	return lbr_cfg__get(text, lbr_text__find(text, route->example.target->addr));
}

/* Where the verdict points, or else the traced function. NULL if no code was recorded. */
const struct lbr_cfg *lbr_route__main_function(const struct lbr_route *route)
{
	const struct lbr_path *path = &route->verdict.path;

	if (route->placed.headline.site.cfg)
		return route->placed.headline.site.cfg;
	if (path->steps.nr)
		return path->steps.at[path->steps.nr - 1].cfg;
	return lbr_route__traced_function(route);
}

static bool is_entry_code(const char *name)
{
	return strstarts(name, "entry_SYSCALL") || strstarts(name, "do_syscall_") ||
	       !strcmp(name, "x64_sys_call");
}

/* The calls that led to the headline's function, outermost first. Up to LBR_MAX_VIA of them. */
int lbr_route__via(const struct lbr_route *route, const char **names)
{
	const struct lbr_snapshot *snap = &route->example;
	const struct lbr_step *steps = route->verdict.path.steps.at;
	/* Where each depth's names begin: the function that was called, and its tail calls. */
	int first_at[LBR_MAX_PATH_DEPTH + 1] = {};
	int nr = 0;

	for (u32 i = snap->nr_chain; i--;) {
		const struct lbr_func *func = lbr_input__caller(route->input, snap->chain[i]);

		if (func && !is_entry_code(func->name))
			names[nr++] = func->name;
	}
	if (route->verdict.step < 0)
		return nr;

	for (s32 i = 0; i <= route->verdict.step; i++) {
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
	       *lbr_cfg__bytes(cfg, idx) == INT3;
}
