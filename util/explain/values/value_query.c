// SPDX-License-Identifier: GPL-2.0
/* Reads the variables of one check from a state of the machine, wherever that came from. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/code/patterns.h"
#include "value_query.h"

#define WORD sizeof(u64)

/* The "and" that masked the compared value, as in "(flags & BOTH) == BOTH"; or LBR_NO_INSN. */
static u32 find_masking(struct lbr_cfg *cfg, u32 compare)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, compare), *before;
	u32 def = lbr_cfg__writer(cfg, compare, &op->dst);

	if (!lbr_op__compares_numbers(op) || def == LBR_NO_INSN)
		return LBR_NO_INSN;
	before = lbr_cfg__op(cfg, def);
	return lbr_op__masks(before) && before->dst.size >= sizeof(u32) ? def : LBR_NO_INSN;
}

/* The caller frees the result, which is NULL without memory. */
struct lbr_value_query *lbr_value_query__new(const struct lbr_case *c,
					     const struct lbr_check *check)
{
	struct lbr_value_query *q = zalloc(sizeof(*q));

	if (!q)
		return NULL;
	q->c = c;
	q->check = check;
	q->cfg = check->place.site.cfg;
	q->idx = check->place.site.idx;
	q->compare = lbr_cfg__compare(q->cfg, q->idx);
	if (q->compare == LBR_NO_INSN)
		q->compare = q->idx;
	q->masking = find_masking(q->cfg, q->compare);
	lbr_place__operands(&check->place, c->lines, q->text);
	return q;
}

static bool has_reading(const struct lbr_check_values *vals, const char *name)
{
	for (int i = 0; i < vals->nr_readings; i++) {
		if (!strcmp(vals->readings[i].name, name))
			return true;
	}
	return false;
}

void lbr_value_query__add(struct lbr_value_query *q, const char *name,
			  const struct lbr_scalar *value, bool is_probed)
{
	struct lbr_check_values *vals = q->vals;
	struct lbr_reading *reading = &vals->readings[vals->nr_readings];

	/* A kernel pointer tells the user nothing, so it is left out. */
	if (vals->nr_readings == LBR_MAX_READINGS || has_reading(vals, name) ||
	    (value->is_pointer && (s64)value->word.num < 0))
		return;
	*reading = (struct lbr_reading){
		.num = value->word.num, .label = value->label, .size = value->size,
		.is_signed = value->is_signed, .is_pointer = value->is_pointer,
		.is_mask = strstr(name, "flag") || strstr(name, "mask") ||
			   lbr_text__is_masked(q->text, name),
		.read_at = value->word.marks & LBR_MARK_MEMORY ? LBR_READ_AT_RETURN :
								 LBR_READ_AT_ENTRY,
	};
	if (is_probed)
		reading->read_at = LBR_READ_AT_CHECK;
	scnprintf(reading->name, sizeof(reading->name), "%s", name);
	vals->nr_readings++;
}

struct lbr_eval_ctx lbr_value_query__ctx(struct lbr_value_query *q, u32 idx, u64 frame_size)
{
	u64 addr = q->cfg->insns[idx].addr;

	return (struct lbr_eval_ctx){
		.lines = q->c->lines, .func = lbr_cfg__part(q->cfg, addr), .addr = addr,
		.state = &q->state, .world = &q->replay.run.world, .frame_size = frame_size,
	};
}

static bool has_lower_case(const char *name)
{
	while (*name && !islower(*name))
		name++;
	return *name;
}

/*
 * Evaluates the next variable in q->text, from *@from on, that has no reading yet and that DWARF
 * can locate. Names in capitals are macros, and are skipped. False if there is none.
 */
bool lbr_value_query__next_missing(const struct lbr_value_query *q, const struct lbr_eval_ctx *at,
				   const char **from, char name[LBR_MAX_NAME],
				   struct lbr_scalar *value)
{
	size_t len;

	while ((*from = lbr_text__next_variable(q->text, *from, &len))) {
		scnprintf(name, LBR_MAX_NAME, "%.*s", (int)len, *from);
		*from += len;
		if (len < LBR_MAX_NAME && has_lower_case(name) && !has_reading(q->known, name) &&
		    lbr_eval_ctx__evaluate(at, &q->check->place.at, name, value))
			return true;
	}
	return false;
}

void lbr_value_query__read(struct lbr_value_query *q, const struct lbr_eval_ctx *at, bool is_probed)
{
	const char *next = q->text;
	struct lbr_scalar value;
	char name[LBR_MAX_NAME];

	while (lbr_value_query__next_missing(q, at, &next, name, &value)) {
		if (q->vals && value.is_known)
			lbr_value_query__add(q, name, &value, is_probed);
		q->nr_missing += !value.is_pointer;
	}
}

/* The distance from the current stack pointer to its value before the call. 0 if not known. */
u64 lbr_value_query__frame_size(const struct lbr_value_query *q)
{
	const struct lbr_world *w = &q->replay.run.world;
	struct lbr_word top = q->state.regs[LBR_REG_STACK];

	return lbr_word__has(top, WORD) ? w->frames[w->nr_frames - 1] + WORD - top.num : 0;
}

/* Reads the two operands of the comparing instruction, destination first, from q->state. */
void lbr_value_query__operands(struct lbr_value_query *q, struct lbr_word words[2])
{
	const struct lbr_op *op = lbr_cfg__op(q->cfg, q->compare);
	struct lbr_world *w = &q->replay.run.world;

	words[0] = lbr_known__operand(&q->state, w, lbr_cfg__machine_insn(q->cfg, q->compare),
				      &op->dst);
	words[1] = lbr_known__operand(&q->state, w, lbr_cfg__machine_insn(q->cfg, q->compare),
				      &op->src);
	if (q->masking != LBR_NO_INSN)
		words[0] = lbr_word__unknown(0);
}
