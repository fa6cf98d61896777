// SPDX-License-Identifier: GPL-2.0
/*
 * The state of the machine at a check comes from a probe there, or from a replay
 * of the call's arguments. The source says which variables the check is about, and
 * DWARF where they are in that state. Without those, BTF names what the comparing
 * instruction itself reads.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "fields.h"
#include "value_query.h"

static void read_replayed_at(struct lbr_value_query *q, u32 idx)
{
	struct lbr_eval_ctx at;

	if (idx == LBR_NO_INSN || !lbr_arg_replay__run_to(&q->replay, q->cfg, idx, &q->state))
		return;
	at = lbr_value_query__ctx(q, idx, lbr_value_query__frame_size(q));
	memcpy(at.entry_regs, q->replay.state.regs, sizeof(at.entry_regs));
	lbr_value_query__read(q, &at, false);
}

/*
 * A replay that goes the other way at the check has gone wrong somewhere. After
 * an indirect call it must positively go the right way.
 */
static bool agrees_with_verdict(struct lbr_value_query *q)
{
	s8 taken = q->check->place.site.taken;
	enum lbr_outcome outcome;

	if (!lbr_arg_replay__run_to(&q->replay, q->cfg, q->idx, &q->state))
		return false;
	outcome = lbr_flags__outcome(q->state.flags, lbr_cfg__op(q->cfg, q->idx)->cc);
	if (outcome == LBR_UNKNOWN)
		return !q->replay.is_indirect;
	return taken < 0 || outcome == (taken ? LBR_TRUE : LBR_FALSE);
}

static void read_replayed(struct lbr_value_query *q)
{
	const struct lbr_site *site = &q->check->place.site;

	read_replayed_at(q, q->compare);
	/* A variable may be dead by the time that several comparisons are put together. */
	for (int i = 0; i < site->nr_feeds; i++)
		read_replayed_at(q, lbr_cfg__index(q->cfg, site->feeds[i]));
}

/* The operands, by a run from the entry, which also finds a value as it was before its mask. */
static bool run_to_operands(struct lbr_value_query *q, struct lbr_word words[2])
{
	if (!lbr_arg_replay__run_to(&q->replay, q->cfg, q->compare, &q->state))
		return false;
	lbr_value_query__operands(q, words);
	if (q->masking != LBR_NO_INSN &&
	    lbr_arg_replay__run_to(&q->replay, q->cfg, q->masking, &q->state))
		words[0] = q->state.regs[lbr_cfg__op(q->cfg, q->masking)->dst.reg];
	return true;
}

/* Say what the comparison found, and give the operands that have a name their values. */
static void add_proof(struct lbr_value_query *q, const struct lbr_snapshot *snap,
		      const struct lbr_word values[2], bool is_probed)
{
	struct lbr_comparison comparison = {
		.c = q->c, .site = &q->check->place.site, .compare = q->compare, .hint = q->text,
		.world = &q->replay.run.world, .snap = snap,
	};

	lbr_arg_replay__blank(&q->replay, &q->c->lines->recording->text);
	if (q->masking != LBR_NO_INSN)
		comparison.masking = lbr_cfg__op(q->cfg, q->masking);
	if (!run_to_operands(q, comparison.words) ||
	    !lbr_comparison__describe(&comparison, q->vals->proof))
		return;
	for (int i = 0; i < 2; i++) {
		const struct lbr_field *field = &comparison.fields[i];
		struct lbr_scalar value = {
			.word = values[i], .size = field->size, .is_signed = field->is_signed,
			.is_pointer = field->is_pointer,
		};

		value.word.num = lbr_low_bytes(value.word.num, field->size);
		if (field->is_whole && lbr_word__has(value.word, field->size) &&
		    !(value.word.marks & LBR_MARK_STACK))
			lbr_value_query__add(q, field->name, &value, is_probed);
	}
}

static void read_check(struct lbr_value_query *q, const struct lbr_snapshot *snap,
		       bool is_innermost)
{
	struct lbr_word operands[2] = {};
	bool is_probed = lbr_value_query__read_probe(q, snap, operands);

	/* The calls that led here are known only of the run before the probe. */
	if (!lbr_saved__find(snap, LBR_PIECE_CHECK_REGS) &&
	    lbr_arg_replay__start(&q->replay, q->c, q->check, snap) && agrees_with_verdict(q)) {
		read_replayed(q);
		run_to_operands(q, operands);
	}
	if (is_innermost && !q->vals->nr_readings && q->compare != q->idx)
		add_proof(q, snap, operands, is_probed);
}

/* @snap is a snapshot that has the explanation of @c. Whatever cannot be found is left empty. */
void lbr_check_values__find(struct lbr_check_values *vals, const struct lbr_case *c,
			    const struct lbr_snapshot *snap)
{
	const struct lbr_checks *checks = &vals->checks;

	memset(vals, 0, sizeof(*vals));
	lbr_checks__find(&vals->checks, c);
	for (int i = checks->nr; i--;) {
		struct lbr_value_query *q = lbr_value_query__new(c, &checks->at[i]);

		if (!q)
			return;
		q->known = q->vals = vals;
		/* Two functions may each have a variable of one name, so one check's must do. */
		if (!vals->nr_readings)
			read_check(q, snap, i == checks->nr - 1);
		free(q);
		if (!vals->comment[0] && c->placed->kind == LBR_EXACT)
			lbr_place__comment(&checks->at[i].place, c->lines, vals->comment);
	}
	lbr_check_values__find_knobs(vals, c, snap);
}
