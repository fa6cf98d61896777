/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control-flow graph (cfg) of one function: an array of its instructions, and the edges
 * between them. All the analysis names an instruction by its index in that array, "idx".
 */
#ifndef __LBRSNAP_CFG_H
#define __LBRSNAP_CFG_H

#include "lbrsnap/util/arch/arch.h"
#include "lbrsnap/util/array.h"
#include "text.h"

#define LBR_NO_INSN ((u32)-1)

struct lbr_error_sites;
struct lbr_reach;

/*
 * One instruction. A conditional jump out of the function, such as "jne other_function", is split
 * in two, so that no instruction is both a conditional jump and an exit: the jump leads to a stub
 * of length 0, at the same address, which makes the tail call or the return.
 */
struct lbr_insn {
	u64	addr;
	u64	target;		/* of a direct branch, or 0 */
	u32	jump;		/* the index of a jump's target, or LBR_NO_INSN */
	u32	fixup;		/* where a fault in this instruction leads, or LBR_NO_INSN */
	u32	first_jumper;	/* head of the list of instructions that jump here */
	u32	next_jumper;	/* next in the list of @jump's jumpers */
	/* The first of the straight run that ends here, which has no call and no other entry. */
	u32	top_of_run;
	u8	len;
	u8	flow;		/* enum lbr_flow */
	bool	follows:1;	/* the instruction before may fall through to it */
	bool	reachable:1;	/* from the entry, in the text as it is now patched */
	bool	near_exit:1;	/* it can reach an exit with no recorded jump */
	bool	has_silent_jumper:1;	/* a jump that is not recorded leads here */
	bool	hook:1;		/* the ftrace site */
	bool	unprobed:1;	/* a conditional jump that no probe watches */
	bool	warns:1;	/* the trap of a WARN(), after which the kernel goes on */
	bool	may_warn:1;	/* a BUG() or a WARN(): the bug table was not saved */
	bool	is_fixup:1;	/* the kernel goes on here after a fault */
	bool	is_case:1;	/* a saved jump table leads here */
	bool	is_unread_table:1;	/* it jumps through a table that was not saved */
};

enum lbr_edge_kind {
	LBR_EDGE_FALL,
	LBR_EDGE_WARN,		/* on to the next instruction, after the trap's handler */
	LBR_EDGE_TAKEN,
	LBR_EDGE_FIXUP,
	LBR_EDGE_TABLE,
	LBR_EDGE_UNREAD_TABLE,	/* a possible target of a jump table that was not saved */
};

struct lbr_cfg_edge {
	u32	to;
	u8	kind;
	u32	cursor;		/* for lbr_cfg__next_edge() */
};

/* One entry of a jump table. */
struct lbr_case_edge {
	u32	from, to;
};

/* A call or tail jump that is near_exit, so the function's newest branch may be in its callee. */
struct lbr_last_call {
	u32	idx;
	bool	is_tail;
	bool	is_direct;
	/* The path search caches its look-up of a direct call's callee here. */
	bool	is_tracing;
	struct lbr_cfg *callee;		/* NULL without its code */
	u64	found_at;		/* the text's nr_changes at the look-up, or 0 */
};

struct lbr_cfg {
	struct lbr_func	*func;
	struct lbr_func	*cold;		/* the .cold part, or NULL */
	struct lbr_insn	*insns;
	u32		nr;
	/* @func's instructions end at @nr_hot, and @cold's at @nr_real. Stubs follow, up to @nr. */
	u32		nr_hot, nr_real;
	LBR_ARRAY(struct lbr_last_call) last_calls;
	u32		*exits;		/* the returns and tail jumps */
	u32		nr_exits;
	LBR_ARRAY(struct lbr_case_edge) cases;
	bool		has_unread_table;
	bool		*base_reach;	/* cache for path/prune.c, or NULL */
	struct lbr_reach *reach;	/* of the path search that is under way, or NULL */
	struct lbr_error_sites *error_sites;	/* cache for error_sites.c, a list */
	u16		*live;		/* cache for liveness.c, or NULL */
	struct lbr_op	*ops;		/* decoded on first use */
};

