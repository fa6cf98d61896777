// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the jump tables of a function's switch statements. A table has no stored length. As in
 * objtool, it ends where the function's next table begins, or at the first entry that points out
 * of the function. A table that cannot be read gets no cases, and the graph then lets its jump
 * lead to any basic block.
 */
#include <errno.h>
#include "lbrsnap/util/array.h"
#include "jump_tables.h"

/* A switch with more labels than this is rare, and all of a function's must fit in one note. */
#define MAX_ENTRIES 1024

struct jump_table {
	u32	jump;		/* the offset in the function of the jump that uses it */
	u64	addr;
};

struct table_scan {
	const struct lbr_func		*func;
	const struct lbr_table_reader	*reader;
	LBR_ARRAY(struct jump_table)	tables;
	LBR_ARRAY(struct lbr_special)	specials;
};

static int find_tables(struct table_scan *scan)
{
	const struct lbr_func *func = scan->func;
	struct lbr_decoded insn = {};

	for (u32 at = 0; at < func->size; at += insn.len) {
		struct jump_table table = { .jump = at };
		int before_len = insn.len;

		insn = lbr_x86__decode(func->bytes + at, func->size - at, func->start + at,
				       before_len);
		if (insn.flow == LBR_FLOW_TABLE)
			table.addr = lbr_x86__jump_table(func->bytes + at, insn.len, before_len);
		if (table.addr && lbr_array__push(&scan->tables, table))
			return -ENOMEM;
	}
	return 0;
}

static bool begins_table(const struct table_scan *scan, u64 addr)
{
	lbr_array__for_each(&scan->tables, table) {
		if (table->addr == addr)
			return true;
	}
	return false;
}

static int add_case(struct table_scan *scan, size_t first, u32 jump, u64 target)
{
	const struct lbr_special special = { jump, LBR_SPECIAL_CASE, target };

	for (size_t i = first; i < scan->specials.nr; i++) {
		if (scan->specials.at[i].target == target)
			return 0;
	}
	return lbr_array__push(&scan->specials, special);
}

static int read_table(struct table_scan *scan, const struct jump_table *table)
{
	const struct lbr_table_reader *reader = scan->reader;
	size_t first = scan->specials.nr;

	for (int i = 0; i < MAX_ENTRIES; i++) {
		u64 at = table->addr + i * sizeof(u64), target;

		if (i && begins_table(scan, at))
			return 0;
		if (reader->read(reader->arg, at, &target))
			break;
		/* gcc points the labels that cannot be reached at the function's end. */
		if (target == scan->func->start + scan->func->size)
			continue;
		if (!reader->is_within(reader->arg, scan->func, target))
			return 0;
		if (add_case(scan, first, table->jump, target))
			return -ENOMEM;
	}
	/* Half a table would hide the other cases. */
	scan->specials.nr = first;
	return 0;
}

/* Append an LBR_SPECIAL_CASE to @func's specials for each distinct target of each of its tables. */
int lbr_func__add_cases(struct lbr_func *func, const struct lbr_table_reader *reader)
{
	struct table_scan scan = { .func = func, .reader = reader };
	int err = find_tables(&scan);

	for (u32 i = 0; !err && scan.tables.nr && i < func->nr_specials; i++)
		err = lbr_array__push(&scan.specials, func->specials[i]);
	for (size_t i = 0; !err && i < scan.tables.nr; i++)
		err = read_table(&scan, &scan.tables.at[i]);
	if (!err && scan.specials.nr) {
		free(func->specials);
		func->specials = scan.specials.at;
		func->nr_specials = scan.specials.nr;
	} else {
		lbr_array__free(&scan.specials);
	}
	lbr_array__free(&scan.tables);
	return err;
}
