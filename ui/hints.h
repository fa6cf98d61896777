/* SPDX-License-Identifier: GPL-2.0 */
/* Hints on how to get a missing vmlinux or kernel source. */
#ifndef __LBRSNAP_HINTS_H
#define __LBRSNAP_HINTS_H

#include "format.h"

void lbr_print__hints(struct lbr_out *out, const struct lbr_input *input);
void lbr_print__late_hints(const struct lbr_images *images);
void lbr_print__progress(const struct lbr_progress_task *task);

#endif /* __LBRSNAP_HINTS_H */
