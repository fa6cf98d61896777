// SPDX-License-Identifier: GPL-2.0
/* The record loop. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "recorder.h"
#include "util/evlist.h"
#include "util/time-utils.h"

/* The longest wait for a record, and so about how late a snapshot reaches the file. */
#define ROUND_MS	100
/* Before the command starts, for the function tracer to drop what other processes call. */
#define MOST_ROUNDS_TO_SPARE 4
/* After this many records, the loop looks at the rings, the signals and the command again. */
#define BATCH		1024
#define HOLD_BACK	(10 * NSEC_PER_MSEC)
/* Time for a BPF program that has already passed its last test to finish. */
#define SETTLE_US	20000
/* A signal to the whole process group ends the command too, and is given this long to. */
#define SIGNAL_SPREADS	(200 * NSEC_PER_MSEC)
/* timeout(1) and sudo can each deliver one signal twice, within this time. */
#define SAME_SIGNAL	(200 * NSEC_PER_MSEC)
/* At this much less nice, the recorder gets as much of a CPU as nine busy processes. */
#define PRIORITY	10

static volatile sig_atomic_t switch_asked;
/* The terminal sent lbr_stop, and so to the command as well. */
static volatile sig_atomic_t stop_was_typed;

struct loop {
	u64 flushed_at, second_at;
	int status;			/* of the command's first run */
	u64 drained;			/* all that is older has been written */
	bool is_behind;			/* records waited after the last round */
	int nr_runs;			/* that have ended */
	bool command_ended;
};

static void note_stop(const siginfo_t *info)
{
	lbr_stop = info->si_signo;
	stop_was_typed = info->si_signo == SIGINT && info->si_code == SI_KERNEL;
}

/* The others only end a poll(), or turn death into EPIPE or EFBIG. */
static void on_signal(int signo, siginfo_t *info, void *context __maybe_unused)
{
	if (signo == SIGINT || signo == SIGTERM || signo == SIGHUP)
		note_stop(info);
	if (signo == SIGUSR2)
		switch_asked = true;
}

/* With a consumer, a second signal ends the process, unless it is the first again. */
static void on_interrupt(int signo, siginfo_t *info, void *context __maybe_unused)
{
	static u64 first;

	note_stop(info);
	if (!first) {
		first = rdclock();
	} else if (rdclock() - first > SAME_SIGNAL) {
		signal(signo, SIG_DFL);
		raise(signo);
	}
}

static void catch_signals(const struct lbr_recorder *r)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction action = {
		.sa_sigaction = on_signal, .sa_flags = SA_RESTART | SA_SIGINFO,
	};
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* Under nohup. */
		if (signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &old) ||
		    old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
	if (r->opts->switching.on_signal)
		sigaction(SIGUSR2, &action, NULL);
	if (!r->consumer)
		return;
	action.sa_sigaction = on_interrupt;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

/* The number of records that were taken from the backlog, or a negative errno. */
static int drain(struct lbr_recorder *r, struct loop *loop)
{
	u64 now = rdclock();
	int nr, err;

	/* The records come first, so that whatever side band they depend on is in the queue. */
	err = lbr_backlog__collect(&r->backlog);
	if (!err)
		err = lbr_live_text__collect(&r->text);
	if (err)
		return err;
	lbr_missed_hooks__count(&r->missed);
	nr = lbr_backlog__deliver(&r->backlog, BATCH, lbr_recorder__take_snapshot, r);
	if (nr < 0)
		return nr;
	loop->is_behind = !lbr_backlog__is_empty(&r->backlog);
	if (loop->is_behind)
		now = min(now, r->conv.newest);
	loop->drained = max_t(u64, now, HOLD_BACK + 1) - HOLD_BACK;
	return lbr_live_text__advance(&r->text, loop->drained) ?: nr;
}

/* Up to the time @until, as the rings may fill as fast as they are emptied. */
static int drain_until(struct lbr_recorder *r, struct loop *loop, u64 until)
{
	int nr;

	do {
		nr = drain(r, loop);
	} while (nr > 0 && r->conv.newest < until);
	return min(nr, 0);
}

/* Everything from before the time @before has been written. */
static int write_counts(struct lbr_recorder *r, u64 before)
{
	if (r->opts->summary)
		lbr_recorder__write_repeats(r, before);
	r->totals.overflows = lbr_bpf__losses(&r->bpf, r->totals.losses);
	lbr_writer__losses(&r->output.writer, r->totals.losses, r->totals.overflows);
	return lbr_writer__flush(&r->output.writer);
}

