// SPDX-License-Identifier: GPL-2.0
/* Decodes the notes that describe a recording, its targets, its text and its counts. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/decode.h"
#include "lbrsnap/util/saved.h"
#include "lbrsnap/util/secrets.h"
#include "decode.h"

/* Far above any real count, and low enough that sums of them do not wrap. */
#define MAX_COUNT	(1ULL << 40)
/* The kernel's KSYM_NAME_LEN. A function with a longer name counts as damage. */
#define MAX_NAME	512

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
	/* Recordings without the key are from x86. */
	if (strcmp(*meta.arch ? meta.arch : "x86_64", LBR_ARCH))
		return lbr_problem__set(problem, -EPROTO,
			"%s was not recorded on " LBR_ARCH ", the only architecture that this perf lbrsnap reads. Use the perf that recorded it.",
			rec->name);
	if (!meta.version || meta.engine >= LBR_ENGINE_AUTO || meta.deep >= LBR_DEEP_DEFAULT)
		return damaged(rec, "its description is invalid");
	rec->meta = meta;
	return rec->ops->meta ? rec->ops->meta(rec) : 0;
}

static void free_target(struct lbr_target *target)
{
	if (target) {
		free(target->name);
		free(target->syscall);
		free(target->request);
		free(target);
	}
}

static int read_target(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_target_note *note = take(c, 1, sizeof(*note));
	const char *name = take_string(c), *syscall = take_string(c);
	const char *request = take_string(c);
	const u8 *channel = take(c, 1, sizeof(*channel));
	struct lbr_target *target;

	if (!syscall || note->id != rec->targets.nr || note->id >= LBR_MAX_TARGETS ||
	    note->hook > LBR_HOOK_TRACEPOINT || note->returns > LBR_RETURNS_BOOL ||
	    (channel && *channel >= LBR_CHANNEL__NR))
		return damaged(rec, "a target is invalid");
	target = malloc(sizeof(*target));
	if (!target)
		return -ENOMEM;
	*target = (struct lbr_target){
		.id = note->id, .hook = note->hook, .returns = note->returns, .addr = note->addr,
		.name = strndup(name, MAX_NAME),
		.syscall = *syscall ? strndup(syscall, 64) : NULL,
		.request = request && *request ? strndup(request, MAX_NAME) : NULL,
		.channel = channel ? *channel : lbr_upgrade__channel(note->hook),
	};
	if (!target->name || lbr_array__push(&rec->targets, target)) {
		free_target(target);
		return -ENOMEM;
	}
	return 0;
}

static int read_specials(struct lbr_recording *rec, struct cursor *c, struct lbr_func *func)
{
	const char *replaced_by = take_string(c);
	const void *count = take(c, 1, sizeof(u32)), *specials;
	u32 nr = 0;

	if (count)
		memcpy(&nr, count, sizeof(nr));
	specials = take(c, nr, sizeof(struct lbr_special));
	if (!specials)
		return damaged(rec, "a function is invalid");
	func->specials_known = true;
	func->replaced_by = *replaced_by ? strndup(replaced_by, MAX_NAME) : NULL;
	return lbr_func__set_specials(func, specials, nr);
}

/*
 * Call it after each change to the text. It frees replaced functions that no path ran through, and
 * checks the limits.
 */
static int settle_text(struct lbr_recording *rec)
{
	int err = lbr_text__keep_used(&rec->text);

	if (rec->text.nr_funcs > LBR_MAX_FUNCS || rec->text.nr_bytes > LBR_MAX_TEXT_BYTES)
		return damaged(rec, "it holds more kernel text than the limit");
	return err;
}

