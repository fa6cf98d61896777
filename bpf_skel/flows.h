/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sockets on which traced processes have connected or sent. A packet is dropped or reset on
 * any task's time and in any namespace, so it is matched to one of these by its ports.
 */
#ifndef __LBRSNAP_BPF_FLOWS_H
#define __LBRSNAP_BPF_FLOWS_H

#include "args.h"
#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "processes.h"
#include "tasks.h"

#define AF_UNIX		1
#define AF_INET		2
#define AF_INET6	10
#define SOCK_DGRAM	2
#define IPPROTO_ICMP	1
#define IPPROTO_TCP	6
#define IPPROTO_UDP	17
#define IPPROTO_ICMPV6	58
/* sock_keys is keyed by port_key(), or by one of these bits and an id, for its last socket. */
#define BY_THREAD	(1U << 31)
#define BY_PROCESS	(1U << 30)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inet_sock___flows {
	__u16 inet_sport;
};

struct tcp_sock___flows {
	__u32 rcv_nxt, copied_seq;
};

struct unix_address___flows {
	int len;
	struct {
		__u16 sun_family;
	} name[];
};

struct unix_sock___flows {
	struct unix_address___flows *addr;
	struct sock___lbrsnap *peer;
};

#pragma clang attribute pop

struct client {
	__u64 id;		/* its inode's number, as addresses are reused */
	struct lbrsnap_process process, closer;
	__u32 tid, unread;
	__u32 hops;		/* as in struct daemon */
	__u32 server;		/* the process that last read what it sent */
	__u32 answerer;		/* the process that last wrote to it */
};

/* By the address of the struct sock. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct client);
} clients SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} sock_keys SEC(".maps");

/* Until a traced process has a socket, no dropped packet needs a look. */
static bool has_clients;

static __always_inline __u32 port_key(__u8 protocol, __u16 port)
{
	return protocol << 16 | port;
}

static __always_inline struct sock___lbrsnap *sock_by_key(__u32 key)
{
	__u64 *sk = bpf_map_lookup_elem(&sock_keys, &key);

	return sk ? (void *)*sk : NULL;
}

static __always_inline void set_sock_key(__u32 key, struct sock___lbrsnap *sk)
{
	if (sock_by_key(key) != sk)
		bpf_map_update_elem(&sock_keys, &key, &sk, BPF_ANY);
}

/* The number of the socket's inode, or 0 once it is closed. */
static __always_inline __u64 socket_id(struct sock___lbrsnap *sk)
{
	return BPF_CORE_READ(sk, sk_socket, file, f_inode, i_ino);
}

static __always_inline struct client *client_of(struct sock___lbrsnap *sk)
{
	struct client *client = bpf_map_lookup_elem(&clients, &sk);

	return client && client->id == socket_id(sk) ? client : NULL;
}

static __always_inline bool is_inet(struct sock___lbrsnap *sk)
{
	__u16 family = BPF_CORE_READ(sk, __sk_common.skc_family);

	return family == AF_INET || family == AF_INET6;
}

/* inet_sport stays after a failed connect(), which clears skc_num. */
static __always_inline __u16 local_port(struct sock___lbrsnap *sk)
{
	return BPF_CORE_READ((struct inet_sock___flows *)sk, inet_sport);
}

static __always_inline __u32 netns_of(struct sock___lbrsnap *sk)
{
	if (!bpf_core_field_exists(struct sock___lbrsnap, __sk_common.skc_net.net))
		return 0;
	return BPF_CORE_READ(sk, __sk_common.skc_net.net, ns.inum);
}

/* NULL unless @sk is a connected Unix socket. */
static __always_inline struct unix_sock___flows *unix_peer(struct sock___lbrsnap *sk)
{
	if (!bpf_core_type_exists(struct unix_sock___flows) ||
	    BPF_CORE_READ(sk, __sk_common.skc_family) != AF_UNIX)
		return NULL;
	return (void *)BPF_CORE_READ((struct unix_sock___flows *)sk, peer);
}

