// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include "args.h"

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

void lbr_args__plan(const struct lbr_signature *sig, struct lbrsnap_point *point)
{
	for (int i = 0; i < sig->nr_params && point->nr_pointees < LBRSNAP_POINTEES; i++) {
		const struct btf_type *type =
			btf__type_by_id(sig->btf, pointee_of(sig, &sig->params[i]));
		struct lbrsnap_pointee pointee = { .word = sig->params[i].word };

		if (btf_is_composite(type) && type->size)
			pointee.size = min_t(u32, type->size, LBRSNAP_POINTEE_SIZE);
		else if (!btf_is_int(type) || strcmp(btf__name_by_offset(sig->btf, type->name_off), "char"))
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

	return drop_noise(out, start) ?: strbuf_addstr(out, cut_short ? "..." : "");
}

static int print_pointee(const struct lbr_signature *sig, const struct lbr_param *param,
			 const u8 *data, u16 size, struct btf_dump *dump, struct strbuf *out)
{
	size_t len = strnlen((const char *)data, LBRSNAP_POINTEE_SIZE);

	if (size)
		return strbuf_addch(out, '&') ?:
		       print_data(dump, pointee_of(sig, param), data, size, out);
	return strbuf_addf(out, "\"%.*s\"%s", (int)len, data, len + 1 >= LBRSNAP_POINTEE_SIZE ? "..." : "");
}

/* As "name=value, ...". @dump writes to @out. */
int lbr_args__print(const struct lbr_signature *sig, const struct lbrsnap_point *point,
		    const struct lbrsnap_args *args, struct btf_dump *dump, struct strbuf *out)
{
	int err = 0;

	for (int i = 0; !err && i < sig->nr_params; i++) {
		const struct lbr_param *param = &sig->params[i];
		const u64 *word = (const u64 *)&args->words[param->word];
		u32 id = param->type;
		int n = 0;

		while (n < point->nr_pointees && point->pointees[n].word != param->word)
			n++;
		err = strbuf_addf(out, "%s%s=", i ? ", " : "", param->name);
		if (err)
			break;
		if (n < point->nr_pointees && args->readable[n])
			err = print_pointee(sig, param, args->pointees[n], point->pointees[n].size,
					    dump, out);
		else if (!id || param->points || btf_is_ptr(lbr_btf__resolve(sig->btf, &id)))
			err = strbuf_addf(out, "%#llx", (unsigned long long)*word);
		else
			err = print_data(dump, id, word, 2 * sizeof(*word), out);
	}
	return err;
}
