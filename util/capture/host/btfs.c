// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "btfs.h"
#include "types.h"

/* For so few names, scanning the types is cheaper than indexing them. */
#define LOOKUPS_BEFORE_INDEX 8
/* What the names of all handlers of system calls have, whatever their ABI. */
#define HANDLER_MARK "_sys_"

static int open_module_btf(const char *module)
{
	u32 id = 0;

	while (!bpf_btf_get_next_id(id, &id)) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		int fd = bpf_btf_get_fd_by_id(id);
		u32 size = sizeof(info);

		if (fd < 0)
			continue;
		if (!bpf_btf_get_info_by_fd(fd, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			return fd;
		close(fd);
	}
	return -errno;
}

/* NULL if there is none. The result lasts until the next call. */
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

void lbr_btfs__exit(struct lbr_btfs *btfs)
{
	while (btfs->all.nr) {
		struct lbr_btf *btf = &btfs->all.at[--btfs->all.nr];

		if (btf->fd > 0)
			close(btf->fd);
		hashmap__free(btf->funcs);
		hashmap__free(btf->handlers);
		btf__free(btf->btf);
		free(btf->module);
	}
	lbr_array__free(&btfs->all);
}

/* A module's ids go on from the kernel's. */
static u32 first_own_id(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

/* NULL if that type is no function. */
static const char *func_name(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_func(type) ? btf__name_by_offset(btf, type->name_off) : NULL;
}

static bool may_be_handler(const char *name)
{
	return strstarts(name, "__") && strstr(name, HANDLER_MARK);
}

static struct hashmap *index_funcs(const struct btf *btf, bool only_handlers)
{
	struct hashmap *funcs = lbr_hash__new_strings();

	for (u32 id = first_own_id(btf); funcs && id < btf__type_cnt(btf); id++) {
		const char *name = func_name(btf, id);

		if (!name || (only_handlers && !may_be_handler(name)))
			continue;
		if (hashmap__add(funcs, name, (long)id) == -ENOMEM) {
			hashmap__free(funcs);
			return NULL;
		}
	}
	return funcs;
}

/*
 * NULL while scanning is cheaper. The handlers are asked for by the hundred, and an index of
 * them alone costs about one scan, where one of all functions costs ten.
 */
static struct hashmap *index_for(struct lbr_btf *btf, const char *name)
{
	if (!btf->funcs && may_be_handler(name)) {
		if (!btf->handlers)
			btf->handlers = index_funcs(btf->btf, true);
		return btf->handlers;
	}
	if (++btf->lookups == LOOKUPS_BEFORE_INDEX)
		btf->funcs = index_funcs(btf->btf, false);
	return btf->funcs;
}

/* Its id, or 0. Not btf__find_by_name_kind(), which for a module finds the kernel's too. */
u32 lbr_btf__find_func(struct lbr_btf *btf, const char *name)
{
	struct hashmap *index = index_for(btf, name);
	long found;

	if (index)
		return hashmap__find(index, name, &found) ? found : 0;

	for (u32 id = first_own_id(btf->btf); id < btf__type_cnt(btf->btf); id++) {
		const char *func = func_name(btf->btf, id);

		if (func && !strcmp(func, name))
			return id;
	}
	return 0;
}

/* Likewise. The handler of a system call without arguments is only a second name for another. */
u32 lbr_btf__find_handler(struct lbr_btf *btf, const char *name)
{
	u32 id = lbr_btf__find_func(btf, name);
	char inner[128];

	if (id || !strstarts(name, LBR_SYSCALL_PREFIX))
		return id;
	scnprintf(inner, sizeof(inner), "__do_sys_%s", name + strlen(LBR_SYSCALL_PREFIX));
	return lbr_btf__find_func(btf, inner);
}
