// SPDX-License-Identifier: GPL-2.0
/* script --oneline: each failure as strace -fZ prints it, and then the place of its check. */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/ui/summary/attempt.h"
#include "lbrsnap/util/arguments.h"
#include "text.h"

/* strace's text for the kernel's restart codes, which a program never sees. NULL for others. */
static const char *restart_text(const char *error)
{
	static const char *const texts[][2] = {
		{ "ERESTARTSYS", "To be restarted if SA_RESTART is set" },
		{ "ERESTARTNOINTR", "To be restarted" },
		{ "ERESTARTNOHAND", "To be restarted if no handler" },
		{ "ERESTART_RESTARTBLOCK", "Interrupted by signal" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (!strcmp(error, texts[i][0]))
			return texts[i][1];
	}
	return NULL;
}

/* As strace does, hide the mode of open() unless the flags @before it may create a file. */
static bool is_unused(const struct lbr_snapshot *snap, const struct lbr_argument *arg,
		      const char *before)
{
	return strstarts(snap->target->syscall ?: "", "open") && strstarts(arg->name, "mode=") &&
	       !strstr(before, "CREAT") && !strstr(before, "TMPFILE");
}

static void say_call(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	struct lbr_argument arg = { .rest = snap->args };
	const char *before = NULL;

	lbr_out__add(out, "%s(", target->syscall ?: target->request ?: target->name);
	for (; lbr_argument__next(&arg); before = arg.value) {
		int skip = strstarts(arg.value, "&{");

		if (!before || !is_unused(snap, &arg, before))
			lbr_out__add(out, "%s%.*s", before ? ", " : "", (int)arg.len - skip,
				     arg.value + skip);
	}
	lbr_out__add(out, "%s)", before ? "" : lbr_saved__text(snap, LBR_PIECE_FIELDS) ?: "...");
}

static void say_error(struct lbr_out *out, const char *name, s64 retval)
{
	lbr_out__add(out, "%s (%s)", name, restart_text(name) ?: strerror(-retval));
}

/* A program gets -1 and errno. A function of the kernel returns the error itself. */
static void say_result(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	char buf[LBR_ERROR_NAME_LEN];
	const char *name = lbr_error__name(target->returns, snap->retval, buf);

	if (!lbr_is_errno(snap->retval)) {
		lbr_out__add(out, " = %s", name);
		return;
	}
	if (!target->syscall && target->channel == LBR_CHANNEL_RETURN)
		lbr_out__add(out, " = %lld ", (long long)snap->retval);
	else
		lbr_out__add(out, restart_text(name) ? " = ? " : " = -1 ");
	say_error(out, name, snap->retval);
}

static void say_wait(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	if (snap->flags & LBR_SNAP_ASLEEP)
		lbr_out__add(out, " <unfinished ...>");
	if (!snap->duration)
		return;
	lbr_out__add(out, " <waited ");
	lbr_say__span(out, snap->duration);
	lbr_out__add(out, ">");
}

static void say_socket_error(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	const char *flow = strstr(lbr_saved__text(snap, LBR_PIECE_FACTS) ?: "", LBR_CONNECTION);
	char buf[LBR_ERROR_NAME_LEN];

	flow = flow ? flow + strlen(LBR_CONNECTION) : snap->target->request ?: "";
	lbr_out__add(out, "--- socket error {%.*s} ", (int)strcspn(flow, "\n"), flow);
	say_error(out, lbr_error__name(LBR_RETURNS_INT, snap->retval, buf), snap->retval);
	lbr_out__add(out, " ---");
}

/* As in strace, an event that is not a call stands between dashes: "--- SIGKILL ---". */
static void say_event(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	const char *request = target->request ?: "?";

	if (target->channel == LBR_CHANNEL_SIGNAL)
		lbr_out__add(out, "--- %s ---", request);
	else if (target->channel == LBR_CHANNEL_DROP)
		lbr_out__add(out, "--- drop %s {%s} ---", request, snap->packet ?: "...");
	else if (target->channel == LBR_CHANNEL_SOCKET)
		say_socket_error(out, snap);
	else if (target->channel == LBR_CHANNEL_NETLINK || target->channel == LBR_CHANNEL_URING)
		lbr_out__add(out, "%s(%s)", lbr_channel__name(target->channel), request);
	else
		say_call(out, snap);

	if (target->channel == LBR_CHANNEL_WAIT)
		say_wait(out, snap);
	else if (snap->flags & LBR_SNAP_FAILED && target->channel != LBR_CHANNEL_SIGNAL &&
		 target->channel != LBR_CHANNEL_SOCKET)
		say_result(out, snap);
	if (target->channel == LBR_CHANNEL_SECCOMP)
		lbr_out__add(out, " (SECCOMP)");
}

/* A place that is not exact gets a prefix, so that it still looks unsure if the line is cut. */
static void say_verdict(struct lbr_out *out, const struct lbr_placed *placed)
{
	const struct lbr_place *place = &placed->headline;
	size_t nr = placed->candidates.nr;

	if (!place->symbol && nr)
		place = placed->candidates.at;
	lbr_out__add(out, "  ");
	if (place->symbol) {
		if (placed->kind == LBR_CALLEE)
			lbr_out__add(out, "in the call at ");
		else if (placed->kind != LBR_EXACT)
			lbr_out__add(out, "perhaps ");
		lbr_say__place(out, place);
		if (nr > 1)
			lbr_out__add(out, " (1 of %zu)", nr);
		lbr_out__add(out, " ");
	}
	lbr_out__add(out, "%s", lbr_kind__name(placed->kind));
}

/* Prints nothing for a call that succeeded. */
void lbr_print__oneline(struct lbr_out *out, const struct lbr_explanation *expl,
			const struct lbr_snapshot *snap)
{
	enum lbr_channel channel = snap->target->channel;

	if (!lbr_expl__has_question(expl))
		return;
	if (snap->tid != (u32)-1 && lbr_expl__knows_task(expl))
		lbr_out__add(out, "[pid %u] ", snap->tid);
	say_event(out, snap);
	if (!lbr_expl__has_no_check(expl)) {
		say_verdict(out, &expl->placed);
	} else if (channel == LBR_CHANNEL_WAIT && expl->placed.headline.symbol) {
		lbr_out__add(out, "  slept at ");
		lbr_say__place(out, &expl->placed.headline);
	}
	lbr_out__end(out);
}
