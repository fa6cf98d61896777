// SPDX-License-Identifier: GPL-2.0
/* The places of a verdict, to and from strings. */
#include <linux/kernel.h>
#include "kept.h"
#include "members.h"

/* In tokens, from the first of the place's statement. */
struct range {
	int	first, end;
};

/* A struct lbr_place without its pointers. */
struct flat_place {
	u64			addr;
	s8			taken, outcome;
	bool			is_call;
	s32			step;
	const char		*file, *function, *text;
	int			line, column;
	struct lbr_position	statement;
	struct range		condition, arm;
};

#define MAX_POSITION		(1 << 24)
#define POSITION(member)	LBR_NUMBER(struct flat_place, member, 0, MAX_POSITION)
#define DISTANCE(member)	LBR_NUMBER(struct flat_place, member, -MAX_POSITION, MAX_POSITION)

static const struct lbr_kept_member place_members[] = {
	LBR_WORD(struct flat_place, addr),
	LBR_NUMBER(struct flat_place, taken, -1, 1),
	LBR_NUMBER(struct flat_place, outcome, -1, 1),
	LBR_FLAG(struct flat_place, is_call),
	LBR_NUMBER(struct flat_place, step, -1, INT_MAX),
	LBR_STRING(struct flat_place, file),
	LBR_STRING(struct flat_place, function),
	LBR_STRING(struct flat_place, text),
	POSITION(line), POSITION(column), POSITION(statement.line), POSITION(statement.column),
	DISTANCE(condition.first), DISTANCE(condition.end), DISTANCE(arm.first), DISTANCE(arm.end),
	{}
};

static const struct lbr_kept_member confidence_members[] = {
	LBR_NUMBER(struct lbr_confidence, doubts, 0, LBR_DOUBT_UNPROVEN - 1),
	{}
};

static u64 address_of(const struct lbr_site *site)
{
	return site->cfg ? site->cfg->insns[site->idx].addr : 0;
}

static u64 mix_site(u64 hash, const struct lbr_site *site)
{
	hash = lbr_hash__mix(hash + 1, address_of(site));
	if (!site->cfg)
		return hash;
	hash = lbr_hash__mix(hash, (u8)site->taken << 4 | site->is_call << 3 | site->is_match << 2 |
				   site->is_copy << 1 | site->is_preset);
	hash = lbr_hash__mix(hash, site->made_at);
	for (int i = 0; i < site->nr_feeds; i++)
		hash = lbr_hash__mix(hash, site->feeds[i]);
	for (int i = 0; i < site->nr_inputs; i++)
		hash = lbr_hash__mix(hash + 1, site->inputs[i]);
	return hash;
}

/*
 * A hash of all that lbr_placed__init() depends on. So a newer reader that comes to another verdict
 * finds no places for it, rather than those of the old verdict.
 */
u64 lbr_kept__verdict_key(const struct lbr_explanation *expl)
{
	const struct lbr_verdict *verdict = &expl->verdict;
	const struct lbr_confidence *confidence = &verdict->confidence;
	u64 hash = lbr_hash__mix(expl->example.target->id + 1, expl->example.retval);

	hash = lbr_hash__mix(hash, (u64)confidence->doubts << 32 | confidence->route << 2 |
				   confidence->is_proven << 1 | verdict->from_code);
	hash = mix_site(mix_site(hash, &verdict->headline), &verdict->goal_call);
	lbr_array__for_each(&verdict->candidates, site)
		hash = mix_site(hash, site);
	return hash;
}

static struct range range_of(struct lbr_tokens tokens, const struct lbr_stmt *stmt)
{
	if (lbr_tokens__is_empty(tokens))
		return (struct range){};
	return (struct range){ tokens.first - stmt->head.first, tokens.end - stmt->head.first };
}

int lbr_kept__format_place(const char *name, const struct lbr_place *place, s32 step,
			   struct strbuf *out)
{
	struct flat_place flat = {
		.addr = place->addr, .taken = place->site.taken, .is_call = place->site.is_call,
		.outcome = place->outcome, .step = step, .text = place->text,
		.file = place->at.file, .function = place->at.function,
		.line = place->at.line, .column = place->at.column,
	};

	if (place->stmt) {
		flat.statement = place->stmt->head.first->at;
		flat.condition = range_of(place->condition, place->stmt);
		flat.arm = range_of(place->arm, place->stmt);
	}
	return lbr_members__format(place_members, name, &flat, out);
}

static bool is_site_of(const struct lbr_site *site, const struct flat_place *flat)
{
	return site->cfg && address_of(site) == flat->addr && site->taken == flat->taken &&
	       site->is_call == flat->is_call;
}

/*
 * Finds the instruction of @flat. The file is not trusted, so it must be one that the reader's own
 * verdict names, or has on its path.
 */
static bool find_site(const struct lbr_verdict *verdict, const struct flat_place *flat,
		      struct lbr_site *site)
{
	*site = verdict->headline;
	for (size_t i = 0; !is_site_of(site, flat) && i < verdict->candidates.nr; i++)
		*site = verdict->candidates.at[i];
	if (!is_site_of(site, flat) && (size_t)flat->step < verdict->path.steps.nr) {
		const struct lbr_step *step = &verdict->path.steps.at[flat->step];

		*site = (struct lbr_site){ step->cfg, step->idx, .taken = flat->taken };
	}
	return is_site_of(site, flat);
}

