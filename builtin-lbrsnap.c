// SPDX-License-Identifier: GPL-2.0
/*
 * perf lbrsnap: find the kernel check that made a call fail.
 *
 * This file has the options, rejects combinations that make no sense, and calls the subcommand in
 * ui/cmd/. Documentation/architecture.md is the map of the rest.
 */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/ui/cmd/commands.h"
#include "lbrsnap/ui/cmd/parse.h"
#include "lbrsnap/ui/cmd/prompt.h"
#include "lbrsnap/ui/hints.h"
#include "lbrsnap/util/debuginfo/caches.h"
#include "builtin.h"
#include "util/debug.h"

#define NOT_GIVEN ULLONG_MAX

enum command { RECORD, REPORT, SCRIPT, ANNOTATE, WHY, LIST, CHECK };

static const char *const commands[] = {
	"record", "report", "script", "annotate", "why", "list", "check", NULL,
};

static const char *const usages[][2] = {
	[RECORD]	= { "perf lbrsnap record [<options>] [<target>...] [-- <command>]" },
	[REPORT]	= { "perf lbrsnap report [<options>]" },
	[SCRIPT]	= { "perf lbrsnap script [<options>]" },
	[ANNOTATE]	= { "perf lbrsnap annotate [<options>]" },
	[WHY]		= { "perf lbrsnap why [<options>] [<target>...] [-- <command>]" },
	[LIST]		= { "perf lbrsnap list [<options>] [<target>...]" },
	[CHECK]		= { "perf lbrsnap check" },
};

struct invocation {
	struct lbr_options opts;
	struct lbr_view view;
};

/* An option that takes a whole number of at least @least. */
#define OPT_COUNT(name, where, least, text) \
	{ .type = OPTION_CALLBACK, .long_name = name, .value = where, .argh = "n", .help = text, \
	  .callback = lbr_option__count, .defval = least }

