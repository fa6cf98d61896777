// SPDX-License-Identifier: GPL-2.0
/* How lbr_out__line() wraps, cuts or continues a line that is too long. */
#include <stdlib.h>
#include "lbrsnap/ui/out.h"
#include "unit.h"

/* Free it. */
static char *fitted(const char *text, enum lbr_overflow overflow)
{
	struct lbr_out out = { .width = 20, .overflow = overflow };
	char *result;
	size_t size;

	out.file = open_memstream(&result, &size);
	if (!out.file)
		return NULL;
	lbr_out__line(&out, "%s", text);
	fclose(out.file);
	lbr_out__exit(&out);
	return result;
}

void lbr_unit__lines(void)
{
	static const struct {
		enum lbr_overflow	overflow;
		const char		*text, *lines;
	} cases[] = {
		{ LBR_WRAP, "12345678901234567890", "12345678901234567890\n" },
		{ LBR_WRAP, "one two three four five", "one two three four\n    five\n" },
		{ LBR_WRAP_FLUSH, "1234567890123456789\xc3\xa9", "1234567890123456789\n\xc3\xa9\n" },
		{ LBR_CUT, "if (one && two && three)", "if (one && two &&...\n" },
		{ LBR_CONTINUE, "sh -c 'a b c d e f' x", "sh -c \\\n    'a b c d e f' x\n" },
		{ LBR_CONTINUE, "'1234567 9012345678901'", "'1234567 901234567'\\\n'8901'\n" },
		{ LBR_CONTINUE, "$'12345678901234\\x0a9'", "$'12345678901234'\\\n$'\\x0a9'\n" },
		{ LBR_CONTINUE, "/23456789012345678901", "/23456789012345678\\\n901\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *lines = fitted(cases[i].text, cases[i].overflow);

		expect_text(lines, cases[i].lines);
		free(lines);
	}
}
