// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "btfs.h"
#include "types.h"

/* Indexing the functions costs about ten scans, which a run with one target need not pay. */
#define LOOKUPS_BEFORE_INDEX	8
#define MODULE_NAME_LEN		64

/*
 * Open the BTF object @id, and write to @name which module it is of, or "vmlinux". Returns a file
 * descriptor, or a negative number if the object is gone or belongs to a BPF program.
 */
static int open_kernel_btf(u32 id, char name[MODULE_NAME_LEN])
{
	struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = MODULE_NAME_LEN };
	int fd = bpf_btf_get_fd_by_id(id);
	u32 size = sizeof(info);

	if (fd < 0 || (!bpf_btf_get_info_by_fd(fd, &info, &size) && info.kernel_btf))
		return fd;
	close(fd);
	return -ENOENT;
}

/* A file descriptor, which attaching to a module's function needs; or a negative errno. */
static int open_module_btf(const char *module)
{
	u32 id = 0;

	while (!bpf_btf_get_next_id(id, &id)) {
		char name[MODULE_NAME_LEN] = "";
		int fd = open_kernel_btf(id, name);

		if (fd < 0)
			continue;
		if (!strcmp(name, module))
			return fd;
		close(fd);
	}
	return -errno;
}

/*
 * The BTF of @module, or of vmlinux if that is NULL. Returns NULL if there is none. The next call
 * may move the result, but not its struct btf.
 */
struct lbr_btf *lbr_btfs__get(struct lbr_btfs *btfs, const char *module)
{
	struct lbr_btf *made;

	if (module && !lbr_btfs__get(btfs, NULL))
		return NULL;
	lbr_array__for_each(&btfs->all, known) {
		if (module ? known->module && !strcmp(known->module, module) : !known->module)
			return known->btf ? known : NULL;
	}
	made = lbr_array__add(&btfs->all);
	if (!made)
		return NULL;
	made->module = module ? strdup(module) : NULL;
	made->btf = module ? btf__load_module_btf(module, btfs->all.at[0].btf) :
			     btf__load_vmlinux_btf();
	made->fd = module && made->btf ? open_module_btf(module) : 0;
	return made->btf ? made : NULL;
}

/* As lbr_btfs__get(), for the id by which the kernel knows a BTF object. */
struct lbr_btf *lbr_btfs__get_by_id(struct lbr_btfs *btfs, u32 id)
{
	char name[MODULE_NAME_LEN] = "";
	int fd = open_kernel_btf(id, name);

	if (fd < 0)
		return NULL;
	close(fd);
	return lbr_btfs__get(btfs, strcmp(name, "vmlinux") ? name : NULL);
}

void lbr_btfs__exit(struct lbr_btfs *btfs)
{
	while (btfs->all.nr) {
		struct lbr_btf *btf = &btfs->all.at[--btfs->all.nr];

		if (btf->fd > 0)
			close(btf->fd);
		hashmap__free(btf->funcs);
		btf__free(btf->btf);
		free(btf->module);
	}
	lbr_array__free(&btfs->all);
}

/* A module's type ids continue after those of vmlinux. */
static u32 first_own_id(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

/* NULL if the type @id is no function. */
static const char *func_name(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_func(type) ? btf__name_by_offset(btf, type->name_off) : NULL;
}

static struct hashmap *index_funcs(const struct btf *btf)
{
	struct hashmap *funcs = lbr_hash__new_strings();

	for (u32 id = first_own_id(btf); funcs && id < btf__type_cnt(btf); id++) {
		const char *name = func_name(btf, id);

		if (name && hashmap__add(funcs, name, (long)id) == -ENOMEM) {
			hashmap__free(funcs);
			return NULL;
		}
	}
	return funcs;
}

/*
 * The type id of the function @name, or 0. btf__find_by_name_kind() will not do: for a module, it
 * finds the functions of vmlinux too.
 */
u32 lbr_btf__find_func(struct lbr_btf *btf, const char *name)
{
	long found;

	if (++btf->lookups == LOOKUPS_BEFORE_INDEX)
		btf->funcs = index_funcs(btf->btf);
	if (btf->funcs)
		return hashmap__find(btf->funcs, name, &found) ? found : 0;

	for (u32 id = first_own_id(btf->btf); id < btf__type_cnt(btf->btf); id++) {
		const char *func = func_name(btf->btf, id);

		if (func && !strcmp(func, name))
			return id;
	}
	return 0;
}

/*
 * As lbr_btf__find_func(), for a system call's handler. If the call has no arguments,
 * __x64_sys_foo() is only an alias of __do_sys_foo(), and BTF may have only that name.
 */
u32 lbr_btf__find_handler(struct lbr_btf *btf, const char *name)
{
	u32 id = lbr_btf__find_func(btf, name);
	char inner[128];

	if (id || !strstarts(name, LBR_SYSCALL_PREFIX))
		return id;
	scnprintf(inner, sizeof(inner), "__do_sys_%s", name + strlen(LBR_SYSCALL_PREFIX));
	return lbr_btf__find_func(btf, inner);
}
