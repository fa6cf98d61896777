/* SPDX-License-Identifier: GPL-2.0 */
/* Where the instructions around one site stand in the source. For place.c and operand.c. */
#ifndef __LBRSNAP_SPOT_H
#define __LBRSNAP_SPOT_H

#include "lbrsnap/util/code/patterns.h"
#include "place.h"

/* The marks that are kept of one stretch of code. Only those nearest to the check matter. */
#define LBR_MAX_MARKS	24

/* How far below a call the test of its result is looked for. */
#define LBR_NEARBY_STATEMENTS 3

/* One instruction, in the function of its inline chain that a reader would name. */
struct lbr_spot {
	struct lbr_inline	at;		/* no file if it has no line */
	const struct lbr_inlines	*chain;
	int			level;		/* of @at, in the chain */
	const struct lbr_inline	*helper;	/* that @at calls, and the code is in; or NULL */
	const struct lbr_outline *outline;
	const struct lbr_statement *statement;	/* NULL without an outline */
	bool			is_whole;	/* it stands for a statement, and no part of it */
};

/* Statements in the order in which a stretch of code begins them. */
struct lbr_marks {
	const struct lbr_statement *at[LBR_MAX_MARKS];
	int nr;
	u32 with_code;		/* a bit for each that has an instruction there */
};

/* Other statements that one instruction may stand for. Longer runs of alike checks are cut. */
#define LBR_MAX_TWINS	6

struct lbr_twins {
	struct lbr_spot	at[LBR_MAX_TWINS];
	int		nr;
	bool		first_is_likelier;	/* than the statement whose row the jump has */
	bool		nameless;	/* there may be one of which nothing is left */
};

/* A site, and what is known of the code around it. */
struct lbr_scene {
	struct lbr_lines	*lines;
	const struct lbr_site	*site;		/* points at @completed */
	struct lbr_site		completed;
	u32			compare;	/* what set the flags, or LBR_NO_INSN */
	/* The row of the instruction that made the error code. No file if it has none. */
	struct lbr_line_row		error;
	bool			error_is_own;	/* no other check leads to that instruction */
};

void lbr_scene__init(struct lbr_scene *scene, struct lbr_lines *lines, const struct lbr_site *site);
struct lbr_spot lbr_scene__locate(const struct lbr_scene *scene, u64 addr);
struct lbr_spot lbr_scene__innermost_with_result(const struct lbr_scene *scene,
						 const struct lbr_spot *spot);
void lbr_scene__marks_before(const struct lbr_scene *scene, const struct lbr_spot *spot,
			     bool past_jumps, struct lbr_marks *marks);
void lbr_scene__marks_after(const struct lbr_scene *scene, const struct lbr_spot *spot,
			    struct lbr_marks *marks);
const struct lbr_statement *lbr_scene__error_in(const struct lbr_scene *scene,
						const struct lbr_spot *spot);
const struct lbr_statement *lbr_scene__guard(const struct lbr_scene *scene,
					     const struct lbr_spot *spot);
u64 lbr_scene__static_branch(const struct lbr_scene *scene);

bool lbr_spot__is_lost(const struct lbr_spot *spot);
bool lbr_spot__is_operand(const struct lbr_spot *call);
bool lbr_spot__is_tested(const struct lbr_spot *call);
bool lbr_spot__is_assignment(const struct lbr_spot *call);
bool lbr_statement__returns_at(const struct lbr_statement *test, int line, int column);
bool lbr_marks__has(const struct lbr_marks *marks, const struct lbr_statement *statement);

/* In select.c */
bool lbr_scene__locate_select(const struct lbr_scene *scene, struct lbr_spot *spot);

/* In passing.c */
bool lbr_scene__is_copied_clean_up(const struct lbr_scene *scene, const struct lbr_spot *spot);
bool lbr_scene__skips_test_of_error(const struct lbr_scene *scene, const struct lbr_spot *spot,
				    struct lbr_spot *test);
bool lbr_scene__tests_helpers_flag(const struct lbr_scene *scene, const struct lbr_spot *spot,
				   struct lbr_spot *check);

/* In bindings.c */
bool lbr_scene__helper_holds_error(const struct lbr_scene *scene, const struct lbr_spot *call);
bool lbr_scene__receives_error(const struct lbr_scene *scene, const struct lbr_spot *call);

/* In twins.c */
void lbr_scene__find_twins(const struct lbr_scene *scene, const struct lbr_spot *spot,
			   struct lbr_twins *twins);

/* In unmarked.c */
bool lbr_scene__is_blurred(const struct lbr_scene *scene, const struct lbr_spot *spot);

/* In operand.c */
void lbr_scene__find_operand(const struct lbr_scene *scene, const struct lbr_spot *spot,
			     struct lbr_place *place);

static inline bool lbr_inline__same_copy(const struct lbr_inline *a, const struct lbr_inline *b)
{
	return a->die.addr == b->die.addr;
}

/* Another statement of the same function. */
static inline struct lbr_spot lbr_spot__move(struct lbr_spot spot,
					     const struct lbr_statement *statement)
{
	spot.statement = statement;
	spot.at.line = statement->line;
	spot.at.column = statement->column;
	spot.is_whole = true;
	return spot;
}

/* Likewise, for one that has no mark. */
static inline struct lbr_spot lbr_spot__move_to_line(struct lbr_spot spot, int line)
{
	spot.statement = NULL;
	spot.at.line = line;
	spot.at.column = 0;
	spot.is_whole = true;
	return spot;
}

static inline u64 lbr_scene__address(const struct lbr_scene *scene, u32 idx)
{
	return scene->site->cfg->insns[idx].addr;
}

static inline const struct lbr_inlines *lbr_scene__chain(const struct lbr_scene *scene, u64 addr)
{
	const struct lbr_func *part = lbr_cfg__part(scene->site->cfg, addr);

	if (!part)
		part = lbr_text__find(&scene->lines->recording->text, addr);
	return lbr_lines__at(scene->lines, part, addr);
}

static inline const struct lbr_inlines *lbr_scene__chain_at(const struct lbr_scene *scene, u32 idx)
{
	return lbr_scene__chain(scene, lbr_scene__address(scene, idx));
}

#endif /* __LBRSNAP_SPOT_H */
