/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording to a perf.data or a pipe, to a listener in this process, or to both. */
#ifndef __LBRSNAP_WRITER_H
#define __LBRSNAP_WRITER_H

#include "lbrsnap/util/code/text.h"
#include "lbrsnap/util/problem.h"
#include "perf_header.h"
#include "util/compress.h"
#include "util/data.h"

/* The largest aligned size that a perf record's header can hold. */
#define LBR_MAX_RECORD 65528

typedef int (*lbr_listener)(const struct perf_event_header *record, void *arg);

struct lbr_writer {
	/* Set these before lbr_writer__open(). */
	struct lbr_perf_header	header;
	lbr_listener		listener;
	void			*listener_arg;

	/* The first error stays, and makes every later call do nothing. */
	int			err;
	u64			nr_stored;	/* snapshots that reached the file */
	u64			nr_dropped;	/* snapshots that did not, after an error */
	u64			nr_samples;	/* in this file, whether stored or dropped */
	u64			size;		/* of this file */
	u64			earlier_size;	/* of the earlier files, with --switch-output */

	struct perf_data	data;
	struct zstd_data	zstd;
	u8			*buf;
	size_t			len;
	u64			nr_buffered;
	u64			data_offset, data_end;
	u64			time;
	/* By enum lbr_loss, and then deep tracing's: totals now, and when this file began. */
	u64			losses[LBR_LOST__NR + 1], earlier_losses[LBR_LOST__NR + 1];
	bool			new_round;
	bool			in_appendix;
};

int lbr_writer__open(struct lbr_writer *w, const char *path, struct lbr_problem *problem);
int lbr_writer__reopen(struct lbr_writer *w, const char *path, struct lbr_problem *problem);
void lbr_writer__record(struct lbr_writer *w, const struct perf_event_header *record);
void lbr_writer__target(struct lbr_writer *w, const struct lbr_target *target);
void lbr_writer__func(struct lbr_writer *w, const struct lbr_func *func);
void lbr_writer__patch(struct lbr_writer *w, u64 addr, const void *bytes, size_t len);
void lbr_writer__forget(struct lbr_writer *w, u64 start, u64 size);
void lbr_writer__snapshot(struct lbr_writer *w, const struct lbr_snapshot *snap);
void lbr_writer__counted(struct lbr_writer *w, const struct lbr_counted *counted);
void lbr_writer__task_event(struct lbr_writer *w, const struct lbr_task_event *event);
void lbr_writer__hook(struct lbr_writer *w, u64 function, enum lbr_hook_state state);
void lbr_writer__evidence(struct lbr_writer *w, u64 sample, u32 evidence);
void lbr_writer__sysctl(struct lbr_writer *w, u64 addr, const char *name, const char *value,
			const char *member, const char *held);
void lbr_writer__run(struct lbr_writer *w, u32 number, int status);
void lbr_writer__words(struct lbr_writer *w, const char *words, size_t size);
void lbr_writer__kept(struct lbr_writer *w, u64 key, const char *strings, size_t size);
void lbr_writer__losses(struct lbr_writer *w, const u64 losses[LBR_LOST__NR], u64 overflows);
int lbr_writer__flush(struct lbr_writer *w);
int lbr_writer__finish(struct lbr_writer *w);
void lbr_writer__exit(struct lbr_writer *w);

/* In file.c */
int lbr_writer__check_path(const char *path, struct lbr_problem *problem);
int lbr_writer__check_renaming(const char *path, struct lbr_problem *problem);
char *lbr_writer__set_aside(struct lbr_writer *w);
bool lbr_writer__begin_appendix(struct lbr_writer *w);
void lbr_writer__end_appendix(struct lbr_writer *w);

/* In file.c, for writer.c only */
int lbr_writer__open_file(struct lbr_writer *w, const char *path, struct lbr_problem *problem);
void lbr_writer__drain(struct lbr_writer *w);
int lbr_writer__complete_file(struct lbr_writer *w);

#endif /* __LBRSNAP_WRITER_H */
