/* SPDX-License-Identifier: GPL-2.0 */
/* Appends the places, check values and source excerpts of a report to its file; see kept.h. */
#ifndef __LBRSNAP_KEEP_H
#define __LBRSNAP_KEEP_H

#include "lbrsnap/util/explain/causes.h"
#include "lbrsnap/util/recording/writer.h"

void lbr_report__keep(const struct lbr_report *report, struct lbr_writer *writer);

#endif /* __LBRSNAP_KEEP_H */
