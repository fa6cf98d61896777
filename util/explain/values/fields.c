// SPDX-License-Identifier: GPL-2.0
/*
 * BTF has no locals and no locations, but it has each function's parameters. So an
 * operand can be named if it is a copy of a parameter, or of what one points to.
 */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/bpf_attr.h"
#include "fields.h"
#include "masks.h"
#include "util/build-id.h"

#define WORD		sizeof(u64)
/* Only damaged BTF nests structs this deep. */
#define MAX_DEPTH	16
/* A constant below this reads better in decimal. */
#define SMALL		0x10000

void lbr_types__exit(struct lbr_types *types)
{
	btf__free(types->btf);
	*types = (struct lbr_types){};
}

/* A debug file need not have BTF, and libbpf would warn of that. */
static struct btf *parse_quietly(const char *path)
{
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	struct btf *btf = btf__parse_elf(path, NULL);

	libbpf_set_print(print);
	return btf;
}

/* The running kernel's BTF if the recording is of that build, or else the vmlinux's; or NULL. */
static const struct btf *btf_of(const struct lbr_case *c)
{
	const struct lbr_debuginfo *di = c->lines->kernel->debuginfo;
	const char *build_id = c->lines->recording->meta.build_id;
	char running[SBUILD_ID_SIZE] = "";
	struct lbr_types *types = c->types;

	if (!strcmp(types->build_id, build_id))
		return types->btf;
	lbr_types__exit(types);
	scnprintf(types->build_id, sizeof(types->build_id), "%s", build_id);
	sysfs__sprintf_build_id(NULL, running);
	if (*build_id && !strcmp(running, build_id))
		types->btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
	else if (di)
		types->btf = parse_quietly(di->path);
	return types->btf;
}

static const struct btf_type *resolve(const struct btf *btf, u32 id)
{
	int resolved = id ? btf__resolve_type(btf, id) : 0;

	return btf__type_by_id(btf, max(resolved, 0));
}

static s64 offset_in(const struct btf *btf, const struct btf_type *type, const char *member)
{
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off) ?: "", member))
			return btf_member_bit_offset(type, i) / 8;
	}
	return -1;
}

/* The offset of a kernel struct's member, from the recording or else from BTF. -1 if unknown. */
s64 lbr_case__offset(const struct lbr_case *c, enum lbr_offset which)
{
	const struct lbr_sysctl *saved =
		lbr_recording__sysctl(c->lines->recording, lbr_offset__key(which));
	const struct lbr_member member = lbr_offset__member(which);
	const struct btf *btf;

	if (saved && saved->value[0])
		return strtoll(saved->value, NULL, 10);
	btf = btf_of(c);
	if (btf && !c->types->has_offset[which]) {
		int id = btf__find_by_name_kind(btf, member.structure, BTF_KIND_STRUCT);

		c->types->offsets[which] = offset_in(btf, resolve(btf, max(id, 0)), member.name);
		c->types->has_offset[which] = true;
	}
	return btf ? c->types->offsets[which] : -1;
}

static bool set_type(struct lbr_field *field, const struct btf *btf, u32 id)
{
	const struct btf_type *type = resolve(btf, id);

	field->type = id;
	field->is_pointer = btf_is_ptr(type);
	field->size = field->is_pointer ? WORD : type->size;
	field->is_signed = btf_is_int(type) && (btf_int_encoding(type) & BTF_INT_SIGNED);
	return field->is_pointer ||
	       ((btf_is_int(type) || btf_is_any_enum(type)) && type->size <= WORD);
}

/*
 * Names the parameter in @reg. Gives up at a struct passed by value, which shifts the later ones.
 */
static bool name_parameter(struct lbr_field *field, const struct btf *btf, const char *function,
			   enum lbr_reg reg)
{
	int id = btf__find_by_name_kind(btf, function, BTF_KIND_FUNC);
	const struct btf_type *proto =
		id > 0 ? btf__type_by_id(btf, btf__type_by_id(btf, id)->type) : NULL;

	for (int i = 0;
	     proto && btf_is_func_proto(proto) && i < min_t(int, btf_vlen(proto), LBR_NR_ARG_REGS);
	     i++) {
		const struct btf_param *param = &btf_params(proto)[i];

		if (!set_type(field, btf, param->type))
			return false;
		if (lbr_x86__arg_reg(i) == reg)
			return scnprintf(field->name, sizeof(field->name), "%s",
					 btf__name_by_offset(btf, param->name_off));
	}
	return false;
}

struct member_search {
	const struct btf	*btf;
	const char		*hint;
	const char		*owner, *member;	/* the current struct and member */
	u8			size;
	struct lbr_field	found;
	int			nr_found;
	bool			is_hinted;
};

