/* SPDX-License-Identifier: GPL-2.0 */
/* Shows a struct lbr_page in perf's ui_browser. */
#ifndef __LBRSNAP_SCREEN_H
#define __LBRSNAP_SCREEN_H

#include "lbrsnap/ui/page.h"
#include "ui/browser.h"
#include "ui/keysyms.h"

/* The size of a buffer for ui_browser__input_window(). */
#define LBR_INPUT_LEN 64

struct lbr_screen {
	struct ui_browser	b;
	struct lbr_page		page;
	size_t			fixed;		/* columns that do not scroll sideways */
	size_t			shift;		/* how far the others have scrolled */
	/* Draws over the rows, if set. */
	void			(*decorate)(struct lbr_screen *screen);
	const char		*notice;	/* stands in for the hint, until the next key */
	char			sought[LBR_INPUT_LEN];
	bool			backwards;
};

bool lbr_key__leaves(int key);
void lbr_browser__fit(struct ui_browser *browser);

void lbr_screen__init(struct lbr_screen *screen);
void lbr_screen__exit(struct lbr_screen *screen);
void lbr_screen__go_to(struct lbr_screen *screen, size_t line);
s32 lbr_screen__item(const struct lbr_screen *screen);
int lbr_screen__run(struct lbr_screen *screen, const char *title, const char *hint,
		    const char *help);

#endif /* __LBRSNAP_SCREEN_H */
