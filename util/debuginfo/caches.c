// SPDX-License-Identifier: GPL-2.0
/*
 * libdebuginfod reads its cache only when it also has a server to ask, so without --debuginfod we
 * read the cache ourselves. It has a folder for each build id, which holds:
 *
 *	debuginfo			the debug file
 *	source##a##b.c			the source file /a/b.c, from older versions of the library
 *	source-01234567-#a#b.c		the same from newer ones, with a hash of the path
 *
 * In the newer form, '#' replaces each character other than a letter, a digit or one of ".-_", and
 * a long path loses its start.
 */
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "caches.h"
#include "util/build-id.h"

#define HASHED_PREFIX	"source-01234567-"
/* The newer form cuts a path to about half of NAME_MAX. A name shorter than this is not cut. */
#define MAY_BE_CUT	100

/* A build id comes from an untrusted recording, and becomes a part of paths and URLs. */
bool lbr_build_id__is_valid(const char *build_id)
{
	size_t len = strspn(build_id, "0123456789abcdef");

	return !build_id[len] && len >= 4 && len < SBUILD_ID_SIZE;
}

static const char *getenv_nonempty(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Does a user other than root own @folder or, if it does not exist, its nearest ancestor? */
static bool is_foreign(const char *folder)
{
	char path[PATH_MAX], *slash;
	struct stat st;

	scnprintf(path, sizeof(path), "%s", folder);
	while (stat(path, &st)) {
		slash = strrchr(path, '/');
		if (!slash)
			return false;
		*slash = '\0';
	}
	return st.st_uid;
}

/*
 * Under 'sudo -E', root runs with another user's HOME. A ~/.cache that root created there would
 * lock that user out, so point HOME at root's own. libdebuginfod reads the same variables.
 */
void lbr_cache__avoid_foreign_home(void)
{
	const char *home = getenv_nonempty("HOME"), *xdg = getenv_nonempty("XDG_CACHE_HOME");
	const struct passwd *root;

	if (geteuid())
		return;
	if (xdg && is_foreign(xdg))
		unsetenv("XDG_CACHE_HOME");
	if (home && is_foreign(home)) {
		root = getpwuid(0);
		setenv("HOME", root ? root->pw_dir : "/root", 1);
	}
}

/* The folder @name in the user's cache folder. It need not exist. */
bool lbr_cache__folder(char *path, const char *name)
{
	const char *xdg = getenv_nonempty("XDG_CACHE_HOME");

	if (xdg)
		return snprintf(path, PATH_MAX, "%s/%s", xdg, name) < PATH_MAX;
	return snprintf(path, PATH_MAX, "%s/.cache/%s", getenv("HOME") ?: "", name) < PATH_MAX;
}

/* Where libdebuginfod would keep the file @name of @build_id. It need not exist. */
bool lbr_cache__of_build(char *path, const char *build_id, const char *name)
{
	const char *chosen = getenv_nonempty("DEBUGINFOD_CACHE_PATH");
	char dir[PATH_MAX];

	if (!lbr_build_id__is_valid(build_id))
		return false;
	scnprintf(dir, sizeof(dir), "%s/.debuginfod_client_cache", getenv("HOME") ?: "");
	if (!chosen && access(dir, F_OK) && !lbr_cache__folder(dir, "debuginfod_client"))
		return false;
	return snprintf(path, PATH_MAX, "%s/%s/%s", chosen ?: dir, build_id, name) < PATH_MAX;
}

/*
 * Bring a path and both forms of its name in the cache to one spelling, with a single '#' for each
 * run of replaced characters: "/a/b.c" and "##a##b.c" both become "#a#b.c".
 */
static void flatten(char *flat, const char *path)
{
	char *at = flat;

	for (; *path && at < flat + PATH_MAX - 1; path++) {
		if (isalnum(*path) || strchr(".-_", *path))
			*at++ = *path;
		else if (at == flat || at[-1] != '#')
			*at++ = '#';
	}
	*at = '\0';
}

/* Is the file name @entry that of the source file whose flattened path is @wanted? */
static bool names_source(const char *entry, const char *wanted)
{
	size_t len, wanted_len = strlen(wanted);
	char flat[PATH_MAX];

	if (strstarts(entry, "source#"))
		flatten(flat, entry + strlen("source"));
	else if (strstarts(entry, "source-") && strlen(entry) > strlen(HASHED_PREFIX))
		flatten(flat, entry + strlen(HASHED_PREFIX));
	else
		return false;
	len = strlen(flat);
	if (len >= MAY_BE_CUT && len < wanted_len)
		wanted += wanted_len - len;
	return !strcmp(flat, wanted);
}

/* The cached source file that the compiler called @compiled_as; if that is NULL, any one. */
bool lbr_cache__find_source(char *path, const char *build_id, const char *compiled_as)
{
	char dir[PATH_MAX], wanted[PATH_MAX];
	const struct dirent *entry;
	bool found = false;
	struct stat st;
	DIR *entries;

	if (!lbr_cache__of_build(dir, build_id, ""))
		return false;
	entries = opendir(dir);
	if (!entries)
		return false;
	flatten(wanted, compiled_as ?: "");
	while (!found && (entry = readdir(entries))) {
		if (!strstarts(entry->d_name, "source"))
			continue;
		if (compiled_as && !names_source(entry->d_name, wanted))
			continue;
		scnprintf(path, PATH_MAX, "%s%s", dir, entry->d_name);
		/* An empty file records that a server had none. */
		found = !stat(path, &st) && st.st_size;
	}
	closedir(entries);
	return found;
}
