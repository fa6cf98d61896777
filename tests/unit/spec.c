// SPDX-License-Identifier: GPL-2.0
/* The syntax of targets, alone and in a file. */
#include <errno.h>
#include "lbrsnap/util/capture/target/spec.h"
#include "unit.h"

static bool matches(const char *text, const char *name, const char *module)
{
	struct lbr_problem problem;
	struct lbr_specs specs = {};
	bool result = expect(!lbr_specs__add(&specs, text, &problem)) &&
		      lbr_spec__matches(specs.all.at, name, module);

	lbr_specs__exit(&specs);
	return result;
}

static void test_patterns(void)
{
	expect(matches("map_create", "map_create", NULL));
	expect(!matches("map_create", "map_create2", NULL));
	expect(matches("*_[a-c]lloc_?heck", "map_alloc_check", "any"));
	expect(!matches("[!m]*", "map_create", NULL));
	expect(matches("nft_*@nf-tables", "nft_add", "nf_tables"));
	expect(!matches("nft_*@nf_tables", "nft_add", NULL));
	expect(matches("f@vmlinux", "f", NULL) && !matches("f@vmlinux", "f", "m"));
	expect(matches("syscall:open*", "openat", NULL));
	/* A matcher that backtracks would not finish. */
	expect(!matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b",
			"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", NULL));
}

static void test_mistakes(void)
{
	static const char *const mistakes[][2] = {
		{ "", "needs a name" }, { "syscall:", "needs a name" }, { "f@", "FUNC@MODULE" },
		{ "f@a@b", "FUNC@MODULE" }, { "sys:open", "Unknown kind" },
		{ "f[ab", "not closed" }, { "tp:sched", "tp:SYSTEM:EVENT" },
		{ "./app", "put -- before it" }, { "a,b", "a word of its own" },
		{ "f+0x12/0x40", "without an offset" }, { "f()", "without brackets" },
		{ "caf\xc3\xa9", "plain ASCII" }, { "@/", "Cannot read the list" },
		{ "@/dev/zero", "/dev/zero is not plain text" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		struct lbr_problem problem = {};
		struct lbr_specs specs = {};

		expect(lbr_specs__add(&specs, mistakes[i][0], &problem) == -EINVAL);
		expect_part(problem.text, mistakes[i][1]);
		lbr_specs__exit(&specs);
	}
}

/* @wanted is the targets, each with a space after it, or the start of the message. */
static void check_list(const char *data, size_t size, const char *wanted)
{
	struct lbr_problem result = {};
	struct lbr_specs specs = {};

	if (lbr_specs__add_list(&specs, "list", data, size, &result)) {
		result.text[strlen(wanted)] = '\0';
	} else {
		lbr_array__for_each(&specs.all, spec)
			lbr_problem__add(&result, 0, "%s ", spec->text);
	}
	expect_text(result.text, wanted);
	lbr_specs__exit(&specs);
}

#define LIST(data, wanted) check_list(data, sizeof(data) - 1, wanted)

static void test_lists(void)
{
	LIST("# why\n\n a # this\n\tx*", "a x* ");
	LIST("\xef\xbb\xbfm\r\nn \t\rx\r\n\r\n", "m n x ");
	LIST("a b,c;\n\"d*\", syscall:e,\"\"\n", "a b c d* syscall:e ");
	LIST("m # caf\xe9, caf\xc3\xa9\n", "m ");
	LIST("a\r\n\r\nb[\r\n", "list:3: This [ is not closed");
	LIST("m\nn\xc2\xa0\n", "list:2: A target cannot have this character. Names are plain ASCII");
	LIST("'m'\n", "list:1: A target cannot have this character. Leave out the quotes");
	LIST("[ab]c\nm [nf_tables]\n", "list:2: Write a module's function as FUNC@MODULE");
	LIST("@other\n", "list:1: This target needs a name");
	LIST("# nothing\n", "list lists no target");
	LIST("", "list lists no target");
}

static void test_other_files(void)
{
	LIST("\xff\xfem\0\r\0\n\0", "list is not plain text");
	LIST("\0m\0\n", "list is not plain text");
	LIST("PK\3\4\x14\0\6\0", "list is not plain text");
}

static void test_tables(void)
{
	LIST("function\na\nb c\n", "a b c ");
	LIST("# note\n,\nName,Count\na,20\n,\nb,\"1,000\"\n", "a b ");
	LIST("\xef\xbb\xbf\"name\";\"note\";\"function\" \r\n1;\"a; \"\"#2\"\"\";\"f@m\"\r\n", "f@m ");
	LIST("\tsymbol\n1\ta # why\n#2\tb\n3\t\n", "a ");
	LIST("a\nname\n", "a name ");
	LIST("count,name\n1,a\nb\n", "list:3: This row has no column 2");
	LIST("Errors (March)\nname\na\n", "list:1: A target cannot have");
	LIST("sep=;\ncount;name\n", "list:1: A target cannot have");
	LIST("name,count\n", "list lists no target");
}

void lbr_unit__spec(void)
{
	test_patterns();
	test_mistakes();
	test_lists();
	test_other_files();
	test_tables();
}
