// SPDX-License-Identifier: GPL-2.0
/* perf lbrsnap why: a report that listens to the recorder. */
#include <unistd.h>
#include <linux/time64.h>
#include "lbrsnap/ui/stdio/json.h"
#include "lbrsnap/ui/stdio/text.h"
#include "lbrsnap/util/explain/feed.h"
#include "lbrsnap/util/explain/kept/keep.h"
#include "lbrsnap/util/explain/plans.h"
#include "commands.h"
#include "prompt.h"

/* After a signal, what is not explained within this time is only counted. */
#define GRACE	(700 * NSEC_PER_MSEC)
#define POLL_US	5000

struct why {
	struct lbr_view		*view;
	struct lbr_input	*input;
	struct lbr_feed		feed;
	struct lbr_plans	plans;
	struct lbr_out		out;
	size_t			next_cause;	/* to be asked for a descent */
	bool			has_begun, has_ended, has_hinted;
	bool			allows_narrowing;
	int			err;		/* of explaining, once that has ended */
};

static int on_record(const struct perf_event_header *record, void *arg)
{
	struct why *why = arg;
	int err = lbr_feed__push(&why->feed, record);

	/*
	 * The first record describes the kernel. Wait for it, so that a wrong -k stops the command.
	 */
	if (!err && !why->has_begun) {
		why->has_begun = true;
		err = lbr_feed__wait(&why->feed);
	}
	return err;
}

/* With a whole command traced, only its end shows which failure mattered. */
static bool waits_for_the_end(const struct why *why)
{
	return why->input->recording.meta.has_evidence && !why->view->all && !why->view->path;
}

/* Say how to get debug files, but only once there is a cause that needs them. */
static void hint_once(struct why *why)
{
	if (!why->has_hinted && why->view->report.causes.nr) {
		why->has_hinted = true;
		lbr_view__hint(why->input);
	}
}

/* Will plans.c ask for probes if this failure recurs? This repeats its first test. */
static bool will_narrow_down(const struct why *why, const struct lbr_explanation *expl)
{
	const struct lbr_meta *meta = &expl->input->recording.meta;

	return why->allows_narrowing && meta->has_kprobes && meta->has_routine &&
	       !meta->has_command && lbr_expl__failed(expl) && expl->placed.kind != LBR_EXACT &&
	       !lbr_snapshot__has_probed_below(&expl->example);
}

/* This runs in the feed's thread. */
static int on_cause(const struct lbr_cause *cause)
{
	struct why *why = cause->expl->input->report->arg;
	int err = 0;

	if (waits_for_the_end(why))
		return 0;
	/* The recorder's notices go to standard error, from another thread. */
	flockfile(stderr);
	lbr_print__cause(&why->out, cause, 0);
	if (will_narrow_down(why, cause->expl))
		lbr_out__line(&why->out, "  If it recurs, probes are added to find its check.");
	lbr_print__next_step(&why->out, cause->expl);
	if (why->view->path)
		err = lbr_print__path(&why->out, cause->expl);
	lbr_out__end(&why->out);
	if (!err && fflush(why->out.file))
		err = -errno;
	hint_once(why);
	funlockfile(stderr);
	return err;
}

/* An error that has come out of a callee twice will most likely do so again. */
static u64 pick_callee(void *arg)
{
	struct why *why = arg;
	const struct lbr_report *report = &why->view->report;

	if (!lbr_feed__is_idle(&why->feed))
		return 0;
	for (size_t tried = 0; tried < report->causes.nr; tried++) {
		const struct lbr_cause *cause =
			report->causes.at[why->next_cause++ % report->causes.nr];
		const struct lbr_explanation *expl = cause->expl;
		const struct lbr_func *callee = lbr_expl__callee(expl, expl->verdict.unseen);

		if (expl->placed.kind != LBR_EXACT && callee && !callee->probed && cause->count > 1)
			return callee->start;
	}
	return 0;
}

static bool plan_rerun(void *arg, struct lbr_plan *plan)
{
	struct why *why = arg;

	lbr_feed__wait(&why->feed);
	return lbr_report__plan_rerun(&why->view->report, plan);
}

static bool watch_in_rerun(void *arg, struct lbr_watch *watch)
{
	struct why *why = arg;

	lbr_feed__wait(&why->feed);
	return lbr_report__plan_watch(&why->view->report, watch);
}

/* Ask only if the command has failed, and its main cause is not exact. */
static bool confirm_rerun(void *arg)
{
	struct why *why = arg;
	const struct lbr_failure *failure = lbr_main_cause__best(&why->view->report);
	const struct lbr_place *place;

	if (!why->input->recording.status || !failure || failure->expl->placed.kind == LBR_EXACT)
		return false;
	place = &failure->expl->placed.headline;
	lbr_say__event(&why->out, failure->expl);
	if (place->symbol) {
		lbr_out__add(&why->out, " seems to come from ");
		lbr_say__function(&why->out, place->at.function ?: place->symbol->name);
		lbr_out__add(&why->out, "(), but");
	} else {
		lbr_out__add(&why->out, ":");
	}
	lbr_out__line(&why->out, " its check is not certain.");
	return lbr_prompt__confirm("Run the command again, with probes?");
}

