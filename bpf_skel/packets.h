/* SPDX-License-Identifier: GPL-2.0 */
/* Dropped packets: copying one's headers, and running a pcap filter on the copy. */
#ifndef __LBRSNAP_BPF_PACKETS_H
#define __LBRSNAP_BPF_PACKETS_H

#include "args.h"
#include "context.h"
#include "flows.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "namespaces.h"
#include "netfilter.h"
#include "snapshot.h"

#define NO_HEADER	0xffff
#define PACKET_MEMORY	16
#define RECEIVER_ARG	3
#define DEVICE_BUCKETS	256
#define MAX_BUCKET_LEN	16
#define MAX_FRAGMENTS	4
#define MIN_NAMESPACE_INODE 0xefffff00

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sk_buff___packets {
	unsigned long _skb_refdst;
	int skb_iif;
	unsigned int end;
};

struct skb_shared_info___packets {
	__u8 nr_frags;
};

struct page___packets {};

struct dst_entry___packets {
	struct net_device___lbrsnap *dev;
};

struct net___packets {
	void *dev_index_head;
};

struct net_device___packets {
	int ifindex;
	struct {} index_hlist;
};

#pragma clang attribute pop

/* skb_frag_t has had several names, and always this layout. */
struct fragment {
	__u64 page;		/* odd if it is a device's memory, which cannot be read */
	__u32 len, offset;
};

/* The parts of a classic BPF opcode that eBPF's headers lack. */
#define CLASS(code)	((code) & 0x07)
#define SIZE(code)	((code) & 0x18)
#define MODE(code)	((code) & 0xe0)
#define OPERATION(code)	((code) >> 4 & 0x0f)

enum { CBPF_LD, CBPF_LDX, CBPF_ST, CBPF_STX, CBPF_ALU, CBPF_JMP, CBPF_RET, CBPF_MISC };
enum { CBPF_WORD = 0x00, CBPF_HALF = 0x08, CBPF_BYTE = 0x10 };
enum { CBPF_IMM = 0x00, CBPF_ABS = 0x20, CBPF_IND = 0x40, CBPF_MEM = 0x60, CBPF_LEN = 0x80 };
enum {
	CBPF_ADD, CBPF_SUB, CBPF_MUL, CBPF_DIV, CBPF_OR, CBPF_AND, CBPF_LSH, CBPF_RSH, CBPF_NEG,
	CBPF_MOD,
};

enum { CBPF_JA, CBPF_JEQ, CBPF_JGT, CBPF_JGE };
enum { CBPF_X = 0x08, CBPF_A = 0x10, CBPF_TXA = 0x80 };

/* Set by the recorder. It is not constant, so that the verifier does not unroll it. */
struct lbrsnap_packet_insn packet_insns[LBRSNAP_PACKET_INSNS];
struct lbrsnap_page_map page_map;

/* Registers are in memory, which keeps the verifier from following each combination apart. */
struct packet_filter {
	struct lbrsnap_packet packet;
	__u32 a, x, pc, memory[PACKET_MEMORY];
	struct sock___lbrsnap *sk;	/* of the traced flow that it belongs to */
	struct drop_verdict verdict;
};


static struct packet_filter packet_filters[LBRSNAP_CPU_GROUPS][NR_SCRATCH];

static __always_inline bool is_namespace(struct net___lbrsnap *net)
{
	return BPF_CORE_READ(net, ns.inum) >= MIN_NAMESPACE_INODE;
}

/* Without CONFIG_NET_NS there is only one, and nothing but a task points to it. */
static __always_inline bool has_namespaces(void)
{
	return bpf_core_field_exists(struct net_device___lbrsnap, nd_net.net);
}

/* A packet's namespace: from its socket, the socket that was to receive it, or its route. */
static __always_inline struct net___lbrsnap *find_net(void *ctx, struct sk_buff___lbrsnap *skb)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	__u64 route = BPF_CORE_READ((struct sk_buff___packets *)skb, _skb_refdst) & ~1ULL;
	struct net___lbrsnap *net;

	if (!has_namespaces())
		return BPF_CORE_READ(task, nsproxy, net_ns);
	net = BPF_CORE_READ(skb, sk, __sk_common.skc_net.net);
	if (!is_namespace(net) && point.nr_words > RECEIVER_ARG) {
		struct sock___lbrsnap *receiver =
			(void *)read_word(as_number(ctx) + RECEIVER_ARG * sizeof(__u64));

		net = BPF_CORE_READ(receiver, __sk_common.skc_net.net);
	}
	if (!is_namespace(net))
		net = BPF_CORE_READ((struct dst_entry___packets *)route, dev, nd_net.net);
	return net;
}

