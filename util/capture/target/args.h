/* SPDX-License-Identifier: GPL-2.0 */
/* --args: format a call's arguments, and save them for the recording. */
#ifndef __LBRSNAP_CAPTURE_ARGS_H
#define __LBRSNAP_CAPTURE_ARGS_H

#include "points.h"

int lbr_args__print(const struct lbr_point *point, const struct lbrsnap_args *args,
		    struct strbuf *out);
int lbr_args__print_path(const struct lbrsnap_path *path, struct strbuf *out);
int lbr_args__save(const struct lbr_point *point, const struct lbrsnap_args *args,
		   struct strbuf *saved);
int lbr_args__save_fields(const struct lbr_point *point, const void *fields, struct strbuf *saved);
int lbr_args__save_lookup(const struct lbrsnap_lookup *lookup, u64 function, struct strbuf *saved);

#endif /* __LBRSNAP_CAPTURE_ARGS_H */