static int parse(struct invocation *in, enum command command, int argc, const char **argv)
{
	struct lbr_options *opts = &in->opts;
	struct lbr_view *view = &in->view;
	struct lbr_selection *sel = &view->report.selection;
	struct lbr_images *images = &view->report.images;
	const struct option common[] = {
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_BOOLEAN('q', "quiet", &quiet, "print no progress or notices"),
		OPT_END()
	};
	const struct option debug_files[] = {
		OPT_STRING('k', "vmlinux", &images->vmlinux, "file",
			   "the kernel's image, with debug information"),
		OPT_STRING(0, "symfs", &images->symfs, "dir",
			   "look for debug files and source under this directory"),
		OPT_CALLBACK_OPTARG(0, "debuginfod", images, NULL, "urls",
				    "fetch debug files and source from these servers",
				    lbr_option__debuginfod),
		OPT_PARENT(common)
	};
	const struct option list[] = {
		OPT_CALLBACK(0, "exclude", &opts->excluded, "target",
			     "do not trace these functions", lbr_option__add_string),
		OPT_BOOLEAN(0, "entry", &opts->entry,
			    "take the snapshot when a function is entered, not when it fails"),
		OPT_BOOLEAN(0, "all-returns", &opts->all_returns,
			    "take a snapshot at every return, not only at errors"),
		OPT_STRING(0, "errno", &opts->errnos, "list",
			   "only these errors: names, numbers, NULL, false"),
		OPT_STRING(0, "exclude-errno", &opts->excluded_errnos, "list", "not these errors"),
		OPT_STRING(0, "retval", &opts->retvals, "list", "only these return values"),
		OPT_STRING(0, "filter", &opts->filter, "expr",
			   "only calls whose arguments pass this test"),
		OPT_PARENT(debug_files)
	};
	const struct option tracing[] = {
		OPT_STRING('o', "output", &opts->output, "file", "output file; - for a pipe"),
		OPT_BOOLEAN('a', "all-cpus", &opts->tasks.system_wide, "trace the whole machine"),
		OPT_CALLBACK('p', "pid", &opts->tasks.pid, "pids",
			     "trace these processes and their children", lbr_option__ids),
		OPT_CALLBACK('t', "tid", &opts->tasks.tid, "tids", "trace these threads",
			     lbr_option__ids),
		OPT_STRING('C', "cpu", &opts->tasks.cpu_list, "cpus",
			   "trace whatever runs on these CPUs"),
		OPT_STRING('G', "cgroup", &opts->cgroup, "name",
			   "trace whatever runs in this cgroup"),
		OPT_STRING(0, "comm", &opts->comms, "names", "only threads with these names"),
		OPT_STRING('u', "uid", &opts->uid, "user", "only this user's tasks"),
		OPT_CALLBACK(0, "min-latency", &opts->min_latency, "time",
			     "only calls that take at least this long", lbr_option__latency),
		OPT_COUNT("max-events", &opts->max_events, 1, "stop after this many snapshots"),
		OPT_COUNT("max-rate", &opts->max_rate, 1,
			  "take at most this many snapshots a second, and count the rest"),
		OPT_CALLBACK(0, "engine", &opts->engine, "name",
			     "record branches by: auto, lbr (hardware), probe (kprobes), exit (none)",
			     lbr_option__engine),
		OPT_CALLBACK('j', "branch-filter", &opts->branch_filter, "list",
			     "branches to record (default: cond)", lbr_option__branches),
		OPT_STRING('e', "event", &opts->event, "event",
			   "the hardware event that keeps the LBR running (default: cycles)"),
		OPT_BOOLEAN(0, "no-early", &opts->no_early,
			    "on a kernel with the early-snapshot patches, do not use them"),
		OPT_COUNT("depth", &opts->depth, 0,
			  "probe engine: follow direct calls this many levels down"),
		OPT_COUNT("max-probes", &opts->max_probes, 1,
			  "probe engine: place at most this many probes in callees"),
		OPT_CALLBACK(0, "also", &opts->also, "pattern",
			     "probe engine: probe these functions too", lbr_option__add_string),
		OPT_CALLBACK_OPTARG(0, "deep", &opts->deep, NULL, "all",
				    "also trace the kernel functions in which errors arise",
				    lbr_option__deep),
		OPT_BOOLEAN_SET(0, "follow", &opts->follow, &opts->follow_given,
				"also trace the local daemons that serve the command's requests"),
		OPT_BOOLEAN(0, "drops", &opts->drops, "explain dropped packets"),
		OPT_STRING(0, "netns", &opts->netns, "name",
			   "only drops in this network namespace"),
		OPT_STRING(0, "packet", &opts->packet, "expr",
			   "only drops of packets that pass this pcap filter"),
		OPT_BOOLEAN_SET(0, "args", &opts->args, &opts->args_given,
				"store each call's arguments"),
		OPT_BOOLEAN(0, "user-stack", &opts->user_stack,
			    "store the user-space call chain"),
		OPT_BOOLEAN(0, "raw", &opts->raw, "keep the branches of the tracer's own code"),
		OPT_BOOLEAN(0, "summary", &opts->summary,
			    "count repeats in the kernel, and store only the first few"),
		OPT_CALLBACK('m', "mmap-pages", &opts->pages, "pages", "size of each ring buffer",
			     lbr_option__pages),
		OPT_CALLBACK_OPTARG('z', "compression-level", &opts->compression, NULL, "n",
				    "compress with zstd", lbr_option__level),
		OPT_BOOLEAN('f', "force", &opts->force, "attach to any number of functions"),
		OPT_BOOLEAN(0, "dry-run", &opts->dry_run, "show what would be attached, and stop"),
		OPT_PARENT(list)
	};
	const struct option record[] = {
		OPT_CALLBACK_OPTARG(0, "switch-output", &opts->switching, NULL, "mode",
				    "begin a new file on SIGUSR2, or after a size or a time",
				    lbr_option__switch),
		OPT_COUNT("switch-max-files", &opts->switching.max_files, 1,
			  "keep only the newest n files of --switch-output"),
		OPT_PARENT(tracing)
	};
	const struct option why[] = {
		OPT_STRING(0, "source-dir", &images->source_dir, "dir",
			   "the kernel's source tree"),
		OPT_STRING('s', "sort", &sel->order, "keys",
			   "order causes by count, function, errno, kind, place, comm, pid or host"),
		OPT_STRING(0, "comms", &sel->comms, "names", "show only these commands"),
		OPT_BOOLEAN(0, "stdio", &view->stdio, "print text (the default)"),
		OPT_BOOLEAN(0, "json", &view->json, "print the report as JSON, at the end"),
		OPT_BOOLEAN(0, "path", &view->path, "show the code path that led to each cause"),
		OPT_BOOLEAN(0, "all", &view->all, "also show the failures that look harmless"),
		OPT_CALLBACK_OPTARG(0, "rerun", &opts->reruns, NULL, "n",
				    "run the command again, up to n times, until the check is certain",
				    lbr_option__reruns),
		OPT_PARENT(tracing)
	};
	const struct option reading[] = {
		OPT_CALLBACK('i', "input", &view->inputs, "file",
			     "input file; repeat to merge several", lbr_option__add_string),
		OPT_STRING(0, "source-dir", &images->source_dir, "dir",
			   "the kernel's source tree"),
		OPT_STRING('c', "comms", &sel->comms, "names", "only these commands"),
		OPT_STRING(0, "pid", &sel->pids, "pids", "only these processes"),
		OPT_STRING(0, "time", &sel->times, "start,stop",
			   "only this span of time, in seconds"),
		OPT_STRING(0, "errno", &sel->errnos, "list", "only these errors"),
		OPT_BOOLEAN('f', "force", &view->report.force, "read a file whoever owns it"),
		OPT_PARENT(debug_files)
	};
	const struct option annotate[] = {
		OPT_BOOLEAN(0, "stdio", &view->stdio, "print text"),
		OPT_BOOLEAN(0, "tui", &view->tui, "use the TUI"),
		OPT_STRING('s', "sort", &sel->order, "keys",
			   "order causes by count, function, errno, kind, place, comm, pid or host"),
		OPT_PARENT(reading)
	};
	const struct option report[] = {
		OPT_BOOLEAN(0, "json", &view->json, "print JSON"),
		OPT_BOOLEAN(0, "diff", &view->diff,
			    "show where failing calls diverge from succeeding ones"),
		OPT_BOOLEAN(0, "dot", &view->dot, "print the control-flow graph, for Graphviz"),
		OPT_BOOLEAN(0, "all", &view->all, "also show the failures that look harmless"),
		OPT_STRING(0, "baseline", &view->good_run, "file",
			   "a recording of a good run: show first the failures that it lacks"),
		OPT_PARENT(annotate)
	};
	const struct option script[] = {
		OPT_BOOLEAN(0, "json", &view->json, "print JSON, one line for each snapshot"),
		OPT_BOOLEAN(0, "path", &view->path, "show the code path that led to each snapshot"),
		OPT_BOOLEAN(0, "oneline", &view->oneline,
			    "print each failure as strace -fZ does, with the check's file and line"),
		OPT_PARENT(reading)
	};
	const struct option *const tables[] = {
		[RECORD] = record, [REPORT] = report, [SCRIPT] = script, [ANNOTATE] = annotate,
		[WHY] = why, [LIST] = list, [CHECK] = common,
	};

	return parse_options(argc, argv, tables[command], usages[command], PARSE_OPT_KEEP_DASHDASH);
}

