// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/string.h>
#include "arguments.h"

/* With the "=" after it; 0 if @text begins with no name. */
static size_t name_length(const char *text)
{
	size_t len = 0;

	while (isalnum(text[len]) || text[len] == '_')
		len++;
	return len && text[len] == '=' ? len + 1 : 0;
}

static const char *end_of_value(const char *at)
{
	bool in_string = false;

	for (; *at; at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (!in_string && strstarts(at, "'\"'"))
			at += 2;
		else if (*at == '"')
			in_string = !in_string;
		else if (!in_string && strstarts(at, ", ") && name_length(at + 2))
			break;
	}
	return at;
}

/* False after the last. */
bool lbr_argument__next(struct lbr_argument *arg)
{
	const char *end;

	if (!arg->rest || !*arg->rest)
		return false;
	arg->name = arg->rest;
	arg->value = arg->name + name_length(arg->name);
	end = end_of_value(arg->value);
	arg->len = end - arg->value;
	arg->rest = *end ? end + strlen(", ") : end;
	return true;
}
