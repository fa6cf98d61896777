// SPDX-License-Identifier: GPL-2.0
/*
 * Compile --filter. The grammar:
 *
 *	or	:= and { "||" and }
 *	and	:= unary { "&&" unary }
 *	unary	:= "!" unary | "(" or ")" | operand [ comparison constant ]
 *		 | field ( "==" | "!=" ) string
 *	operand	:= path [ "&" constant ] | "(" path "&" constant ")"
 *	path	:= field | name { "->" name | "." name }
 *
 * A name is an argument's, and a field is one in a tracepoint's format.
 *
 * The BPF program runs every comparison, takes the results as the bits of a row number, and looks
 * that row up in a truth table. So each parse_*() function returns the truth table of its part of
 * the expression, and no tree is built.
 */
#include <errno.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/errnos.h"
#include "filter.h"

/* This bounds the recursion. A deeper expression is refused. */
#define MAX_NESTING	32
/* No C name is this long. A longer one is cut, and then not found. */
#define MAX_NAME	128
#define TRUTH_ROWS	(1 << LBRSNAP_TESTS)

struct truth {
	u64 rows[TRUTH_ROWS / 64];
};

struct filter_parser {
	const char			*text, *at;
	const struct lbr_signature	*sig;
	struct lbrsnap_filter		*filter;
	struct lbr_problem		*problem;
	int				nesting;
	int				err;
};

/* The state while a path such as attr->next->flags is parsed: the member reached so far. */
struct operand {
	struct lbrsnap_test	*test;
	u32			type;
	bool			points;		/* to @type, rather than being one */
	u32			bit_offset;	/* within the argument, or from the last pointer */
	u32			bits;		/* of a bit field */
};

static struct truth parse_or(struct filter_parser *p);

static void fail(struct filter_parser *p, const char *at, const char *what)
{
	if (!p->err)
		p->err = lbr_problem__point(p->problem, p->text, at, "--filter: %s", what);
}

static bool accept(struct filter_parser *p, const char *token)
{
	p->at = skip_spaces(p->at);
	if (p->err || !strstarts(p->at, token))
		return false;
	/* Do not take the first half of "&&" for "&". */
	if (!strcmp(token, "&") && p->at[1] == '&')
		return false;
	p->at += strlen(token);
	return true;
}

static const char *parse_name(struct filter_parser *p, char *name)
{
	const char *start = skip_spaces(p->at);

	p->at = start;
	while (isalnum(*p->at) || *p->at == '_')
		p->at++;
	scnprintf(name, MAX_NAME, "%.*s", (int)(p->at - start), start);
	return start;
}

static u64 parse_constant(struct filter_parser *p)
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
		fail(p, start, *start == '"' ?
		     "strings cannot be compared, except with a tracepoint's field that is one:" :
		     "a number or an enum constant must come here:");
	} else if (strcmp(name, "NULL") && !lbr_btf__enumerator(p->sig->btf, name, &value)) {
		value = lbr_errno__by_name(name);
		if (!value)
			fail(p, start, "the kernel's BTF has no such enum constant; for a macro, give its number:");
	}
	return negative ? -value : value;
}

/* Move @at to the member @name of the type @id. Anonymous structs and unions are searched too. */
static bool find_member(const struct btf *btf, u32 id, const char *name, struct operand *at)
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

/*
 * Move the whole bytes of at->bit_offset into the test's last load. Before any pointer is followed,
 * move whole words into its argument number: a struct passed by value may take two.
 */
static void flush_offset(struct operand *at)
{
	if (at->test->nr_hops) {
		at->test->offsets[at->test->nr_hops - 1] = at->bit_offset / 8;
		at->bit_offset %= 8;
	} else {
		at->test->word += at->bit_offset / 64;
		at->bit_offset %= 64;
	}
}

static void parse_member(struct filter_parser *p, struct operand *at, bool arrow)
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
		flush_offset(at);
		at->test->nr_hops++;
		at->type = at->points ? at->type : type->type;
		at->points = false;
	}
	if (!p->err && !find_member(p->sig->btf, at->type, name, at))
		fail(p, start, "there is no such member:");
}

