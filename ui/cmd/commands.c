// SPDX-License-Identifier: GPL-2.0
/* report, script and annotate: the subcommands that read recordings. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/time64.h>
#include <subcmd/pager.h>
#include "lbrsnap/ui/stdio/diff.h"
#include "lbrsnap/ui/stdio/dot.h"
#include "lbrsnap/ui/stdio/json.h"
#include "lbrsnap/ui/stdio/text.h"
#include "lbrsnap/ui/tui/browsers.h"
#include "lbrsnap/ui/tui/terminal.h"
#include "commands.h"
#include "ui/helpline.h"
#include "util/debug.h"
#include "util/time-utils.h"

#define REDRAW_MS 300

/* Print an error to stderr. It may quote a recording, so it is escaped like any other text. */
void lbr_problem__print(const struct lbr_problem *problem, int err)
{
	struct lbr_out out = { .file = stderr };
	int len;

	errno = -err;
	if (!*problem->text)
		lbr_out__line(&out, "perf lbrsnap failed: %m. -v may say more.");
	lbr_for_each_line(problem->text, line, len)
		lbr_out__line(&out, "%.*s", len, line);
	lbr_out__exit(&out);
}

/* Say on stderr how to get the vmlinux or source that @input lacks. Also an on_input callback. */
int lbr_view__hint(struct lbr_input *input)
{
	struct lbr_out out = { .file = stderr };

	lbr_out__fit(&out);
	if (!quiet)
		lbr_print__hints(&out, input);
	lbr_out__exit(&out);
	return 0;
}

/*
 * Flush first, or this could break into a line where both streams go to one place, as in a pager.
 */
static void print_damage(const struct lbr_report *report)
{
	struct lbr_out out = { .file = stderr };

	fflush(stdout);
	lbr_print__damage(&out, report);
	lbr_out__exit(&out);
}

/* Unlike perf report, prefer the file: a script's standard input is often an idle pipe. */
static const char *default_input(void)
{
	struct stat st;

	if (access("perf.data", F_OK) && !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode))
		return "-";
	return "perf.data";
}

static int check_good_run(const struct lbr_view *view, struct lbr_problem *problem)
{
	if (strcmp(view->good_run, "-")) {
		if (!access(view->good_run, R_OK))
			return 0;
		return lbr_problem__set(problem, -errno,
			"--baseline: cannot open %s: %m. Name a recording of a good run, as from 'perf lbrsnap why -o FILE'.",
			view->good_run);
	}
	lbr_array__for_each(&view->inputs.all, name) {
		if (!strcmp(*name, "-"))
			return lbr_problem__set(problem, -EINVAL,
				"--baseline and the input cannot both be standard input. Name a file for one of them.");
	}
	return 0;
}

/* Read the --baseline file. All of it is read: --pid and --time refer to the other recording. */
static int read_good_run(struct lbr_view *view, struct lbr_problem *problem)
{
	const struct lbr_images *images = &view->report.images;
	struct lbr_report *good = &view->baseline.report;
	struct lbr_problem own = {};
	int err = check_good_run(view, problem);

	if (err)
		return err;
	good->images = (struct lbr_images){
		.vmlinux = images->vmlinux, .source_dir = images->source_dir,
		.symfs = images->symfs, .progress = images->progress,
		.debuginfod = images->debuginfod, .debuginfod_urls = images->debuginfod_urls,
	};
	good->detail = LBR_DETAIL_VERDICTS;
	good->force = view->report.force;
	lbr_baseline__init(&view->baseline);
	err = lbr_report__init(good, &own) ?: lbr_report__read(good, &view->good_run, 1);
	good->problem = problem;
	if (err && *own.text)
		return lbr_problem__set(problem, err, "--baseline: %s", own.text);
	view->report.baseline = &view->baseline;
	return err;
}

