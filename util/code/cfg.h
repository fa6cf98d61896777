/* SPDX-License-Identifier: GPL-2.0 */
/* A function's instructions and the control flow between them. */
#ifndef __LBRSNAP_CFG_H
#define __LBRSNAP_CFG_H

#include "text.h"

#define LBR_NO_INSN ((u32)-1)

/* Where control goes after an instruction, with thunks seen through. */
enum lbr_flow {
	LBR_FLOW_NEXT,
	LBR_FLOW_JCC,		/* to @jump, or on */
	LBR_FLOW_JMP,		/* to @jump */
	LBR_FLOW_TABLE,		/* to any block of this function */
	LBR_FLOW_CALL,		/* @target, which is 0 for an indirect call */
	LBR_FLOW_TAIL,		/* likewise */
	LBR_FLOW_RET,
	LBR_FLOW_STOP,		/* a trap, or a call that does not return */
};

/*
 * A conditional jump out of the function jumps to an instruction of length 0,
 * with the same address, that makes the return or the tail call.
 */
struct lbr_insn {
	u64	addr;
	u64	target;
	u32	jump;
	u32	first_jumper;	/* the instructions whose @jump is this one ... */
	u32	next_jumper;	/* ... as a list */
	u8	len;
	u8	flow;
	bool	follows:1;	/* the instruction before may fall through to it */
	bool	reachable:1;	/* from the entry, in the text as it is now patched */
	bool	last:1;		/* the function can end after it, with no watched jump between */
	bool	hook:1;		/* the ftrace site */
	bool	blind:1;	/* a conditional that no probe watches */
};

struct lbr_op;

struct lbr_cfg {
	struct lbr_func	*func;
	struct lbr_func	*cold;		/* its instructions come after those of @func */
	struct lbr_insn	*insns;
	u32		nr;
	u32		nr_hot, nr_real;
	u32		*last_calls;	/* the calls and tail jumps among the last instructions */
	u32		nr_last_calls;
	bool		has_table;
	struct lbr_op	*ops;		/* see op.h */
};

struct lbr_cfg *lbr_cfg__get(const struct lbr_text *text, struct lbr_func *func);
void lbr_cfg__free(struct lbr_cfg *cfg);
u32 lbr_cfg__index(const struct lbr_cfg *cfg, u64 addr);
u32 lbr_cfg__call_before(const struct lbr_cfg *cfg, u64 return_addr);
bool lbr_cfg__starts_block(const struct lbr_cfg *cfg, u32 idx);
const struct lbr_func *lbr_cfg__part(const struct lbr_cfg *cfg, u64 addr);
const u8 *lbr_cfg__bytes(const struct lbr_cfg *cfg, u32 idx);

int lbr_func__visit_targets(const struct lbr_func *func, int (*fn)(u64 target, void *arg),
			    void *arg);

/* The instruction that @idx falls through to, or LBR_NO_INSN. */
static inline u32 lbr_cfg__next(const struct lbr_cfg *cfg, u32 idx)
{
	return idx + 1 < cfg->nr && cfg->insns[idx + 1].follows ? idx + 1 : LBR_NO_INSN;
}

#endif /* __LBRSNAP_CFG_H */
