// SPDX-License-Identifier: GPL-2.0
/* A symbol table in a struct machine of perf's, filled by us and not from an ELF file. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include "symtab.h"
#include "util/annotate.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"

/* perf wants a symbol's annotation at the start of the private area. */
static void reserve_private_area(void)
{
	symbol_conf.priv_size = sizeof(struct annotation) + LBR_SYMBOL_DATA_SIZE;
}

/* The area's size holds for all of perf's symbols, so it must be set before there is any. */
static void prepare_symbols(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, reserve_private_area);
}

/*
 * A symbol whose lbr_symbol__data() is zeroed. Unless a table owns it, free it with
 * symbol__delete().
 */
struct symbol *lbr_symbol__new(u64 start, u64 size, const char *name)
{
	prepare_symbols();
	return symbol__new(start, size, STB_GLOBAL, STT_FUNC, name);
}

/* Unlike machine__create_kernel_maps(), this reads nothing of the kernel that we run on. */
static int create_kernel_map(struct lbr_symtab *symtab)
{
	struct machine *machine = symtab->machine;
	struct map *map;

	symtab->dso = machine__findnew_dso(machine, machine->mmap_name);
	if (!symtab->dso)
		return -ENOMEM;
	dso__set_kernel(symtab->dso, DSO_SPACE__KERNEL);
	dso__set_loaded(symtab->dso);

	map = map__new2(0, symtab->dso);
	if (!map)
		return -ENOMEM;
	map__set_end(map, ~0ULL);
	map__set_mapping_type(map, MAPPING_TYPE__IDENTITY);
	if (maps__insert(machine__kernel_maps(machine), map)) {
		map__put(map);
		return -ENOMEM;
	}
	machine->vmlinux_map = map;
	return 0;
}

int lbr_symtab__init(struct lbr_symtab *symtab)
{
	struct machine *machine = malloc(sizeof(*machine));
	int err;

	prepare_symbols();
	*symtab = (struct lbr_symtab){};
	/* perf 6.12's machine__init() returns 0 even if it could not make the name. */
	if (!machine || machine__init(machine, "", HOST_KERNEL_ID) || !machine->mmap_name) {
		free(machine);
		return -ENOMEM;
	}
	symtab->machine = machine;
	err = create_kernel_map(symtab);
	if (err)
		lbr_symtab__exit(symtab);
	return err;
}

/* This frees the symbols too. */
void lbr_symtab__exit(struct lbr_symtab *symtab)
{
	dso__put(symtab->dso);
	machine__delete(symtab->machine);
	*symtab = (struct lbr_symtab){};
}

/* Symbols with one start stay in the order in which they were inserted. */
void lbr_symtab__insert(struct lbr_symtab *symtab, struct symbol *sym)
{
	symbols__insert(dso__symbols(symtab->dso), sym);
}

/* Insert @sym without a search. It goes after @last, the table's last symbol or NULL. */
void lbr_symtab__append(struct lbr_symtab *symtab, struct symbol *last, struct symbol *sym)
{
	struct rb_root_cached *symbols = dso__symbols(symtab->dso);

	if (last)
		rb_link_node(&sym->rb_node, &last->rb_node, &last->rb_node.rb_right);
	else
		rb_link_node(&sym->rb_node, NULL, &symbols->rb_root.rb_node);
	rb_insert_color_cached(&sym->rb_node, symbols, !last);
}

/* Remove @sym from the table. The caller must then free it. */
void lbr_symtab__erase(struct lbr_symtab *symtab, struct symbol *sym)
{
	rb_erase_cached(&sym->rb_node, dso__symbols(symtab->dso));
	dso__reset_find_symbol_cache(symtab->dso);
}

struct symbol *lbr_symtab__find(const struct lbr_symtab *symtab, u64 addr)
{
	return symtab->dso ? dso__find_symbol_nocache(symtab->dso, addr) : NULL;
}

/* The first symbol that ends after @addr. perf only finds one that contains an address. */
struct symbol *lbr_symtab__first_past(const struct lbr_symtab *symtab, u64 addr)
{
	struct rb_node *node = symtab->dso ? dso__symbols(symtab->dso)->rb_root.rb_node : NULL;
	struct symbol *best = NULL;

	while (node) {
		struct symbol *sym = rb_entry(node, struct symbol, rb_node);

		if (sym->end > addr) {
			best = sym;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return best;
}

struct symbol *lbr_symtab__first(const struct lbr_symtab *symtab)
{
	return symtab->dso ? dso__first_symbol(symtab->dso) : NULL;
}
