// SPDX-License-Identifier: GPL-2.0
/*
 * An origin is a function that holds an errno constant. One program, attached to
 * the exits of them all, takes a snapshot when one returns an error.
 *
 * Every process pays for each hooked function that it calls. So the program
 * counts the calls of other processes, and the governor drops the hooks that
 * they hit often.
 */
#include <sys/mman.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "deep.h"
#include "util/debug.h"

/* A hit costs some 500 instructions, so a hook below this rate costs under 0.1% of a CPU. */
#define HOT_HITS_PER_SEC	2000
/* Fewer hits than this are a burst, such as a process starting, whatever their rate. */
#define MIN_HOT_HITS		200
/* So many times the limit is a loop, and no burst. */
#define FLOOD			5
/* The governor looks this often before the command starts, and then needs no second look. */
#define ROUNDS_BEFORE_START	2
#define HITS_SIZE		(LBRSNAP_HIT_SLOTS * sizeof(u16))

/* A program that completes a text comes before the one whose event it completes. */
static const struct lbr_fixed_hook fixed_hooks[] = {
	{ "console", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_PRINTK_TEXT, 0 },
	{ "vprintk_emit", LBR_HOOK_ENTRY, LBRSNAP_JOB_LOG, LBR_CHANNEL_LOG },
	{ "bpf_verifier_vlog", LBR_HOOK_EXIT, LBRSNAP_JOB_VERIFIER_TEXT, 0 },
	{ "bpf_verifier_vlog", LBR_HOOK_ENTRY, LBRSNAP_JOB_LOG, LBR_CHANNEL_LOG },
	{ "logfc", LBR_HOOK_ENTRY, LBRSNAP_JOB_FS_LOG, LBR_CHANNEL_LOG },
	{ "netlink_extack", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_EXTACK, LBR_CHANNEL_LOG },
	{ "tcp_done_with_error", LBR_HOOK_ENTRY, LBRSNAP_JOB_HANDOVER, LBR_CHANNEL_HANDOVER },
	{ "io_wq_submit_work", LBR_HOOK_ENTRY, LBRSNAP_JOB_WORKER, 0 },
};

bool lbr_deep__is_possible(const struct lbr_links *links, const struct lbr_ksyms *ksyms)
{
	return (links->has_tracing_multi || links->has_kprobe_multi) &&
	       lbr_ksyms__landmark(ksyms, "ftrace_pages_start", 0);
}

/* Call @attach for each hook other than the origins that this kernel has a place for. */
int lbr_deep__list_fixed_hooks(struct lbr_points *points, const struct lbr_links *links,
			       int (*attach)(struct lbr_point *point, void *arg), void *arg)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(fixed_hooks); i++) {
		struct lbr_point *point = lbr_points__of_hook(points, &fixed_hooks[i]);

		if (!point || point->skip_reason)
			continue;
		/* It is variadic, which a trampoline cannot pass on. */
		if (links->has_kprobe_multi && !strcmp(fixed_hooks[i].name, "logfc")) {
			point->attach.link = LBR_LINK_KPROBE_MULTI;
			point->attach.addrs = &point->target.addr;
			point->attach.nr = 1;
			point->constants.is_kprobe = true;
		}
		err = attach(point, arg);
	}
	return err;
}

static struct lbr_attach_target target_of(enum lbr_link_kind kind)
{
	return (struct lbr_attach_target){ .hook = LBR_HOOK_EXIT, .link = kind };
}

static int load_program(struct lbr_deep *deep, enum lbr_link_kind kind)
{
	struct lbr_attach_target where = target_of(kind);
	struct lbrsnap_point constants = deep->point->constants;
	int fd;

	constants.is_kprobe = kind == LBR_LINK_KPROBE_MULTI;
	fd = lbr_bpf__load_copy(deep->bpf, &where, &constants);
	deep->programs[kind] = max(fd, 0);
	return min(fd, 0);
}

/* Load the programs, and attach nothing yet. Call lbr_deep__close() in any case. */
int lbr_deep__open(struct lbr_deep *deep, struct lbr_bpf *bpf, struct lbr_points *points,
		   struct lbr_point *point)
{
	const struct lbr_links *links = &bpf->links;
	int err = 0;

	*deep = (struct lbr_deep){ .bpf = bpf, .points = points, .point = point };
	lbr_hash__init(&deep->states);
	lbr_hash__init(&deep->returns);
	lbr_hash__init(&deep->hot_in);
	if (bpf->setup.governed) {
		void *hits = mmap(NULL, HITS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
				  lbr_bpf__hook_hits_fd(bpf), 0);

		if (hits == MAP_FAILED)
			return -errno;
		deep->hits = hits;
	}
	if (links->has_kprobe_multi)
		err = load_program(deep, LBR_LINK_KPROBE_MULTI);
	/* With frame pointers, each trampoline would hide its function's caller from a chain. */
	if (!err && links->has_tracing_multi &&
	    (!bpf->setup.frame_pointers || !links->has_kprobe_multi))
		err = load_program(deep, LBR_LINK_TRACING_MULTI);
	return err;
}

static int link_set(struct lbr_deep *deep, struct lbr_hook_set *set)
{
	struct lbr_attach_target where = target_of(set->kind);
	int link;

	if (!set->addrs.nr)
		return 0;
	where.addrs = set->addrs.at;
	where.btf_ids = set->btf_ids.at;
	where.nr = set->addrs.nr;
	link = lbr_link__create(deep->programs[set->kind], &where);
	pr_debug("deep: link of kind %d to %u functions: %d\n", set->kind, where.nr, link);
	set->link = max(link, -1);
	for (size_t i = 0; i < set->addrs.nr; i++)
		hashmap__set(&deep->states, set->addrs.at[i],
			     link < 0 ? LBR_HOOK_ABSENT : LBR_HOOK_ATTACHED, NULL, NULL);
	deep->nr_hooks += link < 0 ? 0 : set->addrs.nr;
	return min(link, 0);
}

