// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel patches its text, and modules and BPF programs come and go. Paths point at functions,
 * so a struct lbr_func is never modified: a newer version replaces it, and the old one is
 * "retired".
 *
 * A reader keeps a retired function only if it was ever looked up, and reuses it when the same
 * code comes back, as it does when a static key is toggled. So memory grows with the number of
 * distinct versions that paths ran through, and not with the number of changes.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include "lbrsnap/util/array.h"
#include "cfg.h"
#include "error_sites.h"
#include "text.h"

/* log2 of the entries in the cache of look-ups. A miss costs a walk down perf's symbol tree. */
#define HINT_BITS	15

struct lbr_func *lbr_func__new(u64 start, u32 size, const char *name, const char *module)
{
	struct lbr_func *func = zalloc(sizeof(*func));

	if (!func)
		return NULL;
	func->start = start;
	func->size = size;
	func->role = lbr_role__of(name);
	func->sym = lbr_symbol__new(start, size, name);
	func->module = module ? strdup(module) : NULL;
	if (!func->sym || (module && !func->module)) {
		lbr_func__free(func);
		return NULL;
	}
	func->name = func->sym->name;
	*(struct lbr_func **)lbr_symbol__data(func->sym) = func;
	return func;
}

/* A copy of @func, which must have bytes, for the caller to patch. NULL without memory. */
struct lbr_func *lbr_func__copy(const struct lbr_func *func)
{
	struct lbr_func *copy = lbr_func__new(func->start, func->size, func->name, func->module);

	if (!copy)
		return NULL;
	copy->build_id = func->build_id ? strdup(func->build_id) : NULL;
	copy->lines = func->lines ? strdup(func->lines) : NULL;
	copy->unprobed =
		func->nr_unprobed ? memdup(func->unprobed, func->nr_unprobed * sizeof(u32)) : NULL;
	copy->nr_unprobed = func->nr_unprobed;
	copy->probed = func->probed;
	copy->is_traced = func->is_traced;
	copy->specials_known = func->specials_known;
	if ((copy->nr_unprobed && !copy->unprobed) || lbr_func__set_bytes(copy, func->bytes) ||
	    lbr_func__set_specials(copy, func->specials, func->nr_specials)) {
		lbr_func__free(copy);
		return NULL;
	}
	return copy;
}

/* This is not in cfg.c, which calls this file, so that the two do not depend on each other. */
void lbr_cfg__free(struct lbr_cfg *cfg)
{
	if (!cfg)
		return;
	while (cfg->error_sites) {
		struct lbr_error_sites *sites = cfg->error_sites;

		cfg->error_sites = sites->next;
		lbr_array__free(&sites->checks.all);
		lbr_array__free(&sites->calls);
		lbr_array__free(&sites->faults);
		free(sites);
	}
	lbr_array__free(&cfg->cases);
	lbr_array__free(&cfg->last_calls);
	free(cfg->insns);
	free(cfg->exits);
	free(cfg->base_reach);
	free(cfg->live);
	free(cfg->ops);
	free(cfg);
}

void lbr_func__free(struct lbr_func *func)
{
	if (!func)
		return;
	lbr_cfg__free(func->cfg);
	if (func->sym)
		symbol__delete(func->sym);
	free(func->module);
	free(func->build_id);
	free(func->bytes);
	free(func->lines);
	free(func->specials);
	free(func->replaced_by);
	free(func->unprobed);
	free(func);
}

int lbr_func__set_bytes(struct lbr_func *func, const void *bytes)
{
	func->bytes = memdup(bytes, func->size);
	return func->bytes ? 0 : -ENOMEM;
}

int lbr_func__set_specials(struct lbr_func *func, const void *specials, u32 nr)
{
	if (!nr)
		return 0;
	func->specials = memdup(specials, nr * sizeof(*func->specials));
	if (!func->specials)
		return -ENOMEM;
	func->nr_specials = nr;
	return 0;
}

bool lbr_func__is_cold(const struct lbr_func *func)
{
	return strstr(func->name, ".cold");
}

static size_t string_size(const char *string)
{
	return string ? strlen(string) + 1 : 0;
}

static u32 footprint(const struct lbr_func *func)
{
	return (func->bytes ? func->size : 0) + string_size(func->name) +
	       string_size(func->module) + string_size(func->build_id) + string_size(func->lines) +
	       string_size(func->replaced_by) + func->nr_unprobed * sizeof(*func->unprobed) +
	       func->nr_specials * sizeof(*func->specials);
}

static void release(struct lbr_text *text, struct lbr_func *func)
{
	text->nr_funcs--;
	text->nr_bytes -= func->footprint;
	lbr_func__free(func);
}