static int read_func(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_func_note *note = take(c, 1, sizeof(*note));
	const u32 *unprobed = take(c, note ? note->nr_unprobed : 0, sizeof(*unprobed));
	bool has_bytes = note && (note->flags & LBR_FUNC_BYTES);
	const u8 *bytes = take(c, has_bytes ? note->size : 0, 1);
	const char *name = take_string(c), *module = take_string(c);
	const char *build_id = take_string(c), *lines = take_string(c);
	struct lbr_func *func;
	int err;

	if (!lines || !note->size || note->start + note->size < note->start ||
	    (has_bytes && note->size > LBR_MAX_FUNC_BYTES) ||
	    strlen(name) > MAX_NAME || strlen(module) > MAX_NAME || strlen(build_id) > MAX_NAME)
		return damaged(rec, "a function is invalid");

	func = lbr_func__new(note->start, note->size, name, *module ? module : NULL);
	if (!func)
		return -ENOMEM;
	func->probed = note->flags & LBR_FUNC_PROBED;
	func->is_traced = note->flags & LBR_FUNC_TRACED;
	func->build_id = *build_id ? strdup(build_id) : NULL;
	func->lines = *lines ? strdup(lines) : NULL;
	func->nr_unprobed = note->nr_unprobed;
	func->unprobed =
		func->nr_unprobed ? memdup(unprobed, func->nr_unprobed * sizeof(*unprobed)) : NULL;
	if ((func->nr_unprobed && !func->unprobed) ||
	    (has_bytes && lbr_func__set_bytes(func, bytes))) {
		lbr_func__free(func);
		return -ENOMEM;
	}
	err = note->flags & LBR_FUNC_SPECIALS ? read_specials(rec, c, func) : 0;
	if (err) {
		lbr_func__free(func);
		return err;
	}
	if (lbr_text__replace(&rec->text, func))
		return -ENOMEM;
	return settle_text(rec);
}

static int read_patch(struct lbr_recording *rec, struct cursor *c)
{
	const u64 *addr = take(c, 1, sizeof(*addr));
	int err = addr ? lbr_text__patch(&rec->text, *addr, c->at, c->end - c->at) : -ENOENT;

	if (err == -ENOENT)
		return damaged(rec, "a patch lies outside the saved code");
	return err ?: settle_text(rec);
}

static int deliver_counted(struct lbr_recording *rec, struct lbr_counted counted)
{
	if (counted.count > MAX_COUNT)
		return damaged(rec, "a count is impossible");
	counted.comm[LBR_COMM_LEN - 1] = '\0';
	return rec->ops->counted ? rec->ops->counted(rec, &counted) : 0;
}

static int read_counted(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_counted *next;
	int err = 0;

	while (!err && (next = take(c, 1, sizeof(*next))))
		err = deliver_counted(rec, *next);
	return err;
}

static int read_task_event(struct lbr_recording *rec, struct cursor *c)
{
	const struct lbr_task_event *note = take(c, 1, sizeof(*note));
	struct lbr_task_event event;

	if (!note)
		return damaged(rec, "a process is invalid");
	event = *note;
	event.comm[LBR_COMM_LEN - 1] = '\0';
	return rec->ops->task_event ? rec->ops->task_event(rec, &event) : 0;
}

static int set_hook(struct lbr_recording *rec, u64 function, u64 state)
{
	if (!need_map(&rec->hooks))
		return -ENOMEM;
	if (state > LBR_HOOK_DROPPED || hashmap__size(rec->hooks) >= LBR_MAX_FUNCS)
		return damaged(rec, "a hook is invalid");
	if (state == LBR_HOOK_DROPPED && lbr_recording__hook(rec, function) != LBR_HOOK_DROPPED)
		rec->nr_dropped_hooks++;
	return hashmap__set(rec->hooks, function, state, NULL, NULL);
}

/* Whether deep tracing hooked the function at that address, as of this point of the file. */
enum lbr_hook_state lbr_recording__hook(const struct lbr_recording *rec, u64 function)
{
	long state = LBR_HOOK_ABSENT;

	if (rec->hooks)
		hashmap__find(rec->hooks, function, &state);
	return state;
}

