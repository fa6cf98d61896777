// SPDX-License-Identifier: GPL-2.0
/* Filters are compiled, and then run on one call as bpf_skel/lbrsnap_data.h defines it. */
#include <errno.h>
#include "lbrsnap/util/capture/target/call_filter.h"
#include "lbrsnap/util/capture/target/filter.h"
#include "sample_btf.h"
#include "unit.h"

static const char sample_format[] =
	"name: sample\nID: 1\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
	"\tfield:short prio;\toffset:24;\tsize:2;\tsigned:1;\n"
	"\tfield:u16 flags;\toffset:26;\tsize:2;\tsigned:0;\n"
	"\tfield:int attr;\toffset:28;\tsize:4;\tsigned:1;\n"
	"\tfield:__data_loc char[] path;\toffset:32;\tsize:4;\tsigned:0;\n"
	"\tfield:u32 ports[2];\toffset:36;\tsize:8;\tsigned:0;\n\n"
	"print fmt: \"prio=%d\", REC->prio\n";

static const struct {
	u64	common;
	char	comm[16];
	s16	prio;
	u16	flags;
	s32	attr;
	u32	path, ports[2];
	char	strings[32];
} sample_fields = {
	.comm = "yes\0junk", .prio = -5, .flags = 7, .attr = 9, .path = 13 << 16 | 44,
	.strings = "/usr/bin/yes\0junk",
};

static bool run_test(const struct lbrsnap_test *test, const u64 *words)
{
	u64 value = words[test->word];
	bool less, equal;
	u16 string;

	if (test->string_at) {
		memcpy(&string, (const u8 *)(uintptr_t)value + test->string_at, sizeof(string));
		value += string;
	}
	for (int hop = 0; hop < test->nr_hops; hop++) {
		const u8 *from = (const u8 *)(uintptr_t)value + test->offsets[hop];

		value = 0;
		memcpy(&value, from, hop + 1 < test->nr_hops ? sizeof(value) : test->size);
	}
	value <<= test->left;
	value = test->is_signed ? (u64)((s64)value >> test->right) : value >> test->right;
	value &= test->mask;
	less = test->is_signed ? (s64)value < (s64)test->value : value < test->value;
	equal = value == test->value;
	switch (test->compare) {
	case LBRSNAP_EQ:
		return equal;
	case LBRSNAP_NE:
		return !equal;
	case LBRSNAP_LT:
		return less;
	case LBRSNAP_GE:
		return !less;
	case LBRSNAP_GT:
		return !less && !equal;
	default:
		return less || equal;
	}
}

static bool passes(const struct lbr_signature *sig, const char *text)
{
	struct sample_attr last = { .inner = { 7, 8 } }, attr = {
		.type = KIND_ARRAY, .flags = ~0U, .next = &last, .as_long = 1ULL << 40, .mode = 5,
		.delta = -2,
	};
	/* Above a 32-bit argument, a register holds anything. */
	u64 words[LBRSNAP_WORDS + 1] = {
		(uintptr_t)&attr, 0xbad00000012, 0xbadfffffffd, 1, 2, [LBRSNAP_WORDS] = -EINVAL,
	};
	struct lbr_problem problem = {};
	struct lbrsnap_filter filter;
	u32 row = 0;

	if (sig->format)
		words[LBRSNAP_FIELDS_WORD] = (uintptr_t)&sample_fields;
	if (lbr_filter__compile(&filter, text, sig, &problem))
		return expect_text(problem.text, "");
	for (u32 i = 0; i < filter.nr_tests; i++)
		row |= run_test(&filter.tests[i], words) << i;
	return filter.truth[row / 64] >> row % 64 & 1;
}

static void test_meanings(const struct lbr_signature *sig)
{
	expect(passes(sig, "flags == 0x12") && !passes(sig, "flags != 18u"));
	expect(passes(sig, "arg2 & 2") && !passes(sig, "arg2 & 1"));
	expect(passes(sig, "(flags & 0xf0) == 0x10") && passes(sig, "(flags & 2) && count"));
	expect(passes(sig, "count < 0 && count <= -3 && count >= -3 && count > -4"));
	expect(passes(sig, "attr != NULL && retval == -EINVAL"));
	expect(passes(sig, "attr->type == KIND_ARRAY") && !passes(sig, "attr->type == KIND_HASH"));
	expect(passes(sig, "attr->flags == -1") && !passes(sig, "attr->flags < 0"));
	expect(passes(sig, "flags < 0x8000000000000000 && flags != 0xffffffff00000012"));
	expect(passes(sig, "attr->next->inner.high == 8 && !attr->next->next"));
	expect(passes(sig, "attr->as_long == WIDE_BIG"));
	expect(passes(sig, "attr->mode == 5 && attr->delta == -2"));
	expect(passes(sig, "pair.first == 1 && pair.second == 2"));
	expect(passes(sig, "flags || flags && !flags"));
	expect(!passes(sig, "(flags || flags) && !flags"));
	expect(!passes(sig, "count && count && count && count && count && count && count && !count"));
}

