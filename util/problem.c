// SPDX-License-Identifier: GPL-2.0
/* Builds the error message that a failing subcommand prints. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>
#include "problem.h"

static __printf(2, 0) void append(struct lbr_problem *problem, const char *fmt, va_list args)
{
	size_t len = strlen(problem->text);

	vscnprintf(problem->text + len, sizeof(problem->text) - len, fmt, args);
}

int lbr_problem__set(struct lbr_problem *problem, int err, const char *fmt, ...)
{
	va_list args;

	problem->text[0] = '\0';
	va_start(args, fmt);
	append(problem, fmt, args);
	va_end(args);
	return err;
}

int lbr_problem__add(struct lbr_problem *problem, int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append(problem, fmt, args);
	va_end(args);
	return err;
}

/* For a mistake in what the user typed: quote @input, with a caret under @at. Returns -EINVAL. */
int lbr_problem__point(struct lbr_problem *problem, const char *input, const char *at,
		       const char *fmt, ...)
{
	va_list args;

	problem->text[0] = '\0';
	va_start(args, fmt);
	append(problem, fmt, args);
	va_end(args);
	return lbr_problem__add(problem, -EINVAL, "\n    %s\n    %*s", input, (int)(at - input) + 1,
				"^");
}