/* In a union several members match. Prefer the one that the source names, and else the first. */
static void consider(struct member_search *s, const char *name, u32 type, u64 skipped)
{
	struct lbr_field field = { .skipped = skipped, .owner = s->owner, .member = s->member };
	const char *hinted = strstr(s->hint, name);

	if (!set_type(&field, s->btf, type) || skipped + s->size > field.size || s->is_hinted)
		return;
	s->is_hinted =
		hinted && !strchr("_abcdefghijklmnopqrstuvwxyz", hinted[strlen(name)] ?: ' ');
	if (s->nr_found++ && !s->is_hinted)
		return;
	scnprintf(field.name, sizeof(field.name), "%s", name);
	s->found = field;
}

/* Finds the scalar members of @type at @offset. @prefix ends in "->" or ".". */
static void search_members(struct member_search *s, const struct btf_type *type, u64 offset,
			   const char *prefix, int depth)
{
	const char *owner = type->name_off ? btf__name_by_offset(s->btf, type->name_off) : s->owner;

	for (int i = 0; btf_is_composite(type) && depth < MAX_DEPTH && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = btf__name_by_offset(s->btf, member->name_off) ?: "";
		const struct btf_type *inner = resolve(s->btf, member->type);
		u64 within = offset - btf_member_bit_offset(type, i) / 8;
		char name[LBR_MAX_NAME];

		if (btf_member_bitfield_size(type, i) ||
		    (s64)within < 0 || (s64)within >= btf__resolve_size(s->btf, member->type))
			continue;
		scnprintf(name, sizeof(name), "%s%s%s", prefix, own,
			  *own && btf_is_composite(inner) ? "." : "");
		s->owner = owner;
		s->member = own;
		if (btf_is_composite(inner))
			search_members(s, inner, within, name, depth + 1);
		else
			consider(s, name, member->type, within);
	}
}

/*
 * For a union bpf_attr, returns the member that the bpf() command uses, and adds its name to
 * @prefix. Any other @type is returned as it is.
 */
static const struct btf_type *narrow(const struct lbr_snapshot *snap, const struct btf *btf,
				     const struct btf_type *type, char prefix[LBR_MAX_NAME])
{
	const struct lbr_piece *args = lbr_saved__find(snap, LBR_PIECE_SYSCALL_ARGS);
	size_t len = strlen(prefix);
	u32 used = 0;

	if (args && args->size >= WORD && !strcmp(snap->target->syscall ?: "", "bpf") &&
	    btf_is_union(type) && !strcmp(btf__name_by_offset(btf, type->name_off) ?: "", "bpf_attr"))
		used = lbr_bpf_attr__member(btf, type, args->data[0]);
	for (int i = 0; used && i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_members(type)[i].name_off);

		if (btf_members(type)[i].type == used && name && *name)
			scnprintf(prefix + len, LBR_MAX_NAME - len, "%s.", name);
	}
	return used ? resolve(btf, used) : type;
}

static bool name_field(struct lbr_field *field, const struct lbr_comparison *comparison,
		       const struct btf *btf, u8 number)
{
	const struct lbr_name *name = &comparison->world->names[number];
	struct member_search s = { .btf = btf, .hint = comparison->hint, .size = name->size };
	const struct btf_type *type;
	char prefix[LBR_MAX_NAME];

	if (name->reg != LBR_NO_REG)
		return name_parameter(field, btf, comparison->site->cfg->func->name, name->reg);
	if (!name->base || !name_field(field, comparison, btf, name->base) || !field->is_pointer ||
	    field->has_aliases || comparison->world->names[name->base].size % WORD)
		return false;
	scnprintf(prefix, sizeof(prefix), "%s->", field->name);
	type = narrow(comparison->snap, btf, resolve(btf, resolve(btf, field->type)->type), prefix);
	search_members(&s, type, name->offset, prefix, 0);
	*field = s.found;
	field->has_aliases = s.nr_found > 1 && !s.is_hinted;
	return s.nr_found;
}

/* @size is that of the comparison. False if the operand is neither a field nor a constant. */
static bool describe_operand(struct lbr_comparison *comparison, int which, u8 size)
{
	struct lbr_field *field = &comparison->fields[which];
	struct lbr_word word = comparison->words[which];
	const struct lbr_name *name = &comparison->world->names[word.name];
	const struct btf *btf;

	if (lbr_word__has(word, size) && !(word.marks & LBR_MARK_STACK))
		return true;
	if (!word.name || comparison->site->cfg->func->module)
		return false;
	btf = btf_of(comparison->c);
	if (!btf || !name_field(field, comparison, btf, word.name)) {
		*field = (struct lbr_field){};
		return false;
	}
	field->is_whole = name->size ? name->size == field->size : size >= field->size;
	field->is_whole &= size >= field->size || comparison->masking;
	return true;
}

static void spell(const struct lbr_comparison *comparison, int which, u8 size, bool is_signed,
		  char text[LBR_MAX_NAME])
{
	u64 num = lbr_low_bytes(comparison->words[which].num, size);
	s64 extended = lbr_sign_extend(num, size);

	if (comparison->fields[which].name[0])
		scnprintf(text, LBR_MAX_NAME, "%s", comparison->fields[which].name);
	else if (is_signed && extended > -SMALL && extended < SMALL)
		scnprintf(text, LBR_MAX_NAME, "%lld", (long long)extended);
	else
		scnprintf(text, LBR_MAX_NAME, num < SMALL ? "%llu" : "%#llx",
			  (unsigned long long)num);
}

