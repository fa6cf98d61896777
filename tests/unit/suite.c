// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "unit.h"
#include "util/debug.h"

static int failures;

bool lbr_unit__expect(bool holds, const char *file, int line, const char *what)
{
	if (!holds) {
		pr_debug("FAILED %s:%d: %s\n", file, line, what);
		failures++;
	}
	return holds;
}

bool lbr_unit__expect_text(const char *found, const char *wanted, bool whole, const char *file,
			   int line)
{
	bool matches;

	if (!found || !wanted)
		matches = found == wanted;
	else
		matches = whole ? !strcmp(found, wanted) : !!strstr(found, wanted);
	if (matches)
		return true;
	pr_debug("found '%s'\n", found ?: "(nothing)");
	return lbr_unit__expect(false, file, line, wanted ?: "(nothing)");
}

static int run_part(struct test_suite *suite, int number)
{
	void (*part)(void) = suite->test_cases[number].priv;

	failures = 0;
	part();
	return failures ? TEST_FAIL : TEST_OK;
}

/* "perf test lbrsnap" looks at the description of each part. */
#define PART(part, text) \
	{ .name = #part, .desc = "lbrsnap: " text, .run_case = run_part, .priv = lbr_unit__##part }

static struct test_case parts[] = {
	PART(errnos, "names of errors"),
	PART(items, "lists in options"),
	PART(keys, "maps by whole keys"),
	PART(main_cause, "the main cause"),
	PART(trail, "the way back from a status"),
	PART(object, "the same object in another run"),
	PART(secrets, "masking secrets"),
#ifdef HAVE_BPF_SKEL
	PART(budget, "the hooks' memory, and their misses"),
	PART(dead_code, "the removal of a BPF program's dead code"),
	PART(spec, "targets and lists of them"),
	PART(filter, "the filter language"),
	PART(recent, "records like recent ones"),
	PART(ksyms, "the kernel's symbols"),
	PART(trim, "the tracer's own entries and frames"),
	PART(below, "what belongs to a delivered failure"),
	PART(args, "arguments and results"),
	PART(access, "modes, ACLs and capabilities"),
	PART(packet, "a dropped packet in a line"),
#endif
	PART(cfg, "control flow"),
	PART(emulator, "values and their origins"),
	PART(verdict, "verdicts of each kind"),
	PART(tree, "which failing calls ran within which"),
	PART(drop, "verdicts on drops"),
	PART(values, "the values at a check"),
	PART(knobs, "the tests that a check depends on"),
	PART(statement, "statements in source text"),
	PART(recording, "from the writer to the reader"),
	PART(text, "text that comes and goes"),
	PART(workers, "verdicts from other threads"),
	PART(deadline, "a call that outlasts a deadline"),
	PART(escaping, "escaping for terminals and shells"),
	PART(lines, "lines that fit the terminal"),
	{ .name = NULL }
};

struct test_suite suite__lbrsnap = {
	.desc = "lbrsnap unit tests",
	.test_cases = parts,
};
