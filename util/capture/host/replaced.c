// SPDX-License-Identifier: GPL-2.0
/* Lists livepatches from sysfs, and fmod_ret and LSM programs from the BPF links. */
#include <glob.h>
#include <limits.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include "replaced.h"

#define LIVEPATCHES "/sys/kernel/livepatch/"

/* @function has @len characters, and @name ends at the first '/'. */
static void add(struct lbr_replacements *list, const char *function, int len, const char *kind,
		const char *name)
{
	struct lbr_replacement *made = lbr_array__add(&list->all);

	if (!made)
		return;
	scnprintf(made->function, sizeof(made->function), "%.*s", len, function);
	scnprintf(made->by, sizeof(made->by), "%s %.*s", kind, (int)strcspn(name, "/"), name);
}

/* Each patched function is a folder PATCH/OBJECT/FUNCTION,POSITION. */
static void read_livepatches(struct lbr_replacements *list)
{
	glob_t found;

	if (glob(LIVEPATCHES "*/*/*,*", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *function = strrchr(found.gl_pathv[i], '/') + 1;

		add(list, function, strcspn(function, ","), "livepatch",
		    found.gl_pathv[i] + strlen(LIVEPATCHES));
	}
	globfree(&found);
}

/* Add the function that the link @fd is attached to, if its program can set the return value. */
static void read_link(struct lbr_replacements *list, struct lbr_btfs *btfs, int fd)
{
	struct bpf_link_info link = {};
	struct bpf_prog_info program = {};
	const struct btf_type *type;
	u32 size = sizeof(link);
	const struct lbr_btf *btf;
	int program_fd;

	if (bpf_link_get_info_by_fd(fd, &link, &size) || link.type != BPF_LINK_TYPE_TRACING ||
	    (link.tracing.attach_type != BPF_MODIFY_RETURN &&
	     link.tracing.attach_type != BPF_LSM_MAC))
		return;
	btf = lbr_btfs__get_by_id(btfs, link.tracing.target_obj_id);
	type = btf ? btf__type_by_id(btf->btf, link.tracing.target_btf_id) : NULL;
	if (!type)
		return;
	size = sizeof(program);
	program_fd = bpf_prog_get_fd_by_id(link.prog_id);
	if (program_fd >= 0) {
		bpf_prog_get_info_by_fd(program_fd, &program, &size);
		close(program_fd);
	}
	add(list, btf__name_by_offset(btf->btf, type->name_off), INT_MAX, "BPF program",
	    program.name);
}

/* Read @list anew from the running kernel. */
void lbr_replacements__read(struct lbr_replacements *list, struct lbr_btfs *btfs)
{
	u32 id = 0;

	list->all.nr = 0;
	list->is_stale = false;
	read_livepatches(list);
	while (!bpf_link_get_next_id(id, &id)) {
		int fd = bpf_link_get_fd_by_id(id);

		if (fd < 0)
			continue;
		read_link(list, btfs, fd);
		close(fd);
	}
	list->has_had_any |= list->all.nr;
}

/* Without CAP_SYS_ADMIN, BPF links cannot be listed. */
bool lbr_replacements__are_hidden(void)
{
	u32 id;

	return bpf_link_get_next_id(0, &id) == -EPERM;
}

/* What replaces @function, such as "livepatch fix_1"; or NULL. */
const char *lbr_replacements__find(const struct lbr_replacements *list, const char *function)
{
	lbr_array__for_each(&list->all, known) {
		if (!strcmp(known->function, function))
			return known->by;
	}
	return NULL;
}
