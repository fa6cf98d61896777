/* SPDX-License-Identifier: GPL-2.0 */
/* A struct as strings: its name, and then "MEMBER=VALUE" for each member that is not 0. */
#ifndef __LBRSNAP_MEMBERS_H
#define __LBRSNAP_MEMBERS_H

#include <stddef.h>
#include "lbrsnap/util/recording/recording.h"
#include "util/strbuf.h"

enum lbr_member_kind {
	LBR_MEMBER_NUMBER,
	LBR_MEMBER_TEXT,	/* an array of char */
	LBR_MEMBER_STRING,	/* a pointer to char */
};

/* A table of these ends with one that has no name. */
struct lbr_kept_member {
	const char		*name;
	size_t			offset, size;
	enum lbr_member_kind	kind;
	s64			least, most;	/* the range that a reader accepts */
};

#define __LBR_MEMBER(type, member, ...) \
	{ #member, offsetof(type, member), sizeof(((type *)0)->member), __VA_ARGS__ }
#define LBR_NUMBER(type, member, least, most) \
	__LBR_MEMBER(type, member, LBR_MEMBER_NUMBER, least, most)
#define LBR_WORD(type, member)		LBR_NUMBER(type, member, LLONG_MIN, LLONG_MAX)
#define LBR_FLAG(type, member)		LBR_NUMBER(type, member, 0, 1)
#define LBR_TEXT(type, member)		__LBR_MEMBER(type, member, LBR_MEMBER_TEXT, 0, 0)
#define LBR_STRING(type, member)	__LBR_MEMBER(type, member, LBR_MEMBER_STRING, 0, 0)

int lbr_members__format(const struct lbr_kept_member *table, const char *name, const void *object,
			struct strbuf *out);
const char *lbr_members__next_struct(struct lbr_kept_strings *strings);
bool lbr_members__parse(const struct lbr_kept_member *table, struct lbr_kept_strings strings,
			void *object);

#endif /* __LBRSNAP_MEMBERS_H */
