// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that were under way at a check are known from the call chain of the
 * snapshot that saw it, and below that from its path. Tail jumps are in neither,
 * so between a call and the next function, every run of tail jumps is followed.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/code/patterns.h"
#include "arg_replay.h"
#include "util/debug.h"

#define MAX_TAIL_JUMPS 3

struct route {
	struct lbr_call_site	calls[LBR_MAX_FRAMES];	/* innermost first */
	int			nr;
};

static bool add_call(struct route *route, struct lbr_cfg *cfg, u32 idx)
{
	if (!cfg || idx >= cfg->nr || cfg->insns[idx].flow != LBR_FLOW_CALL ||
	    route->nr == LBR_MAX_FRAMES)
		return false;
	route->calls[route->nr].cfg = cfg;
	route->calls[route->nr++].idx = idx;
	return true;
}

/* The call that the frame of @step was made by is before it, or else the return is after it. */
static bool add_caller(struct route *route, const struct lbr_path *path, s32 step, int depth)
{
	const struct lbr_step *steps = path->steps.at;

	for (s32 i = step; i--;) {
		if (steps[i].depth < depth)
			return steps[i].depth == depth - 1 && steps[i].certain &&
			       add_call(route, steps[i].cfg, steps[i].idx);
	}
	for (size_t i = step; i < path->steps.nr; i++) {
		if (steps[i].depth < depth)
			return steps[i].depth == depth - 1 && steps[i].certain && !steps[i].gap &&
			       add_call(route, steps[i].cfg, steps[i].idx - 1);
	}
	return false;
}

/* With @to_delivery, the chain must come to the call that was delivered, and ends there. */
static bool add_chain(struct route *route, const struct lbr_case *c, struct lbr_cfg *outermost,
		      bool to_delivery)
{
	const struct lbr_text *text = &c->lines->recording->text;
	const struct lbr_snapshot *snap = c->evidence;
	u32 first = 0, end = snap->nr_chain, theirs = to_delivery ? c->delivery->nr_chain : 0;

	while (end && theirs && snap->chain[end - 1] == c->delivery->chain[theirs - 1]) {
		end--;
		theirs--;
	}
	if (theirs)
		return false;
	/* A path that ends at a call runs through the innermost frames itself. */
	if (snap->target->hook != LBR_HOOK_EXIT) {
		while (first < end && !lbr_cfg__part(outermost, snap->chain[first] - 1))
			first++;
		if (first++ == end)
			return false;
	}
	for (u32 i = first; i < end; i++) {
		struct lbr_cfg *cfg = lbr_cfg__get(text, lbr_text__owner(text, snap->chain[i] - 1));

		/* The dispatcher of system calls stands between a handler and its snapshot. */
		if (cfg && !strcmp(cfg->func->name, "x64_sys_call"))
			break;
		if (!cfg || !add_call(route, cfg, lbr_cfg__call_before(cfg, snap->chain[i])))
			return false;
	}
	return true;
}

static bool find_route(struct route *route, const struct lbr_case *c, const struct lbr_check *check,
		       bool to_delivery)
{
	const struct lbr_path *path = &c->verdict->path;

	route->nr = 0;
	for (int depth = check->step < 0 ? 0 : path->steps.at[check->step].depth; depth; depth--) {
		if (!add_caller(route, path, check->step, depth))
			return false;
	}
	return add_chain(route, c,
			 route->nr ? route->calls[route->nr - 1].cfg : check->place.site.cfg,
			 to_delivery);
}

/* The ways into one function, and what they agree on. */
struct arrival {
	struct lbr_entry	*entry;
	struct lbr_cfg		*wanted;
	struct lbr_known	*state;		/* NULL until one way has been found */
	bool			has_failed;
};

static void arrive(struct arrival *a, const struct lbr_known *m)
{
	if (a->state) {
		lbr_known__merge(a->state, m);
		return;
	}
	a->state = memdup(m, sizeof(*m));
	a->has_failed |= !a->state;
}

static struct lbr_cfg *cfg_at(const struct arrival *a, u64 target)
{
	const struct lbr_text *text = a->entry->run.text;

	return lbr_cfg__get(text, lbr_text__callee(text, target));
}

static void enter_at(struct arrival *a, u64 target, const struct lbr_known *m, int jumps_left);

static void follow_tail_jumps(struct arrival *a, struct lbr_cfg *cfg, const struct lbr_known *m,
			      int jumps_left)
{
	struct lbr_known *there = jumps_left ? malloc(sizeof(*there)) : NULL;

	a->has_failed |= jumps_left && !there;
	for (u32 idx = 0; there && idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow != LBR_FLOW_TAIL)
			continue;
		*there = *m;
		if (lbr_run__to(&a->entry->run, cfg, idx, there))
			enter_at(a, cfg->insns[idx].target, there, jumps_left - 1);
	}
	free(there);
}

