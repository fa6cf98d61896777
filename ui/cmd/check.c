// SPDX-License-Identifier: GPL-2.0
/* perf lbrsnap check: tries each thing that recording needs, and says what a lack costs. */
#include <errno.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/utsname.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "lbrsnap/util/capture/calls/instance.h"
#include "lbrsnap/util/capture/engine/deep.h"
#include "lbrsnap/util/capture/engine/trial.h"
#include "lbrsnap/util/capture/host/host.h"
#include "commands.h"

struct checker {
	FILE			*out;
	struct lbr_ksyms	ksyms;
	struct lbr_features	features;
	struct lbr_problem	problem;
	bool			early;
	/* What this machine has. */
	bool			lbr, probes, hooks, all_hooks, calls;
};

/* Print a line: @good, or the problem. Returns @err. */
static int answer(struct checker *c, const char *topic, int err, const char *good)
{
	fprintf(c->out, "%-15s %-4s %s\n", topic, err ? "no" : "yes", err ? c->problem.text : good);
	fflush(c->out);
	return err;
}

static void measure_filter(struct checker *c, u64 filter)
{
	struct lbr_trial trial = { .filter = PERF_SAMPLE_BRANCH_KERNEL | filter };

	if (lbr_trial__run(&trial, &c->ksyms, &c->problem))
		fprintf(c->out, " %s", c->problem.text);
	else
		fprintf(c->out, " %2u", trial.wasted);
	trial.early = true;
	if (c->early && !lbr_trial__run(&trial, &c->ksyms, &c->problem))
		fprintf(c->out, ", and %u with early snapshots", trial.wasted);
}

static void measure_filters(struct checker *c)
{
	static const struct {
		const char *name;
		u64 bits;
	} filters[] = {
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "cond,any_ret", PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_ANY_RETURN },
	};

	fprintf(c->out, "\nEntries that the tracer wastes, of %d:\n", lbr_host__lbr_depth());
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		fprintf(c->out, "  %-13s", filters[i].name);
		measure_filter(c, filters[i].bits);
		fprintf(c->out, "%s\n", i ? "" : "  (the default)");
		fflush(c->out);
	}
}

static int check_lbr(struct checker *c)
{
	struct lbr_trial trial = { .filter = PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND };
	struct lbr_bpf bpf = { .setup.use_lbr = true };
	int err = lbr_trial__run(&trial, &c->ksyms, &c->problem), stats = 0;
	char text[128];

	scnprintf(text, sizeof(text), "%d entries deep%s", lbr_host__lbr_depth(),
		  lbr_host__is_emulated() ? ", on an emulated CPU" : "");
	if (answer(c, "LBR", err, text))
		return err;
	c->early = !lbr_bpf__load(&bpf, page_size, NULL, NULL, &c->problem) &&
		   lbr_trial__has_early(&bpf, &c->ksyms);
	lbr_bpf__exit(&bpf);
	lbr_problem__set(&c->problem, 0, "That is usual: they take a patched kernel, and help only filters other than cond.");
	answer(c, "early snapshots", c->early ? 0 : -ENOSYS, "the trampoline freezes the LBR");
	if (!sysctl__read_int("kernel/bpf_stats_enabled", &stats) && stats)
		fputs("kernel.bpf_stats_enabled is on, which wastes entries. Turn it off while recording.\n", c->out);
	return 0;
}

static int try_deep(struct checker *c, struct lbr_bpf *bpf)
{
	int err;

	if (!lbr_deep__is_possible(&bpf->links))
		return lbr_problem__set(&c->problem, -ENOSYS, "Without it, the clean-up after a check may push it out of the LBR. Here %s.",
					lbr_deep__why_impossible(&bpf->links));
	err = lbr_bpf__load(bpf, page_size, NULL, NULL, &c->problem);
	if (!err && !lbr_trial__has_chains(bpf, &c->ksyms))
		err = lbr_problem__set(&c->problem, -ENOSYS, "A hook at a function's exit gets no call chain on this kernel, so only its messages are traced. Linux 6.18 mends that.");
	return err;
}

static bool can_hook_all(struct checker *c, struct lbr_bpf *bpf)
{
	const struct lbr_options defaults = {};
	struct lbr_call_filter filter = {};
	struct lbr_points points;
	bool fits;

	lbr_points__init(&points, &defaults, &filter, &c->ksyms, &bpf->kmem);
	fits = !lbr_call_filter__init(&filter, &defaults, &bpf->setup, &c->problem) &&
	       !lbr_points__parse(&points, &c->problem) &&
	       !lbr_points__resolve(&points, &c->problem) && lbr_deep__can_hook_all(bpf, &points);
	lbr_points__exit(&points);
	return fits;
}

