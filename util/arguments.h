/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a snapshot's arguments apart, which are stored as "name=value, ...". */
#ifndef __LBRSNAP_ARGUMENTS_H
#define __LBRSNAP_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

struct lbr_argument {
	const char	*rest;		/* start with snap->args, which may be NULL */
	const char	*name;		/* "name=", which ends at @value */
	const char	*value;
	size_t		len;		/* of @value */
};

bool lbr_argument__next(struct lbr_argument *arg);

#endif /* __LBRSNAP_ARGUMENTS_H */
