/* SPDX-License-Identifier: GPL-2.0 */
/* Starts the user's command, with the environment that it would have had without perf. */
#ifndef __LBRSNAP_COMMAND_H
#define __LBRSNAP_COMMAND_H

#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include "inputs.h"

struct lbr_command {
	const char	**argv;		/* NULL if there is none */
	bool		lacks_stdout;	/* with '-o -' its output goes to standard error */
	bool		retries_exec;	/* a failed exec is repeated, to be traced */
	char		path[PATH_MAX];	/* of the program, for that second try */

	/* What this process started with, and has changed since. */
	sigset_t	ignored;
	struct rlimit	limits[RLIM_NLIMITS];
	int		nice;
	struct lbr_inputs inputs;

	pid_t		pid;		/* of the run under way, or 0 */
	int		gate;		/* while @pid is set: the socket that it waits on */
	bool		has_started, has_retried;
	int		status;		/* of the last run that ended, as wait() gives it */
	int		exec_error;	/* the errno with which a run failed to start, or 0 */
};

int lbr_command__init(struct lbr_command *c, const char **argv, bool lacks_stdout, bool reruns);
void lbr_command__exit(struct lbr_command *c);
int lbr_command__fork(struct lbr_command *c, struct lbr_problem *problem);
void lbr_command__start(struct lbr_command *c);
bool lbr_command__awaits_retry(struct lbr_command *c);
void lbr_command__retry_exec(struct lbr_command *c);
bool lbr_command__reap(struct lbr_command *c, bool wait);
void lbr_command__cancel(struct lbr_command *c);

#endif /* __LBRSNAP_COMMAND_H */
