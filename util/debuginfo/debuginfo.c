// SPDX-License-Identifier: GPL-2.0
/*
 * Looks things up in DWARF: the function and the inlined frames at an address, the functions
 * of a file, and those that a function is inlined into. DWARF is a tree of entries (DIEs) for
 * each compilation unit. To find the frames, the tree is walked down from the unit, into
 * whichever child holds the address.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <dwarf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "debuginfo.h"
#include "util/dwarf-aux.h"
#include "util/string2.h"

/* Only damaged DWARF nests blocks this deep. What lies below is not searched. */
#define MAX_BLOCK_DEPTH 64

#define for_each_child(parent, child) \
	for (int more = !dwarf_child(parent, child); more; more = !dwarf_siblingof(child, child))

static bool find_unit(struct lbr_debuginfo *di, Dwarf_Addr addr, Dwarf_Die *cu)
{
	Dwarf_Off offset = 0;

	if (di->dwarf && dwarf_addrdie(di->dwarf, addr, cu))
		return true;
	/* clang emits no .debug_aranges, which dwarf_addrdie() needs. */
	while (lbr_debuginfo__next_unit(di, &offset, cu)) {
		if (dwarf_haspc(cu, addr) > 0)
			return true;
	}
	return false;
}

static enum lbr_returns returns_of(Dwarf_Die *func)
{
	Dwarf_Attribute attr;
	Dwarf_Word encoding;
	Dwarf_Die type;

	if (!die_get_real_type(func, &type))
		return LBR_RETURNS_VOID;
	if (dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_structure_type)
		return LBR_RETURNS_POINTER;
	if (!dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attr), &encoding) &&
	    encoding == DW_ATE_boolean)
		return LBR_RETURNS_BOOL;
	return die_is_signed_type(&type) ? LBR_RETURNS_INT : LBR_RETURNS_LONG;
}

/* Rust keeps its functions in namespaces, and its methods in the types within those. */
static bool holds_functions(Dwarf_Die *die, Dwarf_Die *parent)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_namespace:
		return true;
	case DW_TAG_structure_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_union_type:
		return dwarf_tag(parent) == DW_TAG_namespace;
	default:
		return false;
	}
}

/* Call @fn for each function in @scope, declared or defined, until it returns other than 0. */
static int visit_functions(Dwarf_Die *scope, int (*fn)(Dwarf_Die *func, void *arg), void *arg,
			   int depth)
{
	Dwarf_Die child;

	for_each_child(scope, &child) {
		int ret = 0;

		if (dwarf_tag(&child) == DW_TAG_subprogram)
			ret = fn(&child, arg);
		else if (depth < MAX_BLOCK_DEPTH && holds_functions(&child, scope))
			ret = visit_functions(&child, fn, arg, depth + 1);
		if (ret)
			return ret;
	}
	return 0;
}

/* The function or inlined copy directly within @scope that holds @addr. */
static bool find_inner(Dwarf_Die *scope, Dwarf_Addr addr, Dwarf_Die *found, int depth)
{
	Dwarf_Die child;

	for_each_child(scope, &child) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    dwarf_haspc(&child, addr) > 0) {
			*found = child;
			return true;
		}
		if ((tag == DW_TAG_lexical_block || holds_functions(&child, scope)) &&
		    depth < MAX_BLOCK_DEPTH && find_inner(&child, addr, found, depth + 1))
			return true;
	}
	return false;
}

/* Row @i of the whole table. A row that only ends a sequence has the line 0. */
struct lbr_line_row lbr_line_rows__get(const struct lbr_line_rows *rows, size_t i)
{
	Dwarf_Line *line = dwarf_onesrcline(rows->table, i);
	struct lbr_line_row row = { .file = dwarf_linesrc(line, NULL, NULL) };
	bool ends = false;

	dwarf_lineaddr(line, &row.addr);
	dwarf_lineendsequence(line, &ends);
	if (ends || !row.file)
		return row;
	dwarf_lineno(line, &row.line);
	dwarf_linecol(line, &row.column);
	dwarf_linebeginstatement(line, &row.begins);
	return row;
}

