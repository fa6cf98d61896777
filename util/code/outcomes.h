/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a function can still end, from a given instruction and state. A query names a goal, such as
 * "returns -EINVAL" or "makes this call", and the answer is a mask of LBR_GIVES_* bits, one for
 * each kind of end that some path has.
 */
#ifndef __LBRSNAP_OUTCOMES_H
#define __LBRSNAP_OUTCOMES_H

#include "cfg.h"
#include "lbrsnap/util/arch/x86/emulator.h"

/* A value that the walk produces has this plus the instruction's index as its def. */
#define LBR_WALK_STAMP (1 << 24)
/* A def that no instruction has. Give it to a value to follow that value; see @follow. */
#define LBR_DEF_FOLLOWED (LBR_WALK_STAMP - 1)

/* Bits of a mask of outcomes. */
enum lbr_outcome_bit {
	LBR_GIVES_GOAL		= 1 << 0,
	LBR_GIVES_FAILURE	= 1 << 1,	/* another error, or another reason to drop */
	LBR_GIVES_OTHER		= 1 << 2,	/* success, or any result that is no known errno */
	LBR_GIVES_PERHAPS	= 1 << 3,	/* the goal's call, with an unknown value */
	LBR_GIVES_UNKNOWN	= 1 << 4,	/* an end that cannot be followed */
	LBR_GIVES_UP		= 1 << 5,	/* the walk gave up: too many paths */
	/* These bits qualify the ones above. */
	LBR_GIVES_VARIABLE	= 1 << 6,	/* with _OTHER: the result is no constant */
	LBR_GIVES_OLDER		= 1 << 7,	/* with _OTHER: it is older than the walk */
	LBR_GIVES_FOLLOWED	= 1 << 8,	/* the result has the query's @follow as def */
	LBR_GIVES_WATCHED	= 1 << 9,	/* a path passes the query's @watch */
};

/* The bits from here up hash the errno or drop reason of an LBR_GIVES_FAILURE. */
#define LBR_FIRST_FAILURE_BIT	16
#define LBR_FAILURE_BITS	(~0ULL << LBR_FIRST_FAILURE_BIT)

/* Evidence that the goal can be avoided, and the lack of evidence either way. */
#define LBR_GIVES_DIFFERENT	(LBR_GIVES_FAILURE | LBR_GIVES_OTHER)
#define LBR_GIVES_NO_ANSWER	(LBR_GIVES_UP | LBR_GIVES_UNKNOWN)

/* For one conditional or select: the direction that a query holds it to, and whether it was met. */
enum lbr_hold {
	LBR_HOLD_FALSE		= 1 << 0,	/* go this way, unless constants forbid it */
	LBR_HOLD_TRUE		= 1 << 1,
	LBR_HOLD_REACHED	= 1 << 2,	/* set by the walk */
};

/* The goal is to return @value, unless there is an @end_at. */
struct lbr_outcome_query {
	const struct lbr_text *text;
	u64	value;
	u8	size;
	/* For a call as the goal: the outcome if a path ends at @idx, or 0 to go on. */
	u64	(*end_at)(const struct lbr_outcome_query *query, u32 idx,
			  const struct lbr_emu *state);
	u8	reg;		/* the register that passes @value to that call, or LBR_NO_REG */

	bool	made;		/* the state has @value already, so a result may be a copy of it */
	u64	enough;		/* stop at the first of these outcomes */
	u32	watch;		/* an instruction, or LBR_NO_INSN */
	s32	follow;		/* a def: drop the paths that lose it. Or LBR_DEF_NONE */
	/* If its size is not 0, the function stores its result in this memory. */
	struct lbr_slot result_in;
	u8	*holds;		/* enum lbr_hold for each instruction, or NULL */
};

/* A loader is the instruction that produces the goal's value, such as "mov $-22, %eax". */
#define LBR_SEVERAL_LOADERS LBR_NO_INSN

/* A conditional jump, a select or a jump table, with the constants that are known there. */
struct lbr_outcome_node {
	u64	outcomes;
	u32	idx;
	u32	compare;	/* the instruction that set the flags, or LBR_NO_INSN */
	u32	loader;		/* as in struct lbr_outcome_edge */
	u32	first_edge, nr_edges;
	/* Which registers (and one bit for all memory) hold the goal's value, and any errno. */
	u32	holds_goal, holds_errno;
	u32	goal_loader;	/* the loader of the goal's value that is held, or 0 */
	bool	keeps_goal, meets_watch;	/* as in struct lbr_outcome_edge */
	bool	follows_load;	/* the goal's value was loaded since the previous node */
	bool	tests_result, tests_argument;
};

/* The instructions from one direction of a node up to the next node, or to the end of a path. */
struct lbr_outcome_edge {
	u64	outcomes;
	u32	from, to;	/* nodes; @to is LBR_NO_INSN at the end of a path */
	u32	loader;		/* of the value that reaches the goal, or 0 */
	s8	taken;		/* -1 unless @from is a conditional jump */
	bool	is_resumed;	/* it starts after a call that ended another edge */
	bool	loads_goal;
	bool	keeps_goal;	/* the goal can be reached without loading its value anew */
	bool	meets_watch;	/* the query's watched instruction can be reached */
};

struct lbr_outcome_graph {
	LBR_ARRAY(struct lbr_outcome_node) nodes;	/* the entry first */
	LBR_ARRAY(struct lbr_outcome_edge) edges;
};

u64 lbr_outcomes__from(struct lbr_cfg *cfg, u32 idx, const struct lbr_emu *state,
		       const struct lbr_outcome_query *query);
u64 lbr_outcome_graph__init(struct lbr_outcome_graph *graph, struct lbr_cfg *cfg,
			    const struct lbr_outcome_query *query);
void lbr_outcome_graph__exit(struct lbr_outcome_graph *graph);

static inline struct lbr_outcome_query lbr_outcome_query__returns(const struct lbr_text *text,
								  u64 value, u8 size)
{
	return (struct lbr_outcome_query){
		.text = text, .value = value, .size = size, .reg = LBR_REG_RESULT,
		.watch = LBR_NO_INSN, .follow = LBR_DEF_NONE,
	};
}

/* The outcome for a failure other than the goal. @number is its errno or drop reason. */
static inline u64 lbr_outcome__failure(u32 number)
{
	return LBR_GIVES_FAILURE |
	       1ULL << (LBR_FIRST_FAILURE_BIT + number % (64 - LBR_FIRST_FAILURE_BIT));
}

#endif /* __LBRSNAP_OUTCOMES_H */
