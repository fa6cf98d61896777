// SPDX-License-Identifier: GPL-2.0
/*
 * bpf_get_branch_snapshot() only reads the LBR, which runs only while some perf event asks for
 * branch stacks. So each CPU gets a pinned event that asks for them and never takes a sample.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/compat.h"
#include "pmu.h"
#include "util/cpumap.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/pmu.h"
#include "util/pmus.h"

/* Linux 6.8 to 6.11 set up the LBR only for a sampling event, so ours needs a period. */
#define ENDLESS_PERIOD		(1ULL << 62)

/* The parsed event that suits @cpu. A hybrid machine has one for each kind of core. */
static const struct evsel *event_for(const struct lbr_pmu *pmu, struct perf_cpu cpu)
{
	struct evsel *evsel;

	evlist__for_each_entry(pmu->evlist, evsel) {
		if (perf_pmus__num_core_pmus() < 2 || !evsel->core.own_cpus ||
		    perf_cpu_map__has(evsel->core.own_cpus, cpu))
			return evsel;
	}
	return NULL;
}

/* The user's event, with its modifiers, made to keep the LBR running. */
static struct evsel *new_event(const struct evsel *parsed, u64 filter)
{
	struct perf_event_attr attr = parsed->core.attr;

	attr.pinned = 1;
	attr.sample_period = ENDLESS_PERIOD;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = filter;
	/*
	 * From Ice Lake on, PEBS delivers the branches of a precise event. If all users of the LBR
	 * are precise, the driver does not read it, and a snapshot gets stale entries.
	 */
	attr.precise_ip = 0;
	/* perf's own default is to exclude guests, which some PMUs refuse. */
	if (!parsed->exclude_GH)
		attr.exclude_guest = 0;
	return evsel__new(&attr);
}

static void close_on(struct lbr_pmu *pmu, int cpu)
{
	if (!pmu->events[cpu])
		return;
	evsel__close(pmu->events[cpu]);
	evsel__delete(pmu->events[cpu]);
	pmu->events[cpu] = NULL;
}

static int open_event(struct evsel *evsel, struct perf_cpu cpu)
{
	struct perf_missing_features known = perf_missing_features;
	struct perf_cpu_map *cpus;
	char name[16];
	u64 count;
	int err;

	scnprintf(name, sizeof(name), "%d", cpu.cpu);
	cpus = perf_cpu_map__new(name);
	if (!cpus)
		return -ENOMEM;
	err = evsel__open(evsel, cpus, NULL);
	perf_cpu_map__put(cpus);
	if (err) {
		/* evsel__open() has turned off features, such as close-on-exec, in its retries. */
		perf_missing_features = known;
		return err;
	}
	/* A pinned event that could not be scheduled reads as end of file. */
	if (read(*(int *)xyarray__entry(evsel->core.fd, 0, 0), &count, sizeof(count)) <= 0)
		return -EBUSY;
	return 0;
}

/* Each CPU has its own evsel, because evsel__open() closes all CPUs if one fails. */
static int open_on(struct lbr_pmu *pmu, struct perf_cpu cpu)
{
	const struct evsel *parsed = event_for(pmu, cpu);

	if (cpu.cpu >= pmu->nr_cpus || (pmu->wanted && !perf_cpu_map__has(pmu->wanted, cpu)))
		return 0;
	close_on(pmu, cpu.cpu);
	if (!parsed)
		return -ENOENT;
	pmu->events[cpu.cpu] = new_event(parsed, pmu->filter);
	if (!pmu->events[cpu.cpu])
		return -ENOMEM;
	return open_event(pmu->events[cpu.cpu], cpu);
}

/* Explain @err in perf's words if the user's -e is at fault, and otherwise in terms of the LBR. */
static int why_not_opened(struct evsel *evsel, const char *event, int err,
			  struct lbr_problem *problem)
{
	struct target everywhere = { .system_wide = true };
	char reason[256];

