// SPDX-License-Identifier: GPL-2.0
/* From an expression such as "attr->key_size" to a variable, its members, and their bytes. */
#include <dwarf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/dwarf-aux.h"
#include "variable.h"

#define MAX_NAME	64
/* Only damaged DWARF nests blocks or nameless members this deep. */
#define MAX_DEPTH	32
#define WORD		sizeof(u64)

#define for_each_child(parent, child) \
	for (int more = !dwarf_child(parent, child); more; more = !dwarf_siblingof(child, child))

/* The object that a part of an expression stands for. */
struct lvalue {
	Dwarf_Die	type;
	Dwarf_Die	*variable;	/* that holds it; or NULL, and @pointer leads to it */
	struct lbr_term	pointer;
	u64		offset;
	int		first_bit, nr_bits;	/* of a bit field */
};

static bool is_variable(Dwarf_Die *die, const char *name)
{
	int tag = dwarf_tag(die);

	return (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
	       die_compare_name(die, name);
}

/* Finds @name in the innermost block around @pc that declares it. Returns how many it declares. */
static int find_local(Dwarf_Die *scope, const char *name, u64 pc, Dwarf_Die *found, int depth)
{
	Dwarf_Die child;
	int nr = 0;

	for_each_child(scope, &child) {
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_DEPTH &&
		    dwarf_haspc(&child, pc) > 0)
			nr = find_local(&child, name, pc, found, depth + 1);
		if (nr)
			return nr;
	}
	for_each_child(scope, &child) {
		if (is_variable(&child, name) && !nr++)
			*found = child;
	}
	return nr;
}

static bool declares(Dwarf_Die *scope, const char *name, int depth)
{
	Dwarf_Die child;

	for_each_child(scope, &child) {
		if (is_variable(&child, name) ||
		    (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_DEPTH &&
		     declares(&child, name, depth + 1)))
			return true;
	}
	return false;
}

/* A local that the compiler dropped still hides a global of its name. */
static bool find_global(Dwarf_Die *scope, const char *name, Dwarf_Die *found)
{
	Dwarf_Die origin, unit, child;
	Dwarf_Attribute attr;
	bool any = false;

	if (declares(scope, name, 0) || !dwarf_diecu(scope, &unit, NULL, NULL) ||
	    (dwarf_formref_die(dwarf_attr(scope, DW_AT_abstract_origin, &attr), &origin) &&
	     declares(&origin, name, 0)))
		return false;
	for_each_child(&unit, &child) {
		if (is_variable(&child, name) && (!any || dwarf_hasattr(&child, DW_AT_location))) {
			*found = child;
			any = true;
		}
	}
	return any;
}

static u64 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attr), &number) ? 0 : number;
}

static bool enter_member(struct lvalue *o, Dwarf_Die *member)
{
	u64 bit = number_of(member, DW_AT_data_bit_offset);

	if (!die_get_real_type(member, &o->type))
		return false;
	o->offset += number_of(member, DW_AT_data_member_location);
	o->nr_bits = number_of(member, DW_AT_bit_size);
	/* DWARF 4 counts a field's bits from the top of its unit. */
	if (dwarf_hasattr(member, DW_AT_bit_offset))
		bit = 8 * dwarf_bytesize(&o->type) - number_of(member, DW_AT_bit_offset) -
		      o->nr_bits;
	o->offset += bit / 8;
	o->first_bit = bit % 8;
	return o->nr_bits >= 0 && o->nr_bits <= 64 - o->first_bit;
}

static bool find_member(struct lvalue *o, const char *name, int depth)
{
	Dwarf_Die child;

	for_each_child(&o->type, &child) {
		struct lvalue inner = *o;

		if (dwarf_tag(&child) != DW_TAG_member ||
		    (dwarf_diename(&child) && !die_compare_name(&child, name)) ||
		    !enter_member(&inner, &child))
			continue;
		if (dwarf_diename(&child) ||
		    (depth < MAX_DEPTH && find_member(&inner, name, depth + 1))) {
			*o = inner;
			return true;
		}
	}
	return false;
}

/* An extern variable has no DWARF location in the unit that uses it, so use the symbol table. */
static bool locate(const struct lbr_eval_ctx *at, const struct lvalue *o, u8 size,
		   struct lbr_location *location)
{
	struct lbr_debuginfo *di = lbr_eval_ctx__inlines(at)->debuginfo;
	u64 addr;

	*location = (struct lbr_location){ o->pointer, true };
	location->term.offset += o->offset;
	if (!o->variable)
		return true;
	if (!dwarf_hasattr(o->variable, DW_AT_declaration))
		return lbr_eval_ctx__locate(at, o->variable, o->offset, size, location);
	addr = at->func->module ? 0 : lbr_debuginfo__symbol(di, dwarf_diename(o->variable), size);
	location->term.word = lbr_word__of(addr - di->text + at->lines->recording->meta.text, 0);
	return addr;
}

