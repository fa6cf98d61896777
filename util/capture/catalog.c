// SPDX-License-Identifier: GPL-2.0
#include <linux/netlink.h>
#include "lbrsnap/util/recording/recording.h"
#include "catalog.h"

#define WAIT_KEY (1ULL << 63)

void lbr_catalog__init(struct lbr_catalog *c, struct lbr_points *points,
		       const struct lbr_deep *deep, struct lbr_writer *writer)
{
	*c = (struct lbr_catalog){ .points = points, .deep = deep, .writer = writer };
	lbr_hash__init(&c->stand_ins);
}

void lbr_catalog__exit(struct lbr_catalog *c)
{
	lbr_array__free(&c->by_id);
	hashmap__clear(&c->stand_ins);
}

/* Call this before the point is attached, as its program must know the id. */
int lbr_catalog__add(struct lbr_catalog *c, struct lbr_point *point)
{
	if (c->by_id.nr == LBR_MAX_TARGETS)
		return -E2BIG;
	point->target.id = c->by_id.nr;
	point->constants.id = c->by_id.nr;
	return lbr_array__push(&c->by_id, point);
}

/* Write the targets that were added since the last call. */
void lbr_catalog__write(struct lbr_catalog *c)
{
	while (c->nr_written < c->by_id.nr)
		lbr_writer__target(c->writer, &c->by_id.at[c->nr_written++]->target);
}

static struct lbr_point *of_origin(struct lbr_catalog *c, const struct lbr_point *parent, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(c->points->ksyms, addr);
	const struct lbr_origin *origin =
		sym ? lbr_origins__at(&c->deep->origins, sym->addr) : NULL;
	struct lbr_point *point;

	if (!origin)
		return NULL;
	point = lbr_points__stand_in(c->points, parent, lbr_ksym__name(sym), sym->addr);
	if (!point)
		return NULL;
	point->target.returns = origin->returns;
	point->after_site = lbr_points__after_ftrace_site(c->points, sym->addr);
	return point;
}

static struct lbr_point *make_stand_in(struct lbr_catalog *c, const struct lbr_point *parent,
				       const struct lbrsnap_raw_event *raw)
{
	const struct lbrsnap_point *constants = &parent->constants;
	const struct lbr_ksym *handler;
	struct lbr_point *point;
	u64 returns_to = 0;

	if (constants->job == LBRSNAP_JOB_ORIGIN)
		return of_origin(c, parent, raw->function);
	if (!constants->any_syscall)
		return lbr_points__of_request(c->points, parent, raw->request);
	if (constants->is_multi)
		return lbr_points__of_handler(c->points, parent, raw->function);
	handler = lbr_dispatchers__handler(&c->points->dispatchers, constants->compat,
					   raw->request, &returns_to);
	point = handler ? lbr_points__of_handler(c->points, parent, handler->addr) : NULL;
	if (point)
		point->returns_to = returns_to;
	return point;
}

/*
 * The target of @raw, which is added on first sight. If it cannot be named, or the ids have run
 * out, the result is the attached point itself.
 */
struct lbr_point *lbr_catalog__identify(struct lbr_catalog *c, const struct lbrsnap_raw_event *raw)
{
	struct lbr_point *parent = c->by_id.at[raw->id], *point;
	const struct lbrsnap_point *constants = &parent->constants;
	u64 key;

	if (!constants->any_syscall && !constants->is_multi &&
	    !lbrsnap_jobs[constants->job].by_request)
		return parent;
	if (constants->is_multi && constants->job == LBRSNAP_JOB_TARGET && !constants->any_syscall)
		return hashmap__find(&c->points->by_addr, raw->function, &point) ?
		       point : parent;

	/* Kernel text lies within 2 GiB, so the low half of an address is enough. */
	key = constants->is_multi ? (u32)raw->function : (u32)raw->request;
	key |= (u64)raw->id << 32;
	if (hashmap__find(&c->stand_ins, key, &point))
		return point;
	point = c->by_id.nr < LBR_MAX_TARGETS ? make_stand_in(c, parent, raw) : NULL;
	if (!point || lbr_catalog__add(c, point))
		return parent;
	lbr_catalog__write(c);
	hashmap__add(&c->stand_ins, key, point);
	return point;
}

/* The point that sees all system calls of that width, or NULL. */
static struct lbr_point *of_all_syscalls(const struct lbr_catalog *c, bool compat)
{
	lbr_array__for_each(&c->by_id, point) {
		if ((*point)->constants.any_syscall && (*point)->constants.compat == compat)
			return *point;
	}
	return NULL;
}

static struct lbr_point *make_wait(struct lbr_catalog *c, const struct lbr_point *call,
				   const struct lbrsnap_raw_event *raw, bool is_asleep)
{
	const struct lbr_ksym *handler = NULL;
	struct lbr_point *point;

	if (is_asleep && raw->request >= 0)
		handler = lbr_dispatchers__handler(&c->points->dispatchers, call->constants.compat,
						   raw->request, NULL);
	if (handler)
		point = lbr_points__of_handler(c->points, call, handler->addr);
	else if (is_asleep)
		point = lbr_points__stand_in(c->points, call, "schedule", 0);
	else
		point = lbr_points__stand_in(c->points, call, call->target.name, call->target.addr);
	if (!point)
		return NULL;
	if (is_asleep && !handler)
		point->sig.nr_params = 0;
	point->target.channel = LBR_CHANNEL_WAIT;
	point->target.hook = LBR_HOOK_ENTRY;
	point->constants.use_probes = false;
	point->constants.has_retval = false;
	point->after_site = 0;
	return point;
}

/*
 * The target for a wait. Waits in a system call are a target apart from its failures. A task that
 * @is_asleep has only the number of its system call to show, or -1 if it is in none. Returns NULL
 * if there is no room.
 */
struct lbr_point *lbr_catalog__identify_wait(struct lbr_catalog *c,
					     const struct lbrsnap_raw_event *raw, bool is_asleep,
					     bool compat)
{
	struct lbr_point *call =
		is_asleep ? of_all_syscalls(c, compat) : lbr_catalog__identify(c, raw);
	struct lbr_point *point;
	u64 key;

	if (!call)
		return NULL;
	key = WAIT_KEY | (u64)call->target.id << 32 | (u32)raw->request;
	if (hashmap__find(&c->stand_ins, key, &point))
		return point;
	point = make_wait(c, call, raw, is_asleep);
	if (!point || lbr_catalog__add(c, point))
		return NULL;
	lbr_catalog__write(c);
	hashmap__add(&c->stand_ins, key, point);
	return point;
}

/* The number of a generic netlink family is given out anew when its module comes. */
static bool is_generic_netlink(const struct lbr_point *point, u32 request)
{
	return point->constants.job == LBRSNAP_JOB_NETLINK && request >> 24 == NETLINK_GENERIC;
}

/*
 * Other code may get an unloaded module's addresses. The other stand-ins stay, since each new one
 * would use up an id.
 */
static void forget_module(struct lbr_catalog *c, const struct lbr_module *module)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&c->stand_ins), entry, next, bucket) {
		const struct lbr_point *point = entry->pvalue;

		if (point->target.addr - module->start < module->size ||
		    is_generic_netlink(point, entry->key))
			hashmap__delete(&c->stand_ins, entry->key, NULL, NULL);
	}
}

void lbr_catalog__follow_text(struct lbr_catalog *c, const struct lbr_text_change *change)
{
	if (change->unloaded)
		forget_module(c, change->unloaded);
	if (change->is_new_file)
		c->nr_written = 0;
}
