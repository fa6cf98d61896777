// SPDX-License-Identifier: GPL-2.0
/*
 * Rank the origins, for when not all can have a hook. Each root of the search has a weight, and
 * hands a share of it to every function that it calls and whose result could be an error. So a
 * function ranks high if it is near a root, or if many roots lead to it, as they do to path lookup.
 *
 * The roots are the targets, or else the handlers of system calls. Indirect calls cannot be
 * followed, so that would miss a netlink request's handler, for one. Hence "checkers" are roots
 * too, with less weight: origins that call a helper such as _copy_from_user(), __nla_parse() or
 * capable(). A function that parses a request or tests its rights is likely to refuse it.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "origins.h"

#define ROOT_WEIGHT	1000
/* A callee's share of its caller's weight. Four calls below one root, a quarter is left. */
#define CALLEE_PERCENT	70
#define CHECKER_WEIGHT	(ROOT_WEIGHT / 3)
/* The search stops where a callee's share would be less than this. */
#define MIN_WEIGHT	(ROOT_WEIGHT / 10)
/* Only this many inner frames of a failure weigh much: many failures share the outer ones. */
#define NEAREST_CALLERS	3
#define MAX_CODE	(32 << 10)

struct ranked_func {
	const struct lbr_ksym *sym;
	u32	weight;
	size_t	last_caller;	/* index + 1, so that repeated calls from it count once */
};

struct ranking {
	struct lbr_points	*points;
	LBR_ARRAY(struct ranked_func) funcs;	/* in the order in which they were reached */
	struct hashmap		indexes;	/* address to index in @funcs, or -1 to ignore it */
	u8			code[MAX_CODE];
};

static bool is_checking_helper(const char *name)
{
	static const char *const prefixes[] = {
		"_copy_from_user", "memdup_user", "strncpy_from_user", "strndup_user", "kstrto",
		"__nla_parse", "__nla_validate", "do_trace_netlink_extack", "__fs_parse",
		"capable", "ns_capable", "file_ns_capable", "inode_owner_or_capable", "security_",
		"lock_sock_nested",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (*name == *prefixes[i] && strstarts(name, prefixes[i]))
			return true;
	}
	return false;
}

/* Read the code of @sym into r->code. Returns the number of bytes. */
static size_t read_code(struct ranking *r, const struct lbr_ksym *sym)
{
	size_t size = min_t(size_t, sym->size, sizeof(r->code));

	return lbr_kmem__read(r->points->kmem, sym->addr, r->code, size) ? 0 : size;
}

/*
 * Where a call or jump at @offset would lead, if that is outside @sym; or 0. Nothing is decoded:
 * bytes that only look like a call seldom lead to a function's start.
 */
static u64 target_at(const struct ranking *r, const struct lbr_ksym *sym, size_t offset)
{
	u64 target = lbr_x86__direct_target(r->code + offset, sym->addr + offset);

	return target >= r->points->ksyms->text && target - sym->addr >= sym->size ? target : 0;
}

/* @caller is 1 more than the caller's index in r->funcs, or 0 for a root. */
static int add_weight(struct ranking *r, u64 addr, u32 weight, size_t caller)
{
	struct lbr_origin ignored;
	long index;

	if (!hashmap__find(&r->indexes, addr, &index)) {
		const struct lbr_ksym *sym = lbr_ksyms__find(r->points->ksyms, addr);
		const struct ranked_func func = { .sym = sym };

		if (!sym || sym->addr != addr)
			return 0;
		index = r->funcs.nr;
		if (caller && (!lbr_origin__describe(&ignored, r->points, sym) ||
			       lbr_is_too_hot_to_probe(lbr_ksym__name(sym))))
			index = -1;
		else if (lbr_array__push(&r->funcs, func))
			return -ENOMEM;
		if (hashmap__add(&r->indexes, addr, index))
			return -ENOMEM;
	}
	if (index >= 0 && (!caller || r->funcs.at[index].last_caller != caller)) {
		r->funcs.at[index].weight += weight;
		r->funcs.at[index].last_caller = caller;
	}
	return 0;
}

