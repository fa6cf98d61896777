/* SPDX-License-Identifier: GPL-2.0 */
/* What the user asked to record, as typed. */
#ifndef __LBRSNAP_OPTIONS_H
#define __LBRSNAP_OPTIONS_H

#include "lbrsnap/util/array.h"
#include "lbrsnap/util/snapshot.h"
#include "util/target.h"

/* Without tracing_multi, each function is detached by itself. More than this take --force. */
#define LBR_FORCE_ABOVE		200
/* The defaults of -m, --depth, --max-probes and --rerun. */
#define LBR_DEFAULT_PAGES	1024
#define LBR_DEFAULT_DEPTH	4
#define LBR_DEFAULT_PROBES	300
#define LBR_DEFAULT_RERUNS	3
/* Far more runs than any descent needs. A larger --rerun is refused. */
#define LBR_MAX_RERUNS		100
/* How many branches the probe engine keeps. An older check is out of reach. */
#define LBR_PROBE_BRANCHES	256

struct lbr_images;
struct lbr_recorder;

/* How the recorder tells the user what it is doing. It prints nothing itself. */
struct lbr_observer {
	void (*notice)(const char *fmt, ...) __printf(1, 2);
	void (*progress)(const char *doing, size_t done, size_t total);
	void (*started)(const struct lbr_recorder *r);
	void (*ended)(const struct lbr_recorder *r);
};

struct lbr_strings {
	LBR_ARRAY(const char *) all;
};

/* When --switch-output begins another file: by size, by time or on a signal. */
struct lbr_switching {
	u64	size, seconds;
	bool	on_signal;
	bool	is_on;
	u64	max_files;	/* 0 keeps all */
};

struct lbr_options {
	const struct lbr_observer *observer;
	struct lbr_strings targets, excluded, also;
	const char	**words;	/* the whole command line after "record" or "why" */
	const char	**command;	/* NULL if there is none */
	const char	*output;	/* NULL for no file */
	struct lbr_switching switching;
	struct lbr_images *images;	/* where debug files come from */

	struct target	tasks;
	const char	*cgroup;
	const char	*comms;
	const char	*uid;

	const char	*errnos, *excluded_errnos, *retvals;
	const char	*filter;
	u64		min_latency;
	u64		max_events, max_rate;
	bool		entry, all_returns;

	enum lbr_engine	engine;
	u64		branch_filter;	/* 0 unless -j was given */
	const char	*event;
	bool		no_early;
	u64		depth, max_probes;
	bool		tunes_probes;	/* --depth or --max-probes was given */

	enum lbr_deep_mode deep;
	int		reruns;
	bool		offers_rerun;	/* ask whether to run the command once more */
	bool		follow, follow_given;

	bool		drops;
	const char	*netns, *packet;

	bool		raw, args, args_given, user_stack, summary;
	unsigned int	pages;		/* 0 unless -m was given */
	int		compression;
	bool		force, dry_run;
};

/* Payloads and secrets are stored only for an explicit --args, and not where it is the default. */
static inline bool lbr_options__keep_payloads(const struct lbr_options *opts)
{
	return opts->args && opts->args_given;
}

/* The most times that the command may be run again. */
static inline int lbr_options__most_reruns(const struct lbr_options *opts)
{
	return opts->reruns ?: opts->offers_rerun;
}

/* True if no target or option selects among the failures of the traced tasks. */
static inline bool lbr_options__want_all_failures(const struct lbr_options *opts)
{
	return !opts->targets.all.nr && !opts->drops && !opts->entry && !opts->all_returns &&
	       !opts->retvals && !opts->errnos && !opts->filter && !opts->min_latency;
}

/* True if the tasks' exits, signals, waits and dropped packets are to be recorded too. */
static inline bool lbr_options__want_story(const struct lbr_options *opts)
{
	const struct target *tasks = &opts->tasks;

	return lbr_options__want_all_failures(opts) &&
	       (tasks->pid || tasks->tid || (opts->command && !tasks->system_wide)) &&
	       !tasks->cpu_list && !opts->cgroup && !opts->comms && !opts->uid && !opts->summary &&
	       !opts->max_events;
}

/*
 * True if the recorder may add call records and probes by itself when a failure recurs: the user
 * has named running tasks, and has not chosen an engine.
 */
static inline bool lbr_options__allow_narrowing(const struct lbr_options *opts)
{
	return (opts->tasks.pid || opts->tasks.tid || opts->cgroup) && !opts->summary &&
	       opts->engine == LBR_ENGINE_AUTO && !opts->branch_filter;
}

#endif /* __LBRSNAP_OPTIONS_H */
