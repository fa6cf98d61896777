// SPDX-License-Identifier: GPL-2.0
/* A record counts as seen only if it is the same, even where hashes are. */
#include "lbrsnap/util/capture/recent.h"
#include "unit.h"

static bool is_new(struct lbr_recent *recent, const struct lbrsnap_record *record, u32 target)
{
	bool new = false;

	expect(lbr_recent__find(recent, record, target, &new));
	return new;
}

void lbr_unit__recent(void)
{
	struct lbrsnap_record record = {
		.nr_branches = 2, .branches = { { 10, 20 }, { 30, 40 } },
		.nr_frames = 2, .frames = { 50, 60 },
	};
	struct lbr_recent *recent = zalloc(sizeof(*recent));

	if (!expect(recent))
		return;
	expect(is_new(recent, &record, 0) && !is_new(recent, &record, 0));
	record.branches[0].flags = ((struct branch_flags){ .cycles = 7 }).value;
	expect(!is_new(recent, &record, 0));

	/* None of these changes the hash. */
	record.branches[1].to++;
	expect(is_new(recent, &record, 0));
	record.frames[0]++;
	record.frames[1] -= 3;
	expect(is_new(recent, &record, 0));
	record.branches[0].from -= 3;
	expect(is_new(recent, &record, 1));
	lbr_recent__forget(recent);
	expect(is_new(recent, &record, 1) && !is_new(recent, &record, 1));

	record.branches[1].flags = ((struct branch_flags){ .spec = PERF_BR_SPEC_WRONG_PATH }).value;
	expect(is_new(recent, &record, 1));
	lbr_recent__exit(recent);
	free(recent);
}
