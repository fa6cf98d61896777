// SPDX-License-Identifier: GPL-2.0
/* perf lbrsnap why: a report that listens to the recorder. */
#include <errno.h>
#include "commands.h"
#include "json.h"
#include "text.h"

struct why {
	struct lbr_view		*view;
	struct lbr_input	*input;
	struct lbr_out		out;
	size_t			next_cause;	/* to be asked for a descent */
};

static int on_record(const struct perf_event_header *record, void *arg)
{
	struct why *why = arg;

	return lbr_recording__feed(&why->input->recording, record, why->view->report.problem);
}

static int on_cause(const struct lbr_cause *cause)
{
	struct why *why = cause->route->input->report->arg;
	int err = 0;

	lbr_print__cause(&why->out, cause, 0);
	if (why->view->path)
		err = lbr_print__path(&why->out, cause->route);
	lbr_out__end(&why->out);
	if (!err && fflush(why->out.file))
		err = -errno;
	return err;
}

/* A failure that came out of a callee more than once will most likely do so again. */
static u64 next_descent(void *arg)
{
	struct why *why = arg;
	const struct lbr_report *report = &why->view->report;

	for (size_t tried = 0; tried < report->causes.nr; tried++) {
		const struct lbr_cause *cause =
			report->causes.at[why->next_cause++ % report->causes.nr];
		const struct lbr_route *route = cause->route;
		const struct lbr_func *callee = lbr_route__callee(route, route->verdict.unseen);

		if (route->placed.kind != LBR_EXACT && callee && !callee->probed &&
		    cause->count > 1)
			return callee->start;
	}
	return 0;
}

int lbr_view__why(struct lbr_view *view, const struct lbr_options *opts, struct lbr_ending *ending,
		  struct lbr_problem *problem)
{
	/* The command owns standard output, as under strace. */
	bool taken = opts->command || (opts->output && !strcmp(opts->output, "-"));
	struct why why = { .view = view, .out.file = taken ? stderr : stdout };
	struct lbr_audience audience = {
		.record = on_record, .next_descent = next_descent, .arg = &why,
	};
	struct lbr_report *report = &view->report;
	int err;

	report->arg = &why;
	report->live = true;
	report->on_input = lbr_view__hint;
	report->on_cause = view->json ? NULL : on_cause;
	err = lbr_report__init(report, problem);
	if (err)
		return err;
	why.input = lbr_report__add_input(report, "this run");
	if (!why.input)
		return -ENOMEM;
	err = lbr_capture__record(opts, &audience, ending, problem);
	/* What was found before an error is still worth a summary. */
	if (why.input->recording.meta.version && (!err || report->causes.nr)) {
		lbr_report__sort(report);
		if (view->json)
			lbr_json__report(why.out.file, report);
		else
			lbr_print__summary(&why.out, report);
	}
	lbr_out__exit(&why.out);
	return err;
}
