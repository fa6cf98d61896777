// SPDX-License-Identifier: GPL-2.0
/*
 * @FILE: targets, with new lines, spaces, commas or semicolons between. '#'
 * begins a comment. If the first row has a heading such as "function", the file
 * is a table as a spreadsheet saves it, and only that column counts.
 */
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "spec.h"

/* Room for every function of a kernel. A larger file is refused. */
#define MAX_LIST	(4 << 20)
#define SEPARATORS	" \t,;"
#define NOT_ASCII	'\x7f'
#define NO_BREAK_SPACE	0xa0
#define DOS_END_OF_FILE	0x1a

struct list {
	struct lbr_specs	*specs;
	struct lbr_problem	*problem;
	char			origin[PATH_MAX + 16];	/* "FILE:LINE" */
	bool			begun;			/* too late for headings */
	char			separator;		/* of a table's cells, or 0 */
	int			column;
};

static bool has_mark(const u8 *data, size_t size, const char *mark)
{
	return size >= strlen(mark) && !memcmp(data, mark, strlen(mark));
}

/* Names are ASCII, so of the rest it only matters what counts as a space. */
static char *from_utf8(const u8 *data, size_t size)
{
	char *text = calloc(size + 1, 1), *to = text;
	size_t at = has_mark(data, size, "\xef\xbb\xbf") ? 3 : 0;

	for (; text && at < size; at++) {
		if (has_mark(data + at, size - at, "\xc2\xa0"))
			at++;
		if (data[at] == NO_BREAK_SPACE || data[at] == DOS_END_OF_FILE)
			*to++ = ' ';
		else
			*to++ = data[at] ?: NOT_ASCII;
	}
	return text;
}

/* As UCS-2, since glibc has to load a module for UTF-16, which the static program cannot. */
static char *from_utf16(const char *encoding, const u8 *data, size_t size)
{
	size_t room = 2 * size;
	char *utf8 = malloc(room), *in = (char *)data, *out = utf8, *text = NULL;
	iconv_t converter = iconv_open("UTF-8", encoding);

	if (converter == (iconv_t)-1)
		goto out;
	/* It stops at each half of a character that UCS-2 lacks, such as an emoji. */
	while (utf8 && iconv(converter, &in, &size, &out, &room) == (size_t)-1 && errno == EILSEQ) {
		*out++ = NOT_ASCII;
		room--;
		in += 2;
		size -= 2;
	}
	iconv_close(converter);
	if (utf8)
		text = from_utf8((u8 *)utf8, out - utf8);
out:
	free(utf8);
	return text;
}

static char *to_ascii(const u8 *data, size_t size)
{
	if (has_mark(data, size, "\xff\xfe"))
		return from_utf16("UCS-2LE", data, size);
	if (has_mark(data, size, "\xfe\xff"))
		return from_utf16("UCS-2BE", data, size);
	return from_utf8(data, size);
}

static char *unquote(char *word)
{
	size_t len = strlen(word);

	if (len < 2 || !strchr("'\"", word[0]) || word[len - 1] != word[0])
		return word;
	word[len - 1] = '\0';
	return word + 1;
}

/* As strsep(), but a separator between double quotes belongs to the cell. */
static char *next_cell(char **row, char separator)
{
	char *cell = *row, *end = cell;
	bool quoted = false;

	if (!cell)
		return NULL;
	for (; *end && (quoted || *end != separator); end++)
		quoted ^= *end == '"';
	*row = *end ? end + 1 : NULL;
	*end = '\0';
	return strim(unquote(strim(cell)));
}

/* 0 if @cell is no heading of targets, and otherwise more for a surer one. */
static int rank_heading(const char *cell)
{
	static const char *const headings[] = {
		"name", "names", "symbol", "symbols", "func", "function name", "function_name",
		"function", "functions", "target", "targets",
	};

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		if (!strcasecmp(cell, headings[i]))
			return i + 1;
	}
	return 0;
}

static bool take_headings(struct list *list, const char *line)
{
	char separator = line[strcspn(line, "\t,;")];
	char copy[1024], *row = copy, *cell;
	int best = 0;

	scnprintf(copy, sizeof(copy), "%s", line);
	for (int column = 0; (cell = next_cell(&row, separator)); column++) {
		if (rank_heading(cell) > best) {
			best = rank_heading(cell);
			list->separator = separator;
			list->column = column;
		}
	}
	return best;
}

