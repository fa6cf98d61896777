// SPDX-License-Identifier: GPL-2.0
/*
 * The first half of a summary: who tried what, as in "cat could not open /etc/shadow".
 *
 * The phrase for each system call is in util/operations.c. Its blanks are filled from the
 * snapshot's arguments, which are stored as text: dfd=AT_FDCWD, filename="/etc/shadow",
 * flags=O_RDONLY.
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arguments.h"
#include "lbrsnap/util/operations.h"
#include "attempt.h"

/* A longer name is cut at its start. The "args:" line below the summary has all of it. */
#define NAME_WIDTH	60

struct substr {
	const char	*at;
	size_t		len;
};

/* The value of an argument, counted from 1. Empty if there is no such argument. */
static struct substr argument(const struct lbr_snapshot *snap, int number)
{
	struct lbr_argument arg = { .rest = snap->args };

	while (number-- && lbr_argument__next(&arg)) {
		if (!number)
			return (struct substr){ arg.value, arg.len };
	}
	return (struct substr){ "", 0 };
}

/* What follows @label in @value, up to one of the characters in @ends. */
static struct substr part_of(struct substr value, const char *label, const char *ends)
{
	const char *at = memmem(value.at, value.len, label, strlen(label));

	if (!at)
		return (struct substr){ "", 0 };
	at += strlen(label);
	return (struct substr){ at, min(strcspn(at, ends), (size_t)(value.at + value.len - at)) };
}

static void say_name(struct lbr_out *out, struct substr name)
{
	if (name.len > NAME_WIDTH) {
		lbr_out__add(out, "...");
		for (; name.len > NAME_WIDTH || lbr_utf8__continues(*name.at); name.len--)
			name.at++;
	}
	lbr_out__add(out, "%.*s", (int)name.len, name.at);
}

static bool is_string(struct substr value)
{
	return value.len >= 2 && *value.at == '"' && value.at[value.len - 1] == '"';
}

/*
 * The file behind a descriptor: /etc/passwd, given 3</etc/passwd> or
 * "/proc/self/fd/3"</etc/passwd>. Empty if @value names none.
 */
static struct substr open_file(struct substr value)
{
	if (!value.len || value.at[value.len - 1] != '>')
		return (struct substr){ "", 0 };
	return part_of((struct substr){ value.at, value.len - 1 }, "<", "");
}

/*
 * Turn "{ .family: PF_INET, port: 80, addr: 192.0.2.1 }" into "192.0.2.1:80". False, with nothing
 * added, if @value is not such an address.
 */
static bool say_sockaddr(struct lbr_out *out, struct substr value)
{
	struct substr path = part_of(value, ", path: ", " "), port = part_of(value, ", port: ", ",");
	struct substr addr = part_of(value, ", addr: ", ", ");

	if (*value.at != '{' || (!path.len && !port.len))
		return false;
	if (path.len)
		say_name(out, path);
	else
		lbr_out__add(out, memchr(addr.at, ':', addr.len) ? "[%.*s]:%.*s" : "%.*s:%.*s",
			     (int)addr.len, addr.at, (int)port.len, port.at);
	return true;
}

/* A name needs no quotes unless it has spaces or escapes. */
static void say_string(struct lbr_out *out, struct substr value)
{
	const struct substr bare = { value.at + 1, value.len - 2 };
	bool is_plain = bare.len && !memchr(bare.at, ' ', bare.len) &&
			!memchr(bare.at, '\\', bare.len);

	lbr_out__add(out, "%s", is_plain ? "" : "\"");
	say_name(out, bare);
	lbr_out__add(out, "%s", is_plain ? "" : "\"");
}

static void say_value(struct lbr_out *out, struct substr value)
{
	struct substr file = open_file(value);

	if (file.len && isupper(*file.at))
		lbr_out__add(out, "its %.*s socket", (int)min_t(size_t, file.len, NAME_WIDTH),
			     file.at);
	else if (file.len)
		say_name(out, file);
	else if (is_string(value))
		say_string(out, value);
	else if (!say_sockaddr(out, value))
		say_name(out, value);
}

