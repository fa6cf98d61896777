// SPDX-License-Identifier: GPL-2.0
/* Splits the arguments of a snapshot, which are stored as text: fd=3, buf="a, b=c", count=6. */
#include <linux/ctype.h>
#include <linux/string.h>
#include "arguments.h"

/* The length of the "name=" that @text begins with, or 0. */
static size_t name_length(const char *text)
{
	size_t len = 0;

	while (isalnum(text[len]) || text[len] == '_')
		len++;
	return len && text[len] == '=' ? len + 1 : 0;
}

/* A value ends at the first ", name=" outside a string. The character '"' begins no string. */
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

/* Move @arg to the next argument. Returns false if there is none. */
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
