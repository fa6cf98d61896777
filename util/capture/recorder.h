/* SPDX-License-Identifier: GPL-2.0 */
/* One run of the recorder: prepare.c sets it up, recorder.c drives it, deliver.c writes it down. */
#ifndef __LBRSNAP_RECORDER_H
#define __LBRSNAP_RECORDER_H

#include "lbrsnap/util/capture/engine/engine.h"
#include "lbrsnap/util/capture/engine/pmu.h"
#include "lbrsnap/util/capture/engine/probes.h"
#include "lbrsnap/util/capture/engine/missed_hooks.h"
#include "lbrsnap/util/capture/engine/spare_prog.h"
#include "lbrsnap/util/capture/engine/watch.h"
#include "lbrsnap/util/capture/target/points.h"
#include "backlog.h"
#include "pending_events.h"
#include "calls/tracer.h"
#include "capture.h"
#include "catalog.h"
#include "command.h"
#include "followups.h"
#include "hotplug.h"
#include "live_text.h"
#include "output.h"
#include "trim_cache.h"
#include "sideband.h"
#include "story/story.h"

/* What deliver.c keeps from one snapshot to the next. */
struct lbr_converter {
	u64			newest;		/* the latest time of a raw event so far */
	struct lbr_pending	pending;
	struct lbr_trim_cache	trim_cache;
	struct lbr_sysctls	*sysctls;	/* NULL until a snapshot needs them */
	u32			own_net, own_ipc;	/* the inodes of our namespaces */
	bool			keeps_payloads;	/* for the snapshot that is being written */
	/* The buffers that the snapshot being written points to. */
	struct strbuf		args, user_stack, saved;
	struct lbr_facts	facts;
	char			packet[400];
};

/* The probes that probing.c has placed for a while. */
struct lbr_probing {
	struct lbr_watcher	watcher;
	bool			has_read_values;	/* in a rerun; no further one is needed */
	u64			until;		/* when the probes go; 0 if there are none */
	bool			has_tracer;	/* the function tracer goes with them */
	size_t			nr_lasting;	/* attachments from before them, which stay */
};

/* Under 'why', a thread detaches while the answer is worked out. */
struct lbr_detacher {
	pthread_t		thread;
	bool			has_thread;
	bool			is_awaited;	/* the answer is out, so progress may be shown */
};

/* For the closing line. */
struct lbr_totals {
	u64			nr_repeats, nr_without_branches;
	u64			nr_missed;	/* calls that may have lacked a hook or a probe */
	u64			losses[LBR_LOST__NR], overflows;
};

struct lbr_recorder {
	const struct lbr_options *opts;
	const struct lbr_consumer *consumer;
	struct lbr_problem	*problem;
	struct lbr_meta		meta;
	struct lbr_totals	totals;

	/* What to trace. */
	struct lbr_command	command;
	struct lbr_call_filter	call_filter;
	struct lbrsnap_packet_insn packet_insns[LBRSNAP_PACKET_INSNS];
	struct lbr_points	points;
	struct lbr_catalog	catalog;

	/* What traces it. */
	const struct lbr_engine_ops *engine;
	bool			fell_back;	/* to this engine, for want of an LBR */
	struct lbr_bpf		bpf;
	struct lbr_pmu		pmu;
	struct lbr_probes	probes;
	struct lbr_probing	probing;
	struct lbr_tracer	tracer;
	struct lbr_problem	no_calls;	/* why the tracer could not be started */
	struct lbr_missed_hooks	missed;
	struct lbr_spare_prog	spare;
	struct lbr_story	story;
	struct lbr_detacher	detacher;

	/* The stages from the kernel to the file, in their order. */
	struct lbr_sideband	sideband;
	struct lbr_hotplug	hotplug;
	struct lbr_live_text	text;
	struct lbr_backlog	backlog;
	struct lbr_converter	conv;
	struct lbr_followups	followups;
	struct lbr_output	output;
};

int lbr_recorder__prepare(struct lbr_recorder *r, bool listing);
int lbr_recorder__attach(struct lbr_recorder *r);
int lbr_recorder__attach_point(struct lbr_recorder *r, struct lbr_point *point);
void lbr_recorder__exit(struct lbr_recorder *r);

/* In detach.c */
void lbr_recorder__begin_detaching(struct lbr_recorder *r);
void lbr_recorder__detach(struct lbr_recorder *r);

/* In deliver.c */
void lbr_recorder__init_converter(struct lbr_recorder *r);
void lbr_recorder__exit_converter(struct lbr_recorder *r);
int lbr_recorder__take_snapshot(const struct lbrsnap_raw_event *raw, void *recorder);

/* In repeats.c */
void lbr_recorder__write_repeats(struct lbr_recorder *r, u64 before);
int lbr_recorder__end_floods(struct lbr_recorder *r);

/* In probing.c */
int lbr_recorder__check_also(struct lbr_recorder *r);
int lbr_recorder__place_probes(struct lbr_recorder *r);
bool lbr_recorder__watches_recurring(const struct lbr_recorder *r);
bool lbr_recorder__narrows_down(const struct lbr_recorder *r);
int lbr_recorder__probe_recurring(struct lbr_recorder *r, u64 now);
int lbr_recorder__probe_for_rerun(struct lbr_recorder *r);

#endif /* __LBRSNAP_RECORDER_H */
