// SPDX-License-Identifier: GPL-2.0
/* Code that constants turn off is removed from a BPF program, and all that may run is kept. */
#include <string.h>
#include <linux/filter.h>
#include "lbrsnap/util/capture/engine/dead_code.h"
#include "unit.h"

#define FROZEN		7
#define WRITABLE	8

#define MAP_VALUE(reg, fd)	BPF_LD_IMM64_RAW_FULL(reg, BPF_PSEUDO_MAP_VALUE, 0, 0, fd, 0)
#define CALLBACK(reg, offset)	BPF_LD_IMM64_RAW_FULL(reg, BPF_PSEUDO_FUNC, 0, 0, offset, 0)
#define LOAD(reg, fd, offset)	MAP_VALUE(reg, fd), BPF_LDX_MEM(BPF_B, reg, reg, offset)
#define CALL			BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ktime_get_ns)
#define RETURN(value)		BPF_MOV64_IMM(BPF_REG_0, value), BPF_EXIT_INSN()

static const u8 constants[] = { 0, 1 };

static bool becomes(const struct bpf_insn *before, size_t size, const struct bpf_insn *after,
		    size_t new_size)
{
	const struct lbr_frozen_map map = { FROZEN, constants, sizeof(constants) };
	struct bpf_insn insns[32];
	int nr;

	memcpy(insns, before, size);
	nr = lbr_dead_code__remove(insns, size / sizeof(*insns), &map, 1);
	return nr * sizeof(*insns) == new_size && !memcmp(insns, after, new_size);
}

#define BECOMES(before, after)	becomes(before, sizeof(before), after, sizeof(after))
#define STAYS(program)		BECOMES(program, program)

static void test_removed(void)
{
	const struct bpf_insn taken[] = {
		LOAD(1, FROZEN, 0), BPF_JMP_IMM(BPF_JEQ, 1, 0, 2), RETURN(1), RETURN(2),
	}, after_taken[] = {
		LOAD(1, FROZEN, 0), RETURN(2),
	};
	/* The jump around the test, and the callback's address, must follow. */
	const struct bpf_insn around[] = {
		CALLBACK(2, 13), BPF_JMP_IMM(BPF_JEQ, 3, 0, 5),
		LOAD(1, FROZEN, 1), BPF_JMP_IMM(BPF_JEQ, 1, 0, 3), CALL, RETURN(1),
		CALLBACK(2, 4), BPF_EXIT_INSN(), BPF_EXIT_INSN(), RETURN(3), RETURN(4),
	}, after_around[] = {
		CALLBACK(2, 8), BPF_JMP_IMM(BPF_JEQ, 3, 0, 4),
		LOAD(1, FROZEN, 1), CALL, RETURN(1), RETURN(3),
	};

	expect(BECOMES(taken, after_taken));
	expect(BECOMES(around, after_around));
}

static void test_kept(void)
{
	const struct bpf_insn variable[] = {
		LOAD(1, WRITABLE, 0), BPF_JMP_IMM(BPF_JEQ, 1, 0, 1), CALL, RETURN(0),
	}, past_the_end[] = {
		LOAD(1, FROZEN, 2), BPF_JMP_IMM(BPF_JEQ, 1, 0, 1), CALL, RETURN(0),
	}, clobbered[] = {
		LOAD(0, FROZEN, 0), CALL, BPF_JMP_IMM(BPF_JEQ, 0, 0, 1), CALL, RETURN(0),
	}, exchanged[] = {
		LOAD(1, FROZEN, 0), BPF_ATOMIC_OP(BPF_DW, BPF_XCHG, 10, 1, -8),
		BPF_JMP_IMM(BPF_JEQ, 1, 0, 1), CALL, RETURN(0),
	}, either[] = {
		LOAD(1, FROZEN, 0), BPF_JMP_IMM(BPF_JEQ, 2, 0, 3), LOAD(1, FROZEN, 1),
		BPF_JMP_IMM(BPF_JEQ, 1, 0, 1), CALL, RETURN(0),
	}, loop[] = {
		BPF_MOV64_IMM(6, 0), BPF_JMP_IMM(BPF_JEQ, 6, 3, 2), BPF_ALU64_IMM(BPF_ADD, 6, 1),
		BPF_JMP_IMM(BPF_JA, 0, 0, -3), RETURN(0),
	};

	expect(STAYS(variable));
	expect(STAYS(past_the_end));
	expect(STAYS(clobbered));
	expect(STAYS(exchanged));
	expect(STAYS(either));
	expect(STAYS(loop));
}

/* A 32-bit move clears the upper half, which only a 64-bit test sees. */
static void test_widths(void)
{
	const struct bpf_insn wide[] = {
		BPF_MOV32_IMM(1, -1), BPF_JMP_IMM(BPF_JEQ, 1, -1, 2), RETURN(1), RETURN(2),
	}, after_wide[] = {
		BPF_MOV32_IMM(1, -1), RETURN(1),
	}, narrow[] = {
		BPF_MOV32_IMM(1, -1), BPF_JMP32_IMM(BPF_JEQ, 1, -1, 2), RETURN(1), RETURN(2),
	}, after_narrow[] = {
		BPF_MOV32_IMM(1, -1), RETURN(2),
	};

	expect(BECOMES(wide, after_wide));
	expect(BECOMES(narrow, after_narrow));
}

void lbr_unit__dead_code(void)
{
	test_removed();
	test_kept();
	test_widths();
}
