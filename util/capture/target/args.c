// SPDX-License-Identifier: GPL-2.0
/*
 * Arguments are stored twice: as text in strace's manner, and as raw bytes, from which a report
 * computes the values at a check. pointees.c says what may be kept of the memory that an argument
 * points to.
 */
#include <errno.h>
#include <fcntl.h>
#include <traceevent/trace-seq.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/saved.h"
#include "lbrsnap/util/secrets.h"
#include "args.h"
#include "beauty.h"
#include "pointees.h"
#include "util/string2.h"

/* How much of a buffer is shown; this is strace's default. */
#define SHOWN_BYTES	32
/* The longest text for a tracepoint's fields. Escapes can make it longer than the raw fields. */
#define MAX_FIELDS_TEXT	4096
#define OWN_FDS		"/proc/self/fd/"
/* An untyped number from here up is shown in hex, as an address. Few sizes or flags are so high. */
#define MIN_ADDRESS	(1ULL << 32)

/*
 * Remove libbpf's casts and trailing commas from @out, from @start on:
 *
 *	(struct pair){.first = (int)8,}  becomes  {.first = 8}
 */
static int strip_casts(struct strbuf *out, size_t start)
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

/* If only part of the object was copied, libbpf stops with -E2BIG, and "..." marks the place. */
static int print_data(struct btf_dump *dump, u32 type, const void *data, size_t size,
		      struct strbuf *out)
{
	LIBBPF_OPTS(btf_dump_type_data_opts, opts, .compact = true);
	size_t start = out->len;
	bool cut_short = btf_dump__dump_type_data(dump, type, data, size, &opts) < 0;
	int err = strip_casts(out, start);

	if (!err && cut_short)
		err = strbuf_addstr(out, "...");
	return err;
}

/*
 * Escape as in C, so that a quote in a name cannot pass for its end. UTF-8 stays, unless
 * @is_binary.
 */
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

/* Add @len bytes of @text to @out, with secrets masked unless --args was given. */
static int add_text(const struct lbr_point *point, const void *text, size_t len, struct strbuf *out)
{
	if (point->keeps_payloads)
		return strbuf_add(out, text, len);
	return lbr_secret__mask(text, len, out);
}

static int print_text(const struct lbr_point *point, const struct lbr_pointee *p,
		      struct strbuf *out)
{
	bool is_buffer = p->shape == LBR_SHAPE_BUFFER;
	struct strbuf text = STRBUF_INIT;
	size_t len = is_buffer ? p->size : strnlen((const char *)p->data, p->size);
	int err = add_text(point, p->data, len, &text) ?: strbuf_addch(out, '"');

	len = is_buffer ? min_t(size_t, text.len, SHOWN_BYTES) : text.len;
	if (!err)
		err = print_escaped((const u8 *)text.buf, len, is_buffer, out);
	if (!err)
		err = strbuf_addch(out, '"');
	if (!err && (p->is_cut || len < text.len))
		err = strbuf_addstr(out, "...");
	strbuf_release(&text);
	return err;
}

static int print_struct(const struct lbr_point *point, const struct lbr_pointee *p,
			struct strbuf *out)
{
	const struct btf *btf = point->sig.btf;
	u32 id = p->type;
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

/* @path has the names from the file upwards. "..." marks what the BPF program had no room for. */
int lbr_args__print_path(const struct lbrsnap_path *path, struct strbuf *out)
{
	int nr = min(path->nr_names, (u8)(sizeof(path->names) / LBRSNAP_NAME_SIZE));
	int err = strbuf_addstr(out, nr > 1 && !path->reaches_root ? "..." : "");

	if (!err && !nr)
		err = strbuf_addch(out, '/');
	for (int i = nr - 1; !err && i >= 0; i--) {
		const char *name = path->names + i * LBRSNAP_NAME_SIZE;
		size_t len = strnlen(name, LBRSNAP_NAME_SIZE);

		if (nr > 1 || path->reaches_root)
			err = strbuf_addch(out, '/');
		if (!err)
			err = print_escaped((const u8 *)name, len, false, out);
		if (!err && len + 1 >= LBRSNAP_NAME_SIZE)
			err = strbuf_addstr(out, "...");
	}
	return err;
}

/* Append "</path>" to a descriptor, as strace -y does. */
static int print_open_file(const struct lbrsnap_path *path, struct strbuf *out)
{
	if (!path->nr_names && !path->reaches_root)
		return 0;
	return strbuf_addch(out, '<') ?: lbr_args__print_path(path, out) ?: strbuf_addch(out, '>');
}

static int print_descriptor(const struct lbrsnap_args *args, int index, struct strbuf *out)
{
	int fd = args->words[index];

	if (fd == AT_FDCWD)
		return strbuf_addstr(out, "AT_FDCWD");
	return strbuf_addf(out, "%d", fd) ?: index ? 0 : print_open_file(&args->path, out);
}

/*
 * Is this the call's first path, and of the form /proc/self/fd/N? Service managers and container
 * runtimes name an open file so, and its real path says more.
 */
static bool names_descriptor(const struct lbrsnap_args *args, int index,
			     const struct lbr_pointee *p)
{
	return p->shape == LBR_SHAPE_STRING && index == ((int)args->words[0] == AT_FDCWD) &&
	       p->size > strlen(OWN_FDS) && strstarts((const char *)p->data, OWN_FDS);
}

static int print_param(const struct lbr_point *point, const struct lbrsnap_args *args, int index,
		       struct strbuf *out)
{
	const struct lbr_signature *sig = &point->sig;
	const struct lbr_param *param = &sig->params[index];
	const u64 *words = (const u64 *)args->words, *word = &words[param->word];
	const char *syscall = sig->from_regs ? point->target.syscall : NULL;
	struct lbr_pointee p = lbr_pointee__find(point, args, index);
	char text[LBRSNAP_POINTEE_SIZE];
	u32 id = param->type;

