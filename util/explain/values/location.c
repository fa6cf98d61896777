// SPDX-License-Identifier: GPL-2.0
/*
 * Evaluates DWARF's location expressions on a machine that is partly known.
 * libdw only parses them, and perf's probe finder takes a single operation.
 */
#include <dwarf.h>
#include <linux/kernel.h>
#include "variable.h"

#define MAX_TERMS	8
#define WORD		sizeof(u64)

struct evaluation {
	const struct lbr_eval_ctx *at;
	Dwarf_Attribute		*attr;
	struct lbr_term		terms[MAX_TERMS];
	int			nr;
	bool			is_value;	/* the result is a value, and not an address */
};

/* The inline frames at the instruction, outermost first. */
const struct lbr_inlines *lbr_eval_ctx__inlines(const struct lbr_eval_ctx *at)
{
	return lbr_lines__at(at->lines, at->func, at->addr);
}

static bool push(struct evaluation *e, struct lbr_word word, u64 offset)
{
	if (e->nr == MAX_TERMS)
		return false;
	e->terms[e->nr++] = (struct lbr_term){ word, offset };
	return true;
}

static bool push_number(struct evaluation *e, u64 number)
{
	return push(e, lbr_word__of(number, 0), 0);
}

static bool push_register(struct evaluation *e, const struct lbr_word *regs, u64 number, u64 offset)
{
	enum lbr_reg reg = lbr_x86__dwarf_reg(number);

	return reg != LBR_NO_REG && push(e, regs[reg], offset);
}

/* DW_OP_fbreg. As the frame base, gcc gives DW_OP_call_frame_cfa, and clang a register. */
static bool push_frame(struct evaluation *e, u64 offset)
{
	Dwarf_Die function = lbr_eval_ctx__inlines(e->at)->at[0].die;
	const struct lbr_word *regs = e->at->state->regs;
	Dwarf_Attribute attr;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(&function, DW_AT_frame_base, &attr) ||
	    dwarf_getlocation(&attr, &ops, &nr) || nr != 1)
		return false;
	if (ops->atom == DW_OP_call_frame_cfa)
		return e->at->frame_size &&
		       push(e, regs[LBR_REG_STACK], e->at->frame_size + offset);
	return ops->atom >= DW_OP_reg0 && push_register(e, regs, ops->atom - DW_OP_reg0, offset);
}

static bool push_entry_value(struct evaluation *e, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_getlocation_attr(e->attr, op, &inner) || dwarf_getlocation(&inner, &ops, &nr) ||
	    nr != 1 || ops->atom < DW_OP_reg0)
		return false;
	return push_register(e, e->at->entry_regs, ops->atom - DW_OP_reg0, 0);
}

static bool push_global(struct evaluation *e, u64 addr)
{
	const struct lbr_debuginfo *di = lbr_eval_ctx__inlines(e->at)->debuginfo;

	/* A recording does not say where a module's data is. */
	return !e->at->func->module &&
	       push_number(e, addr + di->bias - di->text + e->at->lines->recording->meta.text);
}

static bool calculate(u8 atom, u64 a, u64 b, u64 *result)
{
	switch (atom) {
	case DW_OP_plus:
		*result = a + b;
		return true;
	case DW_OP_minus:
		*result = a - b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_xor:
		*result = a ^ b;
		return true;
	case DW_OP_shl:
		*result = a << b % 64;
		return b < 64;
	case DW_OP_shr:
		*result = a >> b % 64;
		return b < 64;
	case DW_OP_shra:
		*result = (s64)a >> b % 64;
		return b < 64;
	default:
		return false;
	}
}

static bool run_binary(struct evaluation *e, u8 atom)
{
	struct lbr_word a, b;
	u64 result;

	if (e->nr < 2)
		return false;
	e->nr -= 2;
	a = lbr_word__add(e->terms[e->nr].word, e->terms[e->nr].offset);
	b = lbr_word__add(e->terms[e->nr + 1].word, e->terms[e->nr + 1].offset);
	return lbr_word__has(a, WORD) && lbr_word__has(b, WORD) &&
	       calculate(atom, a.num, b.num, &result) &&
	       push(e, lbr_word__of(result, a.marks | b.marks), 0);
}

