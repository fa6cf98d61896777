// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the values that a check compared, the knobs that it depends on, and the call's arguments.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "place.h"
#include "values.h"

/* Beside a summary, a struct argument is cut after about this many bytes. */
#define STRUCT_WIDTH		120
/* A longer source comment is cut, to keep the answer on one screen. JSON has all of it. */
#define COMMENT_WIDTH		200

const char *lbr_read_at__name(enum lbr_read_at read_at)
{
	static const char *const names[] = { "check", "entry", "return" };

	return names[read_at];
}

const char *lbr_knob_kind__name(enum lbr_knob_kind kind)
{
	static const char *const names[] = { "sysctl", "rlimit", "capability", "lsm", "cgroup" };

	return names[kind];
}

static void say_reading(struct lbr_out *out, const struct lbr_reading *reading)
{
	int shift = 64 - 8 * reading->size;

	lbr_out__add(out, "%s = ", reading->name);
	if (reading->label)
		lbr_out__add(out, "%s", reading->label);
	else if (reading->is_pointer && !reading->num)
		lbr_out__add(out, "NULL");
	else if (reading->is_pointer || reading->is_mask)
		lbr_out__add(out, "%#llx", (unsigned long long)reading->num);
	else if (reading->is_signed)
		lbr_out__add(out, "%lld", (long long)((s64)(reading->num << shift) >> shift));
	else
		lbr_out__add(out, "%llu", (unsigned long long)reading->num);
}

/* As in "because count != 8 was true: count = 4 (worked out from the arguments)". */
static void print_readings(struct lbr_out *out, const struct lbr_check_values *vals)
{
	static const char *const whens[] = {
		[LBR_READ_AT_CHECK]	= "read at the check",
		[LBR_READ_AT_ENTRY]	= "worked out from the arguments",
		[LBR_READ_AT_RETURN]	= "from the arguments' memory, read at return",
	};
	const struct lbr_reading *readings = vals->readings;

	if (vals->proof[0])
		lbr_out__add(out, "  because %s was true", vals->proof);
	for (int i = 0; i < vals->nr_readings; i++) {
		if (i)
			lbr_out__add(out, ", ");
		else
			lbr_out__add(out, vals->proof[0] ? ": " : "  because ");
		say_reading(out, &readings[i]);
		if (i + 1 == vals->nr_readings || readings[i + 1].read_at != readings[i].read_at)
			lbr_out__add(out, " (%s)", whens[readings[i].read_at]);
	}
	if (vals->proof[0] || vals->nr_readings)
		lbr_out__end(out);
}

/* The user namespace in which the kernel tested the capability @knob. */
void lbr_say__userns(struct lbr_out *out, const struct lbr_knob *knob)
{
	static const char *const names[] = {
		[LBR_USERNS_INITIAL]	= "the initial user namespace",
		[LBR_USERNS_PASSED]	= "the user namespace that it asked about",
		[LBR_USERNS_OF_SOCKET]	= "the user namespace that owns the socket's network",
		[LBR_USERNS_OF_TOKEN]	= "the initial user namespace, or that of a BPF token",
		[LBR_USERNS_OF_FILE]	= "a user namespace that maps the file's owner",
	};

	if (knob->passed[0])
		lbr_out__add(out, "the user namespace %s", knob->passed);
	else
		lbr_out__add(out, "%s", names[knob->userns]);
}

static void print_knob(struct lbr_out *out, const struct lbr_knob *knob)
{
	const char *perhaps = knob->is_of_some ? "one of these tests" : "it may have tested";
	const char *tested = knob->is_tentative ? perhaps : "it tested";
	bool is_on_the_way = !knob->decides && !knob->is_tentative && !knob->only_overrides;

	lbr_out__add(out, "  %s", is_on_the_way ? "on the way, " : "");
	switch (knob->kind) {
	case LBR_KNOB_SYSCTL:
		lbr_out__add(out, "%s the sysctl %s", tested, knob->name);
		break;
	case LBR_KNOB_RLIMIT:
		lbr_out__add(out, "%s the resource limit %s", tested, knob->name);
		break;
	case LBR_KNOB_CGROUP:
		lbr_out__add(out, "%s %s, of the cgroup or one above it", tested, knob->name);
		break;
	case LBR_KNOB_CAPABILITY:
		if (knob->only_overrides)
			lbr_out__add(out, "as an override, ");
		lbr_out__add(out, "it %sfound %s missing in ", knob->is_tentative ? "may have " : "",
			     knob->name);
		lbr_say__userns(out, knob);
		break;
	case LBR_KNOB_LSM:
	default:
		lbr_out__add(out, "the security module %s refused", knob->name);
	}
	if (knob->value[0])
		lbr_out__add(out, " = %s", knob->value);
	if (knob->lives_in)
		lbr_out__add(out, " (each %s has its own)",
			     knob->lives_in >= LBR_DEVICE_IPV4 ? "device" : "namespace");
	if (knob->is_held_nested)
		lbr_out__add(out, "; the process has it, but only in a nested user namespace");
	lbr_out__end(out);
}

