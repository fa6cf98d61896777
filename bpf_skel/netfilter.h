/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which chain of nftables has dropped a packet. nft_do_chain() is still running, so the
 * stack holds its struct nft_pktinfo, which begins with the packet and the hook's state.
 * Below that lies a pointer to the base chain, which is one of those registered at the hook.
 */
#ifndef __LBRSNAP_BPF_NETFILTER_H
#define __LBRSNAP_BPF_NETFILTER_H

#define STACK_WORDS	192
#define STACK_REACH	4096
#define MAX_HOOK_ENTRIES 16
#define NR_INET_HOOKS	5
#define NFPROTO_IPV4	2
#define NFPROTO_IPV6	10

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct nf_hook_state___netfilter {
	__u8 hook, pf;
	struct net___lbrsnap *net;
};

struct net___netfilter {
	struct {
		void *hooks_ipv4[NR_INET_HOOKS], *hooks_ipv6[NR_INET_HOOKS];
	} nf;
};

#pragma clang attribute pop

enum skb_drop_reason___netfilter { SKB_DROP_REASON_NETFILTER_DROP___netfilter };

/* Set by the recorder. */
struct lbrsnap_nft_layout nft_layout;

/* The third argument of the tracepoint skb:kfree_skb. */
static __always_inline __u32 drop_reason(void *ctx)
{
	return read_arg(ctx, 2);
}

/* The address of the pktinfo, or 0. */
static __always_inline __u64 find_pktinfo(__u64 stack, __u64 skb, __u32 netns)
{
	for (int i = 0; i < STACK_WORDS; i++, stack += sizeof(__u64)) {
		struct nf_hook_state___netfilter *state = (void *)read_word(stack + sizeof(__u64));

		if (read_word(stack) == skb && (__u64)state - stack < STACK_REACH &&
		    BPF_CORE_READ(state, net, ns.inum) == netns)
			return stack;
	}
	return 0;
}

/* A struct nf_hook_entries is a count, and then pairs of a function and its private data. */
static __always_inline __u64 hook_entries(struct nf_hook_state___netfilter *state,
					  const struct lbrsnap_packet *packet)
{
	__u64 net = (__u64)BPF_CORE_READ(state, net) + packet->hook * sizeof(__u64);
	__u64 ipv4 = bpf_core_field_offset(struct net___netfilter, nf.hooks_ipv4);
	__u64 ipv6 = bpf_core_field_offset(struct net___netfilter, nf.hooks_ipv6);

	if (packet->hook >= NR_INET_HOOKS)
		return 0;
	if (packet->family == NFPROTO_IPV4)
		return read_word(net + ipv4);
	if (packet->family == NFPROTO_IPV6)
		return read_word(net + ipv6);
	return 0;
}

/* The one entry whose data is on the stack below @end, or 0. The tests are arithmetic. */
static __always_inline __u64 find_base_chain(__u64 entries, __u64 stack, __u64 end)
{
	__u64 nr = (__u16)read_word(entries), found = 0, nr_found = 0;

	for (__u64 n = 0; n < MAX_HOOK_ENTRIES && n < nr; n++) {
		__u64 data = read_word(entries + (2 * n + 2) * sizeof(__u64)), is_there = 0;

		for (__u64 i = 0; i < STACK_WORDS; i++) {
			__u64 at = stack + i * sizeof(__u64);

			is_there |= is_zero(read_word(at) ^ data) & (at - end) >> 63;
		}
		is_there &= is_zero(data) ^ 1;
		found |= data & -is_there;
		nr_found += is_there;
	}
	return nr_found == 1 && nr <= MAX_HOOK_ENTRIES ? found : 0;
}

static __always_inline void note_netfilter(void *ctx, struct lbrsnap_packet *packet)
{
	struct nf_hook_state___netfilter *state;
	__u64 stack = as_number(ctx), pktinfo, chain;

	packet->by_netfilter = false;
	packet->family = 0;
	packet->chain[0] = '\0';
	if (!bpf_core_field_exists(struct net___netfilter, nf.hooks_ipv4) ||
	    !bpf_core_enum_value_exists(enum skb_drop_reason___netfilter,
					SKB_DROP_REASON_NETFILTER_DROP___netfilter) ||
	    drop_reason(ctx) != bpf_core_enum_value(enum skb_drop_reason___netfilter,
						    SKB_DROP_REASON_NETFILTER_DROP___netfilter))
		return;
	packet->by_netfilter = true;
	pktinfo = find_pktinfo(stack, read_arg(ctx, 0), packet->netns);
	if (!pktinfo)
		return;
	state = (void *)read_word(pktinfo + sizeof(__u64));
	packet->family = BPF_CORE_READ(state, pf);
	packet->hook = BPF_CORE_READ(state, hook);
	chain = find_base_chain(hook_entries(state, packet), stack, pktinfo);
	if (!chain || !nft_layout.table_name)
		return;
	bpf_probe_read_kernel_str(packet->chain, sizeof(packet->chain),
				  (void *)read_word(chain + nft_layout.chain_name));
	bpf_probe_read_kernel_str(packet->table, sizeof(packet->table),
				  (void *)read_word(read_word(chain + nft_layout.chain_table) +
						    nft_layout.table_name));
}

#endif /* __LBRSNAP_BPF_NETFILTER_H */
