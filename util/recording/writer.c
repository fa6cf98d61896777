// SPDX-License-Identifier: GPL-2.0
/*
 * Encodes records into a buffer, which file.c writes out. A snapshot becomes a perf sample, and
 * everything else a note (struct lbr_note). Documentation/format.md has the layouts.
 */
#include <errno.h>
#include <stdio.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/saved.h"
#include "util/event.h"
#include "writer.h"

/* The buffer is written out once it has no room for a record of the largest size. */
#define BUFFER_SIZE	(4 * 65536)
/* Of each string, and of each list of a function, so that a note fits in one record. */
#define MAX_TEXT	8192
#define MAX_LIST	7168

/* Where the next record goes. There is room for LBR_MAX_RECORD bytes; commit() adds it. */
static void *begin(struct lbr_writer *w)
{
	if (w->len + LBR_MAX_RECORD > BUFFER_SIZE)
		lbr_writer__drain(w);
	return w->buf + w->len;
}

static void commit(struct lbr_writer *w, u32 type, u16 misc, const void *end)
{
	struct perf_event_header *header = (void *)(w->buf + w->len);

	*header = (struct perf_event_header){ type, misc, (const u8 *)end - (u8 *)header };
	w->len += header->size;
	w->new_round = true;
	if (w->listener && !w->err)
		w->err = w->listener(header, w->listener_arg);
}

static void *put(void *at, const void *data, size_t size)
{
	return size ? mempcpy(at, data, size) : at;
}

static void *put_string(void *at, const char *text, size_t most)
{
	return put(text ? put(at, text, strnlen(text, most - 1)) : at, "", 1);
}

static void *align(void *at)
{
	/* The buffer has room for a word after any record. */
	memset(at, 0, sizeof(u64));
	return (u8 *)at + -(uintptr_t)at % sizeof(u64);
}

static void *put_sample_id(struct lbr_writer *w, void *at, u64 id)
{
	struct lbr_sample_id trailer = { .pid = -1, .tid = -1, .time = w->time, .id = id };

	return put(align(at), &trailer, sizeof(trailer));
}

static void *begin_note(struct lbr_writer *w, enum lbr_note_type type)
{
	struct lbr_note *note = begin(w);

	*note = (struct lbr_note){ .magic = LBR_NOTE_MAGIC, .type = type };
	return note->body;
}

static void commit_note(struct lbr_writer *w, void *end)
{
	struct lbr_note *note = (void *)(w->buf + w->len);

	note->size = (u8 *)end - (u8 *)&note->type;
	commit(w, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_KERNEL, put_sample_id(w, end, 0));
}

static void write_meta(struct lbr_writer *w, const struct lbr_meta *meta)
{
	char *at = begin_note(w, LBR_NOTE_META);

#define NUMBER(key) at += sprintf(at, #key "=%#llx", (unsigned long long)meta->key) + 1;
#define STRING(key) at += sprintf(at, #key "=%s", meta->key) + 1;
	LBR_META_NUMBERS(NUMBER)
	LBR_META_STRINGS(STRING)
	commit_note(w, at);
}

/* @path may be NULL, or "-" for standard output. Call lbr_writer__exit() in any case. */
int lbr_writer__open(struct lbr_writer *w, const char *path, struct lbr_problem *problem)
{
	int err;

	w->buf = malloc(BUFFER_SIZE + sizeof(u64));
	if (!w->buf || zstd_init(&w->zstd, w->header.compression))
		return -ENOMEM;
	err = path ? lbr_writer__open_file(w, path, problem) : 0;
	if (err) {
		zfree(&w->buf);
		return err;
	}
	write_meta(w, w->header.meta);
	return 0;
}

/* After lbr_writer__set_aside(), begin another file. Its samples and its losses count from 0. */
int lbr_writer__reopen(struct lbr_writer *w, const char *path, struct lbr_problem *problem)
{
	int err;

	w->earlier_size += w->size;
	w->size = 0;
	w->time = 0;
	w->nr_samples = 0;
	memcpy(w->earlier_losses, w->losses, sizeof(w->losses));
	zstd_fini(&w->zstd);
	if (zstd_init(&w->zstd, w->header.compression))
		err = -ENOMEM;
	else
		err = lbr_writer__open_file(w, path, problem);
	if (err)
		w->err = err;
	write_meta(w, w->header.meta);
	return w->err;
}

