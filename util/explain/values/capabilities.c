// SPDX-License-Identifier: GPL-2.0
/* Which capability a call of capable() or its like asks for, and in which user namespace. */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capabilities.h"
#include "knob_search.h"
#include "arg_replay.h"

static void name_userns(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 call,
			const struct lbr_capability_test *test, struct lbr_knob *knob)
{
	const struct lbr_inlines *chain = lbr_knob_search__lines(ks, cfg, call);
	const char *passed = NULL;
	char text[LBR_MAX_TEXT];
	size_t len;

	knob->userns = test->userns;
	if (test->userns == LBR_USERNS_PASSED && chain->nr &&
	    lbr_inline__statement(&chain->at[chain->nr - 1], ks->c->lines, text))
		passed = lbr_text__argument(text, test->name, test->argument - 1, &len);
	if (passed && strstarts(passed, "&init_user_ns,"))
		knob->userns = LBR_USERNS_INITIAL;
	else if (passed && len < sizeof(knob->passed))
		scnprintf(knob->passed, sizeof(knob->passed), "%.*s", (int)len, passed);
}

/* The call at @call returned false. If it tests a capability, adds that and returns true. */
bool lbr_knob_search__add_capable(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 call)
{
	const struct lbr_capability_test *test =
		lbr_capability_test__of(lbr_case__callee(ks->c, cfg, call));
	struct lbr_knob *knob = NULL;
	s64 number;

	if (!test)
		return false;
	number = lbr_check__argument(ks->check, ks->c, ks->snap, cfg, call, test->argument);
	if (lbr_capability__name(number))
		knob = lbr_knob_search__add(ks, LBR_KNOB_CAPABILITY, lbr_capability__name(number));
	if (knob) {
		name_userns(ks, cfg, call, test, knob);
		knob->number = number;
	}
	return true;
}