static void expect_refusal(const struct lbr_signature *sig, const char *text, const char *message)
{
	struct lbr_problem problem = {};
	struct lbrsnap_filter filter;

	expect(lbr_filter__compile(&filter, text, sig, &problem) == -EINVAL);
	expect_part(problem.text, message);
}

static void test_mistakes(const struct lbr_signature *sig)
{
	static const char *const mistakes[][2] = {
		{ "", "an argument's name must come" },
		{ "flag == 1", "The names are attr, flags, count, pair, retval." },
		{ "flags = 1", "write '=='" },
		{ "flags == 1 count", "'&&' or '||' must come" },
		{ "flags == O_RDONLY", "no such enum constant" },
		{ "flags == 0x10000000000000000", "at most 64 bits" },
		{ "flags == \"x\"", "strings cannot be compared" },
		{ "(flags == 1", "a ')' must come" },
		{ "attr.type", "use '->'" },
		{ "flags->type", "not a pointer" },
		{ "attr->nope", "no such member" },
		{ "attr->inner == 0", "name a member" },
		{ "attr->next->next->next->next->type", "at most 4 pointers" },
		{ "arg1||arg1||arg1||arg1||arg1||arg1||arg1||arg1||arg1", "at most 8 comparisons" },
		{ "!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!flags", "nested too deeply" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		expect_refusal(sig, mistakes[i][0], mistakes[i][1]);
}

static void test_other_signatures(struct lbr_signature sig)
{
	scnprintf(sig.params[1].name, sizeof(sig.params[1].name), "arg1");
	expect(passes(&sig, "arg1 == 0x12"));
	sig.returns = LBR_RETURNS_VOID;
	expect_refusal(&sig, "retval < 0", "nothing is returned");
}

static void test_fields(struct lbr_signature sig)
{
	struct tep_handle *tep = tep_alloc();

	sig.returns = LBR_RETURNS_VOID;
	if (expect(tep && !tep_parse_format(tep, &sig.format, sample_format, strlen(sample_format),
					    "sample"))) {
		expect(passes(&sig, "prio == -5 && prio < 0 && count == -3"));
		/* An argument wins over a field of its name, but not a pointer without "->". */
		expect(passes(&sig, "flags == 0x12 && attr == 9 && attr->mode == 5"));
		expect(passes(&sig, "comm == \"yes\" && comm != \"ye\" && comm != \"yes!\""));
		expect(passes(&sig, "path == \"/usr/bin/yes\" && path != \"/usr/bin\""));
		expect(passes(&sig, "!(path == \"/usr/bin/yet\" || path == \"\")"));
		expect_refusal(&sig, "pid", "The fields are comm, prio, flags, attr, path, ports.");
		expect_refusal(&sig, "comm == 1", "this is a string");
		expect_refusal(&sig, "comm == \"yes", "not closed");
		expect_refusal(&sig, "comm == \"0123456789abcdef\"", "longer than that field");
		expect_refusal(&sig, "prio == \"low\"", "strings cannot be compared");
		expect_refusal(&sig, "ports == 1", "this is neither");
	}
	tep_free(tep);
}

/* The BPF program shifts a result left and back, and then compares it with the errnos. */
static void test_narrow_results(struct lbr_signature sig)
{
	const struct lbr_call_filter wanted = { .opts = &(struct lbr_options){} };
	struct lbrsnap_point point = {};

	sig.returns = LBR_RETURNS_INT;
	sig.return_size = 1;
	sig.return_is_signed = false;
	lbr_call_filter__apply(&wanted, &sig, &point);
	expect(point.retval_shift == 56 && !point.retval_signed);
	sig.return_is_signed = true;
	lbr_call_filter__apply(&wanted, &sig, &point);
	expect(point.retval_signed);
}

void lbr_unit__filter(void)
{
	struct lbr_signature sig;
	struct btf *btf = sample_btf__new(&sig);

	if (!expect(btf))
		return;
	test_meanings(&sig);
	test_mistakes(&sig);
	test_other_signatures(sig);
	test_fields(sig);
	test_narrow_results(sig);
	btf__free(btf);
}