static int is_wanted(u64 target, void *arrival)
{
	const struct arrival *a = arrival;

	return target == a->wanted->func->start;
}

/* It led to the function itself, or to a wrapper that changed the arguments and jumped on. */
static void enter_indirectly(struct arrival *a, const struct lbr_known *m, int jumps_left)
{
	const struct lbr_text *text = a->entry->run.text;

	a->entry->is_indirect = true;
	arrive(a, m);
	lbr_text__for_each(text, func) {
		struct lbr_cfg *cfg;

		if (!func->bytes || func == a->wanted->func || lbr_func__is_cold(func) ||
		    !lbr_func__visit_targets(func, is_wanted, a))
			continue;
		cfg = lbr_cfg__get(text, func);
		if (cfg)
			follow_tail_jumps(a, cfg, m, min(jumps_left, 1));
	}
}

/* Control has gone to @target, which is 0 if it is not known. */
static void enter_at(struct arrival *a, u64 target, const struct lbr_known *m, int jumps_left)
{
	struct lbr_cfg *cfg = target ? cfg_at(a, target) : NULL;

	if (!target)
		enter_indirectly(a, m, jumps_left);
	else if (cfg == a->wanted)
		arrive(a, m);
	else if (cfg)
		follow_tail_jumps(a, cfg, m, jumps_left);
}

static bool enter(struct lbr_entry *entry, u64 target, struct lbr_cfg *wanted)
{
	struct arrival a = { .entry = entry, .wanted = wanted };
	bool arrived;

	if (!lbr_run__enter(&entry->run, &entry->state))
		return false;
	enter_at(&a, target, &entry->state, MAX_TAIL_JUMPS);
	arrived = a.state && !a.has_failed && !lbr_run__is_spent(&entry->run);
	if (arrived)
		entry->state = *a.state;
	pr_debug2("replay: %s %s\n", arrived ? "entered" : "no way into", wanted->func->name);
	free(a.state);
	return arrived;
}

/* A handler is given the program's registers, which are put in a frame of their own. */
static void pass_syscall_args(struct lbr_entry *entry, const struct lbr_piece *args)
{
	struct lbr_known *m = &entry->state;
	struct lbr_word *top = &m->regs[LBR_REG_STACK];

	*top = lbr_word__add(*top, -LBR_PT_REGS_SIZE * sizeof(u64));
	for (size_t i = 0; i < min_t(size_t, args->size / sizeof(u64), LBR_NR_ARG_REGS); i++) {
		u64 offset = lbr_x86__pt_regs_word(lbr_x86__syscall_reg(i)) * sizeof(u64);

		lbr_known__store(m, &entry->run.world, lbr_word__add(*top, offset),
				 lbr_word__of(args->data[i], 0), sizeof(u64));
	}
	m->regs[lbr_x86__arg_reg(0)] = *top;
	entry->run.world.memory_marks = LBR_MARK_MEMORY;
}

/* Words past the sixth, or a struct that did not fit, went on the stack in a way not known here. */
static void pass_args(struct lbr_entry *entry, const struct lbr_piece *args)
{
	size_t nr = args->size / sizeof(u64);

	if (nr > LBR_NR_ARG_REGS)
		nr = LBR_NR_ARG_REGS - 1;
	for (size_t i = 0; i < nr; i++)
		entry->state.regs[lbr_x86__arg_reg(i)] = lbr_word__of(args->data[i], 0);
	entry->run.world.memory_marks = LBR_MARK_MEMORY | LBR_MARK_STALE;
}

static void init(struct lbr_entry *entry, const struct lbr_text *text)
{
	struct lbr_word *top = &entry->state.regs[LBR_REG_STACK];

	memset(entry, 0, sizeof(*entry));
	entry->run.text = text;
	lbr_known__init(&entry->state);
	/* This leaves room for arguments on the stack. */
	*top = lbr_word__add(*top, -LBR_NR_REGS * sizeof(u64));
}

/* From here on, a value that is a copy of a parameter or of what that points to says so. */
static void name_parameters(struct lbr_entry *entry)
{
	struct lbr_known *m = &entry->state;

	entry->run.world.nr_names = 0;
	for (size_t i = 0; i < LBR_STACK_WORDS; i++)
		m->stack[i].name = 0;
	for (int reg = 0; reg < LBR_NR_REGS; reg++)
		m->regs[reg].name = 0;
	for (int i = 0; i < LBR_NR_ARG_REGS; i++) {
		enum lbr_reg reg = lbr_x86__arg_reg(i);

		m->regs[reg].name =
			lbr_world__name(&entry->run.world, (struct lbr_name){ .reg = reg });
	}
}

/* Nothing is known but the code. */
void lbr_entry__blank(struct lbr_entry *entry, const struct lbr_text *text)
{
	init(entry, text);
	lbr_run__enter(&entry->run, &entry->state);
	name_parameters(entry);
}

