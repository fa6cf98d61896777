/* SPDX-License-Identifier: GPL-2.0 */
/* All the instructions that a function's error can come from, found from its code alone. */
#ifndef __LBRSNAP_ERROR_SITES_H
#define __LBRSNAP_ERROR_SITES_H

#include "check_edges.h"

/* For one error in one function. The function's cfg keeps a list of these. */
struct lbr_error_sites {
	u64			value;
	u8			size;
	struct lbr_error_sites	*next;

	struct lbr_check_edges	checks;

	/* The rest is only filled in by lbr_cfg__error_sites(). */
	bool			has_other_sites;
	LBR_ARRAY(u32)		calls;		/* whose result can be returned */
	LBR_ARRAY(u32)		faults;		/* accesses to user memory, for EFAULT */
	/* False if the error may also come from memory, an argument or code not analysed. */
	bool			is_complete;
};

const struct lbr_check_edges *lbr_cfg__error_checks(const struct lbr_text *text,
						    struct lbr_cfg *cfg, u64 value, u8 size);
const struct lbr_error_sites *lbr_cfg__error_sites(const struct lbr_text *text, struct lbr_cfg *cfg,
						   u64 value, u8 size);

#endif /* __LBRSNAP_ERROR_SITES_H */