/*
 * A count of --summary refers to a snapshot in its own file. So the kernel begins
 * a new epoch, in which it knows no path, and this file gets all of the old one.
 */
static int switch_output(struct lbr_recorder *r, struct loop *loop)
{
	int err;

	switch_asked = false;
	if (r->opts->summary) {
		lbr_bpf__set_summary_epoch(&r->bpf, r->output.epoch + 1);
		usleep(SETTLE_US);
	}
	err = drain_until(r, loop, rdclock());
	if (!err)
		err = write_counts(r, ULLONG_MAX);
	/* The hits of probes are read with the text in which those were placed. */
	return err ?: lbr_output__switch(&r->output, r->probes.saver, r->problem);
}

static void renew_events(struct lbr_recorder *r)
{
	for (int cpu = 0; cpu < r->pmu.nr_cpus; cpu++) {
		if (lbr_bpf__filter_was_cleared(&r->bpf, cpu))
			lbr_pmu__note_lost(&r->pmu, cpu);
	}
	lbr_pmu__renew(&r->pmu);
}

static int each_second(struct lbr_recorder *r, struct loop *loop)
{
	int err = lbr_hotplug__follow(&r->hotplug, &r->text);

	lbr_bpf__allow_rate(&r->bpf, r->opts->max_rate);
	if (!err)
		err = lbr_live_text__each_second(&r->text);
	return err ?: write_counts(r, loop->drained);
}

static int housekeep(struct lbr_recorder *r, struct loop *loop)
{
	u64 now = rdclock();
	int err;

	if (now - loop->flushed_at < ROUND_MS * NSEC_PER_MSEC / 2)
		return 0;
	loop->flushed_at = now;
	renew_events(r);
	lbr_story__each_round(&r->story);
	lbr_spare_prog__govern(&r->spare, &r->bpf, now);
	err = lbr_tracer__govern(&r->tracer, now) ?: lbr_live_text__govern(&r->text, now);
	if (!err && now - loop->second_at >= NSEC_PER_SEC) {
		loop->second_at = now;
		err = each_second(r, loop);
	}
	if (!err)
		err = lbr_writer__flush(&r->output.writer);
	if (!err && (switch_asked || lbr_output__is_full(&r->output, now)))
		err = switch_output(r, loop);
	return err ?: lbr_recorder__probe_recurring(r, now);
}

/* On a busy machine, links are best replaced before the command's calls are under way. */
static int spare_others(struct lbr_recorder *r)
{
	int err;

	if (!r->text.governor.hits)
		return 0;
	lbr_spare_prog__govern(&r->spare, &r->bpf, rdclock());
	lbr_live_text__govern(&r->text, rdclock());
	usleep(ROUND_MS * USEC_PER_MSEC);
	err = lbr_tracer__govern(&r->tracer, rdclock());
	for (int i = 0; !err && i < MOST_ROUNDS_TO_SPARE && r->tracer.bystanders.hurry_until; i++) {
		usleep(ROUND_MS * USEC_PER_MSEC);
		err = lbr_tracer__govern(&r->tracer, rdclock());
	}
	lbr_spare_prog__govern(&r->spare, &r->bpf, rdclock());
	return err ?: lbr_live_text__govern(&r->text, rdclock());
}

static int start(struct lbr_recorder *r, struct loop *loop)
{
	int err = spare_others(r);

	if (err)
		return err;
	lbr_bpf__allow_rate(&r->bpf, r->opts->max_rate);
	lbr_bpf__allow_count(&r->bpf, r->opts->max_events);
	lbr_missed_hooks__count(&r->missed);
	lbr_bpf__set_running(&r->bpf, true);
	r->opts->observer->started(r);
	lbr_story__survey(&r->story, LBR_SURVEY_AT_START);
	lbr_story__note(&r->story, LBRSNAP_STARTED, r->command.pid);
	loop->second_at = rdclock();
	err = evlist__add_wakeup_eventfd(r->sideband.evlist, ring_buffer__epoll_fd(r->bpf.ring));
	return err < 0 ? err : lbr_output__begin(&r->output);
}

