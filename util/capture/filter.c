// SPDX-License-Identifier: GPL-2.0
/*
 *	or	:= and { "||" and }
 *	and	:= unary { "&&" unary }
 *	unary	:= "!" unary | "(" or ")" | operand [ comparison constant ]
 *	operand	:= path [ "&" constant ] | "(" path "&" constant ")"
 *	path	:= name { "->" name | "." name }
 *
 * The BPF program runs every comparison and looks the results up in a truth
 * table. So a rule's value here is its truth table, and no tree is built.
 */
#include <errno.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include "../errnos.h"
#include "filter.h"

#define MAX_NESTING	32
#define MAX_NAME	128
#define TRUTH_ROWS	(1 << LBRSNAP_TESTS)

struct truth {
	u64 rows[TRUTH_ROWS / 64];
};

struct parser {
	const char			*text, *at;
	const struct lbr_signature	*sig;
	struct lbrsnap_filter		*filter;
	struct lbr_problem		*problem;
	int				nesting;
	int				err;
};

/* What a path has led to so far. */
struct place {
	struct lbrsnap_test	*test;
	u32			type;
	bool			points;		/* to @type, rather than being one */
	u32			bit_offset;	/* within the argument, or from the last pointer */
	u32			bits;		/* of a bit field */
};

static struct truth parse_or(struct parser *p);

static void fail(struct parser *p, const char *at, const char *what)
{
	if (!p->err)
		p->err = lbr_problem__point(p->problem, p->text, at, "--filter: %s", what);
}

static bool accept(struct parser *p, const char *token)
{
	p->at = skip_spaces(p->at);
	if (p->err || !strstarts(p->at, token))
		return false;
	/* Not the first half of a longer one. */
	if (!token[1] && strchr("&|", *token) && p->at[1] == *token)
		return false;
	p->at += strlen(token);
	return true;
}

static const char *parse_name(struct parser *p, char *name)
{
	const char *start = skip_spaces(p->at);

	p->at = start;
	while (isalnum(*p->at) || *p->at == '_')
		p->at++;
	scnprintf(name, MAX_NAME, "%.*s", (int)(p->at - start), start);
	return start;
}

static u64 enumerator_value(const struct btf_type *type, int i)
{
	if (btf_is_enum64(type))
		return btf_enum64_value(&btf_enum64(type)[i]);
	return btf_kflag(type) ? (u64)btf_enum(type)[i].val : (u32)btf_enum(type)[i].val;
}

static bool find_enumerator(const struct btf *btf, const char *name, u64 *value)
{
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		for (int i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
			u32 offset = btf_is_enum64(type) ? btf_enum64(type)[i].name_off :
							   btf_enum(type)[i].name_off;

			if (strcmp(name, btf__name_by_offset(btf, offset)))
				continue;
			*value = enumerator_value(type, i);
			return true;
		}
	}
	return false;
}

static u64 parse_constant(struct parser *p)
{
	bool negative = accept(p, "-");
	char name[MAX_NAME], *end;
	const char *start = parse_name(p, name);
	u64 value = 0;

	errno = 0;
	if (isdigit(*name)) {
		value = strtoull(name, &end, 0);
		if (errno || end[strspn(end, "uUlL")])
			fail(p, start, "this is not a number of at most 64 bits:");
	} else if (!*name) {
		fail(p, start, *start == '"' ? "strings cannot be compared, only numbers:" :
					       "a number or an enum constant must come here:");
	} else if (strcmp(name, "NULL") && !find_enumerator(p->sig->btf, name, &value)) {
		value = lbr_errno__by_name(name);
		if (!value)
			fail(p, start, "the kernel's BTF has no such enum constant; for a macro, give its number:");
	}
	return negative ? -value : value;
}

/* It may be inside a member that has no name. */
static bool find_member(const struct btf *btf, u32 id, const char *name, struct place *at)
{
	const struct btf_type *type = lbr_btf__resolve(btf, &id);

	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *found = btf__name_by_offset(btf, member->name_off);

		if (*found && !strcmp(found, name)) {
			at->type = member->type;
			at->bits = btf_member_bitfield_size(type, i);
		} else if (*found || !find_member(btf, member->type, name, at)) {
			continue;
		}
		at->bit_offset += btf_member_bit_offset(type, i);
		return true;
	}
	return false;
}

