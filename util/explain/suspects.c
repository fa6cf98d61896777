// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include "../code/survey.h"
#include "suspects.h"

#define MAX_FUNCS	24
#define MAX_DEPTH	4

struct reader {
	struct lbr_suspects *out;
	const struct lbr_text *text;
	struct { struct lbr_cfg *cfg; int depth; } queue[MAX_FUNCS];
	int nr;
};

/* False if the callee will not be read. */
static bool enqueue(struct reader *r, struct lbr_func *func, int depth)
{
	struct lbr_cfg *cfg = lbr_cfg__get(r->text, func);

	for (int i = 0; i < r->nr; i++) {
		if (r->queue[i].cfg == cfg)
			return true;
	}
	if (!cfg || r->nr == MAX_FUNCS || depth > MAX_DEPTH)
		return false;
	r->queue[r->nr].cfg = cfg;
	r->queue[r->nr++].depth = depth;
	return true;
}

static bool returns_straight(const struct lbr_cfg *cfg, u32 idx)
{
	for (u32 steps = 0; idx != LBR_NO_INSN && steps < cfg->nr; steps++) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		if (insn->flow == LBR_FLOW_RET || insn->flow == LBR_FLOW_TAIL)
			return true;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return false;
}

static int add_source(struct reader *r, struct lbr_cfg *cfg, const struct lbr_source *source,
		      int depth)
{
	const struct lbr_insn *insn = &cfg->insns[source->idx];
	struct lbr_site site = { .cfg = cfg, .idx = source->idx, .taken = -1 };
	struct lbr_func *callee;

	if (r->out->straight && (!returns_straight(cfg, source->idx) ||
				 (insn->flow == LBR_FLOW_JCC && source->taken)))
		return 0;
	if (source->kind == LBR_SOURCE_CHECK) {
		if (insn->flow == LBR_FLOW_JCC)
			site.taken = source->taken;
		return lbr_array__push(&r->out->checks, site);
	}
	if (source->kind == LBR_SOURCE_DATA) {
		r->out->complete = false;
		return 0;
	}
	callee = lbr_text__callee(r->text, insn->target);
	if ((callee && lbr_role__is_tracing(callee->role)) || enqueue(r, callee, depth + 1))
		return 0;
	site.is_call = true;
	site.callee = insn->target;
	r->out->complete = false;
	return lbr_array__push(&r->out->calls, site);
}

/* Read @func, and the callees whose result it can return. Call lbr_suspects__exit() after. */
int lbr_suspects__find(struct lbr_suspects *suspects, const struct lbr_text *text,
		       struct lbr_func *func, u64 retval, u8 size)
{
	struct reader r = { .out = suspects, .text = text };
	int err = 0;

	suspects->complete = enqueue(&r, func, 0);
	for (int i = 0; !err && i < r.nr; i++) {
		/* A load can only show that the list is not complete. */
		u32 kinds = suspects->complete ? ~0U : ~(1U << LBR_SOURCE_DATA);
		struct lbr_survey survey;

		err = lbr_survey__init(&survey, r.queue[i].cfg) ?:
		      lbr_survey__find(&survey, retval, size, kinds);
		suspects->complete &= survey.complete;
		for (size_t j = 0; !err && j < survey.sources.nr; j++)
			err = add_source(&r, survey.cfg, &survey.sources.at[j], r.queue[i].depth);
		lbr_survey__exit(&survey);
		if (err == -E2BIG)
			err = 0;
	}
	return err;
}

void lbr_suspects__exit(struct lbr_suspects *suspects)
{
	lbr_array__free(&suspects->checks);
	lbr_array__free(&suspects->calls);
}
