// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a function, and breadth first the callees whose result it can return, for
 * the places that can make an error. The list is complete only if every one of those
 * functions was read, and each was shown to have no other way to the error.
 */
#include <errno.h>
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/remade.h"
#include "lbrsnap/util/code/sources.h"
#include "candidates.h"
#include "fault.h"

/* Each function takes about a millisecond. One that is left out is listed as a call. */
#define MAX_FUNCS	24
#define MAX_DEPTH	4

struct reader {
	struct lbr_candidates *out;
	const struct lbr_text *text;
	s32 error;
	struct queued {
		struct lbr_cfg *cfg;
		int depth;
		struct lbr_site call;	/* that led to it */
	} queue[MAX_FUNCS];
	int nr;
};

/* False if the callee will not be read. */
static bool enqueue(struct reader *r, struct lbr_func *func, int depth, struct lbr_site call)
{
	struct lbr_cfg *cfg = lbr_cfg__get(r->text, func);

	for (int i = 0; i < r->nr; i++) {
		if (r->queue[i].cfg == cfg)
			return true;
	}
	if (!cfg || r->nr == MAX_FUNCS || depth > MAX_DEPTH)
		return false;
	r->queue[r->nr++] = (struct queued){ cfg, depth, call };
	return true;
}

/* Mark the instructions from which @idx can be reached. */
static int mark_leading(const struct lbr_cfg *cfg, u32 idx, bool *leads)
{
	u32 *stack = calloc(cfg->nr + 1, sizeof(*stack)), depth = 0;

	if (!stack)
		return -ENOMEM;
	stack[depth++] = idx;
	while (depth) {
		for (idx = stack[--depth]; !leads[idx]; idx--) {
			const struct lbr_insn *insn = &cfg->insns[idx];

			leads[idx] = true;
			for (u32 i = insn->first_jumper; i != LBR_NO_INSN;
			     i = cfg->insns[i].next_jumper)
				stack[depth++] = i;
			if (!insn->follows)
				break;
		}
	}
	free(stack);
	return 0;
}

/* The first step of @path in @cfg, if that function was already running as the record began. */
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
	return cfg->has_table || cfg->has_fixups ? NULL : first;
}

/* The instruction that runs next if @source makes the error. */
static u32 failing_side(const struct lbr_cfg *cfg, const struct lbr_source *source)
{
	const struct lbr_insn *insn = &cfg->insns[source->idx];

	if (insn->flow != LBR_FLOW_JCC)
		return source->idx;
	return source->taken ? insn->jump : lbr_cfg__next(cfg, source->idx);
}

/* Is the register @operand at @idx what a call has just returned? */
static bool is_result(struct lbr_cfg *cfg, u32 idx, const struct lbr_operand *operand)
{
	u32 writer = lbr_cfg__writer(cfg, idx, operand);

	if (writer != LBR_NO_INSN)
		return lbr_cfg__op(cfg, writer)->code == LBR_OP_MOV &&
		       is_result(cfg, writer, &lbr_cfg__op(cfg, writer)->src);
	return operand->kind == LBR_OPERAND_REG && operand->reg == LBR_RAX;
}

/*
 * Some conditionals may only follow a check that is not listed: the error's own copy of some
 * clean-up, a test of a result that the compiler knows to be 0 or the error, and the end of
 * a loop that tries again.
 */
static int doubt_check(struct reader *r, struct lbr_cfg *cfg, const struct lbr_source *source)
{
	u32 compare = lbr_cfg__compare(cfg, source->idx);
	u32 passing = lbr_cfg__side(cfg, source->idx, !source->taken);
	const struct lbr_operand *tested;
	bool *leads;
	int err;

	if (!r->out->complete || compare == LBR_NO_INSN || passing == LBR_NO_INSN)
		return 0;
	tested = &lbr_cfg__op(cfg, compare)->dst;
	if (lbr_cfg__next_copy(cfg, source->idx, !source->taken, LBR_NO_INSN) != LBR_NO_INSN ||
	    lbr_cfg__may_test_error(r->text, cfg, source->idx, source->taken, r->error) ||
	    (r->error == -EPERM && tested->size == 4 && is_result(cfg, compare, tested)))
		r->out->complete = false;
	if (tested->kind == LBR_OPERAND_MEM && tested->reg != LBR_RSP)
		return 0;
	leads = calloc(cfg->nr, sizeof(*leads));
	err = leads ? mark_leading(cfg, source->idx, leads) : -ENOMEM;
	if (!err && leads[passing])
		r->out->complete = false;
	free(leads);
	return err;
}

