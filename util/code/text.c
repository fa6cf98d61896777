// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include "../array.h"
#include "cfg.h"
#include "text.h"

/* A direct call may enter through the padding before a function, or past its endbr64. */
#define CALL_PADDING	16
#define ENDBR_LEN	4
#define HINT_BITS	13

struct lbr_func *lbr_func__new(u64 start, u32 size, const char *name, const char *module)
{
	struct lbr_func *func = zalloc(sizeof(*func));

	if (!func)
		return NULL;
	func->start = start;
	func->size = size;
	func->role = lbr_role__of(name);
	func->name = strdup(name);
	func->module = module ? strdup(module) : NULL;
	if (!func->name || (module && !func->module)) {
		lbr_func__free(func);
		return NULL;
	}
	return func;
}

/* Of a function that has bytes, so that they can be changed. */
struct lbr_func *lbr_func__copy(const struct lbr_func *func)
{
	struct lbr_func *copy = lbr_func__new(func->start, func->size, func->name, func->module);

	if (!copy)
		return NULL;
	copy->build_id = func->build_id ? strdup(func->build_id) : NULL;
	copy->lines = func->lines ? strdup(func->lines) : NULL;
	copy->blind = func->nr_blind ? memdup(func->blind, func->nr_blind * sizeof(u32)) : NULL;
	copy->nr_blind = func->nr_blind;
	copy->probed = func->probed;
	if ((copy->nr_blind && !copy->blind) || lbr_func__set_bytes(copy, func->bytes)) {
		lbr_func__free(copy);
		return NULL;
	}
	return copy;
}

void lbr_func__free(struct lbr_func *func)
{
	if (!func)
		return;
	lbr_cfg__free(func->cfg);
	free(func->name);
	free(func->module);
	free(func->build_id);
	free(func->bytes);
	free(func->lines);
	free(func->blind);
	free(func);
}

int lbr_func__set_bytes(struct lbr_func *func, const void *bytes)
{
	func->bytes = memdup(bytes, func->size);
	return func->bytes ? 0 : -ENOMEM;
}

bool lbr_func__is_cold(const struct lbr_func *func)
{
	return strstr(func->name, ".cold");
}

/* The first function that ends after @addr. */
static struct lbr_func *first_past(const struct lbr_text *text, u64 addr)
{
	struct rb_node *node = text->funcs.rb_node;
	struct lbr_func *best = NULL, *none = NULL;
	struct lbr_func **hint = text->hints ? &text->hints[hash_bits(addr, HINT_BITS)] : &none;

	if (*hint && !(*hint)->retired && lbr_func__has(*hint, addr))
		return *hint;
	while (node) {
		struct lbr_func *func = rb_entry(node, struct lbr_func, node);

		if (lbr_func__has(func, addr)) {
			*hint = func;
			return func;
		}
		if (addr < func->start)
			best = func;
		node = addr < func->start ? node->rb_left : node->rb_right;
	}
	return best;
}

void lbr_text__remove(struct lbr_text *text, u64 start, u64 size)
{
	struct lbr_func *func;

	while ((func = first_past(text, start)) &&
	       (func->start <= start || func->start - start < size)) {
		rb_erase(&func->node, &text->funcs);
		func->retired = true;
		func->next_retired = text->retired;
		text->retired = func;
		text->generation++;
	}
}

/* Takes @func over. It replaces whatever it overlaps. */
void lbr_text__add(struct lbr_text *text, struct lbr_func *func)
{
	struct rb_node **link = &text->funcs.rb_node, *above = NULL;

	text->hints = text->hints ?: calloc(1 << HINT_BITS, sizeof(struct lbr_func *));
	lbr_text__remove(text, func->start, func->size);
	while (*link) {
		above = *link;
		if (func->start < rb_entry(above, struct lbr_func, node)->start)
			link = &above->rb_left;
		else
			link = &above->rb_right;
	}
	rb_link_node(&func->node, above, link);
	rb_insert_color(&func->node, &text->funcs);
	text->nr_funcs++;
	text->nr_bytes += func->bytes ? func->size : 0;
}

void lbr_text__exit(struct lbr_text *text)
{
	struct lbr_func *func, *next;

	rbtree_postorder_for_each_entry_safe(func, next, &text->funcs, node)
		lbr_func__free(func);
	for (func = text->retired; func; func = next) {
		next = func->next_retired;
		lbr_func__free(func);
	}
	free(text->hints);
	memset(text, 0, sizeof(*text));
}

struct lbr_func *lbr_text__find(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *func = first_past(text, addr);

	return func && lbr_func__has(func, addr) ? func : NULL;
}

/* The function that a call or a tail jump to @target enters from the top, if it is known. */
struct lbr_func *lbr_text__callee(const struct lbr_text *text, u64 target)
{
	struct lbr_func *func = target ? first_past(text, target) : NULL;

	if (func && target + CALL_PADDING - func->start <= CALL_PADDING + ENDBR_LEN)
		return func;
	return NULL;
}

/* As lbr_text__find(), but a .cold part counts as its parent. */
struct lbr_func *lbr_text__owner(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *part = lbr_text__find(text, addr);
	size_t len;

	if (!part || !lbr_func__is_cold(part))
		return part;
	if (part->parent)
		return lbr_text__find(text, part->parent->start);

	/* Static functions share names, so the parent is the one that jumps into it. */
	len = strstr(part->name, ".cold") - part->name;
	for (struct rb_node *node = rb_first(&text->funcs); node; node = rb_next(node)) {
		struct lbr_func *func = rb_entry(node, struct lbr_func, node);

		if (!strncmp(func->name, part->name, len) && !func->name[len] &&
		    lbr_cfg__get(text, func) && part->parent)
			return part->parent;
	}
	part->parent = part;
	return part;
}

enum lbr_role lbr_text__role(const struct lbr_text *text, u64 addr)
{
	struct lbr_func *func = lbr_text__find(text, addr);

	return func ? func->role : LBR_ROLE_UNKNOWN;
}
