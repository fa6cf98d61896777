// SPDX-License-Identifier: GPL-2.0
/* Tells the BPF programs which tasks to trace, and runs their iterators over tasks. */
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "bpf.h"
#include "util/bpf_skel/lbrsnap.skel.h"

/* Add a thread's id, or a process's with LBRSNAP_WHOLE_PROCESS, for lbr_bpf__follow_tasks(). */
int lbr_bpf__name_task(struct lbr_bpf *bpf, u32 id)
{
	u8 yes = 1;

	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.named_tasks), &id, &yes, BPF_ANY);
}

/* Run an iterator over all tasks or files. @fn gets each @item of @size bytes that it writes. */
int lbr_bpf__iterate(struct bpf_program *program, void *item, size_t size, lbr_item_fn fn,
		     void *arg)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -errno, err = min(fd, 0);

	while (!err) {
		ssize_t got = read(fd, item, size);

		if (!got)
			break;
		if (got == (ssize_t)size && fn)
			err = fn(item, arg);
		/* An iterator that writes nothing gives up with EAGAIN after a million tasks. */
		else if (got < 0 && errno != EAGAIN && errno != EINTR)
			err = -errno;
	}
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return err;
}

/* Run an iterator that writes nothing, for its side effects. */
int lbr_bpf__visit_tasks(struct bpf_program *program)
{
	char nothing;

	return lbr_bpf__iterate(program, &nothing, sizeof(nothing), NULL, NULL);
}

/* Call @fn with each traced thread's u32 id in the initial PID namespace. Needs with_calls. */
int lbr_bpf__list_tasks(struct lbr_bpf *bpf, lbr_item_fn fn, void *arg)
{
	u32 id;

	return lbr_bpf__iterate(bpf->skel->progs.list_tasks, &id, sizeof(id), fn, arg);
}

/* Call @fn with a struct lbrsnap_sleeper for each task of the machine. Needs with_survey. */
int lbr_bpf__survey_tasks(struct lbr_bpf *bpf, lbr_item_fn fn, void *arg)
{
	struct lbrsnap_sleeper sleeper;

	return lbr_bpf__iterate(bpf->skel->progs.survey_tasks, &sleeper, sizeof(sleeper), fn, arg);
}

/*
 * Trace process @command_pid from its exec on or, if @command_pid is 0, the tasks that were given
 * to lbr_bpf__name_task(). Their children are traced too.
 */
int lbr_bpf__follow_tasks(struct lbr_bpf *bpf, u32 command_pid)
{
	struct lbrsnap_bpf *skel = bpf->skel;

	skel->links.on_fork = bpf_program__attach(skel->progs.on_fork);
	if (!skel->links.on_fork)
		return -errno;
	if (!command_pid)
		return lbr_bpf__visit_tasks(skel->progs.mark_tasks);
	skel->bss->command_pid = command_pid;
	skel->links.on_exec = bpf_program__attach(skel->progs.on_exec);
	return skel->links.on_exec ? 0 : -errno;
}

/* Trace the process @pid from now on. lbr_bpf__follow_tasks() must have been called. */
int lbr_bpf__follow_process(struct lbr_bpf *bpf, u32 pid)
{
	return lbr_bpf__name_task(bpf, pid | LBRSNAP_WHOLE_PROCESS) ?:
	       lbr_bpf__visit_tasks(bpf->skel->progs.mark_tasks);
}

/* Trace a rerun of the command too, from its exec on. */
void lbr_bpf__follow_command(struct lbr_bpf *bpf, u32 command_pid)
{
	WRITE_ONCE(bpf->skel->bss->command_pid, command_pid);
}
