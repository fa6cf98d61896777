/* SPDX-License-Identifier: GPL-2.0 */
/* What a BPF program can be attached for, and which program of lbrsnap.bpf.c does each job. */
#ifndef __LBRSNAP_JOBS_H
#define __LBRSNAP_JOBS_H

/* The order has no meaning. A new job also needs a row in lbrsnap_jobs[]. */
enum lbrsnap_job {
	LBRSNAP_JOB_TARGET,	/* a function, system call or tracepoint that the user named */
	LBRSNAP_JOB_NETLINK,	/* a netlink request is answered with an error */
	LBRSNAP_JOB_URING,	/* an io_uring request completes with an error */
	LBRSNAP_JOB_SECCOMP,	/* a seccomp filter refuses a system call */
	LBRSNAP_JOB_SOCKET,	/* an error is set on a socket */
	LBRSNAP_JOB_SIGNAL,	/* a signal that may kill is sent */
	LBRSNAP_JOB_DROP,	/* a packet is dropped */
	LBRSNAP_JOB_ORIGIN,	/* a function that makes errors returns one */
	LBRSNAP_JOB_LOG,	/* printk() or the BPF verifier logs a message */
	LBRSNAP_JOB_FS_LOG,	/* a file system logs why it will not mount */
	LBRSNAP_JOB_EXTACK,	/* a netlink handler sets its error message */
	LBRSNAP_JOB_HANDOVER,	/* TCP fails a connection; a later call returns it */
	LBRSNAP_JOB_PRINTK_TEXT,	/* adds printk()'s text to its pending event */
	LBRSNAP_JOB_VERIFIER_TEXT,	/* adds the verifier's text to its pending event */
	LBRSNAP_JOB_SOCKET_OWNER,	/* notes which task a socket belongs to */
	LBRSNAP_JOB_WORKER,	/* notes which io_uring request a worker thread has taken */
	LBRSNAP_JOB_FIELDS,	/* copies a tracepoint's fields */
	LBRSNAP_JOB_EXEC_HEAD,	/* notes the first bytes of a program that is executed */
	LBRSNAP_JOB_EXEC_INTERPRETER,	/* notes the name of its interpreter */
	LBRSNAP_JOB_EXEC_CAPS,	/* notes its file capabilities */
	LBRSNAP_JOB_SYSCTL,	/* notes that some sysctl was written */
	LBRSNAP_JOB_EXIT,	/* a traced process exits */
	LBRSNAP_JOB_REAP,	/* a traced process reaps a child */
	LBRSNAP_JOB_FAULT,	/* a traced process gets a signal for a fault */
	LBRSNAP_JOB_OOM,	/* the OOM killer chooses a victim */
	LBRSNAP_JOB_CONNECT,	/* a traced process connects a socket */
	LBRSNAP_JOB_SEND,	/* a traced process sends on a socket */
	LBRSNAP_JOB_RECEIVE,	/* any process reads from a TCP socket */
	LBRSNAP_JOB_UNIX_RECEIVE,	/* any process reads from a Unix socket */
	LBRSNAP_JOB_RESET,	/* TCP resets a connection */
	LBRSNAP_JOB_BY_COOKIE,	/* each function of the link has its job as its cookie */
};

#ifndef __bpf__
#include <stdbool.h>

/* The programs that the recorder loads again for each attach point. */
enum lbrsnap_template {
	LBRSNAP_TEMPLATE_TARGET,	/* take_snapshot() */
	LBRSNAP_TEMPLATE_CHANNEL,	/* take_delivery() */
	LBRSNAP_TEMPLATE_SIGNAL,	/* take_signal() */
	LBRSNAP_TEMPLATE_DROP,		/* take_drop() */
	LBRSNAP_TEMPLATE_PENDING,	/* take_event(), which makes pending events */
	LBRSNAP_TEMPLATE_ASSIST,	/* assist(), which takes no snapshot */
	LBRSNAP_TEMPLATE_ENTRY,		/* note_entry(), for entry_hooks.c */
	LBRSNAP_TEMPLATE_TRACK,		/* track(), which follows exits and daemons */
};

struct lbrsnap_job_info {
	enum lbrsnap_template template;
	/* Its snapshot is one of the recording's own, so a call that it misses is a lost one. */
	bool	delivers;
	/* Each raw->request, such as a netlink type or a signal, is a target of its own. */
	bool	by_request;
};

static const struct lbrsnap_job_info lbrsnap_jobs[] = {
	[LBRSNAP_JOB_TARGET]		= { LBRSNAP_TEMPLATE_TARGET, .delivers = true },
	[LBRSNAP_JOB_NETLINK]		= { LBRSNAP_TEMPLATE_CHANNEL,
					    .delivers = true, .by_request = true },
	[LBRSNAP_JOB_URING]		= { LBRSNAP_TEMPLATE_CHANNEL,
					    .delivers = true, .by_request = true },
	[LBRSNAP_JOB_SECCOMP]		= { LBRSNAP_TEMPLATE_CHANNEL,
					    .delivers = true, .by_request = true },
	[LBRSNAP_JOB_SOCKET]		= { LBRSNAP_TEMPLATE_CHANNEL,
					    .delivers = true, .by_request = true },
	[LBRSNAP_JOB_SIGNAL]		= { LBRSNAP_TEMPLATE_SIGNAL,
					    .delivers = true, .by_request = true },
	[LBRSNAP_JOB_DROP]		= { LBRSNAP_TEMPLATE_DROP,
					    .delivers = true, .by_request = true },
	[LBRSNAP_JOB_ORIGIN]		= { LBRSNAP_TEMPLATE_PENDING },
	[LBRSNAP_JOB_LOG]		= { LBRSNAP_TEMPLATE_PENDING },
	[LBRSNAP_JOB_FS_LOG]		= { LBRSNAP_TEMPLATE_PENDING },
	[LBRSNAP_JOB_EXTACK]		= { LBRSNAP_TEMPLATE_PENDING },
	[LBRSNAP_JOB_HANDOVER]		= { LBRSNAP_TEMPLATE_PENDING },
	[LBRSNAP_JOB_PRINTK_TEXT]	= { LBRSNAP_TEMPLATE_ASSIST },
	[LBRSNAP_JOB_VERIFIER_TEXT]	= { LBRSNAP_TEMPLATE_ASSIST },
	[LBRSNAP_JOB_SOCKET_OWNER]	= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_WORKER]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_FIELDS]		= { LBRSNAP_TEMPLATE_ASSIST },
	[LBRSNAP_JOB_EXEC_HEAD]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_EXEC_INTERPRETER]	= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_EXEC_CAPS]		= { LBRSNAP_TEMPLATE_ASSIST },
	[LBRSNAP_JOB_SYSCTL]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_EXIT]		= { LBRSNAP_TEMPLATE_TRACK },
	[LBRSNAP_JOB_REAP]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_FAULT]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_OOM]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_CONNECT]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_SEND]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_RECEIVE]		= { LBRSNAP_TEMPLATE_TRACK },
	[LBRSNAP_JOB_UNIX_RECEIVE]	= { LBRSNAP_TEMPLATE_TRACK },
	[LBRSNAP_JOB_RESET]		= { LBRSNAP_TEMPLATE_ENTRY },
	[LBRSNAP_JOB_BY_COOKIE]		= { LBRSNAP_TEMPLATE_ENTRY },
};
#endif /* __bpf__ */

#endif /* __LBRSNAP_JOBS_H */
