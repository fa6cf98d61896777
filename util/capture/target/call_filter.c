// SPDX-License-Identifier: GPL-2.0
/*
 * Turn --errno, --retval, --comm, --uid, -C and the like into the constants that the BPF program
 * tests. filter.c compiles --filter.
 */
#include <errno.h>
#include <pwd.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include <perf/cpumap.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/items.h"
#include "call_filter.h"

static int parse_errnos(struct lbr_call_filter *filter, struct lbr_items *list, bool want)
{
	while (lbr_items__next(list)) {
		int err = lbr_items__errno(list);

		if (err == LBR_ITEM_INVALID)
			return -EINVAL;
		if (err == LBR_ITEM_NULL)
			filter->null_fails = want;
		else if (err == LBR_ITEM_FALSE)
			filter->false_fails = want;
		else if (want)
			filter->errnos[err / 64] |= 1ULL << err % 64;
		else
			filter->errnos[err / 64] &= ~(1ULL << err % 64);
	}
	return 0;
}

static int parse_retvals(struct lbr_call_filter *filter, struct lbr_items *list)
{
	while (lbr_items__next(list)) {
		s64 value = -lbr_errno__by_name(list->item + (list->item[0] == '-'));

		if (!value && !lbr_items__number(list, &value))
			return lbr_items__refuse(list, "this is neither a number nor an error's name:");
		if (filter->nr_retvals == LBRSNAP_RETVALS)
			return lbr_items__refuse(list,
				"at most " __stringify(LBRSNAP_RETVALS) " values can be given:");
		filter->retvals[filter->nr_retvals++] = value;
	}
	return 0;
}

/* The kernel keeps 15 characters of a task's name, so cut a longer one to match. */
static int parse_comms(struct lbrsnap_setup *setup, struct lbr_items *list)
{
	while (lbr_items__next(list)) {
		if (!list->item[0])
			return lbr_items__refuse(list, "a command's name must come here:");
		if (setup->nr_comms == LBRSNAP_COMMS)
			return lbr_items__refuse(list,
				"at most " __stringify(LBRSNAP_COMMS) " names can be given:");
		/* The BPF program compares all the slots, so repeat this name in the rest. */
		for (int i = setup->nr_comms++; i < LBRSNAP_COMMS; i++) {
			memset(setup->comms[i], 0, sizeof(setup->comms[i]));
			memcpy(setup->comms[i], list->item, strnlen(list->item, LBR_COMM_LEN - 1));
		}
	}
	return 0;
}

static int parse_user(struct lbrsnap_setup *setup, const char *text, struct lbr_problem *problem)
{
	const struct passwd *user;
	s64 uid;

	setup->by_uid = true;
	if (lbr_parse_number(text, &uid) && uid >= 0 && uid < UINT_MAX) {
		setup->uid = uid;
		return 0;
	}
	user = getpwnam(text);
	if (!user)
		return lbr_problem__set(problem, -EINVAL, "--uid: there is no user '%s'. Give a name or a number.",
					text);
	setup->uid = user->pw_uid;
	return 0;
}

static int parse_cpus(struct lbrsnap_setup *setup, const char *text, struct lbr_problem *problem)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	struct perf_cpu_map *cpus = perf_cpu_map__new(text);
	bool good = cpus && !perf_cpu_map__has_any_cpu_or_is_empty(cpus);

	setup->by_cpu = true;
	for (int i = 0; good && i < perf_cpu_map__nr(cpus); i++) {
		struct perf_cpu cpu = perf_cpu_map__cpu(cpus, i);

		good = cpu.cpu < LBRSNAP_CPUS && perf_cpu_map__has(online, cpu);
		if (good)
			setup->cpus[cpu.cpu / 64] |= 1ULL << cpu.cpu % 64;
	}
	perf_cpu_map__put(cpus);
	perf_cpu_map__put(online);
	return good ? 0 : lbr_problem__set(problem, -EINVAL,
		"-C: '%s' is not a list of online CPUs, such as 0,2-3. See /sys/devices/system/cpu/online.", text);
}

/* The name of a given option that only applies at a function's exit, or NULL. */
static const char *option_for_exits(const struct lbr_options *opts)
{
	if (opts->errnos)
		return "--errno";
	if (opts->excluded_errnos)
		return "--exclude-errno";
	if (opts->retvals)
		return "--retval";
	if (opts->min_latency)
		return "--min-latency";
	return opts->all_returns ? "--all-returns" : NULL;
}

static int check_combination(const struct lbr_options *opts, struct lbr_problem *problem)
{
	const char *needs_exit = option_for_exits(opts);

	if (opts->entry && needs_exit)
		return lbr_problem__set(problem, -EINVAL,
			"%s needs the function to have returned, and at --entry it has not. Drop one of them.", needs_exit);
	if (opts->retvals && opts->all_returns)
		return lbr_problem__set(problem, -EINVAL,
			"--retval picks some returns, and --all-returns all. Drop one of them.");
	return 0;
}

