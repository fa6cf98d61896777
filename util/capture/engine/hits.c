// SPDX-License-Identifier: GPL-2.0
/* Turns the probes' hits into the branch stack that hardware would have given. */
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/capture/target/options.h"
#include "lbrsnap/util/arch/x86/emulator.h"
#include "probes.h"

/* The most instructions that skips_a_probe() follows. */
#define MAX_WALK	4096

/* The instruction that a probe is on. */
struct probe_site {
	const struct lbr_cfg	*cfg;
	u32			idx;
};

/*
 * Write a new version of the saved function at @addr, which says that it is probed, and which of
 * its conditional jumps are not. If @probed is NULL, the new version says that it has no probes.
 */
static void publish_part(struct lbr_probes *p, u64 addr, const struct lbr_probed_func *probed)
{
	const struct lbr_func *old = lbr_text__find(&p->saver->text, addr);
	struct lbr_func *func;

	if (!old || (probed ? !old->bytes : !old->probed))
		return;
	func = lbr_func__copy(old);
	if (!func)
		return;
	zfree(&func->unprobed);
	func->nr_unprobed = 0;
	if (probed)
		func->unprobed = calloc(probed->unprobed.nr + 1, sizeof(*func->unprobed));
	func->probed = func->unprobed;
	for (size_t i = 0; probed && func->unprobed && i < probed->unprobed.nr; i++) {
		if (lbr_func__has(func, probed->unprobed.at[i]))
			func->unprobed[func->nr_unprobed++] = probed->unprobed.at[i] - func->start;
	}
	lbr_text_saver__publish(p->saver, func);
}

/* publish_part() for the function at @addr and for its .cold part. */
static void publish_func(struct lbr_probes *p, u64 addr, const struct lbr_probed_func *probed)
{
	const struct lbr_text *text = &p->saver->text;
	const struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__find(text, addr));

	if (cfg && cfg->cold)
		publish_part(p, cfg->cold->start, probed);
	publish_part(p, addr, probed);
}

/* Tell the recording of the probes up to @epoch, just before the first snapshot that has them. */
static void publish(struct lbr_probes *p, u32 epoch)
{
	lbr_array__for_each(&p->funcs, func) {
		if (func->epoch > p->published && func->epoch <= epoch)
			publish_func(p, func->addr, func);
	}
	p->published = epoch;
}

/* Remove every probe while recording goes on. Snapshots still in the ring get LBR_SNAP_GAP. */
void lbr_probes__withdraw(struct lbr_probes *p)
{
	u32 epoch = p->epoch + 1;

	lbr_array__for_each(&p->funcs, func)
		publish_func(p, func->addr, NULL);
	lbr_probes__close(p);
	*p = (struct lbr_probes){ .epoch = epoch, .published = epoch };
}

/*
 * Follow the code from instruction @idx. Does it reach a probed conditional jump other than @next,
 * where the next hit was? If so, the kernel has skipped a hit.
 */
static bool skips_a_probe(const struct lbr_cfg *cfg, u32 idx, u32 next)
{
	for (int steps = 0; idx != LBR_NO_INSN && idx != next && steps < MAX_WALK; steps++) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		if (insn->flow == LBR_FLOW_JCC)
			return !insn->unprobed;
		/* The callee may call this function again, and hit any of its probes. */
		if (insn->flow == LBR_FLOW_CALL)
			return false;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return false;
}

/* Returns false unless @addr had a probe in @epoch. */
static bool find_site(const struct lbr_probes *p, u64 addr, u32 epoch, struct probe_site *site)
{
	const struct lbr_text *text = &p->saver->text;
	long since;

	if (!hashmap__find(&p->sites, addr, &since) || since > epoch)
		return false;
	site->cfg = lbr_cfg__get(text, lbr_text__owner(text, addr));
	site->idx = site->cfg ? lbr_cfg__index(site->cfg, addr) : LBR_NO_INSN;
	return site->idx != LBR_NO_INSN;
}

/*
 * Fill in @entry for the conditional jump at @site, from the @rflags that its probe saw. entry->to
 * is 0 if the jump was not taken. Returns false if a hit is missing between @site and @newer.
 */
static bool read_conditional(const struct probe_site *site, const struct probe_site *newer,
			     u32 rflags, struct branch_entry *entry)
{
	const struct lbr_insn *insn = &site->cfg->insns[site->idx];
	bool taken = lbr_flags__test(rflags, lbr_cfg__condition(site->cfg, site->idx));
	u32 next = taken ? insn->jump : lbr_cfg__next(site->cfg, site->idx);

	entry->to = taken ? insn->target : 0;
	entry->flags.type = PERF_BR_COND;
	return newer->cfg != site->cfg || !skips_a_probe(site->cfg, next, newer->idx);
}

/*
 * Set the branches of @snap from @hits, newest first, and store them in @buf. @frame identifies the
 * hit that marks this call's entry, since targets can nest.
 */
void lbr_probes__branches(struct lbr_probes *p, const struct lbrsnap_hits *hits, u32 frame,
			  struct branch_entry *buf, struct lbr_snapshot *snap)
{
	struct probe_site newer = {}, site;

	snap->branches = buf;
	if (hits->epoch > p->published)
		publish(p, hits->epoch);
	/* The call began before tracing did, or before the probes that the recording now lists. */
	if (!hits->nr || !hits->epoch || hits->epoch < p->published) {
		snap->flags |= LBR_SNAP_GAP;
		return;
	}
	for (u32 age = 1; age <= min_t(u32, hits->nr, LBRSNAP_HITS); age++) {
		const struct lbrsnap_hit *hit = &hits->ring[(hits->nr - age) % LBRSNAP_HITS];
		struct branch_entry entry = { .from = LBR_IMAGE_UPPER_HALF | hit->ip };
		enum lbr_flow flow;

		if (!hit->ip && hit->value == frame) {
			snap->flags |= LBR_SNAP_WHOLE;
			return;
		}
		if (!hit->ip || !find_site(p, entry.from, hits->epoch, &site))
			continue;
		flow = site.cfg->insns[site.idx].flow;
		if (flow != LBR_FLOW_JCC) {
			entry.to = LBR_IMAGE_UPPER_HALF | hit->value;
			entry.flags.type = flow == LBR_FLOW_CALL ? PERF_BR_IND_CALL : PERF_BR_IND;
			lbr_text_saver__func(p->saver, entry.to);
		} else if (!read_conditional(&site, &newer, hit->value, &entry)) {
			snap->flags |= LBR_SNAP_GAP;
			return;
		}
		newer = site;
		if (!entry.to)
			continue;
		if (snap->nr_branches == LBR_PROBE_BRANCHES)
			return;
		buf[snap->nr_branches++] = entry;
	}
}
