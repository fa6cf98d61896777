// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the nftables rule that dropped a packet. The kernel reports that only for rules with "meta
 * nftrace set 1", and we must not change the ruleset.
 *
 * So kprobes on the expressions that can drop note the address of the one that did. The rules of a
 * chain lie in one blob of memory. We search the chains of the tables at the packet's hook for the
 * blob that holds that address, and then that blob for the rule.
 */
#include <linux/kernel.h>
#include <linux/time64.h>
#include "lbrsnap/util/capture/netfilter.h"
#include "nft_rule.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/time-utils.h"

/* Every process's packets pay for the probes, so above this rate they are removed. */
#define MAX_HITS_PER_SEC	50000
#define MAX_HOOK_ENTRIES	32
#define MAX_CHAINS		65536
#define MAX_BLOB		(64 << 20)
#define NAME_LEN		64

static const struct { const char *function; enum lbrsnap_nft_expr kind; } evaluators[] = {
	{ "nft_immediate_eval", LBRSNAP_NFT_IMMEDIATE },
	{ "nft_reject_inet_eval", LBRSNAP_NFT_REJECT },
	{ "nft_reject_ipv4_eval", LBRSNAP_NFT_REJECT },
	{ "nft_reject_ipv6_eval", LBRSNAP_NFT_REJECT },
	{ "nft_target_eval_xt", LBRSNAP_NFT_XT_TARGET },
};

void lbr_nft_rules__remove_probes(struct lbr_nft_rules *rules)
{
	for (size_t i = 0; i < ARRAY_SIZE(evaluators); i++) {
		bpf_link__destroy(rules->probes[i]);
		rules->probes[i] = NULL;
	}
}

static void place_probes(struct lbr_nft_rules *rules, struct lbr_points *points,
			 struct lbr_bpf *bpf)
{
	for (size_t i = 0; i < ARRAY_SIZE(evaluators); i++) {
		LIBBPF_OPTS(bpf_kprobe_opts, opts, .bpf_cookie = evaluators[i].kind);

		if (!lbr_ksyms__by_name(points->ksyms, evaluators[i].function)) {
			/* Its module has gone, and may come back elsewhere. */
			bpf_link__destroy(rules->probes[i]);
			rules->probes[i] = NULL;
		} else if (!rules->probes[i]) {
			rules->probes[i] =
				bpf_program__attach_kprobe_opts(bpf->skel->progs.on_nft_eval,
								evaluators[i].function, &opts);
		}
	}
	if (rules->probes[0] && !bpf->knows_nft_layout)
		lbr_netfilter__locate_names(points, bpf);
}

/*
 * Attach the probes if modules have come or gone, and remove them if they fire too often. Call this
 * in each round of the record loop, since the command itself may load nftables.
 */
void lbr_nft_rules__update_probes(struct lbr_nft_rules *rules, struct lbr_points *points,
				  struct lbr_bpf *bpf)
{
	u64 nr_hits = READ_ONCE(bpf->skel->bss->nr_rule_hits), now = rdclock();
	u64 rate = (nr_hits - rules->nr_hits) * NSEC_PER_SEC / (now - rules->counted_at);

	if (rate > MAX_HITS_PER_SEC) {
		rules->is_too_busy = true;
		lbr_nft_rules__remove_probes(rules);
	}
	rules->nr_hits = nr_hits;
	rules->counted_at = now;
	if (rules->is_too_busy ||
	    (rules->were_placed && rules->nr_modules == points->ksyms->modules.nr))
		return;
	rules->were_placed = true;
	rules->nr_modules = points->ksyms->modules.nr;
	place_probes(rules, points, bpf);
}

/* Offsets in nftables' structs, and the search for one expression. */
struct rule_search {
	const struct lbr_kmem *kmem;
	int	chain_list, chain_table, chain_name, blobs[2];
	int	table_chains, table_name;
	u64	expr;
	u64	chain, handle;		/* the result: the chain's address, the rule's handle */
};

/* The word at @addr in kernel memory, or 0 if it cannot be read. */
static u64 word_at(const struct rule_search *f, u64 addr)
{
	u64 word = 0;

	return lbr_kmem__read(f->kmem, addr, &word, sizeof(word)) ? 0 : word;
}

/*
 * If @blob holds the expression, set the handle of its rule and return true. A blob is a run of
 * rules, each with a header and then dlen bytes of expressions:
 *
 *	struct nft_rule_blob { unsigned long size; unsigned char data[]; };
 *	struct nft_rule_dp { u64 is_last:1, dlen:12, handle:42; unsigned char data[]; };
 */
