/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Members of kernel structs whose offsets a recording saves from BTF. With them, a reader can tell
 * that a load in the code reads a knob, as in current->signal->rlim[RLIMIT_NOFILE].
 */
#ifndef __LBRSNAP_OFFSETS_H
#define __LBRSNAP_OFFSETS_H

#include <linux/types.h>

/* The values are stored in recordings. */
enum lbr_offset {
	LBR_OFFSET_SIGNAL,
	LBR_OFFSET_RLIM,
	LBR_OFFSET_SOCKET_NET,
	LBR_OFFSET_DEVICE_NET,
	LBR_OFFSET_MAX_DESCENDANTS,
	LBR_OFFSET_MAX_DEPTH,
	LBR_OFFSET__NR,
};

struct lbr_member {
	const char	*structure, *name;
};

static inline struct lbr_member lbr_offset__member(enum lbr_offset which)
{
	static const struct lbr_member members[LBR_OFFSET__NR] = {
		[LBR_OFFSET_SIGNAL]		= { "task_struct", "signal" },
		[LBR_OFFSET_RLIM]		= { "signal_struct", "rlim" },
		[LBR_OFFSET_SOCKET_NET]		= { "sock_common", "skc_net" },
		[LBR_OFFSET_DEVICE_NET]		= { "net_device", "nd_net" },
		[LBR_OFFSET_MAX_DESCENDANTS]	= { "cgroup", "max_descendants" },
		[LBR_OFFSET_MAX_DEPTH]		= { "cgroup", "max_depth" },
	};

	return members[which];
}

/*
 * An offset is stored as the value of a made-up sysctl. This is its address, which no real one has.
 */
static inline u64 lbr_offset__key(enum lbr_offset which)
{
	return which + 1;
}

#endif /* __LBRSNAP_OFFSETS_H */
