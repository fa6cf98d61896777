// SPDX-License-Identifier: GPL-2.0
/* perf lbrsnap record, and what the recorder says as it starts, works and ends. */
#include <linux/kernel.h>
#include "lbrsnap/ui/out.h"
#include "lbrsnap/util/capture/recorder.h"
#include "commands.h"
#include "util/debug.h"

/* Progress is shown only for this many steps or more. */
#define PROGRESS_FROM 32

/* Names of files and functions may hold any bytes, so a notice is escaped like all other text. */
static __printf(1, 2) void notice(const char *fmt, ...)
{
	struct lbr_out out = { .file = stderr };
	char text[PATH_MAX + 256];
	va_list args;

	if (quiet)
		return;
	va_start(args, fmt);
	vscnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	lbr_out__fit(&out);
	lbr_out__line(&out, "%s", text);
	lbr_out__exit(&out);
}

static void show_progress(const char *doing, size_t done, size_t total)
{
	if (total < PROGRESS_FROM || quiet)
		return;
	if (isatty(STDERR_FILENO))
		fprintf(stderr, done < total ? "\r%s: %zu of %zu" : "\r\033[K", doing, done, total);
	else if (done % (total / 4 + 1) == 0 && done < total)
		fprintf(stderr, "%s: %zu of %zu\n", doing, done, total);
}

/* What this machine lacks. It is only shown under -v, as the user can change none of it. */
static void announce_details(const struct lbr_recorder *r)
{
	const struct lbr_deep *deep = &r->text.deep;
	unsigned long long nr = r->meta.nr_unhooked;
	const struct lbr_probes *probes = &r->probes;

	if (deep->shortage == LBR_SHORT_OF_CHAINS)
		notice("Deep tracing sees only the kernel's messages: on this kernel, a hook at a function's exit gets no call chain.");
	else if (deep->shortage == LBR_SHORT_OF_LINKS)
		notice("No hooks at functions' exits: %s.",
		       lbr_deep__why_impossible(&r->bpf.links));
	else if (lbr_deep_mode__is_on(r->meta.deep))
		notice("Deep tracing has hooked %zu functions.", deep->nr_hooks);
	if (*r->no_calls.text)
		notice("No call record. %s", r->no_calls.text);
	if (deep->shortage == LBR_SHORT_OF_MEMORY)
		notice("%llu more functions have no hook, to keep within %.1f MiB of kernel memory.",
		       nr, (r->bpf.budget.in_links + lbr_budget__left(&r->bpf.budget)) / 1048576.0);
	else if (deep->shortage == LBR_SHORT_BY_REFUSAL)
		notice("The kernel refused hooks on %llu more functions.", nr);
	if (r->meta.engine == LBR_ENGINE_LBR && !r->bpf.asks_driver)
		notice("Without CONFIG_KALLSYMS_ALL, a stale branch stack cannot be told from a fresh one.");
	if (r->meta.engine == LBR_ENGINE_PROBE)
		notice("The kernel refused %u probes, and %u were over the budget.",
		       probes->nr_refused, probes->nr_over_budget);
}

static void say_engine(struct lbr_out *out, const struct lbr_recorder *r)
{
	const struct lbr_probes *probes = &r->probes;

	lbr_out__add(out, "engine %s%s", lbr_engine__name(r->meta.engine),
		     r->fell_back ? " (no usable LBR)" : "");
	if (r->meta.engine == LBR_ENGINE_LBR)
		lbr_out__add(out, ", %llu entries%s", (unsigned long long)r->meta.depth,
			     r->meta.early ? ", early snapshots" : "");
	else if (r->meta.engine == LBR_ENGINE_PROBE && r->opts->drops)
		lbr_out__add(out, ", whose probes slow other packets too");
	else if (r->meta.engine == LBR_ENGINE_PROBE)
		lbr_out__add(out, ", %u probes in %u function%s, slowing every caller",
			     probes->kprobes.nr, probes->nr_funcs, probes->nr_funcs == 1 ? "" : "s");
}

static void say_depth(struct lbr_out *out, const struct lbr_recorder *r)
{
	if (r->text.deep.nr_hooks)
		lbr_out__add(out, r->meta.nr_unhooked ? ", partly deep" : ", deep");
	else if (r->meta.deep != LBR_DEEP_OFF && r->meta.traces_calls != LBR_TRACED_ALL)
		lbr_out__add(out, ", not deep");
	if (r->meta.traces_calls == LBR_TRACED_ALL)
		lbr_out__add(out, ", with a call record");
	if (r->meta.deep == LBR_DEEP_ALL)
		lbr_out__add(out, ", slowing every process");
}

