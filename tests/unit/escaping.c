// SPDX-License-Identifier: GPL-2.0
/* Text is harmless in a terminal, and commands can be pasted into a shell. */
#include "lbrsnap/ui/advice.h"
#include "unit.h"

/* The next step for an unexplained drop that was recorded with --drops and @option. */
static const char *advise(struct lbr_out *out, const char *option)
{
	const char *const words[] = { "--drops", option };
	struct lbr_target drop = { .channel = LBR_CHANNEL_DROP };
	struct lbr_input input = {
		.recording = {
			.meta.has_kprobes = true,
			.has_words = true,
			.words = { (char **)words, ARRAY_SIZE(words) },
		},
	};
	struct lbr_explanation expl = {
		.input = &input, .example.target = &drop, .verdict.from_code = true,
	};

	return lbr_say__next_step(out, &expl) ? lbr_out__take(out) : NULL;
}

/* "--engine probe" is refused with -j or -e, however they are spelled. */
static void test_advice(struct lbr_out *out)
{
	static const char *const of_lbr[] = {
		"-j", "-jany", "-ajany", "--branch-filter=any", "--branch", "-ecycles", "--event",
	};

	expect_text(advise(out, "--errno=1"), "perf lbrsnap why --drops --errno=1 --engine probe");
	expect_text(advise(out, "-aojob.data"), "perf lbrsnap why --drops -a --engine probe");
	for (size_t i = 0; i < ARRAY_SIZE(of_lbr); i++)
		expect_text(advise(out, of_lbr[i]), NULL);
}

void lbr_unit__escaping(void)
{
	static const char *const texts[][2] = {
		{ "caf\xc3\xa9 \xf0\x9f\x99\x82", "caf\xc3\xa9 \xf0\x9f\x99\x82" },
		{ "\x1b[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },				/* a control sequence */
		{ "\xe2\x80\x8f", "\\xe2\\x80\\x8f" },			/* right to left */
		{ "\xc0\xaf", "\\xc0\\xaf" },				/* too long a form */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },			/* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },		/* past U+10FFFF */
		{ "x\xe2\x82", "x\\xe2\\x82" },				/* cut short */
	}, *const words[][2] = {
		{ "nft_add@nf_tables", "nft_add@nf_tables" }, { "", "''" },
		{ "$(id); *", "'$(id); *'" }, { "it's", "'it'\\''s'" },
		{ "-o", "'\\-o'" }, { "@list", "'\\@list'" },
	};
	struct lbr_out out = {};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		lbr_out__add(&out, "%s", texts[i][0]);
		expect_text(lbr_out__take(&out), texts[i][1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		lbr_out__word(&out, words[i][0]);
		expect_text(lbr_out__take(&out), words[i][1]);
	}
	lbr_out__source(&out, "\t  x =\t1;\a", 8);
	expect_text(lbr_out__take(&out), "  x =   1;\\x07");
	expect(lbr_utf8__fit("a\xc3\xa9", 2) == 1);
	/* A kernel message in a recording may be any bytes, so no character need begin in it. */
	expect(lbr_utf8__fit(&"a\x80\x80\x80"[1], 2) == 0);
	test_advice(&out);
	lbr_out__exit(&out);
}
