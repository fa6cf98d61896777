/* SPDX-License-Identifier: GPL-2.0 */
/* What recordings amount to: causes, and the distinct paths that lead to each. */
#ifndef __LBRSNAP_CAUSES_H
#define __LBRSNAP_CAUSES_H

#include "../errnos.h"
#include "place.h"
#include "selection.h"

/* So that memory grows with distinct paths alone, these are the most that each keeps. */
#define LBR_MAX_SAMPLES		16
#define LBR_MAX_PROCESSES	64
#define LBR_MAX_SAMPLE_BYTES	(64 << 20)	/* in a whole report */

/* One recording. */
struct lbr_input {
	struct lbr_recording	recording;
	struct lbr_lines	lines;
	struct lbr_report	*report;
	struct hashmap		routes;		/* by three kinds of hash; see lbr_input__route() */
	struct hashmap		repeats;	/* by the kernel's key */
	u32			number;
};

/* One distinct path, with the verdict on it. */
struct lbr_route {
	struct lbr_input	*input;
	struct lbr_verdict	verdict;
	struct lbr_placed	placed;
	struct lbr_snapshot	example;	/* that the verdict's steps refer to */
	u64			shape;		/* a hash of its steps */
};

struct lbr_process {
	const struct lbr_input	*input;
	char			comm[LBR_COMM_LEN];
	u32			pid;
	u64			count;
};

/* A route's part in a cause. */
struct lbr_share {
	const struct lbr_route	*route;
	u64			count;
	LBR_ARRAY(struct lbr_snapshot) samples;	/* the first few, whole */
};

struct lbr_cause {
	const struct lbr_route	*route;		/* after sorting, the commonest */
	u64			count;
	u32			number;		/* in order of appearance */
	bool			narrowed;	/* a later cause lies in the callee it names */
	LBR_ARRAY(struct lbr_share) shares;
	LBR_ARRAY(struct lbr_process) processes;
	u64			nr_elsewhere;	/* snapshots of processes that are not listed */
	LBR_ARRAY(u64)		by_input;
	const struct lbr_selection *selection;
};

struct lbr_report {
	/* Set these first. A callback's result is as for struct lbr_recording_ops. */
	struct lbr_library	library;
	struct lbr_selection	selection;
	bool			force;
	bool			live;		/* it is being recorded, so no time limit holds */
	int			(*on_input)(struct lbr_input *input);
	/* With this, snapshots only stream past, and no causes are made. */
	int			(*on_snapshot)(const struct lbr_route *route,
					       const struct lbr_snapshot *snap);
	int			(*on_cause)(const struct lbr_cause *cause);
	void			*arg;
	struct lbr_problem	*problem;

	LBR_ARRAY(struct lbr_input *) inputs;
	LBR_ARRAY(struct lbr_route *) routes;
	LBR_ARRAY(struct lbr_cause *) causes;
	struct hashmap		cause_keys, share_keys;
	u64			nr_snapshots;	/* that were selected, with those only counted */
	u64			nr_counted;
	size_t			nr_steps, sample_bytes;
	u64			spent_ns;
	bool			limited;
	bool			more_inputs;
};

int lbr_report__init(struct lbr_report *report, struct lbr_problem *problem);
struct lbr_input *lbr_report__add_input(struct lbr_report *report, const char *name);
int lbr_report__read(struct lbr_report *report, const char *const *names, size_t nr);
void lbr_report__sort(struct lbr_report *report);
u64 lbr_cause__count_on_host(const struct lbr_cause *cause, size_t input);
u64 lbr_report__lost_by(const struct lbr_report *report, enum lbr_loss how);
u64 lbr_report__lost(const struct lbr_report *report);
void lbr_report__exit(struct lbr_report *report);

/* In routes.c */
struct lbr_route *lbr_input__route(struct lbr_input *input, const struct lbr_snapshot *snap);
void lbr_route__free(struct lbr_route *route);

static inline bool lbr_route__failed(const struct lbr_route *route)
{
	return route->example.flags & LBR_SNAP_FAILED;
}

/* Such as "EINVAL"; NULL unless the call failed. */
static inline const char *lbr_route__error(const struct lbr_route *route,
					   char buf[LBR_ERROR_NAME_LEN])
{
	return lbr_route__failed(route) ?
	       lbr_error__name(route->example.target->returns, route->example.retval, buf) : NULL;
}

#endif /* __LBRSNAP_CAUSES_H */