static void print_comment(struct lbr_out *out, const char *text, const char *said)
{
	const char *space = strlen(text) > COMMENT_WIDTH ? memrchr(text, ' ', COMMENT_WIDTH) : NULL;

	if (space && !strstr(said, text))
		lbr_out__line(out, "  comment: %.*s ...", (int)(space - text), text);
	else if (!strstr(said, text))
		lbr_out__line(out, "  comment: %s", text);
}

/*
 * Would naming the capability @knob only tempt the user to grant it? That is so if it may not have
 * been tested, or if the real reason, such as a file mode or a limit, is known.
 */
static bool is_needless_privilege(const struct lbr_knob *knob, const struct lbr_check_values *vals,
				  const struct lbr_snapshot *snap)
{
	const struct lbr_knob *first = vals->knobs;
	bool has_limit = first->kind != LBR_KNOB_CAPABILITY && !first->is_tentative;

	if (knob->kind != LBR_KNOB_CAPABILITY)
		return false;
	return knob->is_tentative || lbr_saved__text(snap, LBR_PIECE_REASON) ||
	       (knob->only_overrides && has_limit);
}

/*
 * Print the values and knobs of the check that @expl names, as they were in @snap. @snap is one
 * example of @count failures. A source comment that the summary @said quotes is not repeated.
 */
void lbr_print__check_values(struct lbr_out *out, const struct lbr_explanation *expl,
			     const struct lbr_snapshot *snap, const struct lbr_check_values *vals,
			     u64 count, const char *said)
{
	if (count > 1 && (vals->checks.nr > 1 || vals->nr_readings))
		lbr_out__line(out, "  In one of the %llu cases:", (unsigned long long)count);
	for (int i = 1; i < vals->checks.nr; i++) {
		lbr_out__add(out, "  inside, ");
		lbr_print__place(out, expl, &vals->checks.at[i].place);
	}
	print_readings(out, vals);
	for (int i = 0; i < vals->nr_knobs; i++) {
		const struct lbr_knob *knob = &vals->knobs[i];

		if (out->is_full || !is_needless_privilege(knob, vals, snap))
			print_knob(out, knob);
	}
	print_comment(out, vals->comment, said);
}

/* The length of the string at @text, with its quotes. */
static size_t quoted_len(const char *text)
{
	size_t len = 1;

	while (text[len] && text[len] != '"')
		len += text[len] == '\\' && text[len + 1] ? 2 : 1;
	return len + !!text[len];
}

/*
 * Add @args, with each long "&{a=1,b=2,...}" cut at a member. Members are separated by "," and
 * arguments by ", ".
 */
static void say_briefly(struct lbr_out *out, const char *args)
{
	while (*args) {
		size_t len = *args == '"' ? quoted_len(args) : 1 + strcspn(args + 1, "\"&");
		const char *comma = NULL;

		if (strstarts(args, "&{")) {
			len = (strstr(args, ", ") ?: args + strlen(args)) - args;
			comma = len > STRUCT_WIDTH ? memrchr(args, ',', STRUCT_WIDTH) : NULL;
		}
		if (comma)
			lbr_out__add(out, "%.*s,...}", (int)(comma - args), args);
		else
			lbr_out__add(out, "%.*s", (int)len, args);
		args += len;
	}
}

/* With @is_brief, only the first members of a large struct are shown. */
void lbr_print__arguments(struct lbr_out *out, const struct lbr_explanation *expl,
			  const struct lbr_snapshot *snap, bool is_brief)
{
	const char *fields = lbr_saved__text(snap, LBR_PIECE_FIELDS);
	const char *lookup = lbr_expl__failed_component(expl, snap);

	if (snap->args) {
		lbr_out__add(out, "  args: ");
		if (is_brief)
			say_briefly(out, snap->args);
		else
			lbr_out__add(out, "%s", snap->args);
		lbr_out__end(out);
	}
	if (fields)
		lbr_out__line(out, "  fields: %s", fields);
	if (lookup)
		lbr_out__line(out, "  the path failed at %s", lookup);
}
