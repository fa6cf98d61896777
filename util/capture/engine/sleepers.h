/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions that tasks sleep in, and the memory of closed links that they keep. */
#ifndef __LBRSNAP_SLEEPERS_H
#define __LBRSNAP_SLEEPERS_H

#include "lbrsnap/util/capture/target/origins.h"
#include "bpf.h"

int lbr_sleepers__survey(struct lbr_bpf *bpf, struct lbr_points *points,
			 struct lbr_origins *origins);

#endif /* __LBRSNAP_SLEEPERS_H */
