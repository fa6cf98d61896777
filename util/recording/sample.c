// SPDX-License-Identifier: GPL-2.0
/* Decodes a snapshot: a perf sample, and the notes before it that hold what a sample cannot. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/saved.h"
#include "decode.h"

int lbr_recording__read_below(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_below_note *note = take(c, 1, sizeof(*note));
	const struct branch_entry *branches = take(c, note ? note->nr_branches : 0,
						   sizeof(*branches));
	const u64 *chain = take(c, note ? note->nr_chain : 0, sizeof(*chain));
	const char *message = take_string(c);
	struct lbr_snapshot snap, *copy;

	if (!note || !message || note->target >= rec->targets.nr ||
	    note->nr_branches > LBR_MAX_BRANCHES || note->nr_chain > LBR_MAX_CHAIN ||
	    (note->flags & LBR_SNAP_RAW) || rec->below.nr == LBR_MAX_BELOW)
		return damaged(rec, "a snapshot is invalid");
	snap = (struct lbr_snapshot){
		.target = rec->targets.at[note->target], .time = note->time, .retval = note->retval,
		.flags = note->flags, .wasted = note->wasted,
		.nr_branches = note->nr_branches, .branches = branches,
		.nr_chain = note->nr_chain, .chain = chain, .message = *message ? message : NULL,
	};
	copy = lbr_array__add(&rec->below);
	return copy ? lbr_snapshot__copy(copy, &snap) : -ENOMEM;
}

int lbr_recording__read_detail(struct lbr_recording *rec, struct cursor *c)
{
	const u32 *numbers = take(c, 2, sizeof(*numbers));
	const char *message = take_string(c), *packet = take_string(c);
	struct lbr_snapshot detail;

	if (!packet)
		return damaged(rec, "a snapshot is invalid");
	detail = (struct lbr_snapshot){
		.calls = numbers[0],
		.rank = numbers[1],
		.message = *message ? message : NULL,
		.packet = *packet ? packet : NULL,
	};
	lbr_snapshot__exit(&rec->detail);
	return lbr_snapshot__copy(&rec->detail, &detail);
}

int lbr_recording__read_saved(struct lbr_recording *rec, const struct cursor *c)
{
	size_t size = c->end - c->at;

	if (rec->saved || !size || size > LBR_MAX_SAVED)
		return damaged(rec, "a snapshot is invalid");
	rec->saved = memdup(c->at, size);
	if (!rec->saved)
		return -ENOMEM;
	rec->saved_size = size;
	return 0;
}

int lbr_recording__read_calls(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_calls_note *note = take(c, 1, sizeof(*note));
	const struct lbr_call_span *spans = take(c, note ? note->nr_spans : 0, sizeof(*spans));
	const u8 *flags = take(c, note ? note->nr_calls : 0, sizeof(*flags));

	if (!note || !spans || !flags || rec->calls || note->nr_spans != rec->below.nr + 1 ||
	    !note->nr_calls || note->nr_calls > LBR_MAX_CALLS)
		return damaged(rec, "a call record is invalid");
	for (u32 i = 0; i < note->nr_spans; i++) {
		if (spans[i].end &&
		    (spans[i].call >= spans[i].end || spans[i].end > note->nr_calls))
			return damaged(rec, "a call record is invalid");
		*(i < rec->below.nr ? &rec->below.at[i].span : &rec->span) = spans[i];
	}
	rec->calls = calloc(note->nr_calls, sizeof(*rec->calls));
	if (!rec->calls)
		return -ENOMEM;
	rec->nr_calls = note->nr_calls;
	for (u32 i = 0; i < rec->nr_calls; i++)
		rec->calls[i].flags = flags[i];
	return 0;
}

/* The addresses of a call record are the last entries of @stack, newest first. */
static struct lbr_call_record complete_calls(struct lbr_recording *rec,
					     const struct branch_stack *stack)
{
	for (u32 i = 0; i < rec->nr_calls; i++) {
		const struct branch_entry *entry = &stack->entries[stack->nr - 1 - i];

		rec->calls[i].returns_to = entry->from + 1;
		rec->calls[i].callee = entry->to;
	}
	return (struct lbr_call_record){ rec->calls, rec->nr_calls };
}

