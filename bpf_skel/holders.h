/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who holds the lock, the port or the mount that a task wants, or the other end of its pipe or
 * socket. A walk of /proc/PID/fd would do, but that can hang on another process's dead mount.
 */
#ifndef __LBRSNAP_BPF_HOLDERS_H
#define __LBRSNAP_BPF_HOLDERS_H

#include "args.h"
#include "context.h"
#include "flows.h"
#include "kernel_types.h"
#include "lbrsnap_objects.h"
#include "tasks.h"

#define MAX_LOCKS	16

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct bpf_iter__task_file___holders {
	struct bpf_iter_meta___lbrsnap *meta;
	struct task_struct___lbrsnap *task;
	struct file___args *file;
};

struct file_lock_context___holders {
	struct {
		void *next;
	} flc_flock, flc_posix;
};

struct file_lock_core___holders {
	struct {
		void *next;
	} flc_list;
	void *flc_owner, *flc_file;
};

/* Before Linux 6.9. */
struct file_lock___holders {
	struct {
		void *next;
	} fl_list;
	void *fl_owner, *fl_file;
};

#pragma clang attribute pop

/* Set by the recorder. */
struct lbrsnap_search search;
/* Too large for the stack. The recorder runs one search at a time. */
static struct lbrsnap_holder found_holder;

/* A flock() or OFD lock is owned by the open file, and a POSIX lock by the table of files. */
static __always_inline bool is_lock_of(__u64 link, void *file, void *table)
{
	struct file_lock_core___holders *core = (void *)link;
	struct file_lock___holders *lock = (void *)link;
	void *owner, *locked;

	if (bpf_core_type_exists(struct file_lock_core___holders)) {
		core = (void *)core - bpf_core_field_offset(core->flc_list);
		owner = BPF_CORE_READ(core, flc_owner);
		locked = BPF_CORE_READ(core, flc_file);
	} else if (bpf_core_field_exists(lock->fl_list)) {
		lock = (void *)lock - bpf_core_field_offset(lock->fl_list);
		owner = BPF_CORE_READ(lock, fl_owner);
		locked = BPF_CORE_READ(lock, fl_file);
	} else {
		return false;
	}
	return locked == file && (owner == file || owner == table);
}

static __always_inline bool is_in_locks(__u64 head, void *file, void *table)
{
	__u64 link = read_word(head);

	for (int i = 0; i < MAX_LOCKS && link && link != head; i++, link = read_word(link)) {
		if (is_lock_of(link, file, table))
			return true;
	}
	return false;
}

static __always_inline bool holds_lock(struct task_struct___lbrsnap *task, struct file___args *file)
{
	struct file_lock_context___holders *locks;
	void *table = BPF_CORE_READ(task, files);

	if (!bpf_core_field_exists(struct inode___args, i_flctx))
		return false;
	locks = BPF_CORE_READ(file, f_inode, i_flctx);
	return is_in_locks((__u64)&locks->flc_flock, file, table) ||
	       is_in_locks((__u64)&locks->flc_posix, file, table);
}

static __always_inline bool is_bound_to(struct sock___lbrsnap *sk, __u16 port)
{
	return bpf_core_type_exists(struct inet_sock___flows) && sk && is_inet(sk) &&
	       BPF_CORE_READ(sk, sk_protocol) == search.flow.protocol && local_port(sk) == port &&
	       netns_of(sk) == search.flow.netns;
}

/*
 * The recorder asks only about flows on loopback. A listener counts, as it may not have accepted.
 */
static __always_inline bool is_peer(struct sock___lbrsnap *sk)
{
	return is_bound_to(sk, search.flow.remote_port) &&
	       (!BPF_CORE_READ(sk, __sk_common.skc_dport) ||
		BPF_CORE_READ(sk, __sk_common.skc_dport) == search.flow.local_port);
}

/* Two IPv4 addresses can each have the same port. That of an IPv6 socket is not compared. */
static __always_inline bool has_port(struct sock___lbrsnap *sk)
{
	__u32 wanted = *(__u32 *)search.flow.local;
	__u32 own = BPF_CORE_READ(sk, __sk_common.skc_rcv_saddr);

	return is_bound_to(sk, search.flow.local_port) && (!wanted || !own || wanted == own);
}

static __always_inline bool is_sought(struct task_struct___lbrsnap *task, struct file___args *file)
{
	if (~BPF_CORE_READ(file, f_mode) & search.mode)
		return false;
	if (search.sought == LBRSNAP_PEERS)
		return is_peer(sock_of(file));
	if (search.sought == LBRSNAP_PORT_OWNERS)
		return has_port(sock_of(file));
	if (search.sought == LBRSNAP_MOUNT_USERS)
		return (__u64)BPF_CORE_READ(file, f_path.mnt) == search.object;
	if (search.sought == LBRSNAP_RUNNERS)
		file = BPF_CORE_READ(task, mm, exe_file);
	return (__u64)BPF_CORE_READ(file, f_inode) == search.object &&
	       (search.sought != LBRSNAP_LOCKERS || holds_lock(task, file));
}

/* What makes @task a holder, or NULL. A task can hold a mount without any open file there. */
static __always_inline struct path___args *find_use(struct task_struct___lbrsnap *task,
						    struct file___args *file, __u32 *use)
{
	struct file___args *program = BPF_CORE_READ(task, mm, exe_file);
	struct fs_struct___args *fs = BPF_CORE_READ(task, fs);

	*use = LBRSNAP_HAS_OPEN;
	if (is_sought(task, file))
		return &file->f_path;
	if (search.sought != LBRSNAP_MOUNT_USERS || search.mode)
		return NULL;
	*use = LBRSNAP_WORKS_IN;
	if ((__u64)BPF_CORE_READ(fs, pwd.mnt) == search.object)
		return &fs->pwd;
	*use = LBRSNAP_RUNS;
	return (__u64)BPF_CORE_READ(program, f_path.mnt) == search.object ? &program->f_path : NULL;
}

SEC("iter/task_file")
int find_holders(struct bpf_iter__task_file___holders *ctx)
{
	struct task_struct___lbrsnap *task = (void *)as_number(ctx->task);
	struct file___args *file = (void *)as_number(ctx->file);
	struct lbrsnap_holder *holder = &found_holder;
	struct path___args *used;

	if (!task || !file)
		return 0;
	used = find_use(task, file, &holder->use);
	if (!used)
		return 0;
	name_process(&holder->process, task);
	store_names(&holder->path, real_mount(BPF_CORE_READ(used, mnt)),
		    BPF_CORE_READ(used, dentry));
	bpf_seq_write(ctx->meta->seq, holder, sizeof(*holder));
	return 0;
}

#endif /* __LBRSNAP_BPF_HOLDERS_H */