/* Check the options, and fill in the part of @setup that says which tasks are wanted. */
int lbr_call_filter__init(struct lbr_call_filter *filter, const struct lbr_options *opts,
			  struct lbrsnap_setup *setup, struct lbr_problem *problem)
{
	struct lbr_items errnos = { "--errno", opts->errnos, .problem = problem };
	struct lbr_items excluded = { "--exclude-errno", opts->excluded_errnos,
				      .problem = problem };
	struct lbr_items retvals = { "--retval", opts->retvals, .problem = problem };
	struct lbr_items comms = { "--comm", opts->comms, .problem = problem };
	int err;

	*filter = (struct lbr_call_filter){ .opts = opts };
	if (!opts->errnos && !opts->retvals)
		memset(filter->errnos, 0xff, sizeof(filter->errnos));
	filter->errnos[0] &= ~1ULL;
	setup->by_cgroup = !!opts->cgroup;
	setup->min_latency = opts->min_latency;

	err = check_combination(opts, problem);
	if (!err)
		err = parse_errnos(filter, &errnos, true);
	if (!err)
		err = parse_errnos(filter, &excluded, false);
	if (!err)
		err = parse_retvals(filter, &retvals);
	if (!err)
		err = parse_comms(setup, &comms);
	if (!err && opts->uid)
		err = parse_user(setup, opts->uid, problem);
	if (!err && opts->tasks.cpu_list)
		err = parse_cpus(setup, opts->tasks.cpu_list, problem);
	return err;
}

static bool zero_fails(const struct lbr_call_filter *filter, enum lbr_returns returns)
{
	return (returns == LBR_RETURNS_POINTER && filter->null_fails) ||
	       (returns == LBR_RETURNS_BOOL && filter->false_fails);
}

static const char *why_never_wanted(const struct lbr_call_filter *filter, enum lbr_returns returns)
{
	const struct lbr_options *opts = filter->opts;

	if (returns == LBR_RETURNS_VOID) {
		if (opts->all_returns && !opts->errnos && !opts->excluded_errnos)
			return NULL;
		return "it returns void, so it has no error to test; use --all-returns or --entry, without --errno";
	}
	if (zero_fails(filter, returns) || opts->all_returns || filter->nr_retvals)
		return NULL;
	if (returns == LBR_RETURNS_BOOL)
		return "it returns bool, which is never an errno; use --errno false, or --all-returns";
	if (!memchr_inv(filter->errnos, 0, sizeof(filter->errnos)))
		return "it cannot return what --errno asks for: NULL is for pointers, and false for bool";
	return NULL;
}

/* Set @point's tests of the return value. Returns NULL, or the reason why no call could pass. */
const char *lbr_call_filter__apply(const struct lbr_call_filter *filter,
				   const struct lbr_signature *sig, struct lbrsnap_point *point)
{
	bool zero = zero_fails(filter, sig->returns);

	point->at_exit = true;
	point->has_retval = sig->returns != LBR_RETURNS_VOID;
	point->retval_shift = 64 - 8 * sig->return_size;
	/* A u8 of 0xc8 is no errno. An unsigned int may well hold one. */
	point->retval_signed = sig->returns != LBR_RETURNS_BOOL &&
			       (sig->return_size >= 4 || sig->return_is_signed);
	point->successes = filter->opts->all_returns;
	point->nr_retvals = filter->nr_retvals;
	point->errors_only = !zero && !point->successes && !point->nr_retvals;
	memcpy(point->errnos, filter->errnos, sizeof(point->errnos));
	point->errnos[0] |= zero;
	for (int i = 0; i < filter->nr_retvals; i++)
		point->retvals[i] = sig->returns == LBR_RETURNS_INT ? (s32)filter->retvals[i] :
								      filter->retvals[i];
	return why_never_wanted(filter, sig->returns);
}

/* If the LBR takes calls or returns, even a helper call before the snapshot wastes entries. */
static bool samples_calls(u64 filter)
{
	return filter & (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
			 PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN);
}

/* Order the tests so that they waste the fewest entries, and cost a success the least. */
void lbr_call_filter__tune(struct lbrsnap_point *point, const struct lbrsnap_setup *setup,
			   u64 branch_filter, bool early)
{
	point->snapshot_flags = early ? LBRSNAP_EARLY : 0;
	point->late_filters = !early && samples_calls(branch_filter);
	/*
	 * least_error makes the BPF program return at once from a call that succeeded. So set it
	 * only if no other feature needs to see such calls.
	 */
	if (point->errors_only && point->job == LBRSNAP_JOB_TARGET && !point->is_kprobe &&
	    !point->use_probes && point->retval_shift <= 32 && !setup->nested && !setup->deep &&
	    !setup->evidence && !setup->min_latency)
		point->least_error = (u64)-LBR_MAX_ERRNO << point->retval_shift;
}

/* True for an errno, and also for a NULL, false or other value that --errno or --retval selects. */
bool lbr_call_filter__is_failure(const struct lbrsnap_point *point, s64 retval)
{
	return point->has_retval &&
	       (lbr_is_errno(retval) || (!retval && (point->errnos[0] & 1)) || point->nr_retvals);
}
