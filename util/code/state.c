// SPDX-License-Identifier: GPL-2.0
/* Compares, blurs and merges the machine's states, for walks over every path of a function. */
#include <linux/kernel.h>
#include "../array.h"
#include "machine.h"

#define NR_PLACES (LBR_NR_REGS + LBR_NR_SLOTS)

/* Registers and then slots, by one number; NULL for a free slot. */
static struct lbr_value *place(const struct lbr_machine *m, int i)
{
	if (i < LBR_NR_REGS)
		return (struct lbr_value *)&m->regs[i];
	i -= LBR_NR_REGS;
	return m->slots[i].size ? (struct lbr_value *)&m->slots[i].value : NULL;
}

bool lbr_machine__holds(const struct lbr_machine *m, s32 origin)
{
	for (int i = 0; i < NR_PLACES; i++) {
		if (place(m, i) && place(m, i)->origin == origin)
			return true;
	}
	return false;
}

/* Forget every constant but @num. */
void lbr_machine__keep_only(struct lbr_machine *m, u32 num)
{
	for (int i = 0; i < NR_PLACES; i++) {
		struct lbr_value *value = place(m, i);

		if (value && value->known && !lbr_value__is(value, num, min_t(u8, value->known, 4)))
			*value = lbr_value__unknown(value->origin);
	}
	m->flags_known = 0;
}

/* Of the constants, and of where the value with @origin is. */
u64 lbr_machine__hash(const struct lbr_machine *m, s32 origin)
{
	u64 hash = m->flags & m->flags_known;

	for (int i = 0; i < NR_PLACES; i++) {
		const struct lbr_value *value = place(m, i);
		u64 where = i < LBR_NR_REGS ? i : m->slots[i - LBR_NR_REGS].offset * 32 + 31;

		if (value && (value->known || value->origin == origin))
			hash += lbr_hash__mix(lbr_hash__mix(value->origin == origin, where + 2),
					      value->known ? value->num : 0);
	}
	return hash;
}

static bool same_value(const struct lbr_value *a, const struct lbr_value *b)
{
	return a->known == b->known && a->num == b->num && (a->known || a->base == b->base);
}

/*
 * Keep what also holds in @other. Register r, if they differ in it, gets the
 * origin @stamp + r. True if anything was lost.
 */
bool lbr_machine__merge(struct lbr_machine *m, const struct lbr_machine *other, s32 stamp)
{
	bool changed = m->flags_known;

	m->flags_known = 0;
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

		for (const struct lbr_slot *twin = other->slots;
		     !kept && twin < other->slots + LBR_NR_SLOTS; twin++)
			kept = twin->size == slot->size && twin->base == slot->base &&
			       twin->offset == slot->offset &&
			       same_value(&twin->value, &slot->value);
		if (!kept) {
			slot->size = 0;
			changed = true;
		}
	}
	return changed;
}
