// SPDX-License-Identifier: GPL-2.0
/*
 * Prints how a command ended: the processes between its exit status and the main cause, the signal,
 * wait or dropped packet that belongs to that cause, and how sure the choice of cause is.
 *
 * Where a function takes @said, that is the summary that was printed above, or "". Sentences that
 * it already has are not repeated.
 */
#include <sys/wait.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "ending.h"

/* If the main cause is not sure, this many of the process's last failures are listed. */
#define MAX_LAST	5
/* In a longer chain of processes, those in the middle are only counted. */
#define MAX_STEPS	4

static void print_wait_time(struct lbr_out *out, const struct lbr_snapshot *snap,
			    const char *indent)
{
	bool is_asleep = snap->flags & LBR_SNAP_ASLEEP;

	if (!snap->duration) {
		lbr_out__line(out, "%sIt has been waiting since before the recording.", indent);
		return;
	}
	lbr_out__add(out, "%s%s", indent, is_asleep ? "It had been waiting for " : "The call lasted ");
	lbr_say__span(out, snap->duration);
	lbr_out__line(out, is_asleep ? ", and still was." : ".");
}

static void print_fact_lines(struct lbr_out *out, const struct lbr_snapshot *snap,
			     const char *indent, const char *said)
{
	int len;

	lbr_for_each_line(lbr_saved__text(snap, LBR_PIECE_FACTS), fact, len) {
		size_t label = strstarts(fact, LBR_CONNECTION) ? strlen(LBR_CONNECTION) : 0;

		lbr_out__add(out, "%s%.*s", indent, len, fact);
		lbr_out__end_unless_in(out, strlen(indent) + label, said);
	}
}

/* Print what the recorder found out beside @snap, such as who holds a lock or sent a signal. */
void lbr_print__facts(struct lbr_out *out, const struct lbr_snapshot *snap, const char *indent,
		      const char *said)
{
	const char *reason = lbr_saved__text(snap, LBR_PIECE_REASON), *label = "reason: ";

	if (reason) {
		lbr_out__add(out, "%s%s%s", indent, label, reason);
		lbr_out__end_unless_in(out, strlen(indent) + strlen(label), said);
	}
	print_fact_lines(out, snap, indent, said);
	if (snap->target->channel == LBR_CHANNEL_WAIT && (!*said || !snap->duration))
		print_wait_time(out, snap, indent);
}

static void say_process(struct lbr_out *out, const char *comm, u32 pid)
{
	lbr_out__add(out, "%s (pid %d)", comm ?: "a process", pid);
}

static void say_status(struct lbr_out *out, int status)
{
	char buf[LBR_ERROR_NAME_LEN];

	if (WIFSIGNALED(status))
		lbr_out__add(out, "was killed by %s", lbr_signal__name(WTERMSIG(status), buf));
	else
		lbr_out__add(out, "exited with status %d", WEXITSTATUS(status));
}

static void say_step(struct lbr_out *out, const struct lbr_trail_step *step, bool is_first)
{
	bool is_daemon = step->kind == LBR_TRAIL_ASKED || step->kind == LBR_TRAIL_ASKED_ENDED;

	if (!is_first)
		lbr_out__add(out, is_daemon ? ", after a request to " : ", after ");
	say_process(out, is_first && !step->comm ? "The command" : step->comm, step->pid);
	if (step->kind == LBR_TRAIL_ASKED)
		return;
	lbr_out__add(out, is_daemon ? ", which " : " ");
	if (step->kind == LBR_TRAIL_RUNS)
		lbr_out__add(out, "was still running when recording ended");
	else
		say_status(out, step->status);
}

/* As in "make (pid 5) exited with status 2, after cc (pid 9) was killed by SIGKILL." */
static void print_steps(struct lbr_out *out, const struct lbr_trail *trail, const char *indent)
{
	int nr_skipped = trail->nr_steps > MAX_STEPS + 1 ? trail->nr_steps - MAX_STEPS : 0;

	lbr_out__add(out, "%s", indent);
	say_step(out, trail->steps, true);
	if (nr_skipped)
		lbr_out__add(out, ", through %d other processes", nr_skipped);
	for (int i = 1 + nr_skipped; i < trail->nr_steps; i++)
		say_step(out, &trail->steps[i], false);
	lbr_out__line(out, ".");
}

/* Print the drop, wait or signal @part that came with the main cause, and the facts about it. */
static void print_related(struct lbr_out *out, const struct lbr_trail *trail,
			  const struct lbr_failure *part, const char *indent, const char *said)
{
	const struct lbr_snapshot *snap = &part->snapshot;
	int len;

	lbr_out__add(out, "%s", indent);
	if (part == trail->drop) {
		lbr_out__add(out, "Its packet was dropped as %s: %s.",
			     snap->target->request ?: "?", snap->packet ?: "?");
	} else {
		say_process(out, snap->comm, snap->pid);
		lbr_out__add(out, part == trail->signal ? " got " : " was waiting in ");
		lbr_say__target(out, snap->target);
		if (part == trail->wait) {
			lbr_say__subject(out, snap);
			lbr_out__add(out, " for ");
			lbr_say__span(out, trail->waited);
		}
		lbr_out__add(out, ".");
	}
	lbr_for_each_line(lbr_saved__text(snap, LBR_PIECE_FACTS), fact, len) {
		/*
		 * The summary quotes the kernel's message, such as "table full, dropping packet".
		 * The drop's facts would only add that no firewall rule was found.
		 */
		if (*said && part == trail->drop && trail->reason &&
		    trail->reason->expl->chain.messages.nr)
			break;
		if (!memmem(said, strlen(said), fact, len))
			lbr_out__add(out, " %.*s", len, fact);
	}
	lbr_out__end(out);
}