/* The traced socket at the other end of @sk, if there may be one. */
static __always_inline struct sock___lbrsnap *other_end(struct sock___lbrsnap *sk)
{
	struct sock___lbrsnap *other;

	if (!is_inet(sk))
		return (void *)unix_peer(sk);
	if (BPF_CORE_READ(sk, sk_protocol) != IPPROTO_TCP)
		return NULL;
	other = sock_by_key(port_key(IPPROTO_TCP, BPF_CORE_READ(sk, __sk_common.skc_dport)));
	if (!other || BPF_CORE_READ(other, __sk_common.skc_dport) != local_port(sk) ||
	    BPF_CORE_READ(other, __sk_common.skc_rcv_saddr) !=
	    BPF_CORE_READ(sk, __sk_common.skc_daddr))
		return NULL;
	return other;
}

static __always_inline void add_client(struct sock___lbrsnap *sk, const struct daemon *daemon)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct client client = { .id = socket_id(sk), .hops = daemon ? daemon->hops : 0 };
	const struct client *known = client_of(sk);

	if (!client.id)
		return;
	name_process(&client.process, task);
	client.tid = visible_id(task);
	has_clients = true;
	if (!known || known->process.pid != client.process.pid)
		bpf_map_update_elem(&clients, &sk, &client, BPF_ANY);
	set_sock_key(BY_PROCESS | current_pid(), sk);
	if (!is_inet(sk))
		return;
	/* A datagram socket gets its port only within its first send. */
	set_sock_key(BY_THREAD | (__u32)bpf_get_current_pid_tgid(), sk);
	set_sock_key(port_key(BPF_CORE_READ(sk, sk_protocol), local_port(sk)), sk);
}

/* At tcp_connect(), where the port has been chosen. */
static __always_inline void note_connect(void *ctx)
{
	const struct daemon *daemon = current_daemon();

	if (!daemon || daemon->is_serving)
		add_client((void *)read_arg(ctx, 0), daemon);
}

/*
 * At tcp_send_active_reset(). If a task holds the socket's lock, that is in close(), which has
 * thrown the unread data away but has not moved copied_seq past it. The tracepoint comes too
 * late: on loopback the peer has its error by then.
 */
static __always_inline void note_reset(void *ctx)
{
	struct sock___lbrsnap *sk = (void *)read_arg(ctx, 0);
	struct tcp_sock___flows *tcp = (void *)sk;
	struct client *client;

	if (!has_clients || !BPF_CORE_READ(sk, sk_lock.owned))
		return;
	client = client_of(other_end(sk));
	if (!client)
		return;
	name_process(&client->closer, (void *)bpf_get_current_task());
	client->unread = BPF_CORE_READ(tcp, rcv_nxt) - BPF_CORE_READ(tcp, copied_seq);
}

/* @sk may be NULL, or of any family. */
static __always_inline void store_flow(struct lbrsnap_flow *flow, struct sock___lbrsnap *sk)
{
	const struct client *client;

	*flow = (struct lbrsnap_flow){};
	if (!sk || !is_inet(sk))
		return;
	flow->id = socket_id(sk);
	flow->family = BPF_CORE_READ(sk, __sk_common.skc_family);
	flow->protocol = BPF_CORE_READ(sk, sk_protocol);
	flow->state = BPF_CORE_READ(sk, __sk_common.skc_state);
	flow->netns = netns_of(sk);
	flow->local_port = local_port(sk);
	flow->remote_port = BPF_CORE_READ(sk, __sk_common.skc_dport);
	if (flow->family == AF_INET) {
		bpf_core_read(flow->local, sizeof(__u32), &sk->__sk_common.skc_rcv_saddr);
		bpf_core_read(flow->remote, sizeof(__u32), &sk->__sk_common.skc_daddr);
	} else if (bpf_core_field_exists(sk->__sk_common.skc_v6_daddr)) {
		bpf_core_read(flow->local, sizeof(flow->local), &sk->__sk_common.skc_v6_rcv_saddr);
		bpf_core_read(flow->remote, sizeof(flow->remote), &sk->__sk_common.skc_v6_daddr);
	}
	client = setup.story ? client_of(sk) : NULL;
	if (!client)
		return;
	flow->closer = client->closer;
	flow->unread = client->unread;
}