static bool dereference(struct evaluation *e, u8 size)
{
	struct lbr_term top;
	struct lbr_word word;

	if (!e->nr || size > WORD)
		return false;
	top = e->terms[--e->nr];
	word = lbr_known__load(e->at->state, e->at->world, top.word, top.offset, size);
	word.known |= ~lbr_bytes(size);
	return push(e, word, 0);
}

/* False for any operation that is not understood, so that no value is made up. */
static bool run_op(struct evaluation *e, const Dwarf_Op *op)
{
	const struct lbr_word *regs = e->at->state->regs;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_number(e, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_number(e, op->number);
	case DW_OP_addr:
		return push_global(e, op->number);
	case DW_OP_reg0 ... DW_OP_reg31:
		e->is_value = true;
		return push_register(e, regs, op->atom - DW_OP_reg0, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(e, regs, op->atom - DW_OP_breg0, op->number);
	case DW_OP_fbreg:
		return push_frame(e, op->number);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(e, op);
	case DW_OP_plus_uconst:
		if (e->nr)
			e->terms[e->nr - 1].offset += op->number;
		return e->nr;
	case DW_OP_deref:
		return dereference(e, WORD);
	case DW_OP_deref_size:
		return dereference(e, op->number);
	case DW_OP_stack_value:
		e->is_value = true;
		return true;
	default:
		return run_binary(e, op->atom);
	}
}

/* With DW_OP_piece, narrows @ops to the piece that holds the @size bytes at *@offset. */
static bool choose_piece(Dwarf_Op **ops, size_t *nr, u64 *offset, u8 size)
{
	size_t first = 0;

	for (size_t i = 0; i < *nr; i++) {
		const Dwarf_Op *op = &(*ops)[i];

		if (op->atom != DW_OP_piece)
			continue;
		if (*offset < op->number) {
			*ops += first;
			*nr = i - first;
			return *offset + size <= op->number;
		}
		*offset -= op->number;
		first = i + 1;
	}
	return !first;
}

static bool locate_constant(Dwarf_Attribute *attr, u64 offset, struct lbr_location *location)
{
	Dwarf_Word number;

	if (offset || dwarf_formudata(attr, &number))
		return false;
	*location = (struct lbr_location){ .term.word = lbr_word__of(number, 0) };
	return true;
}

/* Where the @size bytes at @offset in a variable are. */
bool lbr_eval_ctx__locate(const struct lbr_eval_ctx *at, Dwarf_Die *variable, u64 offset, u8 size,
			  struct lbr_location *location)
{
	Dwarf_Attribute attr;
	struct evaluation e = { .at = at, .attr = &attr };
	struct lbr_word *word = &location->term.word;
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_attr(variable, DW_AT_const_value, &attr))
		return locate_constant(&attr, offset, location);
	if (!dwarf_attr(variable, DW_AT_location, &attr) ||
	    dwarf_getlocation_addr(&attr, lbr_eval_ctx__inlines(at)->pc, &ops, &nr, 1) != 1 ||
	    !choose_piece(&ops, &nr, &offset, size))
		return false;
	for (size_t i = 0; i < nr; i++) {
		if (!run_op(&e, &ops[i]))
			return false;
	}
	if (!e.nr)
		return false;
	*location = (struct lbr_location){ e.terms[e.nr - 1], !e.is_value };
	if (location->in_memory) {
		location->term.offset += offset;
	} else if (offset) {
		if (offset + size > WORD || location->term.offset)
			return false;
		*word = (struct lbr_word){
			.num = word->num >> 8 * offset, .known = word->known >> offset,
			.marks = word->marks,
		};
	}
	return true;
}
