// SPDX-License-Identifier: GPL-2.0
/*
 * check_edges.c finds where a function makes an error itself. The function may also pass on an
 * error from a callee, from memory or from an argument. For each instruction where one could come
 * in, this file takes the state from constant propagation, puts the error in the instruction's
 * result, and asks outcomes.c whether that very value can be returned.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "calls.h"
#include "constprop.h"
#include "error_sites.h"

/* If @reg holds the error at @idx, can the function return that copy of it? */
static bool is_returned(struct lbr_error_sites *sites, struct lbr_cfg *cfg, u32 idx,
			struct lbr_emu state, u8 reg, struct lbr_outcome_query query)
{
	u64 outcomes;

	query.follow = LBR_DEF_FOLLOWED;
	query.enough = LBR_GIVES_FOLLOWED;
	state.regs[reg] = lbr_value__constant(query.value, query.follow);
	outcomes = lbr_outcomes__from(cfg, idx, &state, &query);
	sites->is_complete &= !(outcomes & LBR_GIVES_NO_ANSWER);
	return outcomes & LBR_GIVES_FOLLOWED;
}

/* Can @op produce the error by a load or by arithmetic, where it is not traced further back? */
static bool reads_data(const struct lbr_op *op, const struct lbr_insn_inputs *in,
		       const struct lbr_emu *after, const struct lbr_outcome_query *query)
{
	return op->dst.kind == LBR_OPERAND_REG && op->dst.size >= query->size &&
	       !lbr_op__restores(op) && lbr_op__writes_dst(op) &&
	       (in->load || lbr_op__may_give(op, query->value)) && !after->regs[op->dst.reg].known;
}

/* Run the instruction at @idx on @state, and note it if the error can come from there. */
static int note_site(struct lbr_error_sites *sites, struct lbr_cfg *cfg, u32 idx,
		     struct lbr_emu *state, const struct lbr_outcome_query *query)
{
	const struct lbr_insn *insn = &cfg->insns[idx];
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);
	u32 next = lbr_cfg__next(cfg, idx);
	struct lbr_insn_inputs in;

	lbr_constprop__step(cfg, idx, state, &in);
	if (insn->flow == LBR_FLOW_TAIL || (insn->flow == LBR_FLOW_CALL && !insn->hook)) {
		/* The outcome graph treats a callee's only error as the caller's own. */
		if (lbr_cfg__sole_error(query->text, cfg, idx))
			return 0;
		if (insn->flow == LBR_FLOW_TAIL ||
		    is_returned(sites, cfg, next, *state, LBR_REG_RESULT, *query))
			return lbr_array__push(&sites->calls, idx);
	} else if (insn->fixup != LBR_NO_INSN && (s32)query->value == -EFAULT) {
		return lbr_array__push(&sites->faults, idx);
	} else if (sites->is_complete && reads_data(op, &in, state, query) &&
		   is_returned(sites, cfg, next, *state, op->dst.reg, *query)) {
		sites->is_complete = false;
	}
	return 0;
}

static int find_other_sites(struct lbr_error_sites *sites, struct lbr_cfg *cfg,
			    const struct lbr_outcome_query *query)
{
	struct lbr_constprop prop;
	struct lbr_emu state;
	bool is_reached = false;
	int err = lbr_constprop__init(&prop, cfg);

	/* A function that cannot succeed may return the error although no check failed. */
	sites->is_complete =
		!err && !(sites->checks.outcomes & LBR_GIVES_NO_ANSWER) &&
		!(sites->checks.is_unchecked && (sites->checks.outcomes & LBR_GIVES_GOAL));
	for (u32 idx = 0; !err && idx < cfg->nr; idx++) {
		if (lbr_cfg__starts_block(cfg, idx))
			is_reached = lbr_constprop__state(&prop, idx, &state);
		if (is_reached)
			err = note_site(sites, cfg, idx, &state, query);
	}
	lbr_constprop__exit(&prop);

	lbr_emu__init(&state);
	for (int reg = 0; sites->is_complete && reg < LBR_NR_REGS; reg++) {
		if ((LBR_ARGUMENTS & 1 << reg) && is_returned(sites, cfg, 0, state, reg, *query))
			sites->is_complete = false;
	}
	return err == -E2BIG ? 0 : err;
}

/* Many failures share a function and an error, so @cfg keeps the result. */
static struct lbr_error_sites *find_checks(const struct lbr_text *text, struct lbr_cfg *cfg,
					   u64 value, u8 size)
{
	const struct lbr_outcome_query query = lbr_outcome_query__returns(text, value, size);
	struct lbr_error_sites *sites;

	for (sites = cfg->error_sites; sites; sites = sites->next) {
		if (sites->value == value && sites->size == size)
			return sites;
	}
	sites = malloc(sizeof(*sites));
	if (!sites)
		return NULL;
	*sites = (struct lbr_error_sites){ .value = value, .size = size, .next = cfg->error_sites };
	if (lbr_check_edges__find(&sites->checks, cfg, &query)) {
		lbr_array__free(&sites->checks.all);
		free(sites);
		return NULL;
	}
	cfg->error_sites = sites;
	return sites;
}

/* The checks by which @cfg itself makes @value, compared in @size bytes. NULL without memory. */
const struct lbr_check_edges *lbr_cfg__error_checks(const struct lbr_text *text,
						    struct lbr_cfg *cfg, u64 value, u8 size)
{
	const struct lbr_error_sites *sites = find_checks(text, cfg, value, size);

	return sites ? &sites->checks : NULL;
}

/* Like lbr_cfg__error_checks(), and also the calls and faults that @value can come from. */
const struct lbr_error_sites *lbr_cfg__error_sites(const struct lbr_text *text, struct lbr_cfg *cfg,
						   u64 value, u8 size)
{
	const struct lbr_outcome_query query = lbr_outcome_query__returns(text, value, size);
	struct lbr_error_sites *sites = find_checks(text, cfg, value, size);

	if (!sites || sites->has_other_sites)
		return sites;
	sites->calls.nr = sites->faults.nr = 0;
	sites->has_other_sites = !find_other_sites(sites, cfg, &query);
	return sites->has_other_sites ? sites : NULL;
}
