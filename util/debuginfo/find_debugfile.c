// SPDX-License-Identifier: GPL-2.0
/*
 * Looks for debug files where distributions and caches keep them. A file counts only if it has
 * DWARF and the wanted build id. Releases, module names and build ids come from a recording, and
 * are not trusted. @symfs is the folder to use in place of "/", or "".
 */
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "caches.h"
#include "debugfile.h"
#include "util/build-id.h"

static __printf(2, 3) struct lbr_debuginfo *try_file(const char *build_id, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vscnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	return lbr_debuginfo__open_matching(path, build_id);
}

/* Is @release safe to use as one component of a path? */
bool lbr_release__is_valid(const char *release)
{
	return *release && *release != '.' && !strchr(release, '/');
}

static struct lbr_debuginfo *find_by_build_id(const char *symfs, const char *id)
{
	struct lbr_debuginfo *di;
	char path[PATH_MAX];

	if (!lbr_build_id__is_valid(id))
		return NULL;
	di = try_file(id, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", symfs, id, id + 2);
	if (!di && build_id_cache__linkname(id, path, sizeof(path))) {
		di = try_file(id, "%s/debug", path);
		if (!di)
			di = try_file(id, "%s/elf", path);
	}
	if (!di && lbr_cache__of_build(path, id, "debuginfo"))
		di = lbr_debuginfo__open_matching(path, id);
	return di;
}

/* The vmlinux with @build_id, or NULL. The caller closes it. */
struct lbr_debuginfo *lbr_debuginfo__find_kernel(const char *symfs, const char *release,
						 const char *build_id)
{
	/* What precedes the release, and what follows it. */
	static const char *const paths[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },			/* Debian, Ubuntu */
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },		/* Fedora, RHEL, Amazon */
		{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux.debug" },	/* SUSE */
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/usr/lib/modules/", "/build/vmlinux" },		/* Arch */
		{ "/lib/modules/", "/build/vmlinux" },			/* one's own build */
		{ "/boot/vmlinux-", "" },
	};
	struct lbr_debuginfo *di;

	if (!*build_id)
		return NULL;
	di = try_file(build_id, "%s%svmlinux", symfs, *symfs ? "/" : "");
	if (!di)
		di = try_file(build_id, "%s/boot/vmlinux", symfs);
	for (size_t i = 0; !di && lbr_release__is_valid(release) && i < ARRAY_SIZE(paths); i++)
		di = try_file(build_id, "%s%s%s%s", symfs, paths[i][0], release, paths[i][1]);
	return di ?: find_by_build_id(symfs, build_id);
}

/* Compare up to @len characters. A module's name has '_' where its file's name may have '-'. */
static bool is_same_module_name(const char *a, const char *b, size_t len)
{
	for (; len && (*a || *b); a++, b++, len--) {
		if (*a != *b && !(*a == '-' && *b == '_') && !(*a == '_' && *b == '-'))
			return false;
	}
	return true;
}

/* Search below @dir for @name.ko, perhaps followed by .debug or by a compressor's suffix. */
static struct lbr_debuginfo *search_tree(char *dir, const char *name, const char *build_id)
{
	char *const roots[] = { dir, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct lbr_debuginfo *di = NULL;
	size_t len = strlen(name);
	const FTSENT *entry;

	while (tree && !di && (entry = fts_read(tree))) {
		if (is_same_module_name(entry->fts_name, name, len) &&
		    !strncmp(entry->fts_name + len, ".ko", 3))
			di = lbr_debuginfo__open_matching(entry->fts_path, build_id);
	}
	if (tree)
		fts_close(tree);
	return di;
}

/*
 * Look for a module near its vmlinux:
 *
 *	boot/vmlinux-REL, with lib/modules/REL/		Debian's debug package, unpacked
 *	REL/vmlinux, with REL/kernel/			Fedora's
 *	vmlinux, beside modules.order			a build tree
 */
static struct lbr_debuginfo *search_near(const char *vmlinux, const char *release,
					 const char *name, const char *build_id)
{
	char dir[PATH_MAX], near[PATH_MAX];
	struct lbr_debuginfo *di;

	if (!realpath(vmlinux, near))
		return NULL;
	*strrchr(near, '/') = '\0';
	scnprintf(dir, sizeof(dir), "%s/../lib/modules/%s", near, release);
	di = search_tree(dir, name, build_id);
	if (di)
		return di;
	scnprintf(dir, sizeof(dir), "%s/modules.order", near);
	if (!access(dir, F_OK) || !strcmp(basename(near), release))
		return search_tree(near, name, build_id);
	return NULL;
}

/* The module @name with @build_id, or NULL. @vmlinux is the path of its kernel's, or NULL. */
struct lbr_debuginfo *lbr_debuginfo__find_module(const char *symfs, const char *release,
						 const char *name, const char *build_id,
						 const char *vmlinux)
{
	static const char *const paths[] = {
		"/usr/lib/debug/lib/modules", "/usr/lib/debug/usr/lib/modules",
		"/lib/modules", "/usr/lib/modules",
	};
	struct lbr_debuginfo *di = find_by_build_id(symfs, build_id);

	if (di || !*build_id || !lbr_release__is_valid(release))
		return di;
	if (vmlinux)
		di = search_near(vmlinux, release, name, build_id);
	for (size_t i = 0; !di && i < ARRAY_SIZE(paths); i++) {
		char dir[PATH_MAX];

		scnprintf(dir, sizeof(dir), "%s%s/%s", symfs, paths[i], release);
		di = search_tree(dir, name, build_id);
	}
	return di;
}
