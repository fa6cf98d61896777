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

/* Loops over the stack words @i whose @bits are set, in element @n of a bitmap. */
#define for_each_word(i, n, bits)							\
	for (unsigned long left = (bits), i;						\
	     left && (i = (n) * BITS_PER_LONG + __builtin_ctzl(left), true); left &= left - 1)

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

/* The number of words from the one that holds @addr up to the end of the stack. */
static u32 words_from(u64 addr)
{
	return DIV_ROUND_UP(LBR_STACK_END - addr, WORD);
}

static struct lbr_word stack_word(const struct lbr_known *m, u32 i)
{
	if (test_bit(i, m->filled))
		return m->stack[i];
	return lbr_word__unknown(test_bit(i, m->pointers) ? LBR_MARK_STACK : 0);
}

static void set_stack_word(struct lbr_known *m, u32 i, struct lbr_word word)
{
	if (word.marks & LBR_MARK_STACK)
		__set_bit(i, m->pointers);
	else
		__clear_bit(i, m->pointers);
	if (!word.known && !(word.marks & ~LBR_MARK_STACK) && !word.name) {
		__clear_bit(i, m->filled);
		return;
	}
	__set_bit(i, m->filled);
	m->stack[i] = word;
	m->nr_words = max(m->nr_words, i + 1);
}

/* The bytes may lie in two words. */
static struct lbr_word load_stack(const struct lbr_known *m, u64 addr, u8 size)
{
	struct lbr_word value = {};