/* Take what the options have left in @argv: the targets, and after "--" the command to run. */
static int take_operands(struct lbr_options *opts, enum command command, int argc,
			 const char **argv, struct lbr_problem *problem)
{
	bool runs = command == RECORD || command == WHY;

	for (int i = 0; i < argc; i++) {
		if (runs && !strcmp(argv[i], "--")) {
			if (!argv[i + 1])
				return lbr_problem__set(problem, -EINVAL,
							"A command must follow '--'.");
			opts->command = argv + i + 1;
			return 0;
		}
		if (!runs && command != LIST)
			return lbr_problem__set(problem, -EINVAL,
				"'perf lbrsnap %s' takes no '%s'.%s", commands[command], argv[i],
				command == CHECK ? "" : " To read that file, put -i before it.");
		if (lbr_array__push(&opts->targets.all, argv[i]))
			return -ENOMEM;
	}
	return 0;
}

static int check_view(const struct lbr_view *view, struct lbr_problem *problem)
{
	if (view->stdio + view->tui + view->json > 1 ||
	    view->json + view->tui + view->diff + view->dot > 1)
		return lbr_problem__set(problem, -EINVAL, "Give only one of --stdio, --tui, --json, --diff and --dot.");
	if (view->oneline && (view->json || view->path))
		return lbr_problem__set(problem, -EINVAL,
			"--oneline prints a line of text for each failure, so it does not go with %s. Drop one of them.",
			view->json ? "--json" : "--path");
	if (view->good_run && (view->diff || view->dot))
		return lbr_problem__set(problem, -EINVAL,
			"--baseline orders causes, and %s shows paths. Drop one of them.",
			view->diff ? "--diff" : "--dot");
	return 0;
}

