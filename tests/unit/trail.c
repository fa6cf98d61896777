// SPDX-License-Identifier: GPL-2.0
/* The trail from a command's status to its reason, over made-up processes. */
#include <signal.h>
#include <sys/wait.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "lbrsnap/util/explain/causes.h"
#include "unit.h"

#define MAX_FAILURES	8
#define EXIT(code)	W_EXITCODE(code, 0)

enum { SHELL = 10, FIRST, SECOND, DAEMON };

/* Each step takes a second, and each failure is a cause of its own. */
struct scenario {
	struct lbr_failure	failures[MAX_FAILURES];
	struct lbr_target	targets[MAX_FAILURES];
	struct lbr_cause	causes[MAX_FAILURES];
	struct lbr_explanation	expl;
	size_t			nr;
	struct lbr_tasks	tasks;
	struct lbr_trail	trail;
	u64			now;
};

static void happen(struct scenario *s, enum lbrsnap_task_event_kind kind, u32 pid, u32 other,
		   int status)
{
	const struct lbr_task_event event = {
		.time = s->now += NSEC_PER_SEC, .kind = kind, .pid = pid, .tid = pid,
		.other = other, .status = status,
	};

	expect(!lbr_tasks__add(&s->tasks, &event));
}

static void begin(struct scenario *s)
{
	*s = (struct scenario){};
	happen(s, LBRSNAP_STARTED, SHELL, 0, 0);
}

static struct lbr_failure *meet(struct scenario *s, u32 pid, enum lbr_channel channel)
{
	size_t i = s->nr++;

	s->now += NSEC_PER_SEC;
	s->targets[i].channel = channel;
	s->failures[i] = (struct lbr_failure){
		.cause = &s->causes[i], .expl = &s->expl, .met_at = s->now,
		.snapshot = { .target = &s->targets[i], .pid = pid, .tid = pid, .time = s->now },
	};
	return &s->failures[i];
}

/* With @is_named, the process then complains in that error's words. */
static struct lbr_failure *fail(struct scenario *s, u32 pid, const char *syscall, int error,
				bool is_named)
{
	struct lbr_failure *failure = meet(s, pid, LBR_CHANNEL_RETURN);

	s->targets[s->nr - 1].syscall = (char *)syscall;
	failure->snapshot.retval = -error;
	failure->evidence = LBR_EVIDENCE_COMPLAINT | (is_named ? LBR_EVIDENCE_ERRNO : 0);
	failure->named_at = is_named ? s->now : 0;
	return failure;
}

static struct lbr_failure *send_signal(struct scenario *s, u32 pid, int signo, u32 sender)
{
	struct lbr_failure *signal = meet(s, pid, LBR_CHANNEL_SIGNAL);

	signal->ties = (struct lbr_ties){ .signal = signo, .sender = sender };
	return signal;
}

static void reap(struct scenario *s, u32 child, int status)
{
	happen(s, LBRSNAP_EXITED, child, 0, status);
	happen(s, LBRSNAP_REAPED, SHELL, child, status);
}

/* A child of the shell, which fails in @syscall unless that is NULL. */
static struct lbr_failure *run(struct scenario *s, u32 child, const char *syscall, int error,
			       int code)
{
	struct lbr_failure *failure = NULL;

	happen(s, LBRSNAP_FORKED, SHELL, child, 0);
	if (syscall)
		failure = fail(s, child, syscall, error, true);
	reap(s, child, EXIT(code));
	return failure;
}

static const struct lbr_failure *end(struct scenario *s, int status)
{
	const struct lbr_failures failures = { { s->failures, s->nr, MAX_FAILURES } };

	happen(s, LBRSNAP_EXITED, SHELL, 0, status);
	lbr_trail__find(&s->trail, &failures, &s->tasks, &status);
	lbr_tasks__exit(&s->tasks);
	return s->trail.reason;
}

static bool is_sure(const struct scenario *s)
{
	return !s->trail.rival && !s->trail.is_unsure;
}