static int add_call(struct reader *r, struct lbr_site site, int depth)
{
	struct lbr_func *callee = lbr_text__callee(r->text, site.callee);

	if (callee && r->out->ruled_out && r->out->ruled_out(callee, r->out->arg))
		return 0;
	if (callee && lbr_role__is_tracing(callee->role))
		return 0;
	if (callee && r->error == -EFAULT && lbr_is_copier(callee->name)) {
		site.is_copy = true;
		return lbr_array__push(&r->out->checks, site);
	}
	if (enqueue(r, callee, depth + 1, site))
		return 0;
	r->out->complete = false;
	return lbr_array__push(&r->out->calls, site);
}

/* The site of a source of the kind LBR_SOURCE_CHECK: a jump, or a conditional move. */
struct lbr_site lbr_site__of_check(struct lbr_cfg *cfg, const struct lbr_source *source)
{
	return (struct lbr_site){
		.cfg = cfg,
		.idx = source->idx,
		.taken = cfg->insns[source->idx].flow == LBR_FLOW_JCC ? source->taken : -1,
		.is_match = lbr_cfg__op(cfg, source->idx)->cc == (LBR_CC_EQUAL ^ !source->taken),
	};
}

static int add_source(struct reader *r, struct lbr_cfg *cfg, const struct lbr_source *source,
		      int depth)
{
	const struct lbr_insn *insn = &cfg->insns[source->idx];
	struct lbr_site site = { .cfg = cfg, .idx = source->idx, .taken = -1 };

	switch (source->kind) {
	case LBR_SOURCE_CHECK:
		site = lbr_site__of_check(cfg, source);
		if (site.taken >= 0 && doubt_check(r, cfg, source))
			return -ENOMEM;
		return lbr_array__push(&r->out->checks, site);
	case LBR_SOURCE_FAULT:
		site.is_call = true;
		site.is_copy = true;
		return lbr_array__push(&r->out->checks, site);
	case LBR_SOURCE_CALL:
		site.is_call = true;
		site.callee = insn->target;
		return add_call(r, site, depth);
	default:
		r->out->complete = false;
		return 0;
	}
}

static int add_sources(struct reader *r, struct lbr_cfg *cfg, const struct lbr_sources *sources,
		       int depth)
{
	const struct lbr_step *first = entered_before(r->out->path, cfg);
	bool *leads = NULL;
	int err = 0;

	if (first) {
		leads = calloc(cfg->nr, sizeof(*leads));
		err = leads ? mark_leading(cfg, first->idx, leads) : -ENOMEM;
	}
	for (size_t i = 0; !err && i < sources->all.nr; i++) {
		const struct lbr_source *source = &sources->all.at[i];
		u32 next = failing_side(cfg, source);

		if (!leads || (next != LBR_NO_INSN && leads[next]))
			err = add_source(r, cfg, source, depth);
	}
	free(leads);
	return err;
}

static int read_function(struct reader *r, struct queued what, u64 retval, u8 size)
{
	/* A load can only show that the list is not complete. */
	u32 kinds = r->out->complete ? ~0U : ~(1U << LBR_SOURCE_DATA);
	const struct lbr_sources *sources = lbr_cfg__sources(what.cfg, retval, size, kinds);
	int err;

	if (!sources)
		return -ENOMEM;
	r->out->complete &= sources->complete;
	r->out->lacks_own |= !what.depth && sources->unchecked;
	err = add_sources(r, what.cfg, sources, what.depth);
	/* The call stands for a function that was not read, or that always fails. */
	if (!err && what.call.cfg &&
	    (sources->too_large || (sources->unchecked && !sources->all.nr)))
		err = lbr_array__push(&r->out->calls, what.call);
	return err;
}

/* Read @func, and the callees whose result it can return. Call lbr_candidates__exit() after. */
int lbr_candidates__find(struct lbr_candidates *found, const struct lbr_text *text,
			 struct lbr_func *func, u64 retval, u8 size)
{
	struct reader r = { .out = found, .text = text, .error = retval };
	int err = 0;

	found->complete = enqueue(&r, func, 0, (struct lbr_site){});
	for (int i = 0; !err && i < r.nr; i++)
		err = read_function(&r, r.queue[i], retval, size);
	return err;
}

void lbr_candidates__exit(struct lbr_candidates *found)
{
	lbr_array__free(&found->checks);
	lbr_array__free(&found->calls);
}
