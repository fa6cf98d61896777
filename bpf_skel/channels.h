/* SPDX-License-Identifier: GPL-2.0 */
/* The channels other than a return value by which an error reaches a program. */
#ifndef __LBRSNAP_BPF_CHANNELS_H
#define __LBRSNAP_BPF_CHANNELS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "tasks.h"

#define NETLINK_HEADER_LEN	16
#define SECCOMP_SKIP		(-1)

/* Sockets of wanted tasks. An error reaches a socket in an interrupt, on any task's time. */
struct socket_owner {
	__u32 pid, tid;
	char comm[16];
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct socket_owner);
} socket_owners SEC(".maps");

static __always_inline struct socket_owner *owner_of(void *ctx)
{
	struct sock___lbrsnap *sk = (void *)read_arg(ctx, 0);
	__u64 socket = (__u64)BPF_CORE_READ(sk, sk_socket);

	return bpf_map_lookup_elem(&socket_owners, &socket);
}

static __always_inline void note_socket_owner(void *ctx)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task_btf();
	__u64 socket = read_arg(ctx, 0);
	struct socket_owner owner;

	if (!task_wanted()) {
		/* The address may have been a wanted task's socket before. */
		if (bpf_map_lookup_elem(&socket_owners, &socket))
			bpf_map_delete_elem(&socket_owners, &socket);
		return;
	}
	owner.tid = visible_id(task);
	owner.pid = visible_id(BPF_CORE_READ(task, group_leader));
	bpf_get_current_comm(owner.comm, sizeof(owner.comm));
	bpf_map_update_elem(&socket_owners, &socket, &owner, BPF_ANY);
}

/* 1 if a seccomp filter has refused the system call, or else 0. */
static __always_inline __u64 seccomp_skips(void *ctx)
{
	if (likely(point.returns_bool))
		return is_zero((__u8)read_result(ctx));
	return is_zero((__u32)read_result(ctx) ^ (__u32)SECCOMP_SKIP);
}

/* The error that a channel is about to deliver, or 0. */
static __always_inline __s64 channel_error(void *ctx)
{
	if (likely(point.job == LBRSNAP_JOB_NETLINK))
		return (__s32)read_arg(ctx, 2);
	if (likely(point.job == LBRSNAP_JOB_SECCOMP))
		return user_reg(REG_AX) & -seccomp_skips(ctx);
	if (point.job == LBRSNAP_JOB_URING) {
		struct io_kiocb___lbrsnap *request = (void *)read_arg(ctx, 1);

		return request && task_wanted() ? BPF_CORE_READ(request, cqe.res) : 0;
	}
	if (point.job == LBRSNAP_JOB_SOCKET && owner_of(ctx))
		return -BPF_CORE_READ((struct sock___lbrsnap *)read_arg(ctx, 0), sk_err);
	return 0;
}

/* What the program asked for: a netlink type, an opcode, a protocol or a system call. */
static __always_inline __s32 channel_request(void *ctx)
{
	if (point.job == LBRSNAP_JOB_NETLINK) {
		struct sk_buff___lbrsnap *skb = (void *)read_arg(ctx, 0);
		struct nlmsghdr___lbrsnap *header = (void *)read_arg(ctx, 1);
		__u8 command = read_word((__u64)header + NETLINK_HEADER_LEN);

		/* The command means something only in a generic family. */
		return BPF_CORE_READ(skb, sk, sk_protocol) << 24 | command << 16 |
		       BPF_CORE_READ(header, nlmsg_type);
	}
	if (point.job == LBRSNAP_JOB_URING)
		return BPF_CORE_READ((struct io_kiocb___lbrsnap *)read_arg(ctx, 1), opcode);
	if (point.job == LBRSNAP_JOB_SOCKET)
		return BPF_CORE_READ((struct sock___lbrsnap *)read_arg(ctx, 0), sk_protocol);
	/* The one that remains is seccomp. */
	return user_reg(REG_ORIG_AX) | user_is_compat() << 30;
}

static __always_inline void describe_channel(void *ctx, struct lbrsnap_raw_event *r, char *text)
{
	if (point.job == LBRSNAP_JOB_NETLINK) {
		struct netlink_ext_ack___lbrsnap *extack = (void *)read_arg(ctx, 3);

		bpf_probe_read_kernel_str(text, LBRSNAP_TEXT, BPF_CORE_READ(extack, _msg));
	} else if (point.job == LBRSNAP_JOB_SOCKET) {
		const struct socket_owner *owner = owner_of(ctx);

		if (!owner)
			return;
		r->pid = owner->pid;
		r->tid = owner->tid;
		__builtin_memcpy(r->comm, owner->comm, sizeof(r->comm));
	}
}

#endif /* __LBRSNAP_BPF_CHANNELS_H */
