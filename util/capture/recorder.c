// SPDX-License-Identifier: GPL-2.0
/* The record loop. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "breakpoints.h"
#include "recorder.h"
#include "util/debug.h"
#include "util/evlist.h"

#define ROUND_MS	100
#define BATCH		1024
/* Time for a snapshot that is on its way to catch up with newer side band. */
#define HOLD_BACK	(10 * NSEC_PER_MSEC)
/* Time for a BPF program that has already passed its last test to finish. */
#define SETTLE_US	20000

volatile int lbr_stop;

struct loop {
	u64 flushed_at, second_at;
	int status;
	bool command_ended;
};

static u64 time_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* The others only end a poll(), or turn death into EPIPE or EFBIG. The command inherits nothing. */
static void on_signal(int signo)
{
	if (signo == SIGINT || signo == SIGTERM || signo == SIGHUP)
		lbr_stop = signo;
}

static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* Under nohup. */
		if (signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &old) ||
		    old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

static int place_probes(struct lbr_recorder *r)
{
	struct lbr_probes *probes = &r->probes;
	int err;

	*probes = (struct lbr_probes){ .saver = &r->saver,
				       .max_depth = r->opts->depth,
				       .stop = &lbr_stop };
	err = lbr_probes__open(probes, r->problem);
	lbr_array__for_each(&r->targets, point)
		err = err ?: min(lbr_probes__want(probes, (*point)->target.addr, 0), 0);
	lbr_array__for_each(&r->points.also.all, spec) {
		size_t matches = 0;

		lbr_array__for_each(&r->ksyms.all, sym) {
			const struct lbr_module *module = lbr_ksyms__module(&r->ksyms, sym);
			const char *name = lbr_ksyms__name(&r->ksyms, sym);

			if (err || !lbr_spec__matches(spec, name, module ? module->name : NULL) ||
			    lbr_is_denied(name))
				continue;
			err = min(lbr_probes__want(probes, sym->addr, !spec->exact), 0);
			matches++;
		}
		if (!err && !matches)
			err = lbr_problem__set(r->problem, -ENOENT,
				"--also: no function that may be probed matches '%s'. See 'perf lbrsnap list'.", spec->text);
	}
	return err ?: lbr_probes__place(probes, r->opts->max_probes, r->problem);
}

static int name_events(struct lbr_recorder *r)
{
	bool shared = r->targets.nr > LBR_MAX_EVENTS;

	for (size_t i = 0; i < (shared ? 1 : r->targets.nr); i++) {
		const struct lbr_target *target = &r->targets.at[i]->target;
		char *name;

		if (asprintf(&name, "%s%s", shared ? "snapshot" : target->name,
			     shared || target->hook == LBR_HOOK_TRACEPOINT ? "" :
			     target->hook == LBR_HOOK_EXIT ? "__exit" : "__entry") < 0)
			return -ENOMEM;
		for (char *at = name; (at = strpbrk(at, ":.-"));)
			*at = '_';
		if (lbr_array__push(&r->writer.envelope.events, name)) {
			free(name);
			return -ENOMEM;
		}
	}
	return 0;
}

static int open_recording(struct lbr_recorder *r)
{
	int err = name_events(r);

	r->writer.envelope.meta = &r->meta;
	r->writer.envelope.compression = r->opts->compression;
	r->writer.listener = r->audience ? r->audience->record : NULL;
	r->writer.listener_arg = r->audience ? r->audience->arg : NULL;
	err = err ?: lbr_writer__open(&r->writer, r->opts->output, r->problem);
	if (err)
		return err;
	lbr_breakpoints__read(&r->saver.breakpoints, &r->bpf,
			      lbr_btfs__get(&r->points.btfs, NULL)->btf);
	lbr_sideband__describe_kernel(&r->sideband, &r->ksyms);
	/* What attaching did to the text is older than anything that will be read of it. */
	err = lbr_recorder__queue_side_band(r) ?: ordered_events__flush(&r->queue, OE_FLUSH__TOP);
	lbr_array__for_each(&r->targets, at) {
		const struct lbr_point *point = *at;

		lbr_writer__target(&r->writer, &point->target);
		if (point->symbol)
			lbr_saver__program(&r->saver, point->target.addr, point->size,
					   point->symbol, point->lines);
	}
	lbr_sideband__describe_tasks(&r->sideband);
	return err ?: r->writer.err;
}

/* The number of snapshots taken out of the ring, or a negative errno. */
static int drain(struct lbr_recorder *r)
{
	u64 now = time_now();
	/* Counted first, so that whatever side band they depend on is in the queue. */
	int nr = min_t(size_t, lbr_bpf__nr_waiting(&r->bpf), BATCH);
	int err = lbr_recorder__queue_side_band(r);

	if (!err && nr)
		nr = ring_buffer__consume_n(r->bpf.ring, nr);
	if (err || nr < 0)
		return err ?: nr;
	if (lbr_bpf__nr_waiting(&r->bpf))
		now = min(now, r->newest);
	now = max_t(u64, now, HOLD_BACK + 1) - HOLD_BACK;
	return ordered_events__flush_time(&r->queue, now) ?: nr;
}

static int write_counts(struct lbr_recorder *r)
{
	lbr_recorder__write_repeats(r);
	lbr_bpf__losses(&r->bpf, r->losses);
	lbr_writer__losses(&r->writer, r->losses);
	return lbr_writer__flush(&r->writer);
}

