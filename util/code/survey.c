// SPDX-License-Identifier: GPL-2.0
/*
 * First propagate constants over the whole function. Then, from that state at
 * each conditional, select, call and load, explore what can be returned.
 */
#include <errno.h>
#include <linux/string.h>
#include "explore.h"
#include "survey.h"

#define MAX_ROUNDS	32
#define MAX_INSNS	6000
/* Origins of values that differ by path. Those below are instruction indexes. */
#define MERGE_STAMP(idx) ((s32)(MAX_INSNS + (idx) * LBR_NR_REGS))

static void run(struct lbr_cfg *cfg, u32 idx, struct lbr_machine *state, struct lbr_inputs *in)
{
	lbr_machine__run(state, lbr_cfg__op(cfg, idx), idx, LBR_UNKNOWN, in);
	if (cfg->insns[idx].flow == LBR_FLOW_CALL && !cfg->insns[idx].hook)
		lbr_machine__call(state, idx);
}

static int flow_into(struct lbr_survey *survey, u32 idx, const struct lbr_machine *state,
		     bool *dirty)
{
	if (idx == LBR_NO_INSN)
		return 0;
	if (survey->states[idx]) {
		dirty[idx] |= lbr_machine__merge(survey->states[idx], state, MERGE_STAMP(idx));
		return 0;
	}
	survey->states[idx] = memdup(state, sizeof(*state));
	dirty[idx] = true;
	return survey->states[idx] ? 0 : -ENOMEM;
}

static int run_block(struct lbr_survey *survey, u32 idx, bool *dirty)
{
	struct lbr_machine state = *survey->states[idx];
	struct lbr_cfg *cfg = survey->cfg;
	struct lbr_inputs in;
	int err;

	dirty[idx] = false;
	do {
		run(cfg, idx, &state, &in);
		err = flow_into(survey, cfg->insns[idx].jump, &state, dirty);
		idx = lbr_cfg__next(cfg, idx);
	} while (!err && idx != LBR_NO_INSN && !lbr_cfg__starts_block(cfg, idx));
	return err ?: flow_into(survey, idx, &state, dirty);
}

/* -E2BIG if the function is beyond a survey. Call lbr_survey__exit() either way. */
int lbr_survey__init(struct lbr_survey *survey, struct lbr_cfg *cfg)
{
	struct lbr_machine entry;
	bool *dirty, again = true;
	int err = -ENOMEM;

	*survey = (struct lbr_survey){ .cfg = cfg };
	if (cfg->nr > MAX_INSNS)
		return -E2BIG;
	survey->states = calloc(cfg->nr, sizeof(struct lbr_machine *));
	dirty = calloc(cfg->nr, sizeof(*dirty));
	lbr_machine__init(&entry);
	if (survey->states && dirty)
		err = flow_into(survey, 0, &entry, dirty);

	for (int round = 0; !err && again; round++) {
		again = false;
		for (u32 idx = 0; !err && idx < cfg->nr; idx++) {
			if (dirty[idx]) {
				err = round < MAX_ROUNDS ? run_block(survey, idx, dirty) : -E2BIG;
				again = true;
			}
		}
	}
	free(dirty);
	return err;
}

void lbr_survey__exit(struct lbr_survey *survey)
{
	for (u32 idx = 0; survey->states && idx < survey->cfg->nr; idx++)
		free(survey->states[idx]);
	zfree(&survey->states);
	lbr_array__free(&survey->sources);
}

/* What always holds just before @idx. False if it cannot be reached. */
bool lbr_survey__state(const struct lbr_survey *survey, u32 idx, struct lbr_machine *state)
{
	struct lbr_inputs in;
	u32 head = idx;

	while (!lbr_cfg__starts_block(survey->cfg, head))
		head--;
	if (!survey->states[head])
		return false;
	for (*state = *survey->states[head]; head < idx; head++)
		run(survey->cfg, head, state, &in);
	return true;
}

static u32 ask(struct lbr_survey *survey, u32 idx, const struct lbr_machine *state,
	       const struct lbr_question *q)
{
	u32 answer = lbr_explore(survey->cfg, idx, state, q);

	survey->complete &= !(answer & LBR_GIVES_UP);
	return answer;
}

/* 1 or 0 if only that side must return the value, else -1. */
static int failing_side(struct lbr_survey *survey, u32 idx, const struct lbr_machine *before,
			struct lbr_question q)
{
	const struct lbr_insn *insn = &survey->cfg->insns[idx];
	u32 answers[2];

