// SPDX-License-Identifier: GPL-2.0
/*
 * Deep tracing. An origin is a function whose code holds an errno constant, and so can make an
 * error. One BPF program, attached to the exits of all origins through a few multi-links, takes a
 * snapshot whenever one returns an error.
 *
 * A report assumes that a hooked origin which left no snapshot did not fail. So an origin is marked
 * LBR_HOOK_ATTACHED only here, and only after the kernel has accepted its link.
 */
#include <unistd.h>
#include <linux/kernel.h>
#include "deep.h"
#include "hook_plan.h"
#include "sleepers.h"
#include "trial.h"
#include "util/debug.h"
#include "util/time-utils.h"

/* A refused link is bisected to find the function at fault. Give up after so many refusals. */
#define MAX_REFUSALS 24

/*
 * The hooks other than origins: log calls, and handovers of errors to another task. A
 * *_TEXT job adds a message's text to the pending event of a log call. It is listed first, so that
 * it is attached before any such event is made.
 */
static const struct lbr_fixed_hook fixed_hooks[] = {
	{ "console", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_PRINTK_TEXT, 0 },
	{ "vprintk_emit", LBR_HOOK_ENTRY, LBRSNAP_JOB_LOG, LBR_CHANNEL_LOG },
	{ LBR_RATELIMIT_FUNC, LBR_HOOK_ENTRY, LBRSNAP_JOB_LOG, LBR_CHANNEL_LOG },
	{ "bpf_verifier_vlog", LBR_HOOK_EXIT, LBRSNAP_JOB_VERIFIER_TEXT, 0 },
	{ "bpf_verifier_vlog", LBR_HOOK_ENTRY, LBRSNAP_JOB_LOG, LBR_CHANNEL_LOG },
	{ "logfc", LBR_HOOK_ENTRY, LBRSNAP_JOB_FS_LOG, LBR_CHANNEL_LOG },
	{ "netlink_extack", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_EXTACK, LBR_CHANNEL_LOG },
	{ "tcp_done_with_error", LBR_HOOK_ENTRY, LBRSNAP_JOB_HANDOVER, LBR_CHANNEL_HANDOVER },
};

bool lbr_deep__is_possible(const struct lbr_links *links)
{
	return links->has_tracing_multi || links->has_kprobe_multi;
}

/* A clause for the user, when lbr_deep__is_possible() is false. */
const char *lbr_deep__why_impossible(const struct lbr_links *links)
{
	if (links->over_budget)
		return "its hooks would take too much kernel memory for this machine's threads";
	return "it needs tracing_multi or CONFIG_FPROBE";
}

/* Call @attach for each of fixed_hooks[] that this kernel has. */
void lbr_deep__list_fixed_hooks(struct lbr_points *points, const struct lbr_links *links,
				void (*attach)(struct lbr_point *point, void *arg), void *arg)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed_hooks); i++) {
		struct lbr_point *point = lbr_points__of_hook(points, &fixed_hooks[i]);

		if (!point || point->skip_reason)
			continue;
		/* logfc() is variadic, and a BPF trampoline cannot pass such arguments on. */
		if (links->has_kprobe_multi && !strcmp(fixed_hooks[i].name, "logfc")) {
			point->attach.link = LBR_LINK_KPROBE_MULTI;
			point->attach.addrs = &point->target.addr;
			point->attach.nr = 1;
			point->constants.is_kprobe = true;
		}
		attach(point, arg);
	}
}

static struct lbr_attach_target target_of(enum lbr_link_kind kind)
{
	return (struct lbr_attach_target){ .hook = LBR_HOOK_EXIT, .link = kind };
}

/* The program for links of @kind and @turn, loaded on first use. An fd or a negative errno. */
static int get_program(struct lbr_deep *deep, enum lbr_link_kind kind, u8 turn)
{
	struct lbr_attach_target where = target_of(kind);
	struct lbrsnap_point constants = deep->point->constants;
	int fd = deep->programs[kind][turn];

	constants.is_kprobe = kind == LBR_LINK_KPROBE_MULTI;
	constants.turn = turn;
	if (!fd)
		fd = lbr_bpf__load_copy(deep->bpf, &where, &constants);
	deep->programs[kind][turn] = max(fd, 0);
	return fd;
}

