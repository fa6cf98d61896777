// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "types.h"

#define MAX_STRUCT_ARG	16
#define SYSCALL_ARGS	6

/* See through typedefs and qualifiers. */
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

static void name_by_position(struct lbr_param *param, int index)
{
	scnprintf(param->name, sizeof(param->name), "arg%d", index + 1);
}

static const char *set_returns(struct lbr_signature *sig, u32 id)
{
	const struct btf_type *type = lbr_btf__resolve(sig->btf, &id);

	sig->return_size = btf_is_ptr(type) || !id ? 8 : type->size;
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

/* Leave out the first @skip parameters. The result is NULL, or why fentry cannot attach. */
const char *lbr_signature__init(struct lbr_signature *sig, const struct btf *btf, u32 proto,
				int skip)
{
	const struct btf_type *func = btf__type_by_id(btf, proto);
	const char *unfit;

	*sig = (struct lbr_signature){ .btf = btf, .proto = proto };
	unfit = set_returns(sig, func->type);
	for (int i = skip; !unfit && i < btf_vlen(func); i++) {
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
		*param = (struct lbr_param){ .type = from->type, .word = sig->nr_words };
		if (*name)
			scnprintf(param->name, sizeof(param->name), "%s", name);
		else
			name_by_position(param, sig->nr_params);
		sig->nr_params++;
		sig->nr_words += (size + 7) / 8;
	}
	return unfit;
}

/* The id of a type as C spells it, or 0. */
static u32 find_type(const struct btf *btf, const char *spelling)
{
	static const struct {
		const char	*prefix;
		u32		kind;
	} tags[] = {
		{ "struct ", BTF_KIND_STRUCT }, { "union ", BTF_KIND_UNION },
		{ "enum ", BTF_KIND_ENUM },
	};
	int id;

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		if (strstarts(spelling, tags[i].prefix)) {
			id = btf__find_by_name_kind(btf, spelling + strlen(tags[i].prefix),
						    tags[i].kind);
			return max(id, 0);
		}
	}
	id = btf__find_by_name(btf, strcmp(spelling, "unsigned") ? spelling : "unsigned int");
	/* As gcc names it. */
	if (id < 0 && !strcmp(spelling, "long"))
		id = btf__find_by_name(btf, "long int");
	return max(id, 0);
}

/* From a declaration such as "const struct foo * name". */
static void set_syscall_param(const struct btf *btf, struct lbr_param *param, char *declaration)
{
	char *space = strrchr(declaration, ' '), *star = strchr(declaration, '*');

	if (!space)
		return;
	scnprintf(param->name, sizeof(param->name), "%s", space + 1);
	if (star && strchr(star + 1, '*'))
		return;
	*(star ?: space) = '\0';
	if (strstarts(declaration, "const "))
		declaration += strlen("const ");
	param->type = find_type(btf, strim(declaration));
	param->points = star && param->type;
}

/* In a tracepoint's format, the parameters are the fields after the call's number. */
static void read_syscall_params(struct lbr_signature *sig, char *format)
{
	char *at = strstr(format, "__syscall_nr;");

	sig->nr_params = 0;
	while (at && sig->nr_params < SYSCALL_ARGS && (at = strstr(at, "field:"))) {
		at += strlen("field:");
		set_syscall_param(sig->btf, &sig->params[sig->nr_params++], strsep(&at, ";"));
	}
}

/*
 * BTF sees only the handler's struct pt_regs. The real parameters are in the
 * system call's tracepoint; without that, or without @handler, they are six
 * plain words.
 */
void lbr_signature__of_syscall(struct lbr_signature *sig, const char *handler)
{
	char event[128], *path, *format = NULL;
	size_t size;

	sig->from_regs = true;
	sig->nr_params = SYSCALL_ARGS;
	for (int i = 0; i < SYSCALL_ARGS; i++) {
		sig->params[i] = (struct lbr_param){ .word = i };
		name_by_position(&sig->params[i], i);
	}
	if (!handler)
		return;
	scnprintf(event, sizeof(event), "syscalls/sys_enter_%s/format",
		  handler + strlen(LBR_SYSCALL_PREFIX));
	path = get_events_file(event);
	if (path && !filename__read_str(path, &format, &size) && size) {
		format[size - 1] = '\0';
		read_syscall_params(sig, format);
	}
	free(format);
	put_events_file(path);
}

static __printf(2, 0) void print_to_strbuf(void *out, const char *fmt, va_list args)
{
	char text[512];

	vscnprintf(text, sizeof(text), fmt, args);
	strbuf_addstr(out, text);
}

struct btf_dump *lbr_btf__dumper(const struct btf *btf, struct strbuf *out)
{
	return btf_dump__new(btf, print_to_strbuf, out, NULL);
}

/* The prototype, in C. */
int lbr_signature__print(const struct lbr_signature *sig, const char *name, struct strbuf *out)
{
	LIBBPF_OPTS(btf_dump_emit_type_decl_opts, opts, .field_name = name);
	struct btf_dump *dump = lbr_btf__dumper(sig->btf, out);
	int err = dump ? btf_dump__emit_type_decl(dump, sig->proto, &opts) : -ENOMEM;

	btf_dump__free(dump);
	return err;
}