/* The file of @row, relative to the kernel tree. */
const char *lbr_line_rows__file(const struct lbr_line_rows *rows, const struct lbr_line_row *row)
{
	Dwarf_Die unit = rows->unit;

	return lbr_debuginfo__in_tree(rows->di, &unit, row->file);
}

/* The smallest column that the unit has code for on lines @first to @last of @file, or INT_MAX. */
int lbr_line_rows__least_column(const struct lbr_line_rows *rows, const char *file, int first,
				int last)
{
	int least = INT_MAX;

	for (size_t i = 0; i < rows->size; i++) {
		struct lbr_line_row row = {};

		/* A unit has tens of thousands of rows, so do not read the rest of each. */
		dwarf_lineno(dwarf_onesrcline(rows->table, i), &row.line);
		if (first > 0 && (row.line < first || row.line > last))
			continue;
		row = lbr_line_rows__get(rows, i);
		if (row.line >= first && row.line <= last && row.column < least &&
		    !strcmp(lbr_line_rows__file(rows, &row), file))
			least = row.column;
	}
	return least;
}

/*
 * Set @rows->first and @rows->end to the rows at exactly @addr. There may be none; the row that
 * covers @addr is always the one before @rows->end. False if there is no such row.
 */
static bool find_rows(struct lbr_line_rows *rows, u64 addr)
{
	size_t high;

	if (dwarf_getsrclines(&rows->unit, &rows->table, &rows->size))
		return false;
	for (high = rows->size; rows->end < high;) {
		size_t middle = (rows->end + high) / 2;

		if (lbr_line_rows__get(rows, middle).addr <= addr)
			rows->end = middle + 1;
		else
			high = middle;
	}
	rows->first = rows->end;
	while (rows->first && lbr_line_rows__get(rows, rows->first - 1).addr == addr)
		rows->first--;
	return rows->end;
}

/* The value of the attribute @name, or 0. */
static int int_attr(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attr), &number) || number > INT_MAX)
		return 0;
	return number;
}

/* The line on which the definition of @func has its name. */
int lbr_inline__first_line(const struct lbr_inline *func)
{
	Dwarf_Die die = func->die;

	return int_attr(&die, DW_AT_decl_line);
}

/*
 * gcc may split foo() into foo() and foo.part.0(), and then inline the second back into the first.
 * DWARF shows that as foo() calling itself from the line of its name, and it is no real call.
 */
static bool is_split_part_of(Dwarf_Die *scope, const struct lbr_inline *outer)
{
	const char *name = dwarf_diename(scope);

	return name && outer->function && !strcmp(name, outer->function) &&
	       int_attr(scope, DW_AT_call_line) == lbr_inline__first_line(outer);
}

/* Append @scope to the @nr frames in @chain, and set its caller's line. Returns the new count. */
static int add_scope(const struct lbr_line_rows *rows, Dwarf_Die *scope, struct lbr_inline *chain,
		     int nr)
{
	const char *declared = die_get_decl_file(scope);
	Dwarf_Die unit = rows->unit;

	if (nr && is_split_part_of(scope, &chain[nr - 1]))
		return nr;
	if (nr) {
		chain[nr - 1].file =
			lbr_debuginfo__in_tree(rows->di, &unit, die_get_call_file(scope));
		chain[nr - 1].line = int_attr(scope, DW_AT_call_line);
		chain[nr - 1].column = int_attr(scope, DW_AT_call_column);
	}
	chain[nr] = (struct lbr_inline){
		.function = dwarf_diename(scope),
		.returns = returns_of(scope),
		.die = *scope,
		.in_header = declared && strglobmatch(declared, "*.h"),
	};
	return nr + 1;
}

/*
 * Fill @chain with the inline frames at @addr, outermost first, and @rows with the line table's
 * rows there. Returns the number of frames: at most LBR_MAX_INLINES, and 0 if DWARF lacks @addr.
 *
 * @last_function caches the function of the previous call. Searching the unit each time would make
 * this function four times slower. Zero it at first, and whenever @di changes.
 */
