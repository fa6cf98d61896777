/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF of a vmlinux or a module. Nothing here goes to the network. */
#ifndef __LBRSNAP_DEBUGINFO_H
#define __LBRSNAP_DEBUGINFO_H

#include <elfutils/libdwfl.h>
#include "../array.h"
#include "../snapshot.h"

#define LBR_MAX_INLINES 24

struct lbr_debuginfo {
	char		*path;
	char		build_id[64];
	Dwfl		*dwfl;
	Dwfl_Module	*module;
	Dwarf		*dwarf;		/* NULL if the file has been stripped */
	Dwarf_Addr	bias;
	u64		text;		/* the address of _text, in a vmlinux */
	char		*root;		/* what the compiler called the kernel tree */
	struct hashmap	files;
};

/* One function of an inline chain, and where it is at. */
struct lbr_inline {
	const char	*function;
	const char	*file;		/* relative to the kernel tree */
	int		line;
	enum lbr_returns returns;
	bool		in_header;
	Dwarf_Die	die;
};

struct lbr_debuginfo *lbr_debuginfo__open(const char *path);
void lbr_debuginfo__close(struct lbr_debuginfo *di);
struct lbr_debuginfo *lbr_debuginfo__find_kernel(const char *release, const char *build_id);
struct lbr_debuginfo *lbr_debuginfo__find_module(const char *release, const char *name,
						 const char *build_id, const char *vmlinux);

const char *lbr_debuginfo__root(struct lbr_debuginfo *di);
u64 lbr_debuginfo__symbol(struct lbr_debuginfo *di, const char *name, u32 size);
int lbr_debuginfo__inlines(struct lbr_debuginfo *di, u64 addr, struct lbr_inline *chain);
int lbr_debuginfo__next_line(struct lbr_debuginfo *di, const struct lbr_inline *after);
bool lbr_inline__calls(const struct lbr_inline *func, const char *name);

typedef int (*lbr_name_fn)(const char *function, void *arg);
typedef int (*lbr_entry_fn)(const char *function, u64 entry, void *arg);
int lbr_debuginfo__for_file(struct lbr_debuginfo *di, const char *glob, lbr_entry_fn fn, void *arg);
int lbr_debuginfo__for_inliner(struct lbr_debuginfo *di, const char *name, lbr_name_fn fn,
			       void *arg);

bool lbr_module_name__equal(const char *a, const char *b, size_t len);

#endif /* __LBRSNAP_DEBUGINFO_H */
