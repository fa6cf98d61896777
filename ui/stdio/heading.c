// SPDX-License-Identifier: GPL-2.0
/* What a report is of, and what it lacks. */
#include <linux/kernel.h>
#include "text.h"

/* A line for each way in which the report is less than whole. */
void lbr_print__damage(struct lbr_out *out, const struct lbr_report *report)
{
	lbr_array__for_each(&report->inputs, input) {
		const struct lbr_recording *rec = &(*input)->recording;

		if (rec->damage)
			lbr_out__line(out, "Partial result: %s is unfinished or damaged at byte %llu (%s). All before that is shown.",
				      rec->name, (unsigned long long)rec->damage_at, rec->damage);
		else if (!rec->finished && !report->live)
			lbr_out__line(out, "Partial result: %s is unfinished, as when the recorder is killed or the disk fills. All that it flushed is shown.",
				      rec->name);
		if (rec->nr_skipped)
			lbr_out__line(out, "Partial result: the last %llu snapshots were still waiting at the interrupt, and are left out.",
				      (unsigned long long)rec->nr_skipped);
	}
	lbr_array__for_each(&report->empty_files, name)
		lbr_out__line(out, "Partial result: %s is empty, and was left out.", *name);
	if (report->limited)
		lbr_out__line(out, "Partial result: some paths are not explained, as the report reached its limit of memory, or was interrupted.");
}

static bool is_made_alike(const struct lbr_input *one, const struct lbr_input *other)
{
	const struct lbr_meta *a = &one->recording.meta, *b = &other->recording.meta;

	return !strcmp(a->release, b->release) && a->engine == b->engine && a->depth == b->depth &&
	       lbr_deep_mode__is_on(a->deep) == lbr_deep_mode__is_on(b->deep) &&
	       a->early == b->early && a->emulated == b->emulated;
}

/* One line stands for all the recordings that were made as the input @first was. */
static void print_origin(struct lbr_out *out, const struct lbr_report *report, size_t first)
{
	struct lbr_input *const *inputs = report->inputs.at;
	const struct lbr_meta *meta = &inputs[first]->recording.meta;
	size_t nr_alike = 0;
	bool one_host = true;

	for (size_t i = 0; i < report->inputs.nr; i++) {
		if (!is_made_alike(inputs[i], inputs[first]))
			continue;
		if (i < first)
			return;
		one_host &= inputs[i]->host == inputs[first]->host;
		nr_alike++;
	}
	lbr_out__add(out, "# ");
	if (nr_alike > 1)
		lbr_out__add(out, "%zu recordings from ", nr_alike);
	lbr_out__add(out, "%s%s, Linux %s: engine %s", meta->host, one_host ? "" : " and other hosts",
		     meta->release, lbr_engine__name(meta->engine));
	if (meta->depth)
		lbr_out__add(out, ", %llu entries", (unsigned long long)meta->depth);
	lbr_out__line(out, "%s%s%s", lbr_deep_mode__is_on(meta->deep) ? ", deep" : "",
		      meta->early ? ", early snapshots" : "", meta->emulated ? ", emulated CPU" : "");
}

void lbr_print__heading(struct lbr_out *out, const struct lbr_report *report)
{
	for (size_t i = 0; i < report->inputs.nr; i++)
		print_origin(out, report, i);
	lbr_out__add(out, "# ");
	lbr_say__count(out, report->nr_snapshots, "snapshot");
	if (report->nr_counted)
		lbr_out__add(out, " (%llu only counted)", (unsigned long long)report->nr_counted);
	lbr_out__add(out, ", %llu lost", (unsigned long long)lbr_report__lost(report));
	for (int i = 0; i < LBR_LOST__NR; i++) {
		if (lbr_report__lost_by(report, i))
			lbr_out__add(out, " (%s: %llu)", lbr_loss__name(i),
				     (unsigned long long)lbr_report__lost_by(report, i));
	}
	lbr_out__add(out, ", ");
	lbr_say__count(out, report->causes.nr, "cause");
	lbr_out__end(out);
}
