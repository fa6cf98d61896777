// SPDX-License-Identifier: GPL-2.0
/*
 * A channel is a way for a failure to reach a program. This file makes the points for all but a
 * function's return: netlink acks, io_uring completions, seccomp, socket errors, drops and signals.
 */
#include <linux/kernel.h>
#include "points.h"

static const struct lbr_fixed_hook channels[] = {
	{ "netlink_ack", LBR_HOOK_ENTRY, LBRSNAP_JOB_NETLINK, LBR_CHANNEL_NETLINK },
	{ "io_uring_complete", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_URING, LBR_CHANNEL_URING },
	{ "__seccomp_filter", LBR_HOOK_EXIT, LBRSNAP_JOB_SECCOMP, LBR_CHANNEL_SECCOMP },
	{ "inet_sk_error_report", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_SOCKET, LBR_CHANNEL_SOCKET },
};

/* For a kernel in which the compiler has inlined or cloned __seccomp_filter(). */
static const struct lbr_fixed_hook outer_seccomp = {
	"__secure_computing", LBR_HOOK_EXIT, LBRSNAP_JOB_SECCOMP, LBR_CHANNEL_SECCOMP,
};

static const struct lbr_fixed_hook drops = {
	"kfree_skb", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_DROP, LBR_CHANNEL_DROP,
};

static const struct lbr_fixed_hook signals = {
	"signal_generate", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_SIGNAL, LBR_CHANNEL_SIGNAL,
};

/* NULL if this kernel has no such function or tracepoint. */
struct lbr_point *lbr_points__of_hook(struct lbr_points *points, const struct lbr_fixed_hook *hook)
{
	bool tracepoint = hook->hook == LBR_HOOK_TRACEPOINT;
	const struct lbr_ksym *sym;
	struct lbr_point *point;
	char symbol[64];

	scnprintf(symbol, sizeof(symbol), "%s%s", tracepoint ? "__traceiter_" : "", hook->name);
	sym = lbr_ksyms__by_name(points->ksyms, symbol);
	point = sym ? lbr_points__stand_in(points, NULL, hook->name, sym->addr) : NULL;
	if (!point)
		return NULL;
	point->target.hook = hook->hook;
	point->target.channel = hook->channel;
	point->target.returns = LBR_RETURNS_INT;
	point->attach.hook = hook->hook;
	point->attach.tracepoint = tracepoint ? hook->name : NULL;
	point->attach.btf_id = lbr_btf__find_func(lbr_btfs__get(&points->btfs, NULL), symbol);
	point->constants.active = true;
	point->constants.job = hook->job;
	point->constants.is_tracepoint = tracepoint;
	point->constants.at_exit = hook->hook == LBR_HOOK_EXIT;
	if (tracepoint)
		return point;
	point->after_site = lbr_points__after_ftrace_site(points, sym->addr);
	if (!point->after_site || !point->attach.btf_id)
		point->skip_reason = "it has no ftrace site, or no BTF";
	return point;
}

/* For --errno and --retval, treat a channel as a function that returns the error as an int. */
static void apply_filters(struct lbr_points *points, struct lbr_point *point)
{
	point->sig = (struct lbr_signature){
		.btf = lbr_btfs__get(&points->btfs, NULL)->btf,
		.returns = LBR_RETURNS_INT, .return_size = sizeof(int),
	};
	lbr_call_filter__apply(points->call_filter, &point->sig, &point->constants);
	point->constants.at_exit = point->target.hook == LBR_HOOK_EXIT;
	point->constants.successes = false;
	point->constants.errors_only = true;
}

int lbr_points__add_channels(struct lbr_points *points)
{
	/* --entry and --min-latency select calls, and these channels have none to select. */
	if (points->opts->entry || points->opts->min_latency)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		struct lbr_point *point = lbr_points__of_hook(points, &channels[i]);

		if (channels[i].job == LBRSNAP_JOB_SECCOMP && (!point || point->skip_reason))
			point = lbr_points__of_hook(points, &outer_seccomp);
		if (!point ||
		    lbr_points__is_excluded(points, LBR_SPEC_FUNC, point->target.name, NULL))
			continue;
		apply_filters(points, point);
		if (lbr_array__push(&points->implied, point))
			return -ENOMEM;
	}
	return 0;
}

/* The point for a tracepoint that carries no errno. NULL if this kernel lacks the tracepoint. */
static struct lbr_point *of_event(struct lbr_points *points, const struct lbr_fixed_hook *hook)
{
	const struct btf *btf = lbr_btfs__get(&points->btfs, NULL)->btf;
	struct lbr_point *point = lbr_points__of_hook(points, hook);

	if (!point || !point->attach.btf_id)
		return NULL;
	lbr_points__fit(points, point, btf, btf__type_by_id(btf, point->attach.btf_id)->type, 1);
	point->target.channel = hook->channel;
	point->target.returns = LBR_RETURNS_VOID;
	return point;
}

int lbr_points__add_drops(struct lbr_points *points, struct lbr_problem *problem)
{
	struct lbr_point *point = of_event(points, &drops);

	if (!point)
		return lbr_problem__set(problem, -ENOENT,
			"--drops needs the tracepoint skb:kfree_skb, which this kernel lacks. Use one built with CONFIG_NET=y.");
	if (lbr_array__push(&points->all, point))
		return -ENOMEM;
	/* The point is the last of points->others, and points->all owns it now. */
	points->others.nr--;
	point->exact = true;
	return 0;
}

/* Add the points for the signals that the traced processes get, and for their dropped packets. */
int lbr_points__add_story(struct lbr_points *points)
{
	struct lbr_point *both[] = { of_event(points, &signals), of_event(points, &drops) };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		if (both[i] && lbr_array__push(&points->implied, both[i]))
			return -ENOMEM;
	}
	return 0;
}
