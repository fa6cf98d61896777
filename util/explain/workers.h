/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that find verdicts ahead of a file's reader, on the other CPUs. */
#ifndef __LBRSNAP_WORKERS_H
#define __LBRSNAP_WORKERS_H

#include "lbrsnap/util/explain/chain/chain.h"
#include "selection.h"

struct lbr_workers;

struct lbr_workers *lbr_workers__start(const struct lbr_recording *rec,
				       struct lbr_selection *selection, int nr);
bool lbr_workers__take(struct lbr_workers *workers, const struct lbr_snapshot *snap,
		       struct lbr_error_chain *chain, struct lbr_verdict *verdict);
void lbr_workers__stop(struct lbr_workers *workers);
int lbr_workers__spare_cpus(void);

#endif /* __LBRSNAP_WORKERS_H */
