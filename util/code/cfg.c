// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the control-flow graph of a function. A linear sweep decodes the function and its .cold
 * part, and then each jump is linked to its target.
 *
 * Three kinds of edge cannot be read from the bytes, and come from the kernel's own tables, as
 * they do in objtool: the trap of a WARN() continues at the next instruction, an access to user
 * memory may continue at its exception fixup, and a switch continues at the entries of its jump
 * table.
 */
#include <errno.h>
#include <linux/bitmap.h>
#include "lbrsnap/util/array.h"
#include "cfg.h"

struct cfg_builder {
	const struct lbr_text *text;
	struct lbr_cfg *cfg;
	LBR_ARRAY(struct lbr_insn) insns;
};

/* Decode the length, flow and target address. link_jumps() resolves the target later. */
static void decode_one(const struct lbr_func *func, u32 offset, int before_len,
		       struct lbr_insn *insn)
{
	struct lbr_decoded decoded = lbr_x86__decode(func->bytes + offset, func->size - offset,
						     func->start + offset, before_len);

	*insn = (struct lbr_insn){
		.addr = func->start + offset,
		.target = decoded.target, .len = decoded.len, .flow = decoded.flow,
		.jump = LBR_NO_INSN, .fixup = LBR_NO_INSN,
		.first_jumper = LBR_NO_INSN, .next_jumper = LBR_NO_INSN,
	};
}

/* Call @fn for each direct call or jump out of @func. Returns its first result that is not 0. */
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

static int decode_part(struct cfg_builder *b, const struct lbr_func *func)
{
	int len = 0;

	for (u32 offset = 0; offset < func->size; offset += len) {
		struct lbr_insn *insn = lbr_array__add(&b->insns);

		if (!insn)
			return -ENOMEM;
		decode_one(func, offset, len, insn);
		insn->follows = offset;
		len = insn->len;
	}
	return 0;
}

static struct lbr_func *find_cold_part(struct cfg_builder *b)
{
	const struct lbr_func *func = b->cfg->func;
	size_t len = strlen(func->name);

	lbr_array__for_each(&b->insns, insn) {
		struct lbr_func *part;

		if (!insn->target || lbr_func__has(func, insn->target))
			continue;
		part = lbr_text__find(b->text, insn->target);
		if (part && part->bytes && !strncmp(part->name, func->name, len) &&
		    !strncmp(part->name + len, ".cold", 5))
			return part;
	}
	return NULL;
}

/*
 * Classify a call, or a jump out of the function, by its target:
 *
 *	jmp  __x86_return_thunk		a return
 *	call __x86_indirect_thunk_rax	an indirect call, so the target becomes 0
 *	call __stack_chk_fail		does not return
 *	jmp  other_function		a tail call
 */
static void resolve_external(const struct lbr_text *text, struct lbr_insn *insn)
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

static int link_jumps(struct cfg_builder *b)
{
	struct lbr_cfg *cfg = b->cfg;

	for (u32 i = 0; i < cfg->nr_real; i++) {
		struct lbr_insn *insn = &b->insns.at[i], stub = *insn;
		u32 to;

		cfg->insns = b->insns.at;
		insn->is_unread_table = insn->flow == LBR_FLOW_TABLE;
		if (!insn->target)
			continue;
		to = lbr_cfg__index(cfg, insn->target);
		if (insn->flow == LBR_FLOW_CALL ||
		    (insn->flow == LBR_FLOW_JMP && to == LBR_NO_INSN)) {
			resolve_external(b->text, insn);
			continue;
		}
		/* A conditional jump out of the function gets a stub; see struct lbr_insn. */
		if (to == LBR_NO_INSN) {
			stub.len = 0;
			stub.follows = false;
			stub.first_jumper = LBR_NO_INSN;
			resolve_external(b->text, &stub);
			to = b->insns.nr;
			if (lbr_array__push(&b->insns, stub))
				return -ENOMEM;
		}
		b->insns.at[i].jump = to;
		b->insns.at[i].next_jumper = b->insns.at[to].first_jumper;
		b->insns.at[to].first_jumper = i;
	}
	return 0;
}

/*
 * Mark the ftrace site. A tracer always comes back to the next instruction, so a site that is
 * patched to jump to one is treated as a call too.
 */