static bool find_in_blob(struct rule_search *f, u64 blob)
{
	u64 size = word_at(f, blob), rule = blob + sizeof(u64);

	if (size > MAX_BLOB || f->expr - rule >= size)
		return false;
	while (rule < f->expr) {
		u64 head = word_at(f, rule);

		if (!head || head & 1)
			return false;
		f->handle = head >> 13 & ((1ULL << 42) - 1);
		rule += sizeof(head) + (head >> 1 & 0xfff);
	}
	return rule > f->expr;
}

/*
 * Search each chain in the table of the base chain @base. It is the private data of a netfilter
 * hook, which may not be nftables' at all, so check that each chain points back to the table.
 */
static bool find_in_table(struct rule_search *f, u64 base)
{
	u64 head = word_at(f, base + f->chain_table) + f->table_chains, link = word_at(f, head);

	for (int i = 0; i < MAX_CHAINS && link && link != head; i++, link = word_at(f, link)) {
		f->chain = link - f->chain_list;
		if (word_at(f, f->chain + f->chain_table) + f->table_chains != head)
			return false;
		if (find_in_blob(f, word_at(f, f->chain + f->blobs[0])) ||
		    find_in_blob(f, word_at(f, f->chain + f->blobs[1])))
			return true;
	}
	return false;
}

/* A struct nf_hook_entries is a count, and then pairs of a function and its private data. */
static bool find_at_hook(struct rule_search *f, u64 entries)
{
	u32 nr = min_t(u32, (u16)word_at(f, entries), MAX_HOOK_ENTRIES);

	for (u32 i = 0; i < nr; i++) {
		if (find_in_table(f, word_at(f, entries + (2 * i + 2) * sizeof(u64))))
			return true;
	}
	return false;
}

static bool init_search(struct rule_search *f, struct lbr_points *points, u64 expr)
{
	const struct btf *btf = lbr_netfilter__btf(points);

	if (!btf)
		return false;
	*f = (struct rule_search){
		.kmem = points->kmem, .expr = expr,
		.chain_list = lbr_btf__offset(btf, "nft_chain", "list"),
		.chain_table = lbr_btf__offset(btf, "nft_chain", "table"),
		.chain_name = lbr_btf__offset(btf, "nft_chain", "name"),
		.blobs = { lbr_btf__offset(btf, "nft_chain", "blob_gen_0"),
			   lbr_btf__offset(btf, "nft_chain", "blob_gen_1") },
		.table_chains = lbr_btf__offset(btf, "nft_table", "chains"),
		.table_name = lbr_btf__offset(btf, "nft_table", "name"),
	};
	return (f->chain_list | f->chain_table | f->chain_name | f->blobs[0] | f->blobs[1] |
		f->table_chains | f->table_name) >= 0;
}

/* Append the name that the kernel's pointer at @pointer points to, or "?". */
static void add_name(const struct rule_search *f, u64 pointer, struct lbr_facts *facts)
{
	char name[NAME_LEN] = "?";

	lbr_kmem__read(f->kmem, word_at(f, pointer), name, sizeof(name));
	lbr_facts__add_name(facts, name, sizeof(name));
}

/* Say which rule dropped the packet of @told, or why that is not known. */
void lbr_nft_rules__describe(const struct lbr_nft_rules *rules, struct lbr_points *points,
			     const union lbrsnap_story *told, struct lbr_facts *facts)
{
	struct rule_search f;

	if (told->rule.expr && init_search(&f, points, told->rule.expr) &&
	    find_at_hook(&f, told->rule.entries)) {
		lbr_facts__add(facts, "The firewall dropped it: the rule with handle %llu in chain ",
			       (unsigned long long)f.handle);
		add_name(&f, f.chain + f.chain_name, facts);
		lbr_facts__add(facts, " of table ");
		add_name(&f, word_at(&f, f.chain + f.chain_table) + f.table_name, facts);
		lbr_facts__add(facts, ". 'nft -a list ruleset' shows it.\n");
	} else if (rules->is_too_busy) {
		lbr_facts__add(facts, "Netfilter dropped it. The rule is not known: the firewall had too much traffic to watch its rules.\n");
	} else if (told->rule.expr || !rules->probes[0]) {
		lbr_facts__add(facts, "Netfilter dropped it, by a firewall rule or for a reason that is not known.\n");
	} else {
		lbr_facts__add(facts, "Netfilter dropped it, but not by a rule that was watched. Look at the chain's policy, verdict maps, connection tracking and iptables-legacy.\n");
	}
}
