// SPDX-License-Identifier: GPL-2.0
/*
 * For each type that a CO-RE relocation names, libbpf goes through all of the kernel's types, which
 * are over 100,000. So it is given a BTF of a few hundred instead, much as 'bpftool gen
 * min_core_btf' makes one: each type that has the name of one of the object's, and all that those
 * hold by value.
 *
 * A relocation never follows a pointer, so each becomes a pointer to void. That, and the new type
 * ids, rule out bpf_core_type_matches() and bpf_core_type_id_kernel() in our programs.
 *
 * Given such a file, libbpf does not look for types in modules. See may_be_modular[].
 */
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/compat.h"
#include "core_types.h"

/*
 * One struct from each part of the kernel whose types our programs name, and that can be built as a
 * module. If vmlinux lacks one, there is no file.
 */
static const char *const may_be_modular[] = { "unix_sock" };

struct type_copier {
	struct btf		*to;
	struct hashmap		*wanted;	/* the object's names; the values own the keys */
	const struct btf	*from;
	struct hashmap		ids;		/* from an id in @from to that of its copy */
};

static int copy_type(struct type_copier *c, u32 id);

/* Copy the type that *@id names, and update *@id to match. */
static int follow(struct type_copier *c, u32 *id)
{
	int copy = copy_type(c, *id);

	*id = copy;
	return min(copy, 0);
}

/* The fields of @type that hold the ids of other types still refer to c->from. Mend them. */
static int follow_all(struct type_copier *c, struct btf_type *type)
{
	int err = 0;

	if (btf_is_ptr(type))
		type->type = 0;
	else if (btf_is_mod(type) || btf_is_typedef(type))
		err = follow(c, &type->type);
	else if (btf_is_array(type))
		err = follow(c, &btf_array(type)->type) ?: follow(c, &btf_array(type)->index_type);
	for (int i = 0; !err && btf_is_composite(type) && i < btf_vlen(type); i++)
		err = follow(c, &btf_members(type)[i].type);
	return err;
}

/* The size of @type's record, as far as it holds the ids of other types. */
static size_t size_with_ids(const struct btf_type *type)
{
	if (btf_is_composite(type))
		return sizeof(*type) + btf_vlen(type) * sizeof(struct btf_member);
	return sizeof(*type) + (btf_is_array(type) ? sizeof(struct btf_array) : 0);
}

/* Returns the id of the copy, or a negative errno. */
static int copy_type(struct type_copier *c, u32 id)
{
	const struct btf_type *type = btf__type_by_id(c->from, id);
	struct btf_type *mended;
	long copy;
	int err;

	/* Only a typedef can hold a prototype other than through a pointer. */
	if (!id || btf_is_func_proto(type))
		return 0;
	if (hashmap__find(&c->ids, id, &copy))
		return copy;
	copy = btf__add_type(c->to, c->from, type);
	if (copy < 0)
		return copy;
	/* Adding more types moves this one, so it is mended aside. */
	mended = memdup(btf__type_by_id(c->to, copy), size_with_ids(type));
	err = mended ? hashmap__add(&c->ids, id, copy) : -ENOMEM;
	if (!err)
		err = follow_all(c, mended);
	if (!err)
		memcpy((void *)btf__type_by_id(c->to, copy), mended, size_with_ids(type));
	free(mended);
	return err ?: copy;
}

/* Can a relocation name @type? */
static bool is_root(const struct btf_type *type)
{
	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type) ||
				  btf_is_typedef(type) || btf_is_int(type));
}

/* The length of @name without a suffix such as that of "sock___flows", by libbpf's rule. */
static size_t essential_len(const char *name)
{
	size_t len = strlen(name);

	for (const char *at = name; (at = strstr(at + 1, "___"));) {
		if (at[-1] != '_' && at[3] && at[3] != '_')
			len = at - name;
	}
	return len;
}

static int want(struct type_copier *c, const struct btf *object, u32 id)
{
	const char *full = btf__name_by_offset(object, btf__type_by_id(object, id)->name_off);
	char *name = strndup(full, essential_len(full));
	int err = name ? hashmap__add(c->wanted, name, name) : -ENOMEM;

	if (err)
		free(name);
	return err == -EEXIST ? 0 : err;
}

static int copy_wanted(struct type_copier *c)
{
	u32 end = btf__type_cnt(c->from);
	int err = 0;

	for (u32 id = 1; err >= 0 && id < end; id++) {
		const struct btf_type *type = btf__type_by_id(c->from, id);
		const char *name;

		if (!is_root(type))
			continue;
		name = btf__name_by_offset(c->from, type->name_off);
		if (hashmap__find(c->wanted, name, NULL))
			err = copy_type(c, id);
	}
	return min(err, 0);
}

static int write_btf(int fd, const struct btf *btf)
{
	u32 size;
	const void *data = btf__raw_data(btf, &size);

	if (!data)
		return -ENOMEM;
	return writen(fd, data, size) < 0 ? -errno : 0;
}

/*
 * Make the file, still empty: libbpf needs its path to open the object, and reads it to load that.
 * Returns the path, or NULL if there can be no file. libbpf then uses the kernel's whole BTF.
 */
const char *lbr_core_types__open(struct lbr_core_types *types, const struct btf *vmlinux)
{
	struct rlimit limit;

	*types = (struct lbr_core_types){ .vmlinux = vmlinux, .fd = -1 };
	/* 'ulimit -f' holds for a file in memory too. */
	if (!vmlinux || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur != RLIM_INFINITY)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(may_be_modular); i++) {
		if (btf__find_by_name_kind(vmlinux, may_be_modular[i], BTF_KIND_STRUCT) < 0)
			return NULL;
	}
	types->fd = memfd_create("lbrsnap_btf", MFD_CLOEXEC);
	scnprintf(types->path, sizeof(types->path), "/proc/self/fd/%d", types->fd);
	if (access(types->path, R_OK))
		lbr_core_types__close(types);
	return types->fd < 0 ? NULL : types->path;
}

/* Write the types that the BTF of a BPF @object names. Returns 0 or a negative errno. */
int lbr_core_types__fill(const struct lbr_core_types *types, const struct btf *object)
{
	struct type_copier c = { .from = types->vmlinux };
	int err;

	if (types->fd < 0)
		return 0;
	c.to = btf__new_empty();
	c.wanted = lbr_hash__new_strings();
	lbr_hash__init(&c.ids);
	err = c.to && c.wanted ? 0 : -ENOMEM;
	for (u32 id = 1; !err && id < btf__type_cnt(object); id++) {
		if (is_root(btf__type_by_id(object, id)))
			err = want(&c, object, id);
	}
	if (!err)
		err = copy_wanted(&c);
	if (!err)
		err = write_btf(types->fd, c.to);
	if (c.wanted)
		lbr_hash__free_values(c.wanted);
	free(c.wanted);
	hashmap__clear(&c.ids);
	btf__free(c.to);
	return err;
}

void lbr_core_types__close(struct lbr_core_types *types)
{
	if (types->fd >= 0)
		close(types->fd);
	types->fd = -1;
}
