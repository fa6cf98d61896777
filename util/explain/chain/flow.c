// SPDX-License-Identifier: GPL-2.0
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/remade.h"
#include "lbrsnap/util/code/returns.h"
#include "lbrsnap/util/code/sources.h"
#include "flow.h"

/* An error is told from any other result by its low half. */
#define ERROR_SIZE 4
/* An origin that no instruction has. */
#define FOLLOWED (LBR_RETURNS_STAMP - 1)

/* The function with a call that returns to that address, and its index; or NULL. */
struct lbr_cfg *lbr_flow__call_before(const struct lbr_text *text, u64 return_addr, u32 *idx)
{
	struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, return_addr - 1));

	*idx = cfg ? lbr_cfg__call_before(cfg, return_addr) : LBR_NO_INSN;
	return *idx == LBR_NO_INSN ? NULL : cfg;
}

/* What always holds just before @idx, which may be nothing. */
void lbr_flow__state(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 idx,
		     struct lbr_emu *state)
{
	const struct lbr_constprop *prop = lbr_constprops__get(&c->props, cfg);

	if (!prop || !lbr_constprop__state(prop, idx, state))
		lbr_emu__init(state);
}

/* What the function can return from @idx on, as a mask of enum lbr_answer. */
u32 lbr_flow__results(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 idx,
		      const struct lbr_emu *state)
{
	const struct lbr_returns_query query = {
		.value = c->error, .size = ERROR_SIZE, .watch = LBR_NO_INSN,
		.follow = LBR_ORIGIN_NONE,
	};

	return lbr_returns__analyze(cfg, idx, state, &query);
}

/* What always holds at a return address, with its function and index; or NULL. */
struct lbr_cfg *lbr_flow__state_after(struct lbr_flow_context *c, u64 return_addr, u32 *idx,
				      struct lbr_emu *state)
{
	struct lbr_cfg *cfg = lbr_flow__call_before(c->text, return_addr, idx);

	if (!cfg)
		return NULL;
	lbr_flow__state(c, cfg, *idx, state);
	lbr_emu__call(state, *idx);
	*idx = lbr_cfg__next(cfg, *idx);
	return cfg;
}

/* As lbr_flow__results(), once that call has returned anything at all. */
u32 lbr_flow__results_after(struct lbr_flow_context *c, u64 return_addr)
{
	struct lbr_emu state;
	u32 idx;
	struct lbr_cfg *cfg = lbr_flow__state_after(c, return_addr, &idx, &state);

	return cfg ? lbr_flow__results(c, cfg, idx, &state) : LBR_GIVES_UP;
}

/*
 * Does any way lead from @from to @to, and not through @without? A @to of
 * LBR_NO_INSN means out of the function. Values are not considered.
 */
bool lbr_flow__reaches(const struct lbr_cfg *cfg, u32 from, u32 to, u32 without)
{
	u32 *stack = calloc(cfg->nr + 1, sizeof(*stack)), depth = 0;
	bool *seen = calloc(cfg->nr, sizeof(*seen)), found = !stack || !seen;

	if (!found)
		stack[depth++] = from;
	while (depth && !found) {
		for (u32 idx = stack[--depth]; idx != LBR_NO_INSN && idx != without && !seen[idx];
		     idx = lbr_cfg__next(cfg, idx)) {
			u8 flow = cfg->insns[idx].flow;

			seen[idx] = true;
			found |= idx == to || flow == LBR_FLOW_TABLE;
			found |= to == LBR_NO_INSN &&
				 (flow == LBR_FLOW_RET || flow == LBR_FLOW_TAIL);
			if (cfg->insns[idx].jump != LBR_NO_INSN)
				stack[depth++] = cfg->insns[idx].jump;
		}
	}
	free(stack);
	free(seen);
	return found;
}

static bool loads_error(const struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);

	return lbr_op__moves_constant(op) && (s32)op->src.num == (s32)c->error;
}

/* Compilers also compute an error from the carry flag, with no such constant. */
static bool can_make_error(const struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 from)
{
	for (u32 idx = 0; idx < cfg->nr_real; idx++) {
		if ((loads_error(c, cfg, idx) || lbr_cfg__op(cfg, idx)->code == LBR_OP_SBB) &&
		    lbr_flow__reaches(cfg, from, idx, LBR_NO_INSN))
			return true;
	}
	return false;
}