/* The file of a call: "PATH", "PATH in DIRECTORY" for a relative path, or a descriptor's file. */
static void say_file(struct lbr_out *out, const struct lbr_snapshot *snap,
		     const struct lbr_operand_args *args)
{
	struct substr fd = argument(snap, args->fd), path = argument(snap, args->path);
	bool has_path = path.len > strlen("\"\"");

	if (!has_path && args->fd && !open_file(fd).len)
		lbr_out__add(out, "the descriptor ");
	say_value(out, has_path || !args->fd ? path : fd);
	if (has_path && open_file(fd).len && path.at[1] != '/') {
		lbr_out__add(out, " in ");
		say_value(out, fd);
	}
}

/* The ends of the socket that @snap is about. Empty if it is not connected. */
static struct substr connection(const struct lbr_snapshot *snap)
{
	const char *facts = lbr_saved__text(snap, LBR_PIECE_FACTS) ?: "";

	return part_of((struct substr){ facts, strlen(facts) }, LBR_CONNECTION, "\n");
}

/* The data of a write, without a final newline. By default it is only stored for /proc and /sys. */
static void say_data(struct lbr_out *out, struct substr data)
{
	const char *newline = "\\n\"";

	if (*data.at != '"')
		return;
	if (data.len > strlen(newline) && strstarts(data.at + data.len - strlen(newline), newline))
		lbr_out__add(out, "%.*s\" ", (int)(data.len - strlen(newline)), data.at);
	else
		lbr_out__add(out, "%.*s ", (int)data.len, data.at);
}

/* Fill in the $@name of a phrase. struct lbr_operation lists the names. */
static void say_placeholder(struct lbr_out *out, const struct lbr_snapshot *snap,
			    const struct lbr_operation *op, char name)
{
	if (name == 'F' || name == 'G')
		say_file(out, snap, &op->files[name - 'F']);
	else if (name == 'D')
		say_data(out, argument(snap, 2));
	else if (name == 'S' && *argument(snap, 5).at == '{')
		say_value(out, argument(snap, 5));
	else if (name == 'S' && connection(snap).len)
		say_name(out, connection(snap));
	else
		say_value(out, argument(snap, name == 'S' ? 1 : name - '0'));
}

static void say_phrase(struct lbr_out *out, const struct lbr_snapshot *snap,
		       const struct lbr_operation *op)
{
	for (const char *at = op->phrase; *at; at++) {
		if (*at == '$')
			say_placeholder(out, snap, op, *++at);
		else
			lbr_out__add(out, "%c", *at);
	}
}

/* Is @arg a path or a socket address? */
static bool names_object(const struct lbr_argument *arg)
{
	const struct substr value = { arg->value, arg->len };
	size_t len = arg->value - arg->name;

	if (*value.at == '"')
		return value.len > strlen("\"\"") &&
		       (memmem(arg->name, len, "name=", 5) || memmem(arg->name, len, "path=", 5));
	return part_of(value, ", path: ", " ").len || part_of(value, ", port: ", ",").len;
}

/*
 * Add " on " and the peer or path that @snap is about. False, with nothing added, if it has none.
 */
bool lbr_say__subject(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	struct lbr_argument arg = { .rest = snap->args };
	struct substr subject = connection(snap);

	while (!subject.len && lbr_argument__next(&arg)) {
		if (names_object(&arg))
			subject = (struct substr){ arg.value, arg.len };
	}
	if (!subject.len && *open_file(argument(snap, 1)).at == '/')
		subject = argument(snap, 1);
	if (!subject.len)
		return false;
	lbr_out__add(out, " on ");
	say_value(out, subject);
	return true;
}

/*
 * Can the blanks of the phrase be filled? Not without stored arguments, and not if those are plain
 * numbers named arg1, arg2, ..., as for a 32-bit call.
 */
static bool has_operands(const struct lbr_snapshot *snap, const struct lbr_operation *op)
{
	return !strchr(op->phrase, '$') ||
	       (snap->args && lbr_saved__find(snap, LBR_PIECE_SYSCALL_ARGS) &&
		!strstarts(snap->args, "arg"));
}

