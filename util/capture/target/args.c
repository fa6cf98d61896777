// SPDX-License-Identifier: GPL-2.0
/*
 * For --args. The BPF program copies each argument's word, and the first bytes of what it
 * points to: its pointee. For a kernel function, BTF says beforehand which words to follow.
 * For a system call, the program follows every word that it can, and here the copy is cut down
 * to the object, by the argument's type, its name and any length that comes after it.
 *
 * Arguments are stored twice: as text in strace's manner, and as numbers for the replay that
 * gives the values at a check.
 */
#include <errno.h>
#include <fcntl.h>
#include <traceevent/trace-seq.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/saved.h"
#include "args.h"
#include "beauty.h"
#include "util/string2.h"

/* Of a buffer, as strace shows by default. */
#define SHOWN_BYTES	32
/* Of the text of a tracepoint's fields. Escapes can make it longer than they are. */
#define MAX_FIELDS_TEXT	4096
/* Fewer letters than this may as well be a number. */
#define LEAST_TEXT	4
/* No mapping lies this low, and few sizes or flags are this high. */
#define LEAST_ADDRESS	(1ULL << 32)

enum shape { SHAPE_NONE, SHAPE_STRING, SHAPE_BUFFER, SHAPE_STRUCT, SHAPE_UNTYPED };

/* What one argument points to, as far as that belongs to the call. */
struct pointee {
	enum shape	shape;
	const u8	*data;
	size_t		size;
	bool		is_cut;
};

/* The type that @param points to, or 0. */
static u32 pointee_of(const struct lbr_signature *sig, const struct lbr_param *param)
{
	u32 id = param->type;
	const struct btf_type *type = lbr_btf__resolve(sig->btf, &id);

	if (!param->points)
		id = btf_is_ptr(type) ? type->type : 0;
	lbr_btf__resolve(sig->btf, &id);
	return id;
}

static bool is_char(const struct btf *btf, const struct btf_type *type)
{
	return btf_is_int(type) && !strcmp(btf__name_by_offset(btf, type->name_off), "char");
}

void lbr_args__plan(const struct lbr_signature *sig, struct lbrsnap_point *point)
{
	for (int i = 0; i < sig->nr_params && point->nr_pointees < LBRSNAP_POINTEES; i++) {
		const struct btf_type *type =
			btf__type_by_id(sig->btf, pointee_of(sig, &sig->params[i]));
		struct lbrsnap_pointee pointee = { .word = sig->params[i].word };

		if (btf_is_composite(type) && type->size)
			pointee.size = min_t(u32, type->size, LBRSNAP_POINTEE_SIZE);
		else if (!is_char(sig->btf, type))
			continue;
		point->pointees[point->nr_pointees++] = pointee;
	}
}

/* libbpf puts a cast before every value, and a comma after. Those only add noise. */
static int drop_noise(struct strbuf *out, size_t start)
{
	size_t kept = start;
	int depth = 0;

	for (size_t i = start; i < out->len; i++) {
		char c = out->buf[i], next = out->buf[i + 1];
		bool quoted = i > start && out->buf[i - 1] == '\'' && next == '\'';
		bool last_comma = c == ',' && (next == '}' || next == ']');

		depth += c == '(' && !quoted;
		if (!depth && !last_comma)
			out->buf[kept++] = c;
		depth -= c == ')' && !quoted;
	}
	return strbuf_setlen(out, kept);
}

/* libbpf's dumper stops with -E2BIG where the data does. */
static int print_data(struct btf_dump *dump, u32 type, const void *data, size_t size,
		      struct strbuf *out)
{
	LIBBPF_OPTS(btf_dump_type_data_opts, opts, .compact = true);
	size_t start = out->len;
	bool cut_short = btf_dump__dump_type_data(dump, type, data, size, &opts) < 0;
	int err = drop_noise(out, start);

	if (!err && cut_short)
		err = strbuf_addstr(out, "...");
	return err;
}

static bool is_length(const struct lbr_signature *sig, int index)
{
	const char *name = sig->params[index].name;

	return index < sig->nr_params && !sig->params[index].points &&
	       (strglobmatch(name, "*len") || strglobmatch(name, "*size") ||
		!strcmp(name, "count"));
}

