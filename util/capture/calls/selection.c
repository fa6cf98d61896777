// SPDX-License-Identifier: GPL-2.0
/*
 * A mount that fails makes 20,000 calls, and the last thousand only clean up, so keeping the newest
 * would not do. A call record keeps whole activations (code/activation.h), from the top down: all
 * the calls that the system call's handler made, then those of the last callee whose result it
 * used, and so on.
 *
 * The order is by cost. A callee has its caller's cost, plus one for each later call whose result
 * the caller used too, since the error most likely came from the last:
 *
 *	err = check(a);		cost + 1
 *	if (!err)
 *		err = apply(a);	cost + 0
 *	unlock(a);		result not used, so its calls are not kept
 *
 * The cheapest activations are kept until the call record is full.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/target/deny.h"
#include "lbrsnap/util/code/known_funcs.h"
#include "selection.h"

#define MAX_COST	8
/* Each activation has its code saved, and takes a report about a millisecond. */
#define MAX_ACTIVATIONS	96
/* The search also starts from this many of the newest pending events with the delivery's error. */
#define MAX_PENDING	6
/* If the delivery is not at an exit, it starts from this many inner frames of its call chain. */
#define MAX_RUNNING	6
/* If only modules are traced, it also starts from this many of the newest calls into them. */
#define MAX_INTO_MODULES 12
/* Temporary bits in lbr_call.flags. */
#define KEPT		0x80
#define VISITED		0x40

static struct lbr_call *call_at(const struct lbr_call_selection *s, u32 i)
{
	return &s->window.calls.at[i].call;
}

static void pick(struct lbr_call_selection *s, u32 i)
{
	s->err = s->err ?: lbr_array__push(&s->picked, i);
}

static void enqueue(struct lbr_call_selection *s, u32 call, u32 end, u32 cost)
{
	const struct lbr_queued_activation item = { call, end, cost };

	if (cost <= MAX_COST)
		s->err = s->err ?: lbr_array__push(&s->queue, item);
}

static struct lbr_cfg *code_at(struct lbr_call_selection *s, u64 addr)
{
	struct lbr_func *func = lbr_text_saver__func(s->saver, addr);

	return func && func->role == LBR_ROLE_PLAIN ? lbr_cfg__get(&s->saver->text, func) : NULL;
}

/*
 * Is @call a tail call by the function @cfg, which has an exit hook? The hook replaces the return
 * address, so after "jmp foo", foo() seems to have been called by the tracer. The trampolines of
 * tracing_multi have no symbols, so for an unknown caller only a direct jump counts.
 */
static bool is_hooked_jump(const struct lbr_call_selection *s, const struct lbr_cfg *cfg,
			   const struct lbr_call *call)
{
	for (u32 i = 0; i < cfg->nr_exits; i++) {
		const struct lbr_insn *jump = &cfg->insns[cfg->exits[i]];
		const struct lbr_ksym *from;

		if (jump->flow != LBR_FLOW_TAIL ||
		    (jump->target && !lbr_call__is_of(call, jump->target)))
			continue;
		from = lbr_ksyms__find(s->saver->ksyms, call->returns_to);
		if (!from)
			return jump->target;
		return lbr_name__is_return_hook(lbr_ksym__name(from)) &&
		       lbr_ksyms__role(s->saver->ksyms, call->callee) == LBR_ROLE_PLAIN;
	}
	return false;
}

/* The index from which @a made at most LBR_MAX_OWN_CALLS calls itself. Older ones are not kept. */
static u32 first_to_keep(const struct lbr_call_selection *s, const struct lbr_activation *a)
{
	u32 nr = 0;

	for (u32 i = a->end; i-- > a->first;) {
		nr += lbr_activation__made(a, call_at(s, i));
		if (nr > LBR_MAX_OWN_CALLS)
			return i + 1;
	}
	return a->first;
}

/* Two functions with one return address: @call may have ended in a tail call of @next. */
static bool may_jump_to(const struct lbr_call *call, const struct lbr_call *next)
{
	return call->returns_to == next->returns_to && call->callee != next->callee;
}

/*
 * Pick the calls that @a itself made, newest first, and queue the callees whose result it used. The
 * newest such callee gets @cost.
 */
static void pick_own_calls(struct lbr_call_selection *s, const struct lbr_activation *a, u32 cost)
{
	const struct lbr_call *newer = NULL;
	u32 end = a->end;

	for (u32 i = a->end; i-- > a->first;) {
		struct lbr_call *call = call_at(s, i);
		u32 idx;

		/* After recursion, a call from this function may be the inner activation's. */
		if (lbr_activation__is_reentered(a, call)) {
			pick(s, i);
			end = a->end;
		}
		if (lbr_activation__made(a, call)) {
			pick(s, i);
			idx = lbr_cfg__call_before(a->cfg, call->returns_to);
			if (idx != LBR_NO_INSN && lbr_cfg__uses_result(a->cfg, idx)) {
				cost += newer && !may_jump_to(call, newer);
				enqueue(s, i, end, cost);
				newer = call;
			}
			end = i;
		} else if (call->returns_to == a->returns_to || is_hooked_jump(s, a->cfg, call)) {
			if (call->returns_to != a->returns_to)
				call->flags |= LBR_CALL_HOOKED;
			pick(s, i);
			enqueue(s, i, a->end, cost);
		}
	}
}

