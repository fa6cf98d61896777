/* SPDX-License-Identifier: GPL-2.0 */
/* The user's command, which each run finds as it would without us. */
#ifndef __LBRSNAP_COMMAND_H
#define __LBRSNAP_COMMAND_H

#include <signal.h>
#include <sys/resource.h>
#include "inputs.h"

struct lbr_command {
	const char	**argv;		/* NULL if there is none */
	bool		lacks_stdout;	/* the recording goes there, so it gets standard error */

	/* What this process was given, and has changed since. */
	sigset_t	ignored;
	struct rlimit	limits[RLIM_NLIMITS];
	int		nice;
	struct lbr_inputs inputs;

	pid_t		pid;		/* of the run under way, or 0 */
	int		gate;		/* a socket to it, while @pid is set */
	bool		has_started;
	int		status;		/* of the last run that ended, as wait() gives it */
	int		exec_error;	/* the errno with which a run failed to start, or 0 */
};

int lbr_command__init(struct lbr_command *c, const char **argv, bool lacks_stdout, bool reruns);
void lbr_command__exit(struct lbr_command *c);
int lbr_command__fork(struct lbr_command *c, struct lbr_problem *problem);
void lbr_command__start(struct lbr_command *c);
bool lbr_command__reap(struct lbr_command *c, bool wait);
void lbr_command__cancel(struct lbr_command *c);

#endif /* __LBRSNAP_COMMAND_H */
