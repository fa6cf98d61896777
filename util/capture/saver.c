// SPDX-License-Identifier: GPL-2.0
/*
 * A function that a snapshot names is always saved. Functions that ran without
 * taking a recorded branch are named nowhere, so callees are saved too, breadth
 * first, within a budget. Whatever a saved function calls gets at least a name.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "../code/cfg.h"
#include "breakpoints.h"
#include "saver.h"

#define TARGET_DEPTH	6
#define TARGET_BYTES	(160 << 10)
#define NAMED_DEPTH	3
#define NAMED_BYTES	(24 << 10)
/* Callees may add this much to a recording, and TARGET_BYTES more for each target that fires. */
#define BASE_ALLOWANCE	(640 << 10)
/* Stay clear of what a reader accepts. */
#define MAX_BYTES	(32 << 20)

struct expansion {
	struct lbr_saver *s;
	LBR_ARRAY(struct { u64 addr; int depth; }) queue;
	int depth;
};

void lbr_saver__init(struct lbr_saver *s, struct lbr_ksyms *ksyms, struct lbr_bpf *bpf,
		     struct lbr_writer *writer)
{
	*s = (struct lbr_saver){
		.ksyms = ksyms, .bpf = bpf, .writer = writer, .allowance = BASE_ALLOWANCE,
	};
	lbr_hash__init(&s->expanded);
	lbr_hash__init(&s->breakpoints);
}

void lbr_saver__exit(struct lbr_saver *s)
{
	lbr_text__exit(&s->text);
	hashmap__clear(&s->expanded);
	hashmap__clear(&s->breakpoints);
	lbr_array__free(&s->early);
}

static struct lbr_func *name_only(struct lbr_saver *s, const struct lbr_ksym *sym)
{
	const struct lbr_module *module = lbr_ksyms__module(s->ksyms, sym);
	struct lbr_func *func = lbr_func__new(sym->addr, sym->size, lbr_ksyms__name(s->ksyms, sym),
					      module ? module->name : NULL);

	if (func && module)
		func->build_id = strdup(module->build_id);
	if (!func)
		s->err = -ENOMEM;
	return func;
}

/* Takes @func over. */
void lbr_saver__publish(struct lbr_saver *s, struct lbr_func *func)
{
	lbr_text__add(&s->text, func);
	lbr_writer__func(s->writer, func);
}

/* With call depth tracking, a call goes to the padding before its function. */
static const struct lbr_ksym *symbol_for(const struct lbr_saver *s, u64 target)
{
	return lbr_ksyms__find(s->ksyms, target) ?: lbr_ksyms__find(s->ksyms, target + 16);
}

static int save_name(u64 addr, void *arg)
{
	struct lbr_saver *s = arg;
	const struct lbr_ksym *sym = symbol_for(s, addr);
	struct lbr_func *func;

	if (!sym || lbr_text__find(&s->text, sym->addr))
		return 0;
	func = name_only(s, sym);
	if (func && lbr_func__is_cold(func)) {
		lbr_func__free(func);
		lbr_saver__func(s, sym->addr);
	} else if (func) {
		lbr_saver__publish(s, func);
	}
	return 0;
}

static void overlay(struct lbr_func *func, u64 addr, const u8 *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (lbr_func__has(func, addr + i))
			func->bytes[addr + i - func->start] = bytes[i];
	}
}

static void read_bytes(struct lbr_saver *s, struct lbr_func *func)
{
	if (func->size > LBR_MAX_FUNC_BYTES || s->text.nr_bytes > MAX_BYTES)
		return;
	func->bytes = malloc(func->size);
	/* The size of a module's last function is a guess, which may reach past the module. */
	if (func->bytes && lbr_bpf__read_text(s->bpf, func->start, func->bytes, func->size)) {
		func->size = min_t(u64, func->size, 4096 - func->start % 4096);
		if (lbr_bpf__read_text(s->bpf, func->start, func->bytes, func->size))
			zfree(&func->bytes);
	}
	for (u32 i = 0; func->bytes && hashmap__size(&s->breakpoints) && i < func->size; i++) {
		long byte;

		if (func->bytes[i] == LBR_INT3 &&
		    hashmap__find(&s->breakpoints, func->start + i, &byte))
			func->bytes[i] = byte;
	}
	for (size_t i = s->early.nr; func->bytes && i > s->nr_early_done; i--)
		overlay(func, s->early.at[i - 1].addr, s->early.at[i - 1].old,
			s->early.at[i - 1].len);
}

/* The function at @addr, saved with its bytes unless a path has no use for them. */
struct lbr_func *lbr_saver__func(struct lbr_saver *s, u64 addr)
{
	struct lbr_func *known = lbr_text__find(&s->text, addr), *func;
	const struct lbr_ksym *sym;

