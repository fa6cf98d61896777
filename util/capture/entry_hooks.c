// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks at functions' entries that take no snapshot, and only note something for later.
 *
 * To remove a trampoline or a link, ftrace waits over 100 ms for an RCU Tasks grace period, and
 * holds its lock meanwhile. So where deep tracing uses kprobe.multi anyway, these hooks share one
 * link, and each has its job as its cookie. Hooks that take snapshots do not join them, since a
 * kprobe wastes more LBR entries than a trampoline.
 */
#include <linux/kernel.h>
#include "entry_hooks.h"

static const struct lbr_fixed_hook hooks[] = {
	{ "proc_sys_write", LBR_HOOK_ENTRY, LBRSNAP_JOB_SYSCTL, 0 },
	{ "sock_alloc_file", LBR_HOOK_ENTRY, LBRSNAP_JOB_SOCKET_OWNER, 0 },
	{ "io_wq_submit_work", LBR_HOOK_ENTRY, LBRSNAP_JOB_WORKER, 0 },
	{ "security_bprm_check", LBR_HOOK_ENTRY, LBRSNAP_JOB_EXEC_HEAD, 0 },
	{ "do_open_execat", LBR_HOOK_ENTRY, LBRSNAP_JOB_EXEC_INTERPRETER, 0 },
	{ "release_task", LBR_HOOK_ENTRY, LBRSNAP_JOB_REAP, 0 },
	{ "force_sig_fault", LBR_HOOK_ENTRY, LBRSNAP_JOB_FAULT, 0 },
	{ "out_of_memory", LBR_HOOK_ENTRY, LBRSNAP_JOB_OOM, 0 },
	{ "tcp_connect", LBR_HOOK_ENTRY, LBRSNAP_JOB_CONNECT, 0 },
	{ "security_socket_sendmsg", LBR_HOOK_ENTRY, LBRSNAP_JOB_SEND, 0 },
	{ "tcp_send_active_reset", LBR_HOOK_ENTRY, LBRSNAP_JOB_RESET, 0 },
};

struct wanted_hooks {
	const struct lbr_point	*points[ARRAY_SIZE(hooks)];
	size_t			nr;
};

static bool sees_socket_errors(const struct lbr_points *points)
{
	lbr_array__for_each(&points->implied, point) {
		if ((*point)->constants.job == LBRSNAP_JOB_SOCKET)
			return true;
	}
	return false;
}

static bool is_wanted(enum lbrsnap_job job, const struct lbrsnap_setup *setup,
		      const struct lbr_points *points)
{
	switch ((int)job) {
	/* A sysctl's value is known to be the one that a check saw only if writes are noted. */
	case LBRSNAP_JOB_SYSCTL:
		return true;
	case LBRSNAP_JOB_SOCKET_OWNER:
		return sees_socket_errors(points);
	case LBRSNAP_JOB_WORKER:
		return setup->deep;
	case LBRSNAP_JOB_EXEC_HEAD:
	case LBRSNAP_JOB_EXEC_INTERPRETER:
		return setup->objects_at;
	default:
		return setup->story;
	}
}

/* Every process would pay more for a kprobe than for a trampoline, each time that it sends. */
static bool may_share_link(const struct lbr_point *point)
{
	return point->constants.job != LBRSNAP_JOB_SEND;
}

static int attach_together(struct lbr_bpf *bpf, const struct wanted_hooks *wanted)
{
	const struct lbrsnap_point constants = {
		.active = true, .job = LBRSNAP_JOB_BY_COOKIE, .is_kprobe = true,
	};
	u64 addrs[ARRAY_SIZE(hooks)], jobs[ARRAY_SIZE(hooks)];
	struct lbr_attach_target where = {
		.hook = LBR_HOOK_ENTRY, .link = LBR_LINK_KPROBE_MULTI,
		.addrs = addrs, .cookies = jobs,
	};

	for (size_t i = 0; i < wanted->nr; i++) {
		if (!may_share_link(wanted->points[i]))
			continue;
		addrs[where.nr] = wanted->points[i]->target.addr;
		jobs[where.nr++] = wanted->points[i]->constants.job;
	}
	return lbr_bpf__attach(bpf, &where, &constants);
}

/* A hook that the kernel lacks or refuses only costs a fact, so that is no error. */
void lbr_entry_hooks__attach(struct lbr_bpf *bpf, struct lbr_points *points)
{
	struct wanted_hooks wanted = {};
	bool are_attached;

	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		const struct lbr_point *point = NULL;

		if (is_wanted(hooks[i].job, &bpf->setup, points))
			point = lbr_points__of_hook(points, &hooks[i]);
		if (point && !point->skip_reason)
			wanted.points[wanted.nr++] = point;
	}
	are_attached = bpf->setup.deep && bpf->links.has_kprobe_multi &&
		       !attach_together(bpf, &wanted);
	for (size_t i = 0; i < wanted.nr; i++) {
		const struct lbr_point *point = wanted.points[i];
		int err = 0;

		if (!are_attached || !may_share_link(point))
			err = lbr_bpf__attach(bpf, &point->attach, &point->constants);
		if (err)
			points->opts->observer->notice("An answer may say less: no hook at %s (%s).",
						       point->target.name, strerror(-err));
		else if (point->constants.job == LBRSNAP_JOB_SYSCTL)
			lbr_bpf__note_sysctls_watched(bpf);
	}
}
