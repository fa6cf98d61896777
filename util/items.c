// SPDX-License-Identifier: GPL-2.0
/* Parses the value of an option that is a comma-separated list, such as --errno EINVAL,EPERM. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "errnos.h"
#include "items.h"

/* Copy the next item, trimmed, to items->item. Returns false if there is none. */
bool lbr_items__next(struct lbr_items *items)
{
	const char *from = items->at ? strchr(items->at, ',') : items->text;

	if (!from)
		return false;
	items->at = skip_spaces(from + !!items->at);
	scnprintf(items->item, sizeof(items->item), "%.*s", (int)strcspn(items->at, ","),
		  items->at);
	strim(items->item);
	return true;
}

/* Set the error message @what, with a caret under the current item. Returns -EINVAL. */
int lbr_items__refuse(const struct lbr_items *items, const char *what)
{
	return lbr_problem__point(items->problem, items->text, items->at, "%s: %s", items->option,
				  what);
}

/* Parse all of @text as a number in any base of C. Returns false if it is not one, or overflows. */
bool lbr_parse_number(const char *text, s64 *number)
{
	char *end;

	errno = 0;
	*number = *text == '-' ? strtoll(text, &end, 0) : (s64)strtoull(text, &end, 0);
	return *text && !*end && !errno;
}

bool lbr_items__number(const struct lbr_items *items, s64 *number)
{
	return lbr_parse_number(items->item, number);
}

/*
 * The current item as a positive errno, or one of LBR_ITEM_*. It may be a name in any case or a
 * number, with or without a minus. For LBR_ITEM_INVALID, the error message has been set.
 */
int lbr_items__errno(const struct lbr_items *items)
{
	const char *name = items->item + (items->item[0] == '-');
	s64 err = lbr_errno__by_name(name);

	if (!strcasecmp(name, "NULL"))
		return LBR_ITEM_NULL;
	if (!strcasecmp(name, "false"))
		return LBR_ITEM_FALSE;
	if ((err || lbr_parse_number(name, &err)) && err >= 1 && err <= LBR_MAX_ERRNO)
		return err;
	lbr_items__refuse(items, "this is not an errno; give a name such as EINVAL, a number from 1 to 4095, NULL or false:");
	return LBR_ITEM_INVALID;
}
