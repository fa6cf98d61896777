/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's functions and modules. Each function is a struct symbol of perf's. */
#ifndef __LBRSNAP_KSYMS_H
#define __LBRSNAP_KSYMS_H

#include "lbrsnap/util/arch/x86/decode.h"
#include "lbrsnap/util/arch/x86/role.h"
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/problem.h"
#include "lbrsnap/util/symtab.h"
#include "util/build-id.h"
#include "util/strbuf.h"

struct lbr_btfs;

/* The type of a symbol that came from a PERF_RECORD_KSYMBOL, and not from kallsyms. */
#define LBR_KSYM_GENERATED 'g'

/* The size of a cache of look-ups. A miss costs a walk down perf's tree. */
#define LBR_KSYM_HINTS 1024

/* What the recorder keeps with each struct symbol. */
struct lbr_ksym {
	u64	addr;
	u32	size;		/* 0 for an alias of the symbol before */
	u16	module;		/* index in modules, plus 1; 0 for vmlinux and BPF */
	u8	role;		/* enum lbr_role plus 1, or 0 until it is needed */
	char	type;		/* the letter in kallsyms */
	struct lbr_ksym *in_bucket;	/* the next, by address, in its list of lbr_ksyms.named */
};

struct lbr_module {
	char	name[64];
	char	build_id[SBUILD_ID_SIZE];
	u64	start, size;
	bool	is_live;	/* it has finished loading */
};

/* One of the few data symbols that the recorder needs. */
struct lbr_landmark {
	const char	*name;
	u64		addr;
	u16		module;
};

struct lbr_ksyms {
	struct lbr_symtab symtab;
	LBR_ARRAY(struct lbr_module) modules;
	LBR_ARRAY(struct lbr_landmark) landmarks;
	u64		text, text_end;
	struct lbr_ksym	**named;	/* lists of symbols, by the hash of their name */
	struct lbr_ksym	*hints[LBR_KSYM_HINTS];	/* where an address was found last time */
};

/* Iterate by address. Of a function's aliases, the preferred name comes first. */
#define lbr_ksyms__for_each(ksyms, sym)							\
	for (struct lbr_ksym *sym = lbr_symbol__data(lbr_symtab__first(&(ksyms)->symtab));	\
	     sym; sym = lbr_ksym__next(sym))

/* Iterate, by address, over the functions that have the name of @len characters at @name. */
#define lbr_ksyms__for_each_named(ksyms, sym, name, len)				\
	for (struct lbr_ksym *sym = lbr_ksyms__next_named(ksyms, NULL, name, len); sym;	\
	     sym = lbr_ksyms__next_named(ksyms, sym, name, len))

void lbr_module__read_build_id(struct lbr_module *module);
int lbr_ksyms__load(struct lbr_ksyms *ksyms, struct lbr_problem *problem);
int lbr_ksyms__load_by_bpf(struct lbr_ksyms *ksyms, struct lbr_btfs *btfs,
			   struct lbr_problem *problem);
void lbr_ksyms__exit(struct lbr_ksyms *ksyms);
int lbr_ksyms__read_modules(struct lbr_ksyms *ksyms);
int lbr_ksyms__read_symbols(struct lbr_ksyms *ksyms, const char *path);
u32 lbr_ksyms__room_at(const struct lbr_ksyms *ksyms, u64 addr, u32 size);
int lbr_ksyms__insert(struct lbr_ksyms *ksyms, u64 addr, u32 size, const char *name);
struct lbr_ksym *lbr_ksyms__find(const struct lbr_ksyms *ksyms, u64 addr);
struct lbr_ksym *lbr_ksyms__by_name(const struct lbr_ksyms *ksyms, const char *name);
struct lbr_ksym *lbr_ksyms__next_named(const struct lbr_ksyms *ksyms, const struct lbr_ksym *prev,
				       const char *name, size_t len);
bool lbr_ksyms__is_ambiguous(const struct lbr_ksyms *ksyms, const struct lbr_ksym *sym);
u64 lbr_ksyms__landmark(const struct lbr_ksyms *ksyms, const char *name, u16 module);
u64 lbr_ksyms__after_ftrace_site(const struct lbr_ksyms *ksyms, u64 addr,
				 const u8 code[LBR_ENTRY_LEN]);
bool lbr_ksyms__chain_has(const struct lbr_ksyms *ksyms, const u64 *chain, u32 nr,
			  const char *part);
enum lbr_role lbr_ksyms__role(const struct lbr_ksyms *ksyms, u64 addr);

static inline struct lbr_ksym *lbr_ksym__next(const struct lbr_ksym *sym)
{
	return lbr_symbol__data(lbr_symbol__next(lbr_symbol__of_data(sym)));
}

static inline const char *lbr_ksym__name(const struct lbr_ksym *sym)
{
	return lbr_symbol__of_data(sym)->name;
}

/* The module of @sym, or NULL if it is in vmlinux. */
static inline const struct lbr_module *lbr_ksyms__module(const struct lbr_ksyms *ksyms,
							 const struct lbr_ksym *sym)
{
	return sym->module ? &ksyms->modules.at[sym->module - 1] : NULL;
}

static inline const char *lbr_ksyms__module_name(const struct lbr_ksyms *ksyms,
						 const struct lbr_ksym *sym)
{
	return sym->module ? lbr_ksyms__module(ksyms, sym)->name : NULL;
}

#endif /* __LBRSNAP_KSYMS_H */