static void mark_hook(struct cfg_builder *b)
{
	const struct lbr_func *func = b->cfg->func;
	int offset = lbr_x86__ftrace_site(func->bytes, func->size);
	struct lbr_insn *insn;

	if (offset < 0)
		return;
	insn = &b->insns.at[offset ? 1 : 0];
	if (insn->target && lbr_text__role(b->text, insn->target) != LBR_ROLE_BPF)
		return;
	insn->hook = true;
	if (insn->target)
		insn->flow = LBR_FLOW_CALL;
}

static int mark_special(struct lbr_cfg *cfg, u32 idx, const struct lbr_special *special)
{
	struct lbr_insn *insn = &cfg->insns[idx];
	u32 to = lbr_cfg__index(cfg, special->target);

	if (special->kind == LBR_SPECIAL_WARN && insn->flow == LBR_FLOW_STOP) {
		insn->flow = LBR_FLOW_NEXT;
		insn->warns = true;
	} else if (special->kind == LBR_SPECIAL_FIXUP && to != LBR_NO_INSN) {
		insn->fixup = to;
		cfg->insns[to].is_fixup = true;
	} else if (special->kind == LBR_SPECIAL_CASE && insn->flow == LBR_FLOW_TABLE) {
		if (lbr_array__push(&cfg->cases, ((struct lbr_case_edge){ idx, to })))
			return -ENOMEM;
	}
	return 0;
}

/* Mark the targets of jump tables. A table counts as unread if an entry is not an instruction. */
static void mark_cases(struct lbr_cfg *cfg)
{
	lbr_array__for_each(&cfg->cases, edge)
		cfg->insns[edge->from].is_unread_table = false;
	lbr_array__for_each(&cfg->cases, edge) {
		if (edge->to == LBR_NO_INSN)
			cfg->insns[edge->from].is_unread_table = true;
		else
			cfg->insns[edge->to].is_case = true;
	}
	for (u32 idx = 0; idx < cfg->nr_real; idx++)
		cfg->has_unread_table |= cfg->insns[idx].is_unread_table;
}

/* Apply what the recorder saved with @part: unprobed jumps, and entries of the kernel's tables. */
static int mark_part(struct lbr_cfg *cfg, const struct lbr_func *part)
{
	for (u32 i = 0; i < part->nr_unprobed; i++) {
		u32 idx = lbr_cfg__index(cfg, part->start + part->unprobed[i]);

		if (idx != LBR_NO_INSN)
			cfg->insns[idx].unprobed = true;
	}
	for (u32 i = 0; i < part->nr_specials; i++) {
		u32 idx = lbr_cfg__index(cfg, part->start + part->specials[i].offset);

		if (idx != LBR_NO_INSN && mark_special(cfg, idx, &part->specials[i]))
			return -ENOMEM;
	}
	for (u32 idx = 0; !part->specials_known && idx < cfg->nr_real; idx++) {
		struct lbr_insn *insn = &cfg->insns[idx];

		if (insn->flow == LBR_FLOW_STOP && lbr_func__has(part, insn->addr))
			insn->may_warn = lbr_x86__is_bug(lbr_cfg__bytes(cfg, idx), insn->len);
	}
	return 0;
}

/* The path search steps back over a whole run at once, and asks this at every step. */
static void mark_runs(struct lbr_cfg *cfg)
{
	for (u32 i = 0; i < cfg->nr; i++) {
		struct lbr_insn *insn = &cfg->insns[i];
		bool goes_on = insn->follows && insn->first_jumper == LBR_NO_INSN &&
			       insn[-1].flow != LBR_FLOW_CALL && !insn[-1].warns &&
			       !lbr_cfg__may_be_case(cfg, i);

		insn->top_of_run = goes_on ? insn[-1].top_of_run : i;
		if (insn->jump != LBR_NO_INSN && (insn->flow != LBR_FLOW_JCC || insn->unprobed))
			cfg->insns[insn->jump].has_silent_jumper = true;
	}
}

static int mark_insns(struct lbr_cfg *cfg)
{
	if (mark_part(cfg, cfg->func) || (cfg->cold && mark_part(cfg, cfg->cold)))
		return -ENOMEM;
	mark_cases(cfg);
	for (u32 i = 1; i < cfg->nr; i++) {
		u8 flow = cfg->insns[i - 1].flow;

		if (flow != LBR_FLOW_NEXT && flow != LBR_FLOW_JCC && flow != LBR_FLOW_CALL)
			cfg->insns[i].follows = false;
	}
	mark_runs(cfg);
	return 0;
}

