// SPDX-License-Identifier: GPL-2.0
/* Turns the probes' hits into the branch stack that hardware would have given. */
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/capture/target/options.h"
#include "lbrsnap/util/arch/x86/emulator.h"
#include "probes.h"

#define MAX_WALK	4096

struct probe_site {
	const struct lbr_cfg	*cfg;
	u32			idx;
};

static void publish_part(struct lbr_probes *p, const struct lbr_probed_func *probed, u64 addr)
{
	const struct lbr_func *old = lbr_text__find(&p->saver->text, addr);
	struct lbr_func *func = old && old->bytes ? lbr_func__copy(old) : NULL;

	if (!func)
		return;
	free(func->unprobed);
	func->nr_unprobed = 0;
	func->unprobed = calloc(probed->unprobed.nr + 1, sizeof(*func->unprobed));
	func->probed = func->unprobed;
	lbr_array__for_each(&probed->unprobed, unprobed) {
		if (func->unprobed && lbr_func__has(func, *unprobed))
			func->unprobed[func->nr_unprobed++] = *unprobed - func->start;
	}
	lbr_text_saver__publish(p->saver, func);
}

/* Tell the recording which functions are watched, as the first snapshot that they serve goes in. */
static void publish(struct lbr_probes *p, u32 epoch)
{
	lbr_array__for_each(&p->funcs, probed) {
		const struct lbr_cfg *cfg;

		if (probed->epoch <= p->published || probed->epoch > epoch)
			continue;
		cfg = lbr_cfg__get(&p->saver->text, lbr_text__find(&p->saver->text, probed->addr));
		if (cfg && cfg->cold)
			publish_part(p, probed, cfg->cold->start);
		publish_part(p, probed, probed->addr);
	}
	p->published = epoch;
}

static void withdraw_part(struct lbr_probes *p, u64 addr)
{
	const struct lbr_func *old = lbr_text__find(&p->saver->text, addr);
	struct lbr_func *func = old && old->probed ? lbr_func__copy(old) : NULL;

	if (!func)
		return;
	zfree(&func->unprobed);
	func->nr_unprobed = 0;
	func->probed = false;
	lbr_text_saver__publish(p->saver, func);
}

/* Remove every probe while recording goes on. Hits that are on their way count as gaps. */
void lbr_probes__withdraw(struct lbr_probes *p)
{
	u32 epoch = p->epoch + 1;

	lbr_array__for_each(&p->funcs, probed) {
		const struct lbr_text *text = &p->saver->text;
		const struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__find(text, probed->addr));

		if (cfg && cfg->cold)
			withdraw_part(p, cfg->cold->start);
		withdraw_part(p, probed->addr);
	}
	lbr_probes__close(p);
	*p = (struct lbr_probes){ .epoch = epoch, .published = epoch };
}

/* Going on from @idx, is the next conditional in this run of the function another than @next? */
static bool skips_a_probe(const struct lbr_cfg *cfg, u32 idx, u32 next)
{
	for (int steps = 0; idx != LBR_NO_INSN && idx != next && steps < MAX_WALK; steps++) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		if (insn->flow == LBR_FLOW_JCC)
			return !insn->unprobed;
		/* It may have been entered again from below. */
		if (insn->flow == LBR_FLOW_CALL)
			return false;
		idx = insn->flow == LBR_FLOW_JMP ? insn->jump : lbr_cfg__next(cfg, idx);
	}
	return false;
}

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

/* False if a hit is missing between this one and @newer. If it was not taken, there is no "to". */
static bool read_conditional(const struct probe_site *site, const struct probe_site *newer, u32 rflags,
			     struct branch_entry *entry)
{
	const struct lbr_insn *insn = &site->cfg->insns[site->idx];
	bool taken = lbr_flags__test(rflags, lbr_cfg__condition(site->cfg, site->idx));
	u32 next = taken ? insn->jump : lbr_cfg__next(site->cfg, site->idx);

	entry->to = taken ? insn->target : 0;
	entry->flags.type = PERF_BR_COND;
	return newer->cfg != site->cfg || !skips_a_probe(site->cfg, next, newer->idx);
}

/* Set the snapshot's branches, in @room. @frame tells this call's entry from any other's. */
void lbr_probes__branches(struct lbr_probes *p, const struct lbrsnap_hits *hits, u32 frame,
			  struct branch_entry *buf, struct lbr_snapshot *snap)
{
	struct probe_site newer = {}, site;

	snap->branches = buf;
	if (hits->epoch > p->published)
		publish(p, hits->epoch);
	/* It began before tracing did, or before the probes that the recording now speaks of. */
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
