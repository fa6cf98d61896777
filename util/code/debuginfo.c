// SPDX-License-Identifier: GPL-2.0
/* Questions put to DWARF. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <dwarf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "debuginfo.h"
#include "util/dwarf-aux.h"
#include "util/string2.h"

#define for_each_child(parent, child) \
	for (int more = !dwarf_child(parent, child); more; more = !dwarf_siblingof(child, child))

static bool next_unit(struct lbr_debuginfo *di, Dwarf_Off *offset, Dwarf_Die *cu)
{
	Dwarf_Off at = *offset;
	size_t header;

	return di->dwarf && !dwarf_nextcu(di->dwarf, at, offset, &header, NULL, NULL, NULL) &&
	       dwarf_offdie(di->dwarf, at + header, cu);
}

/* The unit that was linked first is arch/x86/kernel/head*, and what precedes that is the tree. */
const char *lbr_debuginfo__root(struct lbr_debuginfo *di)
{
	Dwarf_Off offset = 0;
	Dwarf_Die cu;

	if (!di->root) {
		const char *name = next_unit(di, &offset, &cu) ? dwarf_diename(&cu) : NULL;
		const char *end = name ? strstr(name, "arch/x86/") : NULL;

		di->root = end ? strndup(name, end - name) : strdup("");
	}
	return di->root ?: "";
}

static const char *skip_prefix(const char *path, const char *prefix)
{
	if (prefix && *prefix && strstarts(path, prefix))
		path += strlen(prefix);
	while (strstarts(path, "./") || strstarts(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}

/* In a module nothing says where the tree begins, but its top folders have known names. */
static const char *from_top_folder(const char *path)
{
	static const char *const folders[] = {
		"arch/", "block/", "crypto/", "drivers/", "fs/", "include/", "io_uring/", "ipc/",
		"kernel/", "lib/", "mm/", "net/", "samples/", "security/", "sound/", "virt/",
	};

	for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
		for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
			if (strstarts(at, folders[i]))
				return at;
		}
	}
	return path;
}

/* "a/b/../c" is "a/c". */
static void drop_dots(char *path)
{
	char *found;

	while ((found = strstr(path, "/./")))
		memmove(found, found + 2, strlen(found + 2) + 1);
	while ((found = strstr(path, "/../")) && found > path) {
		char *start = memrchr(path, '/', found - path);

		start = start ? start + 1 : path;
		memmove(start, found + 4, strlen(found + 4) + 1);
	}
}

/* The result lasts as long as @di. */
static const char *in_tree(struct lbr_debuginfo *di, Dwarf_Die *cu, const char *file)
{
	const char *dir = cu_get_comp_dir(cu), *rest = file;
	char *path;

	if (!file || hashmap__find(&di->files, file, &path))
		return file ? path : NULL;
	if (dir && strstarts(rest, dir) && rest[strlen(dir)] == '/')
		rest += strlen(dir) + 1;
	rest = skip_prefix(rest, lbr_debuginfo__root(di));
	path = strdup(*rest == '/' || strstarts(rest, "debian/") ? from_top_folder(rest) : rest);
	if (!path || hashmap__add(&di->files, file, path)) {
		free(path);
		return file;
	}
	drop_dots(path);
	return path;
}

static bool find_unit(struct lbr_debuginfo *di, Dwarf_Addr addr, Dwarf_Die *cu)
{
	Dwarf_Off offset = 0;

	if (di->dwarf && dwarf_addrdie(di->dwarf, addr, cu))
		return true;
	/* clang leaves out the table that dwarf_addrdie() uses. */
	while (next_unit(di, &offset, cu)) {
		if (dwarf_haspc(cu, addr) > 0)
			return true;
	}
	return false;
}

/* Of several functions with that name, the one nearest to @size. 0 if there is none. */
u64 lbr_debuginfo__symbol(struct lbr_debuginfo *di, const char *name, u32 size)
{
	u64 best = 0, distance = ~0ULL;

	for (int i = dwfl_module_getsymtab(di->module) - 1; i > 0; i--) {
		GElf_Addr addr;
		GElf_Sym sym;
		const char *found =
			dwfl_module_getsym_info(di->module, i, &sym, &addr, NULL, NULL, NULL);

		if (found && !strcmp(found, name) && (u32)(size - sym.st_size) < distance) {
			distance = (u32)(size - sym.st_size);
			best = addr;
		}
	}
	return best;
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
		if (tag == DW_TAG_lexical_block && depth < 64 &&
		    find_inner(&child, addr, found, depth + 1))
			return true;
	}
	return false;
}

