/* SPDX-License-Identifier: GPL-2.0 */
/* Evaluates a variable of the source, or a member that is reached through one, by DWARF. */
#ifndef __LBRSNAP_VARIABLE_H
#define __LBRSNAP_VARIABLE_H

#include "lbrsnap/util/explain/verdict/lines.h"
#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/arch/x86/known_bytes.h"

/* The registers and memory before the instruction at @addr, as far as they are known. */
struct lbr_eval_ctx {
	struct lbr_lines		*lines;
	const struct lbr_func		*func;
	u64				addr;
	const struct lbr_known		*state;
	struct lbr_world		*world;
	struct lbr_word			entry_regs[LBR_NR_REGS];
	/* The stack pointer before the call is this far above the present one; 0 if not known. */
	u64				frame_size;
};

struct lbr_scalar {
	struct lbr_word	word;
	u8		size;
	bool		is_known, is_signed, is_pointer;
	bool		is_copy;	/* an unchanged copy of what word.name stands for */
	Dwarf_Die	type;
	const char	*label;		/* its enumerator, or NULL */
};

void lbr_scalar__set(struct lbr_scalar *value, u64 num);
bool lbr_eval_ctx__evaluate(const struct lbr_eval_ctx *at, const struct lbr_inline *scope,
			    const char *expression, struct lbr_scalar *value);

/* The sum @word + @offset. They are kept apart so that an unknown word keeps its name. */
struct lbr_term {
	struct lbr_word	word;
	u64		offset;
};

/* Where the bytes of an object are. */
struct lbr_location {
	struct lbr_term	term;
	bool		in_memory;	/* @term is their address; otherwise it is their value */
};

/* In location.c */
bool lbr_eval_ctx__locate(const struct lbr_eval_ctx *at, Dwarf_Die *variable, u64 offset, u8 size,
			  struct lbr_location *location);
const struct lbr_inlines *lbr_eval_ctx__inlines(const struct lbr_eval_ctx *at);

#endif /* __LBRSNAP_VARIABLE_H */
