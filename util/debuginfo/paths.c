// SPDX-License-Identifier: GPL-2.0
/* Turns the file names that the compiler saw into paths within the kernel tree. */
#include <limits.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "debugfile.h"
#include "util/dwarf-aux.h"

/* Only the boot code is linked before init/main.c, and that is a dozen units at most. */
#define MAX_BOOT_UNITS 32

/* Two names of a source file. di->files maps libdw's pointer to the file's name to this. */
struct file_names {
	char *in_tree;		/* relative to the kernel tree; points into this allocation */
	char compiled_as[];	/* the absolute path, as debuginfod knows it */
};

/* Every vmlinux has a unit init/main.c. Returns what precedes that in its name, or NULL. */
static char *find_root(struct lbr_debuginfo *di)
{
	Dwarf_Off offset = 0;
	Dwarf_Die cu;

	for (int i = 0; i < MAX_BOOT_UNITS && lbr_debuginfo__next_unit(di, &offset, &cu); i++) {
		const char *name = dwarf_diename(&cu) ?: "";
		const char *end = strstr(name, "init/main.c");

		if (end && (end == name || end[-1] == '/'))
			return strndup(name, end - name);
	}
	return NULL;
}

/*
 * The path by which the compiler reached the kernel tree, with a closing '/': "../" or
 * "/usr/src/linux/" in a build with O=, and "" if it ran in the tree.
 */
const char *lbr_debuginfo__root(struct lbr_debuginfo *di)
{
	if (!di->root)
		di->root = find_root(di) ?: strdup("");
	return di->root ?: "";
}

static const char *skip_dots(const char *path)
{
	while (strstarts(path, "./") || strstarts(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}

/*
 * Strip from @path the tree's @root and @dir, the folder that the compiler ran in. Either may lie
 * within the other, so if both are prefixes of @path, strip the longer one.
 */
static const char *skip_folders(const char *path, const char *root, const char *dir)
{
	size_t skipped = 0;

	if (dir && strstarts(path, dir) && path[strlen(dir)] == '/')
		skipped = strlen(dir) + 1;
	if (strstarts(path, root) && strlen(root) > skipped)
		skipped = strlen(root);
	else if (strstarts(path + skipped, root))
		skipped += strlen(root);
	return skip_dots(path + skipped);
}

/*
 * Without a vmlinux, nothing says where the tree begins in a module's paths. So cut @path at the
 * first folder that is named like a top folder of the kernel.
 */
static const char *from_top_folder(const char *path)
{
	static const char *const folders[] = {
		"arch/", "block/", "certs/", "crypto/", "drivers/", "fs/", "include/", "init/",
		"io_uring/", "ipc/", "kernel/", "lib/", "mm/", "net/", "rust/", "samples/",
		"security/", "sound/", "virt/",
	};

	for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
		for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
			if (strstarts(at, folders[i]))
				return at;
		}
	}
	return path;
}

/* Turn "a/b/../c" and "a/./c" into "a/c", in place. */
static void drop_dots(char *path)
{
	char *found;

	while ((found = strstr(path, "/./")))
		memmove(found, found + 2, strlen(found + 2) + 1);
	while ((found = strstr(path, "/../")) && found > path) {
		char *start = memrchr(path, '/', found - path);

		start = start ? start + 1 : path;
		memmove(start, found + 4, strlen(found + 4) + 1);
	}
}

/*
 * Write the absolute path of the tree at build time to @dir, of PATH_MAX bytes. False if DWARF has
 * only relative paths.
 */
bool lbr_debuginfo__built_in(struct lbr_debuginfo *di, char *dir)
{
	const char *root = lbr_debuginfo__root(di);
	Dwarf_Off offset = 0;
	Dwarf_Die cu;

	if (*root == '/')
		scnprintf(dir, PATH_MAX, "%s", root);
	else if (lbr_debuginfo__next_unit(di, &offset, &cu))
		scnprintf(dir, PATH_MAX, "%s/%s", cu_get_comp_dir(&cu) ?: ".", root);
	else
		return false;
	drop_dots(dir);
	return *dir == '/';
}

static struct file_names *new_names(const char *file, const char *dir, const char *in_tree)
{
	struct file_names *names;
	char full[PATH_MAX];

	/* The protocol of debuginfod wants a '/' first, even where the folder is relative. */
	if (*file == '/' || !dir)
		scnprintf(full, sizeof(full), "/%s", file + (*file == '/'));
	else
		scnprintf(full, sizeof(full), "/%s/%s", dir + (*dir == '/'), file);
	names = malloc(sizeof(*names) + strlen(full) + 1 + strlen(in_tree) + 1);
	if (!names)
		return NULL;
	names->in_tree = stpcpy(names->compiled_as, full) + 1;
	memcpy(names->in_tree, in_tree, strlen(in_tree) + 1);
	drop_dots(names->in_tree);
	return names;
}

/* The path within the kernel tree of @file, a name from the unit @cu. It lasts as long as @di. */
const char *lbr_debuginfo__in_tree(struct lbr_debuginfo *di, Dwarf_Die *cu, const char *file)
{
	struct file_names *names;
	const char *dir, *rest;

	if (!file)
		return NULL;
	if (hashmap__find(&di->files, file, &names))
		return names->in_tree;
	dir = cu_get_comp_dir(cu);
	rest = skip_folders(file, lbr_debuginfo__root(di), dir);
	if (*rest == '/' || strstarts(rest, "debian/"))
		rest = from_top_folder(rest);
	names = new_names(file, dir, rest);
	if (!names || hashmap__add(&di->files, file, names)) {
		free(names);
		return file;
	}
	return names->in_tree;
}

/* The reverse of lbr_debuginfo__in_tree(), for a path that it has returned; or NULL. */
const char *lbr_debuginfo__compiled_as(const struct lbr_debuginfo *di, const char *in_tree)
{
	const struct hashmap_entry *entry;
	const char *best = NULL;
	size_t bucket;

	hashmap__for_each_entry((&di->files), entry, bucket) {
		const struct file_names *names = entry->pvalue;

		/*
		 * A header can have several spellings. Always pick the same one, which the cache
		 * may have.
		 */
		if (!strcmp(names->in_tree, in_tree) &&
		    (!best || strcmp(names->compiled_as, best) > 0))
			best = names->compiled_as;
	}
	return best;
}