static bool is_first_call_of(struct lbr_cfg *cfg, u32 idx)
{
	for (u32 before = 0; before < idx; before++) {
		if (cfg->insns[before].target == cfg->insns[idx].target &&
		    lbr_cfg__uses_result(cfg, before))
			return false;
	}
	return true;
}

/* Pick the calls of @a, and those that it made through callees that the tracer does not see. */
static void pick_calls(struct lbr_call_selection *s, const struct lbr_activation *a, u32 cost)
{
	pick_own_calls(s, a, cost);
	for (u32 idx = 0; idx < a->cfg->nr; idx++) {
		const struct lbr_func *callee =
			lbr_activation__untraced_callee(a, &s->saver->text, idx);
		struct lbr_activation inner = *a;

		if (!callee || !is_first_call_of(a->cfg, idx))
			continue;
		inner.cfg = code_at(s, callee->start);
		inner.untraced_depth++;
		if (inner.cfg)
			pick_calls(s, &inner, cost);
	}
}

static void keep(struct lbr_call_selection *s, u32 i)
{
	if (call_at(s, i)->flags & KEPT)
		return;
	call_at(s, i)->flags |= KEPT;
	s->err = s->err ?: lbr_array__push(&s->kept, i);
}

/* Keep all the picked calls of one activation, or none if the call record has no room for them. */
static void keep_activation(struct lbr_call_selection *s, const struct lbr_queued_activation *item)
{
	struct lbr_call *call = call_at(s, item->call);
	struct lbr_activation a = {
		.cfg = code_at(s, call->callee), .first = item->call + 1, .end = item->end,
		.returns_to = call->flags & LBR_CALL_HOOKED ? 0 : call->returns_to,
	};
	size_t nr_queued = s->queue.nr, nr_new = 1;

	call->flags |= VISITED;
	if (!a.cfg)
		return;
	a.first = first_to_keep(s, &a);
	s->picked.nr = 0;
	pick_calls(s, &a, item->cost);
	lbr_array__for_each(&s->picked, i)
		nr_new += !(call_at(s, *i)->flags & KEPT);
	if (s->kept.nr + nr_new > LBR_MAX_CALLS) {
		s->queue.nr = nr_queued;
		return;
	}
	keep(s, item->call);
	lbr_array__for_each(&s->picked, i)
		keep(s, *i);
	call->flags |= a.first == item->call + 1 ? LBR_CALL_WHOLE : LBR_CALL_LATE;
}

/* Remove the cheapest activation from the queue; of equal ones, the newest. */
static struct lbr_queued_activation take_cheapest(struct lbr_call_selection *s)
{
	struct lbr_queued_activation *best = s->queue.at, item;

	lbr_array__for_each(&s->queue, other) {
		if (other->cost < best->cost ||
		    (other->cost == best->cost && other->call > best->call))
			best = other;
	}
	item = *best;
	*best = s->queue.at[--s->queue.nr];
	return item;
}

static u32 count_until(const struct lbr_call_selection *s, u64 time)
{
	u32 nr = s->window.calls.nr;

	while (nr && s->window.calls.at[nr - 1].time > time)
		nr--;
	return nr;
}

/*
 * The window index of the last call of @function up to @time, or -1. Unless @returns_to is 0, the
 * call must return there, or into a tracer that has replaced the address.
 */
long lbr_call_selection__find(const struct lbr_call_selection *s, u64 function, u64 returns_to,
			      u64 time)
{
	for (u32 i = count_until(s, time); i--;) {
		const struct lbr_call *call = call_at(s, i);

		if (lbr_call__is_of(call, function) &&
		    (!returns_to || call->returns_to == returns_to ||
		     lbr_ksyms__role(s->saver->ksyms, call->returns_to) != LBR_ROLE_PLAIN))
			return i;
	}
	return -1;
}

/* The window index of the call at whose exit @snap was taken, or -1. */
static long find_call_of(const struct lbr_call_selection *s, const struct lbr_snapshot *snap)
{
	u64 returns_to = snap->nr_chain && !snap->target->syscall ? snap->chain[0] : 0;

	if (snap->target->hook != LBR_HOOK_EXIT)
		return -1;
	return lbr_call_selection__find(s, snap->target->addr, returns_to, snap->time);
}

