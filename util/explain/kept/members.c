// SPDX-License-Identifier: GPL-2.0
/* Members are stored by name, so a reader skips unknown ones. This needs a little-endian host. */
#include <linux/kernel.h>
#include <linux/string.h>
#include "members.h"

static s64 number_at(const struct lbr_kept_member *member, const void *at)
{
	int shift = member->least < 0 ? 64 - 8 * member->size : 0;
	u64 number = 0;

	memcpy(&number, at, member->size);
	return (s64)(number << shift) >> shift;
}

static int format_member(const struct lbr_kept_member *member, const void *at, struct strbuf *out)
{
	const char *text = member->kind == LBR_MEMBER_STRING ? *(const char *const *)at : at;
	char number[32] = "";

	if (member->kind == LBR_MEMBER_NUMBER) {
		if (number_at(member, at))
			scnprintf(number, sizeof(number), "%lld", (long long)number_at(member, at));
		text = number;
	}
	if (!text || !*text)
		return 0;
	return strbuf_addf(out, "%s=%s", member->name, text) ?: strbuf_addch(out, '\0');
}

int lbr_members__format(const struct lbr_kept_member *table, const char *name, const void *object,
			struct strbuf *out)
{
	int err = strbuf_add(out, name, strlen(name) + 1);

	for (; !err && table->name; table++)
		err = format_member(table, (const char *)object + table->offset, out);
	return err;
}

/* The name of the next struct, or NULL. @strings is then at its members. */
const char *lbr_members__next_struct(struct lbr_kept_strings *strings)
{
	const char *string;

	while ((string = lbr_kept_strings__next(strings)) && strchr(string, '='))
		;
	return string;
}

static bool parse_member(const struct lbr_kept_member *member, const char *value, void *at)
{
	s64 number;
	char *end;

	if (member->kind == LBR_MEMBER_STRING) {
		*(const char **)at = value;
		return true;
	}
	if (member->kind == LBR_MEMBER_TEXT) {
		scnprintf(at, member->size, "%s", value);
		return true;
	}
	number = strtoll(value, &end, 10);
	memcpy(at, &number, member->size);
	return !*end && number >= member->least && number <= member->most;
}

/* Parses into a zeroed @object. False if a number is out of range; do not use @object then. */
bool lbr_members__parse(const struct lbr_kept_member *table, struct lbr_kept_strings strings,
			void *object)
{
	const char *string;

	while ((string = lbr_kept_strings__next(&strings)) && strchr(string, '=')) {
		for (const struct lbr_kept_member *member = table; member->name; member++) {
			void *at = (char *)object + member->offset;
			size_t len = strlen(member->name);

			if (strstarts(string, member->name) && string[len] == '=' &&
			    !parse_member(member, string + len + 1, at))
				return false;
		}
	}
	for (; table->name; table++) {
		if (table->least > 0 && !number_at(table, (char *)object + table->offset))
			return false;
	}
	return true;
}
