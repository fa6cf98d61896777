// SPDX-License-Identifier: GPL-2.0
/*
 * A second run that reads less than the first can do harm: "tee FILE" would empty the file. A
 * file can be read again from the same offset. What came from a pipe or a terminal is gone, and
 * to keep a copy we would have to read ahead, and take from whoever reads next. So a stream
 * allows another run only if nobody has read from it, which inotify tells.
 */
#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "inputs.h"

static int count_waiting(int fd)
{
	int nr;

	return ioctl(fd, FIONREAD, &nr) ? 0 : nr;
}

static void watch_stream(struct lbr_inputs *inputs, struct lbr_input_fd *input)
{
	char path[32];

	if (!inputs->inotify)
		inputs->inotify = max(inotify_init1(IN_NONBLOCK | IN_CLOEXEC), 0);
	scnprintf(path, sizeof(path), "/proc/self/fd/%d", input->fd);
	if (inputs->inotify)
		input->watch = inotify_add_watch(inputs->inotify, path, IN_ACCESS);
	input->nr_waiting = count_waiting(input->fd);
}

static void describe(struct lbr_inputs *inputs, struct lbr_input_fd *input)
{
	int mode = fcntl(input->fd, F_GETFL) & O_ACCMODE;

	/* Beyond standard input, a descriptor that is also open for writing is for output. */
	input->is_read = mode == O_RDONLY || (input->fd == STDIN_FILENO && mode == O_RDWR);
	if (!input->is_read || fstat(input->fd, &input->st))
		return;
	input->offset = lseek(input->fd, 0, SEEK_CUR);
	if (input->offset < 0)
		watch_stream(inputs, input);
}

/* Call lbr_inputs__exit() in any case. */
int lbr_inputs__init(struct lbr_inputs *inputs, bool reruns)
{
	DIR *dir = opendir("/proc/self/fd");
	const struct dirent *entry;
	int err = 0;

	*inputs = (struct lbr_inputs){};
	while (dir && !err && (entry = readdir(dir))) {
		const struct lbr_input_fd input = { .fd = atoi(entry->d_name), .watch = -1 };

		if (entry->d_name[0] != '.' && !(fcntl(input.fd, F_GETFD) & FD_CLOEXEC))
			err = lbr_array__push(&inputs->all, input);
	}
	if (dir)
		closedir(dir);
	for (size_t i = 0; reruns && i < inputs->all.nr; i++)
		describe(inputs, &inputs->all.at[i]);
	return err;
}

void lbr_inputs__exit(struct lbr_inputs *inputs)
{
	if (inputs->inotify)
		close(inputs->inotify);
	lbr_array__free(&inputs->all);
}

/* In the child: of all that is open, the command gets just what we were given. */
void lbr_inputs__hand_over(const struct lbr_inputs *inputs)
{
	close_range(0, UINT_MAX, CLOSE_RANGE_CLOEXEC);
	lbr_array__for_each(&inputs->all, input)
		fcntl(input->fd, F_SETFD, 0);
}

static bool has_changed(const struct lbr_input_fd *input)
{
	struct stat now;

	return S_ISREG(input->st.st_mode) &&
	       (fstat(input->fd, &now) || now.st_size != input->st.st_size ||
		now.st_mtim.tv_sec != input->st.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != input->st.st_mtim.tv_nsec);
}

/*
 * Why another run would read something else, or NULL. @touched is an inotify watch that has fired,
 * or -1.
 */
static const char *why_different(const struct lbr_input_fd *input, int touched)
{
	if (!input->is_read)
		return NULL;
	if (input->offset >= 0)
		return has_changed(input) ? "is a file that has changed" : NULL;
	/* inotify does not see recv(), and on older kernels not splice(). */
	if (input->watch < 0 || S_ISSOCK(input->st.st_mode))
		return "is a stream that it may have read from";
	if (input->watch == touched || count_waiting(input->fd) < input->nr_waiting)
		return "is a pipe or a terminal that it has read from";
	return NULL;
}

/* 0 if another run can be given the same input. */
int lbr_inputs__check(struct lbr_inputs *inputs, struct lbr_problem *problem)
{
	struct inotify_event event;

	if (!inputs->inotify || read(inputs->inotify, &event, sizeof(event)) < 0)
		event.wd = -1;
	lbr_array__for_each(&inputs->all, input) {
		const char *why = why_different(input, event.wd);
		char name[32] = "standard input";

		if (!why)
			continue;
		if (input->fd != STDIN_FILENO)
			scnprintf(name, sizeof(name), "descriptor %d", input->fd);
		return lbr_problem__set(problem, -ESPIPE,
			"The command is not run again: its %s %s. Redirect that from a file that stays as it is, or from /dev/null.",
			name, why);
	}
	return 0;
}

void lbr_inputs__rewind(const struct lbr_inputs *inputs)
{
	lbr_array__for_each(&inputs->all, input) {
		if (input->is_read && input->offset >= 0)
			lseek(input->fd, input->offset, SEEK_SET);
	}
}
