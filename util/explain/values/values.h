/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Check values: the values on which a check decided ("readings"), and the settings that a user
 * could change to pass it ("knobs"). Documentation/answers.md shows how they are printed.
 */
#ifndef __LBRSNAP_VALUES_H
#define __LBRSNAP_VALUES_H

#include "lbrsnap/util/plan.h"
#include "lbrsnap/util/saved.h"
#include "check.h"

/* More would not fit the screen. Those nearest to the decision are kept. */
#define LBR_MAX_READINGS	8
#define LBR_MAX_KNOBS		5
#define LBR_MAX_NAME		128

enum lbr_read_at {
	LBR_READ_AT_CHECK,	/* by a probe */
	LBR_READ_AT_ENTRY,	/* it follows from the arguments alone */
	LBR_READ_AT_RETURN,	/* it also rests on memory read as the call returned */
};

/*
 * The value of one variable at a check. A new member of this struct, of lbr_knob or of
 * lbr_check_values also needs a row in kept/check_values.c.
 */
struct lbr_reading {
	char		name[LBR_MAX_NAME];
	u64		num;		/* of @size bytes, not extended */
	const char	*label;		/* its enumerator, or NULL */
	enum lbr_read_at read_at;
	u8		size;
	bool		is_signed, is_pointer, is_mask;
};

enum lbr_knob_kind {
	LBR_KNOB_SYSCTL,
	LBR_KNOB_RLIMIT,
	LBR_KNOB_CAPABILITY,
	LBR_KNOB_LSM,
	LBR_KNOB_CGROUP,
};

struct lbr_knob {
	enum lbr_knob_kind kind;
	char	name[LBR_MAX_NAME];
	char	value[LBR_SYSCTL_VALUE_LEN];	/* empty if it is not known */
	/* It is in the deciding statement, or is the limit that a capability there overrides. */
	bool	decides;
	bool	is_tentative;	/* the test of it may not have run */
	bool	is_of_some;	/* only some of the verdict's candidates test it */
	enum lbr_namespace lives_in;	/* of a sysctl */
	const struct lbr_sysctl *sysctl;

	/* These are of a capability. */
	u8	number;
	bool	only_overrides;		/* a limit or another test is what really failed */
	enum lbr_userns	userns;
	char	passed[LBR_MAX_NAME];	/* @userns as the source names it, or empty */
	bool	is_held_nested;		/* the task has it in a user namespace of its own */
};

struct lbr_check_values {
	struct lbr_checks	checks;
	struct lbr_reading	readings[LBR_MAX_READINGS];
	struct lbr_knob		knobs[LBR_MAX_KNOBS];
	int			nr_readings, nr_knobs;
	char			proof[LBR_MAX_TEXT];	/* such as "count != 8", or "" */
	char			comment[LBR_MAX_TEXT];	/* above the innermost check that has one */
};

void lbr_check_values__find(struct lbr_check_values *vals, const struct lbr_case *c,
			    const struct lbr_snapshot *snap);
bool lbr_case__is_refuted(const struct lbr_case *c, const struct lbr_snapshot *snap);

/* In probed.c */
bool lbr_check_values__plan_watch(const struct lbr_check_values *vals, const struct lbr_case *c,
				  struct lbr_watch *watch);

/* In refute.c */
bool lbr_place__can_be_refuted(const struct lbr_place *place);
bool lbr_check_values__refute(const struct lbr_check_values *vals);

/* In knobs.c */
void lbr_check_values__find_knobs(struct lbr_check_values *vals, const struct lbr_case *c,
				  const struct lbr_snapshot *snap);
void lbr_check_values__localize(struct lbr_check_values *vals, const struct lbr_snapshot *snap);

/* In fields.c */
void lbr_types__exit(struct lbr_types *types);

#endif /* __LBRSNAP_VALUES_H */
