/* SPDX-License-Identifier: GPL-2.0 */
/* From a search's graph to lists of steps. */
#ifndef __LBRSNAP_UNPACK_H
#define __LBRSNAP_UNPACK_H

#include "path.h"
#include "search.h"

int lbr_search__unpack(struct lbr_search *search, u32 start, struct lbr_paths *paths);
u32 lbr_search__before_guess(const struct lbr_search *search, u32 start);

#endif /* __LBRSNAP_UNPACK_H */
