// SPDX-License-Identifier: GPL-2.0
/* Constant propagation: runs the emulator over the basic blocks until no state changes. */
#include <errno.h>
#include <linux/string.h>
#include "lbrsnap/util/errnos.h"
#include "calls.h"
#include "constprop.h"

/* Past these the result is -E2BIG. Kernel functions settle in 10 rounds; a state takes 1.4 KB. */
#define MAX_ROUNDS	32
#define MAX_INSNS	6000
/* Defs for registers that differ between the paths into block @idx. Lower defs are instructions. */
#define MERGE_STAMP(idx) ((s32)(MAX_INSNS + (idx) * LBR_NR_REGS))

/* Run the instruction at @idx on @state. A call is not entered. */
void lbr_constprop__step(struct lbr_cfg *cfg, u32 idx, struct lbr_emu *state,
			 struct lbr_insn_inputs *in)
{
	lbr_emu__run(state, lbr_cfg__op(cfg, idx), idx, LBR_UNKNOWN, in);
	if (cfg->insns[idx].flow == LBR_FLOW_CALL && !cfg->insns[idx].hook)
		lbr_cfg__run_call(cfg, idx, state, idx);
}

/* Merge @state into the state at the start of block @idx, and mark the block if that changed. */
static int flow_into(struct lbr_constprop *prop, u32 idx, const struct lbr_emu *state,
		     bool *dirty)
{
	if (idx == LBR_NO_INSN)
		return 0;
	if (prop->states[idx]) {
		dirty[idx] |= lbr_emu__merge(prop->states[idx], state, MERGE_STAMP(idx));
		return 0;
	}
	prop->states[idx] = memdup(state, sizeof(*state));
	dirty[idx] = true;
	return prop->states[idx] ? 0 : -ENOMEM;
}

static int run_block(struct lbr_constprop *prop, u32 idx, bool *dirty)
{
	struct lbr_emu state = *prop->states[idx];
	struct lbr_cfg *cfg = prop->cfg;
	struct lbr_insn_inputs in;

	dirty[idx] = false;
	do {
		lbr_constprop__step(cfg, idx, &state, &in);
		lbr_cfg__for_each_edge(cfg, idx, edge) {
			if (edge.kind > LBR_EDGE_WARN && flow_into(prop, edge.to, &state, dirty))
				return -ENOMEM;
		}
		idx = lbr_cfg__next(cfg, idx);
	} while (idx != LBR_NO_INSN && !lbr_cfg__starts_block(cfg, idx));
	return flow_into(prop, idx, &state, dirty);
}

/* -E2BIG if the function is too large to analyze. Call lbr_constprop__exit() either way. */
int lbr_constprop__init(struct lbr_constprop *prop, struct lbr_cfg *cfg)
{
	struct lbr_emu entry;
	bool *dirty, again = true;
	int err = -ENOMEM;

	*prop = (struct lbr_constprop){ .cfg = cfg };
	if (cfg->nr > MAX_INSNS)
		return -E2BIG;
	prop->states = calloc(cfg->nr, sizeof(struct lbr_emu *));
	dirty = calloc(cfg->nr, sizeof(*dirty));
	lbr_emu__init(&entry);
	if (prop->states && dirty)
		err = flow_into(prop, 0, &entry, dirty);

	for (int round = 0; !err && again; round++) {
		again = false;
		for (u32 idx = 0; !err && idx < cfg->nr; idx++) {
			if (dirty[idx]) {
				err = round < MAX_ROUNDS ? run_block(prop, idx, dirty) : -E2BIG;
				again = true;
			}
		}
	}
	free(dirty);
	return err;
}

void lbr_constprop__exit(struct lbr_constprop *prop)
{
	for (u32 idx = 0; prop->states && idx < prop->cfg->nr; idx++)
		free(prop->states[idx]);
	zfree(&prop->states);
}

/* Fill @state with what holds before @idx on every path. False if @idx cannot be reached. */
bool lbr_constprop__state(const struct lbr_constprop *prop, u32 idx, struct lbr_emu *state)
{
	struct lbr_insn_inputs in;
	u32 head = idx;

	while (!lbr_cfg__starts_block(prop->cfg, head))
		head--;
	if (!prop->states[head])
		return false;
	for (*state = *prop->states[head]; head < idx; head++)
		lbr_constprop__step(prop->cfg, head, state, &in);
	return true;
}

/* The cached result for @cfg, or NULL if it is too large. The pointer lasts until the next call. */
const struct lbr_constprop *lbr_constprops__get(struct lbr_constprops *props, struct lbr_cfg *cfg)
{
	struct lbr_constprop *made;

	lbr_array__for_each(&props->all, prop) {
		if (prop->cfg == cfg)
			return prop->states ? prop : NULL;
	}
	made = lbr_array__add(&props->all);
	if (made && lbr_constprop__init(made, cfg))
		lbr_constprop__exit(made);
	return made && made->states ? made : NULL;
}

void lbr_constprops__exit(struct lbr_constprops *props)
{
	lbr_array__for_each(&props->all, prop)
		lbr_constprop__exit(prop);
	lbr_array__free(&props->all);
}