/*
 * A permission check may fail, and the function then try some overrides before it
 * makes the same error anew. The callee is the cause all the same.
 */
static bool needs_failure(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 idx,
			  struct lbr_emu state)
{
	state.regs[LBR_RAX] = lbr_value__constant(0, LBR_ORIGIN_NONE);
	return !(lbr_flow__results(c, cfg, idx, &state) &
		 (LBR_GIVES_SAME | LBR_GIVES_VARIABLE | LBR_GIVES_NO_ANSWER));
}

/* Such a check only asks which error it has been given. */
static bool compares_with_error(const struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 check)
{
	const struct lbr_op *op = check ? lbr_cfg__op(cfg, check - 1) : NULL;

	return op && op->code == LBR_OP_CMP && op->src.kind == LBR_OPERAND_IMM &&
	       (s32)op->src.num == (s32)c->error;
}

/*
 * With the error in hand, can the function get to a check of its own for the
 * same one? The analysis knows the value, so it skips what only success reaches.
 */
static bool meets_own_check(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 idx,
			    const struct lbr_emu *state)
{
	struct lbr_returns_query query = {
		.value = c->error, .size = ERROR_SIZE, .enough = LBR_GIVES_WATCHED,
		.follow = LBR_ORIGIN_NONE,
	};
	const struct lbr_sources *checks =
		lbr_cfg__sources(cfg, c->error, ERROR_SIZE, 1 << LBR_SOURCE_CHECK);
	bool met = !checks || checks->too_large;

	for (size_t i = 0; !met && i < checks->all.nr; i++) {
		query.watch = checks->all.at[i].idx;
		met = !compares_with_error(c, cfg, query.watch) &&
		      (lbr_returns__analyze(cfg, idx, state, &query) & LBR_GIVES_WATCHED);
	}
	return met;
}

/* Can the function return the very value that has the origin FOLLOWED in @state? */
static u32 follow_error(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 idx,
			const struct lbr_emu *state)
{
	const struct lbr_returns_query query = {
		.value = c->error, .size = ERROR_SIZE, .enough = LBR_GIVES_FOLLOWED,
		.watch = LBR_NO_INSN, .follow = FOLLOWED,
	};

	return lbr_returns__analyze(cfg, idx, state, &query);
}

/* Where a callee has only one error, the compiler may load that anew in place of its result. */
static bool may_be_remade(const struct lbr_flow_context *c, const struct lbr_cfg *cfg, u32 call)
{
	struct lbr_func *func = lbr_text__callee(c->text, cfg->insns[call].target);
	struct lbr_cfg *callee = lbr_cfg__get(c->text, func);

	return callee && lbr_cfg__has_one_error(c->text, callee, c->error);
}

/* If the call that returns to that address gave the error, does its function return it too? */
enum lbr_passing lbr_flow__passing(struct lbr_flow_context *c, u64 return_addr)
{
	struct lbr_emu state;
	u32 idx, answers, results;
	struct lbr_cfg *cfg = lbr_flow__state_after(c, return_addr, &idx, &state);

	if (!cfg)
		return LBR_PASSES_PERHAPS;
	state.regs[LBR_RAX] = lbr_value__constant(c->error, FOLLOWED);
	results = lbr_flow__results(c, cfg, idx, &state);
	if ((results & LBR_GIVES_SAME) && needs_failure(c, cfg, idx, state))
		return LBR_PASSES_ALONE;
	answers = follow_error(c, cfg, idx, &state);
	if (!(answers & LBR_GIVES_FOLLOWED)) {
		if (results == LBR_GIVES_SAME && may_be_remade(c, cfg, idx - 1))
			return LBR_PASSES_PERHAPS;
		return answers & LBR_GIVES_UP ? LBR_PASSES_PERHAPS : LBR_PASSES_NOT;
	}
	if (results == LBR_GIVES_SAME)
		return LBR_PASSES_ALWAYS;
	if (!can_make_error(c, cfg, idx))
		return LBR_PASSES;
	return meets_own_check(c, cfg, idx, &state) ? LBR_PASSES_PERHAPS : LBR_PASSES;
}

