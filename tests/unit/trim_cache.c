// SPDX-License-Identifier: GPL-2.0
/* A record counts as seen only if it is the same, even where hashes are. */
#include "lbrsnap/util/capture/trim_cache.h"
#include "unit.h"

static bool is_new(struct lbr_trim_cache *recent, const struct lbrsnap_raw_event *raw, u32 target)
{
	bool new = false;

	expect(lbr_trim_cache__find(recent, raw, target, &new));
	return new;
}

void lbr_unit__recent(void)
{
	struct lbrsnap_raw_event raw = {
		.nr_branches = 2, .branches = { { 10, 20 }, { 30, 40 } },
		.nr_frames = 2, .frames = { 50, 60 },
	};
	struct lbr_trim_cache *recent = zalloc(sizeof(*recent));

	if (!expect(recent))
		return;
	expect(is_new(recent, &raw, 0) && !is_new(recent, &raw, 0));
	raw.branches[0].flags = ((struct branch_flags){ .cycles = 7 }).value;
	expect(!is_new(recent, &raw, 0));

	/* None of these changes the hash. */
	raw.branches[1].to++;
	expect(is_new(recent, &raw, 0));
	raw.frames[0]++;
	raw.frames[1] -= 3;
	expect(is_new(recent, &raw, 0));
	raw.branches[0].from -= 3;
	expect(is_new(recent, &raw, 1));
	lbr_trim_cache__forget(recent);
	expect(is_new(recent, &raw, 1) && !is_new(recent, &raw, 1));

	raw.branches[1].flags = ((struct branch_flags){ .spec = PERF_BR_SPEC_WRONG_PATH }).value;
	expect(is_new(recent, &raw, 1));
	lbr_trim_cache__exit(recent);
	free(recent);
}