static int read_pair(struct lbr_recording *rec, u32 type, u64 first, u64 second)
{
	switch (type) {
	case LBR_NOTE_FORGET:
		lbr_text__remove(&rec->text, first, second);
		return settle_text(rec);
	case LBR_NOTE_REPEATS:
		return deliver_counted(rec, lbr_upgrade__repeats(rec, first, second));
	case LBR_NOTE_HOOKS:
		return set_hook(rec, first, second);
	case LBR_NOTE_EVIDENCE:
		return rec->ops->evidence ? rec->ops->evidence(rec, first, second) : 0;
	default:
		if (!rec->nr_runs++)
			rec->status = second;
		rec->last_status = second;
		return 0;
	}
}

static int read_pairs(struct lbr_recording *rec, struct cursor *c, u32 type)
{
	const u64 *pair;
	int err = 0;

	while (!err && (pair = take(c, 2, sizeof(*pair))))
		err = read_pair(rec, type, pair[0], pair[1]);
	return err;
}

static int read_words(struct lbr_recording *rec, struct cursor *c)
{
	const char *word;

	if (rec->words.nr)
		return damaged(rec, "it has two command lines");
	rec->has_words = true;
	while ((word = take_string(c))) {
		char *copy = strdup(word);

		if (!copy || lbr_array__push(&rec->words, copy)) {
			free(copy);
			return -ENOMEM;
		}
	}
	return 0;
}

/* The index in rec->words of the traced command, after "--"; or words.nr if there is none. */
size_t lbr_recording__command_at(const struct lbr_recording *rec)
{
	size_t at = 0;

	while (at < rec->words.nr && strcmp(rec->words.at[at++], "--"))
		;
	return at;
}

/*
 * A word of the command line with its secrets masked. --args stores them, but people share reports.
 * The caller frees the result, which is NULL without memory.
 */
char *lbr_recording__masked_word(const struct lbr_recording *rec, size_t index)
{
	struct strbuf word = STRBUF_INIT;

	if (lbr_secret__mask_word(rec->words.at[index], index ? rec->words.at[index - 1] : "",
				  &word) || strbuf_addch(&word, '\0'))
		strbuf_release(&word);
	return strbuf_detach(&word, NULL);
}

static int read_sysctl(struct lbr_recording *rec, struct cursor *c)
{
	const u64 *variable = take(c, 1, sizeof(*variable));
	const char *name = take_string(c), *value = take_string(c), *member = take_string(c);
	const char *held = take_string(c);
	struct lbr_sysctl *sysctl;

	if (!need_map(&rec->sysctls))
		return -ENOMEM;
	if (!value || hashmap__size(rec->sysctls) >= LBR_MAX_SYSCTLS)
		return damaged(rec, "a sysctl is invalid");
	/* The sysctl changed during the recording, so its value at a given snapshot is unknown. */
	if (hashmap__find(rec->sysctls, *variable, &sysctl)) {
		sysctl->value[0] = '\0';
		return 0;
	}
	sysctl = malloc(sizeof(*sysctl));
	if (!sysctl || hashmap__add(rec->sysctls, *variable, sysctl)) {
		free(sysctl);
		return -ENOMEM;
	}
	scnprintf(sysctl->name, sizeof(sysctl->name), "%s", name);
	scnprintf(sysctl->value, sizeof(sysctl->value), "%s", value);
	scnprintf(sysctl->member, sizeof(sysctl->member), "%s", member ?: "");
	sysctl->is_verbatim = held && !strcmp(held, value);
	return 0;
}

/* The sysctl that is stored at the address @variable, or NULL if the recording has none. */
const struct lbr_sysctl *lbr_recording__sysctl(const struct lbr_recording *rec, u64 variable)
{
	struct lbr_sysctl *sysctl = NULL;

	if (rec->sysctls)
		hashmap__find(rec->sysctls, variable, &sysctl);
	return sysctl;
}

static int read_losses(struct lbr_recording *rec, struct cursor *c)
{
	const u64 *count;

	for (int i = 0; i < LBR_LOST__NR && (count = take(c, 1, sizeof(*count))); i++) {
		if (*count > MAX_COUNT)
			return damaged(rec, "a count is impossible");
		rec->losses[i] = *count;
	}
	count = take(c, 1, sizeof(*count));
	if (count)
		rec->overflows = *count;
	return 0;
}

