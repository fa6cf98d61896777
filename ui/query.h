/* SPDX-License-Identifier: GPL-2.0 */
/* Lookups in a report that several views need. Nothing here prints. */
#ifndef __LBRSNAP_QUERY_H
#define __LBRSNAP_QUERY_H

#include "lbrsnap/util/explain/causes.h"

#define LBR_MAX_VIA (LBR_MAX_CHAIN + LBR_MAX_PATH_DEPTH)

bool lbr_report__is_partial(const struct lbr_report *report);
const struct lbr_inline *lbr_input__line_at(struct lbr_input *input, const struct lbr_cfg *cfg,
					    u32 idx, const char **text);
const struct lbr_func *lbr_expl__callee(const struct lbr_explanation *expl, u64 target);
const struct lbr_cfg *lbr_expl__traced_function(const struct lbr_explanation *expl);
const struct lbr_cfg *lbr_expl__main_function(const struct lbr_explanation *expl);
int lbr_expl__via(const struct lbr_explanation *expl, const char **names);
bool lbr_cfg__is_padding(const struct lbr_cfg *cfg, u32 idx);

static inline const struct lbr_inline *lbr_expl__line_of(const struct lbr_explanation *expl,
							 const struct lbr_step *step,
							 const char **text)
{
	return lbr_input__line_at(expl->input, step->cfg, step->idx, text);
}

/* The function of a return address. After a call that never returns, that is just past its end. */
static inline const struct lbr_func *lbr_input__caller(const struct lbr_input *input,
						       u64 return_addr)
{
	return lbr_text__find(&input->recording.text, return_addr - 1);
}

/* Is there a main cause, with no doubt that it made the command fail? */
static inline bool lbr_report__is_sure(const struct lbr_report *report)
{
	return report->main.cause && !report->main.trail.rival && !report->main.trail.is_unsure;
}

/*
 * Is the snapshot's task the one that it is about? Under --drops it is whichever task the
 * interrupt landed on. Otherwise only the drops of the traced tasks' own packets are recorded.
 */
static inline bool lbr_expl__knows_task(const struct lbr_explanation *expl)
{
	return expl->example.target->channel != LBR_CHANNEL_DROP ||
	       expl->input->recording.meta.has_routine;
}

static inline bool lbr_target__has_retval(const struct lbr_target *target)
{
	return target->channel != LBR_CHANNEL_EVENT && target->channel != LBR_CHANNEL_WAIT &&
	       target->returns != LBR_RETURNS_VOID;
}

/* False for a compiler's clone such as foo.isra.0, which has no BTF to attach with. */
static inline bool lbr_func__can_be_target(const struct lbr_func *func)
{
	return !strchr(func->name, '.');
}

#endif /* __LBRSNAP_QUERY_H */
