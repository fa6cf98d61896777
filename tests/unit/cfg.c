// SPDX-License-Identifier: GPL-2.0
/* The control-flow graph: kinds of flow, .cold parts, thunks and jump tables. */
#include <errno.h>
#include "lbrsnap/util/code/jump_tables.h"
#include "lbrsnap/util/code/patterns.h"
#include "assemble.h"
#include "unit.h"

FUNCTION(subject,
	"		.byte 0x0f, 0x1f, 0x44, 0, 0\n"
	"to_cold:	js cold\n"
	"to_tail:	jne other\n"
	"direct:	call other\n"
	"indirect:	call thunk\n"
	"skip:		jmp back\n"
	"dead:		nop\n"
	"back:		jc fatal\n"
	"leave_it:	jmp ret_thunk\n"
	"fatal:		call no_return");
FUNCTION(cold, "jmp back");
FUNCTION(other, "jmp *0(,%rax,8); ud2");
FUNCTION(thunk, "jmp *%rax");
FUNCTION(ret_thunk, "ret");
FUNCTION(no_return, "ud2");
FUNCTION(cut_off, "nop; .byte 0xe8, 0");
/* Three switches. The first two tables lie side by side, and the third cannot be read. */
FUNCTION(switches,
	"		notrack jmp *0x1000(, %rax, 8)\n"
	"one:		mov 0x1018(, %rcx, 8), %rax\n"
	"second_switch:	jmp *%rax\n"
	"two:		ret\n"
	"three:		jmp *0x2000(, %rax, 8)");
FUNCTION(inverts, "cmp $1, %edi; not %eax; jne 1f; 1: ret");
LABEL(one);
LABEL(second_switch);
LABEL(two);
LABEL(three);
LABEL(to_cold);
LABEL(to_tail);
LABEL(direct);
LABEL(indirect);
LABEL(skip);
LABEL(dead);
LABEL(back);
LABEL(leave_it);
LABEL(fatal);

#define INDEX(label)	lbr_cfg__index(cfg, AT(label))
#define INSN(label)	(&cfg->insns[INDEX(label)])

static void test_flows(const struct lbr_cfg *cfg)
{
	const struct lbr_insn *away = &cfg->insns[INSN(to_tail)->jump];

	expect(INSN(subject)->hook && !INSN(direct)->hook);
	expect(INSN(to_cold)->flow == LBR_FLOW_JCC && INSN(to_cold)->jump == INDEX(cold));
	expect(away->flow == LBR_FLOW_TAIL && away->target == AT(other) && !away->len);
	expect(INSN(direct)->flow == LBR_FLOW_CALL && INSN(direct)->target == AT(other));
	expect(INSN(indirect)->flow == LBR_FLOW_CALL && !INSN(indirect)->target);
	expect(INSN(leave_it)->flow == LBR_FLOW_RET && INSN(fatal)->flow == LBR_FLOW_STOP);

	expect(lbr_cfg__next(cfg, INDEX(direct)) == INDEX(indirect));
	expect(lbr_cfg__next(cfg, INDEX(skip)) == LBR_NO_INSN);
	expect(!INSN(dead)->reachable && INSN(back)->reachable && INSN(cold)->reachable);
	expect(lbr_cfg__starts_block(cfg, INDEX(back)));
	expect(!lbr_cfg__starts_block(cfg, INDEX(indirect)));
	expect(lbr_cfg__call_before(cfg, AT(indirect)) == INDEX(direct));
	expect(lbr_cfg__call_before(cfg, AT(direct)) == LBR_NO_INSN);
	expect(lbr_cfg__index(cfg, AT(direct) + 1) == LBR_NO_INSN);
}

static int read_entry(const void *arg __maybe_unused, u64 addr, u64 *entry)
{
	const u8 *const entries[] = { one, two, one, switches_end, three, other, two };
	u64 at = (addr - 0x1000) / sizeof(*entry);

	if (at >= ARRAY_SIZE(entries))
		return -EFAULT;
	*entry = AT(entries[at]);
	return 0;
}

static bool is_within(const void *arg __maybe_unused, const struct lbr_func *func, u64 addr)
{
	return lbr_func__has(func, addr);
}

static void test_jump_tables(struct lbr_text *text)
{
	const struct lbr_table_reader reader = { read_entry, is_within, NULL };
	const u8 *const edges[][2] = {
		{ switches, one }, { switches, two }, { second_switch, three },
	};
	struct lbr_func *func = add_code(text, switches, "switches");
	const struct lbr_cfg *cfg;

	expect(!lbr_func__add_cases(func, &reader));
	cfg = lbr_cfg__get(text, func);
	if (!expect(cfg && cfg->cases.nr == ARRAY_SIZE(edges)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		expect(cfg->cases.at[i].from == INDEX(edges[i][0]) &&
		       cfg->cases.at[i].to == INDEX(edges[i][1]));
	expect(!INSN(second_switch)->is_unread_table && INSN(three)->is_unread_table);
}

/* "not" leaves the flags alone, so a compiler may schedule it between a compare and its jump. */
static void test_compare_before_not(struct lbr_text *text)
{
	struct lbr_cfg *cfg = lbr_cfg__get(text, add_code(text, inverts, "inverts"));

	expect(cfg && lbr_cfg__compare(cfg, 2) == 0);
}

void lbr_unit__cfg(void)
{
	struct lbr_text text = {};
	struct lbr_func *func = add_code(&text, subject, "f");
	const struct lbr_cfg *cfg;

	add_code(&text, cold, "f.cold");
	add_name(&text, thunk, "__x86_indirect_thunk_rax");
	add_name(&text, ret_thunk, "__x86_return_thunk");
	expect(!lbr_cfg__get(&text, add_name(&text, no_return, "__stack_chk_fail")));
	cfg = lbr_cfg__get(&text, add_code(&text, other, "other"));
	expect(cfg && cfg->has_unread_table && cfg->insns[1].flow == LBR_FLOW_STOP);
	cfg = lbr_cfg__get(&text, add_code(&text, cut_off, "cut_off"));
	expect(cfg && cfg->insns[1].flow == LBR_FLOW_STOP);

	expect(lbr_text__owner(&text, AT(cold)) == func);
	cfg = lbr_cfg__get(&text, func);
	if (expect(cfg && cfg->cold))
		test_flows(cfg);
	test_jump_tables(&text);
	test_compare_before_not(&text);

	/* Newer text replaces what it overlaps. */
	add_function(&text, "newer", AT(direct), AT(indirect), false);
	expect(!lbr_text__find(&text, AT(subject)) && text.generation == 1);
	lbr_text__exit(&text);
}
