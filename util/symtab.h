/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a kernel, of its modules and of its BPF programs, as symbols of perf's. */
#ifndef __LBRSNAP_SYMTAB_H
#define __LBRSNAP_SYMTAB_H

#include <linux/rbtree.h>
#include "util/symbol.h"

/* The size of lbr_symbol__data(). */
#define LBR_SYMBOL_DATA_SIZE 24

/*
 * A machine with one kernel map, as perf has before it splits /proc/kallsyms by module. The map
 * covers every address and does not translate, so a symbol's start is where its code ran.
 * A zeroed table is empty, and may be searched. Searching writes nothing, so threads may share it.
 */
struct lbr_symtab {
	struct machine	*machine;
	struct dso	*dso;
};

int lbr_symtab__init(struct lbr_symtab *symtab);
void lbr_symtab__exit(struct lbr_symtab *symtab);
void lbr_symtab__insert(struct lbr_symtab *symtab, struct symbol *sym);
void lbr_symtab__append(struct lbr_symtab *symtab, struct symbol *last, struct symbol *sym);
void lbr_symtab__erase(struct lbr_symtab *symtab, struct symbol *sym);
struct symbol *lbr_symtab__find(const struct lbr_symtab *symtab, u64 addr);
struct symbol *lbr_symtab__first_past(const struct lbr_symtab *symtab, u64 addr);
struct symbol *lbr_symtab__first(const struct lbr_symtab *symtab);

struct symbol *lbr_symbol__new(u64 start, u64 size, const char *name);

/* The next symbol of its table, by address, or NULL. */
static inline struct symbol *lbr_symbol__next(const struct symbol *sym)
{
	struct rb_node *node = rb_next(&sym->rb_node);

	return node ? rb_entry(node, struct symbol, rb_node) : NULL;
}

/* Room for the table's user, at the end of perf's private area just before the symbol. */
static inline void *lbr_symbol__data(struct symbol *sym)
{
	return sym ? (void *)sym - LBR_SYMBOL_DATA_SIZE : NULL;
}

static inline struct symbol *lbr_symbol__of_data(const void *data)
{
	return (void *)data + LBR_SYMBOL_DATA_SIZE;
}

#endif /* __LBRSNAP_SYMTAB_H */
