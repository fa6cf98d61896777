// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the checks that can make an error from the code alone. It reads a function, and breadth
 * first the callees whose result it can return. The list is complete only if every one of those
 * functions was read, and none of them can get the error from anywhere else.
 */
#include <errno.h>
#include <linux/bitmap.h>
#include "lbrsnap/util/code/error_sites.h"
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/rematerialized.h"
#include "lbrsnap/util/code/rules.h"
#include "candidates.h"
#include "fault.h"

/* Each function takes about a millisecond. One that is left out is listed as a call. */
#define MAX_FUNCS	24
#define MAX_DEPTH	4

struct candidate_search {
	struct lbr_candidates *out;
	const struct lbr_text *text;
	s32 error;
	struct queued_func {
		struct lbr_cfg *cfg;
		int depth;
		struct lbr_site call;	/* that led to it */
	} queue[MAX_FUNCS];
	int nr;
};

/* False if the callee will not be read. */
static bool enqueue(struct candidate_search *s, struct lbr_func *func, int depth,
		    struct lbr_site call)
{
	struct lbr_cfg *cfg = lbr_cfg__get(s->text, func);

	for (int i = 0; i < s->nr; i++) {
		if (s->queue[i].cfg == cfg)
			return true;
	}
	if (!cfg || s->nr == MAX_FUNCS || depth > MAX_DEPTH)
		return false;
	s->queue[s->nr++] = (struct queued_func){ cfg, depth, call };
	return true;
}

/* The first step of @path in @cfg, if that function was running where the branch stack begins. */
static const struct lbr_step *entered_before(const struct lbr_path *path, const struct lbr_cfg *cfg)
{
	const struct lbr_step *first = NULL;

	for (size_t i = 0; path && i < path->steps.nr; i++) {
		const struct lbr_step *step = &path->steps.at[i];

		if (step->cfg == cfg && (!first || first->older))
			first = step;
		if (step->branch >= 0)
			break;
	}
	return first;
}

/* Is the register @operand at @idx what a call has just returned? */
static bool is_result(struct lbr_cfg *cfg, u32 idx, const struct lbr_operand *operand)
{
	u32 writer = lbr_cfg__writer(cfg, idx, operand);

	if (writer != LBR_NO_INSN)
		return lbr_op__is_move(lbr_cfg__op(cfg, writer)) &&
		       is_result(cfg, writer, &lbr_cfg__op(cfg, writer)->src);
	return operand->kind == LBR_OPERAND_REG && operand->reg == LBR_REG_RESULT;
}

/* Does @successor of the conditional at @idx go back to the top of a loop around it? */
static bool loops_back(const struct lbr_cfg *cfg, u32 idx, u32 successor)
{
	u32 next = lbr_cfg__next_conditional(cfg, successor);

	return next == LBR_NO_INSN ? lbr_cfg__reaches(cfg, successor, idx) :
				     lbr_cfg__dominates(cfg, next, idx);
}

/*
 * Might @check only come after the real check, which is then not listed? decider.c and blame.c show
 * the three shapes: a copy of a test in the clean-up, a test of a result that the compiler knows to
 * be 0 or the error, and the end of a retry loop.
 */
static bool may_follow_check(const struct candidate_search *s, struct lbr_cfg *cfg,
			     const struct lbr_check_edge *check)
{
	u32 idx = check->idx, compare = lbr_cfg__compare(cfg, idx);
	u32 passing = lbr_cfg__successor(cfg, idx, !check->taken);
	const struct lbr_operand *tested;

	if (check->taken < 0 || compare == LBR_NO_INSN || passing == LBR_NO_INSN)
		return false;
	tested = &lbr_cfg__op(cfg, compare)->dst;
	if (lbr_cfg__next_copy(cfg, idx, !check->taken, LBR_NO_INSN) != LBR_NO_INSN)
		return lbr_rule__fires(LBR_RULE_COPIED_CLEAN_UP, cfg, idx);
	if (lbr_cfg__may_test_error(s->text, cfg, idx, check->taken, s->error) ||
	    (s->error == -EPERM && tested->size == sizeof(s32) && is_result(cfg, compare, tested)))
		return lbr_rule__fires(LBR_RULE_ONLY_ERROR, cfg, idx);
	return (tested->kind != LBR_OPERAND_MEM || tested->reg == LBR_REG_STACK) &&
	       loops_back(cfg, idx, passing) &&
	       lbr_rule__fires(LBR_RULE_RETRY_LOOP, cfg, idx);
}

