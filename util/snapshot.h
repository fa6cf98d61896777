/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot is what is stored of one failure or event: its branch stack, call chain, return value
 * and arguments. Capture hands it to the writer, and the reader hands it to the code that explains.
 *
 * A snapshot of an error as it reaches the program is a delivery. With deep tracing, a delivery
 * also has snapshots from inside the call, in @below: of functions that returned errors, and of log
 * calls.
 */
#ifndef __LBRSNAP_SNAPSHOT_H
#define __LBRSNAP_SNAPSHOT_H

#include <stdbool.h>
#include <string.h>
#include <linux/types.h>
#include "call_record.h"
#include "engines.h"
#include "util/branch.h"

/* Well above what any engine records. A snapshot with more counts as damage. */
#define LBR_MAX_BRANCHES	1024
/* As perf_event_max_stack is by default. A longer call chain loses its outermost frames. */
#define LBR_MAX_CHAIN		128
#define LBR_COMM_LEN		16
/*
 * The most snapshots in @below: twice what the BPF program keeps, to leave room for probed calls.
 */
#define LBR_MAX_BELOW		128
/* Within this many system calls after a failure, an error message or an exit may be due to it. */
#define LBR_SOON_SYSCALLS		64

/* The values of these enums are stored in recordings. */
enum lbr_hook {
	LBR_HOOK_EXIT,
	LBR_HOOK_ENTRY,
	LBR_HOOK_TRACEPOINT,
};

/* How a failure reached the program. */
enum lbr_channel {
	LBR_CHANNEL_RETURN,
	LBR_CHANNEL_NETLINK,
	LBR_CHANNEL_URING,
	LBR_CHANNEL_SECCOMP,
	LBR_CHANNEL_SOCKET,
	LBR_CHANNEL_DROP,
	LBR_CHANNEL_EVENT,
	/* Only for the snapshots in @below, which reach no program. */
	LBR_CHANNEL_LOG,		/* a call that logs */
	LBR_CHANNEL_HANDOVER,		/* such as tcp_done_with_error(sk, err) */
	/* These are deliveries again. */
	LBR_CHANNEL_SIGNAL,
	LBR_CHANNEL_WAIT,		/* a call that did not return in time */
	LBR_CHANNEL__NR,
};

enum lbr_returns {
	LBR_RETURNS_VOID,
	LBR_RETURNS_INT,
	LBR_RETURNS_LONG,
	LBR_RETURNS_POINTER,
	LBR_RETURNS_BOOL,
};

enum lbr_snapshot_flags {
	LBR_SNAP_FAILED		= 1 << 0,	/* the return value is an error */
	LBR_SNAP_RAW		= 1 << 1,	/* the tracer's own branches were kept */
	LBR_SNAP_NO_LBR	= 1 << 2,	/* the LBR was not running on this CPU */
	LBR_SNAP_FOREIGN	= 1 << 3,	/* another tool had changed the LBR's filter */
	LBR_SNAP_SHORT		= 1 << 4,	/* the LBR had been cleared just before */
	LBR_SNAP_WHOLE		= 1 << 5,	/* the branches go back to the function's entry */
	LBR_SNAP_GAP		= 1 << 6,	/* probes missed hits before the oldest entry */
	LBR_SNAP_PROBED		= 1 << 7,	/* probes recorded it, whatever the engine */
	LBR_SNAP_INCOMPLETE	= 1 << 8,	/* @below may lack some snapshots */
	LBR_SNAP_BY_LOADER	= 1 << 9,	/* the dynamic loader made the call */
	LBR_SNAP_ASLEEP		= 1 << 10,	/* the wait was still under way */
	/* Only for a signal. */
	LBR_SNAP_NO_CHECK	= 1 << 11,	/* a process, a timer or the CPU decided on it */
	LBR_SNAP_UNMAPPED	= 1 << 12,	/* the address that faulted has no mapping ... */
	LBR_SNAP_FORBIDDEN	= 1 << 13,	/* ... or one that does not allow the access */
	/* For any snapshot. */
	LBR_SNAP_CALLS_LOST	= 1 << 14,	/* the function tracer's buffer overflowed */
	/* The last failure of a flood. It has no branches, but a key. */
	LBR_SNAP_REPEAT		= 1 << 15,
};

/* One function, system call or request that snapshots are of, as a recording describes it. */
struct lbr_target {
	u32		id;
	enum lbr_hook	hook;
	enum lbr_returns returns;
	u64		addr;
	char		*name;
	char		*syscall;	/* NULL unless this is a system call */
	enum lbr_channel channel;
	char		*request;	/* such as RTM_NEWLINK, or a drop's reason; or NULL */
	u32		event;		/* which of perf's events its samples belong to */
};

