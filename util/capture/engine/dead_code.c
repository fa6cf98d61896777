// SPDX-License-Identifier: GPL-2.0
/*
 * Removes from a BPF program the code that its constants turn off. "if (setup.summary)" becomes:
 *
 *	r1 = map_value(fd, 0)
 *	r1 = *(u8 *)(r1 + 0x495)
 *	if w1 == 0 goto +614
 *
 * The verifier would remove the dead side too, and still removes what is missed here. But it copies
 * the whole program for each piece that it takes out, and that was most of the time to load one.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <linux/filter.h>
#include <linux/kernel.h>
#include "lbrsnap/util/array.h"
#include "dead_code.h"

#define LD_IMM64 (BPF_LD | BPF_IMM | BPF_DW)

struct known_reg {
	bool	is_known;
	u64	value;
	/* If not NULL, the register points into this map, and @value is the offset. */
	const struct lbr_frozen_map *map;
};

/* What holds before an instruction, on every path that reaches it. */
struct insn_state {
	struct known_reg regs[MAX_BPF_REG];
	bool	is_reached;
	int	new_index;	/* its own, or if it is removed, that of the next one that stays */
};

struct propagation {
	struct bpf_insn		*insns;
	struct insn_state	*states;
	int			nr;
	const struct lbr_frozen_map *maps;
	size_t			nr_maps;
	LBR_ARRAY(int)		changed;	/* instructions to visit again */
};

enum jump_outcome { MAY_JUMP, ALWAYS_JUMPS, NEVER_JUMPS };

static struct known_reg number(u64 value)
{
	return (struct known_reg){ .is_known = true, .value = value };
}

static bool is_number(const struct known_reg *reg)
{
	return reg->is_known && !reg->map;
}

static bool is_jump(const struct bpf_insn *insn)
{
	return (BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32) &&
	       BPF_OP(insn->code) != BPF_CALL && BPF_OP(insn->code) != BPF_EXIT;
}

/* Does it call a function of the program, or take a callback's address? Both are relative. */
static bool names_function(const struct bpf_insn *insn)
{
	return (insn->code == LD_IMM64 && insn->src_reg == BPF_PSEUDO_FUNC) ||
	       (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == BPF_PSEUDO_CALL);
}

static struct known_reg source_of(const struct bpf_insn *insn, const struct known_reg *regs)
{
	if (BPF_SRC(insn->code) == BPF_X)
		return regs[insn->src_reg];
	return number((s64)insn->imm);
}

static enum jump_outcome outcome_of(const struct bpf_insn *insn, const struct known_reg *regs)
{
	const struct known_reg source = source_of(insn, regs), *dest = &regs[insn->dst_reg];
	u64 difference = dest->value ^ source.value;
	u8 op = BPF_OP(insn->code);

	if (op == BPF_JA)
		return ALWAYS_JUMPS;
	if ((op != BPF_JEQ && op != BPF_JNE) || !is_number(dest) || !is_number(&source))
		return MAY_JUMP;
	if (BPF_CLASS(insn->code) == BPF_JMP32)
		difference = (u32)difference;
	return !difference == (op == BPF_JEQ) ? ALWAYS_JUMPS : NEVER_JUMPS;
}

static struct known_reg compute(const struct bpf_insn *insn, const struct known_reg *regs)
{
	const struct known_reg source = source_of(insn, regs), *dest = &regs[insn->dst_reg];
	bool is_wide = BPF_CLASS(insn->code) == BPF_ALU64;
	bool are_numbers = is_number(dest) && is_number(&source);
	struct known_reg result = {};
	u8 op = BPF_OP(insn->code);

	/* A move with an offset extends the sign. */
	if (op == BPF_MOV && !insn->off && (is_wide || !source.map))
		result = source;
	else if (op == BPF_AND && are_numbers)
		result = number(dest->value & source.value);
	else if (op == BPF_OR && are_numbers)
		result = number(dest->value | source.value);
	if (!is_wide)
		result.value = (u32)result.value;
	return result;
}

static struct known_reg load(const struct bpf_insn *insn, const struct known_reg *base)
{
	static const u8 sizes[] = { [BPF_B] = 1, [BPF_H] = 2, [BPF_W] = 4, [BPF_DW] = 8 };
	u64 offset = base->value + insn->off, size = sizes[BPF_SIZE(insn->code)];
	struct known_reg result = {};

	if (BPF_MODE(insn->code) != BPF_MEM || !base->map || offset >= base->map->size ||
	    size > base->map->size - offset)
		return result;
	memcpy(&result.value, base->map->value + offset, size);
	result.is_known = true;
	return result;
}

static struct known_reg address_in_map(const struct propagation *p, const struct bpf_insn *insn)
{
	for (size_t i = 0; insn->src_reg == BPF_PSEUDO_MAP_VALUE && i < p->nr_maps; i++) {
		if (insn->imm == p->maps[i].fd)
			return (struct known_reg){ true, (u32)insn[1].imm, &p->maps[i] };
	}
	return (struct known_reg){};
}

