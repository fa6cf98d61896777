/* SPDX-License-Identifier: GPL-2.0 */
/* From a delivery down to the check, through the snapshots that deep tracing took in its call. */
#ifndef __LBRSNAP_CHAIN_H
#define __LBRSNAP_CHAIN_H

#include "lbrsnap/util/explain/verdict/verdict.h"
#include "lbrsnap/util/recording/recording.h"

/* Log messages of one failure. The first say what was wrong, and later ones only who gave up. */
#define LBR_MAX_MESSAGES 3

/* How it is known that a link's error went to the link above. */
enum lbr_join {
	LBR_JOIN_RECORDED,	/* the caller's branches show it returning that result */
	LBR_JOIN_INFERRED,	/* those are lost, but the call chains and the code agree */
	LBR_JOIN_MEMORY,	/* it is the same error, but it was not simply returned */
	LBR_JOIN_TESTED,	/* the check tested it, and then made an error of its own */
};

/* A function that returned an error, between the origin and the delivery. */
struct lbr_chain_link {
	const struct lbr_snapshot *snap;
	enum lbr_join		join;
};

struct lbr_error_chain {
	LBR_ARRAY(struct lbr_chain_link) links;		/* from the delivery downwards */
	/* The snapshot whose branches and call chain the verdict's path refers to. */
	const struct lbr_snapshot *evidence;
	/* The snapshot of the function that made the error. A rerun would probe that function. */
	const struct lbr_snapshot *origin;
	LBR_ARRAY(char *)	messages;
	/* A function that could have made the error, and whose hook the governor had dropped. */
	const struct lbr_func	*dropped;
};

int lbr_error_chain__find(struct lbr_error_chain *chain, struct lbr_verdict *verdict,
			  const struct lbr_recording *rec, const struct lbr_snapshot *snap);
void lbr_error_chain__exit(struct lbr_error_chain *chain);

#endif /* __LBRSNAP_CHAIN_H */