/* Copies a side-band record, from the kernel or synthesized by perf. */
void lbr_writer__record(struct lbr_writer *w, const struct perf_event_header *record)
{
	void *end = align(put(begin(w), record, min_t(size_t, record->size, LBR_MAX_RECORD)));

	commit(w, record->type, record->misc, end);
}

void lbr_writer__target(struct lbr_writer *w, const struct lbr_target *target)
{
	struct lbr_target_note note = { target->addr, target->id, target->hook, target->returns };
	void *at = put(begin_note(w, LBR_NOTE_TARGET), &note, sizeof(note));
	u8 channel = target->channel;

	at = put_string(at, target->name, KSYM_NAME_LEN);
	at = put_string(at, target->syscall, KSYM_NAME_LEN);
	at = put_string(at, target->request, KSYM_NAME_LEN);
	commit_note(w, put(at, &channel, sizeof(channel)));
}

void lbr_writer__func(struct lbr_writer *w, const struct lbr_func *func)
{
	struct lbr_func_note note = {
		.start = func->start, .size = func->size, .nr_unprobed = func->nr_unprobed,
		.flags = (func->bytes ? LBR_FUNC_BYTES : 0) | (func->probed ? LBR_FUNC_PROBED : 0) |
			 (func->is_traced ? LBR_FUNC_TRACED : 0),
	};
	size_t specials_size = func->nr_specials * sizeof(*func->specials);
	u8 *body = begin_note(w, LBR_NOTE_FUNC), *at;

	/* Leave out a list that does not fit: a reader would take a part of it for the whole. */
	if (func->nr_unprobed * sizeof(u32) > MAX_LIST) {
		note.nr_unprobed = 0;
		note.flags &= ~LBR_FUNC_PROBED;
	}
	if ((func->specials_known || func->replaced_by) && specials_size <= MAX_LIST)
		note.flags |= LBR_FUNC_SPECIALS;

	at = put(body, &note, sizeof(note));
	at = put(at, func->unprobed, note.nr_unprobed * sizeof(u32));
	at = put(at, func->bytes, func->bytes ? func->size : 0);
	at = put_string(at, func->name, KSYM_NAME_LEN);
	at = put_string(at, func->module, KSYM_NAME_LEN);
	at = put_string(at, func->build_id, SBUILD_ID_SIZE);
	at = put_string(at, func->lines,
			LBR_MAX_RECORD - MAX_LIST - 2 * KSYM_NAME_LEN - (at - body));
	if (note.flags & LBR_FUNC_SPECIALS) {
		at = put_string(at, func->replaced_by, KSYM_NAME_LEN);
		at = put(at, &func->nr_specials, sizeof(func->nr_specials));
		at = put(at, func->specials, specials_size);
	}
	commit_note(w, at);
}

void lbr_writer__patch(struct lbr_writer *w, u64 addr, const void *bytes, size_t len)
{
	void *at = put(begin_note(w, LBR_NOTE_PATCH), &addr, sizeof(addr));

	commit_note(w, put(at, bytes, len));
}

static void write_pair(struct lbr_writer *w, enum lbr_note_type type, u64 first, u64 second)
{
	const u64 pair[] = { first, second };

	commit_note(w, put(begin_note(w, type), pair, sizeof(pair)));
}

void lbr_writer__forget(struct lbr_writer *w, u64 start, u64 size)
{
	write_pair(w, LBR_NOTE_FORGET, start, size);
}

void lbr_writer__counted(struct lbr_writer *w, const struct lbr_counted *counted)
{
	commit_note(w, put(begin_note(w, LBR_NOTE_COUNTED), counted, sizeof(*counted)));
}

void lbr_writer__task_event(struct lbr_writer *w, const struct lbr_task_event *event)
{
	commit_note(w, put(begin_note(w, LBR_NOTE_TASK), event, sizeof(*event)));
}

void lbr_writer__hook(struct lbr_writer *w, u64 function, enum lbr_hook_state state)
{
	write_pair(w, LBR_NOTE_HOOKS, function, state);
}

/* Samples are numbered from 0, in the order in which they were written. */
void lbr_writer__evidence(struct lbr_writer *w, u64 sample, u32 evidence)
{
	write_pair(w, LBR_NOTE_EVIDENCE, sample, evidence);
}

