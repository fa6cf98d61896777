// SPDX-License-Identifier: GPL-2.0
/*
 * Memory for the emulator of known_bytes.h. Only the stack can be written. Other memory is either
 * saved with the snapshot, or unknown.
 *
 * Once an address in the stack escapes to code that is not followed, the frame is "exposed" from
 * that address upwards. Any call that is not followed, and any store through an unknown pointer,
 * may change an exposed word.
 */
#include <linux/kernel.h>
#include "known_bytes.h"

#define WORD sizeof(u64)

/* The index of @name, which is added if it is new. 0 if the table is full. */
u8 lbr_world__name(struct lbr_world *w, struct lbr_name name)
{
	for (int i = 1; i <= w->nr_names; i++) {
		const struct lbr_name *known = &w->names[i];

		if (known->offset == name.offset && known->reg == name.reg &&
		    known->base == name.base && known->size == name.size)
			return i;
	}
	if (w->nr_names == LBR_MAX_NAMES)
		return 0;
	w->names[++w->nr_names] = name;
	return w->nr_names;
}

static bool is_in_stack(struct lbr_word addr, u64 size)
{
	return (addr.marks & LBR_MARK_STACK) && lbr_word__has(addr, WORD) &&
	       addr.num >= LBR_STACK_START && addr.num < LBR_STACK_END &&
	       size <= LBR_STACK_END - addr.num;
}

static size_t slot_of(u64 addr)
{
	return (addr - LBR_STACK_START) / WORD;
}

static struct lbr_word load_stack(const struct lbr_known *m, u64 addr, u8 size)
{
	struct lbr_word value = { .name = addr % WORD ? 0 : m->stack[slot_of(addr)].name };

	for (u8 i = 0; i < size; i++, addr++) {
		const struct lbr_word *slot = &m->stack[slot_of(addr)];

		value.num |= (slot->num >> addr % WORD * 8 & 0xff) << i * 8;
		value.known |= (slot->known >> addr % WORD & 1) << i;
		value.marks |= slot->marks;
	}
	return value;
}

/* Load @size bytes from @base + @offset. The result's higher bytes are unknown. */
struct lbr_word lbr_known__load(const struct lbr_known *m, struct lbr_world *w,
				struct lbr_word base, u64 offset, u8 size)
{
	struct lbr_name name = {
		.offset = offset, .reg = LBR_NO_REG, .base = base.name, .size = size
	};
	struct lbr_word addr = lbr_word__add(base, offset), value = {};

	if (size > WORD)
		return value;
	if (addr.marks & LBR_MARK_STACK)
		return is_in_stack(addr, size) ? load_stack(m, addr.num, size) : value;
	if (lbr_word__has(addr, WORD) && w->snap) {
		value.known = lbr_bytes(lbr_saved__read(w->snap, w->memory, addr.num, &value.num,
							size));
		value.marks = value.known ? w->memory_marks | addr.marks : 0;
	}
	if (!base.name)
		name.offset = addr.num;
	if (base.name || lbr_word__has(addr, WORD))
		value.name = lbr_world__name(w, name);
	return value;
}

/* A pointer that is forgotten may still be one into the stack. */
static void forget(struct lbr_word *slot)
{
	*slot = (struct lbr_word){
		.marks = slot->marks & LBR_MARK_STACK, .is_exposed = slot->is_exposed,
	};
}

/* Forget every exposed word of the stack. */
void lbr_known__clobber(struct lbr_known *m)
{
	for (size_t i = 0; i < LBR_STACK_WORDS; i++) {
		if (m->stack[i].is_exposed)
			forget(&m->stack[i]);
	}
}

/* @pointer escapes. If it points into the stack, expose its target and all that this points to. */
void lbr_known__expose(struct lbr_known *m, const struct lbr_world *w, struct lbr_word pointer)
{
	u64 start = LBR_STACK_START, end = LBR_STACK_END;

	if (!(pointer.marks & LBR_MARK_STACK))
		return;
	if (is_in_stack(pointer, 1)) {
		start = pointer.num;
		for (int i = 0; i < w->nr_frames && w->frames[i] > start; i++)
			end = w->frames[i];
	}
	for (size_t i = slot_of(start); i < slot_of(end); i++) {
		if (m->stack[i].is_exposed)
			continue;
		m->stack[i].is_exposed = true;
		lbr_known__expose(m, w, m->stack[i]);
	}
}

