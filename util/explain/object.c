// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the key by which --baseline compares objects. Process ids, temporary names and ephemeral
 * ports differ in each run, so they become wildcards: "/proc/7/status" and "/proc/4711/status" get
 * the same key.
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arguments.h"
#include "lbrsnap/util/saved.h"
#include "object.h"

/* Shorter numbers are mostly part of a name, as in "sda1" and "libssl.so.3". */
#define LEAST_ID_DIGITS		3
/* The least lengths of a name from mkstemp(), and of a hash or the first part of a UUID. */
#define LEAST_RANDOM		6
#define LEAST_HASH		8
#define FIRST_EPHEMERAL_PORT	32768
#define ANY			'#'

static bool is_temporary(const char *path)
{
	return strstarts(path, "/tmp/") || strstarts(path, "/var/tmp/") ||
	       strstarts(path, "/run/") || strstarts(path, "/dev/shm/");
}

/* Does @word, a run of letters and digits within @path, look generated for one run? */
static bool is_made_up(const char *path, const char *word, size_t len)
{
	size_t nr_digits = 0, nr_upper = 0, nr_hex = 0;

	for (size_t i = 0; i < len; i++) {
		nr_digits += !!isdigit(word[i]);
		nr_upper += !!isupper(word[i]);
		nr_hex += !!isxdigit(word[i]);
	}
	if (nr_digits == len && strstarts(path, "/proc/") && word[-1] == '/')
		return true;
	if (nr_digits && nr_hex == len && len >= LEAST_HASH)
		return true;
	/*
	 * A component may well begin with one capital, or hold digits: "/tmp/Config",
	 * "/run/node10".
	 */
	return is_temporary(path) && len >= LEAST_RANDOM &&
	       (strstarts(word, "tmp") || nr_upper > !!isupper(*word) ||
		((nr_digits || nr_upper) && word[-1] != '/'));
}

static void add_name(struct lbr_key *key, const char *name, size_t size)
{
	const char *at = name, *end = name + size;

	while (at < end) {
		size_t word = 0, digits = 0;

		while ((at == name || !isalnum(at[-1])) && at + word < end && isalnum(at[word]))
			word++;
		while (at + digits < end && isdigit(at[digits]))
			digits++;
		if (word && is_made_up(name, at, word)) {
			lbr_key__add(key, ANY);
			at += word;
		} else if (digits >= LEAST_ID_DIGITS) {
			lbr_key__add(key, ANY);
			at += digits;
		} else {
			lbr_key__add(key, *at++);
		}
	}
	lbr_key__add(key, 0);
}

static void add_port(struct lbr_key *key, const char *digits)
{
	lbr_key__add(key, min_t(u64, strtoul(digits, NULL, 10), FIRST_EPHEMERAL_PORT));
}

/* Adds the destination port of "TCP 10.0.0.1:40000 > 10.0.0.2:80". Addresses differ by host. */
static bool add_destination(struct lbr_key *key, const char *flow)
{
	const char *to = flow ? strstr(flow, " > ") : NULL, *colon;

	if (!to)
		return false;
	to += strlen(" > ");
	colon = memrchr(to, ':', strcspn(to, " ,\n"));
	if (colon)
		add_port(key, colon + 1);
	return colon;
}

/* What follows @label in the value of @arg, or NULL. */
static const char *find_member(const struct lbr_argument *arg, const char *label)
{
	const char *at = *arg->value == '{' ? memmem(arg->value, arg->len, label, strlen(label)) :
					      NULL;

	return at ? at + strlen(label) : NULL;
}

static bool add_argument(struct lbr_key *key, const struct lbr_argument *arg)
{
	const char *path = find_member(arg, ", path: "), *port = find_member(arg, ", port: ");
	bool is_name = *arg->value == '"' && !memmem(arg->name, arg->value - arg->name, "buf", 3);

	if (is_name)
		add_name(key, arg->value + 1, arg->len - 1);
	else if (path)
		add_name(key, path, arg->value + arg->len - path);
	else if (port)
		add_port(key, port);
	return is_name || path || port;
}

/* Adds the objects of @snap to @key. False if it has none. */
bool lbr_key__add_objects(struct lbr_key *key, const struct lbr_snapshot *snap)
{
	struct lbr_argument arg = { .rest = snap->args };
	bool found = false;

	if (snap->target->channel == LBR_CHANNEL_SOCKET)
		return add_destination(key, lbr_saved__text(snap, LBR_PIECE_FACTS));
	if (snap->packet)
		return add_destination(key, snap->packet);
	while (lbr_argument__next(&arg))
		found |= add_argument(key, &arg);
	return found;
}