/* The conditional after @load, if the error that it loads is returned on just one side. */
static bool find_loose_check(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 load,
			     struct lbr_site *site)
{
	struct lbr_inputs inputs;
	struct lbr_emu state;
	u32 idx = load;
	bool if_taken, if_not;

	lbr_flow__state(c, cfg, load, &state);
	for (; idx != LBR_NO_INSN && cfg->insns[idx].flow == LBR_FLOW_NEXT;
	     idx = lbr_cfg__next(cfg, idx))
		lbr_emu__run(&state, lbr_cfg__op(cfg, idx),
			     idx == load ? FOLLOWED : LBR_ORIGIN_NONE, LBR_UNKNOWN,
			     &inputs);
	if (idx == LBR_NO_INSN || cfg->insns[idx].flow != LBR_FLOW_JCC)
		return false;
	if_taken = follow_error(c, cfg, cfg->insns[idx].jump, &state) & LBR_GIVES_FOLLOWED;
	if_not = follow_error(c, cfg, lbr_cfg__next(cfg, idx), &state) & LBR_GIVES_FOLLOWED;
	*site = (struct lbr_site){ .cfg = cfg, .idx = idx, .taken = if_taken };
	return if_taken != if_not;
}

static bool may_return_data(const struct lbr_flow_context *c, struct lbr_cfg *cfg)
{
	const struct lbr_sources *loads =
		lbr_cfg__sources(cfg, c->error, ERROR_SIZE, 1 << LBR_SOURCE_DATA);

	return !loads || loads->too_large || loads->all.nr;
}

static int add_unless_listed(struct lbr_candidates *found, struct lbr_site site)
{
	lbr_array__for_each(&found->checks, known) {
		if (known->cfg == site.cfg && known->idx == site.idx)
			return 0;
	}
	return lbr_array__push(&found->checks, site);
}

/* Add the conditionals that jump to the block of @load, if its error can be returned. */
static int add_jumpers(struct lbr_flow_context *c, struct lbr_cfg *cfg, u32 load,
		       struct lbr_candidates *found)
{
	u32 start = lbr_cfg__block_start(cfg, load);
	struct lbr_inputs inputs;
	struct lbr_emu state;
	int err = 0;

	/* A block that is also fallen into only has the error ready for a later check. */
	if (cfg->insns[start].follows)
		return 0;
	lbr_flow__state(c, cfg, load, &state);
	lbr_emu__run(&state, lbr_cfg__op(cfg, load), FOLLOWED, LBR_UNKNOWN, &inputs);
	if (!(follow_error(c, cfg, lbr_cfg__next(cfg, load), &state) & LBR_GIVES_FOLLOWED))
		return 0;
	for (u32 idx = cfg->insns[start].first_jumper; !err && idx != LBR_NO_INSN;
	     idx = cfg->insns[idx].next_jumper) {
		const struct lbr_site site = { .cfg = cfg, .idx = idx, .taken = true };

		if (cfg->insns[idx].flow == LBR_FLOW_JCC)
			err = add_unless_listed(found, site);
	}
	return err;
}

/*
 * Where the way out can start the work again, no side of a check must return the error,
 * so lbr_candidates__find() lacks it. Add those that stand next to a load of the error.
 */
int lbr_flow__loose_checks(struct lbr_flow_context *c, struct lbr_cfg *cfg,
			   struct lbr_candidates *found)
{
	struct lbr_site site;
	int err = 0;

	found->complete = !found->checks.nr && !found->calls.nr && !cfg->has_table &&
			  !may_return_data(c, cfg);
	for (u32 idx = 0; !err && idx < cfg->nr_real; idx++) {
		if (lbr_cfg__op(cfg, idx)->code == LBR_OP_SBB)
			found->complete = false;
		if (!loads_error(c, cfg, idx))
			continue;
		if (find_loose_check(c, cfg, idx, &site)) {
			err = add_unless_listed(found, site);
		} else {
			found->complete = false;
			err = add_jumpers(c, cfg, idx, found);
		}
	}
	return err;
}
