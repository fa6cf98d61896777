/* SPDX-License-Identifier: GPL-2.0 */
/* Which calls the options ask for, in the form that the BPF program tests. */
#ifndef __LBRSNAP_CALL_FILTER_H
#define __LBRSNAP_CALL_FILTER_H

#include "lbrsnap/util/capture/host/types.h"
#include "options.h"

struct lbr_call_filter {
	const struct lbr_options *opts;
	u64			errnos[4096 / 64];
	bool			null_fails, false_fails;
	s64			retvals[LBRSNAP_RETVALS];
	u8			nr_retvals;
};

int lbr_call_filter__init(struct lbr_call_filter *filter, const struct lbr_options *opts,
			  struct lbrsnap_setup *setup, struct lbr_problem *problem);
const char *lbr_call_filter__apply(const struct lbr_call_filter *filter,
				   const struct lbr_signature *sig, struct lbrsnap_point *point);
void lbr_call_filter__tune(struct lbrsnap_point *point, const struct lbrsnap_setup *setup,
			   u64 branch_filter, bool early);
bool lbr_call_filter__is_failure(const struct lbrsnap_point *point, s64 retval);

#endif /* __LBRSNAP_CALL_FILTER_H */
