/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel text as it was when it ran: functions by address, with or without their bytes. */
#ifndef __LBRSNAP_TEXT_H
#define __LBRSNAP_TEXT_H

#include <stdbool.h>
#include <linux/types.h>
#include "lbrsnap/util/arch/arch.h"
#include "lbrsnap/util/symtab.h"

/* A function must fit in one perf record, of 64 KiB. A larger one has a name but no bytes. */
#define LBR_MAX_FUNC_BYTES 48000

struct hashmap;
struct lbr_cfg;

/* The values are stored in recordings. */
enum lbr_special_kind {
	LBR_SPECIAL_WARN,	/* a trap after which the kernel goes on at the next instruction */
	LBR_SPECIAL_FIXUP,	/* an instruction that may fault, and then goes on at @target */
	LBR_SPECIAL_CASE,	/* a jump through a table, one entry of which is @target */
};

/* What the kernel's bug, exception and jump tables say about one instruction. */
struct lbr_special {
	u32	offset;		/* in the function */
	u32	kind;
	u64	target;
};

struct lbr_func {
	struct symbol	*sym;		/* in the text's table, unless the function is retired */
	u64		start;
	u32		size;
	enum lbr_role	role;
	const char	*name;		/* the symbol's */
	char		*module;	/* NULL in vmlinux */
	char		*build_id;	/* of the module, or NULL */
	u8		*bytes;		/* NULL if only the name is known */
	char		*lines;		/* BPF only: rows of "OFFSET\tLINE\tFILE\tSOURCE\n" */

	bool		is_traced;	/* a call record shows each call of it */

	/* Under the probe engine: whether its conditionals are watched, and which are not. */
	bool		probed;
	u32		nr_unprobed;
	u32		*unprobed;

	/* @specials_known is false if the kernel's tables were not saved. */
	bool		specials_known;
	u32		nr_specials;
	struct lbr_special *specials;

	/* What runs instead, such as "livepatch fix_1", or NULL. If set, there are no bytes. */
	char		*replaced_by;

	struct lbr_cfg	*cfg;		/* decoded on first use */
	struct lbr_func	*parent;	/* of a .cold part, once that is decoded */
	u64		orphan_at;	/* nr_changes when a search for @parent last failed */
	u32		footprint;	/* its part of the text's nr_bytes */
	bool		used;		/* it was looked up, so something may point at it */
	bool		retired;	/* newer text has replaced it */
	bool		kept;		/* it is in the text's @versions */
	struct lbr_func	*next_retired;
};

struct lbr_text {
	/* The current functions. Each symbol's data points to its struct lbr_func. */
	struct lbr_symtab symtab;
	/* Totals over current and retired functions, so that a reader can bound its memory. */
	size_t		nr_funcs;
	size_t		nr_bytes;
	/* Functions that newer text has just replaced, until they are kept or freed. */
	struct lbr_func	*retired;
	/* Replaced functions that paths may point at, by content. NULL until there is one. */
	struct hashmap	*versions;
	/* Changes whenever what a lookup has said about an address stops being true. */
	u32		generation;
	/* How often a function has come or gone, whether or not it was ever looked up. */
	u64		nr_changes;
	/* Cache of look-ups, indexed by a hash of the address. An entry may be retired. */
	struct lbr_func	**hints;
};

struct lbr_func *lbr_func__new(u64 start, u32 size, const char *name, const char *module);
struct lbr_func *lbr_func__copy(const struct lbr_func *func);
void lbr_func__free(struct lbr_func *func);
int lbr_func__set_bytes(struct lbr_func *func, const void *bytes);
int lbr_func__set_specials(struct lbr_func *func, const void *specials, u32 nr);
bool lbr_func__is_cold(const struct lbr_func *func);

static inline bool lbr_func__has(const struct lbr_func *func, u64 addr)
{
	return addr - func->start < func->size;
}

/* Iterate in order of address. The body may remove or replace @func. */
#define lbr_text__for_each(text, func)							\
	for (struct lbr_func *func = lbr_text__next(text, NULL), *next_func;		\
	     func && (next_func = lbr_text__next(text, func), true); func = next_func)

struct lbr_func *lbr_text__next(const struct lbr_text *text, const struct lbr_func *func);
int lbr_text__add(struct lbr_text *text, struct lbr_func *func);
int lbr_text__replace(struct lbr_text *text, struct lbr_func *func);
void lbr_text__remove(struct lbr_text *text, u64 start, u64 size);
int lbr_text__patch(struct lbr_text *text, u64 addr, const void *bytes, size_t len);
int lbr_text__keep_used(struct lbr_text *text);
void lbr_text__free_retired(struct lbr_text *text);
void lbr_text__exit(struct lbr_text *text);
struct lbr_func *lbr_text__find(const struct lbr_text *text, u64 addr);
struct lbr_func *lbr_text__callee(const struct lbr_text *text, u64 target);
enum lbr_role lbr_text__role(const struct lbr_text *text, u64 addr);

#endif /* __LBRSNAP_TEXT_H */
