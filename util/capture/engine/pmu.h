/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events that keep each CPU's LBR running. */
#ifndef __LBRSNAP_PMU_H
#define __LBRSNAP_PMU_H

#include <linux/types.h>
#include <perf/cpumap.h>
#include "lbrsnap/util/problem.h"

struct lbr_pmu {
	struct evlist		*evlist;	/* one event for each kind of core */
	struct perf_cpu_map	*wanted;	/* the CPUs of -C, or NULL for all */
	struct perf_cpu_map	*online;
	u64			filter;
	struct evsel		**events;	/* by CPU; NULL where none is wanted */
	bool			*lost;		/* by CPU: its event must be reopened */
	int			nr_cpus;
};

int lbr_pmu__open(struct lbr_pmu *pmu, const char *event, u64 filter, const char *cpus,
		  struct lbr_problem *problem);
void lbr_pmu__close(struct lbr_pmu *pmu);
void lbr_pmu__note_lost(struct lbr_pmu *pmu, int cpu);
void lbr_pmu__renew(struct lbr_pmu *pmu);
int lbr_pmu__any_cpu(const struct lbr_pmu *pmu);

#endif /* __LBRSNAP_PMU_H */
