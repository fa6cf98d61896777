/* SPDX-License-Identifier: GPL-2.0 */
/* One snapshot, as capture hands it to the writer and the reader hands it to explain. */
#ifndef __LBRSNAP_SNAPSHOT_H
#define __LBRSNAP_SNAPSHOT_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/branch.h"

#define LBR_MAX_BRANCHES	1024
#define LBR_MAX_CHAIN		128
#define LBR_COMM_LEN		16

/* The values of these enums are stored in recordings. */
enum lbr_engine {
	LBR_ENGINE_LBR,
	LBR_ENGINE_PROBE,
	LBR_ENGINE_EXIT,
	LBR_ENGINE_AUTO,
};

enum lbr_hook {
	LBR_HOOK_EXIT,
	LBR_HOOK_ENTRY,
	LBR_HOOK_TRACEPOINT,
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
	LBR_SNAP_RAW		= 1 << 1,	/* the tracer's entries were kept */
	LBR_SNAP_NO_RECORD	= 1 << 2,	/* no recorder was running on this CPU */
	LBR_SNAP_FOREIGN	= 1 << 3,	/* another user had changed the filter */
	LBR_SNAP_SHORT		= 1 << 4,	/* the record had been wiped just before */
	LBR_SNAP_WHOLE		= 1 << 5,	/* the record starts at the function's entry */
	LBR_SNAP_GAP		= 1 << 6,	/* probes missed hits before the oldest entry */
};

/* A place where snapshots are taken. */
struct lbr_target {
	u32		id;
	enum lbr_hook	hook;
	enum lbr_returns returns;
	u64		addr;
	char		*name;
	char		*syscall;	/* NULL unless this is a system call */
};

struct lbr_snapshot {
	const struct lbr_target	*target;
	u64			time;
	s64			retval;
	u64			duration;	/* 0 when not measured */
	u64			key;		/* under which the kernel counts repeats */
	u32			cpu, pid, tid;
	u16			flags;
	u16			wasted;
	char			comm[LBR_COMM_LEN];
	u32			nr_branches;
	const struct branch_entry *branches;	/* newest first */
	u32			nr_chain;
	const u64		*chain;		/* return addresses, from the target's caller out */
	u32			nr_user;
	const u64		*user_chain;
	const char		*args;		/* as text, or NULL */
	const char		*user_stack;	/* a frame a line, or NULL */
};

/* The ways in which a call that matched can lack a snapshot, or a snapshot its branches. */
enum lbr_loss {
	LBR_LOST_RING_FULL,
	LBR_LOST_BUSY,
	LBR_LOST_NESTED,
	LBR_LOST_RATE,
	LBR_LOST_WRITE,
	LBR_LOST__NR,
};

int lbr_snapshot__copy(struct lbr_snapshot *to, const struct lbr_snapshot *from);
void lbr_snapshot__exit(struct lbr_snapshot *copy);

static inline const char *lbr_engine__name(enum lbr_engine engine)
{
	static const char *const names[] = { "lbr", "probe", "exit", "auto" };

	return names[engine];
}

static inline const char *lbr_loss__name(enum lbr_loss loss)
{
	static const char *const names[] = {
		"ring_full", "no_buffer", "recursion", "over_max_rate", "not_written",
	};

	return names[loss];
}

#endif /* __LBRSNAP_SNAPSHOT_H */