struct lbr_snapshot {
	const struct lbr_target	*target;
	u64			time;
	s64			retval;
	u64			duration;	/* 0 when not measured */
	u64			key;		/* by which --summary counts its repeats */
	u32			cpu, pid, tid;
	u16			flags;
	u16			wasted;		/* LBR entries that the tracer used up */
	char			comm[LBR_COMM_LEN];
	u32			nr_branches;
	const struct branch_entry *branches;	/* newest first */
	u32			nr_chain;
	const u64		*chain;		/* return addresses, from the target's caller out */
	u32			nr_user;
	const u64		*user_chain;
	const char		*args;		/* as text, or NULL */
	const char		*user_stack;	/* a frame a line, or NULL */
	const char		*message;	/* the kernel's own words, or NULL */
	const char		*packet;	/* a dropped one, in a line; or NULL */
	const void		*saved;		/* see saved.h */
	u32			saved_size;
	u32			calls;		/* system calls of this thread so far, or 0 */
	u32			rank;		/* earlier failures like it in its system call */
	u32			nr_below;
	const struct lbr_snapshot *below;	/* from inside the call, oldest first */
	struct lbr_call_record	called;		/* only of a delivery */
	struct lbr_call_span	span;		/* of an exit, in the delivery's call record */
};

/* What the command did after a failure. The values are stored in recordings. */
enum lbr_evidence {
	LBR_EVIDENCE_RECOVERED	= 1 << 0,	/* the same call then succeeded */
	LBR_EVIDENCE_ERRNO	= 1 << 1,	/* it complained with this error's text */
	LBR_EVIDENCE_PATH	= 1 << 2,	/* it complained, and named the call's path */
	LBR_EVIDENCE_ASKED	= 1 << 3,	/* that path is on its command line */
	LBR_EVIDENCE_COMPLAINT	= 1 << 4,	/* it complained soon, whatever it said */
	LBR_EVIDENCE_RELAYED	= 1 << 5,	/* another process complained with its text */
};

/* Whether deep tracing had a hook at a function's exit. The values are stored in recordings. */
enum lbr_hook_state {
	LBR_HOOK_ABSENT,
	LBR_HOOK_ATTACHED,
	LBR_HOOK_DROPPED,	/* because other processes hit it too often */
};

enum lbr_deep_mode {
	LBR_DEEP_OFF,
	LBR_DEEP_ON,
	LBR_DEEP_ALL,		/* never drop a hook */
	LBR_DEEP_UNAVAILABLE,	/* it was asked for, and this kernel cannot */
	LBR_DEEP_DEFAULT,	/* only in options */
};

static inline bool lbr_deep_mode__is_on(u64 mode)
{
	return mode == LBR_DEEP_ON || mode == LBR_DEEP_ALL;
}

/* Which functions the call record covers. */
enum lbr_traced {
	LBR_TRACED_NONE,
	LBR_TRACED_MODULES,
	LBR_TRACED_ALL,
};

/* Why a call that matched has no snapshot. */
enum lbr_loss {
	LBR_LOST_RING_FULL,
	LBR_LOST_BUSY,		/* the CPU's scratch buffer was in use */
	LBR_LOST_NESTED,	/* the BPF program was already running on that CPU */
	LBR_LOST_RATE,		/* over --max-rate */
	LBR_LOST_WRITE,		/* the writer dropped it */
	LBR_LOST__NR,
};

int lbr_snapshot__copy(struct lbr_snapshot *to, const struct lbr_snapshot *from);
void lbr_snapshot__exit(struct lbr_snapshot *copy);

/* The newest entry that is not the tracer's own. */
static inline u32 lbr_snapshot__first_branch(const struct lbr_snapshot *snap)
{
	return snap->flags & LBR_SNAP_RAW ? snap->wasted : 0;
}

static inline bool lbr_snapshot__has_probed_below(const struct lbr_snapshot *snap)
{
	for (u32 i = 0; i < snap->nr_below; i++) {
		if (snap->below[i].flags & LBR_SNAP_PROBED)
			return true;
	}
	return false;
}

/*
 * The network stack calls this before it logs. A snapshot of that call has a message only if the
 * real one was rate-limited; see recording/suppressed.c.
 */
#define LBR_RATELIMIT_FUNC "net_ratelimit"

static inline bool lbr_snapshot__is_ratelimit(const struct lbr_snapshot *snap)
{
	return snap->target->channel == LBR_CHANNEL_LOG &&
	       !strcmp(snap->target->name, LBR_RATELIMIT_FUNC);
}

static inline bool lbr_channel__is_delivery(enum lbr_channel channel)
{
	return channel != LBR_CHANNEL_LOG && channel != LBR_CHANNEL_HANDOVER;
}

static inline const char *lbr_channel__name(enum lbr_channel channel)
{
	static const char *const names[] = {
		"return", "netlink", "io_uring", "seccomp", "socket-error", "drop", "event", "log",
		"handover", "signal", "wait",
	};

	return names[channel];
}

/* The key in JSON. */
static inline const char *lbr_loss__name(enum lbr_loss loss)
{
	static const char *const names[] = {
		"ring_full", "no_buffer", "recursion", "over_max_rate", "not_written",
	};

	return names[loss];
}

#endif /* __LBRSNAP_SNAPSHOT_H */
