// SPDX-License-Identifier: GPL-2.0
/*
 * A recording holds the live code of every function that a snapshot names, in its branch stack or
 * its call chain. Functions that ran without leaving a branch are named nowhere, so callees are
 * saved too, breadth first and within a budget. Beyond the budget, a callee gets only its name.
 *
 * The kernel patches its text while we record. Each patch (a PERF_RECORD_TEXT_POKE) is written in
 * time order with the snapshots, so that a report sees the code as it was at each of them.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/arch/x86/patch.h"
#include "lbrsnap/util/code/cfg.h"
#include "breakpoints.h"
#include "text_saver.h"

/*
 * How many calls down, and how many bytes, a target's callees are saved. The first call that
 * fails pays for this. A callee past either has only a name, so an error from it gives the
 * verdict 'callee'.
 */
#define TARGET_DEPTH	6
#define TARGET_BYTES	(160 << 10)
/* The same limits for the callees of any other function that a snapshot names. */
#define NAMED_DEPTH	3
#define NAMED_BYTES	(24 << 10)
/* Callees may add this much to a recording, and TARGET_BYTES more for each target that fires. */
#define BASE_ALLOWANCE	(640 << 10)
/* Fewer callees are saved for a pending event: its function's own code is most of the need. */
#define PENDING_BYTES	(16 << 10)
/* A limit on all current text, well below what a reader accepts. Past it, only names are saved. */
#define MAX_BYTES	(32 << 20)

/* A breadth-first walk over callees. */
struct callee_walk {
	struct lbr_text_saver *s;
	LBR_ARRAY(struct { u64 addr; int depth; }) queue;
	int depth;	/* to queue the next function with */
};

void lbr_text_saver__init(struct lbr_text_saver *s, struct lbr_ksyms *ksyms,
			  const struct lbr_kmem *kmem, struct lbr_btfs *btfs,
			  struct lbr_writer *writer)
{
	*s = (struct lbr_text_saver){
		.ksyms = ksyms, .kmem = kmem, .writer = writer, .allowance = BASE_ALLOWANCE,
		.specials = { .ksyms = ksyms, .kmem = kmem, .btfs = btfs },
	};
	lbr_hash__init(&s->expanded);
	lbr_hash__init(&s->breakpoints);
	lbr_hash__init(&s->hooks);
}

void lbr_text_saver__exit(struct lbr_text_saver *s)
{
	lbr_text__exit(&s->text);
	lbr_array__free(&s->replacements.all);
	lbr_specials__exit(&s->specials);
	hashmap__clear(&s->expanded);
	hashmap__clear(&s->breakpoints);
	hashmap__clear(&s->hooks);
	lbr_array__free(&s->early);
}

/* A module that was still loading when the symbols were read has its build id by now. */
static char *copy_build_id(struct lbr_module module)
{
	if (!module.build_id[0])
		lbr_module__read_build_id(&module);
	return strdup(module.build_id);
}

/* A new function for @sym, without its code. NULL, with @s->err set, if there is no memory. */
static struct lbr_func *name_only(struct lbr_text_saver *s, const struct lbr_ksym *sym)
{
	const struct lbr_module *module = lbr_ksyms__module(s->ksyms, sym);
	struct lbr_func *func = lbr_func__new(sym->addr, sym->size, lbr_ksym__name(sym),
					      module ? module->name : NULL);
	const char *replaced_by;

	if (func && module)
		func->build_id = copy_build_id(*module);
	if (!func) {
		s->err = -ENOMEM;
		return NULL;
	}
	replaced_by = lbr_replacements__find(&s->replacements, func->name);
	func->replaced_by = replaced_by ? strdup(replaced_by) : NULL;
	func->is_traced = lbr_traced_set__has(&s->traced, s->ksyms, s->kmem, sym);
	return func;
}

static void write_func(struct lbr_text_saver *s, const struct lbr_func *func)
{
	long state;

	lbr_writer__func(s->writer, func);
	if (hashmap__find(&s->hooks, func->start, &state))
		lbr_writer__hook(s->writer, func->start, state);
}

/* Add @func to the text, which takes it over, and write it to the recording. */
void lbr_text_saver__publish(struct lbr_text_saver *s, struct lbr_func *func)
{
	if (lbr_text__add(&s->text, func))
		s->err = -ENOMEM;
	s->nr_saved += func->bytes ? func->size : 0;
	write_func(s, func);
}

