/* SPDX-License-Identifier: GPL-2.0 */
/* Fills in the raw event of a wanted call, and hands it to the recorder. */
#ifndef __LBRSNAP_BPF_STORE_H
#define __LBRSNAP_BPF_STORE_H

#include "args.h"
#include "channels.h"
#include "context.h"
#include "deep.h"
#include "events.h"
#include "evidence.h"
#include "floods.h"
#include "flows.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "namespaces.h"
#include "objects.h"
#include "packets.h"
#include "processes.h"
#include "signals.h"
#include "snapshot.h"
#include "waits.h"
#include "walk.h"
#include "wanted.h"
#include "watch.h"

#define NR_BPF		321
#define NR_COMPAT_BPF	357
/* As bits, the commands BPF_MAP_*_ELEM, BPF_MAP_GET_NEXT_KEY and BPF_MAP_*_BATCH. */
#define MAP_OPERATIONS	0x0f20001e

/*
 * Send the pending events that explain this delivery, and return its flags. If an io_uring worker
 * ran the request, they are that worker's, and not the current task's.
 */
static __always_inline __u16 flush_pending(void *ctx, __u64 *since, __u64 time)
{
	__u32 owner = current_owner();

	if (point.job == LBRSNAP_JOB_URING) {
		__u64 request = read_arg(ctx, 1);
		const struct worker *worker = bpf_map_lookup_elem(&workers, &request);

		if (worker) {
			owner = worker->owner;
			*since = worker->since;
			bpf_map_delete_elem(&workers, &request);
		}
	}
	return flush_events(owner, since, time) |
	       (owner == current_owner() ? never_skipped_flags() : 0);
}

/*
 * bpf() runs a map's operation on elements between bpf_disable_instrumentation() and
 * bpf_enable_instrumentation(), where the kernel skips every program on a kprobe.
 */
static __always_inline bool is_in_map_operation(void)
{
	bool is_compat = user_is_compat();
	__u32 command = is_compat ? user_reg(REG_BX) : user_reg(REG_DI);

	return user_reg(REG_ORIG_AX) == (is_compat ? NR_COMPAT_BPF : NR_BPF) && command < 32 &&
	       MAP_OPERATIONS >> command & 1;
}

/* The socket that a delivery is about, or NULL. */
static __always_inline struct sock___lbrsnap *socket_in(void *ctx, const struct scratch *s,
							enum template template)
{
	if (template == FOR_DROPS)
		return filter_of(s)->sk;
	if (point.job == LBRSNAP_JOB_SOCKET)
		return (void *)read_arg(ctx, 0);
	if (point.job == LBRSNAP_JOB_SIGNAL || (point.any_syscall && !point.compat))
		return sock_of(file_of(user_reg(REG_DI)));
	return NULL;
}

/*
 * Can the current task's pending events explain this delivery? Among signals, only a SIGBUS to
 * itself comes from an error. A traced flow's packet is dropped on any task's time.
 */
static __always_inline bool has_pending_events(void *ctx, enum template template)
{
	if (template == FOR_SIGNALS)
		return read_arg(ctx, 0) == SIGBUS &&
		       (__u64)signal_target(ctx) == bpf_get_current_task();
	return template != FOR_DROPS || !setup.story;
}

/* struct walker is too large for the stack, so it borrows the room of the arguments. */
static __always_inline bool add_objects(struct lbrsnap_raw_event *r, const struct scratch *s)
{
	_Static_assert(sizeof(struct walker) <= sizeof(struct lbrsnap_args), "no room to walk in");

	if (point.job != LBRSNAP_JOB_TARGET || !point.from_regs || point.compat ||
	    r->flags & LBRSNAP_WAITED ||
	    !store_objects((void *)r + setup.objects_at, (void *)r + setup.args_at, s->words, r))
		return false;
	r->flags |= LBRSNAP_HAS_OBJECTS;
	return true;
}

/*
 * Returns false if the ring is full. The call chain is taken last, to push this program's branches
 * out of the LBR: the next snapshot might still hold them, and the driver takes twice as long to
 * classify a branch in BPF code.
 */
static __always_inline bool store(void *ctx, struct scratch *s, const struct call *call,
				  enum template template)
{
	bool delivers = point.job != LBRSNAP_JOB_ORIGIN;
	__u64 time, wakeup, since = 0;
	struct lbrsnap_raw_event *r;
	char *text;
	void *ring;

	if (template == FOR_TARGETS && sees_floods())
		end_flood();
	time = bpf_ktime_get_ns();
	if (setup.deep && delivers && has_pending_events(ctx, template))
		s->flags |= flush_pending(ctx, &since, time);
	else if (notes_calls() && delivers && has_pending_events(ctx, template))
		since = call_began_at(current_owner());
	ring = own_ring();
	r = reserve_event(ring);
	if (!r)
		return false;
	wakeup = wakeup_flag(ring);
	fill(ctx, r, s, time, call->retval);
	r->request = call->request;
	r->frame = call->frame;
	r->since = since;
	if (setup.deep || setup.use_probes)
		r->flags |= is_in_map_operation() * LBRSNAP_IN_MAP_OPERATION;
	if (delivers)
		note_namespaces(&r->namespaces);
	else
		r->flags |= LBRSNAP_PENDING;

	text = payload_of(r)->text;
	if (setup.payload_at)
		text[0] = '\0';
	if (setup.evidence && delivers)
		note_failure(r, text, call->request);
	if (point.any_syscall && !point.compat && called_by_loader())
		r->flags |= LBRSNAP_BY_LOADER;
	if (current_daemon())
		r->flags |= LBRSNAP_OF_DAEMON;
	if (setup.flow_at && delivers)
		store_flow(flow_of(r), socket_in(ctx, s, template));
	if (template == FOR_DROPS)
		describe_drop(r, s);
	else if (template == FOR_CHANNELS)
		describe_channel(ctx, r, text);
	else if (template == FOR_SIGNALS)
		describe_signal(ctx, r);
	if (template == FOR_TARGETS && has_waited(retval_in(r))) {
		r->flags |= LBRSNAP_WAITED;
		store_wait(r);
	}
	if (template == FOR_TARGETS && sees_floods())
		note_delivery(r);
	if (setup.user_at)
		r->nr_user = frames_in(bpf_get_stack(ctx, (void *)r + setup.user_at,
						     LBRSNAP_FRAMES * sizeof(__u64),
						     BPF_F_USER_STACK));
	/* Wake the recorder, to look for a holder or at the free space before the program exits. */
	if (setup.objects_at && template == FOR_TARGETS && add_objects(r, s) &&
	    is_urgent(-retval_in(r)))
		wakeup = BPF_RB_FORCE_WAKEUP;
	if (setup.args_at && template == FOR_TARGETS && delivers)
		store_args((void *)r + setup.args_at, s->words);
	if (setup.fields_at && point.has_fields)
		bpf_probe_read_kernel((void *)r + setup.fields_at, LBRSNAP_FIELDS,
				      (void *)s->words[LBRSNAP_FIELDS_WORD]);
	if (setup.seen_at && delivers)
		store_seen(ctx, (void *)r + setup.seen_at);
	if (point.use_probes)
		bpf_probe_read_kernel((void *)r + setup.hits_at, sizeof(*call->hits), call->hits);
	fill_chain(ctx, r);
	bpf_ringbuf_submit(r, wakeup);
	return true;
}

#endif /* __LBRSNAP_BPF_STORE_H */
