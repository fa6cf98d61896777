/* SPDX-License-Identifier: GPL-2.0 */
/* A report's causes as perf's hists, in the report's order. */
#ifndef __LBRSNAP_TABLE_H
#define __LBRSNAP_TABLE_H

#include "lbrsnap/ui/format.h"
#include "ui/browsers/hists.h"
#include "util/hist.h"

enum lbr_column_id {
	LBR_COLUMN_SHARE,
	LBR_COLUMN_COUNT,
	LBR_COLUMN_ROLE,
	LBR_COLUMN_HOST,
	LBR_COLUMN_PROCESS,
	LBR_COLUMN_FUNCTION,
	LBR_COLUMN_ERRNO,
	LBR_COLUMN_KIND,
	LBR_COLUMN_PLACE,
	LBR_COLUMN__NR,
};

struct lbr_table {
	const struct lbr_report	*report;
	struct hists		hists;
	struct hist_browser	browser;
	struct perf_hpp_list	list;
	struct perf_hpp_fmt	columns[LBR_COLUMN__NR];	/* len: of the widest cell, or 0 */
	struct lbr_out		cell;
};

int lbr_table__init(struct lbr_table *table, const struct lbr_report *report, bool with_verdicts);
void lbr_table__exit(struct lbr_table *table);
bool lbr_table__filter(struct lbr_table *table, const char *text);
const struct lbr_cause *lbr_table__selected(const struct lbr_table *table);

#endif /* __LBRSNAP_TABLE_H */