int lbr_debuginfo__inlines(struct lbr_debuginfo *di, u64 addr, Dwarf_Die *last_function,
			   struct lbr_inline *chain, struct lbr_line_rows *rows)
{
	struct lbr_line_row row;
	Dwarf_Die scope;
	bool more;
	int nr = 0;

	addr -= di->bias;
	*rows = (struct lbr_line_rows){ .di = di };
	if (!find_unit(di, addr, &rows->unit) || !find_rows(rows, addr))
		return 0;

	more = (last_function->addr && dwarf_haspc(last_function, addr) > 0) ||
	       find_inner(&rows->unit, addr, last_function, 0);
	for (scope = *last_function; more && nr < LBR_MAX_INLINES;
	     more = find_inner(&scope, addr, &scope, 0))
		nr = add_scope(rows, &scope, chain, nr);
	/* Assembly has lines, but no functions. */
	if (!nr)
		chain[nr++] = (struct lbr_inline){ .die = rows->unit };
	row = lbr_line_rows__get(rows, rows->end - 1);
	chain[nr - 1].file = lbr_line_rows__file(rows, &row);
	/* A .cold part may begin without a row. The row before it belongs to another function. */
	if (dwarf_haspc(&chain[0].die, row.addr)) {
		chain[nr - 1].line = row.line;
		chain[nr - 1].column = row.column;
	}
	return nr;
}

/* The register that holds @variable at @pc, as DWARF numbers them; or -1. */
static int register_of(Dwarf_Die *variable, u64 pc)
{
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(variable, DW_AT_location, &attr) ||
	    dwarf_getlocation_addr(&attr, pc, &ops, &nr, 1) != 1 || nr != 1)
		return -1;
	return ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31 ? ops->atom - DW_OP_reg0 : -1;
}

static void visit_registers(Dwarf_Die *scope, u64 pc, lbr_register_fn fn, void *arg, int depth)
{
	Dwarf_Die child;

	for_each_child(scope, &child) {
		int tag = dwarf_tag(&child), reg = -1;

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			reg = register_of(&child, pc);
		else if (tag == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			visit_registers(&child, pc, fn, arg, depth + 1);
		if (reg >= 0 && dwarf_diename(&child))
			fn(dwarf_diename(&child), reg, arg);
	}
}

/* Call @fn for each variable of @func that is in a register at @pc. */
void lbr_inline__for_registers(const struct lbr_inline *func, u64 pc, lbr_register_fn fn, void *arg)
{
	Dwarf_Die die = func->die;

	visit_registers(&die, pc, fn, arg, 0);
}

static int match_declaration(Dwarf_Die *die, void *line)
{
	if (dwarf_tag(die) == DW_TAG_variable && int_attr(die, DW_AT_decl_line) == *(int *)line)
		return DIE_FIND_CB_END;
	return dwarf_tag(die) == DW_TAG_lexical_block ? DIE_FIND_CB_CONTINUE : DIE_FIND_CB_SIBLING;
}

/*
 * Does @func declare a variable on @line? Look in the function's abstract instance if it has one,
 * since that also lists the variables that were optimized out.
 */
bool lbr_inline__declares(const struct lbr_inline *func, int line)
{
	Dwarf_Die die = func->die, abstract, found;
	Dwarf_Attribute attr;

	if (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attr), &abstract))
		die = abstract;
	return die_find_child(&die, match_declaration, &line, &found);
}

bool lbr_inline__is_by_gcc(const struct lbr_inline *func)
{
	Dwarf_Die die = func->die, unit;
	const char *producer = NULL;
	Dwarf_Attribute attr;

	if (die.addr && dwarf_diecu(&die, &unit, NULL, NULL))
		producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attr));
	return producer && strstarts(producer, "GNU");
}

static int match_inlined(Dwarf_Die *die, void *name)
{
	return dwarf_tag(die) == DW_TAG_inlined_subroutine && die_compare_name(die, name) ?
	       DIE_FIND_CB_END : DIE_FIND_CB_CONTINUE;
}

