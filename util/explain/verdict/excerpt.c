// SPDX-License-Identifier: GPL-2.0
/*
 * A recording can keep excerpts of the source, so that it can be read on a machine without one. An
 * excerpt is a whole function, as strings "LINE=TEXT". The reader puts those at their lines in a
 * file that is otherwise blank. So it parses as the real one did, and the code that shows source
 * works on it unchanged.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/key.h"
#include "excerpt.h"

/* Limits for one recording. A line number costs memory for all the lines before it. */
#define MAX_FILES	1024
#define MAX_LINES	(2 << 20)

/* The key under which a recording keeps the excerpts of the file @name. */
u64 lbr_excerpt__key(const char *name)
{
	struct lbr_key key = {};
	u64 hash;

	lbr_key__add_string(&key, name);
	hash = key.hash;
	lbr_key__exit(&key);
	return hash;
}

/* The lines of the function around @line. Where there is none, as in Rust, that line. */
void lbr_excerpt__range(const struct lbr_source_file *file, int line, int *first, int *last)
{
	const struct lbr_stmt *stmt = lbr_source_file__find(file, line, 0);
	struct lbr_span span = { .first.line = line, .last.line = line };

	if (stmt)
		span = lbr_tokens__span(lbr_stmt__function(stmt)->all);
	*first = span.first.line;
	*last = span.last.line;
}

int lbr_excerpt__format(const struct lbr_source_file *file, int first, int last,
			struct strbuf *out)
{
	int err = 0;

	for (int line = first; !err && line <= last; line++) {
		const char *text = lbr_source_file__line(file, line);

		if (*text)
			err = strbuf_addf(out, "%d=%s", line, text) ?: strbuf_addch(out, '\0');
	}
	return err;
}

static int add_line(struct lbr_excerpts *excerpts, struct lbr_source_file *file, const char *string)
{
	char *text;
	size_t line = strtoul(string, &text, 10);

	if (*text != '=' || !line || line > file->lines.nr + MAX_LINES - excerpts->nr_lines)
		return -EBADMSG;
	for (; file->lines.nr < line; excerpts->nr_lines++) {
		if (lbr_array__push(&file->lines, (char *)""))
			return -ENOMEM;
	}
	file->lines.at[line - 1] = text + 1;
	return 0;
}

/* The file @name as far as @rec has excerpts of it, or NULL. @excerpts owns it. */
const struct lbr_source_file *lbr_excerpts__file(struct lbr_excerpts *excerpts,
						 const struct lbr_recording *rec, const char *name)
{
	struct lbr_source_file *file;
	struct lbr_kept_strings strings;
	const char *string;

	if (!name || !rec->kept)
		return NULL;
	lbr_array__for_each(&excerpts->files, known) {
		if (!strcmp((*known)->name, name))
			return *known;
	}
	strings = lbr_recording__kept(rec, lbr_excerpt__key(name));
	file = strings.at && excerpts->files.nr < MAX_FILES ? zalloc(sizeof(*file)) : NULL;
	if (!file)
		return NULL;
	file->name = strdup(name);
	if (!file->name || lbr_array__push(&excerpts->files, file)) {
		lbr_source_file__free(file);
		return NULL;
	}
	while ((string = lbr_kept_strings__next(&strings)) && !add_line(excerpts, file, string))
		;
	return file;
}

void lbr_excerpts__exit(struct lbr_excerpts *excerpts)
{
	lbr_array__for_each(&excerpts->files, file)
		lbr_source_file__free(*file);
	lbr_array__free(&excerpts->files);
}