static void check_deep(struct checker *c)
{
	struct lbr_bpf bpf = { .features = c->features };
	char text[128];
	int err;

	lbr_bpf__choose_links(&bpf);
	err = try_deep(c, &bpf);
	c->all_hooks = !err && can_hook_all(c, &bpf);
	scnprintf(text, sizeof(text), "through %s%s",
		  bpf.links.has_tracing_multi ? "tracing_multi" : "kretprobe.multi",
		  c->all_hooks ? "" : "; there is memory for only a part of its hooks");
	c->hooks = !answer(c, "deep tracing", err, text);
	lbr_bpf__exit(&bpf);
}

/* The tracer is not switched on, as that would slow every process for a moment. */
static void check_calls(struct checker *c)
{
	struct lbr_instance instance;
	int err = lbr_instance__open(&instance, page_size, &c->problem);

	lbr_instance__close(&instance);
	c->calls = !answer(c, "call record", err, "the function tracer can be set up");
}

static const char *first_answer(const struct checker *c)
{
	if (c->lbr && c->all_hooks)
		return "names the check, from the branches before it";
	if (c->calls)
		return "names the function, from the calls that ran, and the check if those leave only one";
	if (c->hooks)
		return "names the function, and lists its checks that make that error";
	return c->lbr ? "names the check if little runs after it, and else lists candidates" :
			"lists candidates, and may not name the function";
}

static void say_outlook(const struct checker *c)
{
	fprintf(c->out, "\nHere, 'perf lbrsnap why -- COMMAND' usually %s.\n", first_answer(c));
	if (c->probes)
		fputs("If that is not exact, --rerun runs the command again with probes, to find the check.\n",
		      c->out);
	else
		fputs("Without kprobes, --rerun cannot find more.\n", c->out);
}

static void list_engines(struct checker *c, bool lbr, bool probes)
{
	const char *without_lbr = probes ? "probe for a named target, and else exit" : "exit";

	fputs("\nEngines that work here:\n", c->out);
	if (lbr)
		fputs("  lbr    one snapshot for each failing call, and a reset of the LBR at each context switch\n", c->out);
	if (probes)
		fputs("  probe  a trap at each conditional of the probed functions, for every caller; seconds to start and stop\n", c->out);
	fputs("  exit   a call chain for each failing call; no branches\n", c->out);
	fprintf(c->out, "The default is %s.\n", lbr ? "lbr" : without_lbr);
}

static int probe_features(struct checker *c)
{
	struct btf *btf = btf__load_vmlinux_btf();

	if (!btf)
		return lbr_problem__set(&c->problem, -errno, "The kernel's BTF in /sys/kernel/btf/vmlinux cannot be read: %m.");
	lbr_features__probe(&c->features, btf, &c->ksyms);
	btf__free(btf);
	return 0;
}

static int check_detaching(struct checker *c)
{
	if (!lbr_features__can_deadlock(&c->features))
		return 0;
	return answer(c, "safe detaching", lbr_features__check_namespace(&c->features, &c->problem),
		      "here, but not within a PID namespace: this kernel deadlocks if one ends under a tracer");
}

/* Check what every engine needs, with a line for each. False if anything is missing. */
static bool check_basics(struct checker *c)
{
	struct lbr_trial without_lbr = {};
	struct utsname name;
	bool good = true;
	int err;

	uname(&name);
	good &= !answer(c, "privileges", lbr_host__check_privileges(&c->problem),
			"may load BPF and use perf");
	good &= !answer(c, "kernel and BTF", lbr_host__check_btf(&c->problem), name.release);
	err = lbr_host__check_lockdown(&c->problem);
	if (!err)
		err = lbr_ksyms__load(&c->ksyms, &c->problem);
	good &= !answer(c, "kernel access", err, "addresses are visible");
	if (!good)
		return false;
	err = probe_features(c);
	if (check_detaching(c))
		return false;
	if (!err)
		err = lbr_features__check_helpers(&c->features, &c->problem);
	if (!err)
		err = lbr_trial__run(&without_lbr, &c->ksyms, &c->problem);
	return !answer(c, "fentry", err, "a trial program ran");
}

/*
 * perf mounts tracefs when it looks for it, so do that in a mount namespace of our own. A user who
 * may not unshare may not mount either.
 */
static void keep_mounts_private(void)
{
	if (!unshare(CLONE_NEWNS))
		mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

/* Fails if no engine works. */
int lbr_cmd__check(struct lbr_problem *problem)
{
	struct checker c = { .out = stdout };
	int err = 0;

	keep_mounts_private();
	if (check_basics(&c)) {
		c.lbr = !check_lbr(&c);
		c.probes = !answer(&c, "kprobes", lbr_host__check_kprobes(&c.problem),
				   "they can be defined");
		check_deep(&c);
		check_calls(&c);
		if (c.lbr)
			measure_filters(&c);
		list_engines(&c, c.lbr, c.probes);
		say_outlook(&c);
	} else {
		if (!lbr_host__lbr_depth())
			answer(&c, "LBR", lbr_host__why_no_event(-ENOENT, &c.problem), NULL);
		err = lbr_problem__set(problem, -EOPNOTSUPP,
				       "Nothing can be recorded here until that is mended.");
	}
	lbr_ksyms__exit(&c.ksyms);
	return err;
}