/* The kernel's own lists have "FUNC [MODULE]". Make that "FUNC@MODULE". */
static void join_module(char *line)
{
	char *space = line + strcspn(line, " \t"), *open = skip_spaces(space);
	char *close = strchr(open, ']');

	if (*open != '[' || !close || close[1])
		return;
	*close = '\0';
	*space = '@';
	memmove(space + 1, open + 1, close - open);
}

static int add_words(struct list *list, char *words)
{
	char *word;
	int err = 0;

	words[strcspn(words, "#")] = '\0';
	words = strim(words);
	join_module(words);
	while (!err && (word = strsep(&words, SEPARATORS))) {
		word = unquote(word);
		if (*word)
			err = lbr_specs__add_one(list->specs, word, list->origin, list->problem);
	}
	return err;
}

/* A table's row may begin with a spreadsheet's error, and still name a target. */
static bool is_comment(const struct list *list, const char *start)
{
	static const char *const errors[] = {
		"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!",
	};

	for (size_t i = 0; list->separator && i < ARRAY_SIZE(errors); i++) {
		if (strstarts(start, errors[i]))
			return false;
	}
	return *start == '#';
}

static int add_line(struct list *list, char *line)
{
	const char *start = line + strspn(line, SEPARATORS "\"");
	char *cell = line;

	/* "sep=;" tells Excel the separator. */
	if (!*start || is_comment(list, start) || (!list->begun && strstarts(start, "sep=")))
		return 0;
	if (!list->begun) {
		list->begun = true;
		if (take_headings(list, line))
			return 0;
	}
	for (int column = 0; list->separator && column <= list->column; column++)
		cell = next_cell(&line, list->separator);
	if (!cell)
		return lbr_problem__set(list->problem, -EINVAL,
			"%s: This row has no column %d, where the headings put the targets. Add it, or put # before the row.",
			list->origin, list->column + 1);
	return add_words(list, cell);
}

int lbr_specs__add_list(struct lbr_specs *specs, const char *name, const char *data, size_t size,
			struct lbr_problem *problem)
{
	struct list list = { .specs = specs, .problem = problem };
	char *text = to_ascii((const u8 *)data, size), *line = text;
	size_t before = specs->all.nr;
	int err = text ? 0 : -ENOMEM;

	for (int number = 1; !err && *line; number++) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (strstarts(end, "\r\n") ? 2 : !!*end);

		*end = '\0';
		scnprintf(list.origin, sizeof(list.origin), "%s:%d", name, number);
		err = add_line(&list, line);
		line = next;
	}
	free(text);
	if (!err && specs->all.nr == before)
		err = lbr_problem__set(problem, -EINVAL,
				       "%s lists no target. Put one on each line.", name);
	return err;
}

/* Not perf's filename__read_str(), which has no limit. */
static int add_file(struct lbr_specs *specs, const char *path, struct lbr_problem *problem)
{
	FILE *file = fopen(path, "re");
	char *data = file ? malloc(MAX_LIST) : NULL;
	size_t size = data ? fread(data, 1, MAX_LIST, file) : 0;
	int err;

	if (!data || ferror(file))
		err = lbr_problem__set(problem, -EINVAL,
				       "Cannot read the list of targets '%s': %m.", path);
	else if (size == MAX_LIST)
		err = lbr_problem__set(problem, -EINVAL,
				       "%s is too large for a list of targets. Use patterns.",
				       path);
	else if (has_mark((const u8 *)data, size, "PK\3\4"))
		err = lbr_problem__set(problem, -EINVAL,
				       "%s is a workbook or an archive. Save it as CSV or text.",
				       path);
	else
		err = lbr_specs__add_list(specs, path, data, size, problem);
	free(data);
	if (file)
		fclose(file);
	return err;
}

/* One target, or with @FILE a list of them. */
int lbr_specs__add(struct lbr_specs *specs, const char *text, struct lbr_problem *problem)
{
	if (text[0] == '@')
		return add_file(specs, text + 1, problem);
	return lbr_specs__add_one(specs, text, NULL, problem);
}