/* With call depth tracking, a call goes to the padding before its function. */
static const struct lbr_ksym *symbol_for(const struct lbr_text_saver *s, u64 target)
{
	return lbr_ksyms__find(s->ksyms, target) ?:
		       lbr_ksyms__find(s->ksyms, target + LBR_CALL_PADDING);
}

/* Save only the name of the function at @addr. A .cold part gets its code too. */
static int save_name(u64 addr, void *arg)
{
	struct lbr_text_saver *s = arg;
	const struct lbr_ksym *sym = symbol_for(s, addr);
	struct lbr_func *func;

	if (!sym || lbr_text__find(&s->text, sym->addr))
		return 0;
	func = name_only(s, sym);
	if (func && lbr_func__is_cold(func)) {
		lbr_func__free(func);
		lbr_text_saver__func(s, sym->addr);
	} else if (func) {
		lbr_text_saver__publish(s, func);
	}
	return 0;
}

void lbr_text_saver__name(struct lbr_text_saver *s, u64 addr)
{
	save_name(addr, s);
}

/* Copy the @len @bytes that belong at @addr into @func, as far as they lie within it. */
static void overlay(struct lbr_func *func, u64 addr, const u8 *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (lbr_func__has(func, addr + i))
			func->bytes[addr + i - func->start] = bytes[i];
	}
}

/*
 * Read the code of @func as it was at the time of the current snapshot, without kprobes'
 * breakpoints and our own hooks. On failure @func->bytes stays NULL.
 */
static void read_bytes(struct lbr_text_saver *s, struct lbr_func *func)
{
	if (func->replaced_by || func->size > LBR_MAX_FUNC_BYTES || s->text.nr_bytes > MAX_BYTES)
		return;
	func->bytes = malloc(func->size);
	/* The size of a module's last function is a guess, which may reach past the module. */
	if (func->bytes && lbr_kmem__read(s->kmem, func->start, func->bytes, func->size)) {
		func->size = min_t(u64, func->size, LBR_PAGE_SIZE - func->start % LBR_PAGE_SIZE);
		if (lbr_kmem__read(s->kmem, func->start, func->bytes, func->size))
			zfree(&func->bytes);
	}
	for (u32 i = 0; func->bytes && hashmap__size(&s->breakpoints) && i < func->size; i++) {
		long byte;

		if (func->bytes[i] == LBR_INT3 &&
		    hashmap__find(&s->breakpoints, func->start + i, &byte))
			func->bytes[i] = byte;
	}
	/* Undo the patches that came after the current snapshot, newest first. */
	for (size_t i = s->early.nr; func->bytes && i > s->nr_early_done; i--)
		overlay(func, s->early.at[i - 1].addr, s->early.at[i - 1].old,
			s->early.at[i - 1].len);
	/* We ignore the patches that our own hooks and tracer make, so save the site as a nop. */
	if (func->bytes && (func->is_traced || hashmap__find(&s->hooks, func->start, NULL)))
		lbr_x86__clear_ftrace_site(func->bytes, func->size);
}

/*
 * Save the function at @addr, and return it; NULL if there is no symbol. A thunk, a BPF program,
 * and a function that is replaced or too large get no code.
 */
struct lbr_func *lbr_text_saver__func(struct lbr_text_saver *s, u64 addr)
{
	struct lbr_func *known = lbr_text__find(&s->text, addr), *func;
	const struct lbr_ksym *sym;

	if (known && (known->bytes || known->replaced_by || known->role == LBR_ROLE_BPF ||
		      lbr_role__is_thunk(known->role) || known->size > LBR_MAX_FUNC_BYTES))
		return known;
	sym = lbr_ksyms__find(s->ksyms, addr);
	func = sym ? name_only(s, sym) : NULL;
	if (!func)
		return known;
	if (func->role != LBR_ROLE_BPF && !lbr_role__is_thunk(func->role))
		read_bytes(s, func);
	if (func->bytes)
		lbr_specials__attach(&s->specials, func, sym->module);
	if (known && !func->bytes) {
		lbr_func__free(func);
		return known;
	}
	lbr_text_saver__publish(s, func);
	lbr_func__visit_targets(func, save_name, s);
	return func;
}

