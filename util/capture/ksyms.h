/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's functions and modules. */
#ifndef __LBRSNAP_KSYMS_H
#define __LBRSNAP_KSYMS_H

#include "../array.h"
#include "../code/role.h"
#include "../problem.h"
#include "util/build-id.h"
#include "util/strbuf.h"

/* As a type: the kernel announced it while we ran. */
#define LBR_KSYM_GENERATED 'g'

#define LBR_KSYM_HINTS 1024

struct lbr_ksym {
	u64	addr;
	u32	size;		/* 0 for a second name of the function before */
	u32	name;		/* in the table's names */
	u16	module;		/* 1 and up; 0 is vmlinux and what it generates */
	u8	role;		/* 1 more than enum lbr_role, once it has been asked for */
	char	type;
};

struct lbr_module {
	char	name[64];
	char	build_id[SBUILD_ID_SIZE];
	u64	start, size;
};

struct lbr_ksyms {
	LBR_ARRAY(struct lbr_ksym) all;		/* by address */
	LBR_ARRAY(struct lbr_module) modules;
	struct strbuf	names;
	u64		text, text_end;
	u32		hints[LBR_KSYM_HINTS];	/* where an address was found last time */
};

int lbr_ksyms__load(struct lbr_ksyms *ksyms, struct lbr_problem *problem);
void lbr_ksyms__exit(struct lbr_ksyms *ksyms);
int lbr_ksyms__read_modules(struct lbr_ksyms *ksyms);
int lbr_ksyms__insert(struct lbr_ksyms *ksyms, u64 addr, u32 size, const char *name);
struct lbr_ksym *lbr_ksyms__find(const struct lbr_ksyms *ksyms, u64 addr);
struct lbr_ksym *lbr_ksyms__by_name(const struct lbr_ksyms *ksyms, const char *name);
enum lbr_role lbr_ksyms__role(const struct lbr_ksyms *ksyms, u64 addr);

static inline const char *lbr_ksyms__name(const struct lbr_ksyms *ksyms, const struct lbr_ksym *sym)
{
	return ksyms->names.buf + sym->name;
}

/* NULL in vmlinux. */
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
