/* SPDX-License-Identifier: GPL-2.0 */
/* Collects the lines of a struct lbr_out in memory, for a browser to show. */
#ifndef __LBRSNAP_PAGE_H
#define __LBRSNAP_PAGE_H

#include "lbrsnap/util/array.h"
#include "out.h"

enum lbr_style {
	LBR_STYLE_PLAIN,
	LBR_STYLE_HEADING,
	LBR_STYLE_SOURCE,
	LBR_STYLE_RAN,
	LBR_STYLE_DECIDED,
};

struct lbr_line {
	char		*text;
	u32		tail;		/* offset of a note that stays visible if cut; or 0 */
	s32		item;		/* what ENTER selects here, or -1 */
	int		glyph;		/* one of slang's arrows, for the browser to draw; or 0 */
	enum lbr_style	style;
};

struct lbr_page {
	struct lbr_out	out;		/* write here */
	struct lbr_line	next;		/* attributes for the next line; reset after it */
	int		err;

	LBR_ARRAY(struct lbr_line) lines;
};

void lbr_page__init(struct lbr_page *page);
void lbr_page__exit(struct lbr_page *page);
size_t lbr_page__find(const struct lbr_page *page, s32 item);

#endif /* __LBRSNAP_PAGE_H */
