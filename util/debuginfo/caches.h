/* SPDX-License-Identifier: GPL-2.0 */
/* The user's cache folder, and what libdebuginfod has left in it. Nothing here makes a request. */
#ifndef __LBRSNAP_CACHES_H
#define __LBRSNAP_CACHES_H

#include <stdbool.h>

bool lbr_build_id__is_valid(const char *build_id);
void lbr_cache__avoid_foreign_home(void);

/* Each writes up to PATH_MAX bytes to @path, and returns false if it has no path to give. */
bool lbr_cache__folder(char *path, const char *name);
bool lbr_cache__of_build(char *path, const char *build_id, const char *name);
bool lbr_cache__find_source(char *path, const char *build_id, const char *compiled_as);

#endif /* __LBRSNAP_CACHES_H */
