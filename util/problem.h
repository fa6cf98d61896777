/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An error message for the user: what went wrong, and what to do about it. Code that fails sets it
 * and returns a negative errno, and cmd_lbrsnap() prints it.
 */
#ifndef __LBRSNAP_PROBLEM_H
#define __LBRSNAP_PROBLEM_H

#include <linux/compiler.h>

struct lbr_problem {
	char text[2048];
};

/* Set the message, or append to it. Both return @err, a negative errno. */
__printf(3, 4) int lbr_problem__set(struct lbr_problem *problem, int err, const char *fmt, ...);
__printf(3, 4) int lbr_problem__add(struct lbr_problem *problem, int err, const char *fmt, ...);
__printf(4, 5) int lbr_problem__point(struct lbr_problem *problem, const char *input,
				      const char *at, const char *fmt, ...);

#endif /* __LBRSNAP_PROBLEM_H */
