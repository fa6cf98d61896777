/* SPDX-License-Identifier: GPL-2.0 */
/* Flow graphs for Graphviz, with the recorded paths weighted on them. */
#ifndef __LBRSNAP_DOT_H
#define __LBRSNAP_DOT_H

#include <stdio.h>
#include "lbrsnap/util/explain/causes.h"

int lbr_dot__report(FILE *file, const struct lbr_report *report);

#endif /* __LBRSNAP_DOT_H */
