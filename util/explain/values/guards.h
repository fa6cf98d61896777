/* SPDX-License-Identifier: GPL-2.0 */
/* Guards: the earlier tests that led to a failing check, or to a helper's result. */
#ifndef __LBRSNAP_GUARDS_H
#define __LBRSNAP_GUARDS_H

#include "arg_replay.h"

enum lbr_certainty {
	LBR_CERTAINLY_NOT,
	LBR_POSSIBLY,
	LBR_CERTAINLY,
};

/* What is known of the paths from a function's entry to one of its checks. */
struct lbr_check_paths {
	const struct lbr_site	*site;
	const struct lbr_step	*steps;		/* of the path, or NULL */
	s32			step;		/* of the check in @steps */
	struct lbr_arg_replay	replay;		/* with the call's arguments, if they are known */
	struct lbr_known	state;
};

bool lbr_check_paths__can_fail(struct lbr_check_paths *p);
enum lbr_certainty lbr_check_paths__took(struct lbr_check_paths *p, u32 idx, s8 taken);
s64 lbr_check_paths__stack_param(struct lbr_check_paths *p, u32 idx, s64 offset);
bool lbr_site__is_guarded_by(const struct lbr_site *site, const struct lbr_text *text, u32 idx,
			     bool taken);
enum lbr_certainty lbr_helper__needs(const struct lbr_text *text, struct lbr_cfg *helper,
				     bool is_yes, u32 idx, s8 taken);

#endif /* __LBRSNAP_GUARDS_H */