static int add_call(struct candidate_search *s, struct lbr_site site, int depth)
{
	struct lbr_func *callee = lbr_text__callee(s->text, site.callee);

	if (callee && s->out->ruled_out && s->out->ruled_out(callee, s->out->arg))
		return 0;
	if (callee && lbr_role__is_tracing(callee->role))
		return 0;
	if (callee && s->error == -EFAULT && lbr_is_uaccess(callee->name)) {
		site.is_copy = true;
		return lbr_array__push(&s->out->checks, site);
	}
	if (enqueue(s, callee, depth + 1, site))
		return 0;
	s->out->complete = false;
	return lbr_array__push(&s->out->calls, site);
}

struct lbr_site lbr_site__of_check(struct lbr_cfg *cfg, const struct lbr_check_edge *check)
{
	struct lbr_site site = {
		.cfg = cfg, .idx = check->idx, .taken = check->taken,
		.is_match = check->taken >= 0 &&
			    lbr_cc__means_equal(lbr_cfg__op(cfg, check->idx)->cc, check->taken),
	};

	if (check->loader && check->loader != LBR_SEVERAL_LOADERS)
		site.made_at = cfg->insns[check->loader].addr;
	return site;
}

/* Add those of @sites that go on to an instruction in @reaching, or all if that is NULL. */
static int add_sites(struct candidate_search *s, const struct queued_func *what,
		     const struct lbr_error_sites *sites, const unsigned long *reaching)
{
	struct lbr_cfg *cfg = what->cfg;
	int err = 0;

	lbr_array__for_each(&sites->checks.all, check) {
		if (err || (reaching && !test_bit(lbr_check_edge__next(check, cfg), reaching)))
			continue;
		if (s->out->complete && (check->is_suspect || may_follow_check(s, cfg, check)))
			s->out->complete = false;
		err = lbr_array__push(&s->out->checks, lbr_site__of_check(cfg, check));
	}
	lbr_array__for_each(&sites->faults, idx) {
		struct lbr_site site = lbr_site__of_call(cfg, *idx, cfg->insns[*idx].target);

		site.is_copy = true;
		if (!err && (!reaching || test_bit(*idx, reaching)))
			err = lbr_array__push(&s->out->checks, site);
	}
	lbr_array__for_each(&sites->calls, idx) {
		if (!err && (!reaching || test_bit(*idx, reaching)))
			err = add_call(s, lbr_site__of_call(cfg, *idx, cfg->insns[*idx].target),
				       what->depth);
	}
	return err;
}

static int read_function(struct candidate_search *s, struct queued_func what, u64 retval, u8 size)
{
	const struct lbr_error_sites *sites = lbr_cfg__error_sites(s->text, what.cfg, retval, size);
	const struct lbr_step *first = entered_before(s->out->path, what.cfg);
	unsigned long *reaching = first ? lbr_cfg__reach_back(what.cfg, first->idx) : NULL;
	int err = !sites || (first && !reaching) ? -ENOMEM : add_sites(s, &what, sites, reaching);

	bitmap_free(reaching);
	if (err)
		return err;
	s->out->complete &= sites->is_complete;
	/* The function has no check, as it always fails or was too complex. List the call to it. */
	if (what.call.cfg && !sites->checks.all.nr &&
	    (sites->checks.outcomes & (LBR_GIVES_UP | LBR_GIVES_GOAL)))
		return lbr_array__push(&s->out->calls, what.call);
	return 0;
}

/*
 * Fill in @found for @func returning @retval, of which @size bytes count. Returns 0 or -ENOMEM.
 * Call lbr_candidates__exit() in any case.
 */
int lbr_candidates__find(struct lbr_candidates *found, const struct lbr_text *text,
			 struct lbr_func *func, u64 retval, u8 size)
{
	struct candidate_search s = { .out = found, .text = text, .error = retval };
	int err = 0;

	found->complete = enqueue(&s, func, 0, (struct lbr_site){});
	for (int i = 0; !err && i < s.nr; i++)
		err = read_function(&s, s.queue[i], retval, size);
	return err;
}

void lbr_candidates__exit(struct lbr_candidates *found)
{
	lbr_array__free(&found->checks);
	lbr_array__free(&found->calls);
}
