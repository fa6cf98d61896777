// SPDX-License-Identifier: GPL-2.0
/* A program's search for a value that works is routine, even if one try has no exact verdict. */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/explain/causes.h"
#include "unit.h"

/*
 * A call fails and then succeeds. It fails twice more: first with a verdict of
 * @kind that puts it in another cause, and then as at the start.
 */
static bool has_main_cause(enum lbr_kind kind)
{
	struct lbr_target target = { .channel = LBR_CHANNEL_RETURN };
	struct lbr_snapshot snap = { .target = &target, .retval = -EINVAL };
	struct lbr_input input = {};
	struct lbr_explanation usual = { .input = &input, .placed.kind = LBR_EXACT };
	struct lbr_explanation odd = { .input = &input, .placed.kind = kind };
	struct lbr_cause causes[] = { { .expl = &usual }, { .expl = &odd } };
	struct lbr_main_cause main = {};
	struct lbr_trail trail;

	for (int i = 0; i < 3; i++) {
		struct lbr_cause *cause = &causes[i % ARRAY_SIZE(causes)];

		input.recording.nr_samples = i;
		snap.calls += 2;
		expect(!lbr_main_cause__add(&main, cause, cause->expl, &snap));
	}
	lbr_main_cause__add_evidence(&main, 0, LBR_EVIDENCE_RECOVERED);
	lbr_trail__by_score(&trail, &main.failures);
	lbr_main_cause__exit(&main);
	return trail.reason;
}

void lbr_unit__main_cause(void)
{
	expect(!has_main_cause(LBR_INTERRUPTED));
	expect(!has_main_cause(LBR_AMBIGUOUS));
	/* A different check refused the second call, so it is not another try at the same limit. */
	expect(has_main_cause(LBR_EXACT));
}