/* Is there an inlined copy of @name anywhere within @func? */
bool lbr_inline__calls(const struct lbr_inline *func, const char *name)
{
	Dwarf_Die die = func->die, found;

	return die_find_child(&die, match_inlined, (void *)name, &found);
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram && dwarf_diename(die) &&
	       (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges));
}

struct file_search {
	struct lbr_debuginfo	*di;
	lbr_entry_fn		fn;
	void			*arg;
};

static int report_entry(Dwarf_Die *func, void *arg)
{
	const struct file_search *search = arg;
	Dwarf_Addr entry;

	if (!has_code(func) || die_entrypc(func, &entry))
		return 0;
	return search->fn(dwarf_diename(func), entry + search->di->bias, search->arg);
}

/*
 * Call @fn for each function of the units whose file matches @glob, until it returns other than 0.
 * A glob without a '/' is matched against the last part of the path.
 */
int lbr_debuginfo__for_file(struct lbr_debuginfo *di, const char *glob, lbr_entry_fn fn, void *arg)
{
	struct file_search search = { di, fn, arg };
	Dwarf_Off offset = 0;
	Dwarf_Die cu;
	int err = 0;

	while (!err && lbr_debuginfo__next_unit(di, &offset, &cu)) {
		const char *file = lbr_debuginfo__in_tree(di, &cu, dwarf_diename(&cu));
		char path[PATH_MAX], *suffix;

		if (!file)
			continue;
		/* rustc names a unit after its crate's first file, as in "lib.rs/@/kernel.1a2b". */
		scnprintf(path, sizeof(path), "%s", file);
		suffix = strstr(path, "/@/");
		if (suffix)
			*suffix = '\0';
		if (strglobmatch(strchr(glob, '/') ? path : basename(path), glob))
			err = visit_functions(&cu, report_entry, &search, 0);
	}
	return err;
}

/*
 * Is @name in .debug_str? Reading every unit takes seconds, and this spares a mistyped name that
 * wait. The linker may store a string as the tail of a longer one.
 */
static bool has_string(struct lbr_debuginfo *di, const char *name)
{
	const char *string;
	size_t len;

	for (Dwarf_Off at = 0; di->dwarf && (string = dwarf_getstring(di->dwarf, at, &len));
	     at += len + 1) {
		if (len >= strlen(name) && !strcmp(string + len - strlen(name), name))
			return true;
	}
	return false;
}

struct inliner_search {
	const char	*name;
	const char	*declared_in;	/* the file, if this unit has an inline function so named */
	lbr_name_fn	fn;
	void		*arg;
};

static int find_declaration(Dwarf_Die *func, void *arg)
{
	struct inliner_search *search = arg;

	if (dwarf_hasattr(func, DW_AT_inline) && die_compare_name(func, search->name))
		search->declared_in = die_get_decl_file(func) ?: "";
	return 0;
}

static int report_inliner(Dwarf_Die *die, void *arg)
{
	const struct inliner_search *search = arg;
	struct lbr_inline func = { .die = *die };

	if (!has_code(die) || !lbr_inline__calls(&func, search->name))
		return 0;
	return search->fn(dwarf_diename(die), search->arg);
}

/* Call @fn for each function that @name is inlined into, until it returns other than 0. */
int lbr_debuginfo__for_inliner(struct lbr_debuginfo *di, const char *name, lbr_name_fn fn,
			       void *arg)
{
	bool more_units = has_string(di, name);
	Dwarf_Off offset = 0;
	Dwarf_Die cu;
	int err = 0;

	while (!err && more_units && lbr_debuginfo__next_unit(di, &offset, &cu)) {
		struct inliner_search search = { .name = name, .fn = fn, .arg = arg };

		visit_functions(&cu, find_declaration, &search, 0);
		if (!search.declared_in)
			continue;
		err = visit_functions(&cu, report_inliner, &search, 0);
		/* Only a function from a header can be inlined in other units too. */
		more_units = strglobmatch(search.declared_in, "*.h");
	}
	return err;
}