	if (!event || !evsel || (err != -ENOENT && err != -EOPNOTSUPP))
		return lbr_host__why_no_event(err, problem);
	free(evsel->name);
	evsel->name = strdup(event);
	evsel__open_strerror(evsel, &everywhere, -err, reason, sizeof(reason));
	return lbr_problem__set(problem, err, "%s Leave out -e and -j, or see 'perf lbrsnap check'.",
				strim(reason));
}

static int parse(struct lbr_pmu *pmu, const char *event, struct lbr_problem *problem)
{
	struct parse_events_error error;
	int err;

	parse_events_error__init(&error);
	err = parse_events(pmu->evlist, event, &error);
	if (err)
		parse_events_error__print(&error, event);
	parse_events_error__exit(&error);
	if (err || evlist__empty(pmu->evlist))
		return lbr_problem__set(problem, -EINVAL,
					"-e needs a hardware event, such as cycles. 'perf list hw' shows them.");
	return 0;
}

/*
 * Start the LBR with the branch filter @filter. @event and @cpus are the arguments of -e and -C, or
 * NULL. Returns -ENODEV if there is no LBR. Call lbr_pmu__close() even after a failure.
 */
int lbr_pmu__open(struct lbr_pmu *pmu, const char *event, u64 filter, const char *cpus,
		  struct lbr_problem *problem)
{
	struct perf_cpu cpu;
	int idx, err;

	*pmu = (struct lbr_pmu){ .filter = filter };
	if (!lbr_host__lbr_depth())
		return lbr_host__why_no_event(-ENOENT, problem);
	pmu->evlist = evlist__new();
	pmu->online = perf_cpu_map__new_online_cpus();
	pmu->wanted = cpus ? perf_cpu_map__new(cpus) : NULL;
	pmu->events = calloc(cpu__max_cpu().cpu, sizeof(struct evsel *));
	pmu->lost = calloc(cpu__max_cpu().cpu, sizeof(*pmu->lost));
	if (!pmu->evlist || !pmu->online || !pmu->events || !pmu->lost)
		return -ENOMEM;
	pmu->nr_cpus = cpu__max_cpu().cpu;

	err = parse(pmu, event ?: "cycles", problem);
	if (err)
		return err;
	perf_cpu_map__for_each_cpu(cpu, idx, pmu->online) {
		err = open_on(pmu, cpu);
		if (err)
			return why_not_opened(pmu->events[cpu.cpu], event, err, problem);
	}
	return 0;
}

void lbr_pmu__close(struct lbr_pmu *pmu)
{
	for (int cpu = 0; cpu < pmu->nr_cpus; cpu++)
		close_on(pmu, cpu);
	free(pmu->events);
	free(pmu->lost);
	perf_cpu_map__put(pmu->online);
	perf_cpu_map__put(pmu->wanted);
	evlist__delete(pmu->evlist);
	*pmu = (struct lbr_pmu){};
}

/* Our event on @cpu no longer controls the LBR. lbr_pmu__renew() will reopen it. */
void lbr_pmu__note_lost(struct lbr_pmu *pmu, int cpu)
{
	if (cpu < pmu->nr_cpus)
		pmu->lost[cpu] = true;
}

/*
 * Reopen the events that were lost, and open one on each CPU that has come online. If that fails,
 * the CPU's snapshots go on saying that they have no branch stack.
 */
void lbr_pmu__renew(struct lbr_pmu *pmu)
{
	struct perf_cpu_map *now = pmu->evlist ? perf_cpu_map__new_online_cpus() : NULL;
	struct perf_cpu cpu;
	int idx;

	if (!now)
		return;
	perf_cpu_map__for_each_cpu(cpu, idx, now) {
		if (cpu.cpu >= pmu->nr_cpus)
			break;
		if (pmu->lost[cpu.cpu] || !perf_cpu_map__has(pmu->online, cpu))
			open_on(pmu, cpu);
		pmu->lost[cpu.cpu] = false;
	}
	perf_cpu_map__put(pmu->online);
	pmu->online = now;
}

/* A CPU on which the event is open, or -1. */
int lbr_pmu__any_cpu(const struct lbr_pmu *pmu)
{
	for (int cpu = 0; cpu < pmu->nr_cpus; cpu++) {
		if (pmu->events[cpu])
			return cpu;
	}
	return -1;
}
