// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "btfs.h"
#include "lbrsnap/util/arch/x86/layout.h"
#include "name_hash.h"

#define MODULE_NAME_LEN	64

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

/* A module's type ids continue after those of vmlinux. */
static u32 first_own_id(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

static u32 *slot_at(const struct lbr_btf *btf, u32 hash)
{
	return &btf->named[hash & (btf->nr_slots - 1)];
}

/* Indexing takes about as long as three searches by btf__find_by_name(). */
static int index_names(struct lbr_btf *btf)
{
	u32 first = first_own_id(btf->btf), end = btf__type_cnt(btf->btf);

	/* Almost half of the types have no name, so the table stays sparse. */
	for (btf->nr_slots = 1; btf->nr_slots <= end - first;)
		btf->nr_slots *= 2;
	btf->named = calloc(btf->nr_slots, sizeof(*btf->named));
	if (!btf->named)
		return -ENOMEM;
	for (u32 id = first; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf->btf, id);
		const char *name;
		u32 hash;

		/* Thousands of tags may have one name. */
		if (!type->name_off || btf_is_decl_tag(type) || btf_is_type_tag(type))
			continue;
		name = btf__name_by_offset(btf->btf, type->name_off);
		for (hash = lbr_name_hash(name, strlen(name)); *slot_at(btf, hash);)
			hash++;
		*slot_at(btf, hash) = id;
	}
	return 0;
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
	if (made->btf && index_names(made)) {
		btf__free(made->btf);
		made->btf = NULL;
	}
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
		free(btf->named);
		btf__free(btf->btf);
		free(btf->module);
	}
	lbr_array__free(&btfs->all);
}

/*
 * The lowest id of a type with that name and kind, or 0. BTF_KIND_UNKN stands for any kind. Unlike
 * btf__find_by_name_kind(), for a module this does not find the types of vmlinux.
 */
u32 lbr_btf__find(const struct lbr_btf *btf, const char *name, u32 kind)
{
	u32 id;

	for (u32 hash = lbr_name_hash(name, strlen(name)); (id = *slot_at(btf, hash)); hash++) {
		const struct btf_type *type = btf__type_by_id(btf->btf, id);

		if ((kind == BTF_KIND_UNKN || kind == btf_kind(type)) &&
		    !strcmp(name, btf__name_by_offset(btf->btf, type->name_off)))
			break;
	}
	return id;
}

u32 lbr_btf__find_func(struct lbr_btf *btf, const char *name)
{
	return lbr_btf__find(btf, name, BTF_KIND_FUNC);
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
