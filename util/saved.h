/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The extra data of a snapshot, in snap->saved: arguments, registers, memory, and text that the
 * recorder wrote. It is a sequence of struct lbr_piece, each with a kind and a size.
 */
#ifndef __LBRSNAP_SAVED_H
#define __LBRSNAP_SAVED_H

#include "snapshot.h"
#include "util/strbuf.h"

/* In bytes, for all the pieces of one snapshot. */
#define LBR_MAX_SAVED	8192

/* The values are stored in recordings. */
enum lbr_piece_kind {
	LBR_PIECE_SYSCALL_ARGS,		/* a word for each argument */
	LBR_PIECE_ARGS,			/* the words that the target was called with */
	LBR_PIECE_MEMORY,		/* at @addr, as the snapshot was taken */
	LBR_PIECE_RLIMITS,		/* a soft and a hard limit for each resource */
	LBR_PIECE_CHECK_REGS,		/* a struct pt_regs, from a probe at @addr */
	LBR_PIECE_CHECK_MEMORY,		/* at @addr, as that probe read it */
	/* These are text. */
	LBR_PIECE_FIELDS,		/* of a tracepoint, as "name=value ..." */
	LBR_PIECE_LOOKUP,		/* where a lookup failed; @addr is its function, or 0 */
	/* This is a struct lbr_namespaces. It is left out where that would be all 0. */
	LBR_PIECE_NAMESPACES,
	LBR_PIECE_FACTS,		/* text: what else the recorder found, a sentence a line */
	LBR_PIECE_TIES,			/* a struct lbr_ties, unless that would be all 0 */
	LBR_PIECE_REASON,		/* text: why the call was refused, as a clause */
	LBR_PIECE_BREAKPOINTS,		/* a struct lbr_breakpoint for each */
};

/* What a hardware breakpoint at a conditional jump saw during the call. */
struct lbr_breakpoint {
	u64	addr;
	u32	nr_hits;
	u32	flags;		/* RFLAGS, at the last */
};

/*
 * What a blocked call waits for. Later values are likelier to be why a command hangs. The values
 * are stored in recordings.
 */
enum lbr_awaited {
	LBR_AWAITS_NOTHING,		/* only time, a signal or a child */
	LBR_AWAITS_UNKNOWN,
	LBR_AWAITS_PIPE,
	LBR_AWAITS_SOCKET,
	LBR_AWAITS_LOCK,		/* a lock, or the opening of a FIFO's other end */
};

/*
 * The numbers that relate a snapshot to others, such as a failed connect() to its dropped packet.
 */
struct lbr_ties {
	u64	flow;		/* the same for all snapshots of one socket, or 0 */
	u32	sender;		/* of a signal: the process, or 0 for the kernel */
	u16	signal;
	u16	awaited;	/* enum lbr_awaited */
};

/* The kinds of namespace that have sysctls of their own. The values are stored in recordings. */
enum lbr_namespace {
	LBR_NAMESPACE_NONE,
	LBR_NAMESPACE_NET,
	LBR_NAMESPACE_IPC,
	LBR_NAMESPACE_USER,	/* in place of an offset, it has the index in ucount_max[] */
	/* A network device has its own too. The offset is in its struct in_device or inet6_dev. */
	LBR_DEVICE_IPV4,
	LBR_DEVICE_IPV6,
	LBR_NAMESPACE__NR,
};

/*
 * The kernel function that tests the limits of a user namespace, such as user.max_net_namespaces.
 */
#define LBR_UCOUNT_FUNCTION "inc_ucount"

struct lbr_namespaces {
	u64	foreign;	/* a bit for each kind that differs from the recorder's */
	u64	nested_caps;	/* the task's capabilities; 0 in the initial user namespace */
};

/* A sysctl in a namespace's struct has no fixed address. This is the key that stands for one. */
static inline u64 lbr_namespace__member(enum lbr_namespace kind, u32 offset)
{
	return (u64)kind << 32 | offset;
}

struct lbr_piece {
	u64	addr;
	u32	kind, size;
	u64	data[];		/* padded to whole words */
};

int lbr_saved__add(struct strbuf *saved, enum lbr_piece_kind kind, u64 addr, const void *data,
		   u32 size);
const struct lbr_piece *lbr_saved__find(const struct lbr_snapshot *snap, enum lbr_piece_kind kind);
bool lbr_saved__has_values(const struct lbr_snapshot *snap);
int lbr_saved__add_text(struct strbuf *saved, enum lbr_piece_kind kind, u64 addr, const char *text);
const char *lbr_saved__text(const struct lbr_snapshot *snap, enum lbr_piece_kind kind);
struct lbr_ties lbr_saved__ties(const struct lbr_snapshot *snap);
u64 lbr_saved__read(const struct lbr_snapshot *snap, enum lbr_piece_kind kind, u64 addr, void *to,
		    u64 size);

#endif /* __LBRSNAP_SAVED_H */