static void execute(const struct propagation *p, const struct bpf_insn *insn,
		    struct known_reg *regs)
{
	u8 class = BPF_CLASS(insn->code);

	if (class == BPF_ALU || class == BPF_ALU64) {
		regs[insn->dst_reg] = compute(insn, regs);
	} else if (class == BPF_LDX) {
		regs[insn->dst_reg] = load(insn, &regs[insn->src_reg]);
	} else if (insn->code == LD_IMM64) {
		regs[insn->dst_reg] = address_in_map(p, insn);
	} else if (class == BPF_STX && BPF_MODE(insn->code) == BPF_ATOMIC) {
		/* The old value comes back in one of these. */
		regs[insn->src_reg] = (struct known_reg){};
		regs[BPF_REG_0] = (struct known_reg){};
	} else if (insn->code == (BPF_JMP | BPF_CALL)) {
		memset(regs, 0, BPF_REG_6 * sizeof(*regs));
	}
}

/* Instruction @index is reached with @regs. Keep what that has in common with the other paths. */
static int reach(struct propagation *p, int index, const struct known_reg *regs)
{
	struct insn_state *state = &p->states[index];
	bool has_changed = !state->is_reached;

	if (!state->is_reached)
		memcpy(state->regs, regs, sizeof(state->regs));
	for (int i = 0; state->is_reached && i < MAX_BPF_REG; i++) {
		struct known_reg *reg = &state->regs[i];

		if (!reg->is_known ||
		    (regs[i].is_known && regs[i].value == reg->value && regs[i].map == reg->map))
			continue;
		*reg = (struct known_reg){};
		has_changed = true;
	}
	state->is_reached = true;
	return has_changed ? lbr_array__push(&p->changed, index) : 0;
}

static int reach_function(struct propagation *p, int index)
{
	static const struct known_reg unknown[MAX_BPF_REG];

	return reach(p, index, unknown);
}

static int visit(struct propagation *p, int index)
{
	const struct bpf_insn *insn = &p->insns[index];
	enum jump_outcome outcome = NEVER_JUMPS;
	struct known_reg regs[MAX_BPF_REG];
	int err = 0;

	memcpy(regs, p->states[index].regs, sizeof(regs));
	if (is_jump(insn))
		outcome = outcome_of(insn, regs);
	if (outcome != NEVER_JUMPS)
		err = reach(p, index + 1 + insn->off, regs);
	else if (names_function(insn))
		err = reach_function(p, index + 1 + insn->imm);
	if (err || outcome == ALWAYS_JUMPS || insn->code == (BPF_JMP | BPF_EXIT))
		return err;
	execute(p, insn, regs);
	return reach(p, index + (insn->code == LD_IMM64 ? 2 : 1), regs);
}

/* Does instruction @index stay? Those after it have their new indexes, counted from the end. */
static bool stays(struct propagation *p, int index)
{
	const struct insn_state *state = &p->states[index];
	struct bpf_insn *insn = &p->insns[index];
	enum jump_outcome outcome;

	/* The second half of a 64-bit load goes with the first. */
	if (!insn->code)
		return state[-1].is_reached;
	if (!state->is_reached || !is_jump(insn))
		return state->is_reached;
	outcome = outcome_of(insn, state->regs);
	if (outcome != ALWAYS_JUMPS)
		return outcome == MAY_JUMP;
	*insn = BPF_JMP_IMM(BPF_JA, 0, 0, insn->off);
	/* A jump over nothing but dead code is not needed. */
	return insn->off < 0 || state[1].new_index != state[1 + insn->off].new_index;
}

/* Close the gaps, and return the new number of instructions. */
static int compact(struct propagation *p)
{
	struct insn_state *states = p->states;
	int nr = 0;

	for (int i = p->nr - 1; i >= 0; i--)
		states[i].new_index = states[i + 1].new_index - stays(p, i);
	for (int i = 0; i < p->nr; i++) {
		struct bpf_insn insn = p->insns[i];
		int next = states[i + 1].new_index;

		if (states[i].new_index == next)
			continue;
		if (is_jump(&insn))
			insn.off = states[i + 1 + insn.off].new_index - next;
		else if (names_function(&insn))
			insn.imm = states[i + 1 + insn.imm].new_index - next;
		p->insns[nr++] = insn;
	}
	return nr;
}

/*
 * @insns must be a program of the instruction set v3 that the verifier has accepted, with any
 * values in @maps. Returns how many instructions are left, or -ENOMEM.
 */
int lbr_dead_code__remove(struct bpf_insn *insns, size_t nr, const struct lbr_frozen_map *maps,
			  size_t nr_maps)
{
	struct propagation p = {
		.insns = insns, .nr = nr, .maps = maps, .nr_maps = nr_maps,
		.states = calloc(nr + 1, sizeof(*p.states)),
	};
	int err = p.states ? reach_function(&p, 0) : -ENOMEM;

	while (!err && p.changed.nr)
		err = visit(&p, p.changed.at[--p.changed.nr]);
	if (!err)
		err = compact(&p);
	lbr_array__free(&p.changed);
	free(p.states);
	return err;
}
