// SPDX-License-Identifier: GPL-2.0
/*
 * Builds a line of text for a terminal. Strings from recordings and source files are not trusted,
 * so control characters and invalid UTF-8 become "\xNN". lines.c wraps and prints the line.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include "out.h"

/* The length of the character that begins with @byte, or 0 if none can. */
static int utf8_length(u8 byte)
{
	if (byte < 0x80)
		return 1;
	if (byte < 0xc0 || byte >= 0xf8)
		return 0;
	return 2 + (byte >= 0xe0) + (byte >= 0xf0);
}

/* The length of the character at @text, or 0 if it is not valid UTF-8. */
int lbr_utf8__decode(const char *text, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	int len = utf8_length(*text);
	bool surrogate;

	*code = len == 1 ? (u8)*text : (u8)*text & (0x7f >> len);
	for (int i = 1; i < len; i++) {
		if (!lbr_utf8__continues(text[i]))
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	surrogate = *code >= 0xd800 && *code < 0xe000;
	return *code < least[len] || *code > 0x10ffff || surrogate ? 0 : len;
}

/* Is it a control character, a line separator, or a mark that reorders bidirectional text? */
bool lbr_utf8__is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0x200e || code == 0x200f ||
	       code == 0x061c;
}

/* Add spaces until the line is @column bytes long. */
void lbr_out__pad(struct lbr_out *out, size_t column)
{
	while (out->line.len < column && !strbuf_addch(&out->line, ' '))
		;
}

/* Drops the spaces at the end of the line. */
void lbr_out__trim(struct lbr_out *out)
{
	while (out->line.len && out->line.buf[out->line.len - 1] == ' ')
		out->line.len--;
}

/* How many bytes at the start of @text can be shown as they are. */
static size_t plain_span(const char *text)
{
	size_t span = 0;
	u32 code;
	int len;

	while ((len = lbr_utf8__decode(text + span, &code)) && !lbr_utf8__is_control(code))
		span += len;
	return span;
}

void lbr_out__vadd(struct lbr_out *out, const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		return;
	for (const char *at = text; *at;) {
		size_t span = plain_span(at);

		strbuf_add(&out->line, at, span);
		at += span;
		if (*at)
			strbuf_addf(&out->line, "\\x%02x", (u8)*at++);
	}
	free(text);
}

void lbr_out__add(struct lbr_out *out, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	lbr_out__vadd(out, fmt, args);
	va_end(args);
}

/* Add a line of source, with tabs expanded, and with up to @skip columns of indentation removed. */
void lbr_out__source(struct lbr_out *out, const char *text, size_t skip)
{
	size_t column = 0;

	while (*text) {
		size_t len = *text == ' ' ? 0 : strcspn(text, "\t");

		if (len) {
			lbr_out__add(out, "%.*s", (int)len, text);
			column += len;
			text += len;
			skip = 0;
			continue;
		}
		do {
			if (column++ >= skip)
				strbuf_addch(&out->line, ' ');
		} while (*text == '\t' && column % LBR_TAB_WIDTH);
		text++;
	}
}

/* Add a line of source without its indentation. */
void lbr_out__code(struct lbr_out *out, const char *text)
{
	lbr_out__source(out, skip_spaces(text), 0);
}

static bool is_plain_word(const char *word)
{
	const char *plain =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,:=+@/-";

	return *word && !word[strspn(word, plain)];
}

static void add_quoted(struct lbr_out *out, const char *prefix, const char *word)
{
	lbr_out__add(out, "'%s", prefix);
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
		lbr_out__add(out, "%.*s'\\''", (int)(quote - word), word);
	lbr_out__add(out, "%s'", word);
}

/* Add the name of a target to a command that the user may paste into a shell. */
void lbr_out__word(struct lbr_out *out, const char *word)
{
	/* Without a backslash, perf lbrsnap would read "-x" as an option and "@x" as a file. */
	if (*word == '-' || *word == '@')
		add_quoted(out, "\\", word);
	else if (is_plain_word(word))
		lbr_out__add(out, "%s", word);
	else
		add_quoted(out, "", word);
}

/* Add @word to a command, quoted so that a shell passes on exactly these bytes. */
void lbr_out__argument(struct lbr_out *out, const char *word)
{
	if (is_plain_word(word)) {
		lbr_out__add(out, "%s", word);
		return;
	}
	if (!word[plain_span(word)]) {
		add_quoted(out, "", word);
		return;
	}
	/* lbr_out__add() writes control characters as \xNN, which $'...' turns back. */
	lbr_out__add(out, "$'");
	for (; *word; word++)
		lbr_out__add(out, *word == '\'' || *word == '\\' ? "\\%c" : "%c", *word);
	lbr_out__add(out, "'");
}

/*
 * Return the current line unprinted, and start a new one. The string is valid until the next add.
 */
const char *lbr_out__take(struct lbr_out *out)
{
	if (!out->line.len)
		return "";
	out->line.buf[out->line.len] = '\0';
	out->line.len = 0;
	return out->line.buf;
}

void lbr_out__exit(struct lbr_out *out)
{
	strbuf_release(&out->line);
}
