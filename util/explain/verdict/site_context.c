// SPDX-License-Identifier: GPL-2.0
/*
 * Collects what the line table says around a site. Much of it is about the check's own code, which
 * is the code that only its failing branch leads to:
 *
 *	test %rax,%rax
 *	je   1f			the site
 *	...
 *   1:	mov  $-22,%ebx		its own, if nothing else jumps or falls to here
 *	jmp  out
 *
 * The rows of that code belong to this check. Past a join they may belong to any other check whose
 * tail the compiler merged with this one's.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "lbrsnap/util/errnos.h"
#include "site_context.h"

/* In instructions: how far from a site marks and the loading of the error are looked for. */
#define MAX_STRETCH 48

/* The inline frames at @addr, which need not be in the site's function. Never NULL. */
const struct lbr_inlines *lbr_site_context__chain(const struct lbr_site_context *c, u64 addr)
{
	const struct lbr_func *part = lbr_cfg__part(c->site.cfg, addr);

	if (!part && addr)
		part = lbr_text__find(&c->lines->recording->text, addr);
	return lbr_lines__at(c->lines, part, addr);
}

/* The instruction after @idx in the check's own code, or LBR_NO_INSN. Begin with the check. */
static u32 next_own(const struct lbr_site *site, u32 idx)
{
	const struct lbr_insn *insn = &site->cfg->insns[idx];
	u32 next = lbr_cfg__next(site->cfg, idx);

	if (idx == site->idx ? site->taken < 0 : insn->flow == LBR_FLOW_JCC)
		return LBR_NO_INSN;
	if (insn->flow == LBR_FLOW_JMP || (idx == site->idx && site->taken))
		next = insn->jump;
	if (next == LBR_NO_INSN || lbr_cfg__sole_predecessor(site->cfg, next) != idx)
		return LBR_NO_INSN;
	return next;
}

#define for_each_own(site, idx)								\
	for (u32 idx = next_own(site, (site)->idx), left = MAX_STRETCH;			\
	     idx != LBR_NO_INSN && left; idx = next_own(site, idx), left--)

/* Move @best to the function of @chain that begins nearest above @row. */
static void find_owner(const struct lbr_inlines *chain, const struct lbr_line_row *row,
		       struct lbr_inline_frame *best)
{
	for (int level = 0; level < chain->nr; level++) {
		const struct lbr_inline *at = &chain->at[level];
		int first = lbr_inline__first_line(at);

		if (at->file && !strcmp(at->file, row->file) && first <= row->line &&
		    (!best->at.file || first >= lbr_inline__first_line(&best->at)))
			*best = (struct lbr_inline_frame){ *at, chain, level };
	}
}

/* A row has a line but no function, and need not be of the function that its address is in. */
static struct lbr_inline_frame frame_of_row(const struct lbr_site_context *c,
					    const struct lbr_inlines *chain, size_t number)
{
	struct lbr_line_row row = lbr_line_rows__get(&chain->rows, number);
	struct lbr_inline_frame frame = { .chain = chain };

	if (!row.line)
		return frame;
	row.file = lbr_line_rows__file(&chain->rows, &row);
	find_owner(chain, &row, &frame);
	find_owner(c->chain, &row, &frame);
	frame.at.line = row.line;
	frame.at.column = row.column;
	return frame;
}

static bool loads_error(const struct lbr_site *site, u32 idx)
{
	const struct lbr_op *op = lbr_cfg__op(site->cfg, idx);

	if (site->made_at)
		return site->cfg->insns[idx].addr == site->made_at;
	return lbr_op__moves_constant(op) && lbr_is_errno((s32)op->src.num);
}

static void find_error(struct lbr_site_context *c)
{
	const struct lbr_inlines *chain;
	u64 addr = c->site.made_at;

	for_each_own(&c->site, idx) {
		if (loads_error(&c->site, idx)) {
			addr = lbr_site_context__address(c, idx);
			c->error_is_own = true;
			break;
		}
	}
	chain = lbr_site_context__chain(c, addr);
	/* Without a row of its own, an instruction only inherits that of the one before. */
	if (chain->rows.first < chain->rows.end)
		c->error = frame_of_row(c, chain, chain->rows.end - 1);
}

/* A site that is on no path has no inputs or feeds yet. Take them from its own basic block. */
static void add_inputs(struct lbr_site *site, u32 idx)
{
	const struct lbr_op *op;

	if (idx == LBR_NO_INSN || idx > site->idx || site->nr_inputs == LBR_MAX_FEEDS)
		return;
	op = lbr_cfg__op(site->cfg, idx);
	site->inputs[site->nr_inputs++] = site->cfg->insns[idx].addr;
	if (lbr_op__makes_bool(op)) {
		site->feeds[site->nr_feeds++] = site->cfg->insns[idx].addr;
		return;
	}
	if (lbr_op__is_arithmetic(op))
		add_inputs(site, lbr_cfg__writer(site->cfg, idx, &op->dst));
	if (op->src.kind != op->dst.kind || op->src.reg != op->dst.reg)
		add_inputs(site, lbr_cfg__writer(site->cfg, idx, &op->src));
}

void lbr_site_context__init(struct lbr_site_context *c, struct lbr_lines *lines,
			    const struct lbr_site *site)
{
	*c = (struct lbr_site_context){
		.lines = lines, .site = *site, .compare = LBR_NO_INSN, .last_own = LBR_NO_INSN,
	};
	c->chain = lbr_site_context__chain(c, lbr_site_context__address(c, site->idx));
	if (site->is_call || !c->chain->nr)
		return;
	if (!site->nr_inputs && !site->nr_feeds)
		add_inputs(&c->site, lbr_cfg__compare(site->cfg, site->idx));
	if (c->site.nr_inputs)
		c->compare = lbr_cfg__index(site->cfg, c->site.inputs[0]);
	if (c->compare != LBR_NO_INSN)
		c->merge = lbr_cfg__merge_at(site->cfg, c->compare);
	c->has_marks = lbr_inline__is_by_gcc(&c->chain->at[0]);
	find_error(c);
	for_each_own(site, idx)
		c->last_own = idx;
}

