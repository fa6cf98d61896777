// SPDX-License-Identifier: GPL-2.0
/*
 * Asks the code whether an error from one call becomes the result of the calling function. A call
 * is named by its return address, as in a call chain. This needs no branch stack.
 */
#include "lbrsnap/util/code/calls.h"
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/rematerialized.h"
#include "lbrsnap/util/code/outcomes.h"
#include "lbrsnap/util/code/error_sites.h"
#include "error_propagation.h"

/* The low 32 bits identify an errno, even in a pointer. */
#define ERROR_SIZE 4

/* The function that @return_addr is in, or NULL. @idx is set to the call before that address. */
struct lbr_cfg *lbr_propagation__call_before(const struct lbr_text *text, u64 return_addr, u32 *idx)
{
	struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, return_addr - 1));

	*idx = cfg ? lbr_cfg__call_before(cfg, return_addr) : LBR_NO_INSN;
	return *idx == LBR_NO_INSN ? NULL : cfg;
}

static struct lbr_outcome_query query_for(const struct lbr_propagation *p)
{
	return lbr_outcome_query__returns(p->text, p->error, ERROR_SIZE);
}

/* What the function can return from @idx on. */
static u64 results_from(struct lbr_propagation *p, struct lbr_cfg *cfg, u32 idx,
			const struct lbr_emu *state)
{
	const struct lbr_outcome_query query = query_for(p);

	return lbr_outcomes__from(cfg, idx, state, &query);
}

/*
 * Fill in the constants that always hold at @return_addr, and its instruction. Returns its
 * function, or NULL if the code is not known.
 */
struct lbr_cfg *lbr_propagation__state_after(struct lbr_propagation *p, u64 return_addr, u32 *idx,
					     struct lbr_emu *state)
{
	struct lbr_cfg *cfg = lbr_propagation__call_before(p->text, return_addr, idx);
	const struct lbr_constprop *prop;

	if (!cfg)
		return NULL;
	prop = lbr_constprops__get(&p->props, cfg);
	if (!prop || !lbr_constprop__state(prop, *idx, state))
		lbr_emu__init(state);
	lbr_cfg__run_call(cfg, *idx, state, *idx);
	*idx = lbr_cfg__next(cfg, *idx);
	return cfg;
}

/* What the function can return from @return_addr on, whatever the call gave: LBR_GIVES_*. */
u64 lbr_propagation__results_after(struct lbr_propagation *p, u64 return_addr)
{
	struct lbr_emu state;
	u32 idx;
	struct lbr_cfg *cfg = lbr_propagation__state_after(p, return_addr, &idx, &state);

	return cfg ? results_from(p, cfg, idx, &state) : LBR_GIVES_UP;
}

/*
 * Is the error out of reach if the call returns 0? Then the callee is the cause, even where the
 * function makes the same error anew:
 *
 *	ret = acl_permission_check(idmap, inode, mask);
 *	if (ret != -EACCES)
 *		return ret;
 *	if (capable_wrt_inode_uidgid(idmap, inode, CAP_DAC_OVERRIDE))
 *		return 0;
 *	return -EACCES;
 */
static bool needs_failure(struct lbr_propagation *p, struct lbr_cfg *cfg, u32 idx,
			  struct lbr_emu state)
{
	state.regs[LBR_REG_RESULT] = lbr_value__constant(0, LBR_DEF_NONE);
	return !(results_from(p, cfg, idx, &state) &
		 (LBR_GIVES_GOAL | LBR_GIVES_VARIABLE | LBR_GIVES_NO_ANSWER));
}

/*
 * Once the call has returned the error, can the function get to a check of its own for the same
 * error? @state has that value, so code that only success reaches is skipped.
 */
static bool meets_own_check(struct lbr_propagation *p, struct lbr_cfg *cfg, u32 idx,
			    const struct lbr_emu *state)
{
	const struct lbr_check_edges *checks =
		lbr_cfg__error_checks(p->text, cfg, p->error, ERROR_SIZE);
	struct lbr_outcome_query query = query_for(p);
	bool met = !checks || (checks->outcomes & LBR_GIVES_UP);

	query.enough = LBR_GIVES_WATCHED;
	for (size_t i = 0; !met && i < checks->all.nr; i++) {
		query.watch = checks->all.at[i].idx;
		/* "if (err == -EAGAIN)" only asks which error the call gave, and makes none. */
		met = lbr_cfg__compared_error(cfg, query.watch) != p->error &&
		      (lbr_outcomes__from(cfg, idx, state, &query) & LBR_GIVES_WATCHED);
	}
	return met;
}

/* Can the function return the very value that is followed in @state? */
static u64 follow_error(struct lbr_propagation *p, struct lbr_cfg *cfg, u32 idx,
			const struct lbr_emu *state)
{
	struct lbr_outcome_query query = query_for(p);

	query.enough = LBR_GIVES_FOLLOWED;
	query.follow = LBR_DEF_FOLLOWED;
	return lbr_outcomes__from(cfg, idx, state, &query);
}

/* Where a callee has only one error, the compiler may load that anew in place of its result. */
static bool may_be_remade(const struct lbr_propagation *p, const struct lbr_cfg *cfg, u32 call)
{
	struct lbr_func *func = lbr_text__callee(p->text, cfg->insns[call].target);
	struct lbr_cfg *callee = lbr_cfg__get(p->text, func);

	return callee && lbr_cfg__has_one_error(p->text, callee, p->error);
}

/* If the call before @return_addr gave the error, does its function return it too? */
enum lbr_error_flow lbr_propagation__passing(struct lbr_propagation *p, u64 return_addr)
{
	struct lbr_emu state;
	u64 answers, results;
	u32 idx;
	struct lbr_cfg *cfg = lbr_propagation__state_after(p, return_addr, &idx, &state);

	if (!cfg)
		return LBR_PASSES_PERHAPS;
	state.regs[LBR_REG_RESULT] = lbr_value__constant(p->error, LBR_DEF_FOLLOWED);
	results = results_from(p, cfg, idx, &state);
	if ((results & LBR_GIVES_GOAL) && needs_failure(p, cfg, idx, state))
		return LBR_PASSES_ALONE;
	answers = follow_error(p, cfg, idx, &state);
	if (!(answers & LBR_GIVES_FOLLOWED)) {
		if (results == LBR_GIVES_GOAL && may_be_remade(p, cfg, idx - 1))
			return LBR_PASSES_PERHAPS;
		return answers & LBR_GIVES_UP ? LBR_PASSES_PERHAPS : LBR_PASSES_NOT;
	}
	if (results == LBR_GIVES_GOAL)
		return LBR_PASSES_ALWAYS;
	return meets_own_check(p, cfg, idx, &state) ? LBR_PASSES_PERHAPS : LBR_PASSES;
}
