// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include "../array.h"
#include "cfg.h"
#include "util/intel-pt-decoder/intel-pt-insn-decoder.h"

#define HOOK_LEN	5
#define ENDBR_LEN	4

struct decoder {
	const struct lbr_text *text;
	struct lbr_cfg *cfg;
	LBR_ARRAY(struct lbr_insn) insns;
};

static bool is_trap(const u8 *bytes, int len)
{
	/* ud1 comes with an address-size prefix from UBSAN. */
	if (len > 2 && bytes[0] == 0x67)
		bytes++;
	return bytes[0] == 0xcc ||
	       (len >= 2 && bytes[0] == 0x0f && (bytes[1] == 0x0b || bytes[1] == 0xb9));
}

/* "jmp *table(,%reg,8)", "notrack jmp", or a jump to a sum or a table entry just made. */
static bool is_table_jump(const u8 *bytes, const u8 *before, int before_len)
{
	if (bytes[0] == 0x3e)
		return true;
	if ((bytes[0] & 0xf0) == 0x40)
		bytes++;
	if (bytes[1] == 0x24 && (bytes[2] & 0xc7) == 0xc5)
		return true;
	if (before_len == 3 && (before[0] & 0xf8) == 0x48 && before[1] == 0x01)
		return true;
	return before_len == 8 && before[1] == 0x8b && (before[2] & 0xc7) == 0x04 &&
	       (before[3] & 0xc7) == 0xc5;
}

/* Length and kind only: what the target is comes later. */
static void decode_one(const struct lbr_func *func, u32 offset, int before_len,
		       struct lbr_insn *insn)
{
	const u8 *bytes = func->bytes + offset;
	struct intel_pt_insn pt;

	*insn = (struct lbr_insn){
		.addr = func->start + offset, .len = 1, .flow = LBR_FLOW_STOP,
		.jump = LBR_NO_INSN, .first_jumper = LBR_NO_INSN, .next_jumper = LBR_NO_INSN,
	};
	if (intel_pt_get_insn(bytes, func->size - offset, 1, &pt) || pt.length < 1)
		return;
	insn->len = pt.length;
	if (pt.branch == INTEL_PT_BR_CONDITIONAL || pt.branch == INTEL_PT_BR_UNCONDITIONAL)
		insn->target = insn->addr + pt.length + pt.rel;

	if (pt.op == INTEL_PT_OP_JCC || pt.op == INTEL_PT_OP_LOOP)
		insn->flow = LBR_FLOW_JCC;
	else if (pt.op == INTEL_PT_OP_CALL)
		insn->flow = LBR_FLOW_CALL;
	else if (pt.op == INTEL_PT_OP_RET)
		insn->flow = LBR_FLOW_RET;
	else if (pt.op == INTEL_PT_OP_JMP && insn->target)
		insn->flow = LBR_FLOW_JMP;
	else if (pt.op == INTEL_PT_OP_JMP)
		insn->flow = is_table_jump(pt.buf, bytes - before_len, before_len) ?
			     LBR_FLOW_TABLE : LBR_FLOW_TAIL;
	else if (pt.op == INTEL_PT_OP_OTHER && !is_trap(bytes, pt.length))
		insn->flow = LBR_FLOW_NEXT;
}

/* Call @fn for each direct call or jump that leaves the function, until it is not 0. */
int lbr_func__visit_targets(const struct lbr_func *func, int (*fn)(u64 target, void *arg),
			    void *arg)
{
	struct lbr_insn insn;
	int err = 0;

	for (u32 offset = 0; func->bytes && offset < func->size && !err; offset += insn.len) {
		decode_one(func, offset, 0, &insn);
		if (insn.target && !lbr_func__has(func, insn.target))
			err = fn(insn.target, arg);
	}
	return err;
}

static int decode_part(struct decoder *d, const struct lbr_func *func)
{
	int len = 0;

	for (u32 offset = 0; offset < func->size; offset += len) {
		struct lbr_insn *insn = lbr_array__add(&d->insns);

		if (!insn)
			return -ENOMEM;
		decode_one(func, offset, len, insn);
		insn->follows = offset;
		len = insn->len;
	}
	return 0;
}

static struct lbr_func *find_cold_part(struct decoder *d)
{
	const struct lbr_func *func = d->cfg->func;
	size_t len = strlen(func->name);

	lbr_array__for_each(&d->insns, insn) {
		struct lbr_func *part;

		if (!insn->target || lbr_func__has(func, insn->target))
			continue;
		part = lbr_text__find(d->text, insn->target);
		if (part && part->bytes && !strncmp(part->name, func->name, len) &&
		    !strncmp(part->name + len, ".cold", 5))
			return part;
	}
	return NULL;
}