static bool watch_recurring(void *arg, struct lbr_watch *watch)
{
	struct why *why = arg;

	return lbr_plans__take_watch(&why->plans, watch);
}

static bool plan_recurring(void *arg, struct lbr_plan *plan)
{
	struct why *why = arg;

	return lbr_plans__take(&why->plans, plan);
}

static const struct lbr_steering steering = {
	.plan_rerun		= plan_rerun,
	.watch_in_rerun		= watch_in_rerun,
	.confirm_rerun		= confirm_rerun,
	.plan_recurring		= plan_recurring,
	.watch_recurring	= watch_recurring,
	.pick_callee		= pick_callee,
};

static void on_stop(void *arg)
{
	struct why *why = arg;

	lbr_feed__set_deadline(&why->feed, GRACE);
}

/* Wait for the report's thread. A signal can still come now, and sets it a deadline. */
static int finish_explaining(struct why *why)
{
	while (!lbr_stop && !lbr_feed__is_idle(&why->feed))
		usleep(POLL_US);
	if (lbr_stop)
		on_stop(why);
	return lbr_feed__finish(&why->feed);
}

static void print_end(struct why *why)
{
	struct lbr_report *report = &why->view->report;

	lbr_report__sort(report);
	if (why->view->json) {
		lbr_json__report(why->out.file, report);
		return;
	}
	lbr_print__damage(&why->out, report);
	if (waits_for_the_end(why)) {
		lbr_print__answer(&why->out, report);
		return;
	}
	lbr_print__tally(&why->out, report);
	if (report->main.cause && why->input->recording.meta.has_evidence) {
		lbr_out__end(&why->out);
		lbr_print__main_cause(&why->out, report->main.cause);
	}
	lbr_print__outcome(&why->out, report);
}

/* Print the end of the report, once. What was found before an error is still worth printing. */
static void sum_up(struct why *why, bool has_failed)
{
	struct lbr_report *report = &why->view->report;

	if (why->has_ended)
		return;
	why->has_ended = true;
	why->err = finish_explaining(why);
	has_failed |= why->err;
	report->limited |= why->input->recording.nr_skipped || report->images.is_late;
	/* What is printed from here on is wanted in full. */
	lbr_deadline__set(&report->deadline, 0);
	if (why->input->recording.meta.version && (!has_failed || report->causes.nr))
		print_end(why);
	fflush(why->out.file);
	hint_once(why);
}

static void on_stopped(void *arg)
{
	sum_up(arg, false);
}

static void append(void *arg, struct lbr_writer *writer)
{
	struct why *why = arg;

	sum_up(why, false);
	if (!why->err)
		lbr_report__keep(&why->view->report, writer);
}

int lbr_view__why(struct lbr_view *view, const struct lbr_options *opts,
		  struct lbr_exit_status *ending, struct lbr_problem *problem)
{
	/* The command keeps standard output, as under strace. */
	bool taken = opts->command || (opts->output && !strcmp(opts->output, "-"));
	struct why why = {
		.view = view, .out.file = taken ? stderr : stdout,
		.allows_narrowing = lbr_options__allow_narrowing(opts),
	};
	const struct lbr_consumer consumer = {
		.record = on_record, .on_stop = on_stop, .on_stopped = on_stopped, .append = append,
		.steering = &steering, .arg = &why,
	};
	struct lbr_report *report = &view->report;
	int err;

	lbr_out__prepare(&why.out);
	report->arg = &why;
	report->live = true;
	report->shows_routine = view->all;
	report->detail = view->json ? LBR_DETAIL_PATHS : LBR_DETAIL_VERDICTS;
	report->on_cause = view->json ? NULL : on_cause;
	err = lbr_report__init(report, problem);
	if (err)
		return err;
	why.input = lbr_report__add_input(report, "this run");
	if (!why.input)
		return -ENOMEM;
	err = lbr_feed__start(&why.feed, &why.input->recording, &report->deadline);
	if (err)
		return err;
	report->problem = &why.feed.problem;
	lbr_plans__init(&why.plans);
	report->plans = &why.plans;

	err = lbr_capture__record(opts, &consumer, ending, problem);
	sum_up(&why, err);
	if (!ending->signal)
		ending->signal = lbr_stop;
	if (why.err && *why.feed.problem.text)
		*problem = why.feed.problem;
	lbr_plans__exit(&why.plans);
	lbr_out__exit(&why.out);
	return err ?: why.err;
}
