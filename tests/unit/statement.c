// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include "lbrsnap/util/debuginfo/statement.h"
#include "unit.h"

static const char *const lines[] = {
	/*  1 */ "static int check(struct attr *attr)",
	/*  2 */ "{",
	/*  3 */ "\tstruct map *map;",
	/*  4 */ "",
	/*  5 */ "\tif (attr->type != ARRAY && /* ) */",
	/*  6 */ "\t    strcmp(attr->name, \");\"))",
	/*  7 */ "\t\treturn -EINVAL;",
	/*  8 */ "\tmap = find(attr->id,",
	/*  9 */ "\t\t   attr->flags);",
	/* 10 */ "\tunlock();",
	/* 11 */ "\tif (!map) {",
	/* 12 */ "\t\twarn();",
	/* 13 */ "\t\treturn -ENOENT;",
	/* 14 */ "\t}",
	/* 15 */ "\treturn 0;",
	/* 16 */ "}",
	/* 17 */ "static bool is_big(int size)",
	/* 18 */ "{",
	/* 19 */ "\treturn size > 8;",
	/* 20 */ "}",
	/* 21 */ "\tif (unlikely(a || b) || !(c && (d & 4)) ||",
	/* 22 */ "\t    f(x && y, '|') /* || */)",
	/* 23 */ "\t\treturn mask & ~mode ? -EACCES : 0;",
	/* 24 */ "\tfor (i = 0; i < n && p[i]; i++)",
	/* 25 */ "\t\tok = a == 1 && b;",
};

static bool spans(const struct lbr_source_file *file, int line, int from, int to)
{
	int first, last;

	lbr_source_file__statement(file, line, &first, &last);
	return first == from && last == to;
}

/* Operands @first to @last of the statement at @line, which must be on one line. */
static const char *operands_at(const struct lbr_source_file *file, int line, int first, int last)
{
	static char text[80];
	struct lbr_operands operands;
	struct lbr_span span;

	lbr_source_file__operands(file, line, &operands);
	if (last >= operands.nr)
		return "none";
	span = (struct lbr_span){ operands.at[first].first, operands.at[last].last };
	span = lbr_source_file__tidy(file, span);
	snprintf(text, sizeof(text), "%.*s", span.last.column - span.first.column + 1,
		 lbr_source_file__line(file, span.first.line) + span.first.column - 1);
	return text;
}

static void test_operands(const struct lbr_source_file *file)
{
	expect_text(operands_at(file, 6, 0, 0), "attr->type != ARRAY");
	expect_text(operands_at(file, 5, 1, 1), "strcmp(attr->name, \");\")");
	expect_text(operands_at(file, 5, 2, 2), "none");
	expect_text(operands_at(file, 21, 0, 0), "a || b");
	expect_text(operands_at(file, 21, 2, 2), "d & 4");
	expect_text(operands_at(file, 21, 0, 1), "unlikely(a || b) || !(c && (d & 4))");
	expect_text(operands_at(file, 21, 3, 3), "f(x && y, '|')");
	expect_text(operands_at(file, 23, 0, 0), "mask & ~mode");
	expect_text(operands_at(file, 24, 1, 1), "p[i]");
	expect_text(operands_at(file, 25, 0, 0), "a == 1");
	expect_text(operands_at(file, 99, 0, 0), "none");
}

void lbr_unit__statement(void)
{
	const struct lbr_source_file file = { .lines = { (char **)lines, ARRAY_SIZE(lines) } };

	expect(spans(&file, 5, 5, 6) && spans(&file, 6, 5, 6));
	expect(spans(&file, 7, 7, 7) && spans(&file, 9, 8, 9) && spans(&file, 11, 11, 11));
	expect(lbr_source_file__body_end(&file, 6) == 7);
	expect(lbr_source_file__body_end(&file, 11) == 14);
	expect(lbr_source_file__body_end(&file, 10) == 10);

	test_operands(&file);

	expect(lbr_source_file__defines(&file, "check", 11));
	expect(!lbr_source_file__defines(&file, "check", 19));
	expect(!lbr_source_file__defines(&file, "is_big", 26));
	expect_text(lbr_source_file__line(&file, 0), "");
	expect_text(lbr_source_file__line(&file, 26), "");
}
