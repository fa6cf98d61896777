/* SPDX-License-Identifier: GPL-2.0 */
/* Reports and snapshots as plain text. */
#ifndef __LBRSNAP_UI_TEXT_H
#define __LBRSNAP_UI_TEXT_H

#include "lbrsnap/ui/ending.h"
#include "lbrsnap/ui/hints.h"

void lbr_out__prepare(struct lbr_out *out);
void lbr_print__verdict(struct lbr_out *out, const struct lbr_explanation *expl);
void lbr_print__extras(struct lbr_out *out, const struct lbr_explanation *expl,
		       const struct lbr_snapshot *snap, const char *said);
void lbr_print__summary(struct lbr_out *out, const struct lbr_cause *cause,
			struct lbr_summary *summary);
void lbr_print__cause(struct lbr_out *out, const struct lbr_cause *cause, u64 total);
void lbr_print__main_cause(struct lbr_out *out, const struct lbr_cause *cause);
bool lbr_print__next_step(struct lbr_out *out, const struct lbr_explanation *expl);
int lbr_print__path(struct lbr_out *out, const struct lbr_explanation *expl);
int lbr_print__snapshot(struct lbr_out *out, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap, bool path);

/* In heading.c */
void lbr_print__damage(struct lbr_out *out, const struct lbr_report *report);
void lbr_print__heading(struct lbr_out *out, const struct lbr_report *report);
void lbr_print__novelty(struct lbr_out *out, const struct lbr_cause *cause);

/* In oneline.c */
void lbr_print__oneline(struct lbr_out *out, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap);

/* In overview.c */
void lbr_print__report(struct lbr_out *out, const struct lbr_report *report, bool all);
void lbr_print__tally(struct lbr_out *out, const struct lbr_report *report);
void lbr_print__answer(struct lbr_out *out, const struct lbr_report *report);

#endif /* __LBRSNAP_UI_TEXT_H */
