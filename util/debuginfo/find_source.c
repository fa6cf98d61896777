// SPDX-License-Identifier: GPL-2.0
/*
 * Looks for the source that a kernel was built from. Text of another version would put a wrong
 * statement under a right line number, so a tree is used only if its version matches.
 */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "caches.h"
#include "debugfile.h"
#include "source.h"
#include "tarball.h"

/* How closely a folder's path ties the tree in it to the kernel. */
enum path_match {
	ANY_KERNEL,	/* not at all, as with /usr/src/linux */
	THIS_RELEASE,	/* the path has the release, or is beside the vmlinux */
	THIS_BUILD,	/* DWARF names it, and it is a debug package's: no Makefile */
};

static bool has_file(const char *dir, const char *name)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/%s", dir, name);
	return !access(path, F_OK);
}

static bool read_version(const char *dir, char *version)
{
	char *makefile = lbr_source__read(dir, "Makefile");
	bool found = makefile && lbr_version__of_makefile(makefile, version);

	free(makefile);
	return found;
}

/*
 * Make @dir the source tree, and return true. If its version @differs, return false; the first such
 * tree is still stored, so that the hint can name it.
 */
static bool set_tree(struct lbr_source_tree *tree, const char *dir, const char *version,
		     bool differs)
{
	if (differs && tree->dir)
		return false;
	free(tree->dir);
	tree->dir = strdup(dir);
	tree->differs = differs;
	scnprintf(tree->version, sizeof(tree->version), "%s", version);
	return !differs;
}

static __printf(3, 4) bool try_folder(struct lbr_source_tree *tree, enum path_match match,
				      const char *fmt, ...)
{
	char dir[PATH_MAX], version[LBR_VERSION_LEN];
	va_list args;

	va_start(args, fmt);
	vscnprintf(dir, sizeof(dir), fmt, args);
	va_end(args);
	/* A package of headers has the Makefile too, so test for a C file. */
	if (!has_file(dir, "kernel/fork.c") || (tree->wanted.frozen && match == ANY_KERNEL))
		return false;
	if (!read_version(dir, version))
		return match == THIS_BUILD && set_tree(tree, dir, "", false);
	return set_tree(tree, dir, version, strcmp(version, tree->wanted.upstream));
}

/* rpm's debug packages rewrite the paths in DWARF to where they install the source. */
static bool try_build_folder(struct lbr_source_tree *tree, const struct lbr_source_search *search)
{
	char dir[PATH_MAX], series[LBR_VERSION_LEN];
	enum path_match match = ANY_KERNEL;

	if (!lbr_debuginfo__built_in(search->kernel, dir))
		return false;
	scnprintf(series, sizeof(series), "%.*s", lbr_release__series_len(search->release),
		  search->release);
	if (strstarts(dir, "/usr/src/debug/") && strstr(dir, series))
		match = THIS_BUILD;
	return try_folder(tree, match, "%s%s", search->symfs, dir);
}

static bool try_folders(struct lbr_source_tree *tree, const struct lbr_source_search *search)
{
	const char *symfs = search->symfs, *release = search->release;
	const char *vmlinux = search->kernel->path;
	int near = basename(vmlinux) - vmlinux, series = lbr_release__series_len(release);

	return try_folder(tree, THIS_RELEASE, "%.*ssource", near, vmlinux) ||
	       try_folder(tree, THIS_RELEASE, "%.*s.", near, vmlinux) ||
	       try_build_folder(tree, search) ||
	       try_folder(tree, ANY_KERNEL, "%s/usr/src/linux-source-%.*s", symfs, series,
			  release) ||
	       try_folder(tree, ANY_KERNEL, "%s/usr/src/linux-source-%.*s.0", symfs, series,
			  release) ||
	       try_folder(tree, THIS_RELEASE, "%s/usr/src/linux-%s", symfs, release) ||
	       try_folder(tree, THIS_RELEASE, "%s/lib/modules/%s/source", symfs, release) ||
	       try_folder(tree, ANY_KERNEL, "%s/usr/src/linux", symfs) ||
	       try_folder(tree, ANY_KERNEL, ".");
}

static bool try_tarball(struct lbr_source_tree *tree, const struct lbr_source_search *search)
{
	char dir[PATH_MAX], version[LBR_VERSION_LEN];
	struct lbr_tarball tarball;
	struct lbr_problem problem;

	if (tree->wanted.frozen || !lbr_tarball__find(&tarball, search->symfs, search->release))
		return false;
	/* Two revisions of a package have the same Makefile, but different patches. */
	if (*tarball.package && strcmp(tarball.package, tree->wanted.package))
		return set_tree(tree, tarball.path, tarball.package, true);
	if (lbr_tarball__unpack(&tarball, dir, search->fetcher->progress, &problem)) {
		if (asprintf(&tree->trouble, "%s could not be unpacked: %s", tarball.path,
			     problem.text) < 0)
			tree->trouble = NULL;
		return false;
	}
	if (!read_version(dir, version))
		return false;
	if (strcmp(version, tree->wanted.upstream))
		return set_tree(tree, tarball.path, version, true);
	return set_tree(tree, dir, version, false);
}

/* Fall back on single files from debuginfod, if a server may be asked or its cache has some. */
static void try_single_files(struct lbr_source_tree *tree, const struct lbr_source_search *search)
{
	const char *build_id = search->kernel->build_id;
	char path[PATH_MAX];

	if (!lbr_fetcher__is_usable(search->fetcher) &&
	    !lbr_cache__find_source(path, build_id, NULL))
		return;
	if (lbr_cache__of_build(path, build_id, "") && set_tree(tree, path, "", false))
		tree->fetcher = search->fetcher;
}

/* Fill in @tree. Its dir stays NULL if no source is found. */
void lbr_source_tree__find(struct lbr_source_tree *tree, const struct lbr_source_search *search)
{
	char version[LBR_VERSION_LEN] = "";

	lbr_version__of_kernel(&tree->wanted, search->release, search->kernel);
	/* --source-dir is accepted unless its Makefile has another version. */
	if (search->given) {
		bool known = read_version(search->given, version);

		set_tree(tree, search->given, version,
			 known && strcmp(version, tree->wanted.upstream));
		return;
	}
	if (lbr_release__is_valid(search->release) &&
	    (try_folders(tree, search) || try_tarball(tree, search)))
		return;
	try_single_files(tree, search);
}
