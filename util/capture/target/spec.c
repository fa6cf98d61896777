// SPDX-License-Identifier: GPL-2.0
/* Parse one target, and match names against it. speclist.c reads a file of targets. */
#include <errno.h>
#include <fnmatch.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "spec.h"
#include "util/string2.h"

/* The kernel's KSYM_NAME_LEN. A longer target is refused. */
#define MAX_SPEC 512

static const struct {
	const char *prefix;
	const char *extra;	/* characters that it allows besides those of a name */
} kinds[] = {
	[LBR_SPEC_FUNC]		= { "", "" },
	[LBR_SPEC_SYSCALL]	= { "syscall:", "" },
	[LBR_SPEC_FILE]		= { "file:", "/-+" },
	[LBR_SPEC_BPF]		= { "bpf:", "" },
	[LBR_SPEC_TRACEPOINT]	= { "tp:", ":-" },
};

/* What to tell a user whose target @text has a character that is not allowed, at @at. */
static const char *advise(const char *text, const char *at, enum lbr_spec_kind kind)
{
	if (!isascii(*at) || iscntrl(*at))
		return "Names are plain ASCII:";
	if (*at == '+' && isdigit(at[1]))
		return "Name the function without an offset:";
	if (*at == '\'' || *at == '"')
		return "Leave out the quotes:";
	if (*at == '(')
		return "Name the function without brackets or arguments:";
	if (strchr(text, '/') && kind == LBR_SPEC_FUNC)
		return "To run a program, put -- before it; for a source file, use file:";
	return "Give each target as a word of its own:";
}

static enum lbr_spec_kind kind_of(const char *text)
{
	for (size_t kind = LBR_SPEC_FUNC + 1; kind < ARRAY_SIZE(kinds); kind++) {
		if (strstarts(text, kinds[kind].prefix))
			return kind;
	}
	return LBR_SPEC_FUNC;
}

static bool is_allowed(char c, enum lbr_spec_kind kind, bool in_bracket, bool in_module)
{
	return isalnum(c) || strchr("_.*?", c) || strchr(kinds[kind].extra, c) ||
	       (in_bracket && strchr("!^-", c)) || (in_module && c == '-');
}

/* @pattern is the part of @text after the prefix. */
static int check_pattern(const char *text, const char *pattern, enum lbr_spec_kind kind,
			 struct lbr_problem *problem)
{
	const char *bracket = NULL, *module = NULL, *colon = strchr(pattern, ':');

	if (!*pattern || *pattern == '@')
		return lbr_problem__point(problem, text, pattern,
					  "This target needs a name or a pattern:");
	for (const char *at = pattern; *at; at++) {
		if (*at == '[' && !bracket) {
			bracket = at;
		} else if (*at == ']' && bracket && at > bracket + 1) {
			bracket = NULL;
		} else if (*at == '@' && kind == LBR_SPEC_FUNC) {
			if (module || bracket || !at[1])
				return lbr_problem__point(problem, text, at,
					"Write a module's function as FUNC@MODULE:");
			module = at;
		} else if (*at == ':' && kind == LBR_SPEC_FUNC) {
			return lbr_problem__point(problem, text, text,
				"Unknown kind of target; the kinds are syscall:, file:, bpf: and tp:");
		} else if (!is_allowed(*at, kind, bracket, module)) {
			return lbr_problem__point(problem, text, at,
				"A target cannot have this character. %s", advise(text, at, kind));
		}
	}
	if (bracket)
		return lbr_problem__point(problem, text, bracket, "This [ is not closed:");
	/* The kernel's own lists have "FUNC [MODULE]", whose second word would pass for a glob. */
	if (*text == '[' && !strchr(text, ']')[1])
		return lbr_problem__point(problem, text, text,
					  "Write a module's function as FUNC@MODULE:");
	if (kind == LBR_SPEC_TRACEPOINT && (!colon || strchr(colon + 1, ':')))
		return lbr_problem__point(problem, text, pattern,
					  "Write a tracepoint as tp:SYSTEM:EVENT:");
	return 0;
}

/* If a target came from a list, put its "FILE:LINE" before the text of @problem. Returns @err. */
int lbr_spec__cite_line(const char *listed_at, int err, struct lbr_problem *problem)
{
	struct lbr_problem cause;

	if (!listed_at || !err || err == -ENOMEM)
		return err;
	cause = *problem;
	return lbr_problem__set(problem, err,
				"%s: %s\nCorrect that line; or if it is a title or a note, put # before it.",
				listed_at, cause.text);
}

/* @listed_at is "FILE:LINE" for a target from a list, and NULL for one from the command line. */
int lbr_specs__add_one(struct lbr_specs *specs, const char *text, const char *listed_at,
		       struct lbr_problem *problem)
{
	enum lbr_spec_kind kind = kind_of(text);
	const char *pattern = text + strlen(kinds[kind].prefix);
	const char *module = strchr(pattern, '@');
	struct lbr_spec *spec;
	int err;

	if (strlen(text) > MAX_SPEC)
		err = lbr_problem__set(problem, -EINVAL,
				       "A target is longer than %d characters: %.40s...", MAX_SPEC,
				       text);
	else
		err = check_pattern(text, pattern, kind, problem);
	if (err)
		return lbr_spec__cite_line(listed_at, err, problem);

	spec = lbr_array__add(&specs->all);
	if (!spec)
		return -ENOMEM;
	spec->kind = kind;
	spec->text = strdup(text);
	spec->pattern = strndup(pattern, strcspn(pattern, "@"));
	spec->module = module ? strdup(module + 1) : NULL;
	spec->listed_at = listed_at ? strdup(listed_at) : NULL;
	if (!spec->text || !spec->pattern || (module && !spec->module) ||
	    (listed_at && !spec->listed_at))
		return -ENOMEM;
	if (module && !strchr(module, '['))
		strreplace(spec->module, '-', '_');
	spec->exact = kind != LBR_SPEC_FILE && !strisglob(spec->pattern);
	return 0;
}

bool lbr_specs__has(const struct lbr_specs *specs, enum lbr_spec_kind kind)
{
	lbr_array__for_each(&specs->all, spec) {
		if (spec->kind == kind)
			return true;
	}
	return false;
}

void lbr_specs__exit(struct lbr_specs *specs)
{
	lbr_array__for_each(&specs->all, spec) {
		free(spec->text);
		free(spec->pattern);
		free(spec->module);
		free(spec->listed_at);
	}
	lbr_array__free(&specs->all);
}

/* @module is NULL for vmlinux. perf's strglobmatch() would take exponential time on "*a*a*a*b". */
bool lbr_spec__matches(const struct lbr_spec *spec, const char *name, const char *module)
{
	if (spec->exact ? strcmp(spec->pattern, name) : fnmatch(spec->pattern, name, 0))
		return false;
	return !spec->module || !fnmatch(spec->module, module ?: "vmlinux", 0);
}