	q.enough = LBR_GIVES_DIFFERENT;
	for (int side = 0; side < 2; side++) {
		struct lbr_machine state = *before;
		struct lbr_inputs in;

		lbr_machine__run(&state, lbr_cfg__op(survey->cfg, idx), idx, side, &in);
		answers[side] = ask(survey, side && insn->flow == LBR_FLOW_JCC ?
				    insn->jump : lbr_cfg__next(survey->cfg, idx), &state, &q);
	}
	for (int side = 0; side < 2; side++) {
		if (answers[side] == LBR_GIVES_SAME && (answers[!side] & LBR_GIVES_DIFFERENT))
			return side;
	}
	return -1;
}

/* Can the value be returned, if it is what the instruction at @idx has just put in @reg? */
static bool is_returned(struct lbr_survey *survey, u32 idx, const struct lbr_machine *after,
			u8 reg, struct lbr_question q)
{
	struct lbr_machine state = *after;

	q.follow = LBR_EXPLORE_STAMP - 1;
	q.enough = LBR_GIVES_FOLLOWED;
	state.regs[reg] = lbr_value__constant(q.value, q.follow);
	return ask(survey, lbr_cfg__next(survey->cfg, idx), &state, &q) & LBR_GIVES_FOLLOWED;
}

/* List the sources of @value of the @kinds in that mask, in the order of the code. */
int lbr_survey__find(struct lbr_survey *survey, u64 value, u8 size, u32 kinds)
{
	struct lbr_question q = {
		.value = value, .size = size, .watch = LBR_NO_INSN, .follow = LBR_ORIGIN_NONE,
	};
	struct lbr_cfg *cfg = survey->cfg;
	struct lbr_machine before, after;
	bool reached = false;

	survey->sources.nr = 0;
	survey->complete = !cfg->has_table;
	for (u32 idx = 0; idx < cfg->nr; idx++) {
		const struct lbr_insn *insn = &cfg->insns[idx];
		struct lbr_source found = { .idx = idx };
		const struct lbr_op *op;
		struct lbr_inputs in;
		int side;

		if (lbr_cfg__starts_block(cfg, idx))
			reached = lbr_survey__state(survey, idx, &after);
		if (!reached)
			continue;
		op = lbr_cfg__op(cfg, idx);
		before = after;
		run(cfg, idx, &after, &in);

		if (insn->flow == LBR_FLOW_JCC || (in.select && in.outcome == LBR_UNKNOWN)) {
			side = kinds & 1 << LBR_SOURCE_CHECK ?
				failing_side(survey, idx, &before, q) : -1;
			if (side < 0)
				continue;
			found.taken = side;
		} else if (insn->flow == LBR_FLOW_TAIL ||
			   (insn->flow == LBR_FLOW_CALL && !insn->hook &&
			    is_returned(survey, idx, &after, LBR_RAX, q))) {
			found.kind = LBR_SOURCE_CALL;
		} else if ((kinds & 1 << LBR_SOURCE_DATA) && op->dst.kind == LBR_OPERAND_REG &&
			   op->dst.size >= size && op->code != LBR_OP_POP &&
			   (in.load || op->code == LBR_OP_NEG) &&
			   after.regs[op->dst.reg].origin == (s32)idx &&
			   !after.regs[op->dst.reg].known &&
			   is_returned(survey, idx, &after, op->dst.reg, q)) {
			found.kind = LBR_SOURCE_DATA;
		} else {
			continue;
		}
		if ((kinds & 1 << found.kind) && lbr_array__push(&survey->sources, found))
			return -ENOMEM;
	}
	return 0;
}

/* NULL if the function is beyond a survey. The result lasts until the next call. */
const struct lbr_survey *lbr_surveys__get(struct lbr_surveys *surveys, struct lbr_cfg *cfg)
{
	struct lbr_survey *made;

	lbr_array__for_each(&surveys->all, survey) {
		if (survey->cfg == cfg)
			return survey->states ? survey : NULL;
	}
	made = lbr_array__add(&surveys->all);
	if (made && lbr_survey__init(made, cfg))
		lbr_survey__exit(made);
	return made && made->states ? made : NULL;
}

void lbr_surveys__exit(struct lbr_surveys *surveys)
{
	lbr_array__for_each(&surveys->all, survey)
		lbr_survey__exit(survey);
	lbr_array__free(&surveys->all);
}