/* Save a BPF program that is itself a target. Unlike other BPF programs, it gets its code. */
void lbr_text_saver__program(struct lbr_text_saver *s, u64 addr, u32 size, const char *name,
			     const char *lines)
{
	struct lbr_func *func = lbr_func__new(addr, size, name, NULL);

	if (!func) {
		s->err = -ENOMEM;
		return;
	}
	func->lines = lines ? strdup(lines) : NULL;
	read_bytes(s, func);
	lbr_text_saver__publish(s, func);
	lbr_func__visit_targets(func, save_name, s);
}

/*
 * Queue the function at @addr, unless its callees are saved to that depth. A callee with a special
 * role, such as a thunk or an interrupt handler, is left out.
 */
static int enqueue(u64 addr, void *arg)
{
	struct callee_walk *e = arg;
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

/* Save the function at @addr, and its callees down to @depth until @budget bytes are saved. */
static void save_with_callees(struct lbr_text_saver *s, u64 addr, int depth, size_t budget)
{
	struct callee_walk e = { .s = s, .depth = depth };
	size_t before = s->nr_saved, i;
	int err = enqueue(addr, &e);

	budget = min(budget, s->allowance);
	for (i = 0; !err && i < e.queue.nr && (!i || s->nr_saved - before < budget); i++) {
		struct lbr_func *func = lbr_text_saver__func(s, e.queue.at[i].addr);

		e.depth = e.queue.at[i].depth - 1;
		if (func && e.depth >= 0)
			err = lbr_func__visit_targets(func, enqueue, &e);
	}
	/* What the budget did not reach may be tried again later. */
	for (; i < e.queue.nr; i++)
		hashmap__delete(&s->expanded, e.queue.at[i].addr, NULL, NULL);
	s->allowance -= min(s->allowance, s->nr_saved - before);
	s->err = s->err ?: err;
	lbr_array__free(&e.queue);
}

/* A .cold part means nothing without the function that jumps to it. */
static void save_parents(struct lbr_text_saver *s, const struct lbr_func *part)
{
	size_t len = strstr(part->name, ".cold") - part->name;

	lbr_ksyms__for_each_named(s->ksyms, sym, part->name, len)
		save_with_callees(s, sym->addr, NAMED_DEPTH, NAMED_BYTES);
}

/* Save a function that a branch is in, with its callees. */
static void save_named(struct lbr_text_saver *s, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, addr);
	const struct lbr_func *func;
	long depth;

	if (!sym || (hashmap__find(&s->expanded, sym->addr, &depth) && depth >= NAMED_DEPTH))
		return;
	save_with_callees(s, addr, NAMED_DEPTH, NAMED_BYTES);
	func = lbr_text__find(&s->text, addr);
	if (func && lbr_func__is_cold(func))
		save_parents(s, func);
}

/*
 * Save the function of a frame, and the one that it called. That one is not in the call chain if it
 * left by a tail call.
 */
static void save_caller(struct lbr_text_saver *s, u64 return_addr)
{
	struct lbr_func *func = lbr_text_saver__func(s, return_addr - 1);
	u64 call = return_addr - LBR_CALL_LEN, callee;

	if (!func || !func->bytes || call < func->start)
		return;
	callee = lbr_x86__direct_target(func->bytes + (call - func->start), call);
	if (callee)
		lbr_text_saver__func(s, callee);
}

/* Is @addr in a function of the call chain, other than the target? */
static bool is_in_caller(const struct lbr_text_saver *s, const struct lbr_snapshot *snap, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, addr);

	for (u32 i = 0; sym && sym->addr != snap->target->addr && i < snap->nr_chain; i++) {
		if (snap->chain[i] - 1 - sym->addr < sym->size)
			return true;
	}
	return false;
}

/* Save the functions in the call chain and the branch stack of @snap. */
static void save_chain_and_branches(struct lbr_text_saver *s, const struct lbr_snapshot *snap)
{
	bool disrupted = false, before_call = false;

	save_name(snap->target->addr, s);
	for (u32 i = 0; i < snap->nr_chain; i++)
		save_caller(s, snap->chain[i]);
	for (u32 i = 0; i < snap->nr_branches; i++) {
		const struct branch_entry *entry = &snap->branches[i];
		enum lbr_role role = lbr_ksyms__role(s->ksyms, entry->from);

		/* No path goes past an interrupt, so what is older needs only names. */
		disrupted |= lbr_role__disrupts(role) &&
			     lbr_ksyms__find(s->ksyms, entry->from)->addr != snap->target->addr;
		/* A path begins at the target's entry, so code that ran before needs no callees. */
		if (!disrupted && role == LBR_ROLE_PLAIN && before_call)
			lbr_text_saver__func(s, entry->from);
		else if (!disrupted && role == LBR_ROLE_PLAIN)
			save_named(s, entry->from);
		before_call |= snap->target->hook == LBR_HOOK_EXIT &&
			       is_in_caller(s, snap, entry->from);
		save_name(entry->from, s);
		save_name(entry->to, s);
	}
}