static void add_marks(const struct lbr_site_context *c, u32 idx, struct lbr_marks *marks)
{
	const struct lbr_inlines *chain = lbr_site_context__chain(c, c->site.cfg->insns[idx].addr);

	for (size_t i = chain->rows.first; c->has_marks && i < chain->rows.end; i++) {
		struct lbr_inline_frame mark;

		if (!lbr_line_rows__get(&chain->rows, i).begins)
			continue;
		mark = frame_of_row(c, chain, i);
		/* A function's name is marked too, and a macro once for each of its statements. */
		if (!mark.at.file || mark.at.line == lbr_inline__first_line(&mark.at) ||
		    (marks->nr && marks->at[marks->nr - 1].at.line == mark.at.line))
			continue;
		if (marks->nr == LBR_MAX_MARKS)
			memmove(marks->at, marks->at + 1, --marks->nr * sizeof(mark));
		marks->at[marks->nr++] = mark;
	}
}

/* The marks in the site's basic block. With @past_jumps, go on back to the last join. */
void lbr_site_context__marks_before(const struct lbr_site_context *c, bool past_jumps,
				    struct lbr_marks *marks)
{
	const struct lbr_cfg *cfg = c->site.cfg;
	u32 stretch[MAX_STRETCH];
	int nr = 0;

	for (u32 idx = c->site.idx; idx != LBR_NO_INSN && nr < MAX_STRETCH;
	     idx = lbr_cfg__sole_predecessor(cfg, idx)) {
		stretch[nr++] = idx;
		if (!past_jumps && lbr_cfg__starts_block(cfg, idx))
			break;
	}
	marks->nr = 0;
	while (nr--)
		add_marks(c, stretch[nr], marks);
}

/* The marks in the check's own code. */
void lbr_site_context__marks_after(const struct lbr_site_context *c, struct lbr_marks *marks)
{
	marks->nr = 0;
	for_each_own(&c->site, idx)
		add_marks(c, idx, marks);
}

/* The last static branch in the check's own code before the error is loaded, or NULL. */
const struct lbr_inlines *lbr_site_context__static_branch(const struct lbr_site_context *c)
{
	const struct lbr_inlines *found = NULL;

	for_each_own(&c->site, idx) {
		const struct lbr_inlines *chain;

		if (loads_error(&c->site, idx))
			break;
		chain = lbr_site_context__chain(c, lbr_site_context__address(c, idx));
		if (chain->nr &&
		    strstarts(chain->at[chain->nr - 1].function ?: "", "arch_static_branch"))
			found = chain;
	}
	return found;
}

struct variable_search {
	struct lbr_variables	*found;
	u32			regs;
};

static void add_variable(const char *name, int dwarf_reg, void *arg)
{
	const struct variable_search *search = arg;
	struct lbr_variables *found = search->found;

	if ((search->regs & 1U << lbr_x86__dwarf_reg(dwarf_reg)) && found->nr < LBR_MAX_VARIABLES)
		found->names[found->nr++] = name;
}

static void add_variables(const struct lbr_site_context *c, const struct lbr_inline_frame *frame,
			  u32 idx, u32 regs, struct lbr_variables *variables)
{
	u64 pc = lbr_site_context__chain(c, lbr_site_context__address(c, idx))->pc;
	struct variable_search search = { variables, regs };

	lbr_inline__for_registers(&frame->at, pc, add_variable, &search);
}

/* The variables of @frame's function that the compare reads, itself or through its inputs. */
void lbr_site_context__variables(const struct lbr_site_context *c,
				 const struct lbr_inline_frame *frame,
				 struct lbr_variables *variables)
{
	struct lbr_cfg *cfg = c->site.cfg;
	u32 start = lbr_cfg__block_start(cfg, c->site.idx);
	const struct lbr_op *op;

	*variables = (struct lbr_variables){};
	if (c->compare == LBR_NO_INSN)
		return;
	op = lbr_cfg__op(cfg, c->compare);
	if (op->dst.kind == LBR_OPERAND_REG && op->src.kind != LBR_OPERAND_MEM)
		add_variables(c, frame, c->compare, lbr_op__operands_read(op), variables);
	variables->nr_compared = variables->nr;
	for (int i = 0; i < c->site.nr_inputs; i++) {
		u32 idx = lbr_cfg__index(cfg, c->site.inputs[i]);

		/* What was read before the block began may have been read for another statement. */
		if (idx == c->compare || (idx >= start && idx <= c->site.idx))
			add_variables(c, frame, idx, lbr_op__operands_read(lbr_cfg__op(cfg, idx)),
				      variables);
	}
}

/* Where the instruction at @addr stands in the function of @frame. False if it is not in there. */
bool lbr_site_context__position(const struct lbr_site_context *c,
				const struct lbr_inline_frame *frame, u64 addr,
				struct lbr_position *position)
{
	struct lbr_inline_frame other =
		lbr_inlines__frame(lbr_site_context__chain(c, addr), frame->level);

	*position = (struct lbr_position){ other.at.line, other.at.column };
	return other.at.file && lbr_inline__same_copy(&other.at, &frame->at) &&
	       !strcmp(other.at.file, frame->at.file);
}
