// SPDX-License-Identifier: GPL-2.0
/* The parser of C statements, and the code that reads conditions with it. */
#include <errno.h>
#include <stdio.h>
#include <linux/kernel.h>
#include "lbrsnap/util/debuginfo/source.h"
#include "lbrsnap/util/explain/values/values.h"
#include "lbrsnap/util/explain/verdict/arms.h"
#include "unit.h"

static const char *const lines[] = {
	/*  1 */ "static int check(struct attr *attr)",
	/*  2 */ "{",
	/*  3 */ "\tint n, err = -E2BIG;",
	/*  4 */ "#define CLOSE }",
	/*  5 */ "\tif (attr->type != ARRAY && /* ) */",
	/*  6 */ "\t    strcmp(attr->name, \");\"))",
	/*  7 */ "\t\treturn -EINVAL;",
	/*  8 */ "\tn++; /* if (a)",
	/*  9 */ "\t\treturn -EINVAL;",
	/* 10 */ "\t*/",
	/* 11 */ "\tif (unlikely(a || b) || !(c && (d & 4)) ||",
	/* 12 */ "\t    f(x && y, '|') /* || */)",
	/* 13 */ "\t\tgoto out;",
	/* 14 */ "\terr = find(attr);",
	/* 15 */ "\tif (err)",
	/* 16 */ "\t\tgoto out;",
	/* 17 */ "\tswitch (n) {",
	/* 18 */ "\tcase 1:",
	/* 19 */ "\t\treturn mask & ~mode ? -EACCES : n ? 0 : -EWOULDBLOCK;",
	/* 20 */ "\tdefault:",
	/* 21 */ "\t\terr = -ENOTTY;",
	/* 22 */ "\t}",
	/* 23 */ "out:",
	/* 24 */ "\tif (nofail)",
	/* 25 */ "\t\terr = 0;",
	/* 26 */ "\treturn err;",
	/* 27 */ "}",
	/* 28 */ "static void *look_up(int id)",
	/* 29 */ "{",
	/* 30 */ "\tlist_for_each_entry(p, &all, list)",
	/* 31 */ "\t\tif (p->id == id)",
	/* 32 */ "\t\t\treturn p;",
	/* 33 */ "\tdo {",
	/* 34 */ "\t\tif (ready()) return all;",
	/* 35 */ "\t} while (i < n && q[i]);",
	/* 36 */ "\treturn ERR_PTR(-ENOENT);",
	/* 37 */ "}",
};

static bool spans(const struct lbr_source_file *file, int line, int from, int to)
{
	int first, last;

	lbr_source_file__statement(file, line, &first, &last);
	return first == from && last == to;
}

/* Operands @first to @last of the statement at @line, after a "not " if they are negated. */
static const char *operands_at(const struct lbr_source_file *file, int line, int first, int last)
{
	const struct lbr_stmt *stmt = lbr_source_file__find(file, line, 0);
	static char text[80] = "not ";
	struct lbr_operands operands;
	bool is_negated;

	if (!stmt)
		return "no statement";
	lbr_operands__init(&operands, lbr_stmt__condition(stmt));
	if (last >= operands.nr)
		return "none";
	lbr_tokens__format(lbr_operands__join(&operands, first, last, &is_negated), text + 4,
			   sizeof(text) - 4);
	return is_negated ? text : text + 4;
}

static void test_operands(const struct lbr_source_file *file)
{
	expect_text(operands_at(file, 6, 0, 0), "attr->type != ARRAY");
	expect_text(operands_at(file, 5, 1, 1), "strcmp(attr->name, \");\")");
	expect_text(operands_at(file, 5, 2, 2), "none");
	expect_text(operands_at(file, 9, 0, 0), "no statement");
	expect_text(operands_at(file, 11, 0, 0), "a || b");
	expect_text(operands_at(file, 11, 2, 2), "not d & 4");
	expect_text(operands_at(file, 11, 0, 1),
		    "unlikely(a || b) || !(c && (d & 4)) || f(x && y, '|')");
	expect_text(operands_at(file, 11, 3, 3), "f(x && y, '|')");
	expect_text(operands_at(file, 19, 0, 0), "mask & ~mode");
	expect_text(operands_at(file, 35, 1, 1), "q[i]");
	expect_text(operands_at(file, 99, 0, 0), "no statement");
}

static bool leads(const struct lbr_source_file *file, int line, int error, enum lbr_lead lead,
		  s8 outcome)
{
	const struct lbr_source_goal goal = { .error = error };
	struct lbr_test test;

	return lbr_test__init(&test, lbr_source_file__find(file, line, 0), &goal) &&
	       test.best.lead == lead && test.outcome == outcome;
}

