/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as it is read, one record at a time. Nothing in it is trusted. */
#ifndef __LBRSNAP_RECORDING_H
#define __LBRSNAP_RECORDING_H

#include <stdio.h>
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/code/text.h"
#include "lbrsnap/util/problem.h"
#include "format.h"

/* Limits, so that an untrusted file cannot use up memory. A file over one counts as damaged. */
#define LBR_MAX_TARGETS		65536
#define LBR_MAX_FUNCS		400000
#define LBR_MAX_TEXT_BYTES	(64 << 20)
#define LBR_MAX_SYSCTLS		8192
/* Limits on LBR_NOTE_KEPT. Entries over them are ignored, and do not count as damage. */
#define LBR_MAX_KEPT		16384
#define LBR_MAX_KEPT_BYTES	(16 << 20)

struct lbr_reader;
struct lbr_recording;

/* An iterator over the strings of one kept entry; see lbr_kept_strings__next(). */
struct lbr_kept_strings {
	const char *at, *end;
};

struct lbr_sysctl {
	char	name[LBR_SYSCTL_NAME_LEN];
	char	value[LBR_SYSCTL_VALUE_LEN];	/* empty if it is unknown, or has changed */
	char	member[LBR_SYSCTL_MEMBER_LEN];	/* of a namespace's struct, or empty */
	bool	is_verbatim;	/* the variable holds @value itself, in the same unit */
};

/*
 * Callbacks of the reader; each may be NULL. Return 0 to go on, a positive number to stop reading,
 * or a negative errno to fail.
 */
struct lbr_recording_ops {
	int (*meta)(struct lbr_recording *rec);
	int (*snapshot)(struct lbr_recording *rec, const struct lbr_snapshot *snap);
	int (*counted)(struct lbr_recording *rec, const struct lbr_counted *counted);
	int (*evidence)(struct lbr_recording *rec, u64 sample, u32 evidence);
	int (*task_event)(struct lbr_recording *rec, const struct lbr_task_event *event);
	/* After each record that reader.c takes from a file. @size is 0 for a pipe. */
	int (*progress)(struct lbr_recording *rec, u64 done, u64 size);
};

struct lbr_recording {
	const struct lbr_recording_ops *ops;
	void			*arg;
	const char		*name;
	FILE			*file;		/* while a regular file is being read; else NULL */
	struct lbr_reader	*reader;	/* while any file or pipe is read; else NULL */

	struct lbr_meta		meta;		/* version 0 until it has been read */
	struct lbr_text		text;
	LBR_ARRAY(struct lbr_target *) targets;
	u64			losses[LBR_LOST__NR];
	u64			overflows;	/* of deep tracing's rings */
	struct hashmap		*hooks;		/* by function: its enum lbr_hook_state */
	size_t			nr_dropped_hooks;
	struct hashmap		*sysctls;	/* by the address of the variable */
	struct hashmap		*rate_limited;	/* by caller of net_ratelimit(): its last message */
	struct hashmap		*kept;		/* by key; see lbr_recording__look_ahead() */
	size_t			kept_size;
	struct hashmap		*first_of_key;	/* for upgrade.c: a struct lbr_counted */
	LBR_ARRAY(char *)	words;		/* the command line after "record" or "why" */
	bool			has_words;	/* @words was stored, though it may be empty */
	u64			nr_samples;
	u64			nr_skipped;	/* samples that @skips has left out */
	bool			skips;		/* out of time: do not call ops->snapshot */
	u32			nr_runs;	/* of the command, that have ended */
	int			status;		/* of the first run, as wait() gives it */
	int			last_status;
	/* Collected from the notes that precede a sample, and cleared after it. */
	LBR_ARRAY(struct lbr_snapshot) below;
	struct lbr_snapshot	detail;
	void			*saved;
	u32			saved_size;
	struct lbr_call		*calls;		/* with only their flags */
	u32			nr_calls;
	struct lbr_call_span	span;
	bool			finished;	/* the recorder closed it */
	const char		*damage;	/* why the rest could not be read, or NULL */
	u64			damage_at;
};

int lbr_recording__feed(struct lbr_recording *rec, const struct perf_event_header *record,
			struct lbr_problem *problem);
enum lbr_hook_state lbr_recording__hook(const struct lbr_recording *rec, u64 function);
const struct lbr_sysctl *lbr_recording__sysctl(const struct lbr_recording *rec, u64 variable);
size_t lbr_recording__command_at(const struct lbr_recording *rec);
char *lbr_recording__masked_word(const struct lbr_recording *rec, size_t index);
void lbr_recording__drop_text(struct lbr_recording *rec);
void lbr_recording__exit(struct lbr_recording *rec);

/* In kept.c */
struct lbr_kept_strings lbr_recording__kept(const struct lbr_recording *rec, u64 key);
const char *lbr_kept_strings__next(struct lbr_kept_strings *strings);

/* In reader.c */
int lbr_recording__look_ahead(struct lbr_recording *rec, bool may_wait);
int lbr_recording__read(struct lbr_recording *rec, bool force, struct lbr_problem *problem);
int lbr_recording__read_stream(struct lbr_recording *rec, FILE *file, u64 size,
			       struct lbr_problem *problem);

#endif /* __LBRSNAP_RECORDING_H */