/* False if @snap has no arguments, or they cannot be followed as far as the check's function. */
bool lbr_entry__replay(struct lbr_entry *entry, const struct lbr_case *c,
		       const struct lbr_check *check, const struct lbr_snapshot *snap)
{
	const struct lbr_piece *regs = lbr_saved__find(snap, LBR_PIECE_SYSCALL_ARGS);
	const struct lbr_piece *args = lbr_saved__find(snap, LBR_PIECE_ARGS);
	u64 target = snap->target->addr;
	struct route route;

	if ((!regs && !args) || snap->target->channel != LBR_CHANNEL_RETURN ||
	    !find_route(&route, c, check, true))
		return false;
	init(entry, &c->lines->recording->text);
	entry->run.world.snap = snap;
	entry->run.world.memory = LBR_PIECE_MEMORY;
	if (regs)
		pass_syscall_args(entry, regs);
	else
		pass_args(entry, args);

	for (int i = route.nr; i--;) {
		struct lbr_cfg *cfg = route.calls[i].cfg;

		if (!enter(entry, target, cfg) ||
		    !lbr_run__to(&entry->run, cfg, route.calls[i].idx, &entry->state))
			return false;
		target = cfg->insns[route.calls[i].idx].target;
	}
	if (!enter(entry, target, check->place.site.cfg))
		return false;
	name_parameters(entry);
	return true;
}

/* @m gets the state before the instruction @idx of the function that was entered. */
bool lbr_entry__run_to(struct lbr_entry *entry, struct lbr_cfg *cfg, u32 idx, struct lbr_known *m)
{
	*m = entry->state;
	entry->run.nr_steps = 0;
	return lbr_run__to(&entry->run, cfg, idx, m);
}

/* The one tail jump by which the function at @target goes on to @wanted. Else it has no cfg. */
static struct lbr_call_site find_tail_jump(const struct lbr_text *text, u64 target,
					   const struct lbr_cfg *wanted)
{
	struct lbr_cfg *cfg = target ? lbr_cfg__get(text, lbr_text__callee(text, target)) : NULL;
	struct lbr_call_site found = {};

	for (u32 idx = 0; cfg && idx < cfg->nr; idx++) {
		if (cfg->insns[idx].flow != LBR_FLOW_TAIL ||
		    cfg->insns[idx].target != wanted->func->start)
			continue;
		if (found.cfg)
			return (struct lbr_call_site){};
		found = (struct lbr_call_site){ cfg, idx };
	}
	return found;
}

/* The direct calls and tail jumps that led to the check, innermost first, and then no cfg. */
void lbr_check__callers(const struct lbr_check *check, const struct lbr_case *c,
			struct lbr_call_site callers[LBR_MAX_CALLERS + 1])
{
	const struct lbr_cfg *wanted = check->place.site.cfg;
	struct route route;
	int nr = 0;

	/* Where it fails, the calls that it has found so far still hold. */
	find_route(&route, c, check, false);
	for (int i = 0; i < route.nr && nr + 2 <= LBR_MAX_CALLERS; i++) {
		u64 target = route.calls[i].cfg->insns[route.calls[i].idx].target;

		if (target != wanted->func->start) {
			callers[nr] = find_tail_jump(&c->lines->recording->text, target, wanted);
			if (!callers[nr].cfg)
				break;
			nr++;
		}
		callers[nr++] = route.calls[i];
		wanted = route.calls[i].cfg;
	}
	callers[nr].cfg = NULL;
}

/*
 * An argument of that call, which is on the way to @check. Mostly it is a constant. If a caller
 * passed it, only a replay tells. -1 if it is not known.
 */
s64 lbr_check__argument(const struct lbr_check *check, const struct lbr_case *c,
			const struct lbr_snapshot *snap, struct lbr_cfg *cfg, u32 call,
			int argument)
{
	const struct lbr_operand reg = {
		.kind = LBR_OPERAND_REG, .reg = lbr_x86__arg_reg(argument),
	};
	u32 writer = lbr_cfg__writer(cfg, call, &reg);
	struct lbr_entry *entry;
	struct lbr_known *m;
	s64 number = -1;

	if (writer != LBR_NO_INSN && lbr_op__moves_constant(lbr_cfg__op(cfg, writer)))
		return (u32)lbr_cfg__op(cfg, writer)->src.num;
	entry = malloc(sizeof(*entry));
	m = malloc(sizeof(*m));
	for (int replays = 0; entry && m && number < 0 && replays < 2; replays++) {
		if (!replays)
			lbr_entry__blank(entry, &c->lines->recording->text);
		else if (cfg != check->place.site.cfg ||
			 !lbr_entry__replay(entry, c, check, snap) || entry->is_indirect)
			break;
		if (lbr_entry__run_to(entry, cfg, call, m) &&
		    lbr_word__has(m->regs[reg.reg], sizeof(u32)))
			number = (u32)m->regs[reg.reg].num;
	}
	free(entry);
	free(m);
	return number;
}
