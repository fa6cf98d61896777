/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an operator would look up after a failure: the caller's ids, the owners and modes on its
 * paths, their mounts, and so on. They are only copied here; util/capture/objects/ reads them.
 */
#ifndef __LBRSNAP_BPF_OBJECTS_H
#define __LBRSNAP_BPF_OBJECTS_H

#include "args.h"
#include "context.h"
#include "exec.h"
#include "flows.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "lbrsnap_objects.h"
#include "namespaces.h"
#include "signals.h"
#include "snapshot.h"
#include "tasks.h"
#include "walk.h"

#define MAX_CGROUP_LEVELS	8

enum {
	EPERM = 1, ENOEXEC = 8, EACCES = 13, EBUSY = 16, EXDEV = 18, ETXTBSY = 26, ENOSPC = 28,
	EROFS = 30, EADDRINUSE = 98, EDQUOT = 122,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct group_info___objects {
	int ngroups;
	struct {} gid[];
};

struct pids_cgroup___objects {
	struct {
		__s64 counter;
	} counter, limit;
};

enum cgroup_subsys_id___objects { pids_cgrp_id___objects };

#pragma clang attribute pop

/* Set by the recorder, by the number of a system call. */
struct lbrsnap_operands operands[LBRSNAP_SYSCALLS];

/*
 * Is this failure worth a walk? The common ones, such as ENOENT, are explained by their arguments.
 */
static __always_inline bool is_about_objects(__u64 error, const struct lbrsnap_operands *of)
{
	const __u64 errors = 1 << EPERM | 1 << ENOEXEC | 1 << EACCES | 1 << EBUSY | 1 << EXDEV |
			     1 << ETXTBSY | 1 << ENOSPC | 1 << EROFS;

	if (!error || !(of->files[0].fd | of->files[0].path | of->is_fork))
		return false;
	return (error < 32 && errors >> error & 1) || error == EADDRINUSE || error == EDQUOT ||
	       error == of->error;
}

/* Must the recorder look at once, for a holder or the free space? For these errors it need not. */
static __always_inline bool is_urgent(__u64 error)
{
	return error != ENOENT && error != EACCES && error != EPERM && error != EROFS;
}

static __always_inline void store_id_map(struct lbrsnap_id_map *to,
					 struct uid_gid_map___namespaces *map)
{
	to->nr_ranges = BPF_CORE_READ(map, nr_extents);
	bpf_core_read(to->ranges, sizeof(to->ranges), &map->extent);
}

static __always_inline void store_caller(struct lbrsnap_caller *caller)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	const struct cred___lbrsnap *cred = BPF_CORE_READ(task, cred);
	struct group_info___objects *groups = BPF_CORE_READ(cred, group_info);
	struct user_namespace___namespaces *userns = BPF_CORE_READ(cred, user_ns);

	caller->uid = BPF_CORE_READ(cred, fsuid.val);
	caller->gid = BPF_CORE_READ(cred, fsgid.val);
	caller->is_nested = BPF_CORE_READ(userns, level);
	store_id_map(&caller->maps[0], &userns->uid_map);
	store_id_map(&caller->maps[1], &userns->gid_map);
	caller->nr_groups = BPF_CORE_READ(groups, ngroups);
	bpf_core_read(caller->groups, sizeof(caller->groups), &groups->gid);
	bpf_core_read(&caller->caps, sizeof(caller->caps), &cred->cap_effective);
	bpf_core_read(&caller->bounding_set, sizeof(caller->bounding_set), &cred->cap_bset);
	bpf_core_read(&caller->inheritable, sizeof(caller->inheritable), &cred->cap_inheritable);
}

struct pids_search {
	struct lbrsnap_objects *objects;
	struct cgroup_subsys_state___signals *css;
};

static long match_full_cgroup(__u64 index, struct pids_search *search)
{
	struct cgroup_subsys_state___signals *css = search->css;
	struct pids_cgroup___objects *pids = (void *)css;
	__s64 limit;

	if (!css || !bpf_core_type_exists(struct pids_cgroup___objects))
		return 1;
	limit = BPF_CORE_READ(pids, limit.counter);
	if (BPF_CORE_READ(pids, counter.counter) >= limit) {
		search->objects->pids.limit = limit;
		return 1;
	}
	search->css = BPF_CORE_READ(css, parent);
	return 0;
}

/*
 * Find the cgroup whose pids.max refused a fork, going up from the task's as pids_try_charge()
 * does.
 */