/* Breadth first, so that most of a function's weight has come in before it hands any on. */
static int spread(struct ranking *r)
{
	int err = 0;

	for (size_t i = 0; !err && i < r->funcs.nr; i++) {
		const struct lbr_ksym *sym = r->funcs.at[i].sym;
		u32 share = min_t(u32, r->funcs.at[i].weight, ROOT_WEIGHT) * CALLEE_PERCENT / 100;
		size_t size = share < MIN_WEIGHT ? 0 : read_code(r, sym);

		for (size_t at = 0; !err && at + LBR_CALL_LEN <= size; at++) {
			u64 target = target_at(r, sym, at);

			if (target)
				err = add_weight(r, target, share, i + 1);
		}
	}
	return err;
}

static int add_targets(struct ranking *r)
{
	const struct lbr_points *points = r->points;
	int err = 0;

	for (size_t i = 0; !err && points->specs.all.nr && i < points->all.nr; i++)
		err = add_weight(r, points->all.at[i]->target.addr, ROOT_WEIGHT, 0);
	lbr_ksyms__for_each(points->ksyms, sym) {
		if (!err && !points->specs.all.nr &&
		    lbr_syscall__of(lbr_ksym__name(sym)))
			err = add_weight(r, sym->addr, ROOT_WEIGHT, 0);
	}
	return err;
}

static bool calls_any(struct ranking *r, u64 addr, const struct hashmap *functions)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(r->points->ksyms, addr);
	size_t size = sym ? read_code(r, sym) : 0;

	for (size_t at = 0; at + LBR_CALL_LEN <= size; at++) {
		u64 target = target_at(r, sym, at);

		if (target && hashmap__find(functions, target, NULL))
			return true;
	}
	return false;
}

static int add_checkers(struct ranking *r, const struct lbr_origins *origins)
{
	/* With a named target, its own callees are a far better guess than the checkers. */
	u32 weight = r->points->specs.all.nr ? MIN_WEIGHT : CHECKER_WEIGHT;
	struct hashmap helpers;
	int err = 0;

	lbr_hash__init(&helpers);
	lbr_ksyms__for_each(r->points->ksyms, sym) {
		if (!err && is_checking_helper(lbr_ksym__name(sym)))
			err = hashmap__set(&helpers, sym->addr, 0, NULL, NULL);
	}
	lbr_array__for_each(&origins->all, origin) {
		if (!err && calls_any(r, origin->addr, &helpers))
			err = add_weight(r, origin->addr, weight, 0);
	}
	hashmap__clear(&helpers);
	return err;
}

static int add_planned(struct ranking *r, const struct lbr_plan *plan)
{
	int err = 0;

	for (int i = 0; !err && i < plan->callees.nr; i++)
		err = add_weight(r, plan->callees.at[i], ROOT_WEIGHT, 0);
	for (int i = 0; !err && i < plan->nearby.nr; i++)
		err = add_weight(r, plan->nearby.at[i], ROOT_WEIGHT, 0);
	for (int i = 0; !err && i < plan->callers.nr; i++)
		err = add_weight(r, plan->callers.at[i],
				 i < NEAREST_CALLERS ? ROOT_WEIGHT >> i : MIN_WEIGHT, 0);
	return err;
}

/*
 * Without @plan, set each origin's weight. With the @plan for a rerun, set its nearness instead:
 * the same measure, with the functions around the failure as the roots.
 */
int lbr_origins__rank(struct lbr_origins *origins, struct lbr_points *points,
		      const struct lbr_plan *plan)
{
	struct ranking *r = zalloc(sizeof(*r));
	int err;

	if (!r)
		return -ENOMEM;
	r->points = points;
	lbr_hash__init(&r->indexes);
	err = plan ? add_planned(r, plan) : add_targets(r) ?: add_checkers(r, origins);
	if (!err)
		err = spread(r);
	lbr_array__for_each(&origins->all, origin) {
		long index = -1;

		hashmap__find(&r->indexes, origin->addr, &index);
		*(plan ? &origin->nearness : &origin->weight) =
			index < 0 ? 0 : r->funcs.at[index].weight;
	}
	lbr_array__free(&r->funcs);
	hashmap__clear(&r->indexes);
	free(r);
	return err;
}
