// SPDX-License-Identifier: GPL-2.0
/*
 * Finds which member of union bpf_attr a bpf() command uses, from the BTF of the recorded kernel.
 */
#include <strings.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "bpf_attr.h"
#include "compat.h"
#include "util/string2.h"

/* Only damaged BTF nests anonymous members this deep. */
#define MAX_DEPTH 8

/* The name of @command without "BPF_", or NULL if this kernel has no such command. */
static const char *name_command(const struct btf *btf, int command)
{
	int id = btf__find_by_name_kind(btf, "bpf_cmd", BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_enum(type)[i].name_off);

		if (btf_enum(type)[i].val == command && name && strstarts(name, "BPF_"))
			return name + strlen("BPF_");
	}
	return NULL;
}

/* Is @member called @name, or is it an anonymous struct or union with a member of that name? */
static bool has_name(const struct btf *btf, const struct btf_member *member, const char *name,
		     int depth)
{
	const struct btf_type *type = btf__type_by_id(btf, member->type);

	if (member->name_off)
		return !strcasecmp(btf__name_by_offset(btf, member->name_off) ?: "", name);
	if (!type || depth == MAX_DEPTH)
		return false;
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		if (has_name(btf, &btf_members(type)[i], name, depth + 1))
			return true;
	}
	return false;
}

/* The type of the member of union bpf_attr that @command uses, or 0. */
u32 lbr_bpf_attr__member(const struct btf *btf, const struct btf_type *attr, int command)
{
	/*
	 * A command, and a field that only its member has. A command that is not listed has a
	 * member of its own name, as BPF_LINK_CREATE has link_create.
	 */
	static const char *const members[][2] = {
		{ "MAP_CREATE", "map_type" }, { "MAP_*_BATCH", "batch" }, { "*_ID", "next_id" },
		{ "MAP_*", "next_key" }, { "PROG_LOAD", "prog_type" }, { "OBJ_GET_INFO*", "info" },
		{ "OBJ_*", "pathname" }, { "PROG_*TACH", "attach_bpf_fd" }, { "PROG_*RUN", "test" },
		{ "PROG_QUERY", "query" }, { "RAW_TRACEPOINT_OPEN", "raw_tracepoint" },
		{ "BTF_LOAD", "btf_size" },
	};
	const char *name = name_command(btf, command);

	if (!name)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (strglobmatch(name, members[i][0])) {
			name = members[i][1];
			break;
		}
	}
	for (int i = 0; i < btf_vlen(attr); i++) {
		if (has_name(btf, &btf_members(attr)[i], name, 0))
			return btf_members(attr)[i].type;
	}
	return 0;
}
