// SPDX-License-Identifier: GPL-2.0
/* The writer's file: checking its name, opening it, compressing into it, and finishing it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "util/time-utils.h"
#include "writer.h"

/* Can @path be written or created? If not, errno says why. */
static bool can_write(const char *path)
{
	const char *slash = strrchr(path, '/');
	char dir[PATH_MAX];
	struct stat st;

	if (stat(path, &st)) {
		if (errno != ENOENT)
			return false;
		scnprintf(dir, sizeof(dir), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
		return !faccessat(AT_FDCWD, dir, W_OK, AT_EACCESS);
	}
	if (S_ISDIR(st.st_mode)) {
		errno = EISDIR;
		return false;
	}
	return !faccessat(AT_FDCWD, path, W_OK, AT_EACCESS);
}

/*
 * Checks the output before tracing starts. perf_data__open() cannot be used for this: it prints its
 * own message, and first renames an existing file to *.old.
 */
int lbr_writer__check_path(const char *path, struct lbr_problem *problem)
{
	if (!strcmp(path, "-")) {
		if (!isatty(STDOUT_FILENO))
			return 0;
		return lbr_problem__set(problem, -EINVAL,
			"'-o -' would write a recording to the terminal. Pipe it into 'perf lbrsnap report -i -'.");
	}
	if (can_write(path))
		return 0;
	return lbr_problem__set(problem, -errno, "Cannot write %s: %m. Name another file with -o.",
				path);
}

/* --switch-output renames its output, so that must be a regular file. */
int lbr_writer__check_renaming(const char *path, struct lbr_problem *problem)
{
	struct stat st;

	if (strcmp(path, "-") && (lstat(path, &st) || S_ISREG(st.st_mode)))
		return 0;
	return lbr_problem__set(problem, -EINVAL,
		"--switch-output renames its files, and '%s' is not a plain file. Name one with -o.", path);
}

static int write_out(struct lbr_writer *w, const void *data, size_t size)
{
	if (!w->data.path || !size)
		return 0;
	if (writen(perf_data__fd(&w->data), data, size) < 0)
		return -errno;
	w->size += size;
	return 0;
}

static int write_compressed(struct lbr_writer *w)
{
	u64 packed[2 * LBR_COMPRESSED_CHUNK / sizeof(u64)];
	int err = 0;

	for (size_t done = 0; !err && done < w->len; done += LBR_COMPRESSED_CHUNK) {
		ssize_t size = zstd_compress_stream_to_records(&w->zstd, packed, sizeof(packed),
				w->buf + done, min_t(size_t, w->len - done, LBR_COMPRESSED_CHUNK),
				LBR_MAX_RECORD, lbr_perf__frame_compressed);

		err = size > 0 ? write_out(w, packed, size) : -EIO;
	}
	return err;
}

/*
 * Writes out the buffer. After an error it truncates the file to its last good size, so that the
 * file holds exactly w->nr_stored snapshots.
 */
void lbr_writer__drain(struct lbr_writer *w)
{
	u64 good = w->size;

	if (!w->err) {
		/* The appendix is not compressed, so that a reader finds it without zstd's work. */
		if (w->header.compression && w->data.path && !w->in_appendix)
			w->err = write_compressed(w);
		else
			w->err = write_out(w, w->buf, w->len);
		if (w->err && !w->data.is_pipe && !ftruncate(perf_data__fd(&w->data), good))
			w->size = good;
	}
	if (w->err)
		w->nr_dropped += w->nr_buffered;
	else
		w->nr_stored += w->nr_buffered;
	w->nr_buffered = 0;
	w->len = 0;
}

/*
 * perf_data__open() renames an existing file only if it is not empty. An empty one would be reused,
 * and other users may have it open.
 */
static bool remove_if_empty(const char *path)
{
	struct stat st;

	return !lstat(path, &st) && S_ISREG(st.st_mode) && !st.st_size && !unlink(path);
}

/* For a file that had to be reused: it is behind a symlink, or in a read-only directory. */
static int make_private(int fd)
{
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return 0;
	if (st.st_uid != geteuid() && fchown(fd, geteuid(), getegid()))
		return -errno;
	return fchmod(fd, 0600) ? -errno : 0;
}

int lbr_writer__open_file(struct lbr_writer *w, const char *path, struct lbr_problem *problem)
{
	struct strbuf head = STRBUF_INIT;
	struct stat st;
	bool is_reused = strcmp(path, "-") && !remove_if_empty(path) && !stat(path, &st) &&
			 !st.st_size;

	w->data = (struct perf_data){ .path = path, .mode = PERF_DATA_MODE_WRITE };
	if (perf_data__open(&w->data)) {
		w->data.path = NULL;
		return lbr_problem__set(problem, -EIO, "Name another file with -o.");
	}
	if (is_reused && make_private(perf_data__fd(&w->data))) {
		lbr_problem__set(problem, -EPERM,
				 "Cannot make %s private: %m. Name another file with -o.", path);
		perf_data__close(&w->data);
		w->data.path = NULL;
		return -EPERM;
	}
	if (w->data.is_pipe)
		w->err = lbr_perf_header__pipe_head(&w->header, &head);
	else
		w->err = lbr_perf_header__head(&w->header, 0, &head);
	if (!w->err)
		w->err = write_out(w, head.buf, head.len);
	w->data_offset = w->size;
	strbuf_release(&head);
	return 0;
}

/* Add the features, and write the header again, now that the sizes are known. */
int lbr_writer__complete_file(struct lbr_writer *w)
{
	struct strbuf head = STRBUF_INIT, tail = STRBUF_INIT;

	w->data_end = w->size;
	w->err = lbr_perf_header__head(&w->header, w->size - w->data_offset, &head);
	if (!w->err)
		w->err = lbr_perf_header__tail(&w->header, w->size, &tail);
	if (!w->err) {
		u64 good = w->size;

		w->err = write_out(w, tail.buf, tail.len);
		if (w->err && !ftruncate(perf_data__fd(&w->data), good))
			w->size = good;
	}
	if (!w->err && pwrite(perf_data__fd(&w->data), head.buf, head.len, 0) < 0)
		w->err = -errno;
	strbuf_release(&head);
	strbuf_release(&tail);
	return w->err;
}

/*
 * Reopens a finished recording to add records, which overwrite its feature sections. The caller
 * finishes the file first, so that it is complete even if this process is killed while it prepares
 * those records. False if nothing can be added.
 */
bool lbr_writer__begin_appendix(struct lbr_writer *w)
{
	if (w->err || !w->data.path)
		return false;
	if (!w->data.is_pipe) {
		if (!w->data_end || lseek(perf_data__fd(&w->data), w->data_end, SEEK_SET) < 0)
			return false;
		w->size = w->data_end;
	}
	w->listener = NULL;
	w->in_appendix = true;
	return true;
}

/* Finishes the file again. If the disk is full, it is restored to what it was without appendix. */
void lbr_writer__end_appendix(struct lbr_writer *w)
{
	u64 old_end = w->data_end;

	lbr_writer__drain(w);
	if (w->data.is_pipe || (!w->err && !lbr_writer__complete_file(w)))
		return;
	w->size = old_end;
	if (!ftruncate(perf_data__fd(&w->data), old_end) &&
	    lseek(perf_data__fd(&w->data), old_end, SEEK_SET) >= 0)
		lbr_writer__complete_file(w);
}

/* Close a finished file, and add the time to its name, as perf does. Free the new name. */
char *lbr_writer__set_aside(struct lbr_writer *w)
{
	char timestamp[32] = "", *name = NULL;

	fetch_current_timestamp(timestamp, sizeof(timestamp));
	if (perf_data__switch(&w->data, timestamp, 0, true, &name) < 0)
		name = NULL;
	perf_data__close(&w->data);
	w->data.path = NULL;
	return name;
}