static void store_stack(struct lbr_known *m, u64 addr, struct lbr_word value, u8 size)
{
	for (u8 i = 0; i < size; i++, addr++) {
		struct lbr_word *slot = &m->stack[slot_of(addr)];
		int byte = addr % WORD;

		if (!byte)
			slot->name = i ? 0 : value.name;
		else if (!i && byte < 4)
			slot->name = 0;
		/* No pointer survives a store into it. */
		slot->marks = value.marks | (size == WORD ? 0 : slot->marks & ~LBR_MARK_STACK);
		slot->num = (slot->num & ~(0xffULL << byte * 8)) | (value.num >> i * 8 & 0xff)
									   << byte * 8;
		slot->known = (slot->known & ~(1 << byte)) | (value.known >> i & 1) << byte;
	}
}

void lbr_known__store(struct lbr_known *m, const struct lbr_world *w, struct lbr_word addr,
		      struct lbr_word value, u8 size)
{
	if (is_in_stack(addr, size) && size <= WORD) {
		store_stack(m, addr.num, value, size);
		if (m->stack[slot_of(addr.num)].is_exposed)
			lbr_known__expose(m, w, value);
		return;
	}
	lbr_known__expose(m, w, value);
	lbr_known__expose(m, w, addr);
	if ((addr.marks & LBR_MARK_STACK) || !lbr_word__has(addr, WORD))
		lbr_known__clobber(m);
}

/* An unknown number of unknown bytes is written at @to. */
static void overwrite(struct lbr_known *m, const struct lbr_world *w, struct lbr_word to)
{
	lbr_known__expose(m, w, to);
	lbr_known__clobber(m);
}

/* memcpy(). True if every byte was known, which for user memory shows that it was readable. */
bool lbr_known__copy(struct lbr_known *m, struct lbr_world *w, struct lbr_word to,
		     struct lbr_word from, struct lbr_word size)
{
	bool is_known = true;

	if (!lbr_word__has(size, WORD) || !is_in_stack(to, size.num)) {
		overwrite(m, w, to);
		return false;
	}
	from.name = 0;
	for (u64 done = 0; done < size.num; done += WORD) {
		u8 part = min_t(u64, size.num - done, WORD);
		int nr_names = w->nr_names;
		struct lbr_word value = lbr_known__load(m, w, from, done, part);

		/* A large copy would use up the names. */
		if (value.name > nr_names) {
			w->nr_names = nr_names;
			value.name = 0;
		}
		is_known &= lbr_word__has(value, part);
		lbr_known__store(m, w, lbr_word__add(to, done), value, part);
	}
	return is_known;
}

/* memset(). */
void lbr_known__fill(struct lbr_known *m, struct lbr_world *w, struct lbr_word to,
		     struct lbr_word byte, struct lbr_word size)
{
	if (!lbr_word__has(size, WORD) || !is_in_stack(to, size.num)) {
		overwrite(m, w, to);
		return;
	}
	byte.name = 0;
	for (u64 done = 0; done < size.num; done++)
		store_stack(m, to.num + done, byte, 1);
}

static bool merge_word(struct lbr_word *word, const struct lbr_word *other)
{
	struct lbr_word old = *word;

	word->known &= other->known;
	for (size_t i = 0; word->num && !lbr_word__has(*word, WORD) && i < WORD; i++) {
		if (!(word->known >> i & 1))
			word->num &= ~(0xffULL << i * 8);
	}
	for (size_t i = 0; word->num != other->num && i < WORD; i++) {
		if ((word->num ^ other->num) >> i * 8 & 0xff) {
			word->known &= ~(1 << i);
			word->num &= ~(0xffULL << i * 8);
		}
	}
	word->marks |= other->marks;
	word->is_exposed |= other->is_exposed;
	if (word->name != other->name)
		word->name = 0;
	return word->known != old.known || word->marks != old.marks || word->name != old.name ||
	       word->is_exposed != old.is_exposed;
}

/* Most of the stack is alike in two states, so it is compared this many words at a time. */
#define MERGE_STRIDE 16

/* Keep what holds in both. True if @m has changed. */
bool lbr_known__merge(struct lbr_known *m, const struct lbr_known *other)
{
	u16 known = m->flags.known & other->flags.known & ~(m->flags.bits ^ other->flags.bits);
	bool changed = known != m->flags.known || (other->flags_marks & ~m->flags_marks);

	m->flags.known = known;
	m->flags_marks |= other->flags_marks;
	m->nr_pushed = max(m->nr_pushed, other->nr_pushed);
	for (int reg = 0; reg < LBR_NR_REGS; reg++)
		changed |= merge_word(&m->regs[reg], &other->regs[reg]);
	for (size_t i = 0; i < LBR_STACK_WORDS; i += MERGE_STRIDE) {
		/* A difference in padding only costs the word-by-word merge. */
		/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
		if (!memcmp(&m->stack[i], &other->stack[i], MERGE_STRIDE * sizeof(m->stack[0])))
			continue;
		for (size_t n = i; n < i + MERGE_STRIDE; n++)
			changed |= merge_word(&m->stack[n], &other->stack[n]);
	}
	return changed;
}