static int read_inputs(struct lbr_view *view, struct lbr_problem *problem)
{
	struct lbr_selection *sel = &view->report.selection;
	struct intlist *errnos;
	int err;

	if (!view->inputs.all.nr && lbr_array__push(&view->inputs.all, default_input()))
		return -ENOMEM;
	view->report.arg = view;
	err = lbr_report__init(&view->report, problem);
	if (!err && view->good_run)
		err = read_good_run(view, problem);
	if (err)
		return err;
	/* --errno would drop the succeeding calls, which --diff compares with. */
	errnos = sel->retval_list;
	if (view->diff)
		sel->retval_list = NULL;
	err = lbr_report__read(&view->report, view->inputs.all.at, view->inputs.all.nr);
	sel->retval_list = errnos;
	if (!err)
		lbr_report__sort(&view->report);
	return err;
}

/*
 * A file from 'why -o' keeps the source lines of its verdicts. Whether it has all that are needed
 * is only known once it has been read, so its hint waits until then.
 */
static int hint_unless_kept(struct lbr_input *input)
{
	return input->recording.kept_size ? 0 : lbr_view__hint(input);
}

/*
 * Read the inputs, and print hints and damage to stderr. A view that @shows_code needs more source
 * lines than a file keeps, so it always gets the hints.
 */
static int read_with_notices(struct lbr_view *view, bool shows_code, struct lbr_problem *problem)
{
	int err;

	view->report.on_input = shows_code ? lbr_view__hint : hint_unless_kept;
	err = read_inputs(view, problem);
	if (err)
		return err;
	fflush(stdout);
	lbr_array__for_each(&view->report.inputs, input) {
		if (!shows_code && (*input)->lacks_kept)
			lbr_view__hint(*input);
	}
	print_damage(&view->report);
	return 0;
}

static int finish_output(struct lbr_problem *problem)
{
	if (!fflush(stdout) && !ferror(stdout))
		return 0;
	return lbr_problem__set(problem, -EIO, "Cannot write the output: %m.");
}

/* Choose the cause to annotate: the first failure whose code was recorded, or else any such. */
static int find_annotated(const struct lbr_report *report, const struct lbr_cause **found)
{
	*found = NULL;
	lbr_array__for_each(&report->causes, cause) {
		if (!lbr_expl__main_function((*cause)->expl))
			continue;
		if (lbr_expl__failed((*cause)->expl)) {
			*found = *cause;
			break;
		}
		*found = *found ?: *cause;
	}
	if (*found)
		return 0;
	return lbr_problem__set(report->problem, -ENODATA, "There is nothing to annotate: %s.",
				report->causes.nr ? "the functions' code is not in the recording" :
						    "no snapshots were recorded or selected");
}

static int browse_annotation(const struct lbr_report *report, struct lbr_listing_options *opts)
{
	const struct lbr_cause *cause;

	return find_annotated(report, &cause) ?: lbr_browse__code(cause, 0, LBR_AT_VERDICT, opts);
}

/* The on_progress callback of the TUI. A small file is read before the first redraw is due. */
static int show_progress(struct lbr_input *input, u64 done, u64 size)
{
	struct lbr_view *view = input->report->arg;
	int err = 0;

	if (rdclock() < view->next_redraw)
		return 0;
	if (view->previews)
		err = lbr_report__preview(input->report, lbr_browse__preview);
	if (size)
		ui_helpline__fpush("Reading recording %u of %zu: %llu%%", input->number + 1,
				   view->inputs.all.nr, (unsigned long long)(100 * done / size));
	else
		ui_helpline__push("Reading the recording...");
	view->next_redraw = rdclock() + REDRAW_MS * NSEC_PER_MSEC;
	return err;
}

/*
 * Read the inputs, run @screen, and close the TUI. Hints are printed afterwards, to stay visible.
 */
