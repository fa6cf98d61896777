// SPDX-License-Identifier: GPL-2.0
/* Chooses what is kept: each verdict's places, each cause's check values, and their source. */
#include <linux/kernel.h>
#include <linux/time64.h>
#include "keep.h"
#include "kept.h"
#include "util/time-utils.h"

/* Further causes keep their places, but not their check values, which take time to find. */
#define MAX_VALUES	1024
/* The time allowed for the values of routine causes, which the user has not been shown. */
#define UNSHOWN_MS	300

struct keeper {
	struct lbr_writer	*writer;
	struct strbuf		entry;
	struct hashmap		written;	/* the keys of entries and of excerpts */
};

/* Claims @key. False if it was written already, or a reader would accept no more entries. */
static bool is_new(struct keeper *k, u64 key)
{
	return hashmap__size(&k->written) < LBR_MAX_KEPT && !hashmap__add(&k->written, key, 0);
}

/* An entry that could not be formatted is left out, and the reader does without it. */
static void write_entry(struct keeper *k, u64 key, int err)
{
	if (!err)
		lbr_writer__kept(k->writer, key, k->entry.buf, k->entry.len);
	k->entry.len = 0;
}

static void keep_source(struct keeper *k, const struct lbr_explanation *expl,
			const struct lbr_place *place)
{
	const struct lbr_source_file *file = lbr_place__source(place, &expl->input->lines);
	int first, last;
	u64 key;

	if (!file)
		return;
	key = lbr_excerpt__key(place->at.file);
	lbr_excerpt__range(file, place->at.line, &first, &last);
	if (is_new(k, lbr_hash__mix(key, first)))
		write_entry(k, key, lbr_excerpt__format(file, first, last, &k->entry));
}

static void keep_placed(struct keeper *k, const struct lbr_explanation *expl)
{
	const struct lbr_placed *placed = &expl->placed;
	bool has_lines = placed->headline.at.file;
	u64 key = lbr_kept__verdict_key(expl);

	lbr_array__for_each(&placed->candidates, place)
		has_lines |= !!place->at.file;
	/*
	 * With a vmlinux, keep even a place without a line, so that no reader is told to get one.
	 */
	if ((!has_lines && !expl->input->lines.kernel->debuginfo) || !is_new(k, key))
		return;
	keep_source(k, expl, &placed->headline);
	lbr_array__for_each(&placed->candidates, place)
		keep_source(k, expl, place);
	write_entry(k, key, lbr_kept__format_placed(placed, &k->entry));
}

static void keep_check_values(struct keeper *k, const struct lbr_explanation *expl,
			      const struct lbr_snapshot *snap)
{
	u64 key = lbr_kept__values_key(expl, snap);
	struct lbr_check_values vals;

	if (!expl->input->lines.kernel->debuginfo || !is_new(k, key))
		return;
	lbr_expl__check_values(expl, snap, &vals);
	for (int i = 0; i < vals.checks.nr; i++)
		keep_source(k, expl, &vals.checks.at[i].place);
	write_entry(k, key, lbr_kept__format_check_values(&vals, &k->entry));
}

static bool may_be_shown(const struct lbr_report *report, const struct lbr_cause *cause)
{
	return !cause->is_routine || cause->was_shown || report->detail == LBR_DETAIL_PATHS;
}

/* @report is sorted, and is of the one recording that @writer has written. */
void lbr_report__keep(const struct lbr_report *report, struct lbr_writer *writer)
{
	struct keeper k = { .writer = writer, .entry = STRBUF_INIT };
	u64 deadline = rdclock() + UNSHOWN_MS * NSEC_PER_MSEC;

	lbr_hash__init(&k.written);
	/* Two paths may share a key, and the first wins. So write refuted places first. */
	lbr_array__for_each(&report->explanations, expl) {
		if ((*expl)->placed.confidence.doubts & LBR_DOUBT_OTHER_VALUES)
			keep_placed(&k, *expl);
	}
	for (size_t i = 0; i < min_t(size_t, report->causes.nr, MAX_VALUES); i++) {
		const struct lbr_cause *cause = report->causes.at[i];

		keep_placed(&k, cause->expl);
		if (may_be_shown(report, cause) || rdclock() < deadline)
			keep_check_values(&k, cause->expl, lbr_cause__example(cause));
	}
	lbr_array__for_each(&report->explanations, expl)
		keep_placed(&k, *expl);
	hashmap__clear(&k.written);
	strbuf_release(&k.entry);
}