static int mark_reachable(struct lbr_cfg *cfg)
{
	unsigned long *reached = lbr_cfg__reach(cfg, 0, LBR_NO_INSN);

	if (!reached)
		return -ENOMEM;
	for (u32 i = 0; i < cfg->nr; i++)
		cfg->insns[i].reachable = test_bit(i, reached);
	bitmap_free(reached);
	return 0;
}

/*
 * Set near_exit on @idx and on the instructions that fall through to it. Push the jumps to them
 * that would leave no branch behind: unconditional jumps, and conditional jumps without a probe.
 */
static void mark_near_exit_from(struct lbr_cfg *cfg, u32 idx, u32 *stack, u32 *depth)
{
	for (struct lbr_insn *insn = &cfg->insns[idx]; !insn->near_exit; insn--) {
		insn->near_exit = true;
		for (u32 i = insn->first_jumper; i != LBR_NO_INSN; i = cfg->insns[i].next_jumper) {
			if (cfg->insns[i].flow != LBR_FLOW_JCC || cfg->insns[i].unprobed)
				stack[(*depth)++] = i;
		}
		if (!insn->follows)
			break;
	}
}

static int mark_near_exit(struct lbr_cfg *cfg)
{
	u32 *stack = calloc(cfg->nr, sizeof(*stack)), depth = 0;

	if (!stack)
		return -ENOMEM;
	for (u32 i = 0; i < cfg->nr; i++) {
		u8 flow = cfg->insns[i].flow;

		if (flow == LBR_FLOW_RET || flow == LBR_FLOW_TAIL || flow == LBR_FLOW_TABLE)
			mark_near_exit_from(cfg, i, stack, &depth);
		while (depth)
			mark_near_exit_from(cfg, stack[--depth], stack, &depth);
	}
	free(stack);
	return 0;
}

static int list_exits_and_last_calls(struct lbr_cfg *cfg)
{
	LBR_ARRAY(u32) exits = {};
	int err = 0;

	for (u32 i = 0; !err && i < cfg->nr; i++) {
		const struct lbr_insn *insn = &cfg->insns[i];
		const struct lbr_last_call call = {
			.idx = i, .is_tail = insn->flow == LBR_FLOW_TAIL, .is_direct = insn->target,
		};

		if (insn->flow == LBR_FLOW_RET || call.is_tail)
			err = lbr_array__push(&exits, i);
		if (insn->near_exit && !insn->hook && (insn->flow == LBR_FLOW_CALL || call.is_tail))
			err = err ?: lbr_array__push(&cfg->last_calls, call);
	}
	cfg->exits = exits.at;
	cfg->nr_exits = exits.nr;
	return err;
}

static int decode(struct cfg_builder *b)
{
	struct lbr_cfg *cfg = b->cfg;
	int err = decode_part(b, cfg->func);

	if (!err)
		mark_hook(b);
	cfg->nr_hot = b->insns.nr;
	cfg->cold = find_cold_part(b);
	if (!err && cfg->cold)
		err = decode_part(b, cfg->cold);
	cfg->nr_real = b->insns.nr;
	if (!err)
		err = link_jumps(b);
	lbr_array__trim(&b->insns);
	cfg->insns = b->insns.at;
	cfg->nr = b->insns.nr;
	if (err)
		return err;
	return mark_insns(cfg) ?: mark_reachable(cfg) ?: mark_near_exit(cfg) ?:
	       list_exits_and_last_calls(cfg);
}

/* The graph of @func, built on first use and owned by @func. NULL without bytes or memory. */
struct lbr_cfg *lbr_cfg__get(const struct lbr_text *text, struct lbr_func *func)
{
	struct cfg_builder b = { .text = text };

