/* SPDX-License-Identifier: GPL-2.0 */
/* perf's usual records of processes, mappings and changes to kernel text. */
#ifndef __LBRSNAP_SIDEBAND_H
#define __LBRSNAP_SIDEBAND_H

#include "lbrsnap/util/capture/host/ksyms.h"
#include "lbrsnap/util/capture/target/options.h"
#include "lbrsnap/util/recording/writer.h"
#include "util/machine.h"
#include "util/tool.h"

/* A CPU that came online after the start, and so has an evlist of its own. */
struct lbr_late_cpu {
	int			cpu;
	struct evlist		*evlist;
};

struct lbr_sideband {
	struct evlist		*evlist;
	struct evsel		*text, *symbols;	/* the events for changes to the kernel */
	LBR_ARRAY(struct lbr_late_cpu) late;
	struct target		tasks;
	pid_t			command;	/* of its first run, or 0 */
	struct lbr_writer	*writer;
	struct perf_tool	tool;
	struct machine		machine;
	bool			has_machine;
	bool			tracks_maps;	/* so that user frames can be named */
};

typedef int (*lbr_sideband_fn)(union perf_event *event, u64 time, void *arg);

int lbr_sideband__open(struct lbr_sideband *sb, const struct lbr_options *opts, pid_t command,
		       struct lbr_writer *writer, struct lbr_problem *problem);
void lbr_sideband__ignore_text(struct lbr_sideband *sb, bool symbols_too);
void lbr_sideband__watch_text(struct lbr_sideband *sb);
int lbr_sideband__reopen(struct lbr_sideband *sb, int cpu);
void lbr_sideband__close(struct lbr_sideband *sb);
void lbr_sideband__describe_kernel(struct lbr_sideband *sb, const struct lbr_ksyms *ksyms);
void lbr_sideband__describe_module(struct lbr_sideband *sb, const struct lbr_module *module);
void lbr_sideband__describe_tasks(struct lbr_sideband *sb);
int lbr_sideband__drain(struct lbr_sideband *sb, lbr_sideband_fn fn, void *arg);
void lbr_sideband__write(struct lbr_sideband *sb, union perf_event *event);
bool lbr_sideband__wait(struct lbr_sideband *sb, int timeout_ms);
struct thread *lbr_sideband__thread(struct lbr_sideband *sb, const struct lbr_snapshot *snap);
void lbr_sideband__note_program(struct lbr_sideband *sb, struct dso *dso);

#endif /* __LBRSNAP_SIDEBAND_H */
