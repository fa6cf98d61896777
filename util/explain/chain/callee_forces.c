// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a check from a callee's failure alone. Taking the snapshot of a failing callee overwrites
 * the branch stack of its callers, but often they need none:
 *
 *	cap_capable() returned -EPERM		the snapshot
 *	so capable() returns false		it has no other choice
 *	so "if (!capable(cap)) return -EPERM;"	the check
 *
 * This follows the result up the callee's call chain, for as long as each function can return only
 * one value. The check is in the outermost function that turns another value into the error.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/outcomes.h"
#include "lbrsnap/util/code/error_sites.h"
#include "lbrsnap/util/errnos.h"
#include "error_propagation.h"

static struct lbr_value result_of_size(s64 number, u8 size)
{
	struct lbr_value value = lbr_value__constant(number, LBR_DEF_OLDER);

	value.known = size;
	return value;
}

/*
 * If the call before @return_addr gives @given, what its function can return: a mask of
 * LBR_GIVES_*, with @result as the goal.
 */
static u64 compare_results(struct lbr_propagation *p, u64 return_addr, struct lbr_value given,
			   struct lbr_value result)
{
	const struct lbr_outcome_query query =
		lbr_outcome_query__returns(p->text, result.num, result.known);
	struct lbr_emu state;
	u32 idx;
	struct lbr_cfg *cfg = lbr_propagation__state_after(p, return_addr, &idx, &state);

	if (!cfg)
		return LBR_GIVES_UP;
	state.regs[LBR_REG_RESULT] = given;
	return lbr_outcomes__from(cfg, idx, &state, &query);
}

/* The return address in the function that makes the error, or 0 if any function has a choice. */
static u64 find_making_call(struct lbr_propagation *p, const struct lbr_snapshot *callee,
			    u32 nr_frames)
{
	const struct lbr_value error = result_of_size(p->error, sizeof(int));
	struct lbr_value given = result_of_size(callee->retval, sizeof(int));
	const struct lbr_value results[] = {
		error, given, result_of_size(0, sizeof(void *)), result_of_size(0, sizeof(bool)),
	};
	u64 maker = 0;

	for (u32 frame = 0; frame < nr_frames; frame++) {
		u64 return_addr = callee->chain[frame];
		size_t i = 0;

		while (compare_results(p, return_addr, given, results[i]) != LBR_GIVES_GOAL) {
			if (++i == ARRAY_SIZE(results))
				return 0;
		}
		if (results[i].num != error.num)
			maker = 0;
		else if (given.num != error.num)
			maker = return_addr;
		given = results[i];
	}
	return maker;
}

static bool gives_only(struct lbr_propagation *p, u64 return_addr, struct lbr_value *value,
		       struct lbr_value result)
{
	if (compare_results(p, return_addr, *value, result) != LBR_GIVES_GOAL)
		return false;
	*value = result;
	return true;
}

/*
 * Replace @value, a call's result, with the one errno, NULL or false that the function must then
 * return. False if there is no such value.
 */
static bool find_forced_result(struct lbr_propagation *p, u64 return_addr, struct lbr_value *value)
{
	const struct lbr_value goal = result_of_size(p->error, sizeof(int));
	u64 outcomes = compare_results(p, return_addr, *value, goal);

	if (outcomes & LBR_GIVES_NO_ANSWER)
		return false;
	if (outcomes & LBR_GIVES_OTHER)
		return gives_only(p, return_addr, value, result_of_size(0, sizeof(void *))) ||
		       gives_only(p, return_addr, value, result_of_size(0, sizeof(bool)));
	for (int error = 0; error <= LBR_LAST_USER_ERRNO; error++) {
		s64 number = error ? -error : p->error;

		/* As a pointer too, for IS_ERR(). A caller that takes an int sees no difference. */
		if (gives_only(p, return_addr, value, result_of_size(number, sizeof(int)))) {
			value->known = sizeof(void *);
			return true;
		}
	}
	return false;
}

/* If the call that returns to the first of @frames gives @given, must the last return @error? */
bool lbr_propagation__forces(struct lbr_propagation *p, const u64 *frames, u32 nr_frames,
			     struct lbr_value given, s64 error)
{
	for (u32 i = 0; i < nr_frames; i++) {
		if (!find_forced_result(p, frames[i], &given))
			return false;
	}
	return nr_frames && (s32)given.num == (s32)error;
}

/* Is the error computed from the false of @call without a jump, as by "sub $1,%eax"? */
static bool is_branch_free(struct lbr_propagation *p, struct lbr_cfg *cfg, u32 call,
			   u64 return_addr)
{
	const struct lbr_value error = result_of_size(p->error, sizeof(int));
	const struct lbr_value no = result_of_size(false, sizeof(bool));
	const struct lbr_value yes = result_of_size(true, sizeof(bool));
	u32 jump = lbr_cfg__next_conditional(cfg, call);

	if (jump != LBR_NO_INSN && lbr_cfg__tested_call(cfg, jump) == call)
		return false;
	return compare_results(p, return_addr, no, error) == LBR_GIVES_GOAL &&
	       compare_results(p, return_addr, yes, error) == LBR_GIVES_OTHER;
}

/*
 * True if the failure of @callee forces the error through the first @nr_frames of its call
 * chain. @check is then the conditional that tested it, or the call if there is none.
 */
bool lbr_propagation__forced_check(struct lbr_propagation *p, const struct lbr_snapshot *callee,
				   u32 nr_frames, struct lbr_site *check)
{
	u64 maker = find_making_call(p, callee, nr_frames);
	const struct lbr_check_edges *checks = NULL;
	struct lbr_cfg *cfg = NULL;
	u32 call;

	if (maker)
		cfg = lbr_propagation__call_before(p->text, maker, &call);
	if (cfg)
		checks = lbr_cfg__error_checks(p->text, cfg, p->error, sizeof(int));
	if (!checks)
		return false;
	lbr_array__for_each(&checks->all, edge) {
		if (cfg->insns[edge->idx].flow == LBR_FLOW_JCC &&
		    lbr_cfg__tested_call(cfg, edge->idx) == call) {
			*check = lbr_site__of_check(cfg, edge);
			return true;
		}
	}
	*check = lbr_site__of_call(cfg, call, cfg->insns[call].target);
	return is_branch_free(p, cfg, call, maker);
}