	if (p.shape == LBR_SHAPE_STRUCT)
		return print_struct(point, &p, out);
	if (syscall && names_descriptor(args, index, &p))
		return print_text(point, &p, out) ?: print_open_file(&args->path, out);
	if (p.shape == LBR_SHAPE_STRING || p.shape == LBR_SHAPE_BUFFER)
		return print_text(point, &p, out);
	if (p.shape == LBR_SHAPE_SECRET)
		return strbuf_addstr(out, "\"" LBR_MASK "\"");
	if (syscall && !param->points && strglobmatch(param->name, "*fd"))
		return print_descriptor(args, index, out);
	if (syscall && lbr_beauty__number(sig, syscall, index, words, text, sizeof(text)))
		return strbuf_addstr(out, text);
	if (!id || param->points || btf_is_ptr(lbr_btf__resolve(sig->btf, &id)) ||
	    (syscall && btf__resolve_size(sig->btf, id) == sizeof(*word) && (s64)*word > 0 &&
	     *word >= MIN_ADDRESS && !lbr_param__is_length(sig, index)))
		return strbuf_addf(out, "%#llx", (unsigned long long)*word);
	return print_data(point->dump, id, word, 2 * sizeof(*word), out);
}

/* Append "name=value, ..." to @out, which must be the buffer that point->dump writes to. */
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

/*
 * Save the arguments and their pointees as raw bytes, for the values at a check. A 32-bit call's
 * are left out, as the emulator knows only the 64-bit calling convention.
 */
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
		struct lbr_pointee p = lbr_pointee__find(point, args, i);
		size_t end;

		/* The emulator would take a mask for the real text, so stop before a secret. */
		if (!point->keeps_payloads &&
		    (p.shape == LBR_SHAPE_STRING || p.shape == LBR_SHAPE_BUFFER))
			p.size = lbr_secret__find((const char *)p.data, p.size, &end);
		if (p.size)
			err = lbr_saved__add(saved, LBR_PIECE_MEMORY,
					     args->words[sig->params[i].word], p.data, p.size);
	}
	return err;
}

/*
 * libtraceevent trusts the offset and length in a __data_loc field, but only LBRSNAP_FIELDS bytes
 * of the event were copied. Keep each string within them.
 */
static void clamp_strings(const struct tep_event *format, u8 *data)
{
	for (const struct tep_format_field *field = format->format.fields; field;
	     field = field->next) {
		bool is_relative = field->flags & TEP_FIELD_IS_RELATIVE;
		size_t base = is_relative ? field->offset + field->size : 0;
		u16 data_loc[2];

		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;
		memcpy(data_loc, data + field->offset, sizeof(data_loc));
		data_loc[0] = min_t(size_t, data_loc[0], LBRSNAP_FIELDS - base);
		data_loc[1] = min_t(size_t, data_loc[1], LBRSNAP_FIELDS - base - data_loc[0]);
		memcpy(data + field->offset, data_loc, sizeof(data_loc));
	}
}

static bool fits(const struct tep_event *format)
{
	const struct tep_format_field *field = format->format.fields;

	while (field && field->offset + field->size <= LBRSNAP_FIELDS)
		field = field->next;
	return !field;
}

/* Save a tracepoint's @fields as text. They are all 0 if our program for them did not run. */
int lbr_args__save_fields(const struct lbr_point *point, const void *fields, struct strbuf *saved)
{
	u8 data[LBRSNAP_FIELDS + 1] = {};
	struct strbuf masked = STRBUF_INIT;
	struct trace_seq text;
	int err;

	if (!memchr_inv(fields, 0, sizeof(u64)) || !fits(point->sig.format))
		return 0;
	memcpy(data, fields, LBRSNAP_FIELDS);
	clamp_strings(point->sig.format, data);
	trace_seq_init(&text);
	tep_print_fields(&text, data, LBRSNAP_FIELDS, point->sig.format);
	text.len = min_t(size_t, text.len, MAX_FIELDS_TEXT);
	trace_seq_terminate(&text);
	err = text.state == TRACE_SEQ__GOOD ? add_text(point, text.buffer, text.len, &masked) :
					      -ENOMEM;
	if (!err)
		err = lbr_saved__add_text(saved, LBR_PIECE_FIELDS, 0, skip_spaces(masked.buf));
	strbuf_release(&masked);
	trace_seq_destroy(&text);
	return err;
}

/* Save how far a path lookup had come when @function returned, as words that follow "failed at". */
int lbr_args__save_lookup(const struct lbrsnap_lookup *lookup, u64 function, struct strbuf *saved)
{
	size_t len = strnlen(lookup->path, sizeof(lookup->path));
	struct strbuf text = STRBUF_INIT;
	int err;

	if (lookup->place == LBRSNAP_AT_START)
		return lbr_saved__add_text(saved, LBR_PIECE_LOOKUP, function,
					   "the directory that it starts from");
	err = strbuf_addstr(&text, lookup->place == LBRSNAP_IN_LONG_PATH ? "...\"" : "\"");
	if (!err)
		err = print_escaped((const u8 *)lookup->path, len, false, &text);
	if (!err)
		err = strbuf_addch(&text, '"');
	if (!err && lookup->place == LBRSNAP_IN_LINK)
		err = strbuf_addstr(&text, ", in the target of a symbolic link");
	if (!err)
		err = lbr_saved__add_text(saved, LBR_PIECE_LOOKUP, function, text.buf);
	strbuf_release(&text);
	return err;
}
