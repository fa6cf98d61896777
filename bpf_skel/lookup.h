/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How far the lookup of a path has come. During a lookup, current->nameidata->last names the
 * component in hand. A folder's permission is checked before the next name is read, so for both
 * ENOENT and EACCES that component is the one which failed.
 */
#ifndef __LBRSNAP_BPF_LOOKUP_H
#define __LBRSNAP_BPF_LOOKUP_H

#include "kernel_types.h"
#include "lbrsnap_data.h"

#define PATH_LIMIT	4096

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct filename___lookup {
	const char *name;
};

struct nameidata___lookup {
	struct {
		__u32 len;
		const char *name;
	} last;
	int last_type;
	int total_link_count;
	struct filename___lookup *name;
};

/* Newer kernels have made last_type an enum. */
struct nameidata___typed {
	enum last_type___typed { LAST_NORM, LAST_ROOT } last_type;
};

#pragma clang attribute pop

static __always_inline bool is_at_start(struct nameidata___lookup *nd)
{
	if (bpf_core_field_exists(nd->last_type))
		return BPF_CORE_READ(nd, last_type) == LAST_ROOT;
	return BPF_CORE_READ((struct nameidata___typed *)nd, last_type) == LAST_ROOT;
}

/*
 * Copy as much of the path's end as fits. False if the string does not reach from @start to @end.
 */
static __always_inline bool copy_path(struct lbrsnap_lookup *lookup, __u64 start, __u64 end)
{
	__u64 size = end - start + 1;

	if (size > PATH_LIMIT)
		return false;
	barrier_var(size);
	if (size > sizeof(lookup->path))
		size = sizeof(lookup->path);
	return bpf_probe_read_kernel_str(lookup->path, size, (void *)(end + 1 - size)) == size;
}

static __always_inline void note_lookup(struct lbrsnap_lookup *lookup)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct nameidata___lookup *nd = BPF_CORE_READ(task, nameidata);
	__u64 start, last, end;
	bool followed_link;

	if (!nd)
		return;
	followed_link = BPF_CORE_READ(nd, total_link_count);
	if (is_at_start(nd)) {
		lookup->place = followed_link ? LBRSNAP_NO_LOOKUP : LBRSNAP_AT_START;
		return;
	}
	start = (__u64)BPF_CORE_READ(nd, name, name);
	last = (__u64)BPF_CORE_READ(nd, last.name);
	end = last + BPF_CORE_READ(nd, last.len);
	if (copy_path(lookup, start, end))
		lookup->place = end - start < sizeof(lookup->path) ? LBRSNAP_IN_PATH :
								     LBRSNAP_IN_LONG_PATH;
	else if (followed_link && copy_path(lookup, last, end))
		lookup->place = LBRSNAP_IN_LINK;
}

#endif /* __LBRSNAP_BPF_LOOKUP_H */
