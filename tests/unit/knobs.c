// SPDX-License-Identifier: GPL-2.0
/* Slices, guards and helpers' results over assembled functions; the order of knobs; masks. */
#include <linux/capability.h>
#include "lbrsnap/util/explain/values/knob_search.h"
#include "lbrsnap/util/explain/values/guards.h"
#include "lbrsnap/util/explain/values/masks.h"
#include "lbrsnap/util/explain/values/slice.h"
#include "assemble.h"
#include "unit.h"

FUNCTION(knob_callee, "ret");

/* A limit is scaled and spilled, and then compared with a parameter. */
LABEL(knob_load);
LABEL(knob_test);
FUNCTION(knob_spilled, "mov (%rsi), %rcx; mov %rdi, %rbx; knob_load: mov 8(%rcx), %rax\n"
		       "shr $12, %rax; mov %rax, 8(%rsp); call knob_callee; cmp 8(%rsp), %rbx\n"
		       "knob_test: ja 1f; nop; 1: ret");

/* The example at the top of guards.c, with a test of a parameter that bypasses the guard. */
LABEL(knob_passed);
LABEL(knob_rejoins);
LABEL(knob_bypass);
LABEL(knob_guard);
LABEL(knob_check);
FUNCTION(knob_guarded, "cmp (%rsi), %edx; knob_passed: jg 3f\n"
		       "cmpl $0, 4(%rsi); knob_rejoins: jne 1f; inc %ecx\n"
		       "1: cmp $7, %edi; knob_bypass: je 2f\n"
		       "cmpl $0, 8(%rsi); knob_guard: je 4f\n"
		       "2: cmpl $0, 12(%rsi); knob_check: jne 4f; mov $-1, %eax; ret\n"
		       "3: mov $-12, %eax; ret; 4: xor %eax, %eax; ret");

/* "return a || b;" and "return a && b;" */
LABEL(knob_either_test);
LABEL(knob_both_test);
FUNCTION(knob_either, "mov $1, %eax; cmpl $0, (%rdi); knob_either_test: jne 1f\n"
		      "mov 4(%rdi), %eax; 1: ret");
FUNCTION(knob_both, "xor %eax, %eax; cmpl $0, (%rdi); knob_both_test: je 1f\n"
		    "mov 4(%rdi), %eax; 1: ret");

#define INDEX(label) lbr_cfg__index(cfg, AT(label))

static void test_slice(struct lbr_text *text)
{
	struct lbr_cfg *cfg = lbr_cfg__get(text, add_code(text, knob_spilled, "spilled"));
	struct lbr_slice slice;

	lbr_slice__of_flags(&slice, cfg, INDEX(knob_test));
	expect(slice.nr == 1 && slice.defs[0] == INDEX(knob_load));
	expect(slice.parameters == 1 << LBR_RDI && !slice.slot_reader);
	expect(lbr_cfg__sole_def(cfg, INDEX(knob_load), LBR_RCX) == 0);
	expect(lbr_cfg__sole_def(cfg, INDEX(knob_test), LBR_RBX) == LBR_NO_INSN);
}

static void test_guards(struct lbr_text *text)
{
	struct lbr_cfg *cfg = lbr_cfg__get(text, add_code(text, knob_guarded, "guarded"));
	const struct lbr_site check = { .cfg = cfg, .idx = INDEX(knob_check), .taken = false };
	static struct lbr_check_paths a;

	for (int taken = 0; taken < 2; taken++) {
		expect(!lbr_site__is_guarded_by(&check, text, INDEX(knob_passed), taken));
		expect(!lbr_site__is_guarded_by(&check, text, INDEX(knob_rejoins), taken));
		expect(lbr_site__is_guarded_by(&check, text, INDEX(knob_guard), taken) == !taken);
	}

	a.site = &check;
	lbr_arg_replay__blank(&a.replay, text);
	expect(lbr_check_paths__took(&a, INDEX(knob_passed), false) == LBR_CERTAINLY);
	expect(lbr_check_paths__took(&a, INDEX(knob_guard), true) == LBR_CERTAINLY_NOT);
	expect(lbr_check_paths__took(&a, INDEX(knob_guard), false) == LBR_POSSIBLY);
	a.replay.state.regs[LBR_RDI] = lbr_word__of(5, 0);
	expect(lbr_check_paths__took(&a, INDEX(knob_guard), false) == LBR_CERTAINLY);
	a.replay.state.regs[LBR_RDI] = lbr_word__of(7, 0);
	expect(lbr_check_paths__took(&a, INDEX(knob_guard), false) == LBR_CERTAINLY_NOT);
}