/* The kernel fills these, so what a failed call has there is only the program's old data. */
static bool is_output(const char *syscall, const char *param)
{
	static const char *const outputs[][2] = {
		{ "*read*", "buf" }, { "recv*", "ubuf" }, { "get*", "buf" }, { "get*", "optval" },
		{ "getdents*", "dirent" }, { "*getxattr", "value" }, { "*listxattr", "list" },
		{ "*stat*", "*buf*" }, { "get*name", "usockaddr" }, { "accept*", "upeer_sockaddr" },
		{ "recvfrom", "addr" }, { "wait*", "*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (strglobmatch(syscall, outputs[i][0]) && strglobmatch(param, outputs[i][1]))
			return true;
	}
	return false;
}

static void limit(struct pointee *p, u64 size)
{
	p->is_cut = size > p->size;
	p->size = min_t(u64, p->size, size);
}

/* A struct that grows with the kernel says how large the program's own is. */
static u32 own_size(const struct btf *btf, const struct btf_type *type, const struct pointee *p)
{
	for (int i = 0; btf_is_struct(type) && i < min_t(int, btf_vlen(type), 2); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		u32 offset = btf_member_bit_offset(type, i) / 8, size;

		if (strcmp(btf__name_by_offset(btf, member->name_off), "size") ||
		    btf__resolve_size(btf, member->type) != sizeof(size) ||
		    offset + sizeof(size) > p->size)
			continue;
		memcpy(&size, p->data + offset, sizeof(size));
		if (size >= offset + sizeof(size))
			return min(size, type->size);
	}
	return type->size;
}

/* Such as the options of a mount. */
static bool looks_like_text(const struct pointee *p)
{
	size_t len = 0;

	while (len < p->size && isprint(p->data[len]) && isascii(p->data[len]))
		len++;
	return len >= LEAST_TEXT && (len == p->size || !p->data[len]);
}

/* Of a system call, the program read all that it could. This cuts that down to the object. */
static struct pointee find_user_pointee(const struct lbr_point *point,
					const struct lbrsnap_args *args, int index)
{
	const struct lbr_signature *sig = &point->sig;
	const struct lbr_param *param = &sig->params[index];
	const struct btf_type *type = btf__type_by_id(sig->btf, pointee_of(sig, param));
	struct pointee p = { SHAPE_UNTYPED, args->pointees[index], args->sizes[index], false };
	bool has_length = is_length(sig, index + 1);

	if (!p.size || !point->target.syscall || is_output(point->target.syscall, param->name) ||
	    (param->type && !param->points && strcmp(param->name, "arg")))
		return (struct pointee){};
	/* With no type, these names stand for a range of memory, whose content the call ignores. */
	if (!param->type && (!strcmp(param->name, "start") || !strcmp(param->name, "addr")))
		return (struct pointee){};
	if (btf_is_composite(type) && type->size)
		p.shape = SHAPE_STRUCT;
	else if (has_length)
		p.shape = SHAPE_BUFFER;
	else if (is_char(sig->btf, type) || (param->is_untyped && looks_like_text(&p)))
		p.shape = SHAPE_STRING;

	/* A length after a struct is its size, or the number of them. */
	if (p.shape == SHAPE_STRING)
		limit(&p, strnlen((const char *)p.data, p.size) + 1);
	else if (has_length && (p.shape == SHAPE_BUFFER || !strglobmatch(param[1].name, "*vlen")))
		limit(&p, (u32)args->words[index + 1]);
	else if (p.shape == SHAPE_STRUCT || btf_is_int(type))
		limit(&p, own_size(sig->btf, type, &p));
	else
		limit(&p, 2 * SHOWN_BYTES);
	return p;
}

static struct pointee find_pointee(const struct lbr_point *point, const struct lbrsnap_args *args,
				   int index)
{
	const struct lbrsnap_point *plan = &point->constants;

	if (point->sig.from_regs)
		return find_user_pointee(point, args, index);
	for (int n = 0; n < plan->nr_pointees; n++) {
		if (plan->pointees[n].word != point->sig.params[index].word || !args->sizes[n])
			continue;
		return (struct pointee){
			plan->pointees[n].size ? SHAPE_STRUCT : SHAPE_STRING, args->pointees[n],
			args->sizes[n], args->sizes[n] == LBRSNAP_POINTEE_SIZE,
		};
	}
	return (struct pointee){};
}

/* As in C, so that a quote in a name cannot pass for the end of it. Text in UTF-8 stays. */
static int print_escaped(const u8 *text, size_t len, bool is_binary, struct strbuf *out)
{
	int err = 0;

	for (const u8 *c = text; !err && c < text + len; c++) {
		if (*c == '"' || *c == '\\')
			err = strbuf_addf(out, "\\%c", *c);
		else if (*c == '\n')
			err = strbuf_addstr(out, "\\n");
		else if (*c < ' ' || *c == 0x7f || (*c > 0x7f && is_binary))
			err = strbuf_addf(out, "\\x%02x", *c);
		else
			err = strbuf_addch(out, *c);
	}
	return err;
}

static int print_text(const struct pointee *p, struct strbuf *out)
{
	bool is_buffer = p->shape == SHAPE_BUFFER;
	size_t len = strnlen((const char *)p->data, p->size);
	int err = strbuf_addch(out, '"');

	if (is_buffer)
		len = min_t(size_t, p->size, SHOWN_BYTES);
	if (!err)
		err = print_escaped(p->data, len, is_buffer, out);
	if (!err)
		err = strbuf_addch(out, '"');
	if (!err && (p->is_cut || (is_buffer && len < p->size)))
		err = strbuf_addstr(out, "...");
	return err;
}

static int print_struct(const struct lbr_point *point, const struct lbr_param *param,
			const struct pointee *p, struct strbuf *out)
{
	const struct btf *btf = point->sig.btf;
	u32 id = pointee_of(&point->sig, param);
	const char *name = btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
	char text[LBRSNAP_POINTEE_SIZE];

	if (point->sig.from_regs && !strcmp(name, "sockaddr")) {
		lbr_beauty__sockaddr(p->data, p->size, text, sizeof(text));
		return print_escaped((const u8 *)text, strlen(text), false, out);
	}
	if (strbuf_addch(out, '&'))
		return -ENOMEM;
	return print_data(point->dump, id, p->data, p->size, out);
}

/* As strace -y does. */
static int print_path(const struct lbrsnap_args *args, struct strbuf *out)
{
	int nr = min(args->nr_names, (u8)(sizeof(args->names) / LBRSNAP_NAME_SIZE));
	int err = strbuf_addstr(out, nr > 1 && !args->reaches_root ? "<..." : "<");

	if (!err && !nr)
		err = strbuf_addch(out, '/');
	for (int i = nr - 1; !err && i >= 0; i--) {
		const char *name = args->names + i * LBRSNAP_NAME_SIZE;
		size_t len = strnlen(name, LBRSNAP_NAME_SIZE);

		if (nr > 1 || args->reaches_root)
			err = strbuf_addch(out, '/');
		if (!err)
			err = print_escaped((const u8 *)name, len, false, out);
		if (!err && len + 1 >= LBRSNAP_NAME_SIZE)
			err = strbuf_addstr(out, "...");
	}
	return err ?: strbuf_addch(out, '>');
}

static int print_descriptor(const struct lbrsnap_args *args, int index, struct strbuf *out)
{
	int fd = args->words[index], err;

	if (fd == AT_FDCWD)
		return strbuf_addstr(out, "AT_FDCWD");
	err = strbuf_addf(out, "%d", fd);
	if (!err && !index && (args->nr_names || args->reaches_root))
		err = print_path(args, out);
	return err;
}

static int print_param(const struct lbr_point *point, const struct lbrsnap_args *args, int index,
		       struct strbuf *out)
{
	const struct lbr_signature *sig = &point->sig;
	const struct lbr_param *param = &sig->params[index];
	const u64 *words = (const u64 *)args->words, *word = &words[param->word];
	const char *syscall = sig->from_regs ? point->target.syscall : NULL;
	struct pointee p = find_pointee(point, args, index);
	char text[LBRSNAP_POINTEE_SIZE];
	u32 id = param->type;

	if (p.shape == SHAPE_STRUCT)
		return print_struct(point, param, &p, out);
	if (p.shape == SHAPE_STRING || p.shape == SHAPE_BUFFER)
		return print_text(&p, out);
	if (syscall && !param->points && strglobmatch(param->name, "*fd"))
		return print_descriptor(args, index, out);
	if (syscall && lbr_beauty__number(sig, syscall, index, words, text, sizeof(text)))
		return strbuf_addstr(out, text);
	if (!id || param->points || btf_is_ptr(lbr_btf__resolve(sig->btf, &id)) ||
	    (syscall && btf__resolve_size(sig->btf, id) == sizeof(*word) && (s64)*word > 0 &&
	     *word >= LEAST_ADDRESS && !is_length(sig, index)))
		return strbuf_addf(out, "%#llx", (unsigned long long)*word);
	return print_data(point->dump, id, word, 2 * sizeof(*word), out);
}

/* As "name=value, ...". The point's dumper writes to @out. */
int lbr_args__print(const struct lbr_point *point, const struct lbrsnap_args *args,
		    struct strbuf *out)
{
	int err = 0;

	for (int i = 0; !err && i < point->sig.nr_params; i++) {
		err = strbuf_addf(out, "%s%s=", i ? ", " : "", point->sig.params[i].name);
		if (!err)
			err = print_param(point, args, i, out);
	}
	return err;
}

/* The same as numbers, for a replay. That of a 32-bit call would need its own conventions. */
int lbr_args__save(const struct lbr_point *point, const struct lbrsnap_args *args,
		   struct strbuf *saved)
{
	const struct lbr_signature *sig = &point->sig;
	int err = 0;

	if (args->has_rlimits)
		err = lbr_saved__add(saved, LBR_PIECE_RLIMITS, 0, args->rlimits,
				     sizeof(args->rlimits));
	if (err || point->constants.compat || point->target.hook != LBR_HOOK_EXIT)
		return err;
	if (sig->from_regs)
		err = lbr_saved__add(saved, LBR_PIECE_SYSCALL_ARGS, 0, args->words,
				     sig->nr_params * sizeof(u64));
	else
		err = lbr_saved__add(saved, LBR_PIECE_ARGS, 0, args->words,
				     sig->nr_words * sizeof(u64));
	for (int i = 0; !err && i < sig->nr_params; i++) {
		struct pointee p = find_pointee(point, args, i);

		if (p.size)
			err = lbr_saved__add(saved, LBR_PIECE_MEMORY,
					     args->words[sig->params[i].word], p.data, p.size);
	}
	return err;
}

/* libtraceevent trusts where a string is said to be, and only the first bytes were copied. */
static void cut_strings(const struct tep_event *format, u8 *data)
{
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next) {
		bool is_relative = field->flags & TEP_FIELD_IS_RELATIVE;
		size_t base = is_relative ? field->offset + field->size : 0;
		u16 place[2];

		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;
		memcpy(place, data + field->offset, sizeof(place));
		place[0] = min_t(size_t, place[0], LBRSNAP_FIELDS - base);
		place[1] = min_t(size_t, place[1], LBRSNAP_FIELDS - base - place[0]);
		memcpy(data + field->offset, place, sizeof(place));
	}
}

