/* SPDX-License-Identifier: GPL-2.0 */
/* Finding and opening the file that has the DWARF of a vmlinux or a module. */
#ifndef __LBRSNAP_DEBUGFILE_H
#define __LBRSNAP_DEBUGFILE_H

#include <elfutils/libdwfl.h>
#include "lbrsnap/util/array.h"

/* For lbr_debuginfo__symbol(): take the last symbol with the name, which is the global if any. */
#define LBR_ANY_SIZE	(~0U)

struct lbr_debuginfo {
	char		*path;
	char		build_id[64];
	Dwfl		*dwfl;
	Dwfl_Module	*module;
	Dwarf		*dwarf;		/* NULL if the file has been stripped */
	Dwarf_Addr	bias;		/* added to an address in DWARF, gives libdwfl's */
	u64		text;		/* the address of _text, in a vmlinux */
	char		*root;		/* see lbr_debuginfo__root() */
	struct hashmap	files;		/* the results of lbr_debuginfo__in_tree() */
};

struct lbr_debuginfo *lbr_debuginfo__open(const char *path);
struct lbr_debuginfo *lbr_debuginfo__open_matching(const char *path, const char *build_id);
void lbr_debuginfo__close(struct lbr_debuginfo *di);
u64 lbr_debuginfo__symbol(struct lbr_debuginfo *di, const char *name, u32 size);
void lbr_debuginfo__index_units(struct lbr_debuginfo *di);
bool lbr_debuginfo__next_unit(struct lbr_debuginfo *di, Dwarf_Off *offset, Dwarf_Die *cu);

/* In find_debugfile.c */
struct lbr_debuginfo *lbr_debuginfo__find_kernel(const char *symfs, const char *release,
						 const char *build_id);
struct lbr_debuginfo *lbr_debuginfo__find_module(const char *symfs, const char *release,
						 const char *name, const char *build_id,
						 const char *vmlinux);
bool lbr_release__is_valid(const char *release);

/* In paths.c */
const char *lbr_debuginfo__root(struct lbr_debuginfo *di);
bool lbr_debuginfo__built_in(struct lbr_debuginfo *di, char *dir);
const char *lbr_debuginfo__in_tree(struct lbr_debuginfo *di, Dwarf_Die *cu, const char *file);
const char *lbr_debuginfo__compiled_as(const struct lbr_debuginfo *di, const char *in_tree);

#endif /* __LBRSNAP_DEBUGFILE_H */
