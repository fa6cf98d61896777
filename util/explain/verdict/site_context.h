/* SPDX-License-Identifier: GPL-2.0 */
/* What DWARF says of the instructions around one site. */
#ifndef __LBRSNAP_SITE_CONTEXT_H
#define __LBRSNAP_SITE_CONTEXT_H

#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/code/rules.h"
#include "lines.h"
#include "verdict.h"

/* The most that are kept for one site. Only those nearest to it matter. */
#define LBR_MAX_MARKS		24
#define LBR_MAX_VARIABLES	16

/* One inline frame: a position in one of the functions that are inlined at an address. */
struct lbr_inline_frame {
	struct lbr_inline		at;	/* no file if it has no line */
	const struct lbr_inlines	*chain;
	int				level;	/* of @at, in the chain */
};

/*
 * A mark is a row of the line table with is_stmt set. gcc puts one where each statement begins, and
 * keeps it even if the statement has no code left. These are the marks that a stretch of code
 * passes, in order.
 */
struct lbr_marks {
	struct lbr_inline_frame	at[LBR_MAX_MARKS];
	int			nr;
};

struct lbr_variables {
	const char	*names[LBR_MAX_VARIABLES];
	int		nr;
	int		nr_compared;	/* the first ones are the compare's own operands */
};

struct lbr_site_context {
	struct lbr_lines	*lines;
	struct lbr_site		site;
	const struct lbr_inlines *chain;	/* of the site's instruction */
	u32			compare;	/* what set the flags, or LBR_NO_INSN */
	enum lbr_merge		merge;		/* how @compare may combine two checks */
	u32			last_own;	/* end of the check's own code, or LBR_NO_INSN */
	bool			has_marks;	/* gcc compiled it, and not clang */
	/* The row of the instruction that loads the error. No file if it has none. */
	struct lbr_inline_frame	error;
	bool			error_is_own;	/* no other check leads to that instruction */
};

void lbr_site_context__init(struct lbr_site_context *c, struct lbr_lines *lines,
			    const struct lbr_site *site);
const struct lbr_inlines *lbr_site_context__chain(const struct lbr_site_context *c, u64 addr);
void lbr_site_context__marks_before(const struct lbr_site_context *c, bool past_jumps,
				    struct lbr_marks *marks);
void lbr_site_context__marks_after(const struct lbr_site_context *c, struct lbr_marks *marks);
const struct lbr_inlines *lbr_site_context__static_branch(const struct lbr_site_context *c);
void lbr_site_context__variables(const struct lbr_site_context *c,
				 const struct lbr_inline_frame *frame,
				 struct lbr_variables *variables);
bool lbr_site_context__position(const struct lbr_site_context *c,
				const struct lbr_inline_frame *frame, u64 addr,
				struct lbr_position *position);

static inline u64 lbr_site_context__address(const struct lbr_site_context *c, u32 idx)
{
	return idx == LBR_NO_INSN ? 0 : c->site.cfg->insns[idx].addr;
}

static inline bool lbr_site_context__fires(const struct lbr_site_context *c, enum lbr_rule rule)
{
	return lbr_rule__fires(rule, c->site.cfg, c->site.idx);
}

static inline bool lbr_marks__has_line(const struct lbr_marks *marks, int line)
{
	for (int i = 0; i < marks->nr; i++) {
		if (marks->at[i].at.line == line)
			return true;
	}
	return false;
}

/* A conditional move or its like, and no jump. */
static inline bool lbr_site__is_select(const struct lbr_site *site)
{
	return site->taken < 0 && site->cfg->insns[site->idx].flow == LBR_FLOW_NEXT;
}

static inline struct lbr_inline_frame lbr_inlines__frame(const struct lbr_inlines *chain, int level)
{
	if (level >= chain->nr || chain->at[level].line < 1)
		return (struct lbr_inline_frame){ .chain = chain };
	return (struct lbr_inline_frame){ chain->at[level], chain, level };
}

/* The inlined function that @frame is calling, or NULL. */
static inline const struct lbr_inline *lbr_frame__callee(const struct lbr_inline_frame *frame)
{
	return frame->level + 1 < frame->chain->nr ? &frame->chain->at[frame->level + 1] : NULL;
}

/* Are both the same inlined instance? A function that is inlined twice has two. */
static inline bool lbr_inline__same_copy(const struct lbr_inline *a, const struct lbr_inline *b)
{
	return a->die.addr == b->die.addr;
}

#endif /* __LBRSNAP_SITE_CONTEXT_H */
