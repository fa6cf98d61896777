/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The emulator that computes the values at a check. It starts from the arguments and memory that
 * were saved with a snapshot, and tracks which bytes of each register and of a whole stack are
 * known, so it can follow numbers through structs. (emulator.h is the other emulator, which
 * follows where an error code came from.)
 */
#ifndef __LBRSNAP_KNOWN_BYTES_H
#define __LBRSNAP_KNOWN_BYTES_H

#include <stddef.h>
#include <linux/bitmap.h>
#include "alu.h"
#include "lbrsnap/util/saved.h"

/* The emulated stack has a made-up address, where no kernel maps anything. */
#define LBR_STACK_END		0xffffe90000004000ULL
#define LBR_STACK_WORDS		512
#define LBR_STACK_START		(LBR_STACK_END - LBR_STACK_WORDS * sizeof(u64))
#define LBR_MAX_NAMES		255
#define LBR_MAX_FRAMES		32
#define LBR_ALL_BYTES		0xff

/* Taint bits, which say what a value was computed from. */
enum lbr_mark {
	LBR_MARK_STACK	= 1 << 0,	/* the made-up address of the stack: never show it */
	LBR_MARK_MEMORY	= 1 << 1,	/* memory that was read as the call returned */
	LBR_MARK_STALE	= 1 << 2,	/* such memory, if the call may have changed it */
};

struct lbr_word {
	u64	num;		/* 0 in the bytes that are not known */
	u8	known;		/* a bit for each byte */
	u8	marks;
	u8	name;		/* index in the world's names of what it copies, or 0 */
};

/*
 * A symbolic name for a value, known or not: a register at the start of the replay, or a load
 * through another name. So attr->size is a load at some offset from the name of %rdi.
 */
struct lbr_name {
	u64	offset;
	u8	reg;		/* or LBR_NO_REG for a load */
	u8	base;		/* a name; or 0, and then @offset is an address */
	u8	size;
};

/*
 * A replay copies and merges thousands of these, and most of the stack is never used. So only the
 * words in use are stored: copy a state with lbr_known__assign().
 */
struct lbr_known {
	struct lbr_word	regs[LBR_NR_REGS];
	struct lbr_flags flags;
	u8		flags_marks;
	u8		nr_pushed;	/* recent pushes, which may be stack arguments */
	u32		nr_words;	/* in use; the rest of @stack is undefined */
	/* These are by word. One that is not @filled is unknown, and has no entry in @stack. */
	DECLARE_BITMAP(filled, LBR_STACK_WORDS);
	DECLARE_BITMAP(pointers, LBR_STACK_WORDS);	/* it has LBR_MARK_STACK */
	DECLARE_BITMAP(exposed, LBR_STACK_WORDS);	/* its address has escaped */
	struct lbr_word	stack[LBR_STACK_WORDS];	/* from the highest address down */
};

/* What all the states of one replay share. */
struct lbr_world {
	const struct lbr_snapshot *snap;	/* has the saved memory; or NULL */
	enum lbr_piece_kind	memory;
	u8			memory_marks;
	/* Gives the value of a global variable, if that is known. It may be NULL. */
	bool			(*read_global)(const void *globals, u64 addr, u64 *num);
	const void		*globals;
	struct lbr_name		names[LBR_MAX_NAMES + 1];
	int			nr_names;
	/* Where the return address of each call under way is, outermost first. */
	u64			frames[LBR_MAX_FRAMES];
	int			nr_frames;
};

/* In known_memory.c */
u8 lbr_world__name(struct lbr_world *w, struct lbr_name name);
struct lbr_word lbr_known__load(const struct lbr_known *m, struct lbr_world *w,
				struct lbr_word base, u64 offset, u8 size);
void lbr_known__store(struct lbr_known *m, const struct lbr_world *w, struct lbr_word addr,
		      struct lbr_word value, u8 size);
void lbr_known__expose(struct lbr_known *m, const struct lbr_world *w, struct lbr_word pointer);
void lbr_known__clobber(struct lbr_known *m);
bool lbr_known__copy(struct lbr_known *m, struct lbr_world *w, struct lbr_word to,
		     struct lbr_word from, struct lbr_word size);
void lbr_known__fill(struct lbr_known *m, struct lbr_world *w, struct lbr_word to,
		     struct lbr_word byte, struct lbr_word size);
void lbr_known__take_stack(struct lbr_known *m, const struct lbr_known *callee);
bool lbr_known__merge(struct lbr_known *m, const struct lbr_known *other);

/* In known_bytes.c */
void lbr_known__init(struct lbr_known *m);
struct lbr_word lbr_known__operand(const struct lbr_known *m, struct lbr_world *w,
				   struct lbr_machine_insn insn, const struct lbr_operand *operand);
void lbr_known__push(struct lbr_known *m, const struct lbr_world *w, struct lbr_word value);
void lbr_known__step(struct lbr_known *m, struct lbr_world *w, struct lbr_machine_insn insn);

static inline void lbr_known__assign(struct lbr_known *m, const struct lbr_known *other)
{
	memcpy(m, other, offsetof(struct lbr_known, stack) + other->nr_words * sizeof(m->stack[0]));
}

/* The mask for the low @size bytes in the @known of a struct lbr_word. */
static inline u8 lbr_bytes(u8 size)
{
	return size >= sizeof(u64) ? LBR_ALL_BYTES : (1 << size) - 1;
}

/* Are the low @size bytes known? */
static inline bool lbr_word__has(struct lbr_word word, u8 size)
{
	return (word.known & lbr_bytes(size)) == lbr_bytes(size);
}

static inline struct lbr_word lbr_word__of(u64 num, u8 marks)
{
	return (struct lbr_word){ .num = num, .known = LBR_ALL_BYTES, .marks = marks };
}

/* An unknown value. Of @marks it keeps only that it may point into the stack. */
static inline struct lbr_word lbr_word__unknown(u8 marks)
{
	return (struct lbr_word){ .marks = marks & LBR_MARK_STACK };
}

static inline struct lbr_word lbr_word__add(struct lbr_word word, u64 offset)
{
	if (!offset)
		return word;
	if (!lbr_word__has(word, sizeof(u64)))
		return lbr_word__unknown(word.marks);
	return lbr_word__of(word.num + offset, word.marks);
}

#endif /* __LBRSNAP_KNOWN_BYTES_H */
