// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "recording.h"

/* Far above any real count, and low enough that sums of them do not wrap. */
#define MAX_COUNT	(1ULL << 40)
#define MAX_NAME	512

/* Reading past the end gives NULL, and so does every read after that. */
struct cursor {
	const u8 *at, *end;
};

static const void *take(struct cursor *c, u64 nr, size_t size)
{
	const void *start = c->at;

	if (!c->at || nr > (u64)(c->end - c->at) / size) {
		c->at = NULL;
		return NULL;
	}
	c->at += nr * size;
	return start;
}

static const char *take_string(struct cursor *c)
{
	return c->at ? take(c, strnlen((const char *)c->at, c->end - c->at) + 1, 1) : NULL;
}

static int damaged(struct lbr_recording *rec, const char *what)
{
	rec->damage = what;
	return -EBADMSG;
}

static int read_meta(struct lbr_recording *rec, struct cursor *c, struct lbr_problem *problem)
{
	struct lbr_meta meta = {};
	const char *pair;

	if (rec->meta.version)
		return damaged(rec, "a second recording begins");
	while ((pair = take_string(c))) {
#define NUMBER(key)								\
		if (strstarts(pair, #key "="))					\
			meta.key = strtoull(pair + sizeof(#key), NULL, 0);
#define STRING(key)								\
		if (strstarts(pair, #key "="))					\
			scnprintf(meta.key, sizeof(meta.key), "%s", pair + sizeof(#key));
		LBR_META_NUMBERS(NUMBER)
		LBR_META_STRINGS(STRING)
	}
	if (meta.version > LBR_FORMAT_VERSION)
		return lbr_problem__set(problem, -EPROTO,
			"%s has format version %llu, and this perf lbrsnap reads up to %d. Use a newer one.",
			rec->name, (unsigned long long)meta.version, LBR_FORMAT_VERSION);
	if (!meta.version || meta.engine >= LBR_ENGINE_AUTO)
		return damaged(rec, "its description is invalid");
	rec->meta = meta;
	return rec->ops->meta ? rec->ops->meta(rec) : 0;
}

static void free_target(struct lbr_target *target)
{
	if (target) {
		free(target->name);
		free(target->syscall);
		free(target);
	}
}

static int read_target(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_target_note *note = take(c, 1, sizeof(*note));
	const char *name = take_string(c), *syscall = take_string(c);
	struct lbr_target *target;

	if (!syscall || note->id != rec->targets.nr || note->id >= LBR_MAX_TARGETS ||
	    note->hook > LBR_HOOK_TRACEPOINT || note->returns > LBR_RETURNS_BOOL)
		return damaged(rec, "a target is invalid");
	target = malloc(sizeof(*target));
	if (!target)
		return -ENOMEM;
	*target = (struct lbr_target){
		.id = note->id, .hook = note->hook, .returns = note->returns, .addr = note->addr,
		.name = strndup(name, MAX_NAME),
		.syscall = *syscall ? strndup(syscall, 64) : NULL,
	};
	if (!target->name || lbr_array__push(&rec->targets, target)) {
		free_target(target);
		return -ENOMEM;
	}
	return 0;
}

static int read_func(struct lbr_recording *rec, struct cursor *c)
{
	const u8 *start = c->at;
	const struct lbr_func_note *note = take(c, 1, sizeof(*note));
	const u32 *blind = take(c, note ? note->nr_blind : 0, sizeof(*blind));
	bool has_bytes = note && (note->flags & LBR_FUNC_BYTES);
	const u8 *bytes = take(c, has_bytes ? note->size : 0, 1);
	const char *name = take_string(c), *module = take_string(c);
	const char *build_id = take_string(c), *lines = take_string(c);
	struct lbr_func *func;

	if (!lines || !note->size || note->start + note->size < note->start ||
	    (has_bytes && note->size > LBR_MAX_FUNC_BYTES) ||
	    strlen(name) > MAX_NAME || strlen(module) > MAX_NAME || strlen(build_id) > MAX_NAME)
		return damaged(rec, "a function is invalid");
	rec->nr_other_bytes += c->at - start - (has_bytes ? note->size : 0);
	if (rec->text.nr_funcs >= LBR_MAX_FUNCS ||
	    rec->text.nr_bytes + rec->nr_other_bytes > LBR_MAX_TEXT_BYTES)
		return damaged(rec, "it holds more kernel text than the limit");

	func = lbr_func__new(note->start, note->size, name, *module ? module : NULL);
	if (!func)
		return -ENOMEM;
	func->probed = note->flags & LBR_FUNC_PROBED;
	func->build_id = *build_id ? strdup(build_id) : NULL;
	func->lines = *lines ? strdup(lines) : NULL;
	func->nr_blind = note->nr_blind;
	func->blind = func->nr_blind ? memdup(blind, func->nr_blind * sizeof(*blind)) : NULL;
	if ((func->nr_blind && !func->blind) || (has_bytes && lbr_func__set_bytes(func, bytes))) {
		lbr_func__free(func);
		return -ENOMEM;
	}
	lbr_text__add(&rec->text, func);
	return 0;
}

static int read_pairs(struct lbr_recording *rec, struct cursor *c, u32 type)
{
	const u64 *pair;
	int err = 0;

	while (!err && (pair = take(c, 2, sizeof(*pair)))) {
		if (type == LBR_NOTE_FORGET)
			lbr_text__remove(&rec->text, pair[0], pair[1]);
		else if (pair[1] > MAX_COUNT)
			err = damaged(rec, "a count is impossible");
		else if (rec->ops->repeats)
			err = rec->ops->repeats(rec, pair[0], pair[1]);
	}
	return err;
}

static int read_losses(struct lbr_recording *rec, struct cursor *c)
{
	const u64 *count;

	for (int i = 0; i < LBR_LOST__NR && (count = take(c, 1, sizeof(*count))); i++) {
		if (*count > MAX_COUNT)
			return damaged(rec, "a count is impossible");
		rec->losses[i] = *count;
	}
	return 0;
}

static int read_note(struct lbr_recording *rec, const struct lbr_note *note,
		     struct lbr_problem *problem)
{
	struct cursor c = { note->body, (const u8 *)&note->type + note->size };

	if (c.end < c.at || c.end > (const u8 *)note + note->header.size)
		return damaged(rec, "a note is larger than its record");
	if (note->type == LBR_NOTE_META)
		return read_meta(rec, &c, problem);
	if (!rec->meta.version)
		return damaged(rec, "its description is missing");

	switch (note->type) {
	case LBR_NOTE_TARGET:
		return read_target(rec, &c);
	case LBR_NOTE_FUNC:
		return read_func(rec, &c);
	case LBR_NOTE_FORGET:
	case LBR_NOTE_REPEATS:
		return read_pairs(rec, &c, note->type);
	case LBR_NOTE_LOSSES:
		return read_losses(rec, &c);
	case LBR_NOTE_END:
		rec->finished = true;
		return 0;
	default:
		return 0;
	}
}

/* NULL if the string is empty, or does not lie within the raw data. */
static const char *dynamic_string(const u8 *raw, u32 size, u32 where)
{
	u32 offset = where & 0xffff, len = where >> 16;

	return len > 1 && offset + len <= size && !raw[offset + len - 1] ?
	       (const char *)raw + offset : NULL;
}

/* After the kernel's marker comes the target itself, and after the user's, the user's frames. */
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

static int read_sample(struct lbr_recording *rec, const struct perf_event_header *record)
{
	struct cursor c = { (const u8 *)record, (const u8 *)record + record->size };
	const struct lbr_sample_head *head = take(&c, 1, sizeof(*head));
	const u64 *ips = take(&c, head ? head->nr_ips : 0, sizeof(*ips));
	const u32 *size = take(&c, 1, sizeof(*size));
	const u8 *raw = size && *size % 8 == 4 ? take(&c, *size, 1) : NULL;
	const struct branch_stack *stack = raw ? take(&c, 1, sizeof(*stack)) : NULL;
	struct lbr_sample_fields fields;
	struct lbr_snapshot snap;

	if (!stack || !take(&c, stack->nr, sizeof(stack->entries[0])) ||
	    stack->nr > LBR_MAX_BRANCHES || *size < sizeof(fields))
		return damaged(rec, "a snapshot has impossible sizes");
	memcpy(&fields, raw, sizeof(fields));
	if (fields.target >= rec->targets.nr ||
	    ((fields.flags & LBR_SNAP_RAW) && fields.wasted > stack->nr))
		return damaged(rec, "a snapshot is invalid");

	snap = (struct lbr_snapshot){
		.target = rec->targets.at[fields.target], .time = head->time,
		.retval = fields.retval, .duration = fields.duration, .key = fields.key,
		.cpu = head->cpu, .pid = head->pid, .tid = head->tid, .flags = fields.flags,
		.wasted = fields.wasted, .nr_branches = stack->nr, .branches = stack->entries,
		.args = dynamic_string(raw, *size, fields.args),
		.user_stack = dynamic_string(raw, *size, fields.user_stack),
	};
	memcpy(snap.comm, fields.comm, strnlen(fields.comm, sizeof(snap.comm) - 1));
	split_chain(&snap, ips, head->nr_ips);
	return rec->ops->snapshot ? rec->ops->snapshot(rec, &snap) : 0;
}

/*
 * @record is aligned, and as long as it says. -EBADMSG means that rec->damage
 * is set, and -ENODATA that it is another program's recording.
 */
int lbr_recording__feed(struct lbr_recording *rec, const struct perf_event_header *record,
			struct lbr_problem *problem)
{
	const struct lbr_note *note = (const void *)record;

	if (record->type == PERF_RECORD_SAMPLE)
		return rec->meta.version ? read_sample(rec, record) : -ENODATA;
	if (record->type == PERF_RECORD_TEXT_POKE && record->size >= sizeof(*note) &&
	    note->magic == LBR_NOTE_MAGIC && !note->zero)
		return read_note(rec, note, problem);
	return 0;
}

void lbr_recording__exit(struct lbr_recording *rec)
{
	lbr_array__for_each(&rec->targets, target)
		free_target(*target);
	lbr_array__free(&rec->targets);
	lbr_text__exit(&rec->text);
}