	if (!func || !func->bytes || !func->size)
		return NULL;
	if (func->cfg)
		return func->cfg;
	b.cfg = zalloc(sizeof(*b.cfg));
	if (!b.cfg)
		return NULL;
	b.cfg->func = func;
	if (decode(&b)) {
		lbr_cfg__free(b.cfg);
		return NULL;
	}
	if (b.cfg->cold)
		b.cfg->cold->parent = func;
	func->cfg = b.cfg;
	return b.cfg;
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

/* The call instruction that returns to @return_addr, or LBR_NO_INSN. */
u32 lbr_cfg__call_before(const struct lbr_cfg *cfg, u64 return_addr)
{
	u32 idx = lbr_cfg__index(cfg, return_addr);

	if (idx == LBR_NO_INSN || !idx || cfg->insns[idx - 1].flow != LBR_FLOW_CALL)
		return LBR_NO_INSN;
	return idx - 1;
}

bool lbr_cfg__is_nop(struct lbr_cfg *cfg, u32 idx)
{
	return cfg->insns[idx].flow == LBR_FLOW_NEXT && lbr_op__does_nothing(lbr_cfg__op(cfg, idx));
}

/* Can only a jump table lead to @idx, since nothing but padding jumps or falls through to it? */
bool lbr_cfg__is_orphan(struct lbr_cfg *cfg, u32 idx)
{
	if (!idx || cfg->insns[idx].is_fixup || cfg->insns[idx].flow == LBR_FLOW_STOP ||
	    lbr_cfg__is_nop(cfg, idx))
		return false;
	while (cfg->insns[idx].first_jumper == LBR_NO_INSN && cfg->insns[idx].follows &&
	       lbr_cfg__is_nop(cfg, idx - 1))
		idx--;
	return idx && !cfg->insns[idx].follows && cfg->insns[idx].first_jumper == LBR_NO_INSN;
}

const u8 *lbr_cfg__bytes(const struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_func *part = lbr_cfg__part(cfg, cfg->insns[idx].addr);

	return part->bytes + (cfg->insns[idx].addr - part->start);
}

/* For lbr_cfg__op(). */
const struct lbr_op *lbr_cfg__decode_op(struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	if (!cfg->ops)
		cfg->ops = calloc(cfg->nr, sizeof(*cfg->ops));
	if (!cfg->ops)
		return &lbr_op__unknown;
	lbr_x86__decode_op(lbr_cfg__bytes(cfg, idx), insn->len, insn->addr,
			   insn->warns ? LBR_FLOW_STOP : insn->flow, &cfg->ops[idx]);
	return &cfg->ops[idx];
}

struct lbr_machine_insn lbr_cfg__machine_insn(struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return (struct lbr_machine_insn){
		.op = lbr_cfg__op(cfg, idx), .bytes = lbr_cfg__bytes(cfg, idx), .addr = insn->addr,
		.len = insn->len, .may_fault = insn->fixup != LBR_NO_INSN,
	};
}

/* The condition code of a conditional jump, or LBR_NO_CC. */
u8 lbr_cfg__condition(const struct lbr_cfg *cfg, u32 idx)
{
	if (cfg->insns[idx].flow != LBR_FLOW_JCC)
		return LBR_NO_CC;
	return lbr_x86__condition(lbr_cfg__bytes(cfg, idx), cfg->insns[idx].len);
}

/* Print the instruction to @buf. Returns a direct branch's target, which is not printed; or 0. */
u64 lbr_cfg__disassemble(const struct lbr_cfg *cfg, u32 idx, char *buf, size_t size)
{
	const struct lbr_insn *insn = &cfg->insns[idx];

	return lbr_x86__disassemble(lbr_cfg__bytes(cfg, idx), insn->len, insn->addr,
				    insn->flow != LBR_FLOW_NEXT, buf, size);
}

/* Like lbr_text__find(), but for an address in foo.cold this returns foo(), if foo() is known. */
struct lbr_func *lbr_text__owner(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *part = lbr_text__find(text, addr);
	size_t len;

	if (!part || !lbr_func__is_cold(part))
		return part;
	if (part->parent)
		return lbr_text__find(text, part->parent->start);
	if (part->orphan_at == text->nr_changes)
		return part;

	/* Static functions share names, so the parent is the one that jumps into it. */
	len = strstr(part->name, ".cold") - part->name;
	lbr_text__for_each(text, func) {
		if (!strncmp(func->name, part->name, len) && !func->name[len] &&
		    lbr_cfg__get(text, func) && part->parent)
			return part->parent;
	}
	part->orphan_at = text->nr_changes;
	return part;
}