void lbr_writer__sysctl(struct lbr_writer *w, u64 addr, const char *name, const char *value,
			const char *member, const char *held)
{
	void *at = put(begin_note(w, LBR_NOTE_SYSCTL), &addr, sizeof(addr));

	at = put_string(at, name, LBR_SYSCTL_NAME_LEN);
	at = put_string(at, value, LBR_SYSCTL_VALUE_LEN);
	at = put_string(at, member, LBR_SYSCTL_MEMBER_LEN);
	commit_note(w, put_string(at, held, LBR_SYSCTL_VALUE_LEN));
}

/* @status is as wait() gives it. */
void lbr_writer__run(struct lbr_writer *w, u32 number, int status)
{
	write_pair(w, LBR_NOTE_RUN, number, status);
}

/*
 * @words are strings, one after the other. A command line that does not fit in a record is left
 * out, as a part of it would mislead.
 */
void lbr_writer__words(struct lbr_writer *w, const char *words, size_t size)
{
	if (size <= LBR_MAX_RECORD / 2)
		commit_note(w, put(begin_note(w, LBR_NOTE_WORDS), words, size));
}

/* Only between lbr_writer__begin_appendix() and lbr_writer__end_appendix(). */
void lbr_writer__kept(struct lbr_writer *w, u64 key, const char *strings, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		void *at = put(begin_note(w, LBR_NOTE_KEPT), &key, sizeof(key));

		part = min_t(size_t, size - done, LBR_MAX_RECORD / 2);
		commit_note(w, put(at, strings + done, part));
	}
}

static void write_below(struct lbr_writer *w, const struct lbr_snapshot *snap)
{
	struct lbr_below_note note = {
		.time = snap->time, .retval = snap->retval, .target = snap->target->id,
		.flags = snap->flags, .wasted = snap->wasted,
		.nr_branches = snap->nr_branches, .nr_chain = snap->nr_chain,
	};
	void *at = put(begin_note(w, LBR_NOTE_BELOW), &note, sizeof(note));

	at = put(at, snap->branches, snap->nr_branches * sizeof(*snap->branches));
	at = put(at, snap->chain, snap->nr_chain * sizeof(*snap->chain));
	commit_note(w, put_string(at, snap->message, MAX_TEXT));
}

static void write_detail(struct lbr_writer *w, const struct lbr_snapshot *snap)
{
	const u32 numbers[] = { snap->calls, snap->rank };
	void *at = put(begin_note(w, LBR_NOTE_DETAIL), numbers, sizeof(numbers));

	at = put_string(at, snap->message, MAX_TEXT);
	commit_note(w, put_string(at, snap->packet, MAX_TEXT));
}

static void write_calls(struct lbr_writer *w, const struct lbr_snapshot *snap)
{
	const struct lbr_calls_note note = { snap->called.nr, snap->nr_below + 1 };
	void *at = put(begin_note(w, LBR_NOTE_CALLS), &note, sizeof(note));

	for (u32 i = 0; i < snap->nr_below; i++)
		at = put(at, &snap->below[i].span, sizeof(snap->span));
	at = put(at, &snap->span, sizeof(snap->span));
	for (u32 i = 0; i < snap->called.nr; i++)
		at = put(at, &snap->called.at[i].flags, sizeof(u8));
	commit_note(w, at);
}

static void *put_calls(void *at, const struct lbr_call_record *record)
{
	for (u32 i = record->nr; i--;) {
		const struct branch_entry entry = lbr_call__as_branch(&record->at[i]);

		at = put(at, &entry, sizeof(entry));
	}
	return at;
}

static void *put_chain(void *at, const struct lbr_snapshot *snap, u64 ip)
{
	const u64 kernel[] = { PERF_CONTEXT_KERNEL, ip }, user = PERF_CONTEXT_USER;

	at = put(put(at, kernel, sizeof(kernel)), snap->chain, snap->nr_chain * sizeof(u64));
	if (snap->nr_user)
		at = put(put(at, &user, sizeof(user)), snap->user_chain,
			 snap->nr_user * sizeof(u64));
	return at;
}

