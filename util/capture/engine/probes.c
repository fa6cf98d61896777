// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses where the probe engine's kprobes go. One goes on each conditional jump, where RFLAGS tell
 * whether it will be taken. That needs fewer probes than one for each basic block, and the kernel
 * hardly ever refuses them.
 *
 * The budget goes to the callees whose result can become the target's, breadth first. If such a
 * call is indirect, it gets a probe too, which reads the callee's address.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/indirect.h"
#include "lbrsnap/util/capture/target/deny.h"
#include "lbrsnap/util/code/error_sites.h"
#include "probes.h"

/* The most probes in one function. Up to this, a target is probed whatever the budget. */
#define MAX_PER_FUNC	1000

int lbr_probes__open(struct lbr_probes *p, struct lbr_problem *problem)
{
	lbr_hash__init(&p->sites);
	return lbr_kprobes__open(&p->kprobes, problem);
}

void lbr_probes__close(struct lbr_probes *p)
{
	lbr_kprobes__close(&p->kprobes);
	lbr_array__for_each(&p->funcs, func)
		lbr_array__free(&func->unprobed);
	lbr_array__free(&p->funcs);
	hashmap__clear(&p->sites);
}

/*
 * Queue the function at @addr, which is @depth calls below a target. Returns 1 if it is newly
 * queued, 0 if it was known, or a negative errno.
 */
int lbr_probes__want(struct lbr_probes *p, u64 addr, int depth)
{
	struct lbr_probed_func wanted = { .addr = addr, .depth = depth };

	for (size_t i = 0; i < p->funcs.nr; i++) {
		const struct lbr_probed_func *known = &p->funcs.at[i];
		bool over_budget = i < p->nr_done && !known->epoch && !known->refused;

		/*
		 * A function that the budget left out is queued again at depth 0, which is exempt.
		 */
		if (known->addr == addr && (depth || !over_budget))
			return 0;
	}
	return lbr_array__push(&p->funcs, wanted) ?: 1;
}

/*
 * The word of struct pt_regs that the thunk at @addr jumps through, or -1. A thunk's name tells its
 * register. One that the kernel has generated has no name, so its code is decoded.
 */
static int word_in_thunk(struct lbr_probes *p, u64 addr)
{
	const struct lbr_ksym *thunk = lbr_ksyms__find(p->saver->ksyms, addr);
	int word = thunk ? lbr_x86__thunk_word(lbr_ksym__name(thunk)) : -1;
	u8 code[LBR_MAX_INDIRECT_LEN];

	if (word >= 0 || lbr_kmem__read(&p->bpf->kmem, addr, code, sizeof(code)))
		return word;
	return lbr_x86__call_word(code, sizeof(code));
}

/* The word of struct pt_regs that an indirect call goes through, or -1. */
static int call_register(struct lbr_probes *p, const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];
	const u8 *code = lbr_cfg__bytes(cfg, idx);
	u64 thunk = insn->len ? lbr_x86__decode(code, insn->len, insn->addr, 0).target : 0;

	/*
	 * The kernel emulates a probed call, and pushes a return address 5 bytes on, whatever the
	 * call's length. So a probe on a call of another length crashes the machine. Linux 6.8
	 * mended this for calls through a register, but not for a 6-byte call of a thunk.
	 */
	if (insn->flow == LBR_FLOW_CALL && insn->len != LBR_CALL_LEN &&
	    (thunk || !p->bpf->features.has[LBR_FEAT_PROBED_LONG_CALLS]))
		return -1;
	return thunk ? word_in_thunk(p, thunk) : lbr_x86__call_word(code, insn->len);
}

static bool place_at(struct lbr_probes *p, u64 addr)
{
	return !*p->stop && !hashmap__set(&p->sites, addr, p->epoch, NULL, NULL) &&
	       lbr_kprobes__add(&p->kprobes, addr - p->saver->ksyms->text);
}

