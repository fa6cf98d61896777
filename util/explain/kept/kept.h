/* SPDX-License-Identifier: GPL-2.0 */
/*
 * 'why' stores in its file what it has learned from debug files and source code, so that the file
 * can be read where there are none. Such a reader finds each verdict anew, and then takes the
 * verdict's places and check values from the file.
 */
#ifndef __LBRSNAP_KEPT_H
#define __LBRSNAP_KEPT_H

#include "lbrsnap/util/explain/causes.h"

/* In places.c */
u64 lbr_kept__verdict_key(const struct lbr_explanation *expl);
int lbr_kept__format_place(const char *name, const struct lbr_place *place, s32 step,
			   struct strbuf *out);
bool lbr_kept__parse_place(const struct lbr_explanation *expl, struct lbr_kept_strings strings,
			   struct lbr_check *check);
int lbr_kept__format_placed(const struct lbr_placed *placed, struct strbuf *out);
int lbr_kept__take_placed(struct lbr_explanation *expl);

/* In check_values.c */
u64 lbr_kept__values_key(const struct lbr_explanation *expl, const struct lbr_snapshot *snap);
int lbr_kept__format_check_values(const struct lbr_check_values *vals, struct strbuf *out);
bool lbr_kept__take_check_values(const struct lbr_explanation *expl,
				 const struct lbr_snapshot *snap, struct lbr_check_values *vals);

#endif /* __LBRSNAP_KEPT_H */
