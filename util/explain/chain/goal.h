/* SPDX-License-Identifier: GPL-2.0 */
/* A call as the goal of a verdict, and the checks in one function that can lead to it. */
#ifndef __LBRSNAP_GOAL_H
#define __LBRSNAP_GOAL_H

#include "lbrsnap/util/code/check_edges.h"
#include "lbrsnap/util/explain/path/callers.h"

enum lbr_goal_kind {
	LBR_GOAL_EVENT,		/* the call was made */
	LBR_GOAL_DROP,		/* it freed a packet, for the reason @value in @reg if it has one */
	LBR_GOAL_HANDOVER,	/* it was given the error @value in @reg */
	LBR_GOAL_LOG,		/* it was made, and its caller then returned @value */
};

struct lbr_goal {
	enum lbr_goal_kind	kind;
	u32			frame;		/* in the call chain: the first caller to look at */
	s64			value;
	u8			reg;
	bool			is_sure;	/* of a log call: only this error can follow it */
	bool			is_deferred;	/* of a drop: the deciding function has returned */
	bool			is_signal;	/* of an event: the call sends a signal */
	/* Optional, for a signal: is @name the callee that sent it? */
	bool			(*is_sender)(const char *name);
	/* Optional, for a signal: is @name the callee that refused a request by returning 0? */
	bool			(*has_refused)(const char *name);
};

struct lbr_goal_checks {
	/* Set by the caller. */
	const struct lbr_text	*text;
	const struct lbr_goal	*goal;
	const struct lbr_caller	*caller;
	u8			reg;		/* at this call; LBR_NO_REG if any value will do */
	bool			is_tracepoint;

	struct lbr_check_edges	edges;
	LBR_ARRAY(u32)		value_calls;	/* calls that may have given the value */
	bool			may_differ;	/* on some path the value is no constant */
	bool			is_unsure;	/* these may only decide that something is logged */
	u8			passed_in;	/* the argument that is the value, or LBR_NO_REG */
};

int lbr_goal_checks__find(struct lbr_goal_checks *checks);
void lbr_goal_checks__exit(struct lbr_goal_checks *checks);
bool lbr_caller__is_at(const struct lbr_caller *caller, const struct lbr_cfg *cfg, u32 idx);
bool lbr_caller__may_go_via(const struct lbr_caller *caller, const struct lbr_text *text, u32 idx);

#endif /* __LBRSNAP_GOAL_H */
