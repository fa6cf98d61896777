// SPDX-License-Identifier: GPL-2.0
/* Layouts of structs and signatures of functions, from BTF and from tracepoints' formats. */
#include <errno.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/compat.h"
#include "types.h"
#include "util/trace-event.h"

/* The largest struct argument that a BPF trampoline passes on, in bytes. */
#define MAX_STRUCT_ARG	16
#define SYSCALL_ARGS	6

/* The type *@id without its typedefs and qualifiers. *@id is updated to match. */
const struct btf_type *lbr_btf__resolve(const struct btf *btf, u32 *id)
{
	const struct btf_type *type = btf__type_by_id(btf, *id);

	while (btf_is_mod(type) || btf_is_typedef(type)) {
		*id = type->type;
		type = btf__type_by_id(btf, *id);
	}
	return type;
}

bool lbr_btf__is_signed(const struct btf_type *type)
{
	if (btf_is_any_enum(type))
		return btf_kflag(type);
	return btf_is_int(type) && (btf_int_encoding(type) & BTF_INT_SIGNED);
}

/* NULL if there is none. */
const struct btf_type *lbr_btf__find_struct(const struct lbr_btf *btf, const char *name)
{
	u32 id = lbr_btf__find(btf, name, BTF_KIND_STRUCT);

	return id ? btf__type_by_id(btf->btf, id) : NULL;
}

static int offset_in(const struct btf *btf, const struct btf_type *type, const char *member)
{
	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return btf_member_bit_offset(type, i) / 8;
	}
	return -1;
}

/* The offset of a struct's member in bytes, or -1 if this kernel has none of that name. */
int lbr_btf__offset_of(const struct lbr_btf *btf, const char *structure, const char *member)
{
	return offset_in(btf->btf, lbr_btf__find_struct(btf, structure), member);
}

/* The same without an index. It is slow, but for a module it finds the structs of vmlinux too. */
int lbr_btf__offset(const struct btf *btf, const char *structure, const char *member)
{
	int id = btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT);

	return id > 0 ? offset_in(btf, btf__type_by_id(btf, id), member) : -1;
}

/* The name of the innermost member of the struct @type that holds the byte at @offset, or NULL. */
const char *lbr_btf__member_at(const struct btf *btf, const struct btf_type *type, u32 offset)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		u32 start = btf_member_bit_offset(type, i) / 8, id = member->type;
		const struct btf_type *inner = lbr_btf__resolve(btf, &id);
		const char *name = btf__name_by_offset(btf, member->name_off);

		if (offset < start || offset - start >= btf__resolve_size(btf, id))
			continue;
		/* An atomic_t and its like are numbers in a struct of one member. */
		if (btf_is_composite(inner) && (btf_vlen(inner) > 1 || !*name))
			return lbr_btf__member_at(btf, inner, offset - start);
		return name;
	}
	return NULL;
}

/* The size of a struct, or -1. */
int lbr_btf__size(const struct lbr_btf *btf, const char *structure)
{
	const struct btf_type *type = lbr_btf__find_struct(btf, structure);

	return type ? (int)type->size : -1;
}

static u64 enumerator_value(const struct btf_type *type, int i)
{
	if (btf_is_enum64(type))
		return btf_enum64_value(&btf_enum64(type)[i]);
	return btf_kflag(type) ? (u64)btf_enum(type)[i].val : (u32)btf_enum(type)[i].val;
}

/* Find the *@value of the enum constant @name. False if there is none. */
bool lbr_btf__enumerator(const struct btf *btf, const char *name, u64 *value)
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

static void name_by_position(struct lbr_param *param, int index)
{
	scnprintf(param->name, sizeof(param->name), "arg%d", index + 1);
}

/* Describe the return type @id in @sig. Returns NULL, or why fexit cannot attach. */
static const char *set_returns(struct lbr_signature *sig, u32 id)
{
	const struct btf_type *type = lbr_btf__resolve(sig->btf, &id);

	sig->return_size = btf_is_ptr(type) || !id ? 8 : type->size;
	sig->return_is_signed = lbr_btf__is_signed(type);
	if (!id)
		sig->returns = LBR_RETURNS_VOID;
	else if (btf_is_ptr(type))
		sig->returns = LBR_RETURNS_POINTER;
	else if ((!btf_is_int(type) && !btf_is_any_enum(type)) || type->size > 8)
		return "it returns a struct, which a BPF trampoline cannot pass on";
	else if (btf_is_int(type) && (btf_int_encoding(type) & BTF_INT_BOOL))
		sig->returns = LBR_RETURNS_BOOL;
	else
		sig->returns = type->size == 8 ? LBR_RETURNS_LONG : LBR_RETURNS_INT;
	return NULL;
}

static bool points_to_const(const struct btf *btf, u32 id)
{
	const struct btf_type *type = lbr_btf__resolve(btf, &id);

	if (!btf_is_ptr(type))
		return false;
	do {
		type = btf__type_by_id(btf, type->type);
	} while (!btf_is_const(type) && (btf_is_mod(type) || btf_is_typedef(type)));
	return btf_is_const(type);
}

/*
 * Fill in @sig from the prototype @proto, without its first @skip parameters. Returns NULL, or the
 * reason why a BPF trampoline cannot attach to such a function.
 */