/* Find the origins and load the programs. Call lbr_deep__close() even after a failure. */
int lbr_deep__open(struct lbr_deep *deep, struct lbr_bpf *bpf, struct lbr_points *points,
		   struct lbr_point *point)
{
	const struct lbr_links *links = &bpf->links;
	int err = 0;

	*deep = (struct lbr_deep){ .bpf = bpf, .points = points, .point = point };
	if (!lbr_deep__is_possible(links)) {
		deep->shortage = LBR_SHORT_OF_LINKS;
		return 0;
	}
	if (links->has_kprobe_multi && !lbr_trial__has_chains(bpf, points->ksyms))
		deep->shortage = LBR_SHORT_OF_CHAINS;
	else if (links->has_kprobe_multi)
		err = get_program(deep, LBR_LINK_KPROBE_MULTI, 0);
	/* With frame pointers, each trampoline would hide its function's caller from a chain. */
	if (err >= 0 && links->has_tracing_multi &&
	    (!bpf->setup.frame_pointers || !links->has_kprobe_multi))
		err = get_program(deep, LBR_LINK_TRACING_MULTI, 0);
	return err < 0 ? err : lbr_origins__find(&deep->origins, points, false);
}

static u64 cost_of(const struct lbr_deep *deep, const struct lbr_hook_set *set)
{
	return lbr_budget__cost(&deep->bpf->budget, set->kind, set->origins.nr);
}

/* Returns the link's fd or a negative errno; -ENOMEM also if it does not fit the budget. */
static int create_link(struct lbr_deep *deep, const struct lbr_hook_set *set)
{
	struct lbr_attach_target where = target_of(set->kind);
	u64 *addrs = calloc(set->origins.nr, sizeof(*addrs));
	u32 *ids = calloc(set->origins.nr, sizeof(*ids));
	int fd = -ENOMEM;

	if (addrs && ids && cost_of(deep, set) <= lbr_budget__left(&deep->bpf->budget))
		fd = get_program(deep, set->kind, set->turn);
	for (size_t i = 0; fd >= 0 && i < set->origins.nr; i++) {
		addrs[i] = set->origins.at[i]->addr;
		ids[i] = set->origins.at[i]->btf_id;
	}
	where.addrs = addrs;
	where.btf_ids = ids;
	where.nr = set->origins.nr;
	if (fd >= 0)
		fd = lbr_link__create(fd, &where);
	pr_debug("deep: %s link to %u functions, of %llu KiB, returned %d\n",
		 set->kind == LBR_LINK_KPROBE_MULTI ? "kprobe.multi" : "tracing_multi", where.nr,
		 (unsigned long long)cost_of(deep, set) >> 10, fd);
	free(addrs);
	free(ids);
	return fd;
}

static int link_set(struct lbr_deep *deep, struct lbr_hook_set *set)
{
	set->link = create_link(deep, set);
	if (set->link < 0)
		return set->link;
	lbr_array__for_each(&set->origins, origin) {
		(*origin)->state = LBR_HOOK_ATTACHED;
		(*origin)->was_hooked = true;
	}
	deep->nr_hooks += set->origins.nr;
	deep->bpf->budget.in_links += cost_of(deep, set);
	return 0;
}

/* The caller updates the origins' states, since a new link may have taken them over. */
static void close_set(struct lbr_deep *deep, struct lbr_hook_set *set)
{
	if (set->link >= 0) {
		deep->nr_missed_before += lbr_link__nr_missed(set->link);
		close(set->link);
		deep->nr_hooks -= set->origins.nr;
		deep->bpf->budget.in_links -= cost_of(deep, set);
	}
	set->link = -1;
	lbr_array__free(&set->origins);
}

static void close_sets(struct lbr_deep *deep)
{
	lbr_array__for_each(&deep->sets, set)
		close_set(deep, set);
	lbr_array__free(&deep->sets);
	lbr_array__for_each(&deep->origins.all, origin) {
		if (origin->state == LBR_HOOK_ATTACHED)
			origin->state = LBR_HOOK_ABSENT;
	}
}

static int add_set(struct lbr_deep *deep, const struct lbr_planned_hook *plan, size_t nr,
		   enum lbr_link_kind kind)
{
	struct lbr_hook_set *set = lbr_array__add(&deep->sets);
	int err = 0;

