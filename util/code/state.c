// SPDX-License-Identifier: GPL-2.0
/* Compares and merges states of the emulator, for walks over all the paths of a function. */
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/emulator.h"

#define NR_VALUES (LBR_NR_REGS + LBR_NR_SLOTS)

/* Value number @i, counting the registers and then the slots. NULL for a free slot. */
struct lbr_value *lbr_emu__value_at(const struct lbr_emu *m, int i)
{
	if (i < LBR_NR_REGS)
		return (struct lbr_value *)&m->regs[i];
	i -= LBR_NR_REGS;
	return m->slots[i].size ? (struct lbr_value *)&m->slots[i].value : NULL;
}

/* Does any register or slot hold a value with this @def? */
bool lbr_emu__holds(const struct lbr_emu *m, s32 def)
{
	for (int i = 0; i < NR_VALUES; i++) {
		if (lbr_emu__value_at(m, i) && lbr_emu__value_at(m, i)->def == def)
			return true;
	}
	return false;
}

/* Forget every constant but @num. */
void lbr_emu__keep_only(struct lbr_emu *m, u32 num)
{
	for (int i = 0; i < NR_VALUES; i++) {
		struct lbr_value *value = lbr_emu__value_at(m, i);

		if (value && value->known && !lbr_value__is(value, num, min_t(u8, value->known, 4)))
			*value = lbr_value__unknown(value->def);
	}
	m->flags.known = 0;
}

static bool belongs_in_key(const struct lbr_value *value, s32 def)
{
	return value->known || value->def == def;
}

static void add_value(struct lbr_key *key, s64 where, const struct lbr_value *value, s32 def)
{
	lbr_key__add(key, (u64)where << 2 | (value->def == def) << 1 | !!value->known);
	if (value->known)
		lbr_key__add(key, value->num);
}

static int compare_slots(const void *a, const void *b)
{
	const struct lbr_slot *x = *(const void **)a, *y = *(const void **)b;

	return lbr_compare(x->offset, y->offset);
}

/*
 * Build a key that is equal for two states if a walk may treat them as one. It has the instruction
 * @idx, the known flags and constants, and the registers and slots that hold the value with @def.
 */
void lbr_emu__make_key(const struct lbr_emu *m, u32 idx, s32 def, struct lbr_key *key)
{
	const struct lbr_slot *slots[LBR_NR_SLOTS];
	int nr_slots = 0;

	for (const struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		if (slot->size && belongs_in_key(&slot->value, def))
			slots[nr_slots++] = slot;
	}
	qsort(slots, nr_slots, sizeof(*slots), compare_slots);

	lbr_key__reset(key);
	lbr_key__add(key, (u64)idx << 32 | (u32)m->flags.known << 16 |
			  (m->flags.bits & m->flags.known));
	lbr_key__add(key, nr_slots);
	for (int i = 0; i < nr_slots; i++)
		add_value(key, slots[i]->offset, &slots[i]->value, def);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		if (belongs_in_key(&m->regs[reg], def))
			add_value(key, reg, &m->regs[reg], def);
	}
}

static bool same_value(const struct lbr_value *a, const struct lbr_value *b)
{
	return a->known == b->known && a->num == b->num && (a->known || a->base == b->base);
}

/*
 * Reduce @m to what also holds in @other. A register r in which they differ becomes unknown, with
 * the def @stamp + r. Returns true if @m changed.
 */
bool lbr_emu__merge(struct lbr_emu *m, const struct lbr_emu *other, s32 stamp)
{
	bool changed = m->flags.known || other->exposed < m->exposed;

	m->flags.known = 0;
	m->exposed = min(m->exposed, other->exposed);
	for (int reg = 0; reg < LBR_NR_REGS; reg++) {
		struct lbr_value mixed = lbr_value__unknown(stamp + reg);

		if (!same_value(&m->regs[reg], &other->regs[reg]) &&
		    !same_value(&m->regs[reg], &mixed)) {
			m->regs[reg] = mixed;
			changed = true;
		}
	}
	for (struct lbr_slot *slot = m->slots; slot < m->slots + LBR_NR_SLOTS; slot++) {
		bool kept = !slot->size;

		for (const struct lbr_slot *match = other->slots;
		     !kept && match < other->slots + LBR_NR_SLOTS; match++)
			kept = match->size == slot->size && match->base == slot->base &&
			       match->offset == slot->offset &&
			       same_value(&match->value, &slot->value);
		if (!kept) {
			slot->size = 0;
			changed = true;
		}
	}
	return changed;
}
