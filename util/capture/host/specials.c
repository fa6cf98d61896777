// SPDX-License-Identifier: GPL-2.0
/*
 * A special is an instruction whose successor its bytes do not show; the word is objtool's. There
 * are three kinds:
 *
 * - A ud2 that is a WARN(), after which the kernel goes on. The bug table lists these.
 * - An access to user memory, which goes to a fixup if it faults. The exception table lists these.
 * - An indirect jump through the jump table of a switch.
 *
 * vmlinux and each module have a bug table and an exception table. They are read from the kernel's
 * memory, with BTF for the size of an entry.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/code/jump_tables.h"
#include "specials.h"
#include "types.h"

#define BUGFLAG_WARNING	1
/* vmlinux has about 15,000. A larger count means that something else was read. */
#define MAX_ENTRIES	(1 << 20)

/* How to find the bug table or the exception table. */
struct table_spec {
	enum lbr_special_kind kind;
	const char *entry;		/* the struct of an entry */
	const char *start, *stop;	/* symbols of vmlinux */
	const char *pointer, *count;	/* members of struct module */
};

static const struct table_spec table_specs[] = {
	{ LBR_SPECIAL_WARN, "bug_entry", "__start___bug_table", "__stop___bug_table",
	  "bug_table", "num_bugs" },
	{ LBR_SPECIAL_FIXUP, "exception_table_entry", "__start___ex_table", "__stop___ex_table",
	  "extable", "num_exentries" },
};

/* Find a table's @start and its @nr of entries. @module is the address of a struct module, or 0. */
static bool locate(const struct lbr_specials *s, const struct lbr_btf *btf,
		   const struct table_spec *spec, u64 module, int entry_size, u64 *start, u32 *nr)
{
	int pointer_at, count_at;

	if (!module) {
		*start = lbr_ksyms__landmark(s->ksyms, spec->start, 0);
		*nr = (lbr_ksyms__landmark(s->ksyms, spec->stop, 0) - *start) / entry_size;
		return *start;
	}
	pointer_at = lbr_btf__offset_of(btf, "module", spec->pointer);
	count_at = lbr_btf__offset_of(btf, "module", spec->count);
	return pointer_at >= 0 && count_at >= 0 &&
	       !lbr_kmem__read(s->kmem, module + pointer_at, start, sizeof(*start)) &&
	       !lbr_kmem__read(s->kmem, module + count_at, nr, sizeof(*nr));
}

/*
 * An entry of either table begins with 32-bit addresses, each relative to the field that holds it.
 * Returns the absolute address in field number @field of @entry, which was read from @addr.
 */
static u64 relative(const u8 *entry, u64 addr, int field)
{
	s32 distance;

	memcpy(&distance, entry + field * sizeof(distance), sizeof(distance));
	return addr + field * sizeof(distance) + distance;
}

static bool read_table(const struct lbr_specials *s, const struct table_spec *spec,
		       struct lbr_special_table *table)
{
	const struct lbr_btf *btf = lbr_btfs__get(s->btfs, NULL);
	int size = lbr_btf__size(btf, spec->entry);
	int flags_at = lbr_btf__offset_of(btf, "bug_entry", "flags");
	bool good;
	u64 start;
	u8 *data;
	u32 nr;

	if (size <= 0 || flags_at < 0 || !locate(s, btf, spec, table->owner, size, &start, &nr) ||
	    nr > MAX_ENTRIES)
		return false;
	data = calloc(nr + 1, size);
	good = data && !lbr_kmem__read(s->kmem, start, data, (size_t)nr * size);
	for (size_t at = 0; good && at < (size_t)nr * size; at += size) {
		struct lbr_special_entry entry = {
			.addr = relative(data + at, start + at, 0), .kind = spec->kind,
		};

		if (spec->kind == LBR_SPECIAL_FIXUP)
			entry.target = relative(data + at, start + at, 1);
		else if (!(data[at + flags_at] & BUGFLAG_WARNING))
			continue;
		good = !lbr_array__push(&table->entries, entry);
	}
	free(data);
	return good;
}

static int compare_entries(const void *a, const void *b)
{
	const struct lbr_special_entry *x = a, *y = b;

	return lbr_compare(x->addr, y->addr);
}

static const struct lbr_special_table *find_table(struct lbr_specials *s, u16 module)
{
	u64 owner = module ? lbr_ksyms__landmark(s->ksyms, "__this_module", module) : 0;
	struct lbr_special_table *table;

	if (module && !owner)
		return NULL;
	lbr_array__for_each(&s->tables, known) {
		if (known->owner == owner)
			return known;
	}
	table = lbr_array__add(&s->tables);
	if (!table)
		return NULL;
	table->owner = owner;
	table->readable = read_table(s, &table_specs[0], table) &&
			  read_table(s, &table_specs[1], table);
	lbr_array__sort(&table->entries, compare_entries);
	return table;
}

/* How many entries lie before @addr. */
static size_t count_below(const struct lbr_special_table *table, u64 addr)
{
	size_t low = 0, high = table->entries.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->entries.at[middle].addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int read_case(const void *specials, u64 addr, u64 *entry)
{
	const struct lbr_specials *s = specials;

	return lbr_kmem__read(s->kmem, addr, entry, sizeof(*entry));
}

/* Does @addr belong to @func? foo() and foo.cold count as one function. */
static bool is_within(const void *specials, const struct lbr_func *func, u64 addr)
{
	const struct lbr_specials *s = specials;
	const struct lbr_ksym *sym = lbr_ksyms__find(s->ksyms, addr);
	const char *name = sym ? lbr_ksym__name(sym) : "";
	size_t len = strcspn(name, ".");

	if (lbr_func__has(func, addr))
		return true;
	return (lbr_func__is_cold(func) || strstr(name, ".cold")) &&
	       len == strcspn(func->name, ".") && !strncmp(name, func->name, len);
}

/* Set @func->specials. If the tables cannot be read, @func->specials_known stays false. */
void lbr_specials__attach(struct lbr_specials *s, struct lbr_func *func, u16 module)
{
	const struct lbr_special_table *table = find_table(s, module);
	const struct lbr_table_reader reader = { read_case, is_within, s };
	size_t first, nr;

	if (!table || !table->readable)
		return;
	first = count_below(table, func->start);
	nr = count_below(table, func->start + func->size) - first;
	func->specials = nr ? calloc(nr, sizeof(*func->specials)) : NULL;
	if (nr && !func->specials)
		return;
	for (size_t i = 0; i < nr; i++) {
		const struct lbr_special_entry *entry = &table->entries.at[first + i];

		func->specials[i] = (struct lbr_special){
			.offset = entry->addr - func->start,
			.kind = entry->kind,
			.target = entry->target,
		};
	}
	func->nr_specials = nr;
	func->specials_known = !lbr_func__add_cases(func, &reader);
}

/* @s stays usable, so this also serves to drop the tables when a module is unloaded. */
void lbr_specials__exit(struct lbr_specials *s)
{
	lbr_array__for_each(&s->tables, table)
		lbr_array__free(&table->entries);
	lbr_array__free(&s->tables);
}