/* Save a function that has failed for the first time, with its callees to that depth. */
static void save_failed(struct lbr_text_saver *s, const struct lbr_target *target, int depth,
			size_t budget)
{
	long done;

	if (target->hook != LBR_HOOK_EXIT ||
	    (hashmap__find(&s->expanded, target->addr, &done) && done >= depth))
		return;
	s->allowance += budget;
	save_with_callees(s, target->addr, depth, budget);
}

/* Save the code that explaining @snap needs. Call it before @snap is written. */
void lbr_text_saver__snapshot(struct lbr_text_saver *s, const struct lbr_snapshot *snap)
{
	/* With pending events or a call record, those name the callees that matter. */
	if (snap->nr_below || snap->span.end)
		save_failed(s, snap->target, NAMED_DEPTH, PENDING_BYTES);
	else
		save_failed(s, snap->target, TARGET_DEPTH, TARGET_BYTES);
	save_chain_and_branches(s, snap);
}

/* As lbr_text_saver__snapshot(), for the snapshot of a pending event. */
void lbr_text_saver__pending(struct lbr_text_saver *s, const struct lbr_snapshot *snap)
{
	save_failed(s, snap->target, NAMED_DEPTH, PENDING_BYTES);
	save_chain_and_branches(s, snap);
}

/* The kernel has freed the text at @start. Its bytes go back to the allowance. */
void lbr_text_saver__forget(struct lbr_text_saver *s, u64 start, u64 size)
{
	const struct lbr_func *before = s->text.retired;

	lbr_text__remove(&s->text, start, size);
	if (s->text.retired == before)
		return;
	lbr_writer__forget(s->writer, start, size);
	for (const struct lbr_func *gone = s->text.retired; gone != before;
	     gone = gone->next_retired) {
		if (hashmap__delete(&s->expanded, gone->start, NULL, NULL) && gone->bytes)
			s->allowance += gone->size;
	}
}

/* A new output file has begun. With @keep, write all saved text to it; else forget the text. */
void lbr_text_saver__start_over(struct lbr_text_saver *s, bool keep)
{
	if (keep) {
		lbr_text__for_each(&s->text, func)
			write_func(s, func);
		return;
	}
	lbr_text__exit(&s->text);
	hashmap__clear(&s->expanded);
	s->allowance = BASE_ALLOWANCE;
}

void lbr_text_saver__forget_module(struct lbr_text_saver *s, const char *name)
{
	lbr_specials__exit(&s->specials);
	lbr_text__for_each(&s->text, func) {
		if (func->module && !strcmp(func->module, name))
			lbr_text_saver__forget(s, func->start, func->size);
	}
}

/* After the symbols have been read again, forget the init functions that modules have freed. */
void lbr_text_saver__forget_freed(struct lbr_text_saver *s)
{
	lbr_text__for_each(&s->text, func) {
		const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, func->start);
		const char *module = sym ? lbr_ksyms__module_name(s->ksyms, sym) : NULL;

		if (func->module && (!module || strcmp(func->module, module)))
			lbr_text_saver__forget(s, func->start, func->size);
	}
}

/* Read the list of replaced functions, and save anew each function that has joined or left it. */
void lbr_text_saver__follow_replacements(struct lbr_text_saver *s)
{
	lbr_replacements__read(&s->replacements, s->specials.btfs);
	if (!s->replacements.has_had_any)
		return;
	lbr_text__for_each(&s->text, func) {
		u64 start = func->start;

		if (!func->replaced_by == !lbr_replacements__find(&s->replacements, func->name))
			continue;
		lbr_text_saver__forget(s, start, func->size);
		lbr_text_saver__func(s, start);
	}
}

/* Save anew each function that the function tracer has begun or ceased to see. */
void lbr_text_saver__follow_tracer(struct lbr_text_saver *s)
{
	lbr_text__for_each(&s->text, old) {
		const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, old->start);
		struct lbr_func *func;

		if (!sym ||
		    old->is_traced == lbr_traced_set__has(&s->traced, s->ksyms, s->kmem, sym))
			continue;
		func = old->bytes ? lbr_func__copy(old) : name_only(s, sym);
		if (!func) {
			s->err = -ENOMEM;
			return;
		}
		func->is_traced = !old->is_traced;
		lbr_text_saver__publish(s, func);
	}
}

