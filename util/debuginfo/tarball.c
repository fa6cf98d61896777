// SPDX-License-Identifier: GPL-2.0
/*
 * Reaching one file in a compressed tarball takes as long as unpacking most of it. So the tarball
 * is unpacked once, into ~/.cache/perf-lbrsnap/sources/HASH-OF-PATH/SIZE-MTIME. We run tar for
 * that: every machine with these packages has it, whereas a library would slow every start of perf.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/run-command.h>
#include "lbrsnap/util/array.h"
#include "caches.h"
#include "tarball.h"
#include "util/util.h"

/* How often to look at tar's progress. */
#define POLL_MS 100

/* The installed version of the package @name, or "". dpkg's status has a paragraph for each. */
static void read_package_version(char *version, const char *symfs, const char *name)
{
	char path[PATH_MAX], *line = NULL, found[LBR_VERSION_LEN];
	bool ours = false;
	size_t room = 0;
	FILE *file;

	*version = '\0';
	scnprintf(path, sizeof(path), "%s/var/lib/dpkg/status", symfs);
	file = fopen(path, "re");
	if (!file)
		return;
	while (!*version && getline(&line, &room, file) > 0) {
		if (sscanf(line, "Package: %64s", found) == 1)
			ours = !strcmp(found, name);
		else if (ours && sscanf(line, "Version: %64s", found) == 1)
			scnprintf(version, LBR_VERSION_LEN, "%s", found);
	}
	free(line);
	fclose(file);
}

/* Find the tarball of @release's series, such as 6.12. It may hold another point release. */
bool lbr_tarball__find(struct lbr_tarball *tarball, const char *symfs, const char *release)
{
	static const struct {
		const char *patch, *suffix, *option;
	} kinds[] = {
		{ "", "xz", "--xz" },		/* Debian */
		{ ".0", "bz2", "--bzip2" },	/* Ubuntu */
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		char name[NAME_MAX];
		struct stat st;

		scnprintf(name, sizeof(name), "linux-source-%.*s%s",
			  lbr_release__series_len(release), release, kinds[i].patch);
		scnprintf(tarball->path, PATH_MAX, "%s/usr/src/%s.tar.%s", symfs, name,
			  kinds[i].suffix);
		if (!stat(tarball->path, &st) && S_ISREG(st.st_mode)) {
			tarball->option = kinds[i].option;
			read_package_version(tarball->package, symfs, name);
			return true;
		}
	}
	return false;
}

/*
 * Show progress until tar ends, and put the first line of its errors in @message. tar reads a
 * duplicate of @fd, so the offset of @fd tells how far it has come.
 */
static void follow_tar(const struct child_process *tar, int fd, struct lbr_progress_task *task,
		       char *message, size_t size)
{
	struct pollfd errors = { .fd = tar->err, .events = POLLIN };
	char text[BUFSIZ];
	size_t kept = 0;
	ssize_t len = 1;

	while (len > 0) {
		if (!lbr_progress_task__update(task, lseek(fd, 0, SEEK_CUR), task->total))
			kill(tar->pid, SIGTERM);
		if (poll(&errors, 1, POLL_MS) <= 0)
			continue;
		len = read(tar->err, text, sizeof(text));
		/* xz writes one line in several pieces. */
		if (len > 0)
			kept += scnprintf(message + kept, size - kept, "%.*s", (int)len, text);
	}
	*strchrnul(message, '\n') = '\0';
}

static int run_tar(const struct lbr_tarball *tarball, int fd, const char *dir,
		   struct lbr_progress_task *task, struct lbr_problem *problem)
{
	const char *const argv[] = {
		"tar", "--extract", tarball->option, "--file=-", "--directory", dir,
		"--strip-components=1", "--no-same-owner", "--no-same-permissions",
		/* No x86 kernel has a statement in these, and they are half of the bytes. */
		"--anchored", "--no-wildcards-match-slash", "--exclude=*/Documentation",
		"--exclude=*/arch/[!x]*", "--exclude=*/drivers/gpu/drm/amd/include/asic_reg",
		"--exclude=*/tools/perf", "--exclude=*/tools/testing", NULL,
	};
	struct child_process tar = {
		.argv = (const char **)argv, .in = dup(fd), .err = -1, .no_stdout = true,
	};
	char message[NAME_MAX] = "";

	if (tar.in < 0 || start_command(&tar))
		return lbr_problem__set(problem, -ECHILD, "tar could not be started");
	follow_tar(&tar, fd, task, message, sizeof(message));
	close(tar.err);
	if (finish_command(&tar))
		return lbr_problem__set(problem, -EIO, "%s", *message ? message : "tar did not finish");
	return 0;
}

/*
 * Unpack into @dir, a folder in @parent. The rest of @parent is from an older tarball at the same
 * path, and is deleted. @dir appears only once it is complete.
 */
static int unpack(const struct lbr_tarball *tarball, int fd, const char *parent, const char *dir,
		  struct lbr_progress_task *task, struct lbr_problem *problem)
{
	char part[PATH_MAX];
	int err;

	scnprintf(part, sizeof(part), "%s/part", parent);
	if (rm_rf(parent) || mkdir_p(part, 0700))
		return lbr_problem__set(problem, -EIO, "%s: %m", parent);
	err = run_tar(tarball, fd, part, task, problem);
	if (!err && rename(part, dir))
		err = lbr_problem__set(problem, -EIO, "%s: %m", dir);
	if (err)
		rm_rf(parent);
	return err;
}

/*
 * Unpack @tarball unless the cache has it, and write the path of the tree to @dir, of PATH_MAX
 * bytes. On failure @problem holds only the reason, for the caller to put in a sentence.
 */
int lbr_tarball__unpack(const struct lbr_tarball *tarball, char *dir, lbr_progress_fn progress,
			struct lbr_problem *problem)
{
	struct lbr_progress_task task = { .title = "Unpacking the kernel's source, once",
					  .show = progress };
	char parent[PATH_MAX], real[PATH_MAX], name[NAME_MAX];
	int fd = open(tarball->path, O_RDONLY | O_CLOEXEC), err = 0;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || !realpath(tarball->path, real)) {
		err = lbr_problem__set(problem, -EIO, "%m");
		goto out;
	}
	scnprintf(name, sizeof(name), "perf-lbrsnap/sources/%zx", str_hash(real));
	if (!lbr_cache__folder(parent, name) || *parent != '/') {
		err = lbr_problem__set(problem, -EINVAL, "the cache directory is not an absolute path");
		goto out;
	}
	scnprintf(dir, PATH_MAX, "%s/%jd-%jd", parent, (intmax_t)st.st_size, (intmax_t)st.st_mtime);

	task.total = st.st_size;
	lbr_progress_task__begin(&task);
	/* Another report may be unpacking it. */
	while (!err && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		if (!lbr_progress_task__update(&task, 0, task.total))
			err = lbr_problem__set(problem, -ECANCELED, "interrupted");
		poll(NULL, 0, POLL_MS);
	}
	if (!err && access(dir, F_OK))
		err = unpack(tarball, fd, parent, dir, &task, problem);
	lbr_progress_task__end(&task);
out:
	if (fd >= 0)
		close(fd);
	return err;
}