	if (!set)
		return -ENOMEM;
	*set = (struct lbr_hook_set){ .kind = kind, .link = -1 };
	for (size_t i = 0; !err && i < nr; i++) {
		if (!plan[i].origin->lacks_site)
			err = lbr_array__push(&set->origins, plan[i].origin);
	}
	if (!err && set->origins.nr)
		err = link_set(deep, set);
	if (err || !set->origins.nr) {
		close_set(deep, set);
		deep->sets.nr--;
	}
	return err;
}

/*
 * Hook as many of the @nr functions as the kernel accepts. It takes all functions of a link or
 * none, so try the other kind of link, and then each half. A refusal is no error, not even -ENOMEM:
 * it only means fewer hooks.
 */
static void hook_or_bisect(struct lbr_deep *deep, const struct lbr_planned_hook *plan, size_t nr)
{
	int err = add_set(deep, plan, nr, plan->kind);

	/* A function may only have seemed to have an ftrace site. */
	if (err && err != -ENOMEM && lbr_origins__check_sites(&deep->origins))
		err = add_set(deep, plan, nr, plan->kind);
	if (!err)
		return;
	if (plan->kind == LBR_LINK_TRACING_MULTI && deep->programs[LBR_LINK_KPROBE_MULTI][0] &&
	    !add_set(deep, plan, nr, LBR_LINK_KPROBE_MULTI))
		return;
	if (nr == 1 || ++deep->nr_refusals > MAX_REFUSALS) {
		deep->shortage = deep->shortage ?: LBR_SHORT_BY_REFUSAL;
		return;
	}
	hook_or_bisect(deep, plan, nr / 2);
	hook_or_bisect(deep, plan + nr / 2, nr - nr / 2);
}

/* Add to @plan each origin that a link can take, unless the governor has unhooked it. */
static int list_hooks(struct lbr_deep *deep, struct lbr_hook_plan *plan)
{
	lbr_array__for_each(&deep->origins.all, origin) {
		struct lbr_planned_hook planned = { origin, LBR_LINK_KPROBE_MULTI };

		if (origin->btf_id && deep->programs[LBR_LINK_TRACING_MULTI][0])
			planned.kind = LBR_LINK_TRACING_MULTI;
		if (origin->state != LBR_HOOK_DROPPED && !origin->lacks_site &&
		    deep->programs[planned.kind][0] && lbr_array__push(&plan->all, planned))
			return -ENOMEM;
	}
	return 0;
}

/* Would every origin get a hook? This attaches none. */
bool lbr_deep__can_hook_all(struct lbr_bpf *bpf, struct lbr_points *points)
{
	struct lbr_hook_plan plan = { .budget = &bpf->budget };
	struct lbr_point inactive = {};
	struct lbr_deep deep;
	bool fits = !lbr_deep__open(&deep, bpf, points, &inactive) && !deep.shortage &&
		    !list_hooks(&deep, &plan) && lbr_hook_plan__arrange(&plan);

	lbr_array__free(&plan.all);
	lbr_deep__close(&deep);
	return fits;
}

static bool any_in_module(const struct lbr_deep *deep, const struct lbr_addresses *functions)
{
	for (int i = 0; i < functions->nr; i++) {
		const struct lbr_ksym *sym = lbr_ksyms__find(deep->points->ksyms, functions->at[i]);

		if (sym && sym->module)
			return true;
	}
	return false;
}

/* Did the failure pass through a module, while only vmlinux has hooks? */
static bool needs_modules(const struct lbr_deep *deep, const struct lbr_plan *plan)
{
	return plan && deep->nr_hooks && !deep->has_modules &&
	       (any_in_module(deep, &plan->callers) || any_in_module(deep, &plan->nearby));
}

/*
 * Hook as many origins as the budget allows. @plan is NULL at first. For a rerun it names the
 * functions around the failure, and the hooks move to them and to origins that have had none.
 */
