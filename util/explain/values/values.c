// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the values at a check. The registers and memory there come from a probe (probed.c), or from
 * a replay of the call's arguments (arg_replay.c). The source says which variables the check tests,
 * and DWARF where they are (variable.c). Without source or DWARF, BTF names the operands of the
 * comparing instruction (fields.c).
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "fields.h"
#include "value_query.h"

/* Reads the variables from q->state, which is the state before @idx. */
static void read_replayed_at(struct lbr_value_query *q, u32 idx)
{
	struct lbr_eval_ctx at = lbr_value_query__ctx(q, idx, lbr_value_query__frame_size(q));

	memcpy(at.entry_regs, q->replay.state.regs, sizeof(at.entry_regs));
	lbr_value_query__read(q, &at, false);
}

/*
 * A replay that takes the other branch at the check has gone wrong somewhere. After an indirect
 * call it is less sure, so it must be known to take the same branch as the verdict.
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

static bool run_to(struct lbr_value_query *q, u32 idx)
{
	return idx != LBR_NO_INSN && lbr_arg_replay__run_to(&q->replay, q->cfg, idx, &q->state);
}

/* Reads the operands from the state at the comparison; a masked one as it was before the mask. */
static void read_operands(struct lbr_value_query *q, struct lbr_word words[2])
{
	lbr_value_query__operands(q, words);
	if (run_to(q, q->masking))
		words[0] = q->state.regs[lbr_cfg__op(q->cfg, q->masking)->dst.reg];
}

static void read_replayed(struct lbr_value_query *q, struct lbr_word operands[2])
{
	const struct lbr_site *site = &q->check->place.site;
	int nr_before = q->vals->nr_readings;

	if (run_to(q, q->compare)) {
		read_replayed_at(q, q->compare);
		read_operands(q, operands);
	}
	/*
	 * A compiler may merge comparisons with setcc. Read each one's variables while they live.
	 */
	for (int i = 0; i < site->nr_feeds; i++) {
		u32 idx = lbr_cfg__index(q->cfg, site->feeds[i]);

		if (run_to(q, idx))
			read_replayed_at(q, idx);
	}
	/* This takes another run, so it comes last: mostly nothing is known. */
	if ((q->vals->nr_readings > nr_before || operands[0].known || operands[1].known) &&
	    !agrees_with_verdict(q)) {
		q->vals->nr_readings = nr_before;
		operands[0] = operands[1] = lbr_word__unknown(0);
	}
}

/* Describes the comparison by BTF, and adds readings for the operands that have a name. */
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
	if (!run_to(q, q->compare))
		return;
	read_operands(q, comparison.words);
	if (!lbr_comparison__describe(&comparison, q->vals->proof))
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

/* With @wants_proof, describes the comparison even if that can add no reading. */
static void read_check(struct lbr_value_query *q, const struct lbr_snapshot *snap,
		       bool is_innermost, bool wants_proof)
{
	struct lbr_word operands[2] = {};
	bool is_probed = lbr_value_query__read_probe(q, snap, operands);

	/* A probed snapshot borrows an earlier one's call chain, which is no basis for a replay. */
	if (!lbr_saved__find(snap, LBR_PIECE_CHECK_REGS) &&
	    lbr_arg_replay__start(&q->replay, q->c, q->check, snap))
		read_replayed(q, operands);
	if (is_innermost && !q->vals->nr_readings && q->compare != q->idx &&
	    (wants_proof || operands[0].known || operands[1].known))
		add_proof(q, snap, operands, is_probed);
}

/* Reads only one check's variables, innermost first: two functions may use the same name. */
static void find_readings(struct lbr_check_values *vals, const struct lbr_case *c,
			  const struct lbr_snapshot *snap, bool wants_proof)
{
	for (int i = vals->checks.nr; i-- && !vals->nr_readings;) {
		struct lbr_value_query *q = lbr_value_query__new(c, &vals->checks.at[i]);

		if (!q)
			return;
		q->known = q->vals = vals;
		read_check(q, snap, i == vals->checks.nr - 1, wants_proof);
		free(q);
	}
}

/* Fills in @vals for @snap, which has the explanation in @c. What is not found stays empty. */
void lbr_check_values__find(struct lbr_check_values *vals, const struct lbr_case *c,
			    const struct lbr_snapshot *snap)
{
	struct lbr_case cached = *c;

	memset(vals, 0, sizeof(*vals));
	lbr_checks__find(&vals->checks, c);
	cached.replays = zalloc(sizeof(*cached.replays));
	find_readings(vals, &cached, snap, true);
	for (int i = vals->checks.nr; i-- && !vals->comment[0] && c->placed->kind == LBR_EXACT;)
		lbr_place__comment(&vals->checks.at[i].place, c->lines, vals->comment);
	lbr_check_values__find_knobs(vals, &cached, snap);
	free(cached.replays);
}

/* Do the values in @snap give the check's condition the opposite outcome to the verdict's? */
bool lbr_case__is_refuted(const struct lbr_case *c, const struct lbr_snapshot *snap)
{
	struct lbr_check_values vals = {};

	lbr_checks__find(&vals.checks, c);
	/* With more checks, the values may be those of a helper's variables. */
	if (vals.checks.nr != 1)
		return false;
	find_readings(&vals, c, snap, false);
	return lbr_check_values__refute(&vals);
}
