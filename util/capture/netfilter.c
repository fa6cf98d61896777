// SPDX-License-Identifier: GPL-2.0
/*
 * The kfree_skb tracepoint is told nothing of netfilter, and a hook of our own there would slow
 * every packet. So the call chain says from which netfilter hook a packet was dropped. The nftables
 * table and chain come from bpf_skel/netfilter.h, which finds them on the stack.
 */
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/netfilter.h>
#include <linux/string.h>
#include "netfilter.h"

/* The most frames between the tracepoint and nf_hook_slow(). */
#define MAX_FRAMES 8

static const char *const inet_hooks[] = {
	[NF_INET_PRE_ROUTING] = "prerouting", [NF_INET_LOCAL_IN] = "input",
	[NF_INET_FORWARD] = "forward", [NF_INET_LOCAL_OUT] = "output",
	[NF_INET_POST_ROUTING] = "postrouting",
};

/* Callers of nf_hook_slow() that run just one hook, and so tell which it was. */
static const struct { const char *name; u8 hook; } runners[] = {
	{ "ip_rcv", NF_INET_PRE_ROUTING },		{ "ipv6_rcv", NF_INET_PRE_ROUTING },
	{ "ip_sublist_rcv", NF_INET_PRE_ROUTING },	{ "ip6_sublist_rcv", NF_INET_PRE_ROUTING },
	{ "ip_local_deliver", NF_INET_LOCAL_IN },	{ "ip6_input", NF_INET_LOCAL_IN },
	{ "ip_forward", NF_INET_FORWARD },		{ "ip6_forward", NF_INET_FORWARD },
	{ "__ip_local_out", NF_INET_LOCAL_OUT },	{ "__ip6_local_out", NF_INET_LOCAL_OUT },
	{ "raw_sendmsg", NF_INET_LOCAL_OUT },		{ "rawv6_sendmsg", NF_INET_LOCAL_OUT },
	{ "ip6_xmit", NF_INET_LOCAL_OUT },		{ "ndisc_send_skb", NF_INET_LOCAL_OUT },
	{ "ip_output", NF_INET_POST_ROUTING },		{ "ip6_output", NF_INET_POST_ROUTING },
	{ "ip_mc_output", NF_INET_POST_ROUTING },
};

/* The BTF that has nftables' types, or NULL. It may be of a module that is loaded later. */
const struct btf *lbr_netfilter__btf(struct lbr_points *points)
{
	bool is_module = !access("/sys/kernel/btf/nf_tables", F_OK);
	const struct lbr_btf *btf = lbr_btfs__get(&points->btfs, is_module ? "nf_tables" : NULL);

	return btf ? btf->btf : NULL;
}

/* Tell the BPF program the offsets of a chain's and a table's names. */
void lbr_netfilter__locate_names(struct lbr_points *points, struct lbr_bpf *bpf)
{
	const struct btf *btf = lbr_netfilter__btf(points);
	struct lbrsnap_nft_layout layout;

	if (!btf)
		return;
	layout.chain_name = lbr_btf__offset(btf, "nft_chain", "name");
	layout.chain_table = lbr_btf__offset(btf, "nft_chain", "table");
	layout.table_name = lbr_btf__offset(btf, "nft_table", "name");
	layout.ops_data = lbr_btf__offset(btf, "nft_expr_ops", "data");
	if (layout.chain_name > 0 && layout.chain_table > 0 && layout.table_name > 0)
		lbr_bpf__set_nft_layout(bpf, &layout);
}

static const char *frame_name(const struct lbr_ksyms *ksyms, const struct lbr_snapshot *snap, u32 i)
{
	const struct lbr_ksym *sym =
		i < snap->nr_chain ? lbr_ksyms__find(ksyms, snap->chain[i] - 1) : NULL;

	return sym ? lbr_ksym__name(sym) : "";
}

static const char *hook_by_chain(const struct lbr_ksyms *ksyms, const struct lbr_snapshot *snap)
{
	u32 i = 0;

	while (i < MAX_FRAMES && !strstarts(frame_name(ksyms, snap, i), "nf_hook_slow"))
		i++;
	if (i == MAX_FRAMES)
		return NULL;
	while (strstarts(frame_name(ksyms, snap, i), "nf_hook"))
		i++;
	for (size_t n = 0; n < ARRAY_SIZE(runners); n++) {
		if (!strcmp(frame_name(ksyms, snap, i), runners[n].name))
			return inet_hooks[runners[n].hook];
	}
	return NULL;
}

static const char *hook_by_state(const struct lbrsnap_packet *packet)
{
	if (packet->family == NFPROTO_NETDEV)
		return packet->hook == NF_NETDEV_INGRESS ? "ingress" : "egress";
	/* A bridge numbers its hooks as IP does. */
	if (packet->family == NFPROTO_ARP || packet->hook >= ARRAY_SIZE(inet_hooks))
		return NULL;
	return inet_hooks[packet->hook];
}

/* Append a text like ", at netfilter hook input, table filter, base chain INPUT" to @line. */
void lbr_netfilter__describe(struct lbr_points *points, struct lbr_bpf *bpf,
			     const struct lbrsnap_packet *packet, const struct lbr_snapshot *snap,
			     char *line, size_t size)
{
	const struct lbr_ksyms *ksyms = points->ksyms;
	size_t len = strlen(line);
	const char *hook;
	bool by_nftables;

	if (!packet->by_netfilter)
		return;
	/* If nftables has returned, what is left of it on the stack is about another verdict. */
	by_nftables = packet->family && !strcmp(frame_name(ksyms, snap, 1), "nft_do_chain");
	hook = by_nftables ? hook_by_state(packet) : hook_by_chain(ksyms, snap);
	if (hook)
		len += scnprintf(line + len, size - len, ", at netfilter hook %s", hook);
	if (by_nftables && packet->chain[0])
		scnprintf(line + len, size - len, ", table %.*s, base chain %.*s",
			  LBRSNAP_NFT_NAME, packet->table, LBRSNAP_NFT_NAME, packet->chain);
	else if (by_nftables && !bpf->knows_nft_layout)
		lbr_netfilter__locate_names(points, bpf);
}
