/* SPDX-License-Identifier: GPL-2.0 */
/* One run of the recorder: prepare.c sets it up, recorder.c drives it, deliver.c writes it down. */
#ifndef __LBRSNAP_RECORDER_H
#define __LBRSNAP_RECORDER_H

#include "capture.h"
#include "pmu.h"
#include "points.h"
#include "probes.h"
#include "recent.h"
#include "sideband.h"
#include "util/ordered-events.h"

struct lbr_recorder {
	const struct lbr_options *opts;
	const struct lbr_audience *audience;
	struct lbr_problem	*problem;
	struct lbr_meta		meta;

	struct lbr_wanted	wanted;
	struct lbr_ksyms	ksyms;
	struct lbr_bpf		bpf;
	struct lbr_pmu		pmu;
	struct lbr_points	points;
	struct lbr_probes	probes;
	struct lbr_sideband	sideband;
	struct lbr_saver	saver;
	struct lbr_writer	writer;

	LBR_ARRAY(struct lbr_point *) targets;	/* by id */
	struct hashmap		syscalls;	/* their points, by number */
	struct ordered_events	queue;		/* of the side band */
	u64			newest;		/* time of a snapshot */
	struct lbr_recent	recent;
	struct strbuf		args, user_stack;

	struct hashmap		repeats;	/* by key: how many have been written */
	u64			nr_repeats, nr_without_record;
	u64			losses[LBR_LOST__NR];
	u64			side_band_lost;
	struct hashmap		nameless;	/* pages of text that kallsyms does not know */
	LBR_ARRAY(u64)		lives;		/* by CPU: which time online its events are from */
};

/* Set by a signal: its number. */
extern volatile int lbr_stop;

int lbr_recorder__prepare(struct lbr_recorder *r, bool listing);
int lbr_recorder__attach(struct lbr_recorder *r);
void lbr_recorder__detach(struct lbr_recorder *r);
void lbr_recorder__exit(struct lbr_recorder *r);
void lbr_recorder__print_points(struct lbr_recorder *r, FILE *out);

/* In deliver.c */
void lbr_recorder__init_queue(struct lbr_recorder *r);
int lbr_recorder__take_snapshot(void *recorder, void *data, size_t size);
int lbr_recorder__queue_side_band(struct lbr_recorder *r);
void lbr_recorder__write_repeats(struct lbr_recorder *r);

/* In modules.c */
int lbr_recorder__follow_modules(struct lbr_recorder *r);
int lbr_recorder__learn_address(struct lbr_recorder *r, u64 addr);

/* In hotplug.c */
int lbr_recorder__note_cpus(struct lbr_recorder *r);
int lbr_recorder__follow_cpus(struct lbr_recorder *r);

/* In messages.c */
void lbr_recorder__announce(const struct lbr_recorder *r);
void lbr_recorder__print_totals(struct lbr_recorder *r);

#endif /* __LBRSNAP_RECORDER_H */
