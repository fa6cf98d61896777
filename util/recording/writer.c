// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "util/event.h"
#include "writer.h"

#define MAX_RECORD	65528
#define BUFFER_SIZE	(4 * 65536)
#define MAX_TEXT	8192

static int write_out(struct lbr_writer *w, const void *data, size_t size)
{
	if (!w->data.path || !size)
		return 0;
	if (writen(perf_data__fd(&w->data), data, size) < 0)
		return -errno;
	w->size += size;
	return 0;
}

static size_t start_compressed(void *record, size_t more)
{
	struct perf_event_header *header = record;

	if (more) {
		header->size += more;
		return more;
	}
	*header = (struct perf_event_header){ PERF_RECORD_COMPRESSED, 0, sizeof(*header) };
	return sizeof(*header);
}

static int write_compressed(struct lbr_writer *w)
{
	u64 packed[2 * LBR_COMPRESSED_CHUNK / sizeof(u64)];
	int err = 0;

	for (size_t done = 0; !err && done < w->len; done += LBR_COMPRESSED_CHUNK) {
		ssize_t size = zstd_compress_stream_to_records(&w->zstd, packed, sizeof(packed),
				w->buf + done, min_t(size_t, w->len - done, LBR_COMPRESSED_CHUNK),
				MAX_RECORD, start_compressed);

		err = size > 0 ? write_out(w, packed, size) : -EIO;
	}
	return err;
}

/* After an error, cut the file back, so that it holds exactly the snapshots counted. */
static void drain(struct lbr_writer *w)
{
	u64 good = w->size;

	if (!w->err) {
		w->err = w->envelope.compression && w->data.path ? write_compressed(w) :
								    write_out(w, w->buf, w->len);
		if (w->err && !w->data.is_pipe && !ftruncate(perf_data__fd(&w->data), good))
			w->size = good;
	}
	*(w->err ? &w->nr_dropped : &w->nr_stored) += w->nr_buffered;
	w->nr_buffered = 0;
	w->len = 0;
}