static bool fits(const struct tep_event *format)
{
	const struct tep_format_field *field = format->format.fields;

	while (field && field->offset + field->size <= LBRSNAP_FIELDS)
		field = field->next;
	return !field;
}

/* @fields are a tracepoint's, or all 0 if the kernel did not run our program for them. */
int lbr_args__save_fields(const struct lbr_point *point, const void *fields, struct strbuf *saved)
{
	u8 data[LBRSNAP_FIELDS + 1] = {};
	struct trace_seq text;
	int err;

	if (!memchr_inv(fields, 0, sizeof(u64)) || !fits(point->sig.format))
		return 0;
	memcpy(data, fields, LBRSNAP_FIELDS);
	cut_strings(point->sig.format, data);
	trace_seq_init(&text);
	tep_print_fields(&text, data, LBRSNAP_FIELDS, point->sig.format);
	text.len = min_t(size_t, text.len, MAX_FIELDS_TEXT);
	trace_seq_terminate(&text);
	err = text.state == TRACE_SEQ__GOOD ?
	      lbr_saved__add_text(saved, LBR_PIECE_FIELDS, skip_spaces(text.buffer)) : -ENOMEM;
	trace_seq_destroy(&text);
	return err;
}

/* In words that follow "failed at". */
int lbr_args__save_lookup(const struct lbrsnap_lookup *lookup, struct strbuf *saved)
{
	size_t len = strnlen(lookup->path, sizeof(lookup->path));
	struct strbuf text = STRBUF_INIT;
	int err;

	if (lookup->place == LBRSNAP_AT_START)
		return lbr_saved__add_text(saved, LBR_PIECE_LOOKUP, "the folder that it starts from");
	err = strbuf_addstr(&text, lookup->place == LBRSNAP_IN_LONG_PATH ? "...\"" : "\"");
	if (!err)
		err = print_escaped((const u8 *)lookup->path, len, false, &text);
	if (!err)
		err = strbuf_addch(&text, '"');
	if (!err && lookup->place == LBRSNAP_IN_LINK)
		err = strbuf_addstr(&text, ", in the target of a symbolic link");
	if (!err)
		err = lbr_saved__add_text(saved, LBR_PIECE_LOOKUP, text.buf);
	strbuf_release(&text);
	return err;
}