static void say_call(struct lbr_out *out, const struct lbr_explanation *expl,
		     const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	const struct lbr_operation *op = lbr_operation__find(target->syscall);

	if (lbr_expl__failed(expl) && op && has_operands(snap, op)) {
		lbr_out__add(out, "%s could not ", snap->comm);
		say_phrase(out, snap, op);
		return;
	}
	if (target->syscall)
		lbr_out__add(out, "%s called %s()", snap->comm, target->syscall);
	else
		lbr_out__add(out, "The kernel ran %s() for %s", target->name, snap->comm);
	lbr_say__subject(out, snap);
	lbr_out__add(out, lbr_expl__failed(expl) ? ", which failed" : ", which returned");
}

static void say_wait(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	lbr_out__add(out, "%s was %sblocked in ", snap->comm,
		     snap->flags & LBR_SNAP_ASLEEP ? "still " : "");
	lbr_say__target(out, snap->target);
	if (!lbr_saved__text(snap, LBR_PIECE_FACTS) || strstarts(snap->target->syscall ?: "", "open"))
		lbr_say__subject(out, snap);
	if (snap->duration) {
		lbr_out__add(out, snap->flags & LBR_SNAP_ASLEEP ? " after " : " for ");
		lbr_say__span(out, snap->duration);
	}
}

static void say_drop(struct lbr_out *out, const struct lbr_explanation *expl,
		     const struct lbr_snapshot *snap)
{
	lbr_out__add(out, "The kernel dropped a packet");
	if (lbr_expl__knows_task(expl))
		lbr_out__add(out, " of %s", snap->comm);
	if (snap->packet)
		lbr_out__add(out, ", %.*s,", (int)strcspn(snap->packet, ","), snap->packet);
	lbr_out__add(out, " as %s", snap->target->request ?: "?");
}

/* The start of a sentence, such as "cat could not open /etc/shadow". */
void lbr_say__attempt(struct lbr_out *out, const struct lbr_explanation *expl,
		      const struct lbr_snapshot *snap)
{
	const struct lbr_target *target = snap->target;
	const char *request = target->request ?: "?";

	switch (target->channel) {
	case LBR_CHANNEL_NETLINK:
	case LBR_CHANNEL_URING:
		lbr_out__add(out, "The %s request %s of %s failed",
			     lbr_channel__name(target->channel), request, snap->comm);
		break;
	case LBR_CHANNEL_SECCOMP:
		lbr_out__add(out, "%s could not call %s()", snap->comm, request);
		break;
	case LBR_CHANNEL_SOCKET:
		lbr_out__add(out, "The connection of %s", snap->comm);
		lbr_say__subject(out, snap);
		lbr_out__add(out, " failed");
		break;
	case LBR_CHANNEL_DROP:
		say_drop(out, expl, snap);
		break;
	case LBR_CHANNEL_SIGNAL:
		lbr_out__add(out, "%s got the signal %s", snap->comm, request);
		break;
	case LBR_CHANNEL_WAIT:
		say_wait(out, snap);
		break;
	case LBR_CHANNEL_EVENT:
		lbr_out__add(out, "The kernel reached %s in %s", target->name, snap->comm);
		break;
	case LBR_CHANNEL_RETURN:
	case LBR_CHANNEL_LOG:
	case LBR_CHANNEL_HANDOVER:
	case LBR_CHANNEL__NR:
	default:
		say_call(out, expl, snap);
	}
}

/*
 * If the main cause is the last of a series of waits, as in a poll() loop, add a sentence with
 * their total time. Returns false otherwise.
 */
bool lbr_say__whole_wait(struct lbr_out *out, const struct lbr_trail *trail)
{
	if (!trail->wait || trail->wait != trail->reason ||
	    trail->waited <= trail->wait->snapshot.duration)
		return false;
	lbr_out__add(out, "With the calls before it, the wait lasted ");
	lbr_say__span(out, trail->waited);
	lbr_out__add(out, ".");
	return true;
}
