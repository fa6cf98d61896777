// SPDX-License-Identifier: GPL-2.0
/*
 * The command is forked early, so that events can be opened for it, and waits at a gate until
 * all is attached. evlist__prepare_workload() does the same, but leaves the command with what
 * perf has made of this process: another PATH and PREFIX, a blocked signal, higher limits.
 */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "lbrsnap/util/given.h"
#include "command.h"

/* The status with which perf record's child, too, reports a failed exec. */
#define EXEC_FAILED 255

/* Call this before changing any signal, limit or priority, and lbr_command__exit() in any case. */
int lbr_command__init(struct lbr_command *c, const char **argv, bool lacks_stdout, bool reruns)
{
	*c = (struct lbr_command){ .argv = argv, .lacks_stdout = lacks_stdout };
	if (!argv)
		return 0;
	if (!lbr_given__environment())
		return -ENOMEM;
	sigemptyset(&c->ignored);
	for (int signo = 1; signo < NSIG; signo++) {
		struct sigaction action;

		if (!sigaction(signo, NULL, &action) && action.sa_handler == SIG_IGN)
			sigaddset(&c->ignored, signo);
	}
	for (int i = 0; i < RLIM_NLIMITS; i++)
		getrlimit(i, &c->limits[i]);
	c->nice = getpriority(PRIO_PROCESS, 0);
	return lbr_inputs__init(&c->inputs, reruns);
}

void lbr_command__exit(struct lbr_command *c)
{
	lbr_command__cancel(c);
	lbr_inputs__exit(&c->inputs);
}

/* This returns only if the exec fails, after sending its errno to the recorder. */
static void try_exec(const struct lbr_command *c, const char *program, int gate)
{
	int error;

	execvp(program, (char **)c->argv);
	error = errno;
	send(gate, &error, sizeof(error), MSG_NOSIGNAL);
}

/* Another thread may have held a lock at the fork, so this makes only system calls. */
static __noreturn void run_child(const struct lbr_command *c, int gate)
{
	char go;

	for (int signo = 1; signo < NSIG; signo++) {
		const struct sigaction action = {
			.sa_handler = sigismember(&c->ignored, signo) == 1 ? SIG_IGN : SIG_DFL,
		};

		sigaction(signo, &action, NULL);
	}
	sigprocmask(SIG_SETMASK, lbr_given__signal_mask(), NULL);
	setpriority(PRIO_PROCESS, 0, c->nice);
	prctl(PR_SET_NAME, "perf-exec");
	if (read(gate, &go, sizeof(go)) != sizeof(go))
		_exit(0);

	lbr_inputs__hand_over(&c->inputs);
	if (c->lacks_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (int i = 0; i < RLIM_NLIMITS; i++)
		setrlimit(i, &c->limits[i]);
	environ = lbr_given__environment();
	try_exec(c, c->argv[0], gate);
	/* See lbr_command__retry_exec(). A search of PATH would bury the failure among others. */
	if (c->retries_exec && read(gate, &go, sizeof(go)) == sizeof(go))
		try_exec(c, c->path, gate);
	_exit(EXEC_FAILED);
}

int lbr_command__fork(struct lbr_command *c, struct lbr_problem *problem)
{
	int ends[2], err = 0;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return lbr_problem__set(problem, -errno, "Cannot start the command: %m.");
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_child(c, ends[1]);
	}
	if (pid < 0) {
		err = lbr_problem__set(problem, -errno, "Cannot fork the command: %m.");
		close(ends[0]);
	} else {
		c->pid = pid;
		c->gate = ends[0];
		c->has_started = false;
		c->has_retried = false;
	}
	close(ends[1]);
	return err;
}

void lbr_command__start(struct lbr_command *c)
{
	if (!c->pid)
		return;
	send(c->gate, "", 1, MSG_NOSIGNAL);
	c->has_started = true;
}

/* With c->retries_exec: has the exec just failed, so that the child waits at the gate again? */
bool lbr_command__awaits_retry(struct lbr_command *c)
{
	return c->pid && c->retries_exec && !c->has_retried &&
	       recv(c->gate, &c->exec_error, sizeof(c->exec_error), MSG_DONTWAIT) > 0;
}

/*
 * A command is traced from its exec on, so an exec that fails has gone unseen. That changed
 * nothing, and can be repeated once the caller has had the child traced.
 */
void lbr_command__retry_exec(struct lbr_command *c)
{
	c->exec_error = 0;
	c->has_retried = true;
	lbr_command__start(c);
}

/* True if the run has now ended. Then c->status says how. */
bool lbr_command__reap(struct lbr_command *c, bool wait)
{
	if (!c->pid ||
	    TEMP_FAILURE_RETRY(waitpid(c->pid, &c->status, wait ? 0 : WNOHANG)) != c->pid)
		return false;
	recv(c->gate, &c->exec_error, sizeof(c->exec_error), MSG_DONTWAIT);
	close(c->gate);
	c->pid = 0;
	return true;
}

/* Let a child that waits at the gate exit. One that never started leaves c->status as it is. */
void lbr_command__cancel(struct lbr_command *c)
{
	int status = c->status;

	if (!c->pid)
		return;
	shutdown(c->gate, SHUT_WR);
	if (c->has_started)
		return;
	lbr_command__reap(c, true);
	c->status = status;
}
