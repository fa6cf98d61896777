/* SPDX-License-Identifier: GPL-2.0 */
/* What can still become of a function, from a given instruction and state. */
#ifndef __LBRSNAP_OUTCOMES_H
#define __LBRSNAP_OUTCOMES_H

#include "cfg.h"
#include "lbrsnap/util/arch/x86/emulator.h"

/* Stamps from here up belong to a walk: this plus the instruction's index. */
#define LBR_WALK_STAMP (1 << 24)
/* An origin that no instruction has, for a value that a query is to follow. */
#define LBR_DEF_FOLLOWED (LBR_WALK_STAMP - 1)

/* Bits of a mask of outcomes. */
enum lbr_outcome_bit {
	LBR_GIVES_GOAL		= 1 << 0,
	LBR_GIVES_FAILURE	= 1 << 1,	/* another error, or another reason to drop */
	LBR_GIVES_OTHER		= 1 << 2,	/* success, or a result that is made anew */
	LBR_GIVES_PERHAPS	= 1 << 3,	/* the goal's call, with an unknown value */
	LBR_GIVES_UNKNOWN	= 1 << 4,	/* an end that cannot be followed */
	LBR_GIVES_UP		= 1 << 5,	/* too many ways to tell */
	/* These say more about the ones above. */
	LBR_GIVES_VARIABLE	= 1 << 6,	/* with LBR_GIVES_OTHER: that is no constant */
	LBR_GIVES_OLDER		= 1 << 7,	/* with LBR_GIVES_OTHER: it was there already */
	LBR_GIVES_FOLLOWED	= 1 << 8,	/* the very value that is followed */
	LBR_GIVES_WATCHED	= 1 << 9,	/* it passes the watched instruction */
};

/* Each higher bit comes with LBR_GIVES_FAILURE, and tells one failure from most others. */
#define LBR_FIRST_FAILURE_BIT	16
#define LBR_FAILURE_BITS	(~0ULL << LBR_FIRST_FAILURE_BIT)

/* Evidence that the goal can be avoided, and the lack of evidence either way. */
#define LBR_GIVES_DIFFERENT	(LBR_GIVES_FAILURE | LBR_GIVES_OTHER)
#define LBR_GIVES_NO_ANSWER	(LBR_GIVES_UP | LBR_GIVES_UNKNOWN)

/* What a query says, and learns, about one conditional or select. */
enum lbr_hold {
	LBR_HOLD_FALSE		= 1 << 0,	/* it goes this way, unless constants forbid that */
	LBR_HOLD_TRUE		= 1 << 1,
	LBR_HOLD_REACHED	= 1 << 2,	/* set by the walk */
};

/* The goal is to return @value, unless there is an @end_at. */
struct lbr_outcome_query {
	const struct lbr_text *text;
	u64	value;
	u8	size;
	/* For a call as the goal: what the instruction at @idx amounts to, or 0 to go on. */
	u64	(*end_at)(const struct lbr_outcome_query *query, u32 idx,
			  const struct lbr_emu *state);
	u8	reg;		/* in which that call is given @value, or LBR_NO_REG */

	bool	made;		/* the value is in the state, so a result may be a copy of it */
	u64	enough;		/* stop at the first of these outcomes */
	u32	watch;		/* an instruction, or LBR_NO_INSN */
	s32	follow;		/* an origin: give up on ways that lose it. Or LBR_DEF_NONE */
	/* If it has a size, the function leaves its result there and not in a register. */
	struct lbr_slot result_in;
	u8	*holds;		/* enum lbr_hold for each instruction, or NULL */
};

/* More than one instruction loads the goal's value. */
#define LBR_SEVERAL_LOADERS LBR_NO_INSN

/* A node: a conditional, a select or a jump table, with certain constants in hand. */
struct lbr_outcome_node {
	u64	outcomes;
	u32	idx;
	u32	compare;	/* the instruction that set the flags, or LBR_NO_INSN */
	u32	loader;		/* as of a side */
	u32	first_edge, nr_edges;
	/* A bit for each register, and one for all memory, that holds the value; or any errno. */
	u32	holds_goal, holds_errno;
	u32	goal_loader;	/* the loader of the value that is in hand, or 0 */
	bool	keeps_goal, meets_watch;	/* as of a side */
	bool	follows_load;	/* the value was loaded since the last choice */
	bool	tests_result, tests_argument;
};

/* An edge: what runs from one side of a choice up to the next choice, or to an end. */
struct lbr_outcome_edge {
	u64	outcomes;
	u32	from, to;	/* choices; @to is LBR_NO_INSN at an end */
	u32	loader;		/* that loads the value which reaches the goal, or 0 */
	s8	taken;
	bool	is_resumed;	/* it begins after a call that ended another side */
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

static inline u64 lbr_outcome__failure(u32 number)
{
	return LBR_GIVES_FAILURE |
	       1ULL << (LBR_FIRST_FAILURE_BIT + number % (64 - LBR_FIRST_FAILURE_BIT));
}

#endif /* __LBRSNAP_OUTCOMES_H */