static void unlink_set(struct lbr_deep *deep, struct lbr_hook_set *set)
{
	if (set->link < 0)
		return;
	close(set->link);
	set->link = -1;
	deep->nr_hooks -= set->addrs.nr;
}

/* Hook those of @origins that have no hook yet and that this kind of link can take. */
static int add_set(struct lbr_deep *deep, const struct lbr_origins *origins,
		   enum lbr_link_kind kind)
{
	struct lbr_hook_set *set;

	if (!deep->programs[kind])
		return 0;
	set = lbr_array__add(&deep->sets);
	if (!set)
		return -ENOMEM;
	set->kind = kind;
	set->link = -1;
	lbr_array__for_each(&origins->all, origin) {
		long state = LBR_HOOK_ABSENT;

		hashmap__find(&deep->states, origin->addr, &state);
		if (state != LBR_HOOK_ABSENT || (kind == LBR_LINK_TRACING_MULTI && !origin->btf_id))
			continue;
		if (lbr_array__push(&set->addrs, origin->addr) ||
		    lbr_array__push(&set->btf_ids, origin->btf_id) ||
		    hashmap__set(&deep->returns, origin->addr, origin->returns, NULL, NULL))
			return -ENOMEM;
	}
	return link_set(deep, set);
}

int lbr_deep__hook(struct lbr_deep *deep)
{
	struct lbr_origins origins = {};
	int err = lbr_origins__find(&origins, deep->points);

	if (!err) {
		err = add_set(deep, &origins, LBR_LINK_TRACING_MULTI);
		if (err != -ENOMEM && deep->programs[LBR_LINK_KPROBE_MULTI])
			err = 0;
	}
	if (!err)
		err = add_set(deep, &origins, LBR_LINK_KPROBE_MULTI);
	lbr_array__free(&origins.all);
	return err;
}

void lbr_deep__close(struct lbr_deep *deep)
{
	lbr_array__for_each(&deep->sets, set) {
		unlink_set(deep, set);
		lbr_array__free(&set->addrs);
		lbr_array__free(&set->btf_ids);
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(deep->programs); kind++) {
		if (deep->programs[kind])
			close(deep->programs[kind]);
	}
	if (deep->hits)
		munmap(deep->hits, HITS_SIZE);
	lbr_array__free(&deep->sets);
	lbr_array__free(&deep->dropped);
	hashmap__clear(&deep->states);
	hashmap__clear(&deep->returns);
	hashmap__clear(&deep->hot_in);
	*deep = (struct lbr_deep){};
}

/*
 * While the hooks are replaced there are none. So once the command runs, one
 * busy round is no reason: the command's own I/O keeps kernel threads that busy.
 */
static bool stays_hot(struct lbr_deep *deep, u64 addr)
{
	long last = 0;

	hashmap__set(&deep->hot_in, addr, deep->round, NULL, &last);
	return deep->round <= ROUNDS_BEFORE_START || last == deep->round - 1;
}

/* Add to deep->dropped what others have hit often since the last call. True if there is any. */
bool lbr_deep__find_hot(struct lbr_deep *deep, u64 now)
{
	u64 limit = (now - deep->counted_since) * HOT_HITS_PER_SEC / NSEC_PER_SEC;
	size_t before = deep->dropped.nr;

	if (!deep->hits)
		return false;
	/* The first call has no span, and the kernel's counts stop at 32,768. */
	limit = deep->counted_since ? clamp(limit, (u64)MIN_HOT_HITS, (u64)SHRT_MAX) : UINT_MAX;
	deep->counted_since = now;
	deep->round++;
	lbr_array__for_each(&deep->sets, set) {
		lbr_array__for_each(&set->addrs, addr) {
			u16 *hits = &deep->hits[LBRSNAP_HIT_SLOT(*addr)];

			if (*hits >= limit && (stays_hot(deep, *addr) || *hits >= FLOOD * limit) &&
			    !lbr_array__push(&deep->dropped, *addr))
				hashmap__set(&deep->states, *addr, LBR_HOOK_DROPPED, NULL, NULL);
			if (*hits)
				*hits = 0;
		}
	}
	return deep->dropped.nr > before;
}

static bool is_attached(const struct lbr_deep *deep, u64 addr)
{
	long state;

	return hashmap__find(&deep->states, addr, &state) && state == LBR_HOOK_ATTACHED;
}

static void relink(struct lbr_deep *deep, struct lbr_hook_set *set)
{
	size_t kept = 0;

	unlink_set(deep, set);
	for (size_t i = 0; i < set->addrs.nr; i++) {
		if (!is_attached(deep, set->addrs.at[i]))
			continue;
		set->addrs.at[kept] = set->addrs.at[i];
		set->btf_ids.at[kept++] = set->btf_ids.at[i];
	}
	set->addrs.nr = set->btf_ids.nr = kept;
	link_set(deep, set);
}

/* Take the hooks off what lbr_deep__find_hot() has found. */
void lbr_deep__drop_hot(struct lbr_deep *deep)
{
	lbr_bpf__next_hooks_epoch(deep->bpf);
	lbr_array__for_each(&deep->sets, set) {
		size_t i = 0;

		while (i < set->addrs.nr && is_attached(deep, set->addrs.at[i]))
			i++;
		if (i < set->addrs.nr)
			relink(deep, set);
	}
	lbr_bpf__next_hooks_epoch(deep->bpf);
}
