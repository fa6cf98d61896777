// SPDX-License-Identifier: GPL-2.0
/*
 * @FILE: a text file of targets, with line ends, spaces or commas between them. '#' begins a
 * comment. If the first row has a heading such as "function", the file is a table, and only that
 * column is read:
 *
 *	count,function,note
 *	20,map_create,"EINVAL, mostly"
 */
#include <errno.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "spec.h"

/* Room for every function of a kernel. A larger file is refused. */
#define MAX_LIST	(4 << 20)
#define UTF8_BOM	"\xef\xbb\xbf"
#define CELL_SEPARATORS	"\t,;"
/* No target has a quote in it, so the quotes around a cell can be skipped like blanks. */
#define BLANKS		" \"" CELL_SEPARATORS

struct list_reader {
	struct lbr_specs	*specs;
	struct lbr_problem	*problem;
	char			position[PATH_MAX + 16];	/* "FILE:LINE" */
	bool			past_first_row;
	char			separator;	/* of a table's cells; 0 if it is no table */
	int			column;		/* of the targets, from 0 */
};

/* Like strsep(), but a separator between double quotes belongs to the cell. */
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
	return cell;
}

/* 0 if @cell is not a heading of targets. In "name,function", the higher rank picks the column. */
static int rank_heading(char *cell)
{
	static const char *const headings[] = {
		"name", "names", "symbol", "symbols", "func", "function name", "function_name",
		"function", "functions", "target", "targets",
	};

	strreplace(cell, '"', ' ');
	cell = strim(cell);
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		if (!strcasecmp(cell, headings[i]))
			return i + 1;
	}
	return 0;
}

/* If @line is a row of headings, note the table's separator and column, and return true. */
static bool read_headings(struct list_reader *reader, const char *line)
{
	char separator = line[strcspn(line, CELL_SEPARATORS)];
	char copy[1024], *row = copy, *cell;
	int best = 0;

	scnprintf(copy, sizeof(copy), "%s", line);
	for (int column = 0; (cell = next_cell(&row, separator)); column++) {
		int rank = rank_heading(cell);

		if (rank > best) {
			best = rank;
			reader->separator = separator;
			reader->column = column;
		}
	}
	return best;
}

static int add_line(struct list_reader *reader, char *line)
{
	char first = line[strspn(line, BLANKS)], *words = line, *word;
	int err = 0;

	if (!first || first == '#')
		return 0;
	if (!reader->past_first_row) {
		reader->past_first_row = true;
		if (read_headings(reader, line))
			return 0;
	}
	for (int column = 0; reader->separator && column <= reader->column; column++)
		words = next_cell(&line, reader->separator);
	if (!words)
		return lbr_problem__set(reader->problem, -EINVAL,
			"%s: This row has no column %d, where the headings put the targets. Add it, or put # before the row.",
			reader->position, reader->column + 1);

	words[strcspn(words, "#")] = '\0';
	while (!err && (word = strsep(&words, BLANKS))) {
		if (*word)
			err = lbr_specs__add_one(reader->specs, word, reader->position,
						 reader->problem);
	}
	return err;
}

/* Add the targets in @data, the contents of the file @name. */
int lbr_specs__add_list(struct lbr_specs *specs, const char *name, const char *data, size_t size,
			struct lbr_problem *problem)
{
	struct list_reader reader = { .specs = specs, .problem = problem };
	size_t before = specs->all.nr;
	char *text, *line;
	int err = 0;

	if (memchr(data, '\0', size))
		return lbr_problem__set(problem, -EINVAL,
			"%s is not plain text: it has NUL bytes, as UTF-16, a workbook or a program does. Save the list as UTF-8 text or CSV.",
			name);
	if (size > MAX_LIST)
		return lbr_problem__set(problem, -EINVAL,
			"%s is too large for a list of targets. Use patterns.", name);
	text = strndup(data, size);
	if (!text)
		return -ENOMEM;

	line = text + (strstarts(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
	for (int number = 1; !err && *line; number++) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (strstarts(end, "\r\n") ? 2 : !!*end);

		*end = '\0';
		scnprintf(reader.position, sizeof(reader.position), "%s:%d", name, number);
		err = add_line(&reader, line);
		line = next;
	}
	free(text);
	if (!err && specs->all.nr == before)
		err = lbr_problem__set(problem, -EINVAL,
				       "%s lists no target. Put one on each line.", name);
	return err;
}

/* perf's filename__read_str() has no limit, and would fill the memory from @/dev/zero. */
static int add_file(struct lbr_specs *specs, const char *path, struct lbr_problem *problem)
{
	FILE *file = fopen(path, "re");
	char *data = file ? malloc(MAX_LIST + 1) : NULL;
	size_t size = data ? fread(data, 1, MAX_LIST + 1, file) : 0;
	int err;

	if (!data || ferror(file))
		err = lbr_problem__set(problem, -EINVAL,
				       "Cannot read the list of targets '%s': %m.", path);
	else
		err = lbr_specs__add_list(specs, path, data, size, problem);
	free(data);
	if (file)
		fclose(file);
	return err;
}

/* Add one word of the command line: a target, or @FILE. */
int lbr_specs__add(struct lbr_specs *specs, const char *text, struct lbr_problem *problem)
{
	if (text[0] == '@')
		return add_file(specs, text + 1, problem);
	return lbr_specs__add_one(specs, text, NULL, problem);
}
