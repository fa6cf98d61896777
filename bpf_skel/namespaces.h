/* SPDX-License-Identifier: GPL-2.0 */
/* The namespaces of a failing task, on which the meaning of a sysctl or a capability depends. */
#ifndef __LBRSNAP_BPF_NAMESPACES_H
#define __LBRSNAP_BPF_NAMESPACES_H

#include "args.h"
#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ipc_namespace___namespaces {
	struct {
		unsigned int inum;
	} ns;
};

struct nsproxy___namespaces {
	struct ipc_namespace___namespaces *ipc_ns;
	struct net___lbrsnap *net_ns;
};

struct uid_gid_map___namespaces {
	__u32 nr_extents;
	struct {} extent[1];
};

struct user_namespace___namespaces {
	struct uid_gid_map___namespaces uid_map, gid_map;
	int level;
};

#pragma clang attribute pop

/*
 * A socket obeys the sysctls of the namespace that it was made in, which need not be the task's. A
 * system call has its socket as the first argument. An io_uring request may be for any socket.
 */
static __always_inline bool may_use_other_net(__u32 own)
{
	struct sock___lbrsnap *sk = sock_of(file_of(user_reg(REG_DI)));

	if (point.job == LBRSNAP_JOB_URING)
		return true;
	return sk && BPF_CORE_READ(sk, __sk_common.skc_net.net, ns.inum) != own;
}

static __always_inline void note_namespaces(struct lbrsnap_namespaces *ns)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task_btf();
	struct nsproxy___namespaces *nsproxy;
	const struct cred___lbrsnap *cred;

	*ns = (struct lbrsnap_namespaces){};
	/* These can come in interrupts, and have nothing to do with the current task. */
	if (point.job == LBRSNAP_JOB_SOCKET || point.job == LBRSNAP_JOB_DROP ||
	    point.job == LBRSNAP_JOB_SIGNAL)
		return;
	/* For each pointer that is loaded from a task, the verifier searches all of BTF. */
	nsproxy = task->nsproxy;
	cred = task->cred;
	if (bpf_core_type_exists(struct net___lbrsnap))
		ns->net = nsproxy->net_ns->ns.inum;
	if (bpf_core_field_exists(struct sock___lbrsnap, __sk_common.skc_net.net) &&
	    may_use_other_net(ns->net))
		ns->net = 0;
	if (bpf_core_type_exists(struct ipc_namespace___namespaces))
		ns->ipc = nsproxy->ipc_ns->ns.inum;
	if (!cred || !cred->user_ns->level)
		return;
	bpf_core_read(&ns->nested_caps, sizeof(ns->nested_caps), &cred->cap_effective);
	ns->nested_caps |= LBRSNAP_IS_NESTED;
}

#endif /* __LBRSNAP_BPF_NAMESPACES_H */