static __always_inline void store_full_cgroup(struct lbrsnap_objects *objects)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct pids_search search = { .objects = objects };
	__u64 id, states;

	objects->pids.limit = -1;
	if (!bpf_core_type_exists(struct pids_cgroup___objects))
		return;
	id = bpf_core_enum_value(enum cgroup_subsys_id___objects, pids_cgrp_id___objects);
	states = (__u64)BPF_CORE_READ(task, cgroups) +
		 bpf_core_field_offset(struct css_set, subsys);
	search.css = (void *)read_word(states + id * sizeof(search.css));
	bpf_loop(MAX_CGROUP_LEVELS, match_full_cgroup, &search, 0);
	store_cgroup(&objects->pids.cgroup, search.css);
}

/* @fd_arg and @path_arg count from 1. */
static __always_inline void find_start(struct walk_start *start, const __u64 *words, __u8 fd_arg,
				       __u8 path_arg)
{
	int fd = fd_arg ? word_at(words, fd_arg - 1) : AT_FDCWD;
	struct fs_struct___args *fs = current_fs();
	struct file___args *file = file_of(fd);
	struct path___args *from = fd == AT_FDCWD ? &fs->pwd : &file->f_path;

	start->path = path_arg ? (void *)word_at(words, path_arg - 1) : NULL;
	start->mnt = fd_arg | path_arg ? BPF_CORE_READ(from, mnt) : NULL;
	start->dentry = BPF_CORE_READ(from, dentry);
	start->follows = false;
}

/* Of a struct sockaddr, only that of a Unix socket has a path, unless its name is abstract. */
static __always_inline void take_socket_path(struct walk_start *start)
{
	struct {
		__u16 family;
		char first;
	} __attribute__((packed)) head;

	bpf_probe_read_user(&head, sizeof(head), start->path);
	start->path += sizeof(head.family);
	if (head.family != AF_UNIX || !head.first)
		start->mnt = NULL;
}

/* The walk could not follow "/proc/self/fd/3", by which a service manager names a program. */
static __always_inline void take_own_descriptor(struct walk_start *start, char *room)
{
	struct file___args *file;

	if (bpf_probe_read_user_str(room, LBRSNAP_NAME_SIZE, start->path) < 0)
		return;
	file = file_behind((__u8 *)room);
	if (!file)
		return;
	start->mnt = BPF_CORE_READ(file, f_path.mnt);
	start->dentry = BPF_CORE_READ(file, f_path.dentry);
	start->path = NULL;
}

static __always_inline void store_exec(struct lbrsnap_exec *to, struct walk_start *interpreter)
{
	struct fs_struct___args *fs = current_fs();

	bpf_probe_read_kernel(to, sizeof(*to), current_exec());
	forget_exec();
	interpreter->path = (void *)as_number(to->interpreter);
	interpreter->mnt = *to->interpreter ? BPF_CORE_READ(fs, pwd.mnt) : NULL;
	interpreter->follows = true;
}

static __always_inline void clear_walk(struct lbrsnap_walk *walk)
{
	walk->nr_guarded = 0;
	walk->folder.mode = 0;
	walk->file.mode = 0;
	walk->mount.addr = 0;
}

/* False if objects would not explain this failure. @w is only room to work in. */
static __always_inline bool store_objects(struct lbrsnap_objects *objects, struct walker *w,
					  const __u64 *words, const struct lbrsnap_raw_event *r)
{
	__u64 nr = user_reg(REG_ORIG_AX);
	const struct lbrsnap_operands *of;
	struct file___args *first;

	if (nr >= LBRSNAP_SYSCALLS)
		return false;
	barrier_var(nr);
	of = &operands[nr % LBRSNAP_SYSCALLS];
	if (!is_about_objects(-retval_in(r), of)) {
		if (of->is_exec)
			forget_exec();
		return false;
	}
	store_caller(&objects->caller);
	if (of->is_fork) {
		store_full_cgroup(objects);
		return true;
	}
	for (int i = 0; i < 2; i++) {
		clear_walk(&objects->walks[i]);
		find_start(&w->starts[i], words, of->files[i].fd, of->files[i].path);
	}
	first = file_of(words[0]);
	objects->open_flags = BPF_CORE_READ(first, f_flags);
	w->starts[0].follows = of->follows;
	w->uid = objects->caller.uid;
	if (of->is_sockaddr)
		take_socket_path(&w->starts[0]);
	else if (of->follows)
		take_own_descriptor(&w->starts[0], w->todo);
	if (of->is_exec)
		store_exec(&objects->exec, &w->starts[1]);
	/* A search of PATH gets ENOENT at every turn, so that is not worth a walk. */
	if (retval_in(r) != -ENOENT)
		walk_paths(w, objects->walks);
	return true;
}

#endif /* __LBRSNAP_BPF_OBJECTS_H */
