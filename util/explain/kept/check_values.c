// SPDX-License-Identifier: GPL-2.0
/*
 * A struct lbr_check_values, to and from strings. Each member that a view shows needs a row here.
 * In the file, the struct itself is named "grounds".
 */
#include <linux/kernel.h>
#include "kept.h"
#include "members.h"

static const struct lbr_kept_member values_members[] = {
	LBR_TEXT(struct lbr_check_values, proof),
	LBR_TEXT(struct lbr_check_values, comment),
	{}
};

static const struct lbr_kept_member reading_members[] = {
	LBR_TEXT(struct lbr_reading, name),
	LBR_WORD(struct lbr_reading, num),
	LBR_STRING(struct lbr_reading, label),
	LBR_NUMBER(struct lbr_reading, read_at, 0, LBR_READ_AT_RETURN),
	LBR_NUMBER(struct lbr_reading, size, 1, sizeof(u64)),
	LBR_FLAG(struct lbr_reading, is_signed),
	LBR_FLAG(struct lbr_reading, is_pointer),
	LBR_FLAG(struct lbr_reading, is_mask),
	{}
};

static const struct lbr_kept_member knob_members[] = {
	LBR_NUMBER(struct lbr_knob, kind, 0, LBR_KNOB_CGROUP),
	LBR_TEXT(struct lbr_knob, name),
	LBR_TEXT(struct lbr_knob, value),
	LBR_FLAG(struct lbr_knob, decides),
	LBR_FLAG(struct lbr_knob, only_overrides),
	LBR_FLAG(struct lbr_knob, is_tentative),
	LBR_FLAG(struct lbr_knob, is_of_some),
	LBR_NUMBER(struct lbr_knob, lives_in, 0, LBR_NAMESPACE__NR - 1),
	LBR_NUMBER(struct lbr_knob, number, 0, 63),
	LBR_NUMBER(struct lbr_knob, userns, 0, LBR_USERNS_OF_FILE),
	LBR_TEXT(struct lbr_knob, passed),
	LBR_FLAG(struct lbr_knob, is_held_nested),
	{}
};

/* Snapshots with nothing saved share the values of their path. Others are keyed by their time. */
u64 lbr_kept__values_key(const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	u64 hash = lbr_hash__mix(lbr_kept__verdict_key(expl), 1);

	if (snap->saved_size)
		return lbr_hash__mix(hash, snap->time);
	lbr_array__for_each(&expl->verdict.path.steps, step)
		hash = lbr_hash__mix(hash, lbr_step__insn(step)->addr);
	return hash;
}

int lbr_kept__format_check_values(const struct lbr_check_values *vals, struct strbuf *out)
{
	const struct lbr_check *checks = vals->checks.at;
	int err = lbr_members__format(values_members, "grounds", vals, out);

	for (int i = 0; !err && i < vals->checks.nr; i++)
		err = lbr_kept__format_place("check", &checks[i].place, checks[i].step, out);
	for (int i = 0; !err && i < vals->nr_readings; i++)
		err = lbr_members__format(reading_members, "reading", &vals->readings[i], out);
	for (int i = 0; !err && i < vals->nr_knobs; i++)
		err = lbr_members__format(knob_members, "knob", &vals->knobs[i], out);
	return err;
}

static bool parse_struct(const struct lbr_explanation *expl, const char *name,
			 struct lbr_kept_strings strings, struct lbr_check_values *vals)
{
	struct lbr_checks *checks = &vals->checks;

	if (!strcmp(name, "grounds"))
		return lbr_members__parse(values_members, strings, vals);
	if (!strcmp(name, "check") && checks->nr < LBR_MAX_CHECKS)
		return lbr_kept__parse_place(expl, strings, &checks->at[checks->nr++]);
	if (!strcmp(name, "reading") && vals->nr_readings < LBR_MAX_READINGS)
		return lbr_members__parse(reading_members, strings,
					  &vals->readings[vals->nr_readings++]);
	if (!strcmp(name, "knob") && vals->nr_knobs < LBR_MAX_KNOBS)
		return lbr_members__parse(knob_members, strings,
					  &vals->knobs[vals->nr_knobs++]);
	return true;
}

/* Fills in @vals from the file. False if it has none for @snap, or expl->is_kept is false. */
bool lbr_kept__take_check_values(const struct lbr_explanation *expl,
				 const struct lbr_snapshot *snap, struct lbr_check_values *vals)
{
	struct lbr_kept_strings strings;
	const char *name;

	if (!expl->is_kept)
		return false;
	strings = lbr_recording__kept(&expl->input->recording, lbr_kept__values_key(expl, snap));
	memset(vals, 0, sizeof(*vals));
	while ((name = lbr_members__next_struct(&strings))) {
		if (!parse_struct(expl, name, strings, vals))
			return false;
	}
	/* Other recordings share this explanation, and their sysctls may have other values. */
	for (int i = 0; expl->is_borrowed && i < vals->nr_knobs; i++) {
		if (vals->knobs[i].kind == LBR_KNOB_SYSCTL)
			vals->knobs[i].value[0] = '\0';
	}
	return strings.at;
}
