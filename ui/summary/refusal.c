// SPDX-License-Identifier: GPL-2.0
/*
 * The second half of a summary: why the kernel refused. It gives the first of these that is known:
 *
 *   1. the recorder's finding about the call's files or mounts, as in "the mount /m is read-only"
 *   2. the message that the kernel logged
 *   3. the sysctl, limit, security module or capability that the check tested
 *   4. the errno's text
 *
 * The third comes from the verdict, so it gets a "most likely" unless that is exact.
 */
#include <sys/resource.h>
#include <linux/capability.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "refusal.h"

/* In bytes. A longer kernel message is cut. */
#define MESSAGE_WIDTH	160

static bool is_setting(const struct lbr_knob *knob)
{
	return knob->kind != LBR_KNOB_CAPABILITY && knob->kind != LBR_KNOB_LSM;
}

static void say_setting(struct lbr_out *out, const struct lbr_knob *knob)
{
	if (knob->kind == LBR_KNOB_SYSCTL)
		lbr_out__add(out, "the sysctl ");
	else if (knob->kind == LBR_KNOB_CGROUP)
		lbr_out__add(out, "the cgroup's ");
	else
		lbr_out__add(out, "the limit ");
	lbr_out__add(out, "%s", knob->name);
	if (knob->value[0])
		lbr_out__add(out, " = %s", knob->value);
}

static bool is_said(const struct lbr_summary_input *refusal, const struct lbr_knob *knob)
{
	return refusal->knobs >> (knob - refusal->vals.knobs) & 1;
}

static void note_said(struct lbr_summary_input *refusal, const struct lbr_knob *knob)
{
	refusal->knobs |= 1 << (knob - refusal->vals.knobs);
}

/*
 * The knob that made the check fail, or NULL. A capability that would only have overridden the
 * failed test, as CAP_DAC_OVERRIDE overrides a file mode, is never the reason.
 */
static const struct lbr_knob *deciding_knob(const struct lbr_check_values *vals)
{
	for (int i = 0; i < vals->nr_knobs; i++) {
		const struct lbr_knob *knob = &vals->knobs[i];

		if (knob->decides && !knob->is_tentative && !knob->only_overrides)
			return knob;
	}
	return NULL;
}

static bool say_knob(struct lbr_out *out, struct lbr_summary_input *refusal)
{
	const struct lbr_knob *knob = deciding_knob(&refusal->vals);

	if (!knob)
		return false;
	note_said(refusal, knob);
	if (refusal->expl->placed.kind != LBR_EXACT)
		lbr_out__add(out, "most likely ");
	if (is_setting(knob)) {
		lbr_out__add(out, "it ran into ");
		say_setting(out, knob);
	} else if (knob->kind == LBR_KNOB_LSM) {
		lbr_out__add(out, "the security module %s refused", knob->name);
	} else if (knob->is_held_nested) {
		lbr_out__add(out, "it has the capability %s only in a user namespace of its own",
			     knob->name);
	} else {
		lbr_out__add(out, "it lacks the capability %s", knob->name);
	}
	return true;
}

static bool say_message(struct lbr_out *out, struct lbr_summary_input *refusal)
{
	const char *message;
	int len;

	if (!refusal->expl->chain.messages.nr || refusal->has_message)
		return false;
	message = refusal->expl->chain.messages.at[0];
	len = lbr_utf8__fit(message, strnlen(message, MESSAGE_WIDTH));
	lbr_out__add(out, "%she kernel said \"%.*s%s\"", out->line.len ? "t" : "T", len, message,
		     message[len] ? "..." : "");
	refusal->has_message = true;
	return true;
}

/* Is it a write to a file in /proc or /sys, whose data was stored? */
static bool writes_setting(const struct lbr_snapshot *snap)
{
	const char *args = snap->args ?: "";

	return !strcmp(snap->target->syscall ?: "", "write") && strstr(args, ">, buf=\"") &&
	       (strstr(args, "</proc/") || strstr(args, "</sys/"));
}

/* Add a reason where strerror() would mislead, or the arguments say more. Else return false. */
static bool say_by_errno(struct lbr_out *out, const struct lbr_summary_input *refusal)
{
	const char *component = lbr_expl__failed_component(refusal->expl, refusal->snap);
	int error = -refusal->snap->retval;

	if (error == ENOENT && component && strstr(component, "\\x0d\""))
		lbr_out__add(out, "that name ends with a carriage return, as from a file with CRLF line endings");
	else if (error == ENOENT && component)
		lbr_out__add(out, "there is no %s", component);
	else if (error == ENOTDIR && component)
		lbr_out__add(out, "%s is not a directory", component);
	else if (error == ENOENT && writes_setting(refusal->snap))
		lbr_out__add(out, "the kernel offers no choice of that name");
	else if (error == EXDEV && refusal->snap->args && strstr(refusal->snap->args, "newname="))
		lbr_out__add(out, "that crosses from one mount or file system to another");
	else
		return false;
	return true;
}

