/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a snapshot's arguments apart, which are stored as "name=value, ...". */
#ifndef __LBRSNAP_ARGUMENTS_H
#define __LBRSNAP_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

struct lbr_argument {
	const char	*rest;		/* set this first; it may be NULL */
	const char	*name;		/* with its "=", up to @value */
	const char	*value;
	size_t		len;
};

bool lbr_argument__next(struct lbr_argument *arg);

#endif /* __LBRSNAP_ARGUMENTS_H */