/* Fill in up to LBR_MAX_INLINES, outermost first, and return how many. */
int lbr_debuginfo__inlines(struct lbr_debuginfo *di, u64 addr, struct lbr_inline *chain)
{
	Dwarf_Die cu, scope;
	Dwarf_Line *row;
	int nr = 0;

	addr -= di->bias;
	if (!find_unit(di, addr, &cu))
		return 0;
	row = dwarf_getsrc_die(&cu, addr);
	if (!row)
		return 0;

	for (scope = cu; nr < LBR_MAX_INLINES && find_inner(&scope, addr, &scope, 0); nr++) {
		const char *declared = die_get_decl_file(&scope);

		if (nr) {
			chain[nr - 1].file = in_tree(di, &cu, die_get_call_file(&scope));
			chain[nr - 1].line = die_get_call_lineno(&scope);
		}
		chain[nr] = (struct lbr_inline){
			.function = dwarf_diename(&scope),
			.returns = returns_of(&scope),
			.die = scope,
			.in_header = declared && strglobmatch(declared, "*.h"),
		};
	}
	/* Assembly has lines, but no functions. */
	if (!nr)
		chain[nr++] = (struct lbr_inline){ .die = cu };
	chain[nr - 1].file = in_tree(di, &cu, dwarf_linesrc(row, NULL, NULL));
	/* A .cold part may begin without a row, and the one before is another function's. */
	if (!dwarf_lineaddr(row, &addr) && dwarf_haspc(&chain[0].die, addr))
		dwarf_lineno(row, &chain[nr - 1].line);
	return nr;
}

/* The nearest later line of the same file that begins a statement, or 0. */
int lbr_debuginfo__next_line(struct lbr_debuginfo *di, const struct lbr_inline *after)
{
	Dwarf_Die die = after->die, cu;
	int best = INT_MAX;
	Dwarf_Lines *rows;
	size_t nr;

	if (!after->file || !dwarf_diecu(&die, &cu, NULL, NULL) ||
	    dwarf_getsrclines(&cu, &rows, &nr))
		return 0;
	for (size_t i = 0; i < nr; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		const char *file;
		bool begins;
		int line;

		if (dwarf_lineno(row, &line) || line <= after->line || line >= best ||
		    dwarf_linebeginstatement(row, &begins) || !begins)
			continue;
		file = in_tree(di, &cu, dwarf_linesrc(row, NULL, NULL));
		if (file && !strcmp(file, after->file))
			best = line;
	}
	return best == INT_MAX ? 0 : best;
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

/* Call @fn for each function compiled from a file that matches, until it is not 0. */
int lbr_debuginfo__for_file(struct lbr_debuginfo *di, const char *glob, lbr_entry_fn fn, void *arg)
{
	Dwarf_Off offset = 0;
	Dwarf_Die cu, die;
	int err = 0;

	while (!err && next_unit(di, &offset, &cu)) {
		const char *file = in_tree(di, &cu, dwarf_diename(&cu)), *slash;

		slash = file && !strchr(glob, '/') ? strrchr(file, '/') : NULL;
		if (!file || !strglobmatch(slash ? slash + 1 : file, glob))
			continue;
		for_each_child(&cu, &die) {
			Dwarf_Addr entry;

			if (!err && has_code(&die) && !die_entrypc(&die, &entry))
				err = fn(dwarf_diename(&die), entry + di->bias, arg);
		}
	}
	return err;
}

/* Reading every unit takes seconds, which a name that is nowhere in the file need not cost. */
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

/* Call @fn for each function that @name is inlined into, until it is not 0. */
int lbr_debuginfo__for_inliner(struct lbr_debuginfo *di, const char *name, lbr_name_fn fn,
			       void *arg)
{
	bool more_units = has_string(di, name);
	Dwarf_Off offset = 0;
	Dwarf_Die cu, die;
	int err = 0;

	while (!err && more_units && next_unit(di, &offset, &cu)) {
		const char *declared = NULL;

		for_each_child(&cu, &die) {
			if (dwarf_tag(&die) == DW_TAG_subprogram &&
			    dwarf_hasattr(&die, DW_AT_inline) && die_compare_name(&die, name))
				declared = die_get_decl_file(&die) ?: "";
		}
		if (!declared)
			continue;
		for_each_child(&cu, &die) {
			struct lbr_inline func = { .die = die };

			if (!err && has_code(&die) && lbr_inline__calls(&func, name))
				err = fn(dwarf_diename(&die), arg);
		}
		more_units = strglobmatch(declared, "*.h");
	}
	return err;
}