/* Turn a jump or a call that leaves the function into what it amounts to. */
static void see_through(const struct lbr_text *text, struct lbr_insn *insn)
{
	enum lbr_role role = lbr_text__role(text, insn->target);
	bool call = insn->flow == LBR_FLOW_CALL;

	if (role == LBR_ROLE_NO_RETURN)
		insn->flow = LBR_FLOW_STOP;
	else if (!call)
		insn->flow = role == LBR_ROLE_RETURN_THUNK ? LBR_FLOW_RET : LBR_FLOW_TAIL;
	/* Thunks against indirect target selection are made at boot, and have no name. */
	if (lbr_role__is_thunk(role) ||
	    (role == LBR_ROLE_UNKNOWN && !lbr_text__callee(text, insn->target)))
		insn->target = 0;
}

static int link_jumps(struct decoder *d)
{
	struct lbr_cfg *cfg = d->cfg;

	for (u32 i = 0; i < cfg->nr_real; i++) {
		struct lbr_insn *insn = &d->insns.at[i], away = *insn;
		u32 to;

		cfg->insns = d->insns.at;
		cfg->has_table |= insn->flow == LBR_FLOW_TABLE;
		if (!insn->target)
			continue;
		to = lbr_cfg__index(cfg, insn->target);
		if (insn->flow == LBR_FLOW_CALL ||
		    (insn->flow == LBR_FLOW_JMP && to == LBR_NO_INSN)) {
			see_through(d->text, insn);
			continue;
		}
		if (to == LBR_NO_INSN) {
			away.len = 0;
			away.follows = false;
			away.first_jumper = LBR_NO_INSN;
			see_through(d->text, &away);
			to = d->insns.nr;
			if (lbr_array__push(&d->insns, away))
				return -ENOMEM;
		}
		d->insns.at[i].jump = to;
		d->insns.at[i].next_jumper = d->insns.at[to].first_jumper;
		d->insns.at[to].first_jumper = i;
	}
	return 0;
}

/* It is first, or second after endbr64. A tracer that is attached has made it a call. */
static void mark_hook(const struct lbr_text *text, struct lbr_cfg *cfg)
{
	static const u8 nop5[HOOK_LEN] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	u32 idx = cfg->nr_hot > 1 && cfg->insns->len == ENDBR_LEN &&
		  cfg->insns->flow == LBR_FLOW_NEXT;
	struct lbr_insn *insn = &cfg->insns[idx];

	if (insn->flow == LBR_FLOW_CALL)
		insn->hook = lbr_text__role(text, insn->target) == LBR_ROLE_BPF;
	else
		insn->hook = insn->len == HOOK_LEN &&
			     !memcmp(lbr_cfg__bytes(cfg, idx), nop5, HOOK_LEN);
}

static void mark_insns(struct lbr_cfg *cfg)
{
	const struct lbr_func *parts[] = { cfg->func, cfg->cold };

	for (u32 i = 1; i < cfg->nr; i++) {
		u8 flow = cfg->insns[i - 1].flow;

		if (flow != LBR_FLOW_NEXT && flow != LBR_FLOW_JCC && flow != LBR_FLOW_CALL)
			cfg->insns[i].follows = false;
	}

	for (int part = 0; part < 2 && parts[part]; part++) {
		for (u32 i = 0; i < parts[part]->nr_blind; i++) {
			u32 idx = lbr_cfg__index(cfg, parts[part]->start + parts[part]->blind[i]);

			if (idx != LBR_NO_INSN)
				cfg->insns[idx].blind = true;
		}
	}
}

static int mark_reachable(struct lbr_cfg *cfg)
{
	u32 *stack = calloc(cfg->nr + 1, sizeof(*stack)), depth = 0;

	if (!stack)
		return -ENOMEM;
	stack[depth++] = 0;
	while (depth) {
		for (u32 i = stack[--depth]; i != LBR_NO_INSN && !cfg->insns[i].reachable;
		     i = lbr_cfg__next(cfg, i)) {
			cfg->insns[i].reachable = true;
			if (cfg->insns[i].jump != LBR_NO_INSN)
				stack[depth++] = cfg->insns[i].jump;
		}
	}
	for (u32 i = 0; cfg->has_table && i < cfg->nr; i++)
		cfg->insns[i].reachable = true;
	free(stack);
	return 0;
}

/* Mark @idx and what falls through to it, and push the jumps that lead there unwatched. */
static void mark_last_from(struct lbr_cfg *cfg, u32 idx, u32 *stack, u32 *depth)
{
	for (struct lbr_insn *insn = &cfg->insns[idx]; !insn->last; insn--) {
		insn->last = true;
		for (u32 i = insn->first_jumper; i != LBR_NO_INSN; i = cfg->insns[i].next_jumper) {
			if (cfg->insns[i].flow != LBR_FLOW_JCC || cfg->insns[i].blind)
				stack[(*depth)++] = i;
		}
		if (!insn->follows)
			break;
	}
}

