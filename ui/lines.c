// SPDX-License-Identifier: GPL-2.0
/*
 * Prints a finished line, wrapped or cut to the terminal's width. Widths are counted in bytes, so a
 * line with multi-byte characters may wrap early, but never late.
 */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <linux/kernel.h>
#include <subcmd/pager.h>
#include "out.h"
#include "util/color.h"

#define HANGING_INDENT	4
#define LEAST_WIDTH	40

/* Set the width from $COLUMNS or the terminal. Otherwise, as for a file, lines are not wrapped. */
void lbr_out__fit(struct lbr_out *out)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size = {};
	long width;

	if (!out->file)
		return;
	if (columns)
		width = strtol(columns, NULL, 10);
	else if (!ioctl(fileno(out->file), TIOCGWINSZ, &size))
		width = size.ws_col;
	else
		width = pager_in_use() ? pager_get_columns() : 0;
	out->width = width > 0 ? max_t(long, width, LEAST_WIDTH) : 0;
}

/* Use @color from here to the end of the line. */
void lbr_out__color(struct lbr_out *out, const char *color)
{
	out->color = color;
	out->color_from = out->line.len;
}

/* One line on the screen: @indent spaces, @before, @len bytes of @text, and @after. */
struct screen_line {
	int		indent;
	const char	*before, *text;
	int		len;
	const char	*after;
};

static void emit(struct lbr_out *out, const char *whole, const struct screen_line *p)
{
	long plain = p->len;
	char *line;

	if (out->sink) {
		if (asprintf(&line, "%*s%s%.*s%s", p->indent, "", p->before, p->len, p->text,
			     p->after) < 0)
			return;
		out->sink(out, line);
		free(line);
		return;
	}
	if (out->color)
		plain = clamp(whole + out->color_from - p->text, 0L, plain);
	fprintf(out->file, "%*s%s%.*s", p->indent, "", p->before, (int)plain, p->text);
	if (plain < p->len)
		color_fprintf(out->file, out->color, "%.*s", (int)(p->len - plain),
			      p->text + plain);
	fprintf(out->file, "%s\n", p->after);
}

/*
 * The shell's quoting at a point in a command. IN_ESCAPED is within $'...'. A backslash and a
 * newline continue a command everywhere but within '...' and $'...'.
 */
enum quoting { UNQUOTED, IN_DOUBLE, IN_SINGLE, IN_ESCAPED };

/* Update @state for the character or escape at @at, and return its length. */
static int step_over(const char *at, enum quoting *state)
{
	if (*at == '\\' && *state != IN_SINGLE)
		return at[1] == 'x' ? strnlen(at, strlen("\\x00")) : strnlen(at, 2);
	if (*state == UNQUOTED && at[0] == '$' && at[1] == '\'') {
		*state = IN_ESCAPED;
		return 2;
	}
	if (*state == UNQUOTED && (*at == '"' || *at == '\''))
		*state = *at == '"' ? IN_DOUBLE : IN_SINGLE;
	else if (*state != UNQUOTED && *at == (*state == IN_DOUBLE ? '"' : '\''))
		*state = UNQUOTED;
	return 1;
}

/*
 * End the screen line @p of a shell command within @room bytes, and begin @next. Break between
 * words if possible. Within a word, close single quotes before the backslash and reopen them.
 */
static void break_command(struct screen_line *p, struct screen_line *next, int room,
			  enum quoting *state)
{
	int lead = strspn(p->text, " "), space = 0;
	enum quoting now = *state;

	room -= strlen("'\\");
	for (int at = 0; at <= room; at += step_over(p->text + at, &now)) {
		if (now == UNQUOTED && p->text[at] == ' ' && at > lead)
			space = at;
		if (lbr_utf8__continues(p->text[at]))
			continue;
		p->len = at;
		*state = now;
	}
	if (space) {
		p->len = space;
		p->after = " \\";
		*state = UNQUOTED;
		next->text = p->text + space + 1;
		return;
	}
	p->after = *state >= IN_SINGLE ? "'\\" : "\\";
	next->indent = 0;
	next->text = p->text + p->len;
	if (*state >= IN_SINGLE)
		next->before = *state == IN_SINGLE ? "'" : "$'";
}

static void break_text(struct screen_line *p, struct screen_line *next, int room)
{
	const char *space = memrchr(p->text, ' ', room + 1);

	if (space && space > p->text + strspn(p->text, " "))
		p->len = space - p->text;
	else
		p->len = lbr_utf8__fit(p->text, room);
	next->text = p->text + p->len + strspn(p->text + p->len, " ");
}

/* Print the current line, or give it to the sink, and start a new one. */
void lbr_out__end(struct lbr_out *out)
{
	const char *whole = lbr_out__take(out);
	int hanging = strspn(whole, " ") + (out->overflow == LBR_WRAP_FLUSH ? 0 : HANGING_INDENT);
	struct screen_line p = { 0, "", whole, strlen(whole), "" };
	enum quoting state = UNQUOTED;

	hanging = min_t(int, hanging, out->width / 4);
	while (out->width >= LEAST_WIDTH / 2 && p.indent + strlen(p.before) + p.len > out->width) {
		struct screen_line next = { hanging, "", "", 0, "" };
		int room = out->width - p.indent - strlen(p.before);

		if (out->overflow == LBR_CUT) {
			p.len = lbr_utf8__fit(p.text, room - strlen("..."));
			p.after = "...";
			break;
		}
		if (out->overflow == LBR_CONTINUE)
			break_command(&p, &next, room, &state);
		else
			break_text(&p, &next, room);
		if (!*next.text)
			break;
		out->has_more = true;
		emit(out, whole, &p);
		p = next;
		p.len = strlen(p.text);
	}
	out->has_more = false;
	emit(out, whole, &p);
	out->overflow = LBR_WRAP;
	out->color = NULL;
}

void lbr_out__line(struct lbr_out *out, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	lbr_out__vadd(out, fmt, args);
	va_end(args);
	lbr_out__end(out);
}

/* As lbr_out__end(), but drop the line if @said contains its text from byte @from on. */
void lbr_out__end_unless_in(struct lbr_out *out, size_t from, const char *said)
{
	if (out->line.len > from &&
	    memmem(said, strlen(said), out->line.buf + from, out->line.len - from))
		lbr_out__take(out);
	else
		lbr_out__end(out);
}