struct lbr_cfg *lbr_cfg__get(const struct lbr_text *text, struct lbr_func *func);
void lbr_cfg__free(struct lbr_cfg *cfg);
struct lbr_func *lbr_text__owner(const struct lbr_text *text, u64 addr);
u32 lbr_cfg__index(const struct lbr_cfg *cfg, u64 addr);
u32 lbr_cfg__call_before(const struct lbr_cfg *cfg, u64 return_addr);
bool lbr_cfg__is_nop(struct lbr_cfg *cfg, u32 idx);
bool lbr_cfg__is_orphan(struct lbr_cfg *cfg, u32 idx);
const u8 *lbr_cfg__bytes(const struct lbr_cfg *cfg, u32 idx);

const struct lbr_op *lbr_cfg__decode_op(struct lbr_cfg *cfg, u32 idx);
struct lbr_machine_insn lbr_cfg__machine_insn(struct lbr_cfg *cfg, u32 idx);
u8 lbr_cfg__condition(const struct lbr_cfg *cfg, u32 idx);
u64 lbr_cfg__disassemble(const struct lbr_cfg *cfg, u32 idx, char *buf, size_t size);
int lbr_func__visit_targets(const struct lbr_func *func, int (*fn)(u64 target, void *arg),
			    void *arg);

/* In edges.c */
bool lbr_cfg__next_edge(const struct lbr_cfg *cfg, u32 idx, struct lbr_cfg_edge *edge);
unsigned long *lbr_cfg__reach(const struct lbr_cfg *cfg, u32 from, u32 without);
unsigned long *lbr_cfg__reach_back(const struct lbr_cfg *cfg, u32 to);
bool lbr_cfg__reaches(const struct lbr_cfg *cfg, u32 from, u32 to);
bool lbr_cfg__dominates(const struct lbr_cfg *cfg, u32 by, u32 idx);

#define lbr_cfg__for_each_edge(cfg, idx, edge) \
	for (struct lbr_cfg_edge edge = {}; lbr_cfg__next_edge(cfg, idx, &edge);)

/* The symbol that holds @addr: the function itself, its .cold part, or NULL. */
static inline const struct lbr_func *lbr_cfg__part(const struct lbr_cfg *cfg, u64 addr)
{
	if (lbr_func__has(cfg->func, addr))
		return cfg->func;
	return cfg->cold && lbr_func__has(cfg->cold, addr) ? cfg->cold : NULL;
}

/* The operands of the instruction at @idx, decoded on first use. Never NULL. */
static inline const struct lbr_op *lbr_cfg__op(struct lbr_cfg *cfg, u32 idx)
{
	if (cfg->ops && lbr_op__is_decoded(&cfg->ops[idx]))
		return &cfg->ops[idx];
	return lbr_cfg__decode_op(cfg, idx);
}

static inline bool lbr_cfg__starts_block(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return !insn->follows || insn->first_jumper != LBR_NO_INSN || insn->is_fixup ||
	       insn->is_case || insn[-1].flow == LBR_FLOW_JCC;
}

/* The kernel refuses kprobe events in a function that has no ftrace site. */
static inline bool lbr_cfg__has_ftrace_site(const struct lbr_cfg *cfg)
{
	return cfg->insns[0].hook || (cfg->nr > 1 && cfg->insns[1].hook);
}

/* Can a jump table lead to @idx? */
static inline bool lbr_cfg__may_be_case(const struct lbr_cfg *cfg, u32 idx)
{
	return cfg->insns[idx].is_case ||
	       (cfg->has_unread_table && lbr_cfg__starts_block(cfg, idx));
}

/* The instruction that @idx falls through to, or LBR_NO_INSN. */
static inline u32 lbr_cfg__next(const struct lbr_cfg *cfg, u32 idx)
{
	return idx + 1 < cfg->nr && cfg->insns[idx + 1].follows ? idx + 1 : LBR_NO_INSN;
}

#endif /* __LBRSNAP_CFG_H */
