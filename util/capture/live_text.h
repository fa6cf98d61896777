/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's text: its symbols, what the recording has of it, and our hooks in it. */
#ifndef __LBRSNAP_LIVE_TEXT_H
#define __LBRSNAP_LIVE_TEXT_H

#include "lbrsnap/util/capture/engine/deep.h"
#include "lbrsnap/util/capture/engine/governor.h"
#include "lbrsnap/util/capture/host/text_saver.h"
#include "sideband.h"
#include "util/ordered-events.h"

/* What the listener is told. After any change, an address may mean something else than before. */
struct lbr_text_change {
	const struct lbr_module	*unloaded;	/* or NULL */
	bool			has_new_modules;	/* some have come or gone */
	bool			is_new_file;	/* --switch-output began an empty file */
};

typedef void (*lbr_text_listener)(const struct lbr_text_change *change, void *arg);

/* Other files read the first three members, and call the saver. Only live_text.c replaces them. */
struct lbr_live_text {
	struct lbr_ksyms	ksyms;
	struct lbr_text_saver	saver;
	struct lbr_deep		deep;

	struct lbr_governor	governor;
	struct lbr_bpf		*bpf;
	struct lbr_sideband	*sideband;
	struct ordered_events	queue;		/* side band that is newer than the snapshots */
	u64			nr_lost;	/* records of the side band */
	u64			nr_module_loads;	/* when the modules were last listed */
	lbr_text_listener	changed;
	void			*arg;
};

void lbr_live_text__init(struct lbr_live_text *text, struct lbr_bpf *bpf, struct lbr_btfs *btfs,
			 struct lbr_sideband *sideband, struct lbr_writer *writer);
void lbr_live_text__listen(struct lbr_live_text *text, lbr_text_listener changed, void *arg);
void lbr_live_text__exit(struct lbr_live_text *text);

int lbr_live_text__collect(struct lbr_live_text *text);
int lbr_live_text__advance(struct lbr_live_text *text, u64 time);
int lbr_live_text__advance_fully(struct lbr_live_text *text);
int lbr_live_text__each_second(struct lbr_live_text *text);
void lbr_live_text__reread(struct lbr_live_text *text);
int lbr_live_text__first_file(struct lbr_live_text *text);
void lbr_live_text__next_file(struct lbr_live_text *text, bool keep);

int lbr_live_text__hook(struct lbr_live_text *text, struct lbr_points *points,
			struct lbr_point *point);
int lbr_live_text__move_hooks(struct lbr_live_text *text, const struct lbr_plan *plan);
int lbr_live_text__govern(struct lbr_live_text *text, u64 now);
void lbr_live_text__unhook(struct lbr_live_text *text);

#endif /* __LBRSNAP_LIVE_TEXT_H */