/* One end of a packet. Of an IPv6 address it has the last word. */
struct packet_end {
	__u32 addr;
	__u16 port;
};

/* An IPv6 socket keeps a mapped IPv4 address in the last word too. */
static __always_inline void read_addresses(struct sock___lbrsnap *sk, __u32 *local, __u32 *remote)
{
	const int last = 3 * sizeof(__u32);

	*local = BPF_CORE_READ(sk, __sk_common.skc_rcv_saddr);
	*remote = BPF_CORE_READ(sk, __sk_common.skc_daddr);
	if (!bpf_core_field_exists(sk->__sk_common.skc_v6_daddr) ||
	    BPF_CORE_READ(sk, __sk_common.skc_family) != AF_INET6)
		return;
	*local = read_word((__u64)&sk->__sk_common.skc_v6_rcv_saddr + last);
	*remote = read_word((__u64)&sk->__sk_common.skc_v6_daddr + last);
}

/* 127.x.x.x in network order, or the last word of ::1. */
static __always_inline bool is_loopback(__u32 addr)
{
	return (__u8)addr == 127 || addr == __builtin_bswap32(1);
}

/*
 * Is a packet with these ends of @sk's flow? NAT may have changed either end, but seldom the local
 * port, and seldom both ends at once.
 */
static __always_inline bool is_flow_of(struct sock___lbrsnap *sk, __u32 netns,
				       struct packet_end ours, struct packet_end theirs)
{
	__u16 remote_port = BPF_CORE_READ(sk, __sk_common.skc_dport);
	bool same_netns = !netns || netns == netns_of(sk);
	__u32 local, remote;

	if (!sk || local_port(sk) != ours.port || !client_of(sk))
		return false;
	if (!remote_port)
		return same_netns;
	read_addresses(sk, &local, &remote);
	/* Each namespace has a loopback of its own. */
	if (is_loopback(local) && !same_netns)
		return false;
	return local == ours.addr || (remote == theirs.addr && remote_port == theirs.port);
}

/* The traced socket that sent a dropped packet or was to get it, or NULL. */
static __always_inline struct sock___lbrsnap *find_flow(const struct lbrsnap_packet *packet)
{
	struct sock___lbrsnap *sk = sock_by_key(BY_THREAD | (__u32)bpf_get_current_pid_tgid());
	bool is_v4 = packet->data[0] >> 4 == 4;
	__u8 protocol = is_v4 ? packet->data[9] : packet->data[6];
	__u32 header = is_v4 ? 4 * (packet->data[0] & 0xf) : 40;
	__u64 data = as_number(packet->data);
	__u32 ports = read_word(data + header);
	struct packet_end from = { read_word(data + (is_v4 ? 12 : 20)), ports };
	struct packet_end to = { read_word(data + (is_v4 ? 16 : 36)), ports >> 16 };

	if (packet->captured < header + 4 || (!is_v4 && packet->data[0] >> 4 != 6))
		return NULL;
	/* ICMP has no ports. On this machine it is dropped while its sender still runs. */
	if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
		return BPF_CORE_READ(sk, sk_protocol) == protocol && client_of(sk) ? sk : NULL;
	if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP)
		return NULL;
	if (BPF_CORE_READ(sk, sk_protocol) == protocol && is_flow_of(sk, 0, from, to))
		return sk;
	sk = sock_by_key(port_key(protocol, from.port));
	if (is_flow_of(sk, packet->netns, from, to))
		return sk;
	sk = sock_by_key(port_key(protocol, to.port));
	return is_flow_of(sk, packet->netns, to, from) ? sk : NULL;
}

/* A drop counts for the process whose packet it is. */
static __always_inline void describe_client(struct lbrsnap_raw_event *r, struct sock___lbrsnap *sk)
{
	const struct client *client = client_of(sk);

	if (!client)
		return;
	r->pid = client->process.pid;
	r->tid = client->tid;
	__builtin_memcpy(r->comm, client->process.comm, sizeof(r->comm));
}

#endif /* __LBRSNAP_BPF_FLOWS_H */