/* Reject options that contradict each other, and fill in the defaults that depend on others. */
static int check_combination(struct invocation *in, enum command command,
			     struct lbr_problem *problem)
{
	struct lbr_options *opts = &in->opts;
	struct target *tasks = &opts->tasks;
	bool traces_command;

	if (opts->switching.max_files && !opts->switching.is_on)
		return lbr_problem__set(problem, -EINVAL, "--switch-max-files needs --switch-output.");
	if (tasks->pid && tasks->tid)
		return lbr_problem__set(problem, -EINVAL, "Give -p or -t, not both.");
	if ((opts->netns || opts->packet) && !opts->drops)
		return lbr_problem__set(problem, -EINVAL, "--netns and --packet choose among dropped packets. Add --drops.");
	if (opts->drops && (opts->errnos || opts->excluded_errnos || opts->retvals ||
			    opts->min_latency || opts->entry) && !opts->targets.all.nr)
		return lbr_problem__set(problem, -EINVAL,
			"--errno, --retval, --min-latency and --entry choose among calls, and do not apply to dropped packets. Use --packet, or --filter 'reason == SKB_DROP_REASON_NO_SOCKET'.");
	tasks->system_wide |= tasks->cpu_list || opts->cgroup || !opts->command || opts->drops;
	traces_command = !tasks->system_wide && !tasks->pid && !tasks->tid;
	opts->offers_rerun = opts->reruns < 0 && command == WHY && traces_command &&
			     !in->view.json && lbr_options__want_all_failures(opts) &&
			     lbr_prompt__is_possible();
	opts->reruns = max(opts->reruns, 0);
	if (opts->reruns && (!traces_command || opts->entry))
		return lbr_problem__set(problem, -EINVAL,
			"--rerun runs a command again to explain its own errors. Give one after '--', without -a, -p, -t, -C, -G, --entry or --drops.");
	if (opts->entry && lbr_deep_mode__is_on(opts->deep))
		return lbr_problem__set(problem, -EINVAL,
			"--deep traces where an error came from, and at --entry there is no error yet. Drop one of them.");
	if (opts->deep == LBR_DEEP_DEFAULT && (command != WHY || !opts->command))
		opts->deep = LBR_DEEP_OFF;
	opts->tunes_probes = opts->depth != NOT_GIVEN || opts->max_probes != NOT_GIVEN;
	if (opts->depth == NOT_GIVEN)
		opts->depth = LBR_DEFAULT_DEPTH;
	if (opts->max_probes == NOT_GIVEN)
		opts->max_probes = LBR_DEFAULT_PROBES;
	if (opts->follow && (!lbr_options__want_story(opts) || tasks->tid))
		return lbr_problem__set(problem, -EINVAL,
			"--follow needs every call to be traced. Give a command or -p, with no target and no option that chooses among calls or tasks.");
	if (!opts->follow_given)
		opts->follow = command == WHY && traces_command && lbr_options__want_story(opts);
	/*
	 * Arguments can be private. By default only 'why' stores them, since its summaries name
	 * files and peers; and not if it traces named targets or drops in other processes.
	 */
	if (!opts->args_given)
		opts->args = command == WHY &&
			     (traces_command || (!opts->targets.all.nr && !opts->drops));
	return 0;
}