static void *put_fields(void *start, const struct lbr_snapshot *snap, u32 event)
{
	struct lbr_sample_fields fields = {
		.common_type = LBR_EVENT_TYPE + event, .common_pid = snap->tid,
		.retval = snap->retval, .duration = snap->duration, .key = snap->key,
		.target = snap->target->id, .wasted = snap->wasted, .flags = snap->flags,
	};
	u8 *raw = (u8 *)start + sizeof(u32), *args = raw + sizeof(fields);
	u8 *stack = put_string(args, snap->args, MAX_TEXT);
	u8 *end = put_string(stack, snap->user_stack, MAX_TEXT);

	memcpy(fields.comm, snap->comm, sizeof(fields.comm));
	fields.args = (stack - args) << 16 | (args - raw);
	fields.user_stack = (end - stack) << 16 | (stack - raw);
	memcpy(raw, &fields, sizeof(fields));
	end = align(end);
	*(u32 *)start = end - raw;
	return end;
}

void lbr_writer__snapshot(struct lbr_writer *w, const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	u32 event = target->event, own = lbr_snapshot__first_branch(snap);
	const u64 stack[] = { snap->nr_branches + snap->called.nr, -1ULL };
	struct lbr_sample_head *head;
	u64 *at;

	for (u32 i = 0; i < snap->nr_below; i++)
		write_below(w, &snap->below[i]);
	if (snap->calls || snap->rank || snap->message || snap->packet)
		write_detail(w, snap);
	if (snap->saved_size && snap->saved_size <= LBR_MAX_SAVED)
		commit_note(w, put(begin_note(w, LBR_NOTE_SAVED), snap->saved, snap->saved_size));
	if (snap->called.nr)
		write_calls(w, snap);
	head = begin(w);
	*head = (struct lbr_sample_head){
		.id = LBR_EVENT_ID + event, .ip = target->addr, .pid = snap->pid, .tid = snap->tid,
		.time = snap->time, .cpu = snap->cpu, .period = 1,
	};
	/* Make the sample's ip the newest branch, so that perf's own views start there. */
	if (target->hook == LBR_HOOK_EXIT && own < snap->nr_branches)
		head->ip = snap->branches[own].from;
	at = put_chain(head + 1, snap, target->addr);
	head->nr_ips = at - (u64 *)(head + 1);
	at = put(put_fields(at, snap, event), stack, sizeof(stack));
	at = put(at, snap->branches, snap->nr_branches * sizeof(*snap->branches));
	at = put_calls(at, &snap->called);
	*at++ = snap->duration;

	w->time = snap->time;
	w->nr_buffered++;
	w->nr_samples++;
	commit(w, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, at);
}

/*
 * @losses and @overflows are totals of the whole run. Lost snapshots also get a
 * PERF_RECORD_LOST_SAMPLES, so that perf itself shows them.
 */
void lbr_writer__losses(struct lbr_writer *w, const u64 losses[LBR_LOST__NR], u64 overflows)
{
	u64 in_file[ARRAY_SIZE(w->losses)], more = 0;
	struct perf_record_lost_samples *record;

	for (int i = 0; i < LBR_LOST__NR; i++)
		more += losses[i] - w->losses[i];
	if (!more && overflows == w->losses[LBR_LOST__NR])
		return;
	memcpy(w->losses, losses, LBR_LOST__NR * sizeof(u64));
	w->losses[LBR_LOST__NR] = overflows;
	for (size_t i = 0; i < ARRAY_SIZE(in_file); i++)
		in_file[i] = w->losses[i] - w->earlier_losses[i];
	commit_note(w, put(begin_note(w, LBR_NOTE_LOSSES), in_file, sizeof(in_file)));
	if (!more)
		return;

	record = begin(w);
	record->lost = more;
	commit(w, PERF_RECORD_LOST_SAMPLES, 0, put_sample_id(w, record + 1, LBR_EVENT_ID));
}

/* Ends a round, and writes out the buffer, so that it survives if this process is killed. */
int lbr_writer__flush(struct lbr_writer *w)
{
	if (w->new_round)
		commit(w, PERF_RECORD_FINISHED_ROUND, 0, (struct perf_event_header *)begin(w) + 1);
	w->new_round = false;
	lbr_writer__drain(w);
	return w->err;
}

int lbr_writer__finish(struct lbr_writer *w)
{
	commit_note(w, begin_note(w, LBR_NOTE_END));
	if (lbr_writer__flush(w) || !w->data.path || w->data.is_pipe)
		return w->err;
	return lbr_writer__complete_file(w);
}

void lbr_writer__exit(struct lbr_writer *w)
{
	if (w->data.path)
		perf_data__close(&w->data);
	zstd_fini(&w->zstd);
	lbr_perf_header__exit(&w->header);
	free(w->buf);
	*w = (struct lbr_writer){};
}