static __always_inline void *device_by_index(struct net___packets *net, int index)
{
	__u64 link = read_word((__u64)BPF_CORE_READ(net, dev_index_head) +
			       (__u32)index % DEVICE_BUCKETS * sizeof(__u64));
	__u64 offset = bpf_core_field_offset(struct net_device___packets, index_hlist);

	for (int i = 0; link && i < MAX_BUCKET_LEN; i++, link = read_word(link)) {
		struct net_device___packets *dev = (void *)(link - offset);

		if (BPF_CORE_READ(dev, ifindex) == index)
			return dev;
	}
	return NULL;
}

/* TCP and UDP reuse skb->dev for other data. Then take the device that the packet came in by. */
static __always_inline void find_device(void *ctx, struct sk_buff___lbrsnap *skb,
					struct lbrsnap_packet *packet)
{
	struct net_device___lbrsnap *dev = BPF_CORE_READ(skb, dev);
	struct net___lbrsnap *net = has_namespaces() ? BPF_CORE_READ(dev, nd_net.net) : NULL;

	if (!is_namespace(net)) {
		net = find_net(ctx, skb);
		dev = device_by_index((void *)net,
				      BPF_CORE_READ((struct sk_buff___packets *)skb, skb_iif));
	}
	packet->netns = is_namespace(net) ? BPF_CORE_READ(net, ns.inum) : 0;
	bpf_probe_read_kernel_str(packet->device, sizeof(packet->device), dev->name);
}

/* The kernel's page_address(), plus the fragment's offset. */
static __always_inline void *address_of(const struct fragment *fragment)
{
	__u64 frame = (fragment->page - page_map.pages) / bpf_core_type_size(struct page___packets);

	return (void *)(page_map.memory + frame * PAGE_BYTES + fragment->offset);
}

/*
 * Drivers and TCP keep only the headers in the linear part, and the payload in pages. To the
 * verifier, a copy may run LBRSNAP_PACKET bytes on from any offset, into the members after.
 */
static __always_inline void copy_fragments(struct sk_buff___lbrsnap *skb,
					   struct lbrsnap_packet *packet)
{
	struct skb_shared_info___packets *shared = (void *)BPF_CORE_READ(skb, head) +
		BPF_CORE_READ((struct sk_buff___packets *)skb, end);
	const struct fragment *fragments = (void *)shared + page_map.fragments_at;
	__u32 nr = page_map.memory ? BPF_CORE_READ(shared, nr_frags) : 0;

	for (__u32 i = 0; i < MAX_FRAGMENTS && i < nr; i++) {
		__u64 done = *(volatile __u32 *)&packet->captured, size = LBRSNAP_PACKET - done;
		struct fragment fragment;

		bpf_probe_read_kernel(&fragment, sizeof(fragment), fragments + i);
		if (size > fragment.len)
			size = fragment.len;
		barrier_var(size);
		if (done >= LBRSNAP_PACKET || size > LBRSNAP_PACKET || fragment.page & 1 ||
		    bpf_probe_read_kernel(packet->data + done, size, address_of(&fragment)))
			return;
		packet->captured += size;
	}
}

static __always_inline void copy_packet(void *ctx, struct lbrsnap_packet *packet)
{
	struct sk_buff___lbrsnap *skb = (void *)read_arg(ctx, 0);
	unsigned char *head = BPF_CORE_READ(skb, head);
	__u64 start = BPF_CORE_READ(skb, network_header), size = BPF_CORE_READ(skb, tail) - start;

	find_device(ctx, skb, packet);
	packet->protocol = BPF_CORE_READ(skb, protocol);
	packet->len = BPF_CORE_READ(skb, len) + (BPF_CORE_READ(skb, data) - head) - start;
	if (start == NO_HEADER || (__s64)size < 0) {
		packet->len = BPF_CORE_READ(skb, len);
		size = 0;
	}
	if (size > LBRSNAP_PACKET)
		size = LBRSNAP_PACKET;
	packet->captured = size;
	bpf_probe_read_kernel(packet->data, size, head + start);
	if (size)
		copy_fragments(skb, packet);
}

/* False if the bytes lie beyond the copy, which ends the filter as it would in tcpdump. */
static __always_inline bool filter_load(volatile struct packet_filter *f, __u16 code, __u32 k)
{
	__u32 size = SIZE(code) == CBPF_WORD ? 4 : 2 - (SIZE(code) == CBPF_BYTE), value = 0;
	__u32 offset = k + (MODE(code) == CBPF_IND ? f->x : 0);

	if (MODE(code) == CBPF_IMM) {
		value = k;
	} else if (MODE(code) == CBPF_MEM) {
		value = f->memory[k % PACKET_MEMORY];
	} else if (MODE(code) == CBPF_LEN) {
		value = f->packet.len;
	} else {
		if ((__u64)offset + size > f->packet.captured)
			return false;
		value = __builtin_bswap32(read_word(as_number((void *)f->packet.data) + offset));
		value >>= 32 - 8 * size;
		/* The only other mode gives the length of an IPv4 header. */
		if (MODE(code) != CBPF_ABS && MODE(code) != CBPF_IND)
			value = 4 * (value & 0xf);
	}
	if (CLASS(code) == CBPF_LD)
		f->a = value;
	else
		f->x = value;
	return true;
}

