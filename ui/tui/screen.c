// SPDX-License-Identifier: GPL-2.0
/* Shows a struct lbr_page in perf's ui_browser, with searching and sideways scrolling. */
#include <sys/ttydefaults.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "screen.h"
#include "ui/ui.h"
#include "ui/util.h"

#define SHIFT_STEP	16
#define ELLIPSIS	".."

bool lbr_key__leaves(int key)
{
	return key == 'q' || key == K_ESC || key == CTRL('c') || key == K_ERROR ||
	       key == SLANG_GETKEY_ERROR;
}

/* A refresh_dimensions callback that keeps the cursor visible when the terminal shrinks. */
void lbr_browser__fit(struct ui_browser *browser)
{
	ui__refresh_dimensions(false);
	ui_browser__refresh_dimensions(browser);
	if ((s16)browser->rows < 1)
		browser->rows = 1;
	/* With column headers, the scroll bar would otherwise run into the help line. */
	browser->height = browser->rows;
	if (browser->index >= browser->top_idx + browser->rows) {
		u64 excess = browser->index - browser->top_idx - browser->rows + 1;

		browser->top_idx += excess;
		browser->seek(browser, excess, SEEK_CUR);
	}
}

static const char *skip_characters(const char *text, size_t nr)
{
	u32 code;

	while (*text && nr--)
		text += lbr_utf8__decode(text, &code) ?: 1;
	return text;
}

/* A line that is too long keeps its note, such as "[taken]", and loses the text before that. */
static void write_line(struct lbr_screen *screen, const struct lbr_line *line)
{
	struct ui_browser *b = &screen->b;
	size_t fixed = min_t(size_t, screen->fixed, b->width), room = b->width - fixed;
	const char *rest = skip_characters(line->text, fixed + screen->shift);
	const char *tail = line->text + line->tail;
	size_t kept = strlen(ELLIPSIS) + strlen(tail);

	ui_browser__write_nstring(b, line->text, fixed);
	if (line->tail && !screen->shift && strlen(rest) > room && room > kept) {
		bool cut = rest + room - kept + strspn(rest + room - kept, " ") < tail;

		ui_browser__write_nstring(b, rest, room - kept);
		ui_browser__printf(b, "%*s%s", (int)strlen(ELLIPSIS), cut ? ELLIPSIS : "", tail);
	} else {
		ui_browser__write_nstring(b, rest, room);
	}
}

static unsigned int refresh(struct ui_browser *b)
{
	static const int colors[] = {
		[LBR_STYLE_PLAIN]	= HE_COLORSET_NORMAL,
		[LBR_STYLE_HEADING]	= HE_COLORSET_ADDR,
		[LBR_STYLE_SOURCE]	= HE_COLORSET_ADDR,
		[LBR_STYLE_RAN]		= HE_COLORSET_MEDIUM,
		[LBR_STYLE_DECIDED]	= HE_COLORSET_TOP,
	};
	struct lbr_screen *screen = container_of(b, struct lbr_screen, b);
	unsigned int row;

	for (row = 0; row < b->rows && b->top_idx + row < screen->page.lines.nr; row++) {
		const struct lbr_line *line = &screen->page.lines.at[b->top_idx + row];

		ui_browser__gotorc(b, row, 0);
		ui_browser__set_color(b, ui_browser__is_current_entry(b, row) ?
					 HE_COLORSET_SELECTED : colors[line->style]);
		write_line(screen, line);
	}
	if (screen->decorate)
		screen->decorate(screen);
	return row;
}

/* refresh() finds its lines by top_idx, so there is nothing to do. */
static void seek(struct ui_browser *b __maybe_unused, off_t offset __maybe_unused,
		 int whence __maybe_unused)
{
}

void lbr_screen__init(struct lbr_screen *screen)
{
	*screen = (struct lbr_screen){
		.b = { .refresh = refresh, .seek = seek, .refresh_dimensions = lbr_browser__fit },
	};
	lbr_page__init(&screen->page);
	lbr_browser__fit(&screen->b);
}

void lbr_screen__exit(struct lbr_screen *screen)
{
	lbr_page__exit(&screen->page);
}

/* Move the cursor to @line. If that is off the screen or at its edge, scroll it to the middle. */
void lbr_screen__go_to(struct lbr_screen *screen, size_t line)
{
	struct ui_browser *b = &screen->b;
	size_t nr = screen->page.lines.nr;

	b->index = line < nr ? line : 0;
	if (b->index <= b->top_idx || b->index + 2 >= b->top_idx + b->rows)
		b->top_idx = b->index - min_t(u64, b->index, b->rows / 2);
	if (b->top_idx + b->rows > nr)
		b->top_idx = nr > b->rows ? nr - b->rows : 0;
}

/* The item of the line under the cursor, or -1. */
s32 lbr_screen__item(const struct lbr_screen *screen)
{
	const struct lbr_page *page = &screen->page;

	return screen->b.index < page->lines.nr ? page->lines.at[screen->b.index].item : -1;
}

static void search(struct lbr_screen *screen, int key)
{
	size_t nr = screen->page.lines.nr;

	if (key != 'n' || !*screen->sought) {
		screen->backwards = key == '?';
		if (ui_browser__input_window("Search", "String: ", screen->sought,
					     "ENTER: OK, ESC: Cancel", 0) != K_ENTER)
			*screen->sought = '\0';
	}
	if (!*screen->sought)
		return;
	for (size_t i = 1; i <= nr; i++) {
		size_t line = (screen->b.index + (screen->backwards ? nr - i : i)) % nr;

		if (strcasestr(screen->page.lines.at[line].text, screen->sought)) {
			lbr_screen__go_to(screen, line);
			return;
		}
	}
	screen->notice = "String not found!";
}

static bool can_shift(const struct lbr_screen *screen)
{
	lbr_array__for_each(&screen->page.lines, line) {
		if (strlen(line->text) > screen->shift + screen->b.width)
			return true;
	}
	return false;
}

/* Handle moving, searching and help, and return the first other key. Any key that leaves is 'q'. */
int lbr_screen__run(struct lbr_screen *screen, const char *title, const char *hint,
		    const char *help)
{
	screen->b.nr_entries = screen->page.lines.nr;
	while (!ui_browser__show(&screen->b, title, "%s", screen->notice ?: hint)) {
		int key = ui_browser__run(&screen->b, 0);

		ui_browser__hide(&screen->b);
		screen->notice = NULL;
		if (key == K_RIGHT)
			screen->shift += can_shift(screen) ? SHIFT_STEP : 0;
		else if (key == K_LEFT && screen->shift)
			screen->shift -= SHIFT_STEP;
		else if (key == '/' || key == '?' || key == 'n')
			search(screen, key);
		else if (key == 'h' || key == K_F1)
			ui__help_window(help);
		else
			return key == K_LEFT || lbr_key__leaves(key) ? 'q' : key;
	}
	return 'q';
}
