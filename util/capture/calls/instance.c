// SPDX-License-Identifier: GPL-2.0
/*
 * A tracefs instance has its own buffers, filters and options, so other users of ftrace notice
 * nothing. But it outlives a recorder that is killed, and its tracer would go on slowing every
 * function. So the recorder holds two files open, on which the kernel acts when they are closed:
 *
 *	set_ftrace_filter  ftrace_regex_release() installs what was written. We write one
 *			   function that set_ftrace_notrace excludes, so nothing is traced.
 *	free_buffer	   tracing_free_buffer_release() shrinks the buffers to nothing.
 *
 * The next run removes the folder that is left.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <api/fs/tracing_path.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "instance.h"

#define PREFIX		"lbrsnap_"
/*
 * A filter takes a function's line number in available_filter_functions. The first function only
 * runs at boot, so nothing is lost by excluding it.
 */
#define FIRST_FUNCTION	"1\n"

/*
 * Open tracefs's instances/ and lock it. Otherwise another recorder's sweep could remove our new
 * instance before a file in it is open.
 */
static DIR *open_instances(void)
{
	char *path = get_tracing_file("instances");
	DIR *all = path ? opendir(path) : NULL;

	put_tracing_file(path);
	if (all)
		flock(dirfd(all), LOCK_EX);
	return all;
}

/* Remove the instances of killed recorders. A live one has open files, so the kernel refuses. */
void lbr_instance__sweep(void)
{
	DIR *all = open_instances();
	const struct dirent *entry;
	int fd;

	if (!all)
		return;
	fd = dirfd(all);
	while (fd >= 0 && (entry = readdir(all))) {
		if (strstarts(entry->d_name, PREFIX))
			unlinkat(fd, entry->d_name, AT_REMOVEDIR);
	}
	closedir(all);
}

/* A descriptor, or a negative errno. */
int lbr_instance__open_file(const struct lbr_instance *instance, const char *name, int flags)
{
	int fd = openat(instance->dir, name, flags | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* Write @text to the instance's file @name. If that holds a list, this appends to it. */
int lbr_instance__write(const struct lbr_instance *instance, const char *name, const char *text)
{
	int fd = lbr_instance__open_file(instance, name, O_WRONLY | O_APPEND), err;

	if (fd < 0)
		return fd;
	err = writen(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

static int make_folder(struct lbr_instance *instance, int all)
{
	char name[32];
	u32 number;

	if (all < 0 || getrandom(&number, sizeof(number), GRND_INSECURE) < 0)
		return -errno;
	scnprintf(name, sizeof(name), "instances/" PREFIX "%08x", number);
	if (mkdirat(all, strchr(name, '/') + 1, 0700))
		return -errno;
	instance->path = get_tracing_file(name);
	instance->dir = openat(all, strchr(name, '/') + 1, O_PATH | O_CLOEXEC);
	if (instance->dir < 0)
		return -errno;
	instance->buffer = lbr_instance__open_file(instance, "free_buffer", O_WRONLY);
	return instance->path ? min(instance->buffer, 0) : -ENOMEM;
}

static int configure(struct lbr_instance *instance, size_t buffer_size)
{
	char kib[24];
	const char *const settings[][2] = {
		{ "buffer_size_kb", kib },
		/* The clock of bpf_ktime_get_ns(). */
		{ "trace_clock", "mono" },
		{ "options/function-fork", "1" },
		/* A new instance inherits the top one's options, which may have these off. */
		{ "options/function-trace", "1" },
		{ "options/overwrite", "1" },
		{ "set_ftrace_notrace", FIRST_FUNCTION },
	};
	int err = 0;

	scnprintf(kib, sizeof(kib), "%zu", buffer_size >> 10);
	for (size_t i = 0; !err && i < ARRAY_SIZE(settings); i++)
		err = lbr_instance__write(instance, settings[i][0], settings[i][1]);
	if (err)
		return err;
	instance->filter = lbr_instance__open_file(instance, "set_ftrace_filter", O_WRONLY);
	if (instance->filter < 0)
		return instance->filter;
	return writen(instance->filter, FIRST_FUNCTION, strlen(FIRST_FUNCTION)) < 0 ? -errno : 0;
}

/* Each CPU gets @buffer_size bytes. Call lbr_instance__close() even if this fails. */
int lbr_instance__open(struct lbr_instance *instance, size_t buffer_size,
		       struct lbr_problem *problem)
{
	DIR *all = open_instances();
	int err = -errno;

	*instance = (struct lbr_instance){ .dir = -1, .filter = -1, .buffer = -1 };
	if (all) {
		err = make_folder(instance, dirfd(all));
		closedir(all);
	}
	if (err || instance->dir < 0)
		return lbr_problem__set(problem, err,
			"The function tracer cannot get a tracefs instance (%s). Run as root, with tracefs mounted at /sys/kernel/tracing.",
			strerror(-err));
	err = configure(instance, buffer_size);
	if (err)
		return lbr_problem__set(problem, err,
			"The function tracer cannot be set up (%s). It needs CONFIG_FUNCTION_TRACER.",
			strerror(-err));
	return 0;
}

/* Close what lbr_instance__open_file() returned first, or the instance cannot be removed. */
void lbr_instance__close(struct lbr_instance *instance)
{
	if (!instance->path)
		return;
	close(instance->filter);
	close(instance->buffer);
	close(instance->dir);
	rmdir(instance->path);
	put_tracing_file(instance->path);
	instance->path = NULL;
}