static void test_children(struct scenario *s)
{
	const struct lbr_failure *reason;

	/* a || true; false */
	begin(s);
	run(s, FIRST, "mount", EPERM, 1);
	run(s, SECOND, NULL, 0, 1);
	expect(!end(s, EXIT(1)) && s->trail.steps[1].pid == SECOND);

	/* a || true; b */
	begin(s);
	run(s, FIRST, "mount", EPERM, 32);
	reason = run(s, SECOND, "openat", EROFS, 2);
	expect(end(s, EXIT(2)) == reason && is_sure(s));

	/* A trap fails with another status. */
	begin(s);
	reason = run(s, FIRST, "mount", EPERM, 32);
	run(s, SECOND, "rmdir", EBUSY, 1);
	expect(end(s, EXIT(32)) == reason && is_sure(s));

	/* A trap fails with the same status, finding nothing to remove. It could be a real step. */
	begin(s);
	reason = run(s, FIRST, "mount", EPERM, 1);
	run(s, SECOND, "rmdir", ENOENT, 1);
	expect(end(s, EXIT(1)) == reason && !is_sure(s));

	/* The parent passes a status on, and its clean-up fails without a complaint. */
	begin(s);
	reason = run(s, FIRST, "execve", ENOENT, 1);
	fail(s, SHELL, "rmdir", ENOTEMPTY, false)->evidence = LBR_EVIDENCE_ASKED;
	expect(end(s, EXIT(1)) == reason && is_sure(s));

	/*
	 * A program survives its own failure and a child's, and then fails without naming the
	 * errno.
	 */
	begin(s);
	fail(s, SHELL, "connect", ECONNREFUSED, true);
	run(s, FIRST, "statx", EACCES, 2);
	reason = fail(s, SHELL, "rename", EXDEV, false);
	expect(end(s, EXIT(1)) == reason && is_sure(s));
}

static void test_signals(struct scenario *s)
{
	struct lbr_failure *reason;

	/* The kernel kills a child. */
	begin(s);
	fail(s, SHELL, "getpriority", EINVAL, false);
	happen(s, LBRSNAP_FORKED, SHELL, FIRST, 0);
	reason = send_signal(s, FIRST, SIGKILL, 0);
	reap(s, FIRST, SIGKILL);
	expect(end(s, EXIT(128 + SIGKILL)) == reason && is_sure(s));

	/* A timeout ends a wait for a lock. */
	begin(s);
	happen(s, LBRSNAP_FORKED, SHELL, FIRST, 0);
	send_signal(s, FIRST, SIGTERM, SHELL);
	reason = meet(s, FIRST, LBR_CHANNEL_WAIT);
	reason->ties.awaited = LBR_AWAITS_LOCK;
	reason->snapshot.duration = 2 * NSEC_PER_SEC;
	reap(s, FIRST, SIGTERM);
	expect(end(s, EXIT(124)) == reason && s->trail.signal && is_sure(s));

	/* It complains, falls back on polling, and is asleep when its time is up. */
	begin(s);
	happen(s, LBRSNAP_FORKED, SHELL, FIRST, 0);
	reason = fail(s, FIRST, "inotify_add_watch", ENOSPC, false);
	send_signal(s, FIRST, SIGTERM, SHELL);
	meet(s, FIRST, LBR_CHANNEL_WAIT)->snapshot.duration = 2 * NSEC_PER_SEC;
	reap(s, FIRST, SIGTERM);
	expect(end(s, EXIT(124)) == reason && s->trail.wait && !is_sure(s));

	/* abort() */
	begin(s);
	reason = fail(s, SHELL, "mmap", ENOMEM, false);
	send_signal(s, SHELL, SIGABRT, SHELL);
	expect(end(s, SIGABRT) == reason);

	/* A handler of SIGSEGV aborts. */
	begin(s);
	reason = send_signal(s, SHELL, SIGSEGV, 0);
	fail(s, SHELL, "openat", EACCES, false);
	send_signal(s, SHELL, SIGABRT, SHELL);
	expect(end(s, SIGABRT) == reason);
}

static void test_daemons(struct scenario *s)
{
	const struct lbr_failure *reason;

	for (int answers = 0; answers < 2; answers++) {
		begin(s);
		fail(s, DAEMON, "mkdir", EROFS, false);
		happen(s, LBRSNAP_WAS_ASKED, DAEMON, SHELL, 0);
		reason = fail(s, DAEMON, "bind", EACCES, false);
		if (answers)
			happen(s, LBRSNAP_ANSWERED, DAEMON, SHELL, 0);
		expect(end(s, EXIT(1)) == (answers ? reason : NULL));
	}

	/* The daemon was slow, and the client's poll() timed out before the answer came. */
	begin(s);
	meet(s, SHELL, LBR_CHANNEL_WAIT)->ties.awaited = LBR_AWAITS_SOCKET;
	happen(s, LBRSNAP_WAS_ASKED, DAEMON, SHELL, 0);
	reason = fail(s, DAEMON, "bind", EACCES, false);
	happen(s, LBRSNAP_ANSWERED, DAEMON, SHELL, 0);
	expect(end(s, EXIT(1)) == reason);

	/* A recording may claim that a process reaped itself. */
	begin(s);
	for (int i = 0; i < 8; i++)
		happen(s, LBRSNAP_REAPED, SHELL, SHELL, EXIT(1));
	expect(!end(s, EXIT(1)));
}

void lbr_unit__trail(void)
{
	struct scenario scenario;

	test_children(&scenario);
	test_signals(&scenario);
	test_daemons(&scenario);
}