/* Clears what the notes before one sample have collected. */
void lbr_recording__forget_notes(struct lbr_recording *rec)
{
	lbr_array__for_each(&rec->below, snap)
		lbr_snapshot__exit(snap);
	rec->below.nr = 0;
	lbr_snapshot__exit(&rec->detail);
	rec->detail = (struct lbr_snapshot){};
	zfree(&rec->saved);
	rec->saved_size = 0;
	zfree(&rec->calls);
	rec->nr_calls = 0;
	rec->span = (struct lbr_call_span){};
}

/* NULL if the string is empty, or does not lie within the raw data. */
static const char *dynamic_string(const u8 *raw, u32 size, u32 where)
{
	u32 offset = where & 0xffff, len = where >> 16;

	return len > 1 && offset + len <= size && !raw[offset + len - 1] ?
	       (const char *)raw + offset : NULL;
}

/* @ips is PERF_CONTEXT_KERNEL, the target, its callers, and perhaps PERF_CONTEXT_USER and more. */
static void split_chain(struct lbr_snapshot *snap, const u64 *ips, u64 nr)
{
	u32 user = 2;

	if (nr < 2)
		return;
	while (user < nr && ips[user] != PERF_CONTEXT_USER)
		user++;
	snap->chain = ips + 2;
	snap->nr_chain = min_t(u32, user - 2, LBR_MAX_CHAIN);
	if (user < nr) {
		snap->user_chain = ips + user + 1;
		snap->nr_user = min_t(u32, nr - user - 1, LBR_MAX_CHAIN);
	}
}

int lbr_recording__read_sample(struct lbr_recording *rec, const struct perf_event_header *record)
{
	struct cursor c = { (const u8 *)record, (const u8 *)record + record->size };
	const struct lbr_sample_head *head = take(&c, 1, sizeof(*head));
	const u64 *ips = take(&c, head ? head->nr_ips : 0, sizeof(*ips));
	const u32 *size = take(&c, 1, sizeof(*size));
	const u8 *raw = size && *size % 8 == 4 ? take(&c, *size, 1) : NULL;
	const struct branch_stack *stack = raw ? take(&c, 1, sizeof(*stack)) : NULL;
	struct lbr_sample_fields fields;
	struct lbr_snapshot snap;
	int err;

	if (!stack || !take(&c, stack->nr, sizeof(stack->entries[0])) ||
	    stack->nr - rec->nr_calls > LBR_MAX_BRANCHES || *size < sizeof(fields))
		return damaged(rec, "a snapshot has impossible sizes");
	memcpy(&fields, raw, sizeof(fields));
	if (fields.target >= rec->targets.nr ||
	    !lbr_channel__is_delivery(rec->targets.at[fields.target]->channel) ||
	    ((fields.flags & LBR_SNAP_RAW) && fields.wasted > stack->nr - rec->nr_calls))
		return damaged(rec, "a snapshot is invalid");

	snap = (struct lbr_snapshot){
		.target = rec->targets.at[fields.target], .time = head->time,
		.retval = fields.retval, .duration = fields.duration, .key = fields.key,
		.cpu = head->cpu, .pid = head->pid, .tid = head->tid, .flags = fields.flags,
		.wasted = fields.wasted, .nr_branches = stack->nr - rec->nr_calls,
		.branches = stack->entries, .called = complete_calls(rec, stack), .span = rec->span,
		.args = dynamic_string(raw, *size, fields.args),
		.user_stack = dynamic_string(raw, *size, fields.user_stack),
		.message = rec->detail.message, .packet = rec->detail.packet,
		.calls = rec->detail.calls, .rank = rec->detail.rank,
		.saved = rec->saved, .saved_size = rec->saved_size,
		.below = rec->below.at, .nr_below = rec->below.nr,
	};
	memcpy(snap.comm, fields.comm, strnlen(fields.comm, sizeof(snap.comm) - 1));
	split_chain(&snap, ips, head->nr_ips);
	err = lbr_upgrade__snapshot(rec, &snap) ?: lbr_recording__restore_messages(rec);
	if (!err && rec->ops->snapshot && !rec->skips)
		err = rec->ops->snapshot(rec, &snap);
	rec->nr_skipped += rec->skips;
	rec->nr_samples++;
	lbr_recording__forget_notes(rec);
	return err;
}