/* By name, or by position as argN. The name wins: sysfs() calls its second argument arg1. */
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
	const struct tep_format_field *field = sig->format ? sig->format->format.fields : NULL;
	int nr = sig->nr_params + (sig->returns != LBR_RETURNS_VOID);

	for (int i = 0; i < nr; i++)
		lbr_problem__add(problem, 0, "%s%s%s", i ? ", " : "\n  The names are ",
				 i < sig->nr_params ? sig->params[i].name : "retval",
				 i + 1 < nr ? "" : ".");
	for (; field; field = field->next)
		lbr_problem__add(problem, 0, "%s%s%s",
				 field == sig->format->format.fields ? "\n  The fields are " : ", ",
				 field->name, field->next ? "" : ".");
}

static void parse_argument(struct filter_parser *p, struct operand *at)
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

/* The field whose name comes next, or NULL. @after gets what follows that name. */
static const struct tep_format_field *peek_field(const struct filter_parser *p, const char **after)
{
	struct filter_parser ahead = *p;
	char name[MAX_NAME];

	parse_name(&ahead, name);
	*after = skip_spaces(ahead.at);
	return p->sig->format ? tep_find_field(p->sig->format, name) : NULL;
}

/*
 * A tracepoint may have a field and an argument of the same name. The argument is meant, unless it
 * is a pointer that no "->" follows and the field is a plain number.
 */
static bool means_field(const struct filter_parser *p, const struct tep_format_field *field,
			const char *after)
{
	const struct lbr_param *param = find_param(p->sig, field->name);
	u32 type = param ? param->type : 0;

	if (!param)
		return true;
	return btf_is_ptr(lbr_btf__resolve(p->sig->btf, &type)) && !strstarts(after, "->") &&
	       !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_POINTER));
}

static void load_from_field(struct lbrsnap_test *test, u32 offset, u8 size)
{
	test->word = LBRSNAP_FIELDS_WORD;
	test->nr_hops = 1;
	test->offsets[0] = offset;
	test->size = size;
	test->left = 64 - 8 * size;
	test->right = test->left;
}

/* False if no field comes next. */
static bool parse_field(struct filter_parser *p, struct lbrsnap_test *test)
{
	const char *after;
	const struct tep_format_field *field = peek_field(p, &after);

	if (!field || !means_field(p, field, after))
		return false;
	if (field->flags & TEP_FIELD_IS_STRING)
		fail(p, skip_spaces(p->at), "this is a string, so compare it by == or != with one in quotes:");
	else if ((field->flags & TEP_FIELD_IS_ARRAY) || field->size < 1 || field->size > 8)
		fail(p, skip_spaces(p->at), "only numbers and strings can be compared, and this is neither:");
	else
		load_from_field(test, field->offset, field->size);
	test->is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	p->at = after;
	return true;
}

static void parse_path(struct filter_parser *p, struct lbrsnap_test *test)
{
	const char *start = skip_spaces(p->at);
	struct operand at = { .test = test };
	const struct btf_type *type;
	bool arrow;

	if (parse_field(p, test))
		return;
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
	flush_offset(&at);
	if (!at.bits || at.bit_offset + at.bits > 64)
		fail(p, start, "only numbers and pointers can be compared; name a member of this:");
	test->size = (at.bit_offset + at.bits + 7) / 8;
	test->left = 64 - at.bit_offset - at.bits;
	test->right = 64 - at.bits;
}

/* Is this "(path & constant)" followed by a comparison, rather than a group? */
static bool at_masked_operand(const struct filter_parser *p)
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

static void negate(struct truth *truth)
{
	for (size_t i = 0; i < ARRAY_SIZE(truth->rows); i++)
		truth->rows[i] = ~truth->rows[i];
}

static void intersect(struct truth *truth, struct truth other)
{
	for (size_t i = 0; i < ARRAY_SIZE(truth->rows); i++)
		truth->rows[i] &= other.rows[i];
}

/* Add @test to the filter, and return its truth table. @start is its text, for an error. */
static struct truth add_test(struct filter_parser *p, const struct lbrsnap_test *test,
			     const char *start)
{
	u32 number = p->filter->nr_tests;
	struct truth truth = {};

	if (number == LBRSNAP_TESTS)
		fail(p, start, "there can be at most " __stringify(LBRSNAP_TESTS) " comparisons, and a string takes one for each 8 bytes:");
	if (p->err)
		return truth;
	p->filter->tests[p->filter->nr_tests++] = *test;
	for (u32 row = 0; row < TRUTH_ROWS; row++)
		truth.rows[row / 64] |= (u64)(row >> number & 1) << row % 64;
	return truth;
}