static bool describe_call(const struct lbr_comparison *comparison, const char *relation,
			  char text[LBR_MAX_TEXT])
{
	const struct lbr_site *site = comparison->site;
	const struct lbr_func *callee = lbr_case__callee(
		comparison->c, site->cfg, lbr_cfg__tested_call(site->cfg, site->idx));

	/* With the source on the screen, this would only repeat it. */
	return callee && !*comparison->hint &&
	       scnprintf(text, LBR_MAX_TEXT, "%s() %s 0", callee->name, relation);
}

/*
 * Describes "(field & mask) relation wanted". If the source is shown too, this is only worth a line
 * if the bits have names and the source hides the member, as path_noexec(path) does.
 */
static bool describe_bits(const struct lbr_comparison *comparison, u64 mask, const char *relation,
			  u64 wanted, char text[LBR_MAX_TEXT])
{
	const struct lbr_field *field = &comparison->fields[0];
	char bits[2][LBR_MAX_TEXT];
	bool is_named = lbr_mask__spell(field->owner, field->member, mask, bits[0], LBR_MAX_TEXT);

	if (*comparison->hint && (!is_named || strstr(comparison->hint, field->member)))
		return false;
	lbr_mask__spell(field->owner, field->member, wanted, bits[1], LBR_MAX_TEXT);
	return scnprintf(text, LBR_MAX_TEXT, "(%s & %s) %s %s", field->name, bits[0], relation,
			 bits[1]);
}

static bool describe(struct lbr_comparison *comparison, u8 cc, char text[LBR_MAX_TEXT])
{
	const struct lbr_op *op = lbr_cfg__op(comparison->site->cfg, comparison->compare);
	const struct lbr_field *left = &comparison->fields[0], *right = &comparison->fields[1];
	const struct lbr_op *masking = comparison->masking;
	bool is_alone = lbr_op__tests_register(op);
	bool is_signed, is_equality = lbr_cc__tests_equality(cc);
	const char *relation = lbr_x86__relation(cc, is_alone, &is_signed);
	char words[2][LBR_MAX_NAME];
	u8 size = op->dst.size;
	u64 number;

	if (!relation)
		return false;
	if (describe_call(comparison, relation, text))
		return true;
	if (is_alone)
		comparison->words[1] = lbr_word__of(0, 0);
	if (!describe_operand(comparison, 0, size) || !describe_operand(comparison, 1, size) ||
	    (!left->name[0] && !right->name[0]))
		return false;
	number = lbr_low_bytes(comparison->words[1].num, size);
	if (!is_alone && lbr_op__tests_bits(op))
		return is_equality && !right->name[0] &&
		       describe_bits(comparison, number << 8 * left->skipped, relation, 0, text);
	if (masking)
		return is_equality && !right->name[0] && !left->skipped &&
		       describe_bits(comparison, lbr_low_bytes(masking->src.num, masking->dst.size),
				     relation, number, text);
	if ((!is_alone && !lbr_op__compares_numbers(op)) || (left->name[0] && !left->is_whole) ||
	    (right->name[0] && !right->is_whole))
		return false;
	/* The address of a kernel object tells the user nothing. */
	if (left->is_pointer && !right->name[0] && (s64)comparison->words[1].num < 0)
		return false;
	/* An unsigned comparison of a signed field would read wrongly as C. */
	if (!is_equality && !is_signed && (left->is_signed || right->is_signed))
		return false;
	for (int i = 0; i < 2; i++)
		spell(comparison, i, size, is_signed || left->is_signed, words[i]);
	return scnprintf(text, LBR_MAX_TEXT, "%s %s %s", words[0], relation, words[1]);
}

/* Writes the comparison as a C expression that was true. False, with @text empty, if it cannot. */
bool lbr_comparison__describe(struct lbr_comparison *comparison, char text[LBR_MAX_TEXT])
{
	const struct lbr_site *site = comparison->site;
	u8 cc = lbr_cfg__condition(site->cfg, site->idx);
	bool has_aliases = false;
	size_t len;

	text[0] = '\0';
	if (site->taken < 0 || cc == LBR_NO_CC || !describe(comparison, cc ^ !site->taken, text))
		return false;
	for (int i = 0; i < 2; i++) {
		has_aliases |= comparison->fields[i].has_aliases;
		comparison->fields[i].is_whole &= !comparison->fields[i].has_aliases;
	}
	/* Do not guess at a member of a union when the source is shown. */
	if (has_aliases && *comparison->hint) {
		text[0] = '\0';
		return false;
	}
	len = strlen(text);
	if (has_aliases)
		scnprintf(text + len, LBR_MAX_TEXT - len, " (or another member of that union)");
	return true;
}
