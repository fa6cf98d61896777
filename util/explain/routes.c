// SPDX-License-Identifier: GPL-2.0
/* Explains each distinct path once. */
#include <errno.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "causes.h"
#include "util/debug.h"

/* Limits for a whole report. Past one, new paths get no verdict. */
#define MAX_ROUTES		200000
#define MAX_STEPS		20000000
#define MAX_KEYS		2000000
#define BASE_TIME		(20 * NSEC_PER_SEC)
#define TIME_PER_ROUTE		NSEC_PER_MSEC
#define TIME_PER_SNAPSHOT	(20 * NSEC_PER_MSEC)
#define TIMED_SNAPSHOTS		10000

void lbr_route__free(struct lbr_route *route)
{
	lbr_verdict__exit(&route->verdict);
	lbr_placed__exit(&route->placed);
	lbr_snapshot__exit(&route->example);
	free(route);
}

/* Of what a verdict depends on besides the branches. */
static u64 hash_call(const struct lbr_snapshot *snap, u64 salt)
{
	u64 hash = lbr_hash__mix(salt, (u64)snap->target->id << 32 | !!snap->duration << 16 |
					  (snap->flags & ~(LBR_SNAP_SHORT | LBR_SNAP_RAW)));

	hash = lbr_hash__mix(hash, snap->flags & LBR_SNAP_FAILED ? snap->retval : 0);
	for (u32 i = 0; i < snap->nr_chain; i++)
		hash = lbr_hash__mix(hash, snap->chain[i]);
	return hash;
}

static u64 hash_record(const struct lbr_snapshot *snap, u64 hash)
{
	for (u32 i = 0; i < snap->nr_branches; i++)
		hash = lbr_hash__mix(hash, snap->branches[i].from ^ snap->branches[i].to << 32);
	return lbr_hash__mix(hash, (u64)snap->flags << 16 | snap->wasted);
}

/* This leaves out what an interrupt put in the record, which differs every time. */
static u64 hash_trail(const struct lbr_query *query, u64 hash)
{
	struct lbr_trail trail;

	if (lbr_trail__init(&trail, query) || !lbr_filter__gives_paths(query->filter) ||
	    trail.calls.nr || trail.cut < LBR_CUT_INTERRUPT)
		hash = hash_record(query->snap, hash);
	lbr_array__for_each(&trail.edges, edge)
		hash = lbr_hash__mix(hash, edge->from ^ edge->to << 32 ^ edge->branch);
	hash = lbr_hash__mix(hash, trail.cut);
	lbr_trail__exit(&trail);
	return hash;
}

/* And this leaves out whatever is older than the path. */
static u64 hash_shape(const struct lbr_route *route, u64 filter)
{
	const struct lbr_verdict *verdict = &route->verdict;
	u64 hash = verdict->kind << 16 | verdict->excuse << 8 | verdict->cut;

	lbr_array__for_each(&verdict->path.steps, step)
		hash = lbr_hash__mix(hash, (lbr_step__insn(step)->addr << 2 | step->taken << 1 |
					    step->certain) ^
						   step->callee << 32);
	lbr_array__for_each(&verdict->candidates, site)
		hash = lbr_hash__mix(hash, site->cfg->insns[site->idx].addr);
	return lbr_filter__gives_paths(filter) ? hash : hash_record(&route->example, hash);
}

static u64 cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static u64 time_allowed(const struct lbr_report *report)
{
	u64 stored = report->nr_snapshots - report->nr_counted;

	return BASE_TIME + min_t(u64, stored, TIMED_SNAPSHOTS) * TIME_PER_SNAPSHOT +
	       report->routes.nr * TIME_PER_ROUTE;
}

static bool is_over_limit(struct lbr_report *report)
{
	report->limited |= report->routes.nr >= MAX_ROUTES || report->nr_steps >= MAX_STEPS ||
			   (!report->live && report->spent_ns > time_allowed(report));
	return report->limited;
}

static int explain(struct lbr_route *route, const struct lbr_query *query)
{
	struct lbr_report *report = route->input->report;
	u64 start = cpu_time();
	int err = lbr_snapshot__copy(&route->example, query->snap);

	route->verdict =
		(struct lbr_verdict){ .kind = LBR_NONE, .excuse = LBR_EXCUSE_LIMIT, .step = -1 };
	if (!err && !report->limited)
		err = lbr_verdict__find(&route->verdict, query);
	start = cpu_time() - start;
	report->spent_ns += start;
	pr_debug2("%s: explained in %llu us\n", query->snap->target->name,
		  (unsigned long long)(start / NSEC_PER_USEC));
	route->shape = hash_shape(route, query->filter);
	return err;
}

static struct lbr_route *new_route(struct lbr_input *input, const struct lbr_query *query, u64 call)
{
	struct lbr_route *route = zalloc(sizeof(*route)), *known = NULL;
	struct lbr_report *report = input->report;

	if (!route)
		return NULL;
	route->input = input;
	if (explain(route, query) ||
	    hashmap__find(&input->routes, lbr_hash__mix(call, route->shape), &known) ||
	    lbr_placed__init(&route->placed, &route->verdict, &input->lines) ||
	    lbr_array__push(&report->routes, route)) {
		lbr_route__free(route);
		return known;
	}
	report->nr_steps += route->verdict.path.steps.room + 16 * route->placed.candidates.nr +
			    route->example.nr_branches;
	hashmap__add(&input->routes, lbr_hash__mix(call, route->shape), route);
	return route;
}

/* Three hashes are tried in turn, each dearer to make and shared by more snapshots. */
struct lbr_route *lbr_input__route(struct lbr_input *input, const struct lbr_snapshot *snap)
{
	const struct lbr_recording *rec = &input->recording;
	struct lbr_query query = { &rec->text, snap, rec->meta.engine, rec->meta.filter };
	u64 call = hash_call(snap, 0), now = lbr_hash__mix(call, rec->text.generation);
	u64 by_record = hash_record(snap, now), by_trail, start;
	struct lbr_snapshot bare;
	struct lbr_route *route;

	if (hashmap__find(&input->routes, by_record, &route))
		return route;
	if (is_over_limit(input->report)) {
		bare = (struct lbr_snapshot){
			.target = snap->target, .flags = snap->flags & LBR_SNAP_FAILED,
			.retval = lbr_is_errno(snap->retval) ? snap->retval : 0,
		};
		query.snap = &bare;
		return input->report->routes.nr < 2 * MAX_ROUTES ?
		       new_route(input, &query, hash_call(&bare, 1)) : NULL;
	}
	/* This decodes functions, of which a recording may have any number. */
	start = cpu_time();
	by_trail = hash_trail(&query, now);
	input->report->spent_ns += cpu_time() - start;
	if (!hashmap__find(&input->routes, by_trail, &route))
		route = new_route(input, &query, call);
	if (route && hashmap__size(&input->routes) < MAX_KEYS) {
		hashmap__add(&input->routes, by_trail, route);
		hashmap__add(&input->routes, by_record, route);
	}
	return route;
}