/* Room for one record of any size. */
static void *begin(struct lbr_writer *w)
{
	if (w->len + MAX_RECORD > BUFFER_SIZE)
		drain(w);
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

/* perf_data__open() would print its own message, and would move an earlier file first. */
int lbr_writer__check_path(const char *path, struct lbr_problem *problem)
{
	const char *slash = strrchr(path, '/');
	char dir[PATH_MAX];
	struct stat st;

	if (!strcmp(path, "-"))
		return !isatty(STDOUT_FILENO) ? 0 : lbr_problem__set(problem, -EINVAL,
			"'-o -' would write a recording to the terminal. Pipe it into 'perf lbrsnap report -i -'.");
	if (!stat(path, &st))
		errno = S_ISDIR(st.st_mode) ? EISDIR :
			faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) ? errno : 0;
	if (errno == ENOENT) {
		scnprintf(dir, sizeof(dir), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
		errno = faccessat(AT_FDCWD, dir, W_OK, AT_EACCESS) ? errno : 0;
	}
	return !errno ? 0 : lbr_problem__set(problem, -errno,
		"Cannot write %s: %m. Name another file with -o.", path);
}

/* @path may be NULL, or "-" for standard output. Call lbr_writer__exit() in any case. */
int lbr_writer__open(struct lbr_writer *w, const char *path, struct lbr_problem *problem)
{
	struct strbuf head = STRBUF_INIT;
	int err;

	w->buf = malloc(BUFFER_SIZE + sizeof(u64));
	if (!w->buf || zstd_init(&w->zstd, w->envelope.compression))
		return -ENOMEM;
	if (path) {
		w->data = (struct perf_data){ .path = path, .mode = PERF_DATA_MODE_WRITE };
		if (perf_data__open(&w->data)) {
			w->data.path = NULL;
			zfree(&w->buf);
			return lbr_problem__set(problem, -EIO, "Name another file with -o.");
		}
		err = w->data.is_pipe ? lbr_envelope__pipe_head(&w->envelope, &head) :
					lbr_envelope__head(&w->envelope, 0, &head);
		w->err = err ?: write_out(w, head.buf, head.len);
		w->data_offset = w->size;
		strbuf_release(&head);
	}
	write_meta(w, w->envelope.meta);
	return 0;
}

/* A record from the kernel, or one that perf made. */
void lbr_writer__record(struct lbr_writer *w, const struct perf_event_header *record)
{
	void *end = align(put(begin(w), record, min_t(size_t, record->size, MAX_RECORD)));

	commit(w, record->type, record->misc, end);
}

void lbr_writer__target(struct lbr_writer *w, const struct lbr_target *target)
{
	struct lbr_target_note note = { target->addr, target->id, target->hook, target->returns };
	void *at = put(begin_note(w, LBR_NOTE_TARGET), &note, sizeof(note));

	at = put_string(at, target->name, KSYM_NAME_LEN);
	commit_note(w, put_string(at, target->syscall, KSYM_NAME_LEN));
}

void lbr_writer__func(struct lbr_writer *w, const struct lbr_func *func)
{
	struct lbr_func_note note = {
		.start = func->start, .size = func->size, .nr_blind = func->nr_blind,
		.flags = (func->bytes ? LBR_FUNC_BYTES : 0) | (func->probed ? LBR_FUNC_PROBED : 0),
	};
	u8 *body = begin_note(w, LBR_NOTE_FUNC), *at;

	if (func->nr_blind * sizeof(u32) > MAX_TEXT) {
		note.nr_blind = 0;
		note.flags &= ~LBR_FUNC_PROBED;
	}
	at = put(body, &note, sizeof(note));
	at = put(at, func->blind, note.nr_blind * sizeof(u32));
	at = put(at, func->bytes, func->bytes ? func->size : 0);
	at = put_string(at, func->name, KSYM_NAME_LEN);
	at = put_string(at, func->module, KSYM_NAME_LEN);
	at = put_string(at, func->build_id, SBUILD_ID_SIZE);
	commit_note(w, put_string(at, func->lines, MAX_RECORD - 128 - (at - body)));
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

void lbr_writer__repeats(struct lbr_writer *w, u64 key, u64 count)
{
	write_pair(w, LBR_NOTE_REPEATS, key, count);
}

static u32 event_of(const struct lbr_writer *w, const struct lbr_target *target)
{
	return target->id < w->envelope.events.nr ? target->id : 0;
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
	u32 event = event_of(w, target), own = snap->flags & LBR_SNAP_RAW ? snap->wasted : 0;
	const u64 stack[] = { snap->nr_branches, -1ULL };
	struct lbr_sample_head *head = begin(w);
	u64 *at;

	*head = (struct lbr_sample_head){
		.id = LBR_EVENT_ID + event, .ip = target->addr, .pid = snap->pid, .tid = snap->tid,
		.time = snap->time, .cpu = snap->cpu, .period = 1,
	};
	/* With this, perf's views of the branches end where the record does. */
	if (target->hook == LBR_HOOK_EXIT && own < snap->nr_branches)
		head->ip = snap->branches[own].from;
	at = put_chain(head + 1, snap, target->addr);
	head->nr_ips = at - (u64 *)(head + 1);
	at = put(put_fields(at, snap, event), stack, sizeof(stack));
	at = put(at, snap->branches, snap->nr_branches * sizeof(*snap->branches));
	*at++ = snap->duration;

	w->time = snap->time;
	w->nr_buffered++;
	commit(w, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, at);
}

/* The totals so far. perf is told too, in its own terms. */
void lbr_writer__losses(struct lbr_writer *w, const u64 losses[LBR_LOST__NR])
{
	struct perf_record_lost_samples *record;
	u64 lost = 0;

	for (int i = 0; i < LBR_LOST__NR; i++)
		lost += losses[i];
	if (lost == w->lost)
		return;
	commit_note(w, put(begin_note(w, LBR_NOTE_LOSSES), losses, LBR_LOST__NR * sizeof(u64)));
	record = begin(w);
	record->lost = lost - w->lost;
	commit(w, PERF_RECORD_LOST_SAMPLES, 0, put_sample_id(w, record + 1, LBR_EVENT_ID));
	w->lost = lost;
}

/* What has been written so far will survive the death of this process. */
int lbr_writer__flush(struct lbr_writer *w)
{
	if (w->new_round)
		commit(w, PERF_RECORD_FINISHED_ROUND, 0, (struct perf_event_header *)begin(w) + 1);
	w->new_round = false;
	drain(w);
	return w->err;
}

int lbr_writer__finish(struct lbr_writer *w)
{
	struct strbuf head = STRBUF_INIT, tail = STRBUF_INIT;

	commit_note(w, begin_note(w, LBR_NOTE_END));
	if (lbr_writer__flush(w) || !w->data.path || w->data.is_pipe)
		return w->err;

	w->err = lbr_envelope__head(&w->envelope, w->size - w->data_offset, &head) ?:
		 lbr_envelope__tail(&w->envelope, w->size, &tail);
	if (!w->err) {
		u64 good = w->size;

		w->err = write_out(w, tail.buf, tail.len);
		if (w->err && !ftruncate(perf_data__fd(&w->data), good))
			w->size = good;
	}
	if (!w->err && pwrite(perf_data__fd(&w->data), head.buf, head.len, 0) < 0)
		w->err = -errno;
	strbuf_release(&head);
	strbuf_release(&tail);
	return w->err;
}

void lbr_writer__exit(struct lbr_writer *w)
{
	if (w->data.path)
		perf_data__close(&w->data);
	zstd_fini(&w->zstd);
	lbr_envelope__exit(&w->envelope);
	free(w->buf);
	*w = (struct lbr_writer){};
}
