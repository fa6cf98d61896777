// SPDX-License-Identifier: GPL-2.0
/* Collects the lines of a struct lbr_out in memory, for a browser to show. */
#include <errno.h>
#include <linux/kernel.h>
#include "page.h"

static void sink(struct lbr_out *out, const char *text)
{
	struct lbr_page *page = container_of(out, struct lbr_page, out);
	struct lbr_line line = page->next;

	line.text = strdup(text);
	if (!line.text || lbr_array__push(&page->lines, line)) {
		page->err = -ENOMEM;
		free(line.text);
	}
	if (!out->has_more)
		page->next = (struct lbr_line){ .item = -1 };
}

void lbr_page__init(struct lbr_page *page)
{
	*page = (struct lbr_page){ .out.sink = sink, .out.is_full = true, .next.item = -1 };
}

/* Free the lines. The page can then be written again. */
void lbr_page__exit(struct lbr_page *page)
{
	lbr_array__for_each(&page->lines, line)
		free(line->text);
	lbr_array__free(&page->lines);
	lbr_out__exit(&page->out);
	lbr_page__init(page);
}

/* The index of the first line with @item, or 0 if there is none. */
size_t lbr_page__find(const struct lbr_page *page, s32 item)
{
	for (size_t i = 0; item >= 0 && i < page->lines.nr; i++) {
		if (page->lines.at[i].item == item)
			return i;
	}
	return 0;
}