/* Code behind a jump label that is off is not worth probes. If it comes on, it goes unrecorded. */
static bool needs_probe(const struct lbr_cfg *cfg, u32 idx)
{
	return cfg->insns[idx].reachable && lbr_cfg__condition(cfg, idx) != LBR_NO_CC;
}

static int place_conditionals(struct lbr_probes *p, struct lbr_probed_func *func,
			      const struct lbr_cfg *cfg)
{
	u32 placed = 0, refused = 0;
	int err = 0;

	for (u32 idx = 0; !err && idx < cfg->nr; idx++) {
		/* If the first few are refused, all are: the function has no ftrace site. */
		bool wanted = needs_probe(cfg, idx) && (placed || refused < 3);

		if (cfg->insns[idx].flow != LBR_FLOW_JCC)
			continue;
		if (wanted && place_at(p, cfg->insns[idx].addr)) {
			placed++;
			continue;
		}
		refused += wanted;
		err = lbr_array__push(&func->unprobed, cfg->insns[idx].addr);
	}
	func->refused = refused && !placed;
	func->epoch = func->refused ? 0 : p->epoch;
	p->nr_refused += func->refused;
	p->nr_funcs += !func->refused;
	return err;
}

/* Queue the callee of the call at @idx. If the call is indirect, probe the call itself. */
static int follow_call(struct lbr_probes *p, const struct lbr_cfg *cfg, u32 idx, int depth)
{
	const struct lbr_insn *insn = &cfg->insns[idx];
	const struct lbr_func *callee = lbr_text__callee(&p->saver->text, insn->target);
	int word = insn->target ? -1 : call_register(p, cfg, idx);

	if (word >= 0 && !lbr_bpf__watch_call(p->bpf, insn->addr, word))
		place_at(p, insn->addr);
	if (!callee || callee->role != LBR_ROLE_PLAIN || depth > p->max_depth ||
	    lbr_is_too_hot_to_probe(callee->name))
		return 0;
	return min(lbr_probes__want(p, callee->start, depth), 0);
}

/* Probe p->funcs.at[@number] if the total stays within @most probes, and queue its callees. */
static int probe_func(struct lbr_probes *p, size_t number, size_t most)
{
	struct lbr_probed_func *func = &p->funcs.at[number];
	struct lbr_cfg *cfg =
		lbr_cfg__get(&p->saver->text, lbr_text_saver__func(p->saver, func->addr));
	const struct lbr_error_sites *sites;
	size_t needed = 0;
	int err, depth;

	for (u32 idx = 0; cfg && idx < cfg->nr; idx++)
		needed += needs_probe(cfg, idx);
	if (!cfg || needed > MAX_PER_FUNC || (func->depth && p->kprobes.nr + needed > most)) {
		p->nr_over_budget++;
		return 0;
	}
	err = place_conditionals(p, func, cfg);
	if (err)
		return err;

	/* A wrapper without conditional jumps does not count as a level. */
	depth = max(func->depth + !!needed, 1);
	sites = lbr_cfg__error_sites(&p->saver->text, cfg, -EINVAL, sizeof(int));
	if (!sites)
		return -ENOMEM;
	for (size_t i = 0; !err && i < sites->calls.nr; i++)
		err = follow_call(p, cfg, sites->calls.at[i], depth);
	return err;
}

/* Probe the queued functions, and their callees with up to @budget probes, as a new epoch. */
int lbr_probes__place(struct lbr_probes *p, size_t budget, struct lbr_problem *problem)
{
	size_t most = p->kprobes.nr + budget;
	int err = 0;

	p->epoch++;
	while (!err && !*p->stop && p->nr_done < p->funcs.nr)
		err = probe_func(p, p->nr_done++, most);
	err = err ?: lbr_kprobes__arm(&p->kprobes, lbr_bpf__probe_program(p->bpf), problem);
	if (!*p->stop)
		lbr_bpf__set_epoch(p->bpf, p->epoch);
	return err;
}
