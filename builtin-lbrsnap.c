// SPDX-License-Identifier: GPL-2.0
/* perf lbrsnap: options and dispatch. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>
#include "builtin.h"
#include "ui/commands.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/items.h"
#include "util/parse-branch-options.h"

#define STATUS_USAGE	129
#define STATUS_ERROR	255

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

/* One line, and not the page of usage that parse-options would add. */
static __noreturn void refuse(const struct option *opt, const char *arg, const char *wanted)
{
	struct lbr_problem problem;

	lbr_problem__set(&problem, 0, "--%s takes %s, not '%s'.", opt->long_name, wanted,
			 arg ?: "nothing");
	lbr_problem__print(&problem, -EINVAL);
	exit(STATUS_USAGE);
}

static int add_string(const struct option *opt, const char *arg, int unset)
{
	struct lbr_strings *strings = opt->value;

	return unset ? 0 : lbr_array__push(&strings->all, arg);
}

static int parse_count(const struct option *opt, const char *arg, int unset)
{
	s64 number;

	if (unset || !lbr_parse_number(arg, &number) || number < opt->defval ||
	    number > INT_MAX * 1000LL)
		refuse(opt, arg, opt->defval ? "a number from 1 up" : "a number");
	*(u64 *)opt->value = number;
	return 0;
}

static int parse_latency(const struct option *opt, const char *arg, int unset)
{
	static const struct {
		const char *name;
		u64 ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
	};
	char *end = NULL;
	double number = unset ? 0 : strtod(arg, &end);

	for (size_t i = 0; number > 0 && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(skip_spaces(end), units[i].name) && number * units[i].ns < 1e18) {
			*(u64 *)opt->value = number * units[i].ns + 0.5;
			return 0;
		}
	}
	refuse(opt, arg, "a time with its unit, such as 500us, 2ms or 1s");
}

static int parse_engine(const struct option *opt, const char *arg, int unset)
{
	for (enum lbr_engine engine = 0; !unset && engine <= LBR_ENGINE_AUTO; engine++) {
		if (!strcmp(arg, lbr_engine__name(engine))) {
			*(enum lbr_engine *)opt->value = engine;
			return 0;
		}
	}
	refuse(opt, arg, "auto, lbr, probe or exit");
}

static int parse_ids(const struct option *opt, const char *arg, int unset)
{
	struct lbr_items items = { .text = unset ? "" : arg };
	s64 id;

	while (lbr_items__next(&items)) {
		if (!lbr_items__number(&items, &id) || id < 1 || id > INT_MAX ||
		    items.item[0] == '0')
			refuse(opt, arg, "ids, with commas between");
	}
	*(const char **)opt->value = arg;
	return 0;
}

static int parse_branches(const struct option *opt, const char *arg, int unset)
{
	if (unset || parse_branch_str(arg, opt->value))
		refuse(opt, arg, "the filters of perf record, such as cond or any");
	return 0;
}

static int parse_pages(const struct option *opt, const char *arg, int unset)
{
	if (unset || __evlist__parse_mmap_pages(opt->value, arg) ||
	    *(unsigned int *)opt->value > 1 << 19)
		refuse(opt, arg, "a number of pages, or a size such as 16M, up to 2G");
	return 0;
}

static int parse_level(const struct option *opt, const char *arg, int unset)
{
	s64 level = !unset;

	if (arg && (!lbr_parse_number(arg, &level) || level < 0 || level > 22))
		refuse(opt, arg, "a level from 1 to 22");
	*(int *)opt->value = level;
	return 0;
}

#define OPT_COUNT(name, where, least, text) \
	{ .type = OPTION_CALLBACK, .long_name = name, .value = where, .argh = "n", .help = text, \
	  .callback = parse_count, .defval = least }