static __always_inline __u32 filter_compute(__u16 code, __u32 a, __u32 b)
{
	switch (OPERATION(code)) {
	case CBPF_ADD:
		return a + b;
	case CBPF_SUB:
		return a - b;
	case CBPF_MUL:
		return a * b;
	case CBPF_DIV:
		return a / b;
	case CBPF_OR:
		return a | b;
	case CBPF_AND:
		return a & b;
	case CBPF_LSH:
		return a << (b & 31);
	case CBPF_RSH:
		return a >> (b & 31);
	case CBPF_NEG:
		return -a;
	case CBPF_MOD:
		return a % b;
	default:
		return a ^ b;
	}
}

static __always_inline __u32 filter_jump(const struct lbrsnap_packet_insn *insn, __u32 a, __u32 b)
{
	switch (OPERATION(insn->code)) {
	case CBPF_JA:
		return insn->k;
	case CBPF_JEQ:
		return a == b ? insn->jt : insn->jf;
	case CBPF_JGT:
		return a > b ? insn->jt : insn->jf;
	case CBPF_JGE:
		return a >= b ? insn->jt : insn->jf;
	default:
		return a & b ? insn->jt : insn->jf;
	}
}

/* Classic BPF only jumps forwards, so it ends within as many steps as it has instructions. */
static __always_inline bool run_packet_filter(volatile struct packet_filter *f)
{
	f->a = f->x = f->pc = 0;
	for (int step = 0; step < LBRSNAP_PACKET_INSNS && step < setup.nr_packet_insns; step++) {
		const struct lbrsnap_packet_insn *insn =
			&packet_insns[f->pc++ % LBRSNAP_PACKET_INSNS];
		__u32 operand = insn->code & CBPF_X ? f->x : insn->k;

		switch (CLASS(insn->code)) {
		case CBPF_LD:
		case CBPF_LDX:
			if (!filter_load(f, insn->code, insn->k))
				return false;
			break;
		case CBPF_ST:
		case CBPF_STX:
			f->memory[insn->k % PACKET_MEMORY] = insn->code == CBPF_ST ? f->a : f->x;
			break;
		case CBPF_ALU:
			f->a = filter_compute(insn->code, f->a, operand);
			break;
		case CBPF_JMP:
			f->pc += filter_jump(insn, f->a, operand);
			break;
		case CBPF_RET:
			return insn->code & CBPF_A ? f->a : insn->k;
		default:
			if (insn->code & CBPF_TXA)
				f->a = f->x;
			else
				f->x = f->a;
		}
	}
	return false;
}

/* Whoever has claimed a scratch buffer also has the filter with the same index. */
static __always_inline struct packet_filter *filter_of(const struct scratch *s)
{
	__u64 index = (as_number(s) - as_number(scratches)) / sizeof(*s);

	barrier_var(index);
	return &packet_filters[0][0] + index % (LBRSNAP_CPU_GROUPS * NR_SCRATCH);
}

static __always_inline bool packet_wanted(void *ctx, const struct scratch *s)
{
	struct packet_filter *f = filter_of(s);

	if (setup.story)
		take_verdict(ctx, &f->verdict);
	if (setup.story && !has_clients)
		return false;
	copy_packet(ctx, &f->packet);
	f->sk = setup.story ? find_flow(&f->packet) : NULL;
	if (setup.story && !f->sk)
		return false;
	if (setup.netns && f->packet.netns != setup.netns)
		return false;
	if (setup.nr_packet_insns && !run_packet_filter(f))
		return false;
	note_netfilter(ctx, &f->packet);
	return true;
}

static __always_inline void describe_drop(struct lbrsnap_raw_event *r, const struct scratch *s)
{
	const struct packet_filter *f = filter_of(s);

	bpf_probe_read_kernel(&payload_of(r)->packet, sizeof(f->packet), &f->packet);
	if (!setup.story)
		return;
	describe_client(r, f->sk);
	story_of(r)->rule.expr = f->verdict.expr;
	story_of(r)->rule.entries = f->verdict.entries;
}

#endif /* __LBRSNAP_BPF_PACKETS_H */