/* Until the command ends, or the user or a limit says stop. */
static int run(struct lbr_recorder *r, struct loop *loop)
{
	bool alive = true;
	int nr = 0, err = 0;

	lbr_command__start(&r->command);
	while (!err && alive && !lbr_stop && !loop->command_ended &&
	       !lbr_bpf__count_is_used_up(&r->bpf)) {
		/* Once woken, the ring stays readable for as long as anything trickles in. */
		if (nr < BATCH / 16 && (nr || loop->is_behind))
			usleep(1000);
		alive = lbr_sideband__wait(&r->sideband, loop->is_behind ? 0 : ROUND_MS);
		nr = drain(r, loop);
		err = nr < 0 ? nr : housekeep(r, loop);
		loop->command_ended = lbr_command__reap(&r->command, false);
	}
	return err;
}

/* If the first run has failed or is being given up, what still waits may be the reason. */
static void end_story(struct lbr_recorder *r, struct loop *loop)
{
	u64 until = rdclock() + SIGNAL_SPREADS;

	if (!r->bpf.setup.story || loop->nr_runs)
		return;
	if (lbr_stop)
		lbr_story__note(&r->story, LBRSNAP_INTERRUPTED, 0);
	while (lbr_stop && r->meta.has_command && !loop->command_ended && rdclock() < until) {
		usleep(SETTLE_US);
		loop->command_ended = lbr_command__reap(&r->command, false);
	}
	if (!r->meta.has_command || !loop->command_ended || r->command.status)
		lbr_story__survey(&r->story, LBR_SURVEY_AT_END);
}

/* Returns 1 once the command is ready to run again, 0 if it is not to, or a negative errno. */
static int prepare_rerun(struct lbr_recorder *r, struct loop *loop)
{
	int again = lbr_recorder__probe_for_rerun(r), err;

	if (again <= 0)
		return again;
	lbr_inputs__rewind(&r->command.inputs);
	err = lbr_command__fork(&r->command, r->problem);
	if (err)
		return err;
	/* The side band's events are open already, so this run's mappings are not followed. */
	lbr_bpf__follow_command(&r->bpf, r->command.pid);
	lbr_tracer__follow_tasks(&r->tracer);
	loop->command_ended = false;
	return 1;
}

static int run_all(struct lbr_recorder *r, struct loop *loop)
{
	int err = start(r, loop);

	while (!err) {
		bool is_last = loop->nr_runs == lbr_options__most_reruns(r->opts);

		err = run(r, loop);
		end_story(r, loop);
		if (!loop->command_ended)
			break;
		if (!loop->nr_runs++)
			loop->status = r->command.status;
		if (err)
			break;
		/* A snapshot belongs to the run whose end follows it. */
		if (is_last)
			lbr_bpf__set_running(&r->bpf, false);
		err = drain_until(r, loop, ULLONG_MAX);
		lbr_writer__run(&r->output.writer, loop->nr_runs - 1, r->command.status);
		if (err || lbr_stop || is_last || lbr_bpf__count_is_used_up(&r->bpf))
			break;
		err = prepare_rerun(r, loop);
		if (err <= 0)
			break;
		err = 0;
	}
	return err;
}

static int finish(struct lbr_recorder *r, struct loop *loop)
{
	int err;

	lbr_bpf__set_running(&r->bpf, false);
	if (lbr_stop && r->consumer)
		r->consumer->on_stop(r->consumer->arg);
	usleep(SETTLE_US);
	err = drain_until(r, loop, ULLONG_MAX);
	if (!err)
		err = lbr_live_text__advance_fully(&r->text);
	lbr_tracer__stop(&r->tracer);
	write_counts(r, ULLONG_MAX);
	return lbr_output__finish(&r->output) ?: err;
}

/* With -a, -p and their like, the command is only a timer. */
static bool only_sets_duration(const struct lbr_recorder *r)
{
	return !r->meta.has_command;
}

/*
 * Recording is over, and the command is not. A signal to us was meant for it too, and a timer
 * has done its job. Any other command has work to finish. Returns true if it was ended.
 */