static int parse(struct invocation *in, enum command command, int argc, const char **argv)
{
	struct lbr_options *opts = &in->opts;
	struct lbr_view *view = &in->view;
	struct lbr_selection *sel = &view->report.selection;
	const struct option common[] = {
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_BOOLEAN('q', "quiet", &quiet, "print no progress or notices"),
		OPT_END()
	};
	const struct option list[] = {
		OPT_CALLBACK(0, "exclude", &opts->excluded, "target", "leave these out",
			     add_string),
		OPT_BOOLEAN(0, "entry", &opts->entry, "snapshot at entry, not at exit"),
		OPT_BOOLEAN(0, "all-returns", &opts->all_returns,
			    "snapshot at every return, not only errors"),
		OPT_STRING(0, "errno", &opts->errnos, "list",
			   "only these errors: names, numbers, NULL, false"),
		OPT_STRING(0, "exclude-errno", &opts->excluded_errnos, "list", "not these errors"),
		OPT_STRING(0, "retval", &opts->retvals, "list", "only these return values"),
		OPT_STRING(0, "filter", &opts->filter, "expr",
			   "only calls whose arguments pass this test"),
		OPT_STRING('k', "vmlinux", &opts->vmlinux, "file",
			   "the kernel's image, with debug information"),
		OPT_PARENT(common)
	};
	const struct option record[] = {
		OPT_STRING('o', "output", &opts->output, "file", "write here; - for a pipe"),
		OPT_BOOLEAN('a', "all-cpus", &opts->tasks.system_wide, "the whole machine"),
		OPT_CALLBACK('p', "pid", &opts->tasks.pid, "pids",
			     "these processes and their new children", parse_ids),
		OPT_CALLBACK('t', "tid", &opts->tasks.tid, "tids", "these threads", parse_ids),
		OPT_STRING('C', "cpu", &opts->tasks.cpu_list, "cpus",
			   "whatever runs on these CPUs"),
		OPT_STRING('G', "cgroup", &opts->cgroup, "name", "whatever runs in this cgroup"),
		OPT_STRING(0, "comm", &opts->comms, "names", "only threads with these names"),
		OPT_STRING('u', "uid", &opts->uid, "user", "only this user's tasks"),
		OPT_CALLBACK(0, "min-latency", &opts->min_latency, "time",
			     "only calls that take this long", parse_latency),
		OPT_COUNT("max-events", &opts->max_events, 1, "stop after this many snapshots"),
		OPT_COUNT("max-rate", &opts->max_rate, 1,
			  "take at most this many a second, and count the rest"),
		OPT_CALLBACK(0, "engine", &opts->engine, "name",
			     "auto (the default), lbr, probe or exit", parse_engine),
		OPT_CALLBACK('j', "branch-filter", &opts->branch_filter, "list",
			     "branches to record (default: cond)", parse_branches),
		OPT_STRING('e', "event", &opts->event, "event",
			   "the event that keeps the LBR running"),
		OPT_BOOLEAN(0, "no-early", &opts->no_early,
			    "do not use early snapshots, where the kernel has them"),
		OPT_COUNT("depth", &opts->depth, 0, "probe engine: how many calls down to probe"),
		OPT_COUNT("max-probes", &opts->max_probes, 1, "probe engine: its budget"),
		OPT_CALLBACK(0, "also", &opts->also, "pattern", "probe engine: these functions too",
			     add_string),
		OPT_BOOLEAN(0, "args", &opts->args, "store the arguments"),
		OPT_BOOLEAN(0, "user-stack", &opts->user_stack,
			    "store the calling program's frames"),
		OPT_BOOLEAN(0, "raw", &opts->raw, "keep the tracer's own entries"),
		OPT_BOOLEAN(0, "summary", &opts->summary,
			    "count repeats in the kernel, and store only the first few"),
		OPT_CALLBACK('m', "mmap-pages", &opts->pages, "pages", "size of the buffer",
			     parse_pages),
		OPT_CALLBACK_OPTARG('z', "compression-level", &opts->compression, NULL, "n",
				    "compress with zstd", parse_level),
		OPT_BOOLEAN('f', "force", &opts->force, "attach to any number of functions"),
		OPT_BOOLEAN(0, "dry-run", &opts->dry_run, "show what would be attached, and stop"),
		OPT_PARENT(list)
	};
	const struct option why[] = {
		OPT_STRING(0, "source-dir", &view->report.library.source_dir, "dir",
			   "the kernel's source tree"),
		OPT_STRING('s', "sort", &sel->order, "keys", "order of the summary"),
		OPT_STRING(0, "comms", &sel->comms, "names", "show only these commands"),
		OPT_BOOLEAN(0, "stdio", &view->stdio, "print text (the default)"),
		OPT_BOOLEAN(0, "json", &view->json, "print the report as JSON, at the end"),
		OPT_BOOLEAN(0, "path", &view->path, "show each new cause's path"),
		OPT_PARENT(record)
	};
	const struct option reading[] = {
		OPT_CALLBACK('i', "input", &view->inputs, "file",
			     "read this; give it again to merge", add_string),
		OPT_STRING('k', "vmlinux", &opts->vmlinux, "file",
			   "the kernel's image, with debug information"),
		OPT_STRING(0, "source-dir", &view->report.library.source_dir, "dir",
			   "the kernel's source tree"),
		OPT_STRING('c', "comms", &sel->comms, "names", "only these commands"),
		OPT_STRING(0, "pid", &sel->pids, "pids", "only these processes"),
		OPT_STRING(0, "time", &sel->times, "start,stop",
			   "only this span of time, in seconds"),
		OPT_STRING(0, "errno", &sel->errnos, "list", "only these errors"),
		OPT_BOOLEAN('f', "force", &view->report.force, "read a file whoever owns it"),
		OPT_PARENT(common)
	};
	const struct option annotate[] = {
		OPT_BOOLEAN(0, "stdio", &view->stdio, "print text"),
		OPT_BOOLEAN(0, "tui", &view->tui, "use the TUI"),
		OPT_STRING('s', "sort", &sel->order, "keys",
			   "count, function, errno, kind, place, comm, pid, host"),
		OPT_PARENT(reading)
	};
	const struct option report[] = {
		OPT_BOOLEAN(0, "json", &view->json, "print JSON"),
		OPT_BOOLEAN(0, "diff", &view->diff,
			    "show where failing calls part from succeeding ones"),
		OPT_BOOLEAN(0, "dot", &view->dot, "print the flow graph, for Graphviz"),
		OPT_PARENT(annotate)
	};
	const struct option script[] = {
		OPT_BOOLEAN(0, "json", &view->json, "print JSON, a snapshot a line"),
		OPT_BOOLEAN(0, "path", &view->path, "show the rebuilt path"),
		OPT_PARENT(reading)
	};
	const struct option *const tables[] = {
		[RECORD] = record, [REPORT] = report, [SCRIPT] = script, [ANNOTATE] = annotate,
		[WHY] = why, [LIST] = list, [CHECK] = common,
	};

	return parse_options(argc, argv, tables[command], usages[command], PARSE_OPT_KEEP_DASHDASH);
}

