// SPDX-License-Identifier: GPL-2.0
/*
 * A table of system calls that is built into perf would lack those of a newer kernel. The kernel's
 * own mapping is a switch statement, so we run its live code in the emulator with a given number:
 *
 *	long x64_sys_call(const struct pt_regs *regs, unsigned int nr)
 *	{
 *		switch (nr) {
 *		case 0: return __x64_sys_read(regs);
 */
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/arch/x86/patch.h"
#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/arch/x86/emulator.h"
#include "dispatch.h"

/* The switch is a binary search over some 500 numbers, which takes about 30 instructions. */
#define MAX_STEPS 256

static struct lbr_cfg *read_dispatcher(struct lbr_dispatchers *d, bool compat)
{
	const char *name = compat ? LBR_COMPAT_DISPATCHER : LBR_DISPATCHER;
	const struct lbr_ksym *sym;
	struct lbr_func *func;

	if (d->funcs[compat])
		return lbr_cfg__get(&d->text, d->funcs[compat]);
	sym = lbr_ksyms__by_name(d->ksyms, name);
	func = sym ? lbr_func__new(sym->addr, sym->size, name, NULL) : NULL;
	if (!func || lbr_text__add(&d->text, func))
		return NULL;
	d->funcs[compat] = func;
	func->bytes = malloc(func->size);
	if (!func->bytes || lbr_kmem__read(d->kmem, func->start, func->bytes, func->size)) {
		zfree(&func->bytes);
		return NULL;
	}
	lbr_x86__clear_ftrace_site(func->bytes, func->size);
	return lbr_cfg__get(&d->text, func);
}

/*
 * The function that instruction @idx calls or jumps to. The cfg does not know, since @d->text holds
 * only the dispatchers. With call depth tracking, the target is the padding before a function.
 */
static const struct lbr_ksym *callee_of(const struct lbr_dispatchers *d, const struct lbr_cfg *cfg,
					u32 idx)
{
	u64 addr = cfg->insns[idx].addr, offset = addr - cfg->func->start;
	struct lbr_decoded insn =
		lbr_x86__decode(cfg->func->bytes + offset, cfg->func->size - offset, addr, 0);

	return lbr_ksyms__find(d->ksyms, insn.target) ?:
	       lbr_ksyms__find(d->ksyms, insn.target + LBR_CALL_PADDING);
}

/*
 * The handler of system call @nr, or NULL if the kernel has no dispatcher or its code cannot be
 * followed. Most kernels jump to the handler. With frame pointers they call it, and then the return
 * address is stored in *@returns_to, unless that is NULL.
 */
const struct lbr_ksym *lbr_dispatchers__handler(struct lbr_dispatchers *d, bool compat, u32 nr,
						u64 *returns_to)
{
	struct lbr_cfg *cfg = read_dispatcher(d, compat);
	struct lbr_insn_inputs inputs;
	struct lbr_emu state;
	u32 idx = 0;

	lbr_emu__init(&state);
	state.regs[LBR_REG_ARG2] = lbr_value__constant(nr, LBR_DEF_OLDER);
	for (int step = 0; cfg && idx != LBR_NO_INSN && step < MAX_STEPS; step++) {
		const struct lbr_insn *insn = &cfg->insns[idx];
		const struct lbr_op *op = lbr_cfg__op(cfg, idx);
		enum lbr_outcome taken = lbr_emu__test(&state, op->cc);

		if (insn->flow == LBR_FLOW_CALL && returns_to)
			*returns_to = insn->addr + insn->len;
		if (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL)
			return callee_of(d, cfg, idx);
		if (insn->flow == LBR_FLOW_JCC && taken == LBR_UNKNOWN)
			return NULL;
		lbr_emu__run(&state, op, step, LBR_UNKNOWN, &inputs);
		if (insn->flow == LBR_FLOW_JMP || (insn->flow == LBR_FLOW_JCC && taken == LBR_TRUE))
			idx = insn->jump;
		else
			idx = lbr_cfg__next(cfg, idx);
	}
	return NULL;
}

void lbr_dispatchers__exit(struct lbr_dispatchers *d)
{
	lbr_text__exit(&d->text);
}
