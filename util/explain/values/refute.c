// SPDX-License-Identifier: GPL-2.0
/*
 * Evaluates the condition that a verdict names on the values at its check, to catch a wrong line.
 * Without the preprocessor, this only works for variables and plain numbers: "period > max",
 * "!len", "n & 3".
 */
#include <stdlib.h>
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/alu.h"
#include "values.h"

#define RELATIONS "== != < <= > >= &"

/* "left relation right", or "left" alone. */
struct simple_condition {
	struct lbr_tokens	left, right;
	const struct lbr_token	*relation;	/* or NULL */
	bool			is_negated;
};

static bool is_term(struct lbr_tokens term)
{
	if (term.end - term.first == 1 && isdigit(*term.first->text))
		return true;
	lbr_tokens__for_each(term, token) {
		if (!lbr_token__is_variable(token) && !lbr_token__is(token, "-> ."))
			return false;
	}
	return !lbr_tokens__is_empty(term);
}

static bool parse(struct lbr_tokens condition, struct simple_condition *c)
{
	const struct lbr_token *relation = lbr_tokens__find(condition, RELATIONS);

	*c = (struct simple_condition){};
	if (relation == condition.end && relation && *condition.first->text == '!') {
		c->is_negated = true;
		condition.first++;
		lbr_tokens__unwrap(&condition, "");
		relation = lbr_tokens__find(condition, RELATIONS);
	}
	c->left = (struct lbr_tokens){ condition.first, relation };
	if (relation == condition.end)
		return is_term(c->left);
	c->relation = relation;
	c->right = (struct lbr_tokens){ relation + 1, condition.end };
	return is_term(c->left) && is_term(c->right);
}

/*
 * False if @term has no value that is certain at the check, or is negative: C's conversions between
 * signed and unsigned are not modelled.
 */
static bool find_value(const struct lbr_check_values *vals, struct lbr_tokens term, u64 *value)
{
	char name[LBR_MAX_NAME];

	lbr_tokens__format(term, name, sizeof(name));
	if (isdigit(*name)) {
		*value = strtoull(name, NULL, 0);
		return true;
	}
	for (const struct lbr_reading *at = vals->readings;
	     at < vals->readings + vals->nr_readings; at++) {
		if (strcmp(at->name, name) || at->read_at == LBR_READ_AT_RETURN)
			continue;
		*value = at->num;
		return !at->is_signed || (s64)lbr_sign_extend(at->num, at->size) >= 0;
	}
	return false;
}

static bool holds(const struct lbr_token *relation, u64 left, u64 right)
{
	if (!relation)
		return left;
	if (lbr_token__is(relation, "&"))
		return left & right;
	if (left == right)
		return lbr_token__is(relation, "== <= >=");
	return lbr_token__is(relation, left < right ? "!= < <=" : "!= > >=");
}

/* Is the condition simple enough to evaluate? If not, its values need not be looked for. */
bool lbr_place__can_be_refuted(const struct lbr_place *place)
{
	struct simple_condition c;

	return place->outcome >= 0 && parse(place->condition, &c);
}

/* Do the values give the check's condition the opposite outcome to the verdict's? */
bool lbr_check_values__refute(const struct lbr_check_values *vals)
{
	const struct lbr_place *place = &vals->checks.at[0].place;
	struct simple_condition c;
	u64 left, right = 0;

	/* With more checks, the values may be those of a helper's variables. */
	if (vals->checks.nr != 1 || place->outcome < 0 || !parse(place->condition, &c) ||
	    !find_value(vals, c.left, &left) ||
	    (c.relation && !find_value(vals, c.right, &right)))
		return false;
	return (holds(c.relation, left, right) != c.is_negated) != place->outcome;
}