/* Targets, and after "--" the command. */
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

static int check_combination(struct invocation *in, struct lbr_problem *problem)
{
	const struct lbr_view *view = &in->view;
	struct target *tasks = &in->opts.tasks;

	if (view->stdio + view->tui + view->json > 1 ||
	    view->json + view->tui + view->diff + view->dot > 1)
		return lbr_problem__set(problem, -EINVAL, "Give only one of --stdio, --tui, --json, --diff and --dot.");
	if (tasks->pid && tasks->tid)
		return lbr_problem__set(problem, -EINVAL, "Give -p or -t, not both.");
	tasks->system_wide |= tasks->cpu_list || in->opts.cgroup || !in->opts.command;
	return 0;
}

static int run(struct invocation *in, enum command command,
	       struct lbr_ending *ending __maybe_unused, struct lbr_problem *problem)
{
	if (command == REPORT)
		return lbr_view__report(&in->view, problem);
	if (command == SCRIPT)
		return lbr_view__script(&in->view, problem);
	if (command == ANNOTATE)
		return lbr_view__annotate(&in->view, problem);
#ifdef HAVE_BPF_SKEL
	if (command == WHY)
		return lbr_view__why(&in->view, &in->opts, ending, problem);
	if (command == LIST)
		return lbr_capture__list(&in->opts, stdout, problem);
	if (command == CHECK)
		return lbr_capture__check(stdout, problem);
	in->opts.output = in->opts.output ?: "perf.data";
	return lbr_capture__record(&in->opts, NULL, ending, problem);
#else
	return lbr_problem__set(problem, -EOPNOTSUPP,
				"This perf was built without BPF skeletons, so it only reads recordings. Build it with clang.");
#endif
}

/* Leaves the command and what follows it in @argv. */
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
			.depth = LBR_DEFAULT_DEPTH,
			.max_probes = LBR_DEFAULT_PROBES,
			.pages = LBR_DEFAULT_PAGES,
		},
	};
	int command = find_command(&argc, argv), err;
	struct lbr_ending ending = {};
	struct lbr_problem problem = {};

	if (command < 0)
		return STATUS_USAGE;
	argc = parse(&in, command, argc, argv);
	if (quiet)
		perf_quiet_option();
	in.view.report.library.vmlinux = in.opts.vmlinux;

	err = take_operands(&in.opts, command, argc, argv, &problem) ?:
	      check_combination(&in, &problem);
	if (err) {
		ending.status = STATUS_USAGE;
	} else {
		err = run(&in, command, &ending, &problem);
		if (err)
			ending = (struct lbr_ending){ .status = STATUS_ERROR };
	}
	if (err)
		lbr_problem__print(&problem, err);

	lbr_view__exit(&in.view);
	lbr_array__free(&in.opts.targets.all);
	lbr_array__free(&in.opts.excluded.all);
	lbr_array__free(&in.opts.also.all);
	if (ending.signal)
		die_of(ending.signal);
	return ending.status;
}