static bool is_note(const struct perf_event_header *record)
{
	const struct lbr_note *note = (const void *)record;

	return record->type == PERF_RECORD_TEXT_POKE && record->size >= sizeof(*note) &&
	       note->magic == LBR_NOTE_MAGIC && !note->zero;
}

static bool find_body(const struct lbr_note *note, struct cursor *c)
{
	*c = (struct cursor){ note->body, (const u8 *)&note->type + note->size };
	return c->end >= c->at && c->end <= (const u8 *)note + note->header.size;
}

static int read_note(struct lbr_recording *rec, const struct lbr_note *note,
		     struct lbr_problem *problem)
{
	struct cursor c;

	if (!find_body(note, &c))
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
	case LBR_NOTE_PATCH:
		return read_patch(rec, &c);
	case LBR_NOTE_FORGET:
	case LBR_NOTE_REPEATS:
	case LBR_NOTE_HOOKS:
	case LBR_NOTE_EVIDENCE:
	case LBR_NOTE_RUN:
		return read_pairs(rec, &c, note->type);
	case LBR_NOTE_BELOW:
		return lbr_recording__read_below(rec, &c);
	case LBR_NOTE_DETAIL:
		return lbr_recording__read_detail(rec, &c);
	case LBR_NOTE_SAVED:
		return lbr_recording__read_saved(rec, &c);
	case LBR_NOTE_CALLS:
		return lbr_recording__read_calls(rec, &c);
	case LBR_NOTE_SYSCTL:
		return read_sysctl(rec, &c);
	case LBR_NOTE_WORDS:
		return read_words(rec, &c);
	case LBR_NOTE_COUNTED:
		return read_counted(rec, &c);
	case LBR_NOTE_TASK:
		return read_task_event(rec, &c);
	case LBR_NOTE_LOSSES:
		return read_losses(rec, &c);
	case LBR_NOTE_END:
		rec->finished = true;
		return 0;
	default:
		return 0;
	}
}

/*
 * Decodes one record, and calls rec->ops. The caller has checked that @record is aligned and has
 * record->size bytes. Returns what a callback returned, -EBADMSG with rec->damage set, or -ENODATA
 * if the file is not a recording of perf lbrsnap.
 */
int lbr_recording__feed(struct lbr_recording *rec, const struct perf_event_header *record,
			struct lbr_problem *problem)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return rec->meta.version ? lbr_recording__read_sample(rec, record) : -ENODATA;
	return is_note(record) ? read_note(rec, (const void *)record, problem) : 0;
}

/* For lbr_recording__look_ahead(): decodes only kept notes. The normal pass reports damage. */
int lbr_recording__feed_ahead(struct lbr_recording *rec, const struct perf_event_header *record)
{
	const struct lbr_note *note = (const void *)record;
	struct cursor c;

	if (!is_note(record) || note->type != LBR_NOTE_KEPT || !find_body(note, &c))
		return 0;
	return lbr_recording__read_kept(rec, &c);
}

/* Frees what is only needed to explain snapshots. No more records may be fed after this. */
void lbr_recording__drop_text(struct lbr_recording *rec)
{
	lbr_recording__forget_notes(rec);
	lbr_recording__forget_kept(rec);
	lbr_array__free(&rec->below);
	hashmap__free(rec->hooks);
	rec->hooks = NULL;
	free_map(&rec->sysctls);
	free_map(&rec->rate_limited);
	free_map(&rec->first_of_key);
	lbr_text__exit(&rec->text);
}

void lbr_recording__exit(struct lbr_recording *rec)
{
	lbr_array__for_each(&rec->targets, target)
		free_target(*target);
	lbr_array__free(&rec->targets);
	lbr_array__for_each(&rec->words, word)
		free(*word);
	lbr_array__free(&rec->words);
	lbr_recording__drop_text(rec);
}
