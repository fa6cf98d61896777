/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel reads of a program as it tries to run it. All that is freed before execve()
 * returns, so hooks on the way note it. Each runs once or twice for a program.
 */
#ifndef __LBRSNAP_BPF_EXEC_H
#define __LBRSNAP_BPF_EXEC_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "lbrsnap_objects.h"
#include "lookup.h"

#define VFS_CAP_FLAGS_EFFECTIVE	1

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct linux_binprm___exec {
	char buf[256];
};

struct cpu_vfs_cap_data___exec {
	__u32 magic_etc;
	struct {} permitted, inheritable;
};

#pragma clang attribute pop

struct exec_note {
	__u64			nr_execs;	/* that had succeeded in the task before */
	struct lbrsnap_exec	exec;
};

/* By thread. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct exec_note);
} exec_notes SEC(".maps");

static struct exec_note empty_exec_note;

static __always_inline __u64 count_execs(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();

	return BPF_CORE_READ(task, self_exec_id);
}

/* NULL unless the current execve() has read a file. An earlier one's note may still be there. */
static __always_inline struct lbrsnap_exec *current_exec(void)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct exec_note *note = bpf_map_lookup_elem(&exec_notes, &tid);

	return note && note->nr_execs == count_execs() ? &note->exec : NULL;
}

static __always_inline void forget_exec(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	bpf_map_delete_elem(&exec_notes, &tid);
}

/* At security_bprm_check(bprm), before a handler for the file is looked for. */
static __always_inline void note_exec_head(struct linux_binprm___exec *bprm)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct exec_note *note;

	if (!current_exec())
		bpf_map_update_elem(&exec_notes, &tid, &empty_exec_note, BPF_ANY);
	note = bpf_map_lookup_elem(&exec_notes, &tid);
	if (!note)
		return;
	note->nr_execs = count_execs();
	note->exec.nr_files++;
	bpf_core_read(note->exec.head, sizeof(note->exec.head), &bprm->buf);
}

/*
 * At do_open_execat(fd, name, flags). If a file has been read before, this opens its interpreter.
 */
static __always_inline void note_interpreter(struct filename___lookup *name)
{
	struct lbrsnap_exec *exec = current_exec();

	if (!exec)
		return;
	exec->interpreter_of = exec->nr_files;
	bpf_probe_read_kernel_str(exec->interpreter, sizeof(exec->interpreter),
				  BPF_CORE_READ(name, name));
}

/* As get_vfs_caps_from_disk(idmap, dentry, caps) returns 0. */
static __always_inline void note_file_caps(struct cpu_vfs_cap_data___exec *caps)
{
	struct lbrsnap_exec *exec = current_exec();

	if (!exec || !(BPF_CORE_READ(caps, magic_etc) & VFS_CAP_FLAGS_EFFECTIVE))
		return;
	bpf_core_read(&exec->permitted, sizeof(exec->permitted), &caps->permitted);
	bpf_core_read(&exec->inheritable, sizeof(exec->inheritable), &caps->inheritable);
}

#endif /* __LBRSNAP_BPF_EXEC_H */
