/* SPDX-License-Identifier: GPL-2.0 */
/* Matches a function's name against a pattern, where thousands of names meet hundreds of those. */
#ifndef __LBRSNAP_NAME_GLOB_H
#define __LBRSNAP_NAME_GLOB_H

#include <stdbool.h>
#include <string.h>
#include "util/string2.h"

/* Does @name begin with all that @pattern has before its first wildcard? */
static inline bool lbr_name__starts_like(const char *name, const char *pattern)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return !*pattern || *pattern == '*' || *pattern == '[';
}

/*
 * As strglobmatch(), which is called only if the first plain characters of @pattern are found. It
 * begins with such a character, or with '*' and one, and has no '?' or '\\'.
 */
static inline bool lbr_name__matches(const char *name, const char *pattern)
{
	if (*pattern == *name)
		return lbr_name__starts_like(name, pattern) && strglobmatch(name, pattern);
	if (*pattern != '*')
		return false;
	for (const char *at = name; (at = strchr(at, pattern[1])); at++) {
		if (lbr_name__starts_like(at, pattern + 1))
			return strglobmatch(name, pattern);
	}
	return false;
}

#endif /* __LBRSNAP_NAME_GLOB_H */
