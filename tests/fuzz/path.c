// SPDX-License-Identifier: GPL-2.0
/*
 * Any bytes as kernel text, for the path search and the verdict. Random
 * branches would fit no code, so the record comes from a walk through it.
 * An input is a struct plan and then functions, with two hlt between them.
 */
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include "lbrsnap/util/explain/verdict/verdict.h"
#include "fuzz.h"

#define TEXT		0xffffffff81000000ULL
#define MAX_WALK	400
#define MAX_DEPTH	12
#define MAX_RECORD	32

struct plan {
	u8 engine, any, flags, hook, returns, retval;
	u8 first, root;		/* where the walk starts, and the traced function */
	u8 depth;		/* of the record */
	u8 spoil, spoil_with;	/* an entry to overwrite */
	u8 choices[21];		/* for each jump in turn */
};

/* The last ones have roles. */
static const char *const names[] = {
	"a", "a.cold", "b", "c", "d", "e", "f", "g", "__x86_return_thunk",
	"__x86_indirect_thunk_rax", "__stack_chk_fail", "bpf_trampoline_1", "migrate_disable",
	"asm_sysvec_call_function", "asm_exc_page_fault", "__schedule",
};

struct walk {
	const struct plan *plan;
	struct lbr_text text;
	struct lbr_func *funcs[ARRAY_SIZE(names)];
	size_t nr_funcs;
	struct lbr_target target;
	struct branch_entry branches[MAX_RECORD];
	u32 nr_branches, nr_steps, nr_choices;
	u64 stack[MAX_DEPTH];	/* it grows down, so that its end is a call chain */
	u32 depth;
	bool done;
};

static void add_functions(struct walk *w, const u8 *code, size_t size)
{
	for (size_t at = 0; at < size && w->nr_funcs < ARRAY_SIZE(names);) {
		const u8 *end = memmem(code + at + 1, size - at - 1, "\xf4\xf4", 2) ?: code + size;
		struct lbr_func *func = lbr_func__new(TEXT + at, end - code - at,
						      names[w->nr_funcs], NULL);

		require(func && !lbr_func__set_bytes(func, code + at));
		func->probed = true;
		lbr_text__add(&w->text, func);
		w->funcs[w->nr_funcs++] = func;
		at += func->size + 2;
	}
}

static u8 choose(struct walk *w)
{
	return w->plan->choices[w->nr_choices++ % sizeof(w->plan->choices)];
}

static void record(struct walk *w, const struct lbr_insn *insn, u64 to)
{
	if (w->done || (insn->flow != LBR_FLOW_JCC && !(w->plan->any & 1)))
		return;
	memmove(w->branches + 1, w->branches, sizeof(w->branches) - sizeof(w->branches[0]));
	w->branches[0] = (struct branch_entry){ .from = insn->addr, .to = to };
	w->nr_branches = min_t(u32, w->nr_branches + 1, w->plan->depth % (MAX_RECORD + 1));
}

static void walk_function(struct walk *w, struct lbr_func *func);

static void walk_call(struct walk *w, const struct lbr_insn *insn)
{
	struct lbr_func *callee = insn->target ? lbr_text__callee(&w->text, insn->target) :
						 w->funcs[choose(w) % w->nr_funcs];

	if (!callee || w->depth == MAX_DEPTH)
		return;
	record(w, insn, callee->start);
	w->stack[MAX_DEPTH - ++w->depth] = insn->addr + insn->len;
	walk_function(w, callee);
	w->depth -= !w->done;
}

static void walk_function(struct walk *w, struct lbr_func *func)
{
	const struct lbr_cfg *cfg = lbr_cfg__get(&w->text, func);
	bool traced = func->start == w->target.addr;
	u32 idx = 0;

	require(cfg);
	w->done |= traced && w->target.hook != LBR_HOOK_EXIT;
	while (!w->done && idx != LBR_NO_INSN && w->nr_steps++ < MAX_WALK) {
		const struct lbr_insn *insn = &cfg->insns[idx];

		idx = lbr_cfg__next(cfg, idx);
		if (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL) {
			walk_call(w, insn);
		} else if (insn->flow == LBR_FLOW_TABLE) {
			idx = choose(w) % cfg->nr;
			record(w, insn, cfg->insns[idx].addr);
		} else if (insn->flow == LBR_FLOW_RET) {
			record(w, insn, w->depth ? w->stack[MAX_DEPTH - w->depth] : 0);
		} else if (insn->flow == LBR_FLOW_JMP ||
			   (insn->flow == LBR_FLOW_JCC && (choose(w) & 1))) {
			idx = insn->jump;
			record(w, insn, insn->target);
		}
	}
	w->done |= traced;
}

static void check_verdict(const struct lbr_verdict *v)
{
	require(v->candidates.nr <= LBR_MAX_SITES);
	require(lbr_verdict__kind(v) < LBR_CALLEE || v->headline.cfg ||
		(v->from_code && v->candidates.nr));
	require(!v->headline.cfg || v->headline.idx < v->headline.cfg->nr);
	require(v->step < (s64)v->path.steps.nr);
	lbr_array__for_each(&v->candidates, site)
		require(site->idx < site->cfg->nr);
	lbr_array__for_each(&v->path.steps, step)
		require(step->idx < step->cfg->nr && step->depth >= 0 &&
			step->depth < LBR_MAX_PATH_DEPTH);
}

static void explain(struct walk *w)
{
	const struct plan *plan = w->plan;
	struct lbr_snapshot snap = {
		.target = &w->target, .retval = -(s64)plan->retval, .flags = plan->flags,
		.nr_branches = w->nr_branches, .branches = w->branches,
		.nr_chain = w->depth, .chain = w->stack + MAX_DEPTH - w->depth,
	};
	const struct lbr_query query = {
		&w->text, &snap, plan->engine % LBR_ENGINE_AUTO,
		plan->any & 1 ? PERF_SAMPLE_BRANCH_ANY : PERF_SAMPLE_BRANCH_COND,
	};
	struct lbr_verdict verdict;

	if (plan->spoil < MAX_RECORD)
		w->branches[plan->spoil].from = w->funcs[plan->spoil_with % w->nr_funcs]->start +
						plan->spoil_with / w->nr_funcs;
	require(!lbr_verdict__find(&verdict, &query));
	check_verdict(&verdict);
	lbr_verdict__exit(&verdict);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct walk w = { .plan = (const void *)data };

	if (size <= sizeof(*w.plan) || size > LBR_MAX_FUNC_BYTES)
		return -1;
	add_functions(&w, data + sizeof(*w.plan), size - sizeof(*w.plan));
	w.target = (struct lbr_target){
		.addr = w.funcs[w.plan->root % w.nr_funcs]->start,
		.hook = w.plan->hook % (LBR_HOOK_TRACEPOINT + 1),
		.returns = w.plan->returns % (LBR_RETURNS_BOOL + 1),
	};
	walk_function(&w, w.funcs[w.plan->first % w.nr_funcs]);
	explain(&w);
	lbr_text__exit(&w.text);
	return 0;
}
