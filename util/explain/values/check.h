/* SPDX-License-Identifier: GPL-2.0 */
/* The check that a verdict names, and the checks inside the helpers whose results it tests. */
#ifndef __LBRSNAP_CHECK_H
#define __LBRSNAP_CHECK_H

#include "lbrsnap/util/explain/verdict/place.h"
#include "lbrsnap/util/offsets.h"

/* The verdict's own, and three helpers deep. */
#define LBR_MAX_CHECKS	4
#define LBR_MAX_TEXT	512

/* The BTF of one kernel at a time, loaded when first asked for. */
struct lbr_types {
	struct btf	*btf;
	char		build_id[LBR_META_LEN];
	/* A cache, as it is slow to find a struct by its name. */
	s64		offsets[LBR_OFFSET__NR];
	bool		has_offset[LBR_OFFSET__NR];
};

/* The parts of a struct lbr_explanation that the code in this folder needs. */
struct lbr_case {
	struct lbr_lines		*lines;
	struct lbr_types		*types;
	const struct lbr_verdict	*verdict;
	const struct lbr_placed		*placed;
	/* The snapshot of the delivery, and the snapshot that the verdict's path was built from. */
	const struct lbr_snapshot	*delivery, *evidence;
	/* Deep tracing saw a call fail, whose result the headline tests. */
	bool				tested_a_failure;
	/* Other recordings share the explanation, so the values of sysctls cannot be trusted. */
	bool				is_borrowed;
	/* Only within lbr_check_values__find(), and perhaps NULL. */
	struct lbr_replay_cache		*replays;
};

struct lbr_check {
	struct lbr_place	place;
	s32			step;		/* in the verdict's path, or -1 */
};

struct lbr_checks {
	struct lbr_check	at[LBR_MAX_CHECKS];	/* outermost first */
	int			nr;			/* 0 unless one instruction decided */
	/* The helper whose result the last check tests, if probes could see into it; or NULL. */
	const struct lbr_func	*unseen;
};

/* The user namespace in which a capability is asked for. */
enum lbr_userns {
	LBR_USERNS_INITIAL,
	LBR_USERNS_PASSED,	/* as the argument before the capability */
	LBR_USERNS_OF_SOCKET,	/* the owner of its network namespace */
	LBR_USERNS_OF_TOKEN,	/* a BPF token's, or with none the initial one */
	LBR_USERNS_OF_FILE,	/* the task's own, if the file's owner is mapped there */
};

struct lbr_capability_test {
	const char	*name;
	int		argument;	/* which one is the capability */
	enum lbr_userns	userns;
};

void lbr_checks__find(struct lbr_checks *checks, const struct lbr_case *c);
const struct lbr_func *lbr_case__callee(const struct lbr_case *c, const struct lbr_cfg *cfg,
					u32 idx);
const struct lbr_capability_test *lbr_capability_test__of(const struct lbr_func *func);

/* In fields.c */
s64 lbr_case__offset(const struct lbr_case *c, enum lbr_offset which);

/* In source.c */
const struct lbr_inline *lbr_place__own_line(const struct lbr_place *place, struct lbr_lines *lines,
					     u64 addr);
const struct lbr_source_file *lbr_place__source(const struct lbr_place *place,
						struct lbr_lines *lines);
bool lbr_place__statement_has(const struct lbr_place *place, struct lbr_lines *lines, u32 idx);
void lbr_place__operands(const struct lbr_place *place, struct lbr_lines *lines,
			 char text[LBR_MAX_TEXT]);
void lbr_place__comment(const struct lbr_place *place, struct lbr_lines *lines,
			char text[LBR_MAX_TEXT]);
bool lbr_inline__statement(const struct lbr_inline *at, struct lbr_lines *lines,
			   char text[LBR_MAX_TEXT]);
bool lbr_text__has_member(const char *text, const char *member);
const char *lbr_text__argument(const char *text, const char *function, int index, size_t *len);
const char *lbr_text__next_variable(const char *text, const char *from, size_t *len);
bool lbr_text__is_masked(const char *text, const char *name);

#endif /* __LBRSNAP_CHECK_H */
