// SPDX-License-Identifier: GPL-2.0
/* bpf: targets, which are loaded BPF programs. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "points.h"
#include "util/bpf-utils.h"

#define ARRAYS	(1UL << PERF_BPIL_JITED_KSYMS | 1UL << PERF_BPIL_JITED_FUNC_LENS | \
		 1UL << PERF_BPIL_FUNC_INFO | 1UL << PERF_BPIL_LINE_INFO | \
		 1UL << PERF_BPIL_JITED_LINE_INFO)

static const void *pointer(u64 number)
{
	return (const void *)(uintptr_t)number;
}

/* The program's line table as struct lbr_func keeps it: "OFFSET\tLINE\tFILE\tSOURCE\n" rows. */
static char *list_lines(const struct bpf_prog_info *info, const struct lbr_point *point)
{
	struct strbuf out = STRBUF_INIT;
	int err = 0;

	for (u32 i = 0; !err && i < min(info->nr_line_info, info->nr_jited_line_info); i++) {
		const struct bpf_line_info *row =
			pointer(info->line_info + (u64)i * info->line_info_rec_size);
		u64 offset = ((const u64 *)pointer(info->jited_line_info))[i] - point->target.addr;
		const char *source = btf__name_by_offset(point->btf, row->line_off) ?: "";

		if (offset < point->size && BPF_LINE_INFO_LINE_NUM(row->line_col))
			err = strbuf_addf(&out, "%llu\t%u\t%s\t%.*s\n", (unsigned long long)offset,
					  BPF_LINE_INFO_LINE_NUM(row->line_col),
					  btf__name_by_offset(point->btf, row->file_name_off) ?: "",
					  (int)strcspn(source, "\n"), source);
	}
	if (err || !out.len)
		strbuf_release(&out);
	return out.len ? strbuf_detach(&out, NULL) : NULL;
}

static int describe(struct lbr_points *points, struct lbr_point *point,
		    const struct bpf_prog_info *info, const char *name)
{
	const struct bpf_func_info *func = pointer(info->func_info);
	u64 tag;

	if (!point->target.addr || !info->nr_jited_func_lens)
		point->skip_reason = "it is not JIT-compiled, or its address is hidden";
	else if (!point->btf || !info->nr_func_info)
		point->skip_reason = "it was loaded without BTF; build it with -g";
	else if (info->type == BPF_PROG_TYPE_TRACING)
		point->skip_reason = "it is itself a tracing program, such as fentry or fexit, and those are not supported";
	if (point->skip_reason)
		return 0;

	memcpy(&tag, info->tag, sizeof(tag));
	if (asprintf(&point->symbol, "bpf_prog_%016llx_%s", (unsigned long long)be64toh(tag),
		     name) < 0) {
		point->symbol = NULL;
		return -ENOMEM;
	}
	point->size = *(const u32 *)pointer(info->jited_func_lens);
	point->lines = list_lines(info, point);
	point->attach.btf_id = func->type_id;
	point->after_site = lbr_points__after_ftrace_site(points, point->target.addr);
	lbr_points__fit(points, point, point->btf, btf__type_by_id(point->btf, func->type_id)->type,
			0);
	return 0;
}

/* info->name is cut to 15 characters, so prefer the name in the program's BTF. */
static const char *full_name(const struct bpf_prog_info *info, const struct btf *btf)
{
	const struct bpf_func_info *func = pointer(info->func_info);

	if (!btf || !info->nr_func_info)
		return info->name;
	return btf__name_by_offset(btf, btf__type_by_id(btf, func->type_id)->name_off);
}

static bool is_wanted(const struct lbr_points *points, const struct lbr_spec *spec,
		      const struct bpf_prog_info *info, const char *name)
{
	char id[16];

	scnprintf(id, sizeof(id), "%u", info->id);
	if (strcmp(id, spec->pattern) && !lbr_spec__matches(spec, name, NULL) &&
	    !lbr_spec__matches(spec, info->name, NULL))
		return false;
	lbr_array__for_each(&points->excluded.all, excluded) {
		if (excluded->kind == LBR_SPEC_BPF && !strcmp(id, excluded->pattern))
			return false;
	}
	return !lbr_points__is_excluded(points, LBR_SPEC_BPF, name, NULL) &&
	       info->btf_id != points->own_btf_id;
}

/* Returns 1 if the program matches @spec, 0 if not, or a negative errno. Takes over @fd. */
static int add_program(struct lbr_points *points, const struct lbr_spec *spec, int fd,
		       const struct bpf_prog_info *info)
{
	struct btf *btf = info->btf_id ? btf__load_from_kernel_by_id(info->btf_id) : NULL;
	u64 addr = info->nr_jited_ksyms ? *(const u64 *)pointer(info->jited_ksyms) : 0;
	const char *name = full_name(info, btf);
	struct lbr_point *point;
	char label[256];
	int result = 0;

	if (!is_wanted(points, spec, info, name))
		goto out;
	scnprintf(label, sizeof(label), "bpf:%s", name);
	point = lbr_points__new(points, label, addr, spec->exact);
	if (point) {
		point->attach.program_fd = fd;
		point->btf = btf;
		return describe(points, point, info, name) ?: 1;
	}
	result = errno == EEXIST ? 1 : -ENOMEM;
out:
	btf__free(btf);
	close(fd);
	return result;
}

int lbr_points__add_programs(struct lbr_points *points, const struct lbr_spec *spec,
			     struct lbr_problem *problem)
{
	bool found = false;
	u32 id = 0;

	while (!bpf_prog_get_next_id(id, &id)) {
		int fd = bpf_prog_get_fd_by_id(id), result;
		struct perf_bpil *info;

		if (fd < 0)
			continue;
		info = get_bpf_prog_info_linear(fd, ARRAYS);
		if (IS_ERR_OR_NULL(info)) {
			close(fd);
			continue;
		}
		result = add_program(points, spec, fd, &info->info);
		free(info);
		if (result < 0)
			return result;
		found |= result;
	}
	if (errno == EPERM)
		return lbr_problem__set(problem, -EPERM,
					"Finding a BPF program takes CAP_SYS_ADMIN as well. Run it with sudo.");
	if (found)
		return 0;
	return lbr_problem__set(problem, -ENOENT,
				"No loaded BPF program matches '%s'. \"perf lbrsnap list 'bpf:*'\" shows them.",
				spec->pattern);
}