	if (size == WORD && !(addr % WORD))
		return stack_word(m, words_from(addr) - 1);
	for (u8 done = 0, part; done < size; done += part) {
		struct lbr_word slot = stack_word(m, words_from(addr + done) - 1);
		u8 byte = (addr + done) % WORD;

		part = min_t(u8, size - done, WORD - byte);
		if (!done && !byte)
			value.name = slot.name;
		value.num |= lbr_low_bytes(slot.num >> byte * 8, part) << done * 8;
		value.known |= (slot.known >> byte & lbr_bytes(part)) << done;
		value.marks |= slot.marks;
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

/* Forget every exposed word of the stack. A pointer may still be one into the stack. */
void lbr_known__clobber(struct lbr_known *m)
{
	for (u32 n = 0; n < ARRAY_SIZE(m->filled); n++)
		m->filled[n] &= ~m->exposed[n];
}

/* The bits of element @n of a bitmap that stand for the first @nr words. */
static unsigned long first_words(u32 n, u32 nr)
{
	if (n == nr / BITS_PER_LONG)
		return (1UL << nr % BITS_PER_LONG) - 1;
	return n < nr / BITS_PER_LONG ? ~0UL : 0;
}

/* @pointer escapes. If it points into the stack, expose its target and all that this points to. */
void lbr_known__expose(struct lbr_known *m, const struct lbr_world *w, struct lbr_word pointer)
{
	u32 first = 0, end = LBR_STACK_WORDS;

	if (!(pointer.marks & LBR_MARK_STACK))
		return;
	if (is_in_stack(pointer, 1)) {
		for (int i = 0; i < w->nr_frames && w->frames[i] > pointer.num; i++)
			first = words_from(w->frames[i]);
		end = words_from(pointer.num);
	}
	for (u32 n = first / BITS_PER_LONG; n < BITS_TO_LONGS(end); n++) {
		unsigned long more = first_words(n, end) & ~first_words(n, first) & ~m->exposed[n];

		m->exposed[n] |= more;
		for_each_word(i, n, more & m->pointers[n])
			lbr_known__expose(m, w, stack_word(m, i));
	}
}

static void store_stack(struct lbr_known *m, u64 addr, struct lbr_word value, u8 size)
{
	if (size == WORD && !(addr % WORD)) {
		set_stack_word(m, words_from(addr) - 1, value);
		return;
	}
	for (u8 done = 0, part; done < size; done += part) {
		u32 i = words_from(addr + done) - 1;
		struct lbr_word slot = stack_word(m, i);
		u8 byte = (addr + done) % WORD;

		part = min_t(u8, size - done, WORD - byte);
		if (!byte)
			slot.name = done ? 0 : value.name;
		else if (byte < 4)
			slot.name = 0;
		/* No pointer survives a store into it. */
		slot.marks = value.marks | (size == WORD ? 0 : slot.marks & ~LBR_MARK_STACK);
		slot.num &= ~(lbr_low_bytes(~0ULL, part) << byte * 8);
		slot.num |= lbr_low_bytes(value.num >> done * 8, part) << byte * 8;
		slot.known &= ~(lbr_bytes(part) << byte);
		slot.known |= (value.known >> done & lbr_bytes(part)) << byte;
		set_stack_word(m, i, slot);
	}
}

void lbr_known__store(struct lbr_known *m, const struct lbr_world *w, struct lbr_word addr,
		      struct lbr_word value, u8 size)
{
	if (is_in_stack(addr, size) && size <= WORD) {
		store_stack(m, addr.num, value, size);
		if (test_bit(words_from(addr.num) - 1, m->exposed))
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

/* Takes the stack as @callee has left it, less the callee's frame and whether that was exposed. */
void lbr_known__take_stack(struct lbr_known *m, const struct lbr_known *callee)
{
	u64 top = m->regs[LBR_REG_STACK].num;
	u32 nr = top >= LBR_STACK_START && top <= LBR_STACK_END ? words_from(top) : LBR_STACK_WORDS;

	m->nr_words = min(callee->nr_words, nr);
	memcpy(m->stack, callee->stack, m->nr_words * sizeof(m->stack[0]));
	for (u32 n = 0; n < ARRAY_SIZE(m->filled); n++) {
		m->filled[n] = callee->filled[n] & first_words(n, nr);
		m->pointers[n] = callee->pointers[n] & first_words(n, nr);
		m->exposed[n] = callee->exposed[n] & first_words(n, nr);
	}
}

static bool is_same_word(const struct lbr_word *a, const struct lbr_word *b)
{
	return a->num == b->num && a->known == b->known && a->marks == b->marks &&
	       a->name == b->name;
}

static bool merge_word(struct lbr_word *word, const struct lbr_word *other)
{
	struct lbr_word old = *word;

	word->known &= other->known;
	if (!word->known)
		word->num = 0;
	for (size_t i = 0; word->known && i < WORD; i++) {
		if (!(word->known >> i & 1) || (old.num ^ other->num) >> i * 8 & 0xff) {
			word->known &= ~(1 << i);
			word->num &= ~(0xffULL << i * 8);
		}
	}
	word->marks |= other->marks;
	if (word->name != other->name)
		word->name = 0;
	return word->known != old.known || word->marks != old.marks || word->name != old.name;
}

static bool merge_stack(struct lbr_known *m, const struct lbr_known *other)
{
	u32 nr_words = max(m->nr_words, other->nr_words);
	unsigned long new_bits = 0;
	bool changed = false;

	for (u32 n = 0; n < BITS_TO_LONGS(nr_words); n++) {
		const struct lbr_word *ours = &m->stack[n * BITS_PER_LONG];
		const struct lbr_word *theirs = &other->stack[n * BITS_PER_LONG];
		unsigned long differ = m->filled[n] ^ other->filled[n];

		for_each_word(i, 0, m->filled[n] & other->filled[n]) {
			if (!is_same_word(&ours[i], &theirs[i]))
				differ |= 1UL << i;
		}
		for_each_word(i, n, differ) {
			struct lbr_word word = stack_word(m, i), their_word = stack_word(other, i);

			changed |= merge_word(&word, &their_word);
			set_stack_word(m, i, word);
		}
	}
	for (u32 n = 0; n < ARRAY_SIZE(m->filled); n++) {
		new_bits |= other->pointers[n] & ~m->pointers[n];
		new_bits |= other->exposed[n] & ~m->exposed[n];
		m->pointers[n] |= other->pointers[n];
		m->exposed[n] |= other->exposed[n];
	}
	return changed || new_bits;
}

/* Keep what holds in both. True if @m has changed. */
bool lbr_known__merge(struct lbr_known *m, const struct lbr_known *other)
{
	u16 known = m->flags.known & other->flags.known & ~(m->flags.bits ^ other->flags.bits);
	bool changed = known != m->flags.known || (other->flags_marks & ~m->flags_marks);

	m->flags.known = known;
	m->flags_marks |= other->flags_marks;
	m->nr_pushed = max(m->nr_pushed, other->nr_pushed);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (!is_same_word(&m->regs[reg], &other->regs[reg]))
			changed |= merge_word(&m->regs[reg], &other->regs[reg]);
	}
	return merge_stack(m, other) || changed;
}