/* Move whole words or bytes of the offset into the test. */
static void settle(struct place *at)
{
	if (at->test->nr_hops) {
		at->test->offsets[at->test->nr_hops - 1] = at->bit_offset / 8;
		at->bit_offset %= 8;
	} else {
		at->test->word += at->bit_offset / 64;
		at->bit_offset %= 64;
	}
}

static void parse_member(struct parser *p, struct place *at, bool arrow)
{
	const struct btf_type *type = lbr_btf__resolve(p->sig->btf, &at->type);
	char name[MAX_NAME];
	const char *start = parse_name(p, name);

	if (arrow != (at->points || btf_is_ptr(type))) {
		fail(p, start, arrow ? "what precedes this is not a pointer to a known type:" :
				       "what precedes this is a pointer, so use '->':");
	} else if (arrow && at->test->nr_hops == LBRSNAP_HOPS) {
		fail(p, start, "at most " __stringify(LBRSNAP_HOPS) " pointers can be followed:");
	} else if (arrow) {
		settle(at);
		at->test->nr_hops++;
		at->type = at->points ? at->type : type->type;
		at->points = false;
	}
	if (!p->err && !find_member(p->sig->btf, at->type, name, at))
		fail(p, start, "there is no such member:");
}

/* A name comes before a position: sysfs() calls its second argument arg1. */
static const struct lbr_param *find_param(const struct lbr_signature *sig, const char *name)
{
	const struct lbr_param *by_position = NULL;

	for (int i = 0; i < sig->nr_params; i++) {
		char position[16];

		if (!strcmp(name, sig->params[i].name))
			return &sig->params[i];
		scnprintf(position, sizeof(position), "arg%d", i + 1);
		if (!strcmp(name, position))
			by_position = &sig->params[i];
	}
	return by_position;
}

static void list_names(const struct lbr_signature *sig, struct lbr_problem *problem)
{
	int nr = sig->nr_params + (sig->returns != LBR_RETURNS_VOID);

	for (int i = 0; i < nr; i++)
		lbr_problem__add(problem, 0, "%s%s%s", i ? ", " : "\n  The names are ",
				 i < sig->nr_params ? sig->params[i].name : "retval",
				 i + 1 < nr ? "" : ".");
}

static void parse_argument(struct parser *p, struct place *at)
{
	char name[MAX_NAME];
	const char *start = parse_name(p, name);
	const struct lbr_param *param = find_param(p->sig, name);

	if (param) {
		at->test->word = param->word;
		at->type = param->type;
		at->points = param->points;
	} else if (!strcmp(name, "retval")) {
		if (p->sig->returns == LBR_RETURNS_VOID)
			fail(p, start, "nothing is returned at an entry, at a tracepoint or from a void function:");
		at->test->word = LBRSNAP_WORDS;
		at->test->is_signed = true;
	} else if (!p->err) {
		fail(p, start, *name ? "there is no such argument:" :
				       "an argument's name must come here:");
		list_names(p->sig, p->problem);
	}
}

static void parse_path(struct parser *p, struct lbrsnap_test *test)
{
	const char *start = skip_spaces(p->at);
	struct place at = { .test = test };
	const struct btf_type *type;
	bool arrow;

	parse_argument(p, &at);
	while ((arrow = accept(p, "->")) || accept(p, "."))
		parse_member(p, &at, arrow);
	if (p->err)
		return;

	type = lbr_btf__resolve(p->sig->btf, &at.type);
	if (!at.type || at.points || btf_is_ptr(type)) {
		at.bits = 64;
	} else if (btf_is_int(type) || btf_is_any_enum(type)) {
		at.bits = at.bits ?: 8 * type->size;
		test->is_signed = lbr_btf__is_signed(type);
	}
	settle(&at);
	if (!at.bits || at.bit_offset + at.bits > 64)
		fail(p, start, "only numbers and pointers can be compared; name a member of this:");
	test->size = (at.bit_offset + at.bits + 7) / 8;
	test->left = 64 - at.bit_offset - at.bits;
	test->right = 64 - at.bits;
}

