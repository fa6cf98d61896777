// SPDX-License-Identifier: GPL-2.0
#include "traced_set.h"

/* Note that the function tracer has been told to leave out @name. */
int lbr_traced_set__exclude(struct lbr_traced_set *set, const char *name)
{
	char *copy;
	int err;

	set->excluded = set->excluded ?: lbr_hash__new_strings();
	copy = set->excluded ? strdup(name) : NULL;
	if (!copy)
		return -ENOMEM;
	err = hashmap__add(set->excluded, copy, copy);
	if (err)
		free(copy);
	return err == -EEXIST ? 0 : err;
}

static bool is_excluded(const struct lbr_traced_set *set, const struct lbr_ksym *sym)
{
	for (const struct lbr_ksym *alias = sym; set->excluded && alias && alias->addr == sym->addr;
	     alias = lbr_ksym__next(alias)) {
		const char *name = lbr_ksym__name(alias);

		if (hashmap__find(set->excluded, name, NULL))
			return true;
	}
	return false;
}

/*
 * Does the function tracer record calls of @sym? A notrace function may begin with a nop just as an
 * ftrace site does. But while the tracer is on, a real site has been patched to a call, so look at
 * the live code.
 */
bool lbr_traced_set__has(const struct lbr_traced_set *set, const struct lbr_ksyms *ksyms,
			 const struct lbr_kmem *kmem, const struct lbr_ksym *sym)
{
	u8 code[LBR_ENTRY_LEN];
	u64 after;

	if (set->which < (sym->module ? LBR_TRACED_MODULES : LBR_TRACED_ALL) ||
	    sym->type == LBR_KSYM_GENERATED || is_excluded(set, sym) ||
	    lbr_kmem__read(kmem, sym->addr, code, sizeof(code)))
		return false;
	after = lbr_ksyms__after_ftrace_site(ksyms, sym->addr, code);
	return after && lbr_x86__direct_target(code + (after - LBR_CALL_LEN - sym->addr),
					       after - LBR_CALL_LEN);
}

void lbr_traced_set__exit(struct lbr_traced_set *set)
{
	if (set->excluded)
		lbr_hash__free_values(set->excluded);
	free(set->excluded);
	*set = (struct lbr_traced_set){};
}