static void test_arms(const struct lbr_source_file *file)
{
	expect(leads(file, 5, EINVAL, LBR_LEADS_TO_VALUE, true));
	expect(leads(file, 5, EPERM, LBR_LEADS_TO_TEST, -1));
	expect(leads(file, 11, E2BIG, LBR_LEADS_TO_VALUE, true));
	expect(leads(file, 15, E2BIG, LBR_LEADS_TO_OLD_VALUE, -1));
	expect(leads(file, 17, ENOTTY, LBR_LEADS_TO_VALUE, -1));
	expect(leads(file, 19, EACCES, LBR_LEADS_TO_VALUE, true));
	expect(leads(file, 19, EAGAIN, LBR_LEADS_TO_VALUE, false));
	expect(leads(file, 24, ENOTTY, LBR_LEADS_TO_OLD_VALUE, -1));
	expect(leads(file, 35, ENOENT, LBR_LEADS_TO_VALUE, false));
}

/* Do the values @member and @id, read at @read_at, refute that "p->id == id" gave @outcome? */
static bool is_refuted(const struct lbr_source_file *file, bool outcome, u64 member, u64 id,
		       enum lbr_read_at read_at)
{
	struct lbr_check_values vals = {
		.checks.nr = 1, .nr_readings = 2,
		.readings = {
			{ .name = "p->id", .num = member, .size = 4, .read_at = read_at },
			{ .name = "id", .num = id, .size = 4, .read_at = read_at,
			  .is_signed = true },
		},
	};

	vals.checks.at[0].place = (struct lbr_place){
		.condition = lbr_stmt__condition(lbr_source_file__find(file, 31, 0)),
		.outcome = outcome,
	};
	return lbr_check_values__refute(&vals);
}

static void test_refutation(const struct lbr_source_file *file)
{
	expect(is_refuted(file, true, 1, 2, LBR_READ_AT_CHECK));
	expect(is_refuted(file, false, 2, 2, LBR_READ_AT_CHECK));
	expect(!is_refuted(file, true, 2, 2, LBR_READ_AT_CHECK));
	/* What is read later may have changed, and a negative number may have been converted. */
	expect(!is_refuted(file, true, 1, 2, LBR_READ_AT_RETURN));
	expect(!is_refuted(file, true, 1, (u32)-1, LBR_READ_AT_CHECK));
}

/* Whatever the text, the parser ends, and each statement lies within it. */
static void test_garbage(void)
{
	static const char *const words[] = {
		"{", "}", "(", ")", ";", ":", "?", "if", "else", "do", "while", "for", "case",
		"goto", "return", "x", "=", "/*", "*/", "\"", "#", "for_each", "f() {", "-EINVAL",
		"switch",
	};
	const struct lbr_source_goal goal = { .error = EINVAL };
	unsigned int seed = 1;

	for (int round = 0; round < 2000; round++) {
		char *text[40] = { (char *)"f() {" };
		struct lbr_syntax *syntax;
		struct lbr_test test;

		for (size_t i = 1; i < ARRAY_SIZE(text); i++)
			text[i] = (char *)words[rand_r(&seed) % ARRAY_SIZE(words)];
		syntax = lbr_syntax__new(text, ARRAY_SIZE(text));
		for (size_t i = 0; expect(syntax) && i < syntax->nr; i++) {
			const struct lbr_stmt *stmt = &syntax->stmts[i];

			expect(stmt->all.end < syntax->tokens.all.at + syntax->tokens.all.nr);
			expect(lbr_stmt__function(stmt)->kind == LBR_STMT_FUNCTION);
			lbr_test__init(&test, stmt, &goal);
		}
		lbr_syntax__free(syntax);
	}
}

void lbr_unit__statement(void)
{
	struct lbr_source_file file = {
		.name = (char *)"check.c", .lines = { (char **)lines, ARRAY_SIZE(lines) },
	};

	expect(spans(&file, 5, 5, 6) && spans(&file, 6, 5, 6));
	expect(spans(&file, 7, 7, 7) && spans(&file, 12, 11, 12) && spans(&file, 30, 30, 30));
	expect(lbr_source_file__find(&file, 34, 16)->kind == LBR_STMT_RETURN);
	test_operands(&file);
	test_arms(&file);
	test_refutation(&file);
	test_garbage();

	expect(lbr_source_file__defines(&file, "check", 11));
	expect(lbr_source_file__defines(&file, "check", 27));
	expect(!lbr_source_file__defines(&file, "check", 31));
	expect(!lbr_source_file__defines(&file, "look_up", 38));
	expect_text(lbr_source_file__line(&file, 0), "");
	expect_text(lbr_source_file__line(&file, 38), "");
	lbr_syntax__free(file.syntax);
}