static int mark_last(struct lbr_cfg *cfg)
{
	u32 *stack = calloc(cfg->nr, sizeof(*stack)), depth = 0;

	if (!stack)
		return -ENOMEM;
	for (u32 i = 0; i < cfg->nr; i++) {
		u8 flow = cfg->insns[i].flow;

		if (flow == LBR_FLOW_RET || flow == LBR_FLOW_TAIL || flow == LBR_FLOW_TABLE)
			mark_last_from(cfg, i, stack, &depth);
		while (depth)
			mark_last_from(cfg, stack[--depth], stack, &depth);
	}
	for (u32 i = 0; i < cfg->nr; i++) {
		const struct lbr_insn *insn = &cfg->insns[i];

		if (insn->last && !insn->hook &&
		    (insn->flow == LBR_FLOW_CALL || insn->flow == LBR_FLOW_TAIL))
			stack[cfg->nr_last_calls++] = i;
	}
	cfg->last_calls = reallocarray(stack, cfg->nr_last_calls + 1, sizeof(*stack)) ?: stack;
	return 0;
}

static int decode(struct decoder *d)
{
	struct lbr_cfg *cfg = d->cfg;
	int err = decode_part(d, cfg->func);

	cfg->nr_hot = d->insns.nr;
	cfg->cold = find_cold_part(d);
	if (!err && cfg->cold)
		err = decode_part(d, cfg->cold);
	cfg->nr_real = d->insns.nr;
	err = err ?: link_jumps(d);
	cfg->insns = d->insns.at;
	cfg->nr = d->insns.nr;
	if (err)
		return err;

	mark_hook(d->text, cfg);
	mark_insns(cfg);
	return mark_reachable(cfg) ?: mark_last(cfg);
}

/* The decoded form of @func, which keeps it; NULL if there are no bytes. */
struct lbr_cfg *lbr_cfg__get(const struct lbr_text *text, struct lbr_func *func)
{
	struct decoder d = { .text = text };

	if (!func || !func->bytes || !func->size)
		return NULL;
	if (func->cfg)
		return func->cfg;
	d.cfg = zalloc(sizeof(*d.cfg));
	if (!d.cfg)
		return NULL;
	d.cfg->func = func;
	if (decode(&d)) {
		lbr_cfg__free(d.cfg);
		return NULL;
	}
	if (d.cfg->cold)
		d.cfg->cold->parent = func;
	func->cfg = d.cfg;
	return d.cfg;
}

void lbr_cfg__free(struct lbr_cfg *cfg)
{
	if (!cfg)
		return;
	free(cfg->insns);
	free(cfg->last_calls);
	free(cfg->ops);
	free(cfg);
}

/* The symbol that holds @addr: the function itself, its .cold part, or NULL. */
const struct lbr_func *lbr_cfg__part(const struct lbr_cfg *cfg, u64 addr)
{
	if (lbr_func__has(cfg->func, addr))
		return cfg->func;
	return cfg->cold && lbr_func__has(cfg->cold, addr) ? cfg->cold : NULL;
}

static int compare_addr(const void *addr, const void *insn)
{
	return lbr_compare(*(const u64 *)addr, ((const struct lbr_insn *)insn)->addr);
}

/* The instruction that starts at @addr, or LBR_NO_INSN. */
u32 lbr_cfg__index(const struct lbr_cfg *cfg, u64 addr)
{
	bool hot = lbr_func__has(cfg->func, addr);
	const struct lbr_insn *insn;

	insn = bsearch(&addr, cfg->insns + (hot ? 0 : cfg->nr_hot),
		       hot ? cfg->nr_hot : cfg->nr_real - cfg->nr_hot, sizeof(*insn), compare_addr);
	return insn ? (u32)(insn - cfg->insns) : LBR_NO_INSN;
}

u32 lbr_cfg__call_before(const struct lbr_cfg *cfg, u64 return_addr)
{
	u32 idx = lbr_cfg__index(cfg, return_addr);

	if (idx == LBR_NO_INSN || !idx || cfg->insns[idx - 1].flow != LBR_FLOW_CALL)
		return LBR_NO_INSN;
	return idx - 1;
}

bool lbr_cfg__starts_block(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return !insn->follows || insn->first_jumper != LBR_NO_INSN ||
	       insn[-1].flow == LBR_FLOW_JCC;
}

const u8 *lbr_cfg__bytes(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_func *part = lbr_cfg__part(cfg, cfg->insns[idx].addr);

	return part->bytes + (cfg->insns[idx].addr - part->start);
}
