/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All text for people goes through a struct lbr_out, which escapes it and fits it to the terminal.
 *
 * By convention, lbr_say__*() add to the current line, and lbr_print__*() print whole lines.
 */
#ifndef __LBRSNAP_OUT_H
#define __LBRSNAP_OUT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include "util/strbuf.h"

#define LBR_TAB_WIDTH 8

/* Each line of @text, which may be NULL, as its start and its length without the newline. */
#define lbr_for_each_line(text, line, len)						\
	for (const char *line = (text);							\
	     line && *line && ((len) = strcspn(line, "\n"), true); line += (len) + !!line[len])

/* What becomes of a line that is too wide. */
enum lbr_overflow {
	LBR_WRAP,
	LBR_WRAP_FLUSH,		/* wrap with no hanging indent */
	LBR_CUT,
	LBR_CONTINUE,		/* wrap with backslashes, so a shell reads one command */
};

struct lbr_out {
	FILE		*file;
	/* If set, it gets each line instead, without the newline. */
	void		(*sink)(struct lbr_out *out, const char *line);
	size_t		width;		/* 0 for no limit */
	bool		is_full;	/* show all details, as under -v */

	/* The state of the current line. */
	struct strbuf	line;
	enum lbr_overflow overflow;
	const char	*color;		/* one of perf's, or NULL */
	size_t		color_from;
	bool		has_more;	/* for the sink: the line wraps, and goes on */
};

__printf(2, 3) void lbr_out__add(struct lbr_out *out, const char *fmt, ...);
__printf(2, 0) void lbr_out__vadd(struct lbr_out *out, const char *fmt, va_list args);
void lbr_out__pad(struct lbr_out *out, size_t column);
void lbr_out__trim(struct lbr_out *out);
void lbr_out__source(struct lbr_out *out, const char *text, size_t skip);
void lbr_out__code(struct lbr_out *out, const char *text);
void lbr_out__word(struct lbr_out *out, const char *word);
void lbr_out__argument(struct lbr_out *out, const char *word);
const char *lbr_out__take(struct lbr_out *out);
void lbr_out__exit(struct lbr_out *out);

/* In lines.c */
void lbr_out__fit(struct lbr_out *out);
void lbr_out__color(struct lbr_out *out, const char *color);
void lbr_out__end(struct lbr_out *out);
__printf(2, 3) void lbr_out__line(struct lbr_out *out, const char *fmt, ...);
void lbr_out__end_unless_in(struct lbr_out *out, size_t from, const char *said);

int lbr_utf8__decode(const char *text, u32 *code);
bool lbr_utf8__is_control(u32 code);

/* Is this byte within a character, and not its first? */
static inline bool lbr_utf8__continues(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* How many of the first @len bytes of @text can be kept without cutting a character. */
static inline size_t lbr_utf8__fit(const char *text, size_t len)
{
	while (len && lbr_utf8__continues(text[len]))
		len--;
	return len;
}

#endif /* __LBRSNAP_OUT_H */