	if (known && (known->bytes || known->role == LBR_ROLE_BPF ||
		      lbr_role__is_thunk(known->role) || known->size > LBR_MAX_FUNC_BYTES))
		return known;
	sym = lbr_ksyms__find(s->ksyms, addr);
	func = sym ? name_only(s, sym) : NULL;
	if (!func)
		return known;
	if (func->role != LBR_ROLE_BPF && !lbr_role__is_thunk(func->role))
		read_bytes(s, func);
	if (known && !func->bytes) {
		lbr_func__free(func);
		return known;
	}
	lbr_saver__publish(s, func);
	lbr_func__visit_targets(func, save_name, s);
	return func;
}

/* A BPF program that is itself a target. */
void lbr_saver__program(struct lbr_saver *s, u64 addr, u32 size, const char *name,
			const char *lines)
{
	struct lbr_func *func = lbr_func__new(addr, size, name, NULL);

	if (!func) {
		s->err = -ENOMEM;
		return;
	}
	func->lines = lines ? strdup(lines) : NULL;
	read_bytes(s, func);
	lbr_saver__publish(s, func);
	lbr_func__visit_targets(func, save_name, s);
}

static int enqueue(u64 addr, void *arg)
{
	struct expansion *e = arg;
	const struct lbr_ksym *sym = symbol_for(e->s, addr);
	enum lbr_role role = sym ? lbr_ksyms__role(e->s->ksyms, sym->addr) : LBR_ROLE_UNKNOWN;
	long done;

	if ((role != LBR_ROLE_PLAIN && e->queue.nr) || !sym ||
	    (hashmap__find(&e->s->expanded, sym->addr, &done) && done >= e->depth))
		return 0;
	if (hashmap__set(&e->s->expanded, sym->addr, e->depth, NULL, NULL) ||
	    !lbr_array__add(&e->queue))
		return -ENOMEM;
	e->queue.at[e->queue.nr - 1].addr = sym->addr;
	e->queue.at[e->queue.nr - 1].depth = e->depth;
	return 0;
}

static void expand(struct lbr_saver *s, u64 addr, int depth, size_t budget)
{
	struct expansion e = { .s = s, .depth = depth };
	size_t before = s->text.nr_bytes, i;
	int err = enqueue(addr, &e);

	budget = min(budget, s->allowance);
	for (i = 0; !err && i < e.queue.nr && (!i || s->text.nr_bytes - before < budget); i++) {
		struct lbr_func *func = lbr_saver__func(s, e.queue.at[i].addr);

		e.depth = e.queue.at[i].depth - 1;
		if (func && e.depth >= 0)
			err = lbr_func__visit_targets(func, enqueue, &e);
	}
	for (; i < e.queue.nr; i++)
		hashmap__delete(&s->expanded, e.queue.at[i].addr, NULL, NULL);
	s->allowance -= min(s->allowance, s->text.nr_bytes - before);
	s->err = s->err ?: err;
	lbr_array__free(&e.queue);
}

/* A .cold part means nothing without the function that jumps to it. */
static void save_parents(struct lbr_saver *s, const struct lbr_func *part)
{
	size_t len = strstr(part->name, ".cold") - part->name;

	for (size_t i = 0; i < s->ksyms->all.nr; i++) {
		const char *name = lbr_ksyms__name(s->ksyms, &s->ksyms->all.at[i]);

		if (!strncmp(name, part->name, len) && !name[len])
			expand(s, s->ksyms->all.at[i].addr, NAMED_DEPTH, NAMED_BYTES);
	}
}

static void save_named(struct lbr_saver *s, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, addr);
	const struct lbr_func *func;
	long depth;

	if (!sym || (hashmap__find(&s->expanded, sym->addr, &depth) && depth >= NAMED_DEPTH))
		return;
	expand(s, addr, NAMED_DEPTH, NAMED_BYTES);
	func = lbr_text__find(&s->text, addr);
	if (func && lbr_func__is_cold(func))
		save_parents(s, func);
}

/* The caller's text, and that of what it called, which may have jumped on to the callee. */
static void save_caller(struct lbr_saver *s, u64 return_addr)
{
	struct lbr_func *func = lbr_saver__func(s, return_addr - 1);
	const u8 *call;
	s32 distance;

	if (!func || !func->bytes || return_addr - func->start < 5)
		return;
	call = func->bytes + (return_addr - func->start - 5);
	memcpy(&distance, call + 1, sizeof(distance));
	if (*call == 0xe8)
		lbr_saver__func(s, return_addr + distance);
}

static bool is_in_caller(const struct lbr_saver *s, const struct lbr_snapshot *snap, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, addr);

	for (u32 i = 0; sym && sym->addr != snap->target->addr && i < snap->nr_chain; i++) {
		if (snap->chain[i] - 1 - sym->addr < sym->size)
			return true;
	}
	return false;
}

