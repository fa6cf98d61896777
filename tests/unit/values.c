// SPDX-License-Identifier: GPL-2.0
/* The replay of arguments over assembled functions, and the parsing of a check's source. */
#include "lbrsnap/util/explain/values/arg_replay.h"
#include "assemble.h"
#include "unit.h"

#define USER_ADDRESS 0x7000

/* Each ends in a "nop" and a return, and the state is taken at that "nop". */
FUNCTION(value_sums, "lea 3(%rdi,%rdi,2), %eax; shl $2, %eax; movsbl %sil, %edx; cmp $9, %edi\n"
		     "sbb %ecx, %ecx; nop; ret");
FUNCTION(value_paths, "mov $1, %eax; mov $2, %edx; test %r11, %r11; je 1f; mov $3, %edx\n"
		     "1: mov $4, %ecx; cmp $5, %edi; je 2f; mov $6, %ecx; 2: nop; ret");
FUNCTION(value_loop, "mov %edi, %eax; 1: inc %eax; test %r11, %r11; jne 1b; nop; ret");
FUNCTION(value_copier, "ret");
FUNCTION(value_reader, "mov (%rdi), %eax; ret");
FUNCTION(value_writer, "movl $99, 4(%rdi); ret");
FUNCTION(value_unsaved, "ret");

#define COPY_THEN(callee)								\
	"sub $24, %rsp; mov %rdx, %rsi; mov %rsp, %rdi; mov $8, %edx; call value_copier\n" \
	"mov %rsp, %rdi; call " callee "; mov (%rsp), %eax; mov 4(%rsp), %edx; nop; ret"

FUNCTION(value_read, COPY_THEN("value_reader"));
FUNCTION(value_written, COPY_THEN("value_writer"));
FUNCTION(value_unseen, COPY_THEN("value_unsaved"));
FUNCTION(value_escaped, "sub $8, %rsp; mov %rsp, (%r11); mov %edi, (%rsp); movl $0, (%r10)\n"
			"mov (%rsp), %eax; nop; ret");

/* The function is called with 5, 0x80 and the address of the numbers 11 and 22. */
static bool run_to_nop(u64 start, u64 end, struct lbr_known *m)
{
	struct lbr_arg_replay replay;
	const u32 memory[] = { 11, 22 };
	struct strbuf saved = STRBUF_INIT;
	struct lbr_snapshot snap = {};
	struct lbr_text text = {};
	struct lbr_cfg *cfg;
	bool reached;

	add_code(&text, value_copier, "_copy_from_user");
	add_code(&text, value_reader, "reader");
	add_code(&text, value_writer, "writer");
	add_name(&text, value_unsaved, "unsaved");
	cfg = lbr_cfg__get(&text, add_function(&text, "f", start, end, true));
	lbr_saved__add(&saved, LBR_PIECE_MEMORY, USER_ADDRESS, memory, sizeof(memory));
	snap.saved = saved.buf;
	snap.saved_size = saved.len;

	lbr_arg_replay__blank(&replay, &text);
	replay.run.world.snap = &snap;
	replay.run.world.memory = LBR_PIECE_MEMORY;
	replay.run.world.memory_marks = LBR_MARK_MEMORY;
	replay.state.regs[LBR_RDI] = lbr_word__of(5, 0);
	replay.state.regs[LBR_RSI] = lbr_word__of(0x80, 0);
	replay.state.regs[LBR_RDX] = lbr_word__of(USER_ADDRESS, 0);
	reached = cfg && lbr_arg_replay__run_to(&replay, cfg, lbr_cfg__index(cfg, end - 2), m);
	strbuf_release(&saved);
	lbr_text__exit(&text);
	return reached;
}

#define run(label, m)	expect(run_to_nop(AT(label), AT(label##_end), m))

static bool holds(const struct lbr_known *m, enum lbr_reg reg, u32 number)
{
	return lbr_word__has(m->regs[reg], sizeof(u64)) && m->regs[reg].num == number;
}

static bool is_unknown(const struct lbr_known *m, enum lbr_reg reg)
{
	return !lbr_word__has(m->regs[reg], sizeof(u32));
}

static void test_replay(void)
{
	static struct lbr_known m;

	run(value_sums, &m);
	expect(holds(&m, LBR_RAX, 72) && holds(&m, LBR_RDX, -128) && holds(&m, LBR_RCX, -1));
	run(value_paths, &m);
	expect(holds(&m, LBR_RAX, 1) && is_unknown(&m, LBR_RDX) && holds(&m, LBR_RCX, 4));
	run(value_loop, &m);
	expect(is_unknown(&m, LBR_RAX) && holds(&m, LBR_RDI, 5));

	run(value_read, &m);
	expect(holds(&m, LBR_RAX, 11) && holds(&m, LBR_RDX, 22));
	expect(m.regs[LBR_RAX].marks == LBR_MARK_MEMORY);
	run(value_written, &m);
	expect(holds(&m, LBR_RAX, 11) && holds(&m, LBR_RDX, 99));
	run(value_unseen, &m);
	expect(is_unknown(&m, LBR_RAX) && is_unknown(&m, LBR_RDX));
	run(value_escaped, &m);
	expect(is_unknown(&m, LBR_RAX));
}

static void test_variables(void)
{
	const char *text = "a->b.c > f(d)->e + sizeof(*g) && h[i] & 0x1f;", *at = text;
	char found[64] = "";
	size_t len = 0;

	while ((at = lbr_text__next_variable(text, at + len, &len)))
		scnprintf(found + strlen(found), sizeof(found) - strlen(found), "%.*s ", (int)len,
			  at);
	expect_text(found, "a->b.c d i ");
}

static const char *argument(const char *text, int index)
{
	static char found[64];
	size_t len = 0;

	text = lbr_text__argument(text, "may", index, &len);
	if (text)
		scnprintf(found, sizeof(found), "%.*s", (int)len, text);
	return text ? found : NULL;
}

static void test_calls_and_members(void)
{
	const char *call = "if (dismay(x) || !may(net_of(a, b)->user_ns, CAP_X))";

	expect_text(argument(call, 0), "net_of(a, b)->user_ns");
	expect_text(argument(call, 1), "CAP_X");
	expect_text(argument(call, 2), NULL);
	expect_text(argument("may(a, X) || may(b, X)", 0), NULL);
	expect_text(argument("maybe(a) + may", 0), NULL);
	expect_text(argument("may(f(a", 0), NULL);

	expect(lbr_text__has_member("port < READ_ONCE(net->ipv4.least)", "least"));
	expect(!lbr_text__has_member("least < ns->least_of + ns->at_least", "least"));
	expect(!lbr_text__has_member("a.b", ""));
}

static void test_damaged_pieces(void)
{
	const u64 pieces[] = { USER_ADDRESS, LBR_PIECE_MEMORY | 9ULL << 32, 7 };
	const struct lbr_snapshot snap = { .saved = pieces, .saved_size = sizeof(pieces) };

	expect(!lbr_saved__find(&snap, LBR_PIECE_MEMORY));
}

void lbr_unit__values(void)
{
	test_replay();
	test_variables();
	test_calls_and_members();
	test_damaged_pieces();
}