/* Read all the text again, after pokes may have gone unseen. */
void lbr_text_saver__refresh(struct lbr_text_saver *s)
{
	s->replacements.is_stale = true;
	lbr_text__for_each(&s->text, old) {
		struct lbr_func *func = old->bytes && !old->probed ? lbr_func__copy(old) : NULL;

		if (func) {
			zfree(&func->bytes);
			read_bytes(s, func);
		}
		if (func && func->bytes && memcmp(func->bytes, old->bytes, func->size))
			lbr_text_saver__publish(s, func);
		else
			lbr_func__free(func);
	}
}

/* Can @poke change a path? A kprobe's int3 cannot, since the instruction under it still runs. */
static bool changes_path(const struct perf_record_text_poke_event *poke)
{
	return poke->old_len && poke->old_len == poke->new_len &&
	       poke->old_len <= sizeof(((struct lbr_poke *)0)->old) &&
	       poke->bytes[0] != LBR_INT3 && poke->bytes[poke->old_len] != LBR_INT3;
}

/*
 * Call this as soon as the kernel reports @poke. Older snapshots may still wait to be written, so
 * keep the old bytes for read_bytes().
 */
void lbr_text_saver__poke_seen(struct lbr_text_saver *s,
			       const struct perf_record_text_poke_event *poke)
{
	struct lbr_poke *early = changes_path(poke) ? lbr_array__add(&s->early) : NULL;

	if (poke->old_len == 1 && poke->new_len == 1 && poke->bytes[1] == LBR_INT3)
		hashmap__set(&s->breakpoints, poke->addr, (long)poke->bytes[0], NULL, NULL);
	else if (poke->old_len == 1 && poke->bytes[0] == LBR_INT3)
		hashmap__delete(&s->breakpoints, poke->addr, NULL, NULL);
	if (early) {
		early->addr = poke->addr;
		early->len = poke->old_len;
		memcpy(early->old, poke->bytes, early->len);
	}
}

/*
 * Take the oldest patch at @addr out of @s->early. Patches come due in about the order in which
 * they were seen, so the gap is moved to the front, and closed once it is half of the array.
 */
static void retire_early_poke(struct lbr_text_saver *s, u64 addr)
{
	for (size_t i = s->nr_early_done; i < s->early.nr; i++) {
		if (s->early.at[i].addr == addr) {
			memmove(&s->early.at[s->nr_early_done + 1], &s->early.at[s->nr_early_done],
				(i - s->nr_early_done) * sizeof(*s->early.at));
			s->nr_early_done++;
			break;
		}
	}
	if (s->nr_early_done > s->early.nr / 2) {
		s->early.nr -= s->nr_early_done;
		memmove(s->early.at, s->early.at + s->nr_early_done,
			s->early.nr * sizeof(*s->early.at));
		s->nr_early_done = 0;
	}
}

/* Call this once all snapshots older than @poke are written. It patches the saved text. */
void lbr_text_saver__poke_due(struct lbr_text_saver *s,
			      const struct perf_record_text_poke_event *poke)
{
	const struct lbr_func *old = lbr_text__find(&s->text, poke->addr);
	const u8 *bytes = poke->bytes + poke->old_len;

	if (!changes_path(poke))
		return;
	retire_early_poke(s, poke->addr);

	/* A patch at a function's entry may be a livepatch or a BPF program that replaces it. */
	s->replacements.is_stale |= !old;
	if (old && poke->addr - old->start < LBR_ENTRY_LEN) {
		lbr_text_saver__follow_replacements(s);
		old = lbr_text__find(&s->text, poke->addr);
	}
	if (!old || !old->bytes || !lbr_func__has(old, poke->addr + poke->new_len - 1) ||
	    !memcmp(old->bytes + (poke->addr - old->start), bytes, poke->new_len))
		return;
	if (lbr_text__patch(&s->text, poke->addr, bytes, poke->new_len)) {
		s->err = -ENOMEM;
		return;
	}
	lbr_writer__patch(s->writer, poke->addr, bytes, poke->new_len);
	lbr_func__visit_targets(lbr_text__find(&s->text, poke->addr), save_name, s);
}
