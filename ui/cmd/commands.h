/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands. Each returns 0 or a negative errno. */
#ifndef __LBRSNAP_COMMANDS_H
#define __LBRSNAP_COMMANDS_H

#include "lbrsnap/util/capture/capture.h"
#include "lbrsnap/util/explain/baseline.h"

/* The options of a subcommand that shows a report, and that report. */
struct lbr_view {
	struct lbr_strings	inputs;
	struct lbr_report	report;		/* its first fields are options too */
	const char		*good_run;	/* the file name of --baseline */
	struct lbr_baseline	baseline;
	bool			stdio, tui, json;
	bool			path, diff, dot, oneline;
	bool			all;		/* show routine failures in full */
	/* State of the TUI while the files are read. */
	bool			previews;	/* show the causes found so far */
	u64			next_redraw;
};

int lbr_view__report(struct lbr_view *view, struct lbr_problem *problem);
int lbr_view__script(struct lbr_view *view, struct lbr_problem *problem);
int lbr_view__annotate(struct lbr_view *view, struct lbr_problem *problem);
int lbr_view__why(struct lbr_view *view, const struct lbr_options *opts,
		  struct lbr_exit_status *ending, struct lbr_problem *problem);
int lbr_cmd__record(const struct lbr_options *opts, struct lbr_exit_status *ending,
		    struct lbr_problem *problem);
int lbr_cmd__list(const struct lbr_options *opts, struct lbr_problem *problem);
int lbr_cmd__check(struct lbr_problem *problem);
extern const struct lbr_observer lbr_cmd__observer;

int lbr_view__hint(struct lbr_input *input);
void lbr_view__exit(struct lbr_view *view);
void lbr_problem__print(const struct lbr_problem *problem, int err);

#endif /* __LBRSNAP_COMMANDS_H */