/* One line, which tells that recording has begun. */
static void announce(const struct lbr_recorder *r)
{
	struct lbr_out out = {};

	if (verbose > 0)
		announce_details(r);
	say_engine(&out, r);
	say_depth(&out, r);
	if (r->meta.emulated)
		lbr_out__add(&out, ", on an emulated CPU");
	if (r->opts->drops && r->opts->command)
		lbr_out__add(&out, "; any process's drops count, unless --netns or --packet narrow them");
	if (lbr_replacements__are_hidden())
		lbr_out__add(&out, "; seeing BPF LSM and fmod_ret programs needs CAP_SYS_ADMIN");
	notice("[ perf lbrsnap: %s ]", lbr_out__take(&out));
	lbr_out__exit(&out);
}

static void print_totals(const struct lbr_recorder *r)
{
	static const char *const causes[LBR_LOST__NR] = {
		"the buffer was full; raise -m, or use --summary",
		"no scratch buffer was free",
		"our program was already running on that CPU; these calls may have succeeded",
		"over --max-rate",
		"they could not be written",
	};
	const struct lbr_writer *w = &r->output.writer;
	unsigned long long lost = 0;
	char more[PATH_MAX + 128] = "";
	u64 losses[LBR_LOST__NR];
	int len = 0;

	memcpy(losses, r->totals.losses, sizeof(losses));
	losses[LBR_LOST_WRITE] = w->nr_dropped;
	for (int i = 0; i < LBR_LOST__NR; i++)
		lost += losses[i];
	if (r->opts->summary)
		len = scnprintf(more, sizeof(more), ", %llu more counted",
				(unsigned long long)r->totals.nr_repeats);
	if (r->opts->output)
		scnprintf(more + len, sizeof(more) - len, "; wrote %.3f MB to %s%s",
			  (w->earlier_size + w->size) / 1048576.0, r->opts->output,
			  r->opts->switching.is_on ? ".<timestamp>" : "");
	if (r->opts->output || lost)
		notice("[ perf lbrsnap: %llu snapshot%s, %llu lost%s ]",
		       (unsigned long long)w->nr_stored, w->nr_stored == 1 ? "" : "s", lost, more);
	for (int i = 0; i < LBR_LOST__NR; i++) {
		if (losses[i])
			notice("  %llu lost: %s", (unsigned long long)losses[i],
			       causes[i]);
	}
	if (r->totals.nr_without_branches)
		notice("  %llu have no branches: the LBR was stopped, or taken by another user",
		       (unsigned long long)r->totals.nr_without_branches);
	if (lbr_bpf__nr_uncounted(&r->bpf))
		notice("  %llu were stored and not only counted: the kernel's table of repeats was full",
		       (unsigned long long)lbr_bpf__nr_uncounted(&r->bpf));
	/* 'why' shows the next four only under -v, since each verdict that they weaken says so. */
	if (r->totals.overflows && (verbose > 0 || !r->consumer))
		notice("  %llu time%s, deep tracing lost errors or messages on the way to a failure",
		       (unsigned long long)r->totals.overflows, r->totals.overflows == 1 ? "" : "s");
	if (r->totals.nr_missed && (verbose > 0 || !r->consumer))
		notice("  %llu may lack a part: the kernel skipped a hook or a probe while they ran",
		       (unsigned long long)r->totals.nr_missed);
	if (r->tracer.nr_cut && (verbose > 0 || !r->consumer))
		notice("  %llu lack their older calls: the function tracer's buffer overflowed",
		       (unsigned long long)r->tracer.nr_cut);
	if (r->tracer.nr_dropped && (verbose > 0 || !r->consumer))
		notice("  %zu functions were left out of the call record, as other processes call them often",
		       r->tracer.nr_dropped);
	if (r->text.nr_lost)
		notice("  %llu records of processes and kernel text were lost as well",
		       (unsigned long long)r->text.nr_lost);
}

const struct lbr_observer lbr_cmd__observer = { notice, show_progress, announce, print_totals };

int lbr_cmd__record(const struct lbr_options *opts, struct lbr_exit_status *ending,
		    struct lbr_problem *problem)
{
	return lbr_capture__record(opts, NULL, ending, problem);
}