static bool outlast_command(struct lbr_recorder *r)
{
	const struct lbr_observer *observer = r->opts->observer;
	bool ends = lbr_stop ? !stop_was_typed : only_sets_duration(r);
	struct lbr_command *command = &r->command;

	if (!ends)
		observer->notice("[ perf lbrsnap: recording has stopped; waiting for the command to end ]");
	/* A signal that comes meanwhile ends the wait. */
	for (int stop = lbr_stop; !ends; usleep(ROUND_MS * USEC_PER_MSEC)) {
		if (lbr_command__reap(command, false))
			return false;
		if (stop_was_typed)
			signal(SIGINT, SIG_DFL);
		ends = lbr_stop != stop && !stop_was_typed;
	}
	observer->notice("[ perf lbrsnap: recording has stopped; ending the command with SIGTERM ]");
	kill(command->pid, SIGTERM);
	kill(command->pid, SIGCONT);
	signal(SIGINT, SIG_DFL);
	lbr_command__reap(command, true);
	return true;
}

/* As perf record does, end as the command did. Where our own end differs, say how it did. */
static void end_command(struct lbr_recorder *r, struct loop *loop, bool has_failed,
			struct lbr_exit_status *ending)
{
	struct lbr_command *command = &r->command;
	bool was_ended = false;
	int status;

	lbr_command__cancel(command);
	if (command->pid && !lbr_command__reap(command, false))
		was_ended = outlast_command(r);
	status = loop->nr_runs ? loop->status : command->status;
	ending->signal = lbr_stop;
	if (WIFEXITED(status))
		ending->status = WEXITSTATUS(status);
	else if (loop->nr_runs || !was_ended || WTERMSIG(status) != SIGTERM)
		ending->signal = WTERMSIG(status);
	if ((has_failed || lbr_stop) && command->has_started && !command->exec_error &&
	    WIFEXITED(status))
		r->opts->observer->notice("[ perf lbrsnap: the command exited with status %d ]",
					  WEXITSTATUS(status));
}

/*
 * A fair share of a busy CPU is less than the failures on it need. This is for the calling
 * thread, and those that it starts: not for a consumer. Without CAP_SYS_NICE it does nothing.
 */
static void raise_priority(void)
{
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - PRIORITY);
}

static int record(struct lbr_recorder *r, struct loop *loop)
{
	int err, end;

	raise_priority();
	err = lbr_backlog__start(&r->backlog, &r->bpf);
	if (!err)
		err = lbr_output__open(&r->output, &r->meta, r->consumer, r->problem);
	if (!err && lbr_engine__uses_probes(r->meta.engine))
		err = lbr_recorder__place_probes(r);
	if (!r->output.writer.buf)
		return err;
	if (!err && !lbr_stop)
		err = run_all(r, loop);
	end = finish(r, loop);
	if (!err || r->output.writer.err)
		r->opts->observer->ended(r);
	errno = -r->output.writer.err;
	if (r->output.writer.err == -EPIPE)
		return lbr_problem__set(r->problem, -EPIPE, "Recording stopped: the reader closed the pipe.");
	if (r->output.writer.err && r->opts->output && !r->problem->text[0])
		return lbr_problem__set(r->problem, r->output.writer.err,
			"Recording stopped: cannot write %s: %m. What was written can be read; free some space, or name another file with -o.",
			r->opts->output);
	errno = r->command.exec_error;
	if (errno)
		return lbr_problem__set(r->problem, -errno, "Cannot run '%s': %m.",
					r->opts->command[0]);
	return err ?: end;
}

int lbr_capture__record(const struct lbr_options *opts, const struct lbr_consumer *consumer,
			struct lbr_exit_status *ending, struct lbr_problem *problem)
{
	struct lbr_recorder *r = zalloc(sizeof(*r));
	struct loop loop = {};
	int err;

	if (!r)
		return -ENOMEM;
	r->opts = opts;
	r->consumer = consumer;
	r->problem = problem;
	/* Until something is attached, a signal may simply kill this process. */
	err = lbr_recorder__prepare(r, false);
	if (!err) {
		catch_signals(r);
		lbr_kprobes__sweep(opts->observer);
		lbr_instance__sweep();
		err = lbr_recorder__attach(r);
		if (!err && !lbr_stop)
			err = record(r, &loop);
		if (!err && (lbr_stop || r->command.pid) && consumer)
			consumer->on_stopped(consumer->arg);
		if (!err && consumer)
			lbr_output__append(&r->output, consumer);
		lbr_recorder__detach(r);
		end_command(r, &loop, err, ending);
	}
	lbr_recorder__exit(r);
	free(r);
	return err;
}
