// SPDX-License-Identifier: GPL-2.0
/*
 * The record loop. Each round empties the rings, writes their events in time order, and does the
 * housekeeping. Around it stand the runs of the command, and the handling of signals.
 */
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

/* The longest wait for a raw event, and so about how late a snapshot reaches the file. */
#define ROUND_MS	100
/* Rounds before the command starts, in which the function tracer drops what others call often. */
#define MOST_WARM_UP_ROUNDS 4
/* After this many raw events, the loop looks at the rings, the signals and the command again. */
#define BATCH		1024
/* Side band that is newer than this waits, as an older raw event may still be on its way. */
#define HOLD_BACK	(10 * NSEC_PER_MSEC)
/* Time for a BPF program that has already passed its last test to finish. */
#define SETTLE_US	20000
/* A signal to the whole process group ends the command too, and is given this long to. */
#define SIGNAL_SPREADS	(200 * NSEC_PER_MSEC)
/* timeout(1) and sudo can each deliver one signal twice, within this time. */
#define SAME_SIGNAL	(200 * NSEC_PER_MSEC)
/* With its nice value lowered by this, the recorder weighs as much as nine busy processes. */
#define PRIORITY	10

static volatile sig_atomic_t switch_asked;
/* The signal in lbr_stop came from the terminal, so the command has had it too. */
static volatile sig_atomic_t stop_was_typed;

struct loop {
	u64 flushed_at, second_at;
	int status;			/* of the command's first run */
	u64 drained;			/* a time: all that is older has been written */
	bool is_behind;			/* events were left after the last round */
	int nr_runs;			/* that have ended */
	bool command_ended;
};

static void note_stop(const siginfo_t *info)
{
	lbr_stop = info->si_signo;
	stop_was_typed = info->si_signo == SIGINT && info->si_code == SI_KERNEL;
}

/* SIGCHLD is caught only to end a poll(), and SIGPIPE and SIGXFSZ to get an errno instead. */
static void on_signal(int signo, siginfo_t *info, void *context __maybe_unused)
{
	if (signo == SIGINT || signo == SIGTERM || signo == SIGHUP)
		note_stop(info);
	if (signo == SIGUSR2)
		switch_asked = true;
}

/* Under 'why', explaining goes on after a signal, so a second one ends the process at once. */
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
		/* Under nohup, SIGHUP stays ignored. */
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

/* One round. Returns the number of raw events that were written, or a negative errno. */
static int drain(struct lbr_recorder *r, struct loop *loop)
{
	u64 now = rdclock();
	int nr, err;

	/* Raw events are collected first, so that all the side band before them is queued too. */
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

/* Stop at the time @until, as the rings may fill as fast as they are emptied. */
static int drain_until(struct lbr_recorder *r, struct loop *loop, u64 until)
{
	int nr;

	do {
		nr = drain(r, loop);
	} while (nr > 0 && r->conv.newest < until);
	return min(nr, 0);
}

/* Write the counts of repeats and of losses. All before the time @before has been written. */
static int write_counts(struct lbr_recorder *r, u64 before)
{
	if (r->opts->summary || r->bpf.setup.counts_floods)
		lbr_recorder__write_repeats(r, before);
	r->totals.overflows = lbr_bpf__losses(&r->bpf, r->totals.losses);
	lbr_writer__losses(&r->output.writer, r->totals.losses, r->totals.overflows);
	return lbr_writer__flush(&r->output.writer);
}

/*
 * A count of --summary refers to a snapshot in the same file. So BPF begins a new epoch, in which
 * it stores each path's first snapshots again, and the old file gets all of the old epoch.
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
	/* Probes' hits are decoded with the text that the probes were placed in, so keep that. */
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

/*
 * Drop the hooks that other processes hit often, before the command starts. That replaces links,
 * which could lose the events of a call that is under way.
 */
static int drop_hot_hooks(struct lbr_recorder *r)
{
	int err;

	if (!r->text.governor.hits)
		return 0;
	lbr_spare_prog__govern(&r->spare, &r->bpf, rdclock());
	lbr_live_text__govern(&r->text, rdclock());
	usleep(ROUND_MS * USEC_PER_MSEC);
	err = lbr_tracer__govern(&r->tracer, rdclock());
	for (int i = 0; !err && i < MOST_WARM_UP_ROUNDS && r->tracer.bystanders.fast_until; i++) {
		usleep(ROUND_MS * USEC_PER_MSEC);
		err = lbr_tracer__govern(&r->tracer, rdclock());
	}
	lbr_spare_prog__govern(&r->spare, &r->bpf, rdclock());
	return err ?: lbr_live_text__govern(&r->text, rdclock());
}

static int start(struct lbr_recorder *r, struct loop *loop)
{
	int err = drop_hot_hooks(r);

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

/* The command could not be executed. Trace its process now, and let it fail once more. */
static int trace_failed_exec(struct lbr_recorder *r)
{
	int err = lbr_bpf__follow_process(&r->bpf, r->command.pid);

	if (!err)
		lbr_command__retry_exec(&r->command);
	return err;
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
		if (!err && lbr_command__awaits_retry(&r->command))
			err = trace_failed_exec(r);
		loop->command_ended = lbr_command__reap(&r->command, false);
	}
	return err;
}

/*
 * If the first run has failed or was interrupted, look for threads that are still asleep, since a
 * wait may be the reason.
 */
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
	/* The side band is tied to the first run's pid, so this run's mappings are not followed. */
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
		/*
		 * A reader gives each snapshot to the run whose end comes next, so none may follow
		 * the last.
		 */
		if (is_last)
			lbr_bpf__set_running(&r->bpf, false);
		err = drain_until(r, loop, ULLONG_MAX) ?: lbr_recorder__end_floods(r);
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
	err = drain_until(r, loop, ULLONG_MAX) ?: lbr_recorder__end_floods(r);
	if (!err)
		err = lbr_live_text__advance_fully(&r->text);
	write_counts(r, ULLONG_MAX);
	return lbr_output__finish(&r->output) ?: err;
}

/* With -a, -p and their like, the command is only a timer. */
static bool only_sets_duration(const struct lbr_recorder *r)
{
	return !r->meta.has_command;
}

/*
 * Recording has stopped, as at --max-events, while the command still runs. End the command if we
 * got a signal that it did not, or if it is only a timer, as in "-a -- sleep 10". Any other command
 * has work to finish, so wait for it. Returns true if it was ended.
 */
static bool end_or_await_command(struct lbr_recorder *r)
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

/*
 * Like perf record, end with the command's status or signal. If we end otherwise, for an error or a
 * signal of our own, print the command's status.
 */
static void end_command(struct lbr_recorder *r, struct loop *loop, bool has_failed,
			struct lbr_exit_status *ending)
{
	struct lbr_command *command = &r->command;
	bool was_ended = false;
	int status;

	lbr_command__cancel(command);
	if (command->pid && !lbr_command__reap(command, false))
		was_ended = end_or_await_command(r);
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
 * With only a fair share of a busy CPU, the recorder would lose snapshots. The priority is the
 * calling thread's and its new threads', so the report's thread keeps its own. Without CAP_SYS_NICE
 * this does nothing.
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
		if (!err && consumer) {
			lbr_recorder__begin_detaching(r);
			consumer->on_stopped(consumer->arg);
			lbr_output__append(&r->output, consumer);
		}
		lbr_recorder__detach(r);
		end_command(r, &loop, err, ending);
	}
	lbr_recorder__exit(r);
	free(r);
	return err;
}