/* The string at @quote is compared a word at a time, with the 0 that ends it. */
static struct truth parse_string(struct filter_parser *p, const struct tep_format_field *field,
				 const char *quote)
{
	bool is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC;
	size_t len = strcspn(quote + 1, "\""), offset = field->offset;
	struct truth all = {};

	if (!quote[1 + len])
		fail(p, quote, "this string is not closed:");
	else if (!is_dynamic && len >= (size_t)field->size)
		fail(p, quote, "this is longer than that field can be:");
	else
		p->at = quote + len + 2;
	if (is_dynamic)
		offset = field->flags & TEP_FIELD_IS_RELATIVE ? offset + field->size : 0;
	negate(&all);
	for (size_t done = 0; !p->err && done <= len; done += sizeof(u64)) {
		struct lbrsnap_test test = {
			.mask = ~0ULL, .compare = LBRSNAP_EQ,
			.string_at = is_dynamic ? field->offset : 0,
		};

		load_from_field(&test, offset + done, min(len + 1 - done, sizeof(u64)));
		memcpy(&test.value, quote + 1 + done, min(len - done, sizeof(u64)));
		intersect(&all, add_test(p, &test, quote));
	}
	return all;
}

static struct truth parse_number_comparison(struct filter_parser *p)
{
	static const struct { const char *token; u8 compare; } operators[] = {
		{ "==", LBRSNAP_EQ }, { "!=", LBRSNAP_NE }, { "<=", LBRSNAP_LE },
		{ ">=", LBRSNAP_GE }, { "<", LBRSNAP_LT }, { ">", LBRSNAP_GT },
	};
	struct lbrsnap_test test = { .mask = ~0ULL, .compare = LBRSNAP_NE };
	const char *start = p->at;
	bool bracketed = accept(p, "(");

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
	if (!p->err)
		wrap_negative(&test);
	return add_test(p, &test, start);
}

static struct truth parse_comparison(struct filter_parser *p)
{
	const char *after;
	const struct tep_format_field *field = peek_field(p, &after);
	struct truth truth;

	if (!field || !(field->flags & TEP_FIELD_IS_STRING) ||
	    (!strstarts(after, "==") && !strstarts(after, "!=")) || *skip_spaces(after + 2) != '"')
		return parse_number_comparison(p);
	truth = parse_string(p, field, skip_spaces(after + 2));
	if (*after == '!')
		negate(&truth);
	return truth;
}

static struct truth parse_unary(struct filter_parser *p)
{
	struct truth truth = {};

	if (++p->nesting > MAX_NESTING) {
		fail(p, p->at, "this is nested too deeply:");
	} else if (accept(p, "!")) {
		truth = parse_unary(p);
		negate(&truth);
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

static struct truth parse_and(struct filter_parser *p)
{
	struct truth all = parse_unary(p);

	while (accept(p, "&&"))
		intersect(&all, parse_unary(p));
	return all;
}

static struct truth parse_or(struct filter_parser *p)
{
	struct truth any = parse_and(p);

	while (accept(p, "||")) {
		struct truth next = parse_and(p);

		for (size_t i = 0; i < ARRAY_SIZE(any.rows); i++)
			any.rows[i] |= next.rows[i];
	}
	return any;
}

/* Compile @text for the function @sig. Returns 0, or -EINVAL with @problem set. */
int lbr_filter__compile(struct lbrsnap_filter *filter, const char *text,
			const struct lbr_signature *sig, struct lbr_problem *problem)
{
	struct filter_parser p = {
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

/* True if @filter tests a tracepoint's formatted fields, and not only its raw arguments. */
bool lbr_filter__reads_fields(const struct lbrsnap_filter *filter)
{
	for (u32 i = 0; i < filter->nr_tests; i++) {
		if (filter->tests[i].word == LBRSNAP_FIELDS_WORD)
			return true;
	}
	return false;
}