static bool read_object(const struct lbr_eval_ctx *at, const struct lvalue *o, u8 size,
			struct lbr_term *term)
{
	struct lbr_location location;

	if (!locate(at, o, size, &location))
		return false;
	*term = location.term;
	if (location.in_memory)
		*term = (struct lbr_term){
			.word = lbr_known__load(at->state, at->world, term->word, term->offset,
						size),
		};
	return true;
}

static bool follow_pointer(const struct lbr_eval_ctx *at, struct lvalue *o)
{
	struct lvalue target = {};

	if (dwarf_tag(&o->type) != DW_TAG_pointer_type ||
	    !die_get_real_type(&o->type, &target.type) ||
	    !read_object(at, o, WORD, &target.pointer))
		return false;
	*o = target;
	return true;
}

/* A kuid_t and its like are numbers in a struct of one member. */
static void unwrap(struct lvalue *o)
{
	Dwarf_Die member, other;

	if (dwarf_tag(&o->type) == DW_TAG_structure_type && !dwarf_child(&o->type, &member) &&
	    dwarf_siblingof(&member, &other))
		enter_member(o, &member);
}

static const char *label_of(Dwarf_Die *enumeration, const struct lbr_scalar *value)
{
	Dwarf_Die child;

	for_each_child(enumeration, &child) {
		if (lbr_low_bytes(number_of(&child, DW_AT_const_value), value->size) ==
		    value->word.num)
			return dwarf_diename(&child);
	}
	return NULL;
}

/* The bytes of @num above the value's size do not count. */
void lbr_scalar__set(struct lbr_scalar *value, u64 num)
{
	value->word.num = lbr_low_bytes(num, value->size);
	if (dwarf_tag(&value->type) == DW_TAG_enumeration_type)
		value->label = label_of(&value->type, value);
}

static bool read_scalar(const struct lbr_eval_ctx *at, struct lvalue *o, struct lbr_scalar *value)
{
	int tag = dwarf_tag(&o->type), size = dwarf_bytesize(&o->type);
	struct lbr_term term;
	u8 stored;
	u64 num;

	if (tag == DW_TAG_pointer_type)
		size = WORD;
	else if (tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type)
		return false;
	stored = o->nr_bits ? DIV_ROUND_UP(o->first_bit + o->nr_bits, 8) : size;
	if (size < 1 || size > (int)WORD || !read_object(at, o, stored, &term) ||
	    (term.word.marks & LBR_MARK_STACK))
		return false;
	*value = (struct lbr_scalar){
		.word = term.word, .size = size, .is_pointer = tag == DW_TAG_pointer_type,
		.is_known = lbr_word__has(term.word, stored),
		.is_signed = die_is_signed_type(&o->type) && !o->nr_bits,
		.is_copy = term.word.name && !term.offset && !o->nr_bits, .type = o->type,
	};
	num = term.word.num + term.offset;
	if (o->nr_bits)
		num = num >> o->first_bit & ~0ULL >> (64 - o->nr_bits);
	lbr_scalar__set(value, num);
	return true;
}

static const char *take_name(const char *expression, char name[MAX_NAME])
{
	size_t len = strcspn(expression, ".-");

	scnprintf(name, MAX_NAME, "%.*s", (int)len, expression);
	return expression + len;
}

/* A single location, unlike a location list, holds only while @pc is in the variable's scope. */
static bool is_in_force(Dwarf_Die *variable, Dwarf_Die *scope, u64 pc)
{
	Dwarf_Attribute attr;

	return dwarf_haspc(scope, pc) > 0 || !dwarf_attr(variable, DW_AT_location, &attr) ||
	       dwarf_whatform(&attr) != DW_FORM_exprloc;
}

/*
 * Evaluates @expression within the function of @scope. False unless it is a scalar that DWARF can
 * locate. Even on success, its value is only valid if value->is_known.
 */
bool lbr_eval_ctx__evaluate(const struct lbr_eval_ctx *at, const struct lbr_inline *scope,
			    const char *expression, struct lbr_scalar *value)
{
	Dwarf_Die function = scope->die, variable;
	struct lvalue o = { .variable = &variable };
	const struct lbr_inlines *inlines = function.addr ? lbr_eval_ctx__inlines(at) : NULL;
	char name[MAX_NAME];
	int nr;

	if (!inlines || !inlines->nr || !inlines->debuginfo)
		return false;
	expression = take_name(expression, name);
	nr = find_local(&function, name, inlines->pc, &variable, 0);
	if (nr ? nr > 1 || !is_in_force(&variable, &function, inlines->pc) :
		 !find_global(&function, name, &variable))
		return false;
	if (!die_get_real_type(&variable, &o.type))
		return false;
	while (*expression) {
		if (*expression == '-' && (expression[1] != '>' || !follow_pointer(at, &o)))
			return false;
		expression = take_name(expression + (*expression == '-' ? 2 : 1), name);
		if (!find_member(&o, name, 0))
			return false;
	}
	unwrap(&o);
	return read_scalar(at, &o, value);
}
