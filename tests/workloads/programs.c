// SPDX-License-Identifier: GPL-2.0
/* The workload's BPF programs. They are written out, so that it builds without clang. */
#include <err.h>
#include <errno.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <linux/filter.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "workload.h"

/* Returns -EINVAL from line 11 of checker.c if its argument is 1, and -EPERM from 13 if it is 2. */
int lbr_workload__load_checker(void)
{
	static const struct bpf_insn insns[] = {
		BPF_LDX_MEM(BPF_DW, BPF_REG_2, BPF_REG_1, 0),
		BPF_MOV64_IMM(BPF_REG_0, -EINVAL),
		BPF_JMP_IMM(BPF_JEQ, BPF_REG_2, 1, 3),
		BPF_MOV64_IMM(BPF_REG_0, -EPERM),
		BPF_JMP_IMM(BPF_JEQ, BPF_REG_2, 2, 1),
		BPF_MOV64_IMM(BPF_REG_0, 0),
		BPF_EXIT_INSN(),
	};
	static const struct {
		int insn, line;
		const char *text;
	} source[] = {
		{ 0, 10, "long n = *ctx;" }, { 2, 11, "if (n == 1)" },
		{ 3, 13, "if (n == 2)" }, { 5, 15, "return 0;" },
	};
	struct bpf_line_info lines[ARRAY_SIZE(source)];
	struct bpf_func_info func = {};
	LIBBPF_OPTS(bpf_prog_load_opts, opts,
		    .func_info = &func, .func_info_cnt = 1, .func_info_rec_size = sizeof(func),
		    .line_info = lines, .line_info_cnt = ARRAY_SIZE(lines),
		    .line_info_rec_size = sizeof(*lines));
	struct btf *btf = btf__new_empty();
	int integer, pointer, proto, fd;

	if (!btf)
		err(2, "BTF");
	integer = btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
	pointer = btf__add_ptr(btf, 0);
	proto = btf__add_func_proto(btf, integer);
	btf__add_func_param(btf, "ctx", pointer);
	func.type_id = btf__add_func(btf, "lbrsnap_checker", BTF_FUNC_GLOBAL, proto);
	for (size_t i = 0; i < ARRAY_SIZE(source); i++) {
		lines[i] = (struct bpf_line_info){
			source[i].insn, btf__add_str(btf, "checker.c"),
			btf__add_str(btf, source[i].text), source[i].line << 10,
		};
	}
	if (btf__load_into_kernel(btf))
		err(2, "cannot load BTF");
	opts.prog_btf_fd = btf__fd(btf);
	fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "lbrsnap_checker", "GPL", insns,
			   ARRAY_SIZE(insns), &opts);
	if (fd < 0)
		err(2, "cannot load lbrsnap_checker");
	btf__free(btf);
	return fd;
}

/* The program stays until the process ends. */
static void attach(const char *name, enum bpf_attach_type hook, const char *func,
		   const struct bpf_insn *insns, size_t nr)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = hook);
	static struct btf *btf;
	int fd;

	btf = btf ?: btf__load_vmlinux_btf();
	opts.attach_btf_id = btf ? btf__find_by_name_kind(btf, func, BTF_KIND_FUNC) : -1;
	fd = bpf_prog_load(hook == BPF_LSM_MAC ? BPF_PROG_TYPE_LSM : BPF_PROG_TYPE_TRACING, name,
			   "GPL", insns, nr, &opts);
	if (fd < 0 || bpf_raw_tracepoint_open(NULL, fd) < 0)
		err(2, "cannot attach to %s", func);
}

/* It makes @func return -EPERM: as a BPF LSM if that is one of its hooks, or else by fmod_ret. */
void lbr_workload__attach_refuser(const char *func)
{
	static const struct bpf_insn insns[] = {
		BPF_MOV64_IMM(BPF_REG_0, -EPERM),
		BPF_EXIT_INSN(),
	};

	attach("refuser", strstarts(func, "bpf_lsm_") ? BPF_LSM_MAC : BPF_MODIFY_RETURN, func,
	       insns, ARRAY_SIZE(insns));
}

/* Each takes a conditional branch, as another tool's would. */
void lbr_workload__attach_bystander(const char *func)
{
	static const struct bpf_insn insns[] = {
		BPF_EMIT_CALL(BPF_FUNC_get_current_pid_tgid),
		BPF_JMP_IMM(BPF_JNE, BPF_REG_0, 0, 1),
		BPF_EMIT_CALL(BPF_FUNC_get_smp_processor_id),
		BPF_MOV64_IMM(BPF_REG_0, 0),
		BPF_EXIT_INSN(),
	};

	attach("bystander", BPF_TRACE_FENTRY, func, insns, ARRAY_SIZE(insns));
	attach("bystander", BPF_TRACE_FEXIT, func, insns, ARRAY_SIZE(insns));
}

/* Run, it takes a snapshot of up to 32 entries into @map's one value, and returns its size. */
int lbr_workload__load_snapshot(int map)
{
	const struct bpf_insn insns[] = {
		BPF_LD_MAP_VALUE(BPF_REG_1, map, 0),
		BPF_MOV64_IMM(BPF_REG_2, 32 * 3 * sizeof(__u64)),
		BPF_MOV64_IMM(BPF_REG_3, 0),
		BPF_EMIT_CALL(BPF_FUNC_get_branch_snapshot),
		BPF_EXIT_INSN(),
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "snapshot", "GPL", insns,
			       ARRAY_SIZE(insns), NULL);

	if (fd < 0)
		err(2, "cannot load the snapshot program");
	return fd;
}