static int browse(struct lbr_view *view, struct lbr_problem *problem,
		  int (*screen)(const struct lbr_report *report, struct lbr_listing_options *opts))
{
	struct lbr_listing_options opts;
	int err;

	view->report.on_progress = show_progress;
	view->next_redraw = rdclock() + REDRAW_MS * NSEC_PER_MSEC;
	err = read_inputs(view, problem);
	if (!err) {
		lbr_listing_options__init(&opts);
		lbr_terminal__take_interrupt();
		err = screen(&view->report, &opts);
	}
	lbr_terminal__close();
	if (err)
		return err;
	lbr_array__for_each(&view->report.inputs, input) {
		if (screen == browse_annotation || !lbr_input__has_kept_lines(*input))
			lbr_view__hint(*input);
	}
	print_damage(&view->report);
	return 0;
}

int lbr_view__report(struct lbr_view *view, struct lbr_problem *problem)
{
	struct lbr_out out = { .file = stdout };
	int err;

	if (!view->stdio && !view->json && !view->diff && !view->dot &&
	    lbr_terminal__open("report", view->tui)) {
		view->previews = true;
		return browse(view, problem, lbr_browse__list);
	}
	if (view->json)
		view->report.detail = LBR_DETAIL_PATHS;
	else if (!view->diff && !view->dot)
		view->report.detail = LBR_DETAIL_VERDICTS;
	err = read_with_notices(view, view->diff || view->dot, problem);
	if (err)
		return err;
	if (view->json) {
		lbr_json__report(stdout, &view->report);
	} else if (view->dot) {
		err = lbr_dot__report(stdout, &view->report);
	} else {
		setup_pager();
		lbr_out__prepare(&out);
		if (view->diff)
			err = lbr_print__diff(&out, &view->report, problem);
		else
			lbr_print__report(&out, &view->report, view->all);
	}
	lbr_out__exit(&out);
	return err ?: finish_output(problem);
}

int lbr_view__annotate(struct lbr_view *view, struct lbr_problem *problem)
{
	struct lbr_out out = { .file = stdout };
	const struct lbr_cause *cause;
	int err;

	if (!view->stdio && lbr_terminal__open("annotate", view->tui))
		return browse(view, problem, browse_annotation);
	err = read_with_notices(view, true, problem) ?: find_annotated(&view->report, &cause);
	if (err)
		return err;
	setup_pager();
	err = lbr_print__annotation(&out, cause);
	lbr_out__exit(&out);
	return err ?: finish_output(problem);
}

static int print_snapshot(const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	const struct lbr_view *view = expl->input->report->arg;
	struct lbr_out out = { .file = stdout };
	int err = 0;

	if (view->json)
		lbr_json__snapshot(stdout, expl, snap, view->path);
	else if (view->oneline)
		lbr_print__oneline(&out, expl, snap);
	else
		err = lbr_print__snapshot(&out, expl, snap, view->path);
	lbr_out__exit(&out);
	if (!err && ferror(stdout))
		err = finish_output(expl->input->report->problem);
	return err;
}

int lbr_view__script(struct lbr_view *view, struct lbr_problem *problem)
{
	int err;

	if (!view->json)
		setup_pager();
	view->report.on_snapshot = print_snapshot;
	if (view->oneline)
		view->report.detail = LBR_DETAIL_VERDICTS;
	err = read_with_notices(view, !view->oneline, problem);
	if (err)
		return err;
	err = finish_output(problem);
	if (view->report.nr_counted || lbr_report__lost(&view->report))
		fprintf(stderr,
			"Besides these, %llu snapshots were only counted, and %llu were lost.\n",
			(unsigned long long)view->report.nr_counted,
			(unsigned long long)lbr_report__lost(&view->report));
	return err;
}

void lbr_view__exit(struct lbr_view *view)
{
	lbr_report__exit(&view->report);
	if (view->baseline.report.fills) {
		lbr_report__exit(&view->baseline.report);
		lbr_baseline__exit(&view->baseline);
	}
	lbr_array__free(&view->inputs.all);
}
