// SPDX-License-Identifier: GPL-2.0
/* Reads the files of a source tree, each once, and finds statements in them by line. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "caches.h"
#include "source.h"
#include "util/string2.h"

/* Ten times the kernel's largest file with statements. A larger file counts as missing. */
#define MAX_FILE (16 << 20)
/* In lines: how far a closing brace may be from the last statement before it. */
#define MAX_GAP 32

/* Not filename__read_str(), which stops at the first byte that is not ASCII. */
static char *read_file(const char *path)
{
	struct stat st;
	FILE *file;
	char *data;

	if (stat(path, &st) || !S_ISREG(st.st_mode) || st.st_size > MAX_FILE)
		return NULL;
	file = fopen(path, "re");
	if (!file)
		return NULL;
	data = malloc(st.st_size + 1);
	if (data)
		data[fread(data, 1, st.st_size, file)] = '\0';
	fclose(file);
	return data;
}

/* The text of a file within @dir, which the caller frees, or NULL. */
char *lbr_source__read(const char *dir, const char *name)
{
	char path[PATH_MAX];

	if (strstr(name, "../"))
		return NULL;
	scnprintf(path, sizeof(path), "%s/%s", dir, name);
	return read_file(path);
}

/*
 * The text of @name from debuginfod's cache or servers, or NULL. debuginfod knows a file by its
 * absolute path at build time, and by the build id of the kernel or module that used it.
 */
static char *fetch_file(struct lbr_source_tree *tree, const char *name)
{
	char cached[PATH_MAX];
	bool known = false;

	lbr_array__for_each(&tree->builds, build) {
		const char *compiled_as = lbr_debuginfo__compiled_as(*build, name);
		char *path, *data;

		if (!compiled_as)
			continue;
		known = true;
		if (lbr_cache__find_source(cached, (*build)->build_id, compiled_as))
			return read_file(cached);
		path = lbr_fetcher__source(tree->fetcher, (*build)->build_id, compiled_as);
		data = path ? read_file(path) : NULL;
		free(path);
		if (data)
			return data;
	}
	tree->lacked_file |= known;
	return NULL;
}

void lbr_source_file__free(struct lbr_source_file *file)
{
	free(file->name);
	free(file->data);
	lbr_array__free(&file->lines);
	lbr_syntax__free(file->syntax);
	free(file);
}

static struct lbr_source_file *load(struct lbr_source_tree *tree, const char *name)
{
	struct lbr_source_file *file = zalloc(sizeof(*file));
	char *rest, *line;

	if (!file)
		return NULL;
	file->name = strdup(name);
	file->data = tree->fetcher ? fetch_file(tree, name) : lbr_source__read(tree->dir, name);
	for (rest = file->data; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "\r")] = '\0';
		if (lbr_array__push(&file->lines, line))
			break;
	}
	return file;
}

/* The file @name, relative to the tree; or NULL. It lasts as long as @tree. */
const struct lbr_source_file *lbr_source_tree__file(struct lbr_source_tree *tree, const char *name)
{
	struct lbr_source_file *file;

	if (!tree->dir || tree->differs || !name)
		return NULL;
	tree->files = tree->files ?: lbr_hash__new_strings();
	if (!tree->files)
		return NULL;
	if (!hashmap__find(tree->files, name, &file)) {
		file = load(tree, name);
		if (!file)
			return NULL;
		if (!file->name || hashmap__add(tree->files, file->name, file)) {
			lbr_source_file__free(file);
			return NULL;
		}
	}
	return file->data ? file : NULL;
}

void lbr_source_tree__exit(struct lbr_source_tree *tree)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (tree->files) {
		hashmap__for_each_entry(tree->files, entry, bucket)
			lbr_source_file__free(entry->pvalue);
	}
	hashmap__free(tree->files);
	lbr_array__free(&tree->builds);
	zfree(&tree->trouble);
	zfree(&tree->dir);
}

/* The text of @line, or "" if the file has no such line. */
const char *lbr_source_file__line(const struct lbr_source_file *file, int line)
{
	return line >= 1 && (size_t)line <= file->lines.nr ? file->lines.at[line - 1] : "";
}

/* The statements of @file, parsed on first use. NULL if it is not C, or out of memory. */
const struct lbr_syntax *lbr_source_file__syntax(const struct lbr_source_file *file)
{
	if (!file->syntax && strglobmatch(file->name, "*.[ch]"))
		((struct lbr_source_file *)file)->syntax =
			lbr_syntax__new(file->lines.at, file->lines.nr);
	return file->syntax;
}

/* The statement at that position, or NULL. A @column of 0 stands for the first on the line. */
const struct lbr_stmt *lbr_source_file__find(const struct lbr_source_file *file, int line,
					     int column)
{
	return lbr_syntax__find(lbr_source_file__syntax(file),
				(struct lbr_position){ line, column });
}

/*
 * Set *@first and *@last to the lines of the statement at @line, without its body. If there is no
 * statement, both are @line.
 */
void lbr_source_file__statement(const struct lbr_source_file *file, int line, int *first, int *last)
{
	const struct lbr_stmt *stmt = lbr_source_file__find(file, line, 0);

	*first = *last = line;
	if (stmt && stmt->kind != LBR_STMT_FUNCTION) {
		*first = stmt->head.first->at.line;
		*last = stmt->head.end[-1].at.line;
	}
}

/*
 * DWARF says that @function has code at @line. Does @file agree? If not, it is of another version
 * than the kernel.
 */
bool lbr_source_file__defines(const struct lbr_source_file *file, const char *function, int line)
{
	const struct lbr_stmt *stmt = lbr_source_file__find(file, line, 0);

	if (line < 1 || (size_t)line > file->lines.nr)
		return false;
	/* SYSCALL_DEFINEx() pastes a handler's name together, so the source does not have it. */
	if (!function || !lbr_source_file__syntax(file) || strstr(function, "_sys_"))
		return true;
	/* A closing brace can have code, but is no statement. Go by the one above it. */
	for (int above = line - 1; !stmt && above > 0 && above > line - MAX_GAP; above--)
		stmt = lbr_source_file__find(file, above, 0);
	if (!stmt)
		return false;
	/* The function's head must have the name, or a macro such as BPF_CALL_2() that makes it. */
	lbr_tokens__for_each(lbr_stmt__function(stmt)->head, token) {
		if (lbr_token__is(token, function) ||
		    (isupper(*token->text) && *token[1].text == '('))
			return true;
	}
	/* The line may be a macro that defines a whole function, such as DEFINE_FREE(). */
	return isupper(*lbr_source_file__line(file, line));
}