static void say_error_text(struct lbr_out *out, int error)
{
	const char *text = strerror(error);

	if (error > LBR_LAST_USER_ERRNO)
		lbr_out__add(out, "an error that is internal to the kernel");
	else
		lbr_out__add(out, "%c%s", islower(text[1]) ? tolower(*text) : *text, text + 1);
}

/* What follows the attempt, as in ": the mount /m is read-only (EROFS)". */
void lbr_say__refusal(struct lbr_out *out, struct lbr_summary_input *refusal)
{
	const char *reason = lbr_saved__text(refusal->snap, LBR_PIECE_REASON);
	const struct lbr_snapshot *snap = refusal->snap;
	char buf[LBR_ERROR_NAME_LEN];

	if (!lbr_expl__failed(refusal->expl) || snap->target->channel == LBR_CHANNEL_SIGNAL)
		return;
	if (!lbr_is_errno(snap->retval)) {
		lbr_out__add(out, " with %s", lbr_expl__error(refusal->expl, buf));
		return;
	}
	lbr_out__add(out, ": ");
	refusal->has_reason = true;
	if (reason) {
		lbr_out__add(out, "%s", reason);
	} else if (snap->target->channel == LBR_CHANNEL_SECCOMP) {
		lbr_out__add(out, "its seccomp filter refused that system call");
	} else if (!say_message(out, refusal) && !say_knob(out, refusal) &&
		   !say_by_errno(out, refusal)) {
		say_error_text(out, -snap->retval);
		refusal->has_reason = false;
	}
	lbr_out__add(out, " (%s)", lbr_expl__error(refusal->expl, buf));
}

/* A sentence for each sysctl or limit that the summary and the facts do not yet name. */
static void print_other_settings(struct lbr_out *out, struct lbr_summary_input *refusal)
{
	const struct lbr_check_values *vals = &refusal->vals;

	for (int i = 0; i < vals->nr_knobs; i++) {
		const struct lbr_knob *knob = &vals->knobs[i];

		if (!is_setting(knob) || is_said(refusal, knob) ||
		    strstr(lbr_saved__text(refusal->snap, LBR_PIECE_FACTS) ?: "", knob->name) ||
		    (!knob->decides && lbr_saved__text(refusal->snap, LBR_PIECE_REASON)))
			continue;
		note_said(refusal, knob);
		if (knob->is_tentative)
			lbr_out__add(out, "One possible reason is ");
		else
			lbr_out__add(out, knob->decides ? "The kernel's check tests " :
				     "Before it refused, the kernel also tested ");
		say_setting(out, knob);
		lbr_out__line(out, ".");
	}
}

/* EMFILE and ETOOMANYREFS always mean RLIMIT_NOFILE, so name it even if the verdict does not. */
static void print_file_limit(struct lbr_out *out, const struct lbr_summary_input *refusal)
{
	u64 limits[2];

	if ((refusal->snap->retval != -EMFILE && refusal->snap->retval != -ETOOMANYREFS) ||
	    refusal->knobs ||
	    lbr_saved__read(refusal->snap, LBR_PIECE_RLIMITS, RLIMIT_NOFILE * sizeof(limits),
			    limits, sizeof(limits)) != sizeof(limits))
		return;
	lbr_out__line(out, "Its limit on open files, RLIMIT_NOFILE, is %llu.",
		      (unsigned long long)limits[0]);
}

/* CAP_NET_BIND_SERVICE allows so little else that it is the one capability that we suggest. */
static void print_port_remedy(struct lbr_out *out, const struct lbr_check_values *vals)
{
	for (int i = 0; i < vals->nr_knobs; i++) {
		const struct lbr_knob *knob = &vals->knobs[i];

		if (knob->kind == LBR_KNOB_CAPABILITY && !knob->is_tentative &&
		    knob->number == CAP_NET_BIND_SERVICE)
			lbr_out__line(out, "Use a higher port, or give only this program CAP_NET_BIND_SERVICE.");
	}
}

/* The recorder's reason says that a file is missing. Add if that is a symbolic link's target. */
static void print_dangling_link(struct lbr_out *out, const struct lbr_summary_input *refusal)
{
	const char *component = lbr_expl__failed_component(refusal->expl, refusal->snap);

	if (refusal->snap->retval == -ENOENT && lbr_saved__text(refusal->snap, LBR_PIECE_REASON) &&
	    component && strstr(component, "symbolic link"))
		lbr_out__line(out, "There is no %s.", component);
}

/* Print what else is known of the reason, a sentence a line, the most useful first. */
void lbr_print__more_reasons(struct lbr_out *out, struct lbr_summary_input *refusal)
{
	if (!lbr_saved__text(refusal->snap, LBR_PIECE_REASON) && say_message(out, refusal))
		lbr_out__line(out, ".");
	print_other_settings(out, refusal);
	print_file_limit(out, refusal);
	print_port_remedy(out, &refusal->vals);
	print_dangling_link(out, refusal);
}
