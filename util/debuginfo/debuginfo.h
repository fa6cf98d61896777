/* SPDX-License-Identifier: GPL-2.0 */
/* Lookups in the DWARF of a vmlinux or a module: inline frames, lines and variables. */
#ifndef __LBRSNAP_DEBUGINFO_H
#define __LBRSNAP_DEBUGINFO_H

#include "lbrsnap/util/snapshot.h"
#include "debugfile.h"

/* The kernel's atomics nest about 12 deep. Of a longer chain, the innermost part is left out. */
#define LBR_MAX_INLINES 24

/* One inline frame: a function, and the position in it of the address or of the next call. */
struct lbr_inline {
	const char	*function;
	const char	*file;		/* relative to the kernel tree */
	int		line;
	int		column;		/* from 1, or 0 if it is not known */
	enum lbr_returns returns;
	bool		in_header;	/* the function is defined in a .h file */
	Dwarf_Die	die;
};

/* One row of a line table. */
struct lbr_line_row {
	u64		addr;
	const char	*file;		/* as the compiler wrote it; see lbr_line_rows__file() */
	int		line, column;
	bool		begins;		/* DWARF's is_stmt: a statement begins here */
};

/*
 * A unit's line table of @size rows, and the range [@first, @end) of those at one address. An
 * address has several rows (DWARF's views) when statements before it left no code.
 */
struct lbr_line_rows {
	struct lbr_debuginfo *di;
	Dwarf_Die	unit;
	Dwarf_Lines	*table;
	size_t		size, first, end;
};

int lbr_debuginfo__inlines(struct lbr_debuginfo *di, u64 addr, Dwarf_Die *last_function,
			   struct lbr_inline *chain, struct lbr_line_rows *rows);
struct lbr_line_row lbr_line_rows__get(const struct lbr_line_rows *rows, size_t i);
const char *lbr_line_rows__file(const struct lbr_line_rows *rows, const struct lbr_line_row *row);
int lbr_line_rows__least_column(const struct lbr_line_rows *rows, const char *file, int first,
				int last);

typedef void (*lbr_register_fn)(const char *variable, int dwarf_reg, void *arg);
void lbr_inline__for_registers(const struct lbr_inline *func, u64 pc, lbr_register_fn fn,
			       void *arg);
bool lbr_inline__declares(const struct lbr_inline *func, int line);
bool lbr_inline__is_by_gcc(const struct lbr_inline *func);
bool lbr_inline__calls(const struct lbr_inline *func, const char *name);
int lbr_inline__first_line(const struct lbr_inline *func);

typedef int (*lbr_name_fn)(const char *function, void *arg);
typedef int (*lbr_entry_fn)(const char *function, u64 entry, void *arg);
int lbr_debuginfo__for_file(struct lbr_debuginfo *di, const char *glob, lbr_entry_fn fn, void *arg);
int lbr_debuginfo__for_inliner(struct lbr_debuginfo *di, const char *name, lbr_name_fn fn,
			       void *arg);

#endif /* __LBRSNAP_DEBUGINFO_H */