static void test_answers(struct lbr_text *text)
{
	struct lbr_cfg *cfg = lbr_cfg__get(text, add_code(text, knob_either, "either"));

	expect(lbr_helper__needs(text, cfg, false, INDEX(knob_either_test), 0) == LBR_CERTAINLY);
	expect(lbr_helper__needs(text, cfg, false, INDEX(knob_either_test), 1) ==
	       LBR_CERTAINLY_NOT);
	cfg = lbr_cfg__get(text, add_code(text, knob_both, "both"));
	expect(lbr_helper__needs(text, cfg, false, INDEX(knob_both_test), 1) == LBR_POSSIBLY);
	expect(lbr_helper__needs(text, cfg, false, INDEX(knob_both_test), 0) == LBR_CERTAINLY_NOT);
}

static void add_capability(const struct lbr_knob_search *ks, const char *name, int number)
{
	struct lbr_knob *knob = lbr_knob_search__add(ks, LBR_KNOB_CAPABILITY, name);

	if (knob)
		knob->number = number;
}

static const char *listed(struct lbr_knobs *knobs)
{
	static char text[128];
	size_t len = 0;

	lbr_knobs__sort(knobs);
	text[0] = '\0';
	for (const struct lbr_knob *knob = knobs->at; knob < knobs->at + knobs->nr; knob++)
		len += scnprintf(text + len, sizeof(text) - len, "%s%s%s%s ", knob->decides ? "" : "~",
				 knob->name, knob->only_overrides ? "^" : "",
				 knob->is_tentative ? "?" : "");
	return text;
}

static void test_order(void)
{
	static struct lbr_knobs one, other, both;
	struct lbr_knob_search ks = { .knobs = &one, .decides = true };

	one.nr = other.nr = both.nr = 0;
	add_capability(&ks, "ADMIN", CAP_SYS_ADMIN);
	add_capability(&ks, "RESOURCE", CAP_SYS_RESOURCE);
	lbr_knobs__finish_check(&one);
	expect_text(listed(&one), "RESOURCE ADMIN ");
	ks.decides = false;
	lbr_knob_search__add(&ks, LBR_KNOB_RLIMIT, "NPROC");
	lbr_knobs__finish_check(&one);
	expect_text(listed(&one), "NPROC RESOURCE^ ADMIN^ ");

	ks = (struct lbr_knob_search){ .knobs = &other, .decides = true };
	add_capability(&ks, "DAC", CAP_DAC_OVERRIDE);
	add_capability(&ks, "ADMIN", CAP_SYS_ADMIN);
	lbr_knobs__finish_check(&other);
	expect_text(listed(&other), "DAC^ ADMIN ");

	lbr_knobs__add_candidate(&both, &one, true);
	lbr_knobs__add_candidate(&both, &other, false);
	expect_text(listed(&both), "NPROC? ADMIN RESOURCE^? DAC^? ");
}

static const char *spelled(const char *owner, u64 mask)
{
	static char text[64];

	lbr_mask__spell(owner, "i_flags", mask, text, sizeof(text));
	return text;
}

static void test_masks(void)
{
	expect_text(spelled("inode", 0x8), "S_IMMUTABLE");
	expect_text(spelled("inode", 0x10c), "(S_APPEND | S_IMMUTABLE | S_SWAPFILE)");
	expect_text(spelled("inode", 0x80000008), "0x80000008");
	expect_text(spelled("inode", 0), "0");
	expect_text(spelled("ext4_inode_info", 0x8), "0x8");
}

void lbr_unit__knobs(void)
{
	struct lbr_text text = {};

	add_code(&text, knob_callee, "callee");
	test_slice(&text);
	test_guards(&text);
	test_answers(&text);
	lbr_text__exit(&text);
	test_order();
	test_masks();
}
