// SPDX-License-Identifier: GPL-2.0
/*
 * Explain ENOSPC and EDQUOT. Each file system has its own counters of free space, mostly per CPU,
 * so the recorder asks it with statfs(), a moment after the failure.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/openat2.h>
#include <linux/string.h>
#include "refusal.h"
#include "util/units.h"

/* tools/ has an unistd_64.h of its own, with only the few calls that perf makes. */
#ifndef __NR_openat2
#define __NR_openat2	437
#endif

#define MINOR_BITS	20
/* A file system with less than this many blocks or inodes to spare may refuse the next. */
#define NEARLY_NONE	16

/* The path may lead through a mount whose server is dead, so only the dentry cache is asked. */
static bool statfs_cached(const char *process, const char *point, struct statfs *usage)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED };
	char path[PATH_MAX];
	int root, fd;
	bool ok;

	scnprintf(path, sizeof(path), "%s/%s/root", procfs__mountpoint(), process);
	root = open(path, O_PATH | O_CLOEXEC);
	if (root < 0)
		return false;
	fd = syscall(__NR_openat2, root, point[1] ? point + 1 : ".", &how, sizeof(how));
	close(root);
	if (fd < 0)
		return false;
	ok = !fstatfs(fd, usage);
	close(fd);
	return ok;
}

/* mountinfo writes a space in a path as \040, and a tab, a newline and a backslash in that way. */
static void unescape_octal(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		if (sscanf(from, "\\%3hho", (unsigned char *)to) == 1)
			from += strlen("\\040");
		else
			*to = *from++;
	}
	*to = '\0';
}

/* statfs() the device @dev through its newest mount in @process, unless another covers that. */
static bool statfs_in(const char *process, u32 dev, struct statfs *usage)
{
	char path[PATH_MAX], point[PATH_MAX] = "", *line = NULL;
	size_t size = 0;
	FILE *file;

	scnprintf(path, sizeof(path), "%s/%s/mountinfo", procfs__mountpoint(), process);
	file = fopen(path, "re");
	if (!file)
		return false;
	while (getline(&line, &size, file) > 0) {
		unsigned int major, minor;

		if (sscanf(line, "%*u %*u %u:%u %*s %4095s", &major, &minor, path) != 3)
			continue;
		if ((major << MINOR_BITS | minor) == dev)
			memcpy(point, path, sizeof(point));
		else if (!strcmp(point, path))
			*point = '\0';
	}
	free(line);
	fclose(file);
	unescape_octal(point);
	return *point && statfs_cached(process, point, usage);
}

static bool find_usage(const struct lbr_refusal *r, u32 dev, struct statfs *usage)
{
	char pid[16];

	scnprintf(pid, sizeof(pid), "%u", r->raw->pid);
	return statfs_in("self", dev, usage) || statfs_in(pid, dev, usage);
}

static void say_blocks(const struct lbr_refusal *r, const struct statfs *usage, u64 blocks)
{
	char text[32];

	unit_number__scnprintf(text, sizeof(text), blocks * usage->f_bsize);
	lbr_refusal__say(r, "%s", blocks ? text : "0");
}

static void say_usage(const struct lbr_refusal *r, const struct statfs *usage)
{
	lbr_refusal__say(r, "Free just after: ");
	if (usage->f_blocks) {
		lbr_refusal__say(r, "space ");
		say_blocks(r, usage, usage->f_bavail);
		lbr_refusal__say(r, " of ");
		say_blocks(r, usage, usage->f_blocks);
		if (usage->f_bavail < NEARLY_NONE &&
		    usage->f_bfree > usage->f_bavail + NEARLY_NONE) {
			lbr_refusal__say(r, ", and ");
			say_blocks(r, usage, usage->f_bfree - usage->f_bavail);
			lbr_refusal__say(r, " that are reserved");
		}
		lbr_refusal__say(r, "%s", usage->f_files ? "; " : "");
	}
	if (usage->f_files)
		lbr_refusal__say(r, "inodes %llu of %llu", (unsigned long long)usage->f_ffree,
				 (unsigned long long)usage->f_files);
	lbr_refusal__say(r, ".\n");
}

static bool is_tmpfs(const struct lbrsnap_mount *mount)
{
	return !strncmp(mount->file_system, "tmpfs", sizeof(mount->file_system));
}

static void blame_file_system(const struct lbr_refusal *r, const struct lbrsnap_mount *mount,
			      const char *lack, const char *option)
{
	lbr_refusal__say(r, "the file system at ");
	lbr_refusal__say_mount(r, mount);
	lbr_refusal__say(r, " %s", lack);
	lbr_refusal__conclude(r, NULL);
	if (is_tmpfs(mount))
		lbr_refusal__say(r, "Remove files there, or raise its mount option %s.\n", option);
}

/*
 * statfs() may fail, as when a container's mounts have gone with it. Then only the kind of call
 * tells whether blocks or inodes ran out.
 */
static bool explain_enospc(const struct lbr_refusal *r, const struct lbrsnap_walk *walk)
{
	bool writes = r->op->need == LBR_NEEDS_ROOM;
	struct statfs usage = {};
	bool is_known = find_usage(r, walk->mount.dev, &usage);
	bool is_full = usage.f_blocks && usage.f_bavail < NEARLY_NONE;

	/* On a file system without blocks or inodes, such as cgroupfs, it is another limit. */
	if (is_known && !usage.f_blocks && !usage.f_files)
		return false;
	/* On tmpfs a name takes no block. */
	if (!writes && ((usage.f_files && !usage.f_ffree) || is_tmpfs(&walk->mount))) {
		blame_file_system(r, &walk->mount, "has no free inodes", "nr_inodes");
	} else if (is_full) {
		blame_file_system(r, &walk->mount, "is full: it has no free blocks", "size");
	} else if (writes && (usage.f_blocks || is_tmpfs(&walk->mount))) {
		blame_file_system(r, &walk->mount, "had too few free blocks", "size");
	} else {
		lbr_refusal__say(r, "That is on the file system at ");
		lbr_refusal__say_mount(r, &walk->mount);
		lbr_refusal__say(r, ".\n");
	}
	if (is_known)
		say_usage(r, &usage);
	return true;
}

/* The quota is that of the file's owner, group or project. The errno does not say which. */
static bool explain_edquot(const struct lbr_refusal *r, const struct lbrsnap_walk *walk)
{
	bool writes = r->op->need == LBR_NEEDS_ROOM;

	lbr_refusal__say(r, "a %squota is used up on the file system at ", writes ? "block " : "");
	lbr_refusal__say_mount(r, &walk->mount);
	lbr_refusal__conclude(r, NULL);
	lbr_refusal__say(r, "The quota is for uid %u, its group, or a project.\n",
			 writes ? walk->file.uid : r->objects->caller.uid);
	return true;
}

bool lbr_refusal__by_space(const struct lbr_refusal *r)
{
	enum lbr_need need = r->op->need;
	const struct lbrsnap_walk *walk =
		&r->objects->walks[need == LBR_NEEDS_RENAME || need == LBR_NEEDS_LINK];
	bool adds_name = need == LBR_NEEDS_OPEN || need == LBR_NEEDS_CREATE ||
			 need == LBR_NEEDS_RENAME || need == LBR_NEEDS_LINK ||
			 need == LBR_NEEDS_BIND;

	if (!lbr_walk__has_ended(walk) ||
	    (!adds_name && !(need == LBR_NEEDS_ROOM && S_ISREG(walk->file.mode))))
		return false;
	if (r->error == EDQUOT)
		return explain_edquot(r, walk);
	return r->error == ENOSPC && explain_enospc(r, walk);
}
