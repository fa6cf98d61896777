/* SPDX-License-Identifier: GPL-2.0 */
/* Reports and snapshots as JSON. Keys may be added, but never change or go. */
#ifndef __LBRSNAP_JSON_H
#define __LBRSNAP_JSON_H

#include <stdio.h>
#include "lbrsnap/util/explain/causes.h"

void lbr_json__report(FILE *file, const struct lbr_report *report);
void lbr_json__snapshot(FILE *file, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap, bool path);

#endif /* __LBRSNAP_JSON_H */