static int run(struct invocation *in, enum command command,
	       struct lbr_exit_status *exit_status __maybe_unused, struct lbr_problem *problem)
{
	if (command == REPORT)
		return lbr_view__report(&in->view, problem);
	if (command == SCRIPT)
		return lbr_view__script(&in->view, problem);
	if (command == ANNOTATE)
		return lbr_view__annotate(&in->view, problem);
#ifdef HAVE_BPF_SKEL
	in->opts.observer = &lbr_cmd__observer;
	if (command == LIST || in->opts.dry_run)
		return lbr_cmd__list(&in->opts, problem);
	if (command == WHY)
		return lbr_view__why(&in->view, &in->opts, exit_status, problem);
	if (command == CHECK)
		return lbr_cmd__check(problem);
	in->opts.output = in->opts.output ?: "perf.data";
	return lbr_cmd__record(&in->opts, exit_status, problem);
#else
	return lbr_problem__set(problem, -EOPNOTSUPP,
				"This perf was built without BPF skeletons, so it only reads recordings. Build it with clang.");
#endif
}

/* Returns the enum command, or -1. The subcommand's name and its arguments stay in @argv. */
static int find_command(int *argc, const char **argv)
{
	static const char *const usage[] = {
		"perf lbrsnap {record|report|script|annotate|why|list|check} [<options>]", NULL,
	};
	const struct option none[] = { OPT_END() };
	struct lbr_problem problem;

	*argc = parse_options_subcommand(*argc, argv, none, commands, (const char **)usage,
					 PARSE_OPT_STOP_AT_NON_OPTION);
	if (!*argc)
		usage_with_options(usage, none);
	for (int i = 0; commands[i]; i++) {
		if (strlen(argv[0]) > 2 && strstarts(commands[i], argv[0]))
			return i;
	}
	lbr_problem__set(&problem, 0, "'%s' is not a command.\n%s", argv[0], usage[0]);
	lbr_problem__print(&problem, -EINVAL);
	return -1;
}

/* As perf record does, die of the signal that ended the recording or its command. */
static void die_of(int signo)
{
	const struct rlimit no_core = {};

	fflush(NULL);
	setrlimit(RLIMIT_CORE, &no_core);
	signal(signo, SIG_DFL);
	raise(signo);
}

int cmd_lbrsnap(int argc, const char **argv)
{
	struct invocation in = {
		.opts = {
			.engine = LBR_ENGINE_AUTO,
			.depth = NOT_GIVEN,
			.max_probes = NOT_GIVEN,
			.deep = LBR_DEEP_DEFAULT,
			.reruns = -1,
		},
	};
	int command = find_command(&argc, argv), err;
	struct lbr_exit_status exit_status = {};
	struct lbr_problem problem = {};

	if (command < 0)
		return LBR_STATUS_USAGE;
	/* parse_options() edits @argv, and the "next:" advice repeats the whole command line. */
	in.opts.words = memdup(argv + 1, argc * sizeof(*argv));
	if (!in.opts.words) {
		lbr_problem__print(&problem, -ENOMEM);
		return LBR_STATUS_ERROR;
	}
	argc = parse(&in, command, argc, argv);
	if (quiet)
		perf_quiet_option();
	lbr_cache__avoid_foreign_home();
	in.opts.images = &in.view.report.images;
	in.opts.images->progress = lbr_print__progress;

	err = take_operands(&in.opts, command, argc, argv, &problem);
	if (!err)
		err = check_view(&in.view, &problem) ?: check_combination(&in, command, &problem);
	if (err) {
		exit_status.status = LBR_STATUS_USAGE;
	} else {
		err = run(&in, command, &exit_status, &problem);
		if (err)
			exit_status = (struct lbr_exit_status){ .status = LBR_STATUS_ERROR };
	}
	if (err)
		lbr_problem__print(&problem, err);
	else
		lbr_print__late_hints(in.opts.images);

	lbr_view__exit(&in.view);
	free(in.opts.words);
	lbr_array__free(&in.opts.targets.all);
	lbr_array__free(&in.opts.excluded.all);
	lbr_array__free(&in.opts.also.all);
	if (exit_status.signal)
		die_of(exit_status.signal);
	return exit_status.status;
}