/* Is this "(path & constant)" followed by a comparison, rather than a group? */
static bool at_masked_operand(const struct parser *p)
{
	const char *end = strpbrk(p->at + 1, "()");

	return end && *end == ')' && strspn(skip_spaces(end + 1), "=!<>");
}

/* As in C, -1 equals an unsigned number with all its bits set. */
static void wrap_negative(struct lbrsnap_test *test)
{
	s64 least = INT64_MIN >> test->right;

	if (!test->is_signed && (s64)test->value < 0 && (s64)test->value >= least)
		test->value &= ~0ULL >> test->right;
}

static struct truth parse_comparison(struct parser *p)
{
	static const struct { const char *token; u8 compare; } operators[] = {
		{ "==", LBRSNAP_EQ }, { "!=", LBRSNAP_NE }, { "<=", LBRSNAP_LE },
		{ ">=", LBRSNAP_GE }, { "<", LBRSNAP_LT }, { ">", LBRSNAP_GT },
	};
	struct lbrsnap_test test = { .mask = ~0ULL, .compare = LBRSNAP_NE };
	u32 number = p->filter->nr_tests;
	struct truth truth = {};
	bool bracketed;

	if (number == LBRSNAP_TESTS) {
		fail(p, p->at, "there can be at most " __stringify(LBRSNAP_TESTS) " comparisons:");
		return truth;
	}
	bracketed = accept(p, "(");
	parse_path(p, &test);
	if (accept(p, "&"))
		test.mask = parse_constant(p);
	if (bracketed && !accept(p, ")"))
		fail(p, p->at, "a ')' must come here:");
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (accept(p, operators[i].token)) {
			test.compare = operators[i].compare;
			test.value = parse_constant(p);
			break;
		}
	}
	if (p->err)
		return truth;
	wrap_negative(&test);

	p->filter->tests[p->filter->nr_tests++] = test;
	for (u32 row = 0; row < TRUTH_ROWS; row++)
		truth.rows[row / 64] |= (u64)(row >> number & 1) << row % 64;
	return truth;
}

static struct truth parse_unary(struct parser *p)
{
	struct truth truth = {};

	if (++p->nesting > MAX_NESTING) {
		fail(p, p->at, "this is nested too deeply:");
	} else if (accept(p, "!")) {
		truth = parse_unary(p);
		for (size_t i = 0; i < ARRAY_SIZE(truth.rows); i++)
			truth.rows[i] = ~truth.rows[i];
	} else if (*p->at == '(' && !at_masked_operand(p) && accept(p, "(")) {
		truth = parse_or(p);
		if (!accept(p, ")"))
			fail(p, p->at, "a ')' must come here:");
	} else if (!p->err) {
		truth = parse_comparison(p);
	}
	p->nesting--;
	return truth;
}

static struct truth parse_and(struct parser *p)
{
	struct truth all = parse_unary(p);

	while (accept(p, "&&")) {
		struct truth next = parse_unary(p);

		for (size_t i = 0; i < ARRAY_SIZE(all.rows); i++)
			all.rows[i] &= next.rows[i];
	}
	return all;
}

static struct truth parse_or(struct parser *p)
{
	struct truth any = parse_and(p);

	while (accept(p, "||")) {
		struct truth next = parse_and(p);

		for (size_t i = 0; i < ARRAY_SIZE(any.rows); i++)
			any.rows[i] |= next.rows[i];
	}
	return any;
}

int lbr_filter__compile(struct lbrsnap_filter *filter, const char *text,
			const struct lbr_signature *sig, struct lbr_problem *problem)
{
	struct parser p = {
		.text = text, .at = text, .sig = sig, .filter = filter, .problem = problem,
	};
	struct truth truth;

	*filter = (struct lbrsnap_filter){};
	truth = parse_or(&p);
	if (*p.at)
		fail(&p, p.at, *p.at == '=' ? "to compare, write '==':" :
					      "a comparison, '&&' or '||' must come here:");
	memcpy(filter->truth, truth.rows, sizeof(filter->truth));
	return p.err;
}
