/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which chain of nftables has dropped a packet. The kfree_skb tracepoint does not say, but
 * nft_do_chain() is still running, so the stack holds, from high addresses to low:
 *
 *	struct nft_pktinfo { skb, state, ... }		found by the skb's address
 *	the base chain, saved by nft_do_chain()		one of those registered at state's hook
 *	our own context
 */
#ifndef __LBRSNAP_BPF_NETFILTER_H
#define __LBRSNAP_BPF_NETFILTER_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

#define STACK_WORDS	192
#define STACK_REACH	4096
#define MAX_HOOK_ENTRIES 16
#define NR_INET_HOOKS	5
#define NFPROTO_IPV4	2
#define NFPROTO_IPV6	10
#define NR_DROP_VERDICTS	64
#define NF_DROP		0
#define NFT_REG_VERDICT	0
#define REJECT_NAME	0x5443454a4552	/* "REJECT" */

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

/* By the packet's address: the expression whose verdict is about to drop it. */
static struct drop_verdict {
	__u64 skb, expr, entries;
} drop_verdicts[NR_DROP_VERDICTS];

/* For the recorder, which removes the probes if they are hit too often. */
__u64 nr_rule_hits;

/* The third argument of the tracepoint skb:kfree_skb. */
static __always_inline __u32 drop_reason(void *ctx)
{
	return read_arg(ctx, 2);
}

/* A search of the stack, from @start upwards, for the word @value. */
struct stack_search {
	__u64 start, value;
	__u64 found_at;		/* 0 if it is not there */
	__u32 netns;		/* of the pktinfo */
};

static long match_pktinfo(__u64 index, struct stack_search *search)
{
	__u64 at = search->start + index * sizeof(__u64);
	struct nf_hook_state___netfilter *state = (void *)read_word(at + sizeof(__u64));

	if (read_word(at) != search->value || (__u64)state - at >= STACK_REACH ||
	    BPF_CORE_READ(state, net, ns.inum) != search->netns)
		return 0;
	search->found_at = at;
	return 1;
}

/* The address of the pktinfo, or 0. */
static __always_inline __u64 find_pktinfo(__u64 stack, __u64 skb, __u32 netns)
{
	struct stack_search search = { .start = stack, .value = skb, .netns = netns };

	bpf_loop(STACK_WORDS, match_pktinfo, &search, 0);
	return search.found_at;
}

/* A struct nf_hook_entries is a count, and then pairs of a function and its private data. */
static __always_inline __u64 hook_entries(struct nf_hook_state___netfilter *state)
{
	__u8 family = BPF_CORE_READ(state, pf), hook = BPF_CORE_READ(state, hook);
	__u64 net = (__u64)BPF_CORE_READ(state, net) + hook * sizeof(__u64);
	__u64 ipv4 = bpf_core_field_offset(struct net___netfilter, nf.hooks_ipv4);
	__u64 ipv6 = bpf_core_field_offset(struct net___netfilter, nf.hooks_ipv6);

	if (hook >= NR_INET_HOOKS)
		return 0;
	if (family == NFPROTO_IPV4)
		return read_word(net + ipv4);
	if (family == NFPROTO_IPV6)
		return read_word(net + ipv6);
	return 0;
}

static long match_word(__u64 index, struct stack_search *search)
{
	__u64 at = search->start + index * sizeof(__u64);

	if (read_word(at) != search->value)
		return 0;
	search->found_at = at;
	return 1;
}

struct chain_search {
	__u64 entries, stack, nr_words;
	__u64 found, nr_found;
};

static long match_hook_entry(__u64 index, struct chain_search *chains)
{
	__u64 data = read_word(chains->entries + (2 * index + 2) * sizeof(__u64));
	struct stack_search search = { .start = chains->stack, .value = data };

	bpf_loop(chains->nr_words, match_word, &search, 0);
	if (data && search.found_at) {
		chains->found = data;
		chains->nr_found++;
	}
	return 0;
}

/* The base chain: the one hook entry whose data is on the stack below @end, or 0. */
static __always_inline __u64 find_base_chain(__u64 entries, __u64 stack, __u64 end)
{
	struct chain_search chains = {
		.entries = entries, .stack = stack, .nr_words = (end - stack) / sizeof(__u64),
	};
	__u16 nr = read_word(entries);

	if (nr > MAX_HOOK_ENTRIES)
		return 0;
	bpf_loop(nr, match_hook_entry, &chains, 0);
	/* A branch on the count would make the verifier follow each value that it can take. */
	return chains.found & -is_zero(chains.nr_found ^ 1);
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
	chain = find_base_chain(hook_entries(state), stack, pktinfo);
	if (!chain || !nft_layout.table_name)
		return;
	bpf_probe_read_kernel_str(packet->chain, sizeof(packet->chain),
				  (void *)read_word(chain + nft_layout.chain_name));
	bpf_probe_read_kernel_str(packet->table, sizeof(packet->table),
				  (void *)read_word(read_word(chain + nft_layout.chain_table) +
						    nft_layout.table_name));
}

static __always_inline struct drop_verdict *drop_verdict_slot(__u64 skb)
{
	/* An sk_buff takes 256 bytes. */
	__u64 slot = skb / 256 % NR_DROP_VERDICTS;

	barrier_var(slot);
	return &drop_verdicts[slot % NR_DROP_VERDICTS];
}

/* An nft_expr is a pointer to its operations, and then data of its own kind. */
static __always_inline bool gives_drop(__u64 expr, enum lbrsnap_nft_expr kind)
{
	__u64 data = expr + sizeof(__u64);

	/* struct nft_immediate_expr { struct nft_data data; u8 dreg; }, with 16 bytes of data. */
	if (kind == LBRSNAP_NFT_IMMEDIATE)
		return (__u32)read_word(data) == NF_DROP &&
		       (__u8)read_word(data + 16) == NFT_REG_VERDICT;
	/* struct xt_target { struct list_head list; const char name[]; } */
	if (kind == LBRSNAP_NFT_XT_TARGET)
		return read_word(read_word(read_word(expr) + nft_layout.ops_data) + 16) << 8 >> 8 ==
		       REJECT_NAME;
	return true;
}

/*
 * At eval(expr, regs, pktinfo) of the expressions that can drop. nft_do_chain() keeps its rule
 * only in a register, so nothing tells it afterwards. A kprobe does not hold the module.
 */
SEC("kprobe")
int on_nft_eval(__u64 *regs)
{
	__u64 expr = regs[REG_DI], pktinfo = regs[REG_DX], skb;
	struct drop_verdict *slot;

	nr_rule_hits++;
	if (!bpf_core_field_exists(struct net___netfilter, nf.hooks_ipv4) ||
	    !gives_drop(expr, bpf_get_attach_cookie(regs)))
		return 0;
	skb = read_word(pktinfo);
	slot = drop_verdict_slot(skb);
	slot->skb = skb;
	slot->expr = expr;
	slot->entries = hook_entries((void *)read_word(pktinfo + sizeof(__u64)));
	return 0;
}

/* Take what on_nft_eval() noted. Call this for every drop, as the skb's address will be reused. */
static __always_inline void take_verdict(void *ctx, struct drop_verdict *taken)
{
	struct drop_verdict *slot = drop_verdict_slot(read_arg(ctx, 0));

	*taken = *slot;
	if (taken->skb == read_arg(ctx, 0))
		slot->skb = 0;
	else
		taken->expr = 0;
}

#endif /* __LBRSNAP_BPF_NETFILTER_H */
