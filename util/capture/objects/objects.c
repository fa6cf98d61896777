// SPDX-License-Identifier: GPL-2.0
/*
 * The objects of a system call are the files, mounts and credentials that it works on.
 * bpf_skel/objects.h copies them when the call fails. This file tells it which arguments name
 * files, and hands the copy to the files that explain each group of errors.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "objects.h"
#include "refusal.h"
#include "util/bpf_skel/lbrsnap.skel.h"

static const struct lbr_fixed_hook file_caps = {
	"get_vfs_caps_from_disk", LBR_HOOK_EXIT, LBRSNAP_JOB_EXEC_CAPS, 0,
};

/*
 * bpf_skel/objects.h copies the objects for errors such as EACCES and EBUSY, whatever the call.
 * Return the one further errno that is worth explaining for this kind of call, or 0.
 */
static int extra_errno(enum lbr_need need)
{
	if (need == LBR_NEEDS_LOCK || need == LBR_NEEDS_TASK)
		return -EAGAIN;
	if (need == LBR_NEEDS_EXEC)
		return -ENOENT;
	if (need == LBR_NEEDS_CONNECT)
		return -ECONNREFUSED;
	return need == LBR_NEEDS_UNMOUNT || need == LBR_NEEDS_ROOM ? -EINVAL : 0;
}

void lbr_objects__attach(struct lbr_story *story)
{
	if (!story->bpf->setup.objects_at)
		return;
	for (const struct lbr_operation *op = lbr_operations; op->syscall; op++) {
		story->bpf->skel->bss->operands[op->number] = (struct lbrsnap_operands){
			.files = { { op->files[0].fd, op->files[0].path },
				   { op->files[1].fd, op->files[1].path } },
			.error = -extra_errno(op->need),
			.follows = !op->stops_at_link,
			.is_sockaddr = op->need == LBR_NEEDS_BIND || op->need == LBR_NEEDS_CONNECT,
			.is_exec = op->need == LBR_NEEDS_EXEC,
			.is_fork = op->need == LBR_NEEDS_TASK,
		};
	}
	lbr_story__attach_hook(story, &file_caps);
}

static void describe_full_cgroup(const struct lbr_refusal *r)
{
	if (r->error != EAGAIN || r->objects->pids.limit < 0)
		return;
	lbr_refusal__say(r, "the cgroup ");
	lbr_facts__add_path(r->facts, &r->objects->pids.cgroup);
	lbr_refusal__say(r, " has as many tasks as its pids.max of %lld allows",
			 r->objects->pids.limit);
	lbr_refusal__conclude(r, "Raise that limit, which systemd calls TasksMax, or run fewer.");
}

/* Mention O_DIRECT for an EINVAL: the call's arguments do not show how the file was opened. */
static void describe_direct_io(const struct lbr_refusal *r)
{
	if (r->op->files[0].fd == 1 && r->objects->open_flags & O_DIRECT &&
	    S_ISREG(r->objects->walks[0].file.mode))
		lbr_refusal__say(r, "The file is open with O_DIRECT, so the offset, the length and the buffer must be aligned to the device's blocks.\n");
}

/* Add to @facts why the system call in @raw was refused, if its objects show that. */
void lbr_objects__describe(struct lbr_story *story, const struct lbrsnap_raw_event *raw,
			   const char *syscall, struct lbr_facts *facts)
{
	const struct lbrsnap_setup *setup = &story->bpf->setup;
	const struct lbr_refusal r = {
		.op = lbr_operation__find(syscall), .error = -raw->retval, .raw = raw,
		.args = (const void *)raw + setup->args_at,
		.flow = lbr_story__flow(story, raw),
		.objects = (const void *)raw + setup->objects_at,
		.holders = &story->holders, .facts = facts,
	};

	if (!r.op)
		return;
	if (r.op->need == LBR_NEEDS_TASK)
		describe_full_cgroup(&r);
	else if (r.op->need == LBR_NEEDS_ROOM && r.error == EINVAL)
		describe_direct_io(&r);
	else if (!lbr_refusal__by_exec(&r) && !lbr_refusal__by_busy(&r) &&
		 !lbr_refusal__by_space(&r))
		lbr_refusal__by_permission(&r);
}