const char *lbr_signature__init(struct lbr_signature *sig, const struct btf *btf, u32 proto,
				int skip)
{
	const struct btf_type *func = btf__type_by_id(btf, proto);
	const char *skip_reason;

	*sig = (struct lbr_signature){ .btf = btf, .proto = proto };
	skip_reason = set_returns(sig, func->type);
	for (int i = skip; !skip_reason && i < btf_vlen(func); i++) {
		const struct btf_param *from = &btf_params(func)[i];
		const char *name = btf__name_by_offset(btf, from->name_off);
		struct lbr_param *param = &sig->params[sig->nr_params];
		s64 size = from->type ? btf__resolve_size(btf, from->type) : 0;

		if (!from->type)
			return "it is variadic, which a BPF trampoline cannot pass on";
		if (size <= 0 || size > MAX_STRUCT_ARG)
			return "it takes a large struct by value, which a BPF trampoline cannot pass on";
		if (sig->nr_words + (size + 7) / 8 > LBRSNAP_WORDS)
			return "it has more arguments than a BPF trampoline can pass on";
		*param = (struct lbr_param){
			.type = from->type, .word = sig->nr_words,
			.is_const = points_to_const(btf, from->type),
		};
		if (*name)
			memcpy(param->name, name, strnlen(name, sizeof(param->name) - 1));
		else
			name_by_position(param, sig->nr_params);
		sig->nr_params++;
		sig->nr_words += (size + 7) / 8;
	}
	return skip_reason;
}

/* The id of a type that is spelt as in C, such as "struct stat" or "size_t"; or 0. */
static u32 find_type(const struct lbr_btf *btf, const char *spelling)
{
	static const struct {
		const char	*prefix;
		u32		kind;
	} tags[] = {
		{ "struct ", BTF_KIND_STRUCT }, { "union ", BTF_KIND_UNION },
		{ "enum ", BTF_KIND_ENUM },
	};
	u32 id;

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		if (strstarts(spelling, tags[i].prefix))
			return lbr_btf__find(btf, spelling + strlen(tags[i].prefix), tags[i].kind);
	}
	id = lbr_btf__find(btf, strcmp(spelling, "unsigned") ? spelling : "unsigned int",
			   BTF_KIND_UNKN);
	/* gcc calls it "long int", and clang "long". */
	if (!id && !strcmp(spelling, "long"))
		id = lbr_btf__find(btf, "long int", BTF_KIND_UNKN);
	return id;
}

/* NULL if tracefs has no such event. It lasts as long as the process. */
struct tep_event *lbr_tracepoint__format(const char *system, const char *event)
{
	struct tep_event *format = trace_event__tp_format(system, event);

	return IS_ERR(format) ? NULL : format;
}

/* Describe @param by a tracepoint's @field, whose type is text such as "const struct foo *". */
static void set_syscall_param(const struct lbr_btf *btf, struct lbr_param *param,
			      const struct tep_format_field *field)
{
	const char *type = field->type, *star = strchr(type, '*');
	char base[64];

	scnprintf(param->name, sizeof(param->name), "%s", field->name);
	if (star && strchr(star + 1, '*'))
		return;
	param->is_pointer = star;
	param->is_const = star && strstarts(type, "const ");
	if (strstarts(type, "const "))
		type += strlen("const ");
	scnprintf(base, sizeof(base), "%.*s", (int)strcspn(type, "*"), type);
	param->type = find_type(btf, strim(base));
	param->points = star && param->type;
	param->is_untyped = star && strstarts(base, "void");
}

/*
 * In a sys_enter_* event, the parameters follow __syscall_nr. Newer kernels add copies of strings
 * after them, as dynamic fields.
 */
static void read_syscall_params(struct lbr_signature *sig, const struct lbr_btf *btf,
				struct tep_event *format)
{
	const struct tep_format_field *field = tep_find_field(format, "__syscall_nr");

	if (!field)
		return;
	sig->nr_params = 0;
	sig->has_names = true;
	for (field = field->next; field && sig->nr_params < SYSCALL_ARGS; field = field->next) {
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			set_syscall_param(btf, &sig->params[sig->nr_params++], field);
	}
}

/*
 * BTF sees only the handler's struct pt_regs. The real parameters are in the
 * system call's tracepoint; without that, or without @handler, they are six
 * plain words.
 */
void lbr_signature__of_syscall(struct lbr_signature *sig, const struct lbr_btf *vmlinux,
			       const char *handler)
{
	struct tep_event *format;
	char event[128];

	sig->from_regs = true;
	sig->has_names = false;
	sig->nr_params = SYSCALL_ARGS;
	for (int i = 0; i < SYSCALL_ARGS; i++) {
		sig->params[i] = (struct lbr_param){ .word = i };
		name_by_position(&sig->params[i], i);
	}
	/* A 32-bit call has no tracepoint, and its structs differ from those of the 64-bit one. */
	if (!handler || !strstarts(handler, LBR_SYSCALL_PREFIX))
		return;
	scnprintf(event, sizeof(event), "sys_enter_%s", handler + strlen(LBR_SYSCALL_PREFIX));
	format = lbr_tracepoint__format("syscalls", event);
	if (format)
		read_syscall_params(sig, vmlinux, format);
}

static __printf(2, 0) void print_to_strbuf(void *out, const char *fmt, va_list args)
{
	char text[512];

	vscnprintf(text, sizeof(text), fmt, args);
	strbuf_addstr(out, text);
}

/* A btf_dump that prints to @out, or NULL. Free it with btf_dump__free(). */
struct btf_dump *lbr_btf__dumper(const struct btf *btf, struct strbuf *out)
{
	return btf_dump__new(btf, print_to_strbuf, out, NULL);
}

/* Print the prototype as C, for a function called @name. */
int lbr_signature__print(const struct lbr_signature *sig, const char *name, struct strbuf *out)
{
	LIBBPF_OPTS(btf_dump_emit_type_decl_opts, opts, .field_name = name);
	struct btf_dump *dump = lbr_btf__dumper(sig->btf, out);
	int err = dump ? btf_dump__emit_type_decl(dump, sig->proto, &opts) : -ENOMEM;

	btf_dump__free(dump);
	return err;
}
