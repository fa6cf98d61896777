// SPDX-License-Identifier: GPL-2.0
/*
 * Programs are loaded and linked with bpf() itself, since libbpf's bpf_program cannot be loaded
 * twice with different constants.
 */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/filter.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include "link.h"
#include "perf-sys.h"
#include "util/debug.h"

/* tools/ has an unistd_64.h of its own, with only the few calls that perf makes. */
#ifndef __NR_bpf
#define __NR_bpf	321
#endif

/* For the verifier's log under -v. A longer one is cut. */
#define LOG_SIZE	(16 << 20)
#define UNMAPPED	((void *)sizeof(u64))

/* From Linux 7.2's UAPI, which the headers and the libbpf of an older perf lack. */
#define TRACE_FENTRY_MULTI	59
#define TRACE_FEXIT_MULTI	60

struct tracing_multi_attr {
	u32 prog_fd, target_fd, attach_type, flags;
	u64 ids, cookies;
	u32 cnt, padding;
};

static int attach_type(const struct lbr_attach_target *where)
{
	bool at_exit = where->hook == LBR_HOOK_EXIT;

	if (where->link == LBR_LINK_KPROBE_MULTI)
		return BPF_TRACE_KPROBE_MULTI;
	if (where->link == LBR_LINK_TRACING_MULTI)
		return at_exit ? TRACE_FEXIT_MULTI : TRACE_FENTRY_MULTI;
	if (where->hook == LBR_HOOK_TRACEPOINT)
		return 0;
	return at_exit ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY;
}

/* Returns the program's fd, or a negative errno. */
int lbr_link__load(const struct lbr_program *program, const struct lbr_attach_target *where)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = attach_type(where),
		    .prog_btf_fd = program->btf_fd, .func_info_cnt = program->funcs.nr,
		    .func_info = program->funcs.at,
		    .func_info_rec_size = sizeof(*program->funcs.at));
	enum bpf_prog_type type = BPF_PROG_TYPE_TRACING;
	int fd;

	if (where->link == LBR_LINK_KPROBE_MULTI) {
		type = BPF_PROG_TYPE_KPROBE;
	} else if (where->link == LBR_LINK_PERF_TRACEPOINT) {
		type = BPF_PROG_TYPE_TRACEPOINT;
	} else if (where->hook == LBR_HOOK_TRACEPOINT) {
		type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	} else if (where->link == LBR_LINK_SINGLE) {
		opts.attach_btf_id = where->btf_id;
		opts.attach_btf_obj_fd = where->btf_fd;
		opts.attach_prog_fd = where->program_fd;
	}
	/* libbpf asks for the log only after a failure. */
	opts.log_buf = verbose > 0 ? calloc(1, LOG_SIZE) : NULL;
	opts.log_size = opts.log_buf ? LOG_SIZE : 0;
	fd = bpf_prog_load(type, "lbrsnap", "GPL", program->insns, program->nr_insns, &opts);
	if (fd < 0 && opts.log_buf && *opts.log_buf)
		pr_debug("%s\n", opts.log_buf);
	free(opts.log_buf);
	return fd;
}

static int create_tracing_multi(int program, const struct lbr_attach_target *where)
{
	struct tracing_multi_attr attr = {
		.prog_fd = program, .attach_type = attach_type(where),
		.ids = (uintptr_t)where->btf_ids, .cnt = where->nr,
	};
	int fd = syscall(__NR_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));

	return fd < 0 ? -errno : fd;
}

/*
 * A program on a perf tracepoint runs for every task, although the event is opened only for ours.
 * The link keeps the event alive.
 */
static int create_on_tracepoint(int program, const struct lbr_attach_target *where)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT, .size = PERF_ATTR_SIZE_VER7,
		.config = where->event_id, .disabled = true,
	};
	int event = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC), link;

	if (event < 0)
		return -errno;
	link = bpf_link_create(program, event, BPF_PERF_EVENT, NULL);
	close(event);
	return link;
}

/* Returns the link's fd, or a negative errno. A multi-link attaches to all functions or none. */
int lbr_link__create(int program, const struct lbr_attach_target *where)
{
	LIBBPF_OPTS(bpf_link_create_opts, opts);

	if (where->link == LBR_LINK_SINGLE)
		return bpf_raw_tracepoint_open(where->tracepoint, program);
	if (where->link == LBR_LINK_PERF_TRACEPOINT)
		return create_on_tracepoint(program, where);
	if (where->link == LBR_LINK_TRACING_MULTI)
		return create_tracing_multi(program, where);
	opts.kprobe_multi.flags = where->hook == LBR_HOOK_EXIT ? BPF_F_KPROBE_MULTI_RETURN : 0;
	opts.kprobe_multi.addrs = (const unsigned long *)where->addrs;
	opts.kprobe_multi.cookies = (const __u64 *)where->cookies;
	opts.kprobe_multi.cnt = where->nr;
	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &opts);
}

/* How often the kernel has skipped @program, because a BPF program was running on that CPU. */
u64 lbr_link__nr_skipped(int program)
{
	struct bpf_prog_info info = {};
	u32 size = sizeof(info);

	bpf_prog_get_info_by_fd(program, &info, &size);
	return info.recursion_misses;
}

/* How many calls a kprobe.multi link has missed for want of a node. Always 0 before Linux 6.7. */
u64 lbr_link__nr_missed(int link)
{
	struct bpf_link_info info = {};
	u32 size = sizeof(info);

	bpf_link_get_info_by_fd(link, &info, &size);
	return info.type == BPF_LINK_TYPE_KPROBE_MULTI ? info.kprobe_multi.missed : 0;
}

/*
 * Asks for a link to many functions, with their list at an unmapped address. Only a kernel that
 * has this kind of link gets as far as to read the list, and fail with EFAULT.
 */
bool lbr_link__is_supported(enum lbr_link_kind kind)
{
	const struct bpf_insn nothing[] = { BPF_MOV64_IMM(BPF_REG_0, 0), BPF_EXIT_INSN() };
	const struct lbr_attach_target where = {
		.link = kind, .nr = 1, .addrs = UNMAPPED, .btf_ids = UNMAPPED,
	};
	const struct lbr_program code = { .insns = nothing, .nr_insns = ARRAY_SIZE(nothing) };
	int program = lbr_link__load(&code, &where), link;

	if (program < 0)
		return false;
	link = lbr_link__create(program, &where);
	close(program);
	return link == -EFAULT;
}