static size_t hash_version(long key, void *ctx __maybe_unused)
{
	const struct lbr_func *func = (const struct lbr_func *)key;
	size_t hash = lbr_hash__mix(str_hash(func->name), func->start);

	for (u32 i = 0; func->bytes && i < func->size; i++)
		hash = lbr_hash__mix(hash, func->bytes[i]);
	return hash;
}

/* Either may be NULL. */
static bool same_bytes(const void *a, const void *b, size_t size)
{
	return a && b ? !memcmp(a, b, size) : a == b;
}

static bool same_string(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool same_version(long first, long second, void *ctx __maybe_unused)
{
	const struct lbr_func *a = (const struct lbr_func *)first;
	const struct lbr_func *b = (const struct lbr_func *)second;

	return a->start == b->start && a->size == b->size && a->probed == b->probed &&
	       a->is_traced == b->is_traced &&
	       a->specials_known == b->specials_known && a->nr_specials == b->nr_specials &&
	       a->nr_unprobed == b->nr_unprobed && same_bytes(a->bytes, b->bytes, a->size) &&
	       same_bytes(a->specials, b->specials, a->nr_specials * sizeof(*a->specials)) &&
	       same_bytes(a->unprobed, b->unprobed, a->nr_unprobed * sizeof(*a->unprobed)) &&
	       same_string(a->name, b->name) && same_string(a->module, b->module) &&
	       same_string(a->build_id, b->build_id) && same_string(a->lines, b->lines) &&
	       same_string(a->replaced_by, b->replaced_by);
}

/* Was @func's graph built with a .cold part that has since been replaced? */
static bool has_stale_cfg(const struct lbr_func *func)
{
	return func->cfg && func->cfg->cold && func->cfg->cold->retired;
}

/* A retired function with the same contents as @func that can be reused, or NULL. */
static struct lbr_func *find_version(const struct lbr_text *text, const struct lbr_func *func)
{
	struct hashmap_entry *entry;

	if (!text->versions)
		return NULL;
	hashmap__for_each_key_entry(text->versions, entry, (long)func) {
		struct lbr_func *version = entry->pvalue;

		if (version->retired && !has_stale_cfg(version))
			return version;
	}
	return NULL;
}

static struct lbr_func *func_of(struct symbol *sym)
{
	return sym ? *(struct lbr_func **)lbr_symbol__data(sym) : NULL;
}

/* The function after @func, or with NULL the first. */
struct lbr_func *lbr_text__next(const struct lbr_text *text, const struct lbr_func *func)
{
	return func_of(func ? lbr_symbol__next(func->sym) : lbr_symtab__first(&text->symtab));
}

/* The first function that ends after @addr. */
static struct lbr_func *first_past(const struct lbr_text *text, u64 addr)
{
	return func_of(lbr_symtab__first_past(&text->symtab, addr));
}

/* Like first_past(), but cached, and marks the function as used, so the caller may keep it. */
static struct lbr_func *look_up(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *func, *none = NULL;
	struct lbr_func **hint = text->hints ? &text->hints[hash_bits(addr, HINT_BITS)] : &none;

	func = *hint;
	if (func && !func->retired && lbr_func__has(func, addr))
		return func;
	func = first_past(text, addr);
	if (func && (lbr_func__has(func, addr) || func->start - addr <= LBR_CALL_PADDING)) {
		func->used = true;
		*hint = func;
	}
	return func;
}

static void retire(struct lbr_text *text, struct lbr_func *func)
{
	func->retired = true;
	text->nr_changes++;
	func->used |= !!func->cfg;
	if (func->used)
		text->generation++;
	if (func->kept)
		return;
	func->next_retired = text->retired;
	text->retired = func;
}

/* Retire every function that overlaps the range. */
void lbr_text__remove(struct lbr_text *text, u64 start, u64 size)
{
	struct lbr_func *func;

	while ((func = first_past(text, start)) &&
	       (func->start <= start || func->start - start < size)) {
		lbr_symtab__erase(&text->symtab, func->sym);
		retire(text, func);
	}
}

/*
 * Add @func, and retire whatever it overlaps. The text takes ownership, also on an error. @func is
 * freed at once if a kept version has the same contents, which only happens after
 * lbr_text__keep_used().
 */
int lbr_text__add(struct lbr_text *text, struct lbr_func *func)
{
	struct lbr_func *version;

	if (!text->hints)
		text->hints = calloc(1 << HINT_BITS, sizeof(struct lbr_func *));
	lbr_text__remove(text, func->start, func->size);
	version = find_version(text, func);
	if (version) {
		lbr_func__free(func);
		func = version;
		func->retired = false;
	} else {
		func->footprint = footprint(func);
		text->nr_funcs++;
		text->nr_bytes += func->footprint;
	}
	if (!text->symtab.machine && lbr_symtab__init(&text->symtab)) {
		retire(text, func);
		return -ENOMEM;
	}
	/* The recorder shortens a function whose end it cannot read. */
	func->sym->end = func->start + func->size;
	lbr_symtab__insert(&text->symtab, func->sym);
	text->nr_changes++;
	return 0;
}

/* Like lbr_text__add(), but replacing a .cold part also renews its parent, whose graph has it. */
int lbr_text__replace(struct lbr_text *text, struct lbr_func *func)
{
	const struct lbr_func *old = first_past(text, func->start);
	struct lbr_func *parent;

	if (lbr_text__add(text, func))
		return -ENOMEM;
	parent = old && old->parent ? first_past(text, old->parent->start) : NULL;
	if (!parent || !has_stale_cfg(parent))
		return 0;
	func = lbr_func__copy(parent);
	if (!func)
		return -ENOMEM;
	return lbr_text__add(text, func);
}

/* Replace the function at @addr by a patched copy. Returns -ENOENT if its code is not there. */
int lbr_text__patch(struct lbr_text *text, u64 addr, const void *bytes, size_t len)
{
	struct lbr_func *old = first_past(text, addr), *func;

	if (!old || !old->bytes || !lbr_func__has(old, addr) || len > old->start + old->size - addr)
		return -ENOENT;
	func = lbr_func__copy(old);
	if (!func)
		return -ENOMEM;
	memcpy(func->bytes + (addr - func->start), bytes, len);
	return lbr_text__replace(text, func);
}

/* For a reader: keep the retired functions that a path may point at, and free the others. */
int lbr_text__keep_used(struct lbr_text *text)
{
	if (text->retired && !text->versions) {
		text->versions = malloc(sizeof(*text->versions));
		if (!text->versions)
			return -ENOMEM;
		hashmap__init(text->versions, hash_version, same_version, NULL);
	}
	while (text->retired) {
		struct lbr_func *func = text->retired;

		if (func->used && hashmap__append(text->versions, func, func))
			return -ENOMEM;
		text->retired = func->next_retired;
		if (func->used)
			func->kept = true;
		else
			release(text, func);
	}
	return 0;
}

/* Free all retired functions. The caller must hold no pointer to any function or graph. */
void lbr_text__free_retired(struct lbr_text *text)
{
	struct lbr_func *next;

	if (!text->retired)
		return;
	text->nr_changes++;
	lbr_text__for_each(text, func) {
		if (func->parent && func->parent->retired)
			func->parent = NULL;
		if (has_stale_cfg(func)) {
			lbr_cfg__free(func->cfg);
			func->cfg = NULL;
		}
	}
	for (struct lbr_func *func = text->retired; func; func = next) {
		next = func->next_retired;
		release(text, func);
	}
	text->retired = NULL;
	if (text->hints)
		memset(text->hints, 0, sizeof(*text->hints) << HINT_BITS);
}

void lbr_text__exit(struct lbr_text *text)
{
	struct hashmap_entry *entry;
	struct lbr_func *next;
	size_t bucket;

	lbr_text__for_each(text, func) {
		/* The table frees the symbols that it holds. */
		func->sym = NULL;
		if (!func->kept)
			lbr_func__free(func);
	}
	lbr_symtab__exit(&text->symtab);
	for (struct lbr_func *func = text->retired; func; func = next) {
		next = func->next_retired;
		lbr_func__free(func);
	}
	if (text->versions) {
		hashmap__for_each_entry(text->versions, entry, bucket)
			lbr_func__free(entry->pvalue);
	}
	hashmap__free(text->versions);
	free(text->hints);
	memset(text, 0, sizeof(*text));
}

/* The current function that contains @addr, or NULL. */
struct lbr_func *lbr_text__find(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *func = look_up(text, addr);

	return func && lbr_func__has(func, addr) ? func : NULL;
}

/* The function that a call or a tail jump to @target enters from the top, if it is known. */
struct lbr_func *lbr_text__callee(const struct lbr_text *text, u64 target)
{
	struct lbr_func *func = target ? look_up(text, target) : NULL;

	/* A call may enter in the padding before a function, or just after its endbr64. */
	if (func && target + LBR_CALL_PADDING - func->start <= LBR_CALL_PADDING + LBR_ENDBR_LEN)
		return func;
	return NULL;
}

enum lbr_role lbr_text__role(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *func = lbr_text__find(text, addr);

	return func ? func->role : LBR_ROLE_UNKNOWN;
}