static int descend(struct lbr_recorder *r)
{
	u64 addr = r->audience ? r->audience->next_descent(r->audience->arg) : 0;
	const struct lbr_ksym *sym = addr ? lbr_ksyms__find(&r->ksyms, addr) : NULL;
	int news;

	if (!sym || r->meta.engine != LBR_ENGINE_PROBE ||
	    lbr_is_denied(lbr_ksyms__name(&r->ksyms, sym)) ||
	    r->probes.kprobes.nr >= 4 * r->opts->max_probes)
		return 0;
	news = lbr_probes__want(&r->probes, sym->addr, 0);
	if (news > 0)
		pr_warning("[ perf lbrsnap: descending into %s ]\n",
			   lbr_ksyms__name(&r->ksyms, sym));
	return news > 0 ? lbr_probes__place(&r->probes, r->opts->max_probes / 4, r->problem) : news;
}

static int housekeep(struct lbr_recorder *r, struct loop *loop)
{
	u64 now = time_now();
	int err = 0;

	if (now - loop->flushed_at < ROUND_MS * NSEC_PER_MSEC / 2)
		return 0;
	loop->flushed_at = now;
	lbr_pmu__renew(&r->pmu);
	if (now - loop->second_at >= NSEC_PER_SEC) {
		loop->second_at = now;
		lbr_bpf__allow_rate(&r->bpf, r->opts->max_rate);
		err = lbr_recorder__follow_cpus(r) ?: lbr_recorder__follow_modules(r) ?:
		      write_counts(r);
	}
	return err ?: lbr_writer__flush(&r->writer) ?: descend(r);
}

static int run(struct lbr_recorder *r, struct loop *loop)
{
	pid_t command = r->sideband.command;
	bool alive = true;
	int nr = 0, err;

	lbr_bpf__allow_rate(&r->bpf, r->opts->max_rate);
	lbr_bpf__allow_count(&r->bpf, r->opts->max_events);
	lbr_bpf__set_running(&r->bpf, true);
	lbr_recorder__announce(r);
	err = evlist__add_wakeup_eventfd(r->sideband.evlist, ring_buffer__epoll_fd(r->bpf.ring));
	err = min(err, 0) ?: lbr_writer__flush(&r->writer);
	loop->second_at = time_now();
	if (!err && command)
		evlist__start_workload(r->sideband.evlist);

	while (!err && alive && !lbr_stop && !loop->command_ended &&
	       !lbr_bpf__count_is_used_up(&r->bpf)) {
		/* Once woken, the ring stays readable for as long as anything trickles in. */
		if (nr && nr < BATCH / 16)
			usleep(1000);
		alive = lbr_sideband__wait(&r->sideband, nr == BATCH ? 0 : ROUND_MS);
		nr = drain(r);
		err = nr < 0 ? nr : housekeep(r, loop);
		loop->command_ended = command &&
				      waitpid(command, &loop->status, WNOHANG) == command;
	}
	return err;
}

static int finish(struct lbr_recorder *r)
{
	int nr;

	lbr_bpf__set_running(&r->bpf, false);
	usleep(SETTLE_US);
	do {
		nr = drain(r);
	} while (nr > 0);
	nr = nr ?: ordered_events__flush(&r->queue, OE_FLUSH__TOP);
	write_counts(r);
	return lbr_writer__finish(&r->writer) ?: nr;
}

/* As perf record does: stop the command if it still runs, and end as it did. */
static void end_command(struct lbr_recorder *r, struct loop *loop, struct lbr_ending *ending)
{
	pid_t command = r->sideband.command;
	bool ours = command && !loop->command_ended;

	if (ours) {
		evlist__cancel_workload(r->sideband.evlist);
		kill(command, SIGTERM);
		signal(SIGINT, SIG_DFL);
		waitpid(command, &loop->status, 0);
	}
	ending->signal = lbr_stop;
	if (command && WIFEXITED(loop->status))
		ending->status = WEXITSTATUS(loop->status);
	else if (command && !ours)
		ending->signal = WTERMSIG(loop->status);
}

static int record(struct lbr_recorder *r, struct loop *loop)
{
	int err = open_recording(r), end;

	if (!err && r->meta.engine == LBR_ENGINE_PROBE)
		err = place_probes(r);
	if (!r->writer.buf)
		return err;
	if (!err && !lbr_stop)
		err = run(r, loop);
	end = finish(r);
	if (!err || r->writer.err)
		lbr_recorder__print_totals(r);
	errno = -r->writer.err;
	if (r->writer.err == -EPIPE)
		return lbr_problem__set(r->problem, -EPIPE, "Recording stopped: the reader closed the pipe.");
	if (r->writer.err && r->opts->output && !r->problem->text[0])
		return lbr_problem__set(r->problem, r->writer.err,
			"Recording stopped: cannot write %s: %m. What was written can be read; free some space, or name another file with -o.",
			r->opts->output);
	errno = lbr_sideband__exec_error();
	if (errno)
		return lbr_problem__set(r->problem, -errno, "Cannot run '%s': %m.",
					r->opts->command[0]);
	return err ?: end;
}

int lbr_capture__record(const struct lbr_options *opts, const struct lbr_audience *audience,
			struct lbr_ending *ending, struct lbr_problem *problem)
{
	struct lbr_recorder *r = zalloc(sizeof(*r));
	struct loop loop = {};
	int err;

	if (!r)
		return -ENOMEM;
	r->opts = opts;
	r->audience = audience;
	r->problem = problem;
	/* Until something is attached, a signal may simply kill this process. */
	err = lbr_recorder__prepare(r, false);
	if (!err && opts->dry_run) {
		lbr_recorder__print_points(r, stdout);
		printf("The engine would be %s.\n", lbr_engine__name(r->meta.engine));
	} else if (!err) {
		catch_signals();
		lbr_kprobes__sweep();
		err = lbr_recorder__attach(r);
		if (!err && !lbr_stop)
			err = record(r, &loop);
		lbr_recorder__detach(r);
		end_command(r, &loop, ending);
	}
	lbr_recorder__exit(r);
	free(r);
	return err;
}
