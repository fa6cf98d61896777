/* SPDX-License-Identifier: GPL-2.0 */
/* The phrases that every view shares. Each adds to the current line and does not end it. */
#ifndef __LBRSNAP_UI_FORMAT_H
#define __LBRSNAP_UI_FORMAT_H

#include "query.h"
#include "out.h"

/* The buffer size for lbr_cfg__disassemble(), and the width to which it pads a mnemonic. */
#define LBR_INSN_TEXT_LEN	160
#define LBR_MNEMONIC_WIDTH	7

void lbr_say__address(struct lbr_out *out, const struct lbr_func *func, u64 addr);
void lbr_say__jump_target(struct lbr_out *out, const struct lbr_input *input,
			  const struct lbr_cfg *cfg, u64 target);
void lbr_say__instruction(struct lbr_out *out, const struct lbr_input *input,
			  const struct lbr_cfg *cfg, u32 idx);
void lbr_say__function(struct lbr_out *out, const char *symbol);
void lbr_say__place(struct lbr_out *out, const struct lbr_place *place);
void lbr_say__step(struct lbr_out *out, const struct lbr_explanation *expl,
		   const struct lbr_step *step);
void lbr_say__inlines(struct lbr_out *out, const struct lbr_inlines *chain);
void lbr_say__target(struct lbr_out *out, const struct lbr_target *target);
void lbr_say__event(struct lbr_out *out, const struct lbr_explanation *expl);
void lbr_say__count(struct lbr_out *out, u64 count, const char *noun);
void lbr_say__processes(struct lbr_out *out, const struct lbr_cause *cause);
void lbr_say__thread(struct lbr_out *out, const struct lbr_snapshot *snap);
void lbr_say__time(struct lbr_out *out, const struct lbr_snapshot *snap);
void lbr_say__span(struct lbr_out *out, u64 nanoseconds);
void lbr_say__duration(struct lbr_out *out, const struct lbr_snapshot *snap);
const char *lbr_cut__name(enum lbr_cut cut);

#define LBR_LEGEND "* recorded, - inferred from the code, ? may have run, > decided"

/* The mark of a step of a path, as LBR_LEGEND explains it. */
static inline char lbr_step_mark(bool certain, bool recorded)
{
	if (!certain)
		return '?';
	return recorded ? '*' : '-';
}

#endif /* __LBRSNAP_UI_FORMAT_H */