int lbr_deep__hook(struct lbr_deep *deep, const struct lbr_plan *plan)
{
	struct lbr_hook_plan hooks = { .budget = &deep->bpf->budget };
	bool adds_modules = needs_modules(deep, plan);
	u64 began = rdclock();
	int err = 0;

	close_sets(deep);
	deep->has_modules |= adds_modules;
	if (adds_modules)
		err = lbr_origins__find(&deep->origins, deep->points, true);
	if (!err)
		err = lbr_sleepers__survey(deep->bpf, deep->points, &deep->origins);
	if (!err)
		err = list_hooks(deep, &hooks);
	if (!err && !lbr_hook_plan__arrange(&hooks)) {
		deep->shortage = LBR_SHORT_OF_MEMORY;
		err = lbr_origins__rank(&deep->origins, deep->points, plan) ?:
		      lbr_hook_plan__cut(&hooks);
	}
	for (size_t first = 0, nr; !err && first < hooks.all.nr; first += nr) {
		nr = lbr_hook_plan__nr_in_link(&hooks, first);
		hook_or_bisect(deep, hooks.all.at + first, nr);
	}
	lbr_array__free(&hooks.all);
	lbr_misses__add(&deep->misses, began, rdclock());
	return err;
}

/*
 * Replace the link of @old by one without the dropped origins. The new link is made first, so that
 * the other origins stay hooked. If it cannot be made, they are all dropped.
 */
static void replace_link(struct lbr_deep *deep, struct lbr_hook_set *old)
{
	struct lbr_hook_set new = { .kind = old->kind, .link = -1, .turn = !old->turn };
	u64 now;
	int err = 0;

	lbr_array__for_each(&old->origins, origin) {
		if (!err && (*origin)->state == LBR_HOOK_ATTACHED)
			err = lbr_array__push(&new.origins, *origin);
	}
	if (err || !new.origins.nr || link_set(deep, &new)) {
		close_set(deep, &new);
		lbr_array__for_each(&old->origins, origin)
			(*origin)->state = LBR_HOOK_DROPPED;
	}
	/* A call that is under way has only the old link's return hook, and so will be missed. */
	now = rdclock();
	lbr_misses__add(&deep->misses, now, now);
	close_set(deep, old);
	*old = new;
}

static bool has_dropped(const struct lbr_hook_set *set)
{
	lbr_array__for_each(&set->origins, origin) {
		if ((*origin)->state != LBR_HOOK_ATTACHED)
			return true;
	}
	return false;
}

/* Load the programs that lbr_deep__unhook_dropped() will need. That call meets any error again. */
void lbr_deep__load_for_unhooking(struct lbr_deep *deep)
{
	lbr_array__for_each(&deep->sets, set) {
		if (has_dropped(set))
			get_program(deep, set->kind, !set->turn);
	}
}

/* Take the hooks off the origins that the governor has marked. */
int lbr_deep__unhook_dropped(struct lbr_deep *deep)
{
	int err = 0;

	lbr_array__for_each(&deep->sets, set) {
		if (!has_dropped(set))
			continue;
		/*
		 * The pool of the link that was replaced last may linger, which lowers the budget.
		 */
		err = lbr_sleepers__survey(deep->bpf, deep->points, &deep->origins);
		if (err)
			break;
		replace_link(deep, set);
	}
	return err;
}

/* How many origins have had a hook, in any run so far. */
size_t lbr_deep__nr_tried(const struct lbr_deep *deep)
{
	size_t nr = 0;

	lbr_array__for_each(&deep->origins.all, origin)
		nr += origin->was_hooked;
	return nr;
}

/* Might lbr_deep__hook() with @plan give a hook to a function that has had none? */
bool lbr_deep__can_see_more(const struct lbr_deep *deep, const struct lbr_plan *plan)
{
	size_t nr = deep->origins.all.nr - deep->origins.nr_without_site;

	return needs_modules(deep, plan) ||
	       (deep->shortage == LBR_SHORT_OF_MEMORY && lbr_deep__nr_tried(deep) < nr);
}

/* How many calls the kprobe.multi links have missed, closed links included. */
u64 lbr_deep__nr_missed(const struct lbr_deep *deep)
{
	u64 nr = deep->nr_missed_before;

	lbr_array__for_each(&deep->sets, set) {
		if (set->link >= 0 && set->kind == LBR_LINK_KPROBE_MULTI)
			nr += lbr_link__nr_missed(set->link);
	}
	return nr;
}

void lbr_deep__close(struct lbr_deep *deep)
{
	close_sets(deep);
	for (size_t kind = 0; kind < ARRAY_SIZE(deep->programs); kind++) {
		for (size_t turn = 0; turn < ARRAY_SIZE(deep->programs[kind]); turn++) {
			if (deep->programs[kind][turn])
				close(deep->programs[kind][turn]);
		}
	}
	lbr_array__free(&deep->origins.all);
	*deep = (struct lbr_deep){};
}