/* Print what connects the main cause to the command's exit status. */
void lbr_print__trail(struct lbr_out *out, const struct lbr_report *report, const char *indent,
		      const char *said)
{
	const struct lbr_trail *trail = &report->main.trail;
	const struct lbr_failure *parts[] = { trail->drop, trail->wait, trail->signal };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		/* Beside a summary, leave out a wait for nothing in particular, as in sleep(). */
		if (*said && parts[i] && parts[i] == trail->wait &&
		    trail->wait->ties.awaited == LBR_AWAITS_NOTHING)
			continue;
		if (parts[i] && parts[i] != trail->reason)
			print_related(out, trail, parts[i], indent, said);
	}
	lbr_out__add(out, "%s", indent);
	if (lbr_say__whole_wait(out, trail))
		lbr_out__end_unless_in(out, strlen(indent), said);
	else
		lbr_out__take(out);
	/* If the command itself had the main cause and exited, that needs no sentence. */
	if (trail->nr_steps > 1 || (trail->nr_steps && !(report->main.cause &&
	    trail->steps->kind == LBR_TRAIL_ENDED && WIFEXITED(trail->steps->status))))
		print_steps(out, trail, indent);
}

static bool is_worth_listing(const struct lbr_trail *trail, const struct lbr_failure *failure)
{
	return lbr_failure__is_in(failure, &trail->life) &&
	       lbr_failure__score(failure) >= LBR_SCORE_LOOKUP && !failure->in_search &&
	       lbr_failure__channel(failure) != LBR_CHANNEL_DROP && failure != trail->signal &&
	       (lbr_failure__channel(failure) != LBR_CHANNEL_WAIT ||
		failure->ties.awaited > LBR_AWAITS_UNKNOWN);
}

/*
 * List the last failures of the process that the exit status came from. Routine ones, such as the
 * misses of a search through $PATH, are left out.
 */
static void print_last_failures(struct lbr_out *out, const struct lbr_main_cause *main)
{
	const struct lbr_failure *all = main->failures.all.at;
	size_t first = main->failures.all.nr, nr = 0;

	while (first && nr < MAX_LAST)
		nr += is_worth_listing(&main->trail, &all[--first]);
	if (!main->trail.nr_steps || nr < 1 + !!main->cause)
		return;
	lbr_out__add(out, "The last failures of ");
	say_process(out, main->trail.steps[main->trail.nr_steps - 1].comm, main->trail.life.pid);
	lbr_out__line(out, ", oldest first:");
	for (size_t i = first; i < main->failures.all.nr; i++) {
		if (!is_worth_listing(&main->trail, &all[i]))
			continue;
		lbr_out__add(out, "  ");
		lbr_say__event(out, all[i].expl);
		lbr_say__subject(out, &all[i].snapshot);
		lbr_out__end(out);
	}
}

/* Name the daemons that --follow has traced. */
static void print_followed(struct lbr_out *out, const struct lbr_report *report)
{
	const struct lbr_tasks *tasks = &report->main.tasks;

	if (!tasks->followed.nr)
		return;
	lbr_array__for_each(&tasks->followed, daemon) {
		if (daemon == tasks->followed.at)
			lbr_out__add(out, "Also traced, as they served its requests: ");
		else
			lbr_out__add(out, ", ");
		say_process(out, daemon->comm, daemon->pid);
	}
	lbr_out__line(out, tasks->followed.nr == LBRSNAP_DAEMONS ? "; no more are followed." : ".");
}

static void print_doubt(struct lbr_out *out, const struct lbr_main_cause *main)
{
	const struct lbr_failure *rival = main->trail.rival;

	lbr_out__add(out, "This is the likeliest reason, but ");
	if (!rival) {
		lbr_out__line(out, "the recording does not show that the command failed because of it.");
		return;
	}
	lbr_say__event(out, rival->expl);
	lbr_say__subject(out, &rival->snapshot);
	if (rival->snapshot.pid != main->snapshot->pid)
		lbr_out__add(out, " in %s", rival->snapshot.comm);
	lbr_out__line(out, " is nearly as likely.");
}

static void print_no_reason(struct lbr_out *out, const struct lbr_report *report, int status)
{
	if (report->main.trail.nr_steps > 1)
		lbr_print__trail(out, report, "", "");
	if (WIFSIGNALED(status))
		lbr_out__line(out, "The command was killed by signal %d (%s), which may have nothing to do with a failing call.",
			      WTERMSIG(status), strsignal(WTERMSIG(status)));
	else
		lbr_out__line(out, "The command exited with status %d, but no failing call looks like the reason.",
			      WEXITSTATUS(status));
}

/*
 * Say if the command succeeded, if no cause explains its failure, or if the main cause is unsure.
 */
void lbr_print__outcome(struct lbr_out *out, const struct lbr_report *report)
{
	const struct lbr_recording *rec = &report->inputs.at[0]->recording;
	const struct lbr_main_cause *main = &report->main;

	print_followed(out, report);
	if (report->inputs.nr != 1 || !rec->meta.has_evidence || (!rec->nr_runs && !main->cause))
		return;
	if (rec->nr_runs && !rec->status)
		lbr_out__line(out, "The command succeeded.");
	else if (!main->cause || (!main->trail.nr_steps && WIFSIGNALED(rec->status)))
		print_no_reason(out, report, rec->status);
	else if (!lbr_report__is_sure(report))
		print_doubt(out, main);
	if (!lbr_report__is_sure(report))
		print_last_failures(out, main);
	if (rec->status && !rec->last_status)
		lbr_out__line(out, "When it was run again, the command succeeded.");
}