/* The tokens of @range, or none unless they lie within the function of @stmt. */
static struct lbr_tokens tokens_of(struct range range, const struct lbr_stmt *stmt)
{
	const struct lbr_tokens all = lbr_stmt__function(stmt)->all;
	const struct lbr_token *base = stmt->head.first;

	if (range.first >= range.end || range.first < all.first - base ||
	    range.end > all.end - base)
		return (struct lbr_tokens){};
	return (struct lbr_tokens){ base + range.first, base + range.end };
}

/* False if the strings do not fit the verdict of @expl. */
bool lbr_kept__parse_place(const struct lbr_explanation *expl, struct lbr_kept_strings strings,
			   struct lbr_check *check)
{
	struct lbr_lines *lines = &expl->input->lines;
	struct lbr_place *place = &check->place;
	const struct lbr_source_file *file;
	struct flat_place flat = {};
	struct lbr_site site;

	if (!lbr_members__parse(place_members, strings, &flat) ||
	    !find_site(&expl->verdict, &flat, &site))
		return false;
	check->step = (size_t)flat.step < expl->verdict.path.steps.nr ? flat.step : -1;
	*place = (struct lbr_place){
		.site = site, .symbol = lbr_cfg__part(site.cfg, flat.addr), .addr = flat.addr,
		.at = { flat.function, flat.file, flat.line, flat.column },
		.text = flat.text, .outcome = flat.outcome,
	};
	file = lbr_excerpts__file(&lines->excerpts, lines->recording, flat.file);
	if (file && flat.statement.line)
		place->stmt = lbr_syntax__find(lbr_source_file__syntax(file), flat.statement);
	if (place->stmt) {
		place->condition = tokens_of(flat.condition, place->stmt);
		place->arm = tokens_of(flat.arm, place->stmt);
	}
	return place->symbol;
}

int lbr_kept__format_placed(const struct lbr_placed *placed, struct strbuf *out)
{
	int err = lbr_members__format(confidence_members, "verdict", &placed->confidence, out);

	if (!err && placed->headline.symbol)
		err = lbr_kept__format_place("headline", &placed->headline, -1, out);
	for (size_t i = 0; !err && i < placed->candidates.nr; i++)
		err = lbr_kept__format_place("candidate", &placed->candidates.at[i], -1, out);
	return err;
}

/*
 * Parses the kept places of a verdict. The file may only remove the doubt LBR_DOUBT_SEVERAL, as
 * lines can show several candidates to be one statement. All other doubts stay.
 */
static int parse_placed(const struct lbr_explanation *expl, struct lbr_kept_strings strings,
			struct lbr_placed *placed)
{
	struct lbr_confidence kept = {};
	struct lbr_check check;
	const char *name;

	while ((name = lbr_members__next_struct(&strings))) {
		bool is_headline = !strcmp(name, "headline");

		if (!strcmp(name, "verdict") &&
		    !lbr_members__parse(confidence_members, strings, &kept))
			return -EBADMSG;
		if (!is_headline && strcmp(name, "candidate"))
			continue;
		if (!lbr_kept__parse_place(expl, strings, &check) ||
		    placed->candidates.nr == LBR_MAX_KEPT)
			return -EBADMSG;
		if (is_headline)
			placed->headline = check.place;
		else if (lbr_array__push(&placed->candidates, check.place))
			return -ENOMEM;
	}
	placed->confidence = expl->verdict.confidence;
	if (placed->confidence.route) {
		placed->confidence.doubts &= ~LBR_DOUBT_SEVERAL;
		placed->confidence.doubts |= kept.doubts;
	}
	placed->kind = lbr_confidence__kind(&placed->confidence);
	return placed->kind == LBR_EXACT && (!placed->headline.symbol || placed->candidates.nr) ?
	       -EBADMSG : 0;
}

/* Rates places for comparison: 1 for a line and 1 for its source, of the best plus the worst. */
static int richness(const struct lbr_placed *placed, struct lbr_lines *lines)
{
	int least = INT_MAX, most = 0;

	for (size_t i = 0; i <= placed->candidates.nr; i++) {
		const struct lbr_place *place =
			i ? &placed->candidates.at[i - 1] : &placed->headline;
		int known = !!place->at.file + (place->text || lbr_place__source(place, lines));

		if (!place->symbol)
			continue;
		least = min(least, known);
		most = max(most, known);
	}
	return most ? least + most : 0;
}

/* Replace the places of @expl with the kept ones, if those say more than the reader's own files. */
int lbr_kept__take_placed(struct lbr_explanation *expl)
{
	struct lbr_input *input = expl->input;
	struct lbr_placed kept = { .headline.outcome = -1 };
	struct lbr_kept_strings strings;
	int err;

	if (!input->recording.kept)
		return 0;
	strings = lbr_recording__kept(&input->recording, lbr_kept__verdict_key(expl));
	err = strings.at ? parse_placed(expl, strings, &kept) : -ENOENT;
	input->lacks_kept |= err && (expl->placed.headline.symbol || expl->placed.candidates.nr);
	expl->is_kept =
		!err && richness(&kept, &input->lines) > richness(&expl->placed, &input->lines);
	if (expl->is_kept) {
		lbr_placed__exit(&expl->placed);
		expl->placed = kept;
	} else {
		lbr_placed__exit(&kept);
	}
	return err == -ENOMEM ? err : 0;
}
