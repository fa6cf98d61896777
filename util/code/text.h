/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel text as it was when it ran: functions by address, with or without their bytes. */
#ifndef __LBRSNAP_TEXT_H
#define __LBRSNAP_TEXT_H

#include <stdbool.h>
#include <linux/rbtree.h>
#include <linux/types.h>
#include "role.h"

/* Larger functions have a name but no bytes. */
#define LBR_MAX_FUNC_BYTES 48000

struct lbr_cfg;

struct lbr_func {
	struct rb_node	node;
	u64		start;
	u32		size;
	enum lbr_role	role;
	char		*name;
	char		*module;	/* NULL in vmlinux */
	char		*build_id;	/* of the module, or NULL */
	u8		*bytes;		/* NULL if only the name is known */
	char		*lines;		/* BPF only: rows of "OFFSET\tLINE\tFILE\tSOURCE\n" */

	/* Under the probe engine: whether its conditionals are watched, and which are not. */
	bool		probed;
	u32		nr_blind;
	u32		*blind;

	struct lbr_cfg	*cfg;		/* decoded on first use */
	struct lbr_func	*parent;	/* of a .cold part, once that is decoded */
	bool		retired;
	struct lbr_func	*next_retired;
};

struct lbr_text {
	struct rb_root	funcs;
	size_t		nr_funcs;
	size_t		nr_bytes;
	/* Functions that newer text replaced. Paths may still point at them. */
	struct lbr_func	*retired;
	/* Changes whenever what was known about an address stops being true. */
	u32		generation;
	/* By a hash of an address: the function that it was found in, which may since be gone. */
	struct lbr_func	**hints;
};

struct lbr_func *lbr_func__new(u64 start, u32 size, const char *name, const char *module);
struct lbr_func *lbr_func__copy(const struct lbr_func *func);
void lbr_func__free(struct lbr_func *func);
int lbr_func__set_bytes(struct lbr_func *func, const void *bytes);
bool lbr_func__is_cold(const struct lbr_func *func);

static inline bool lbr_func__has(const struct lbr_func *func, u64 addr)
{
	return addr - func->start < func->size;
}

void lbr_text__add(struct lbr_text *text, struct lbr_func *func);
void lbr_text__remove(struct lbr_text *text, u64 start, u64 size);
void lbr_text__exit(struct lbr_text *text);
struct lbr_func *lbr_text__find(const struct lbr_text *text, u64 addr);
struct lbr_func *lbr_text__callee(const struct lbr_text *text, u64 target);
struct lbr_func *lbr_text__owner(const struct lbr_text *text, u64 addr);
enum lbr_role lbr_text__role(const struct lbr_text *text, u64 addr);

#endif /* __LBRSNAP_TEXT_H */
