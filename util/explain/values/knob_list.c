// SPDX-License-Identifier: GPL-2.0
/* Merges the knobs of several tests, and sorts them: limits before capabilities. */
#include <linux/capability.h>
#include <linux/kernel.h>
#include "knob_search.h"

/* The capabilities that do nothing but bypass a test of ownership or of a mode. */
#define BYPASSES \
	(1ULL << CAP_DAC_OVERRIDE | 1ULL << CAP_DAC_READ_SEARCH | 1ULL << CAP_FOWNER | \
	 1ULL << CAP_IPC_OWNER | 1ULL << CAP_KILL | 1ULL << CAP_MAC_OVERRIDE)

static int index_of(const struct lbr_knobs *knobs, const char *name)
{
	for (int i = 0; i < knobs->nr; i++) {
		if (!strcmp(knobs->at[i].name, name))
			return i;
	}
	return -1;
}

/* Adds @knob, or replaces a tentative one of its name. NULL if it did neither. */
static struct lbr_knob *add(struct lbr_knobs *knobs, const struct lbr_knob *knob)
{
	int i = index_of(knobs, knob->name);

	if (i >= 0 && knobs->at[i].is_tentative == knob->is_tentative)
		knobs->at[i].decides |= knob->decides;
	if (i >= 0 ? knob->is_tentative || !knobs->at[i].is_tentative : knobs->nr == LBR_MAX_FOUND)
		return NULL;
	if (i < 0)
		i = knobs->nr++;
	knobs->at[i] = *knob;
	return &knobs->at[i];
}

/* Adds a knob, for the caller to fill in. NULL if it was known already, or there is no room. */
struct lbr_knob *lbr_knob_search__add(const struct lbr_knob_search *ks, enum lbr_knob_kind kind,
				      const char *name)
{
	struct lbr_knob knob = {
		.kind = kind, .decides = ks->decides, .is_tentative = ks->is_tentative,
	};

	scnprintf(knob.name, sizeof(knob.name), "%s", name);
	return add(ks->knobs, &knob);
}

/* Adds @more to @knobs, but no tentative capability: to name one would invite granting it. */
void lbr_knobs__add(struct lbr_knobs *knobs, const struct lbr_knobs *more, bool is_tentative)
{
	for (int i = 0; i < more->nr; i++) {
		struct lbr_knob knob = more->at[i];

		knob.is_tentative |= is_tentative;
		if (!knob.is_tentative || knob.kind != LBR_KNOB_CAPABILITY)
			add(knobs, &knob);
	}
}

static bool is_limit(const struct lbr_knob *knob)
{
	return knob->kind != LBR_KNOB_CAPABILITY && knob->kind != LBR_KNOB_LSM;
}

/* In "if (over_limit && !capable())", it is the limit that decides. */
static void mark_overrides(struct lbr_knobs *knobs)
{
	bool has_limit = false, has_capability = false;

	for (int i = 0; i < knobs->nr; i++) {
		const struct lbr_knob *knob = &knobs->at[i];

		has_limit |= is_limit(knob) && !knob->is_tentative;
		has_capability |= knob->kind == LBR_KNOB_CAPABILITY && knob->decides;
	}
	for (int i = 0; i < knobs->nr; i++) {
		struct lbr_knob *knob = &knobs->at[i];

		if (is_limit(knob))
			knob->decides |= has_capability;
		else if (knob->kind == LBR_KNOB_CAPABILITY)
			knob->only_overrides = has_limit || (BYPASSES >> knob->number & 1);
	}
}

/* A limit that is only tentative, and not in the deciding statement, is seldom relevant. */
static void drop_tentative_guards(struct lbr_knobs *knobs)
{
	int nr = 0;

	for (int i = 0; i < knobs->nr; i++) {
		if (knobs->at[i].decides || !knobs->at[i].is_tentative)
			knobs->at[nr++] = knobs->at[i];
	}
	knobs->nr = nr;
}

/* Call it once @knobs has all that were found for one check. */
void lbr_knobs__finish_check(struct lbr_knobs *knobs)
{
	mark_overrides(knobs);
	drop_tentative_guards(knobs);
}

/*
 * Merges the knobs of one candidate, @its. Any candidate may be the check, so a knob stays certain
 * only if all of them have it.
 */
void lbr_knobs__add_candidate(struct lbr_knobs *knobs, const struct lbr_knobs *its, bool is_first)
{
	for (int i = 0; i < knobs->nr; i++) {
		struct lbr_knob *knob = &knobs->at[i];
		int same = index_of(its, knob->name);

		if (same < 0) {
			knob->is_tentative = knob->is_of_some = true;
			continue;
		}
		knob->is_tentative |= its->at[same].is_tentative;
		knob->decides &= its->at[same].decides;
		knob->only_overrides &= its->at[same].only_overrides;
	}
	for (int i = 0; i < its->nr; i++) {
		struct lbr_knob *knob = NULL;

		if (index_of(knobs, its->at[i].name) < 0)
			knob = add(knobs, &its->at[i]);
		if (knob && !is_first)
			knob->is_tentative = knob->is_of_some = true;
	}
}

/* Lower comes first. Of two capabilities that would each do, CAP_SYS_ADMIN is the one to avoid. */
static int rank(const struct lbr_knob *knob)
{
	if (knob->kind == LBR_KNOB_CAPABILITY)
		return 4 + 4 * knob->is_tentative + 2 * (knob->number == CAP_SYS_ADMIN) +
		       !knob->decides;
	if (knob->kind == LBR_KNOB_LSM)
		return 2;
	return knob->is_tentative ? 3 : !knob->decides;
}

/* A stable sort, so that among equals the knob nearest to the check stays first. */
void lbr_knobs__sort(struct lbr_knobs *knobs)
{
	for (int i = 1; i < knobs->nr; i++) {
		struct lbr_knob knob = knobs->at[i];
		int at;

		for (at = i; at && rank(&knobs->at[at - 1]) > rank(&knob); at--)
			knobs->at[at] = knobs->at[at - 1];
		knobs->at[at] = knob;
	}
}
