/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A raw tracepoint program gets only the arguments. The fields are made for perf's own handler, and
 * making them fills the LBR. So three programs run for one event, in the order of their attachment:
 *
 *	1. a raw tracepoint program takes the snapshot, and sets it aside
 *	2. a perf tracepoint program sets the fields aside
 *	3. the target's own program takes up both
 *
 * If perf's handler was there before us, the first two change places, and the event only loses its
 * branches.
 */
#ifndef __LBRSNAP_BPF_FIELDS_H
#define __LBRSNAP_BPF_FIELDS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "probes.h"
#include "snapshot.h"
#include "tasks.h"

struct set_aside {
	struct lbrsnap_branch branches[LBRSNAP_BRANCHES];
	__u32 nr, flags;
	__u8 fields[LBRSNAP_FIELDS];
};

static struct set_aside nothing_aside;

struct event_key {
	__u64 stack, point;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, struct event_key);
	__type(value, struct set_aside);
} events_aside SEC(".maps");

/*
 * The three programs meet by the stack that they run on. A raw tracepoint's context is on that
 * stack. The fields are not, but begin with a pointer to the registers.
 */
static __always_inline struct event_key this_event(void *ctx)
{
	__u64 addr = as_number(ctx);

	if (point.job == LBRSNAP_JOB_FIELDS)
		addr = read_word(read_word(addr) + REG_SP * sizeof(__u64));
	return (struct event_key){ stack_of(addr), point.id };
}

static __always_inline struct set_aside *find_aside(void *ctx)
{
	struct event_key key = this_event(ctx);

	return bpf_map_lookup_elem(&events_aside, &key);
}

static __always_inline struct set_aside *make_aside(void *ctx)
{
	struct event_key key = this_event(ctx);

	bpf_map_update_elem(&events_aside, &key, &nothing_aside, BPF_NOEXIST);
	return bpf_map_lookup_elem(&events_aside, &key);
}

static __always_inline void forget_aside(void *ctx)
{
	struct event_key key = this_event(ctx);

	bpf_map_delete_elem(&events_aside, &key);
}

static __always_inline void set_branches_aside(void *ctx, const struct scratch *s)
{
	struct set_aside *aside = make_aside(ctx);

	if (!aside)
		return;
	bpf_probe_read_kernel(aside->branches, sizeof(aside->branches), s->branches);
	aside->nr = s->nr;
	aside->flags = s->flags;
}

/* A result of 0 would hide the event from every other user of perf. */
static __always_inline int set_fields_aside(void *ctx)
{
	struct set_aside *aside = running && task_wanted() ? make_aside(ctx) : NULL;

	if (aside)
		bpf_probe_read_kernel(aside->fields, sizeof(aside->fields), ctx);
	return 1;
}

/* In place of take_branches(). */
static __always_inline void take_up_branches(void *ctx, struct scratch *s)
{
	const struct set_aside *aside = find_aside(ctx) ?: &nothing_aside;

	bpf_probe_read_kernel(s->branches, sizeof(s->branches), aside->branches);
	s->nr = aside->nr;
	s->flags = aside->flags;
	s->key = 0;
	s->duration = 0;
}

/* Where the fields are, or 0. The kernel has put a pointer in place of their common header. */
static __always_inline __u64 fields_address(void *ctx)
{
	const struct set_aside *aside = find_aside(ctx);

	return aside && *(const __u64 *)aside->fields ? as_number(aside->fields) : 0;
}

#endif /* __LBRSNAP_BPF_FIELDS_H */