static void enqueue_exit(struct lbr_call_selection *s, const struct lbr_snapshot *snap)
{
	long call = find_call_of(s, snap);

	if (call < 0)
		return;
	if (lbr_ksyms__role(s->saver->ksyms, call_at(s, call)->returns_to) != LBR_ROLE_PLAIN)
		call_at(s, call)->flags |= LBR_CALL_HOOKED;
	enqueue(s, call, count_until(s, snap->time), 0);
}

/* @snap is not at an exit, so its cause is in a function that is still running: its call chain. */
static void enqueue_running(struct lbr_call_selection *s, const struct lbr_snapshot *snap)
{
	u32 nr = 0;

	for (u32 i = 0; i < snap->nr_chain && nr < MAX_RUNNING; i++) {
		const struct lbr_func *func = lbr_text_saver__func(s->saver, snap->chain[i] - 1);
		long call = -1;

		if (func)
			func = lbr_text__owner(&s->saver->text, func->start);
		if (func)
			call = lbr_call_selection__find(s, func->start, 0, snap->time);
		if (call >= 0)
			enqueue(s, call, s->window.calls.nr, nr++ / 2);
	}
}

/* If only modules are traced, start from the calls that vmlinux made into them. */
static void enqueue_modules(struct lbr_call_selection *s)
{
	u32 nr = 0;

	for (u32 i = s->window.calls.nr; i-- && nr < MAX_INTO_MODULES;) {
		u64 returns_to = call_at(s, i)->returns_to;
		const struct lbr_ksym *from = lbr_ksyms__find(s->saver->ksyms, returns_to);

		if (from && !from->module)
			enqueue(s, i, s->window.calls.nr, nr++ / 2);
	}
}

static int compare_indexes(const void *a, const void *b)
{
	return lbr_compare(*(const u32 *)a, *(const u32 *)b);
}

/* How many of the kept calls come before the one at @i in the window. */
static u32 count_kept(const struct lbr_call_selection *s, u32 i)
{
	u32 nr = 0;

	while (nr < s->kept.nr && s->kept.at[nr] < i)
		nr++;
	return nr;
}

static void set_span(const struct lbr_call_selection *s, struct lbr_snapshot *snap)
{
	long call = find_call_of(s, snap);

	if (call >= 0 && call_at(s, call)->flags & KEPT)
		snap->span = (struct lbr_call_span){
			count_kept(s, call), count_kept(s, count_until(s, snap->time)),
		};
}

/* An allocator makes many calls and fails only for lack of memory, so skip it but for ENOMEM. */
static bool is_irrelevant_allocator(const struct lbr_call_selection *s,
				    const struct lbr_queued_activation *item,
				    const struct lbr_snapshot *snap)
{
	const struct lbr_ksyms *ksyms = s->saver->ksyms;
	const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, call_at(s, item->call)->callee);

	return sym && snap->retval != -ENOMEM && lbr_is_allocator(lbr_ksym__name(sym));
}

/*
 * Give @snap the calls of the window that matter, as its call record. Give @snap and each of the
 * snapshots in @pending the span of its own activation in that call record.
 */
int lbr_call_selection__make(struct lbr_call_selection *s, struct lbr_snapshot *snap,
			     struct lbr_snapshot *pending)
{
	s->queue.nr = s->kept.nr = 0;
	if (snap->target->hook == LBR_HOOK_EXIT)
		enqueue_exit(s, snap);
	else
		enqueue_running(s, snap);
	if (s->saver->traced.which == LBR_TRACED_MODULES)
		enqueue_modules(s);
	for (u32 i = snap->nr_below, nr = 0; i-- && nr < MAX_PENDING;) {
		if ((s32)pending[i].retval == (s32)snap->retval) {
			enqueue_exit(s, &pending[i]);
			nr++;
		}
	}
	for (int nr = 0; !s->err && s->queue.nr && nr < MAX_ACTIVATIONS;) {
		const struct lbr_queued_activation item = take_cheapest(s);

		if (call_at(s, item.call)->flags & VISITED ||
		    is_irrelevant_allocator(s, &item, snap))
			continue;
		keep_activation(s, &item);
		nr++;
	}
	if (s->err)
		return s->err;

	lbr_array__sort(&s->kept, compare_indexes);
	for (size_t i = 0; i < s->kept.nr; i++) {
		s->calls[i] = *call_at(s, s->kept.at[i]);
		s->calls[i].flags &= ~(KEPT | VISITED);
		lbr_text_saver__name(s->saver, s->calls[i].callee);
		lbr_text_saver__name(s->saver, s->calls[i].returns_to - 1);
	}
	snap->called = (struct lbr_call_record){ s->calls, s->kept.nr };
	set_span(s, snap);
	for (u32 i = 0; i < snap->nr_below; i++)
		set_span(s, &pending[i]);
	return 0;
}

void lbr_call_selection__exit(struct lbr_call_selection *s)
{
	lbr_array__free(&s->window.calls);
	lbr_array__free(&s->queue);
	lbr_array__free(&s->picked);
	lbr_array__free(&s->kept);
}