void lbr_saver__snapshot(struct lbr_saver *s, const struct lbr_snapshot *snap)
{
	bool disrupted = false, before_call = false;
	long depth;

	if (snap->target->hook == LBR_HOOK_EXIT &&
	    !(hashmap__find(&s->expanded, snap->target->addr, &depth) && depth == TARGET_DEPTH)) {
		s->allowance += TARGET_BYTES;
		expand(s, snap->target->addr, TARGET_DEPTH, TARGET_BYTES);
	}
	save_name(snap->target->addr, s);
	for (u32 i = 0; i < snap->nr_chain; i++)
		save_caller(s, snap->chain[i]);
	for (u32 i = 0; i < snap->nr_branches; i++) {
		const struct branch_entry *entry = &snap->branches[i];
		enum lbr_role role = lbr_ksyms__role(s->ksyms, entry->from);

		/* No path goes past an interrupt, so what is older needs only names. */
		disrupted |= lbr_role__disrupts(role) &&
			     lbr_ksyms__find(s->ksyms, entry->from)->addr != snap->target->addr;
		/* A path to an exit begins at the call, so what ran before needs no callees. */
		if (!disrupted && role == LBR_ROLE_PLAIN && before_call)
			lbr_saver__func(s, entry->from);
		else if (!disrupted && role == LBR_ROLE_PLAIN)
			save_named(s, entry->from);
		before_call |= snap->target->hook == LBR_HOOK_EXIT &&
			       is_in_caller(s, snap, entry->from);
		save_name(entry->from, s);
		save_name(entry->to, s);
	}
}

/* The kernel has freed this text. */
void lbr_saver__forget(struct lbr_saver *s, u64 start, u64 size)
{
	u32 before = s->text.generation;

	lbr_text__remove(&s->text, start, size);
	if (s->text.generation == before)
		return;
	lbr_writer__forget(s->writer, start, size);
	hashmap__clear(&s->expanded);
}

#define for_each_saved(s, func)								\
	for (struct rb_node *at = rb_first(&(s)->text.funcs), *next;			\
	     at && (func = rb_entry(at, struct lbr_func, node), next = rb_next(at), true);	\
	     at = next)

void lbr_saver__forget_module(struct lbr_saver *s, const char *name)
{
	const struct lbr_func *func;

	for_each_saved(s, func) {
		if (func->module && !strcmp(func->module, name))
			lbr_saver__forget(s, func->start, func->size);
	}
}

/* Read all the text again, after pokes may have gone unseen. */
void lbr_saver__refresh(struct lbr_saver *s)
{
	const struct lbr_func *old;

	for_each_saved(s, old) {
		struct lbr_func *func = old->bytes && !old->probed ? lbr_func__copy(old) : NULL;

		if (func) {
			zfree(&func->bytes);
			read_bytes(s, func);
		}
		if (func && func->bytes && memcmp(func->bytes, old->bytes, func->size))
			lbr_saver__publish(s, func);
		else
			lbr_func__free(func);
	}
}

/* A kprobe's breakpoint changes no path: the instruction under it still runs. */
static bool matters(const struct perf_record_text_poke_event *poke)
{
	return poke->old_len && poke->old_len == poke->new_len &&
	       poke->old_len <= sizeof(((struct lbr_poke *)0)->old) &&
	       poke->bytes[0] != LBR_INT3 && poke->bytes[poke->old_len] != LBR_INT3;
}

/* As soon as the kernel reports it. */
void lbr_saver__poke_seen(struct lbr_saver *s, const struct perf_record_text_poke_event *poke)
{
	struct lbr_poke *early = matters(poke) ? lbr_array__add(&s->early) : NULL;

	if (poke->old_len == 1 && poke->new_len == 1 && poke->bytes[1] == LBR_INT3)
		hashmap__set(&s->breakpoints, poke->addr, (long)poke->bytes[0], NULL, NULL);
	if (early) {
		early->addr = poke->addr;
		early->len = poke->old_len;
		memcpy(early->old, poke->bytes, early->len);
	}
}

/* In time order with the snapshots. */
void lbr_saver__poke_due(struct lbr_saver *s, const struct perf_record_text_poke_event *poke)
{
	const struct lbr_func *old = lbr_text__find(&s->text, poke->addr);
	const u8 *bytes = poke->bytes + poke->old_len;
	struct lbr_func *func;

	if (!matters(poke))
		return;
	for (size_t i = s->nr_early_done; i < s->early.nr; i++) {
		if (s->early.at[i].addr == poke->addr) {
			memmove(&s->early.at[s->nr_early_done + 1], &s->early.at[s->nr_early_done],
				(i - s->nr_early_done) * sizeof(*s->early.at));
			s->nr_early_done++;
			break;
		}
	}
	if (s->nr_early_done == s->early.nr)
		s->nr_early_done = s->early.nr = 0;

	if (!old || !old->bytes || !lbr_func__has(old, poke->addr + poke->new_len - 1) ||
	    !memcmp(old->bytes + (poke->addr - old->start), bytes, poke->new_len))
		return;
	func = lbr_func__copy(old);
	if (!func) {
		s->err = -ENOMEM;
		return;
	}
	overlay(func, poke->addr, bytes, poke->new_len);
	lbr_saver__publish(s, func);
	lbr_func__visit_targets(func, save_name, s);
}
