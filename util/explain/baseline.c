// SPDX-License-Identifier: GPL-2.0
/*
 * A failure is in the baseline if the good run has the same call with the same error on the same
 * object, at what may be the same check. Nothing is compared that another boot or host would
 * change.
 */
#include <linux/kernel.h>
#include "baseline.h"
#include "object.h"

/* Past these, the good run's failures are not noted, and so seem new. */
#define MAX_CALLS	1000000
#define MAX_PATHS	256

struct lbr_baseline_call {
	LBR_ARRAY(const struct lbr_explanation *) all;
};

void lbr_baseline__init(struct lbr_baseline *baseline)
{
	lbr_keymap__init(&baseline->calls);
	baseline->report.fills = baseline;
}

/* Returns true if the key includes an object, such as a path or a port. */
static bool make_key(struct lbr_key *key, const struct lbr_snapshot *snap, bool with_object)
{
	const struct lbr_target *target = snap->target;
	bool is_about_process =
		target->channel == LBR_CHANNEL_SIGNAL || target->channel == LBR_CHANNEL_WAIT;

	lbr_key__reset(key);
	lbr_key__add(key, target->channel << 1 | with_object);
	/* The function behind a channel differs between kernels. */
	lbr_key__add_string(key, target->request ?: target->syscall ?: target->name);
	lbr_key__add(key, snap->flags & LBR_SNAP_FAILED ? snap->retval : 1);
	lbr_key__add_string(key, is_about_process ? snap->comm : NULL);
	return with_object && lbr_key__add_objects(key, snap);
}

static int add_to_call(struct lbr_baseline *baseline, const struct lbr_explanation *expl)
{
	long index = lbr_keymap__number(&baseline->calls, &baseline->key);
	struct lbr_baseline_call *call;

	if (index < 0) {
		index = baseline->entries.nr;
		if (index == MAX_CALLS)
			return 0;
		if (!lbr_array__add(&baseline->entries) ||
		    lbr_keymap__set_number(&baseline->calls, &baseline->key, index))
			return -ENOMEM;
	}
	call = &baseline->entries.at[index];
	lbr_array__for_each(&call->all, known) {
		if (*known == expl)
			return 0;
	}
	return call->all.nr < MAX_PATHS ? lbr_array__push(&call->all, expl) : 0;
}

/* Adds a failure with its object and without, as the other recording may have no arguments. */
int lbr_baseline__add(struct lbr_baseline *baseline, const struct lbr_explanation *expl,
		      const struct lbr_snapshot *snap)
{
	int err = 0;

	for (int with_object = 0; !err && with_object <= 1; with_object++) {
		make_key(&baseline->key, snap, with_object);
		err = add_to_call(baseline, expl);
	}
	return err;
}

/* Compares function names without a compiler's suffix, such as ".isra.0". */
static bool is_same_name(const char *a, const char *b)
{
	return a && b && strcspn(a, ".") == strcspn(b, ".") && !strncmp(a, b, strcspn(a, "."));
}

/* Lines and offsets mean nothing in another build, but a condition's text mostly stays. */
static bool is_same_place(const struct lbr_place *a, const struct lbr_place *b, bool is_one_kernel)
{
	if (!a->symbol || !b->symbol)
		return false;
	if (is_one_kernel && !strcmp(a->symbol->build_id ?: "", b->symbol->build_id ?: "")) {
		if (a->at.file && b->at.file && !strcmp(a->at.file, b->at.file) &&
		    a->at.line == b->at.line)
			return true;
		return !strcmp(a->symbol->name, b->symbol->name) &&
		       a->addr - a->symbol->start == b->addr - b->symbol->start;
	}
	if (!lbr_tokens__is_empty(a->condition) && !lbr_tokens__is_empty(b->condition))
		return lbr_tokens__search(a->condition, b->condition) ||
		       lbr_tokens__search(b->condition, a->condition);
	return is_same_name(a->at.function, b->at.function) ||
	       is_same_name(a->symbol->name, b->symbol->name);
}

static const struct lbr_place *place_at(const struct lbr_placed *placed, size_t i)
{
	return i ? &placed->candidates.at[i - 1] : &placed->headline;
}

static bool share_place(const struct lbr_explanation *a, const struct lbr_explanation *b)
{
	const char *build_id = a->input->recording.meta.build_id;
	bool is_one_kernel = *build_id && !strcmp(build_id, b->input->recording.meta.build_id);

	for (size_t i = 0; i <= a->placed.candidates.nr; i++) {
		for (size_t k = 0; k <= b->placed.candidates.nr; k++) {
			if (is_same_place(place_at(&a->placed, i), place_at(&b->placed, k),
					  is_one_kernel))
				return true;
		}
	}
	return false;
}

/* Is the check certainly among the places of @expl? If not, they prove no difference. */
static bool lists_check(const struct lbr_explanation *expl)
{
	return lbr_confidence__is_exhaustive(&expl->placed.confidence);
}

/*
 * May @expl be at the same check as one of the good run's failures in @call? A good run's failure
 * with an unknown check matches everything only if no other has a known check. Otherwise one
 * overwritten branch stack would hide every new failure of that call.
 */
static bool may_be_among(const struct lbr_baseline_call *call, const struct lbr_explanation *expl)
{
	bool can_tell = false;

	lbr_array__for_each(&call->all, known) {
		if (share_place(*known, expl))
			return true;
		can_tell |= lists_check(*known);
	}
	return !can_tell || !lists_check(expl);
}

/* Does the good run have the failure @snap, which is from @input and explained by @expl? */
bool lbr_baseline__has(struct lbr_baseline *baseline, const struct lbr_input *input,
		       const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	const struct lbr_meta *good = &baseline->report.inputs.at[0]->recording.meta;
	bool has_object = make_key(&baseline->key, snap,
				   good->has_args == input->recording.meta.has_args);
	long index = lbr_keymap__number(&baseline->calls, &baseline->key);

	if (index < 0)
		return false;
	/* Which check finds a file missing depends on what the kernel has cached. */
	if (has_object && (snap->retval == -ENOENT || snap->retval == -ENOTDIR))
		return true;
	return may_be_among(&baseline->entries.at[index], expl);
}

/* The caller must call lbr_report__exit() on baseline->report itself. */
void lbr_baseline__exit(struct lbr_baseline *baseline)
{
	lbr_array__for_each(&baseline->entries, call)
		lbr_array__free(&call->all);
	lbr_array__free(&baseline->entries);
	lbr_keymap__exit(&baseline->calls);
	lbr_key__exit(&baseline->key);
}
