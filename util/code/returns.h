/* SPDX-License-Identifier: GPL-2.0 */
/* What can a function still return, from a given instruction and state? */
#ifndef __LBRSNAP_RETURNS_H
#define __LBRSNAP_RETURNS_H

#include "emulator.h"

/* Stamps from here up belong to a return analysis: this plus the instruction's index. */
#define LBR_RETURNS_STAMP (1 << 24)

enum lbr_answer {
	LBR_GIVES_SAME		= 1 << 0,	/* the value asked about */
	LBR_GIVES_ERROR		= 1 << 1,	/* another constant error */
	LBR_GIVES_OTHER		= 1 << 2,	/* success, or a result that is made anew */
	LBR_GIVES_FOLLOWED	= 1 << 3,	/* the very value that is followed */
	LBR_GIVES_WATCHED	= 1 << 4,	/* it passes the watched instruction */
	LBR_GIVES_UP		= 1 << 5,	/* too many paths to tell */
	LBR_GIVES_UNKNOWN	= 1 << 6,	/* a result that may or may not be the value */
	LBR_GIVES_VARIABLE	= 1 << 7,	/* with LBR_GIVES_OTHER: that is no constant */
	LBR_GIVES_OLDER		= 1 << 8,	/* with LBR_GIVES_OTHER: it was there already */
};

/* Evidence that the value can be avoided, and the lack of evidence either way. */
#define LBR_GIVES_DIFFERENT	(LBR_GIVES_ERROR | LBR_GIVES_OTHER)
#define LBR_GIVES_NO_ANSWER	(LBR_GIVES_UP | LBR_GIVES_UNKNOWN)

/* What a query says, and learns, about one conditional or select. */
enum lbr_hold {
	LBR_HOLD_FALSE		= 1 << 0,	/* it goes this way, unless constants forbid that */
	LBR_HOLD_TRUE		= 1 << 1,
	LBR_HOLD_REACHED	= 1 << 2,	/* set by the analysis */
};

struct lbr_returns_query {
	u64	value;
	u8	size;
	bool	made;		/* the value is in the state, so a result may be a copy of it */
	u32	enough;		/* stop at the first of these answers */
	u32	watch;		/* an instruction, or LBR_NO_INSN */
	s32	follow;		/* an origin: give up on paths that lose it. Or LBR_ORIGIN_NONE */
	/* If it has a size, the function leaves its result there and not in a register. */
	struct lbr_slot result_in;
	u8	*holds;		/* enum lbr_hold for each instruction, or NULL */
};

u32 lbr_returns__analyze(struct lbr_cfg *cfg, u32 idx, const struct lbr_emu *state,
			 const struct lbr_returns_query *query);

#endif /* __LBRSNAP_RETURNS_H */
