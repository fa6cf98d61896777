// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "caches.h"
#include "source.h"

/* The largest file with statements has a tenth of this. A larger one counts as missing. */
#define MAX_FILE (16 << 20)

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

/* A server knows a file by its full name, and by a build that used it. */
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

static void free_file(struct lbr_source_file *file)
{
	free(file->name);
	free(file->data);
	lbr_array__free(&file->lines);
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

/* NULL if it is not there. */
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
			free_file(file);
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
			free_file(entry->pvalue);
	}
	hashmap__free(tree->files);
	lbr_array__free(&tree->builds);
	zfree(&tree->trouble);
	zfree(&tree->dir);
}

/* Empty beyond the ends. */
const char *lbr_source_file__line(const struct lbr_source_file *file, int line)
{
	return line >= 1 && (size_t)line <= file->lines.nr ? file->lines.at[line - 1] : "";
}
