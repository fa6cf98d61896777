// SPDX-License-Identifier: GPL-2.0
/*
 * Which origins matter most, where not all can have a hook. Each root of the search has a
 * weight, and hands a share of it to every function that it calls and whose result could be an
 * error. So a function ranks high if it is near a root, or if many roots lead to it, as they do
 * to the lookup of a path.
 *
 * The roots are the targets, or the handlers of system calls. What those reach by an indirect
 * call, such as a netlink request's handler, is known by what it calls in turn: a function that
 * copies or parses what a program gave, or asks for its rights, is there to refuse it.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "origins.h"

#define WHOLE		1000
/* In percent. A function that one root leads to, four calls down, has a quarter. */
#define HANDED_ON	70
#define CHECKER_WEIGHT	(WHOLE / 3)
/* A function with less hands nothing on. */
#define LEAST_WEIGHT	(WHOLE / 10)
/* Of the calls that led to a failure, those further out are the same for many others. */
#define NEAREST_CALLERS	3
#define MOST_CODE	(32 << 10)

struct node {
	const struct lbr_ksym *sym;
	u32	weight;
	size_t	last_caller;	/* 1 more than its index: several calls from one count once */
};

struct search {
	struct lbr_points	*points;
	LBR_ARRAY(struct node)	nodes;		/* in the order in which they were reached */
	struct hashmap		indexes;	/* by address; -1 for one that returns no error */
	u8			code[MOST_CODE];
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

/* How much of its code is now in s->code. */
static size_t read_code(struct search *s, const struct lbr_ksym *sym)
{
	size_t size = min_t(size_t, sym->size, sizeof(s->code));

	return lbr_kmem__read(s->points->kmem, sym->addr, s->code, size) ? 0 : size;
}

/* Nothing is decoded. Bytes that only look like a call seldom lead to a function's start. */
static u64 target_at(const struct search *s, const struct lbr_ksym *sym, size_t offset)
{
	u64 target = lbr_x86__direct_target(s->code + offset, sym->addr + offset);

	return target >= s->points->ksyms->text && target - sym->addr >= sym->size ? target : 0;
}

static int add_weight(struct search *s, u64 addr, u32 weight, size_t caller)
{
	struct lbr_origin ignored;
	long index;

	if (!hashmap__find(&s->indexes, addr, &index)) {
		const struct lbr_ksym *sym = lbr_ksyms__find(s->points->ksyms, addr);
		const struct node node = { .sym = sym };

		if (!sym || sym->addr != addr)
			return 0;
		index = s->nodes.nr;
		if (caller && (!lbr_origin__describe(&ignored, s->points, sym) ||
			       lbr_is_too_hot_to_probe(lbr_ksyms__name(s->points->ksyms, sym))))
			index = -1;
		else if (lbr_array__push(&s->nodes, node))
			return -ENOMEM;
		if (hashmap__add(&s->indexes, addr, index))
			return -ENOMEM;
	}
	if (index >= 0 && (!caller || s->nodes.at[index].last_caller != caller)) {
		s->nodes.at[index].weight += weight;
		s->nodes.at[index].last_caller = caller;
	}
	return 0;
}

/* Breadth first, so that most of a function's weight has come in before it hands any on. */
static int spread(struct search *s)
{
	int err = 0;

	for (size_t i = 0; !err && i < s->nodes.nr; i++) {
		const struct lbr_ksym *sym = s->nodes.at[i].sym;
		u32 share = min_t(u32, s->nodes.at[i].weight, WHOLE) * HANDED_ON / 100;
		size_t size = share < LEAST_WEIGHT ? 0 : read_code(s, sym);

		for (size_t at = 0; !err && at + LBR_CALL_LEN <= size; at++) {
			u64 target = target_at(s, sym, at);

			if (target)
				err = add_weight(s, target, share, i + 1);
		}
	}
	return err;
}

static int add_targets(struct search *s)
{
	const struct lbr_points *points = s->points;
	int err = 0;

	for (size_t i = 0; !err && points->specs.all.nr && i < points->all.nr; i++)
		err = add_weight(s, points->all.at[i]->target.addr, WHOLE, 0);
	lbr_ksyms__for_each(points->ksyms, sym) {
		if (!err && !points->specs.all.nr &&
		    lbr_syscall__of(lbr_ksyms__name(points->ksyms, sym)))
			err = add_weight(s, sym->addr, WHOLE, 0);
	}
	return err;
}

static bool calls_any(struct search *s, u64 addr, const struct hashmap *functions)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(s->points->ksyms, addr);
	size_t size = sym ? read_code(s, sym) : 0;

	for (size_t at = 0; at + LBR_CALL_LEN <= size; at++) {
		u64 target = target_at(s, sym, at);

		if (target && hashmap__find(functions, target, NULL))
			return true;
	}
	return false;
}

static int add_checkers(struct search *s, const struct lbr_origins *origins)
{
	/* Below a named target, they are a far worse guess than its own callees. */
	u32 weight = s->points->specs.all.nr ? LEAST_WEIGHT : CHECKER_WEIGHT;
	struct hashmap helpers;
	int err = 0;

	lbr_hash__init(&helpers);
	lbr_ksyms__for_each(s->points->ksyms, sym) {
		if (!err && is_checking_helper(lbr_ksyms__name(s->points->ksyms, sym)))
			err = hashmap__set(&helpers, sym->addr, 0, NULL, NULL);
	}
	lbr_array__for_each(&origins->all, origin) {
		if (!err && calls_any(s, origin->addr, &helpers))
			err = add_weight(s, origin->addr, weight, 0);
	}
	hashmap__clear(&helpers);
	return err;
}

static int add_planned(struct search *s, const struct lbr_plan *plan)
{
	int err = 0;

	for (int i = 0; !err && i < plan->callees.nr; i++)
		err = add_weight(s, plan->callees.at[i], WHOLE, 0);
	for (int i = 0; !err && i < plan->nearby.nr; i++)
		err = add_weight(s, plan->nearby.at[i], WHOLE, 0);
	for (int i = 0; !err && i < plan->callers.nr; i++)
		err = add_weight(s, plan->callers.at[i],
				 i < NEAREST_CALLERS ? WHOLE >> i : LEAST_WEIGHT, 0);
	return err;
}

/* Set each origin's weight; or with @plan, how near it is to the failure that is to recur. */
int lbr_origins__rank(struct lbr_origins *origins, struct lbr_points *points,
		      const struct lbr_plan *plan)
{
	struct search *s = zalloc(sizeof(*s));
	int err;

	if (!s)
		return -ENOMEM;
	s->points = points;
	lbr_hash__init(&s->indexes);
	err = plan ? add_planned(s, plan) : add_targets(s) ?: add_checkers(s, origins);
	if (!err)
		err = spread(s);
	lbr_array__for_each(&origins->all, origin) {
		long index = -1;

		hashmap__find(&s->indexes, origin->addr, &index);
		*(plan ? &origin->nearness : &origin->weight) =
			index < 0 ? 0 : s->nodes.at[index].weight;
	}
	lbr_array__free(&s->nodes);
	hashmap__clear(&s->indexes);
	free(s);
	return err;
}
