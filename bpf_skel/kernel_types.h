/* SPDX-License-Identifier: GPL-2.0 */
/* The members that we use and perf's small vmlinux.h lacks. libbpf finds them in the kernel. */
#ifndef __LBRSNAP_KERNEL_TYPES_H
#define __LBRSNAP_KERNEL_TYPES_H

#include "vmlinux.h"
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid___lbrsnap {
	int nr;
	void *ns;
};

struct pid___lbrsnap {
	unsigned int level;
	struct upid___lbrsnap numbers[];
};

struct cred___lbrsnap {
	struct {
		__u32 val;
	} uid, fsuid, fsgid;
	struct {} cap_effective, cap_inheritable, cap_bset;
	struct group_info___objects *group_info;
	struct user_namespace___namespaces *user_ns;
};

struct mm_struct___lbrsnap {
	unsigned long saved_auxv[44];
	unsigned long start_stack;
	struct file___args *exe_file;
};

/* libbpf searches all the kernel's types for each flavor of a struct, so there is only this. */
struct task_struct___lbrsnap {
	unsigned int flags;
	void *stack;
	struct mm_struct___lbrsnap *mm;
	unsigned int __state;
	int pid, tgid;
	int exit_code;
	char comm[16];
	struct task_struct___lbrsnap *group_leader;
	struct pid___lbrsnap *thread_pid;
	const struct cred___lbrsnap *cred;
	struct fs_struct___args *fs;
	struct files_struct___args *files;
	struct css_set *cgroups;
	__u64 self_exec_id;
	struct signal_struct___args *signal;
	struct nameidata___lookup *nameidata;
	struct nsproxy___namespaces *nsproxy;
	struct task_struct___lbrsnap *real_parent;
	struct {} rethooks;
	unsigned long nvcsw, nivcsw;
	__u64 start_time;
	struct sighand_struct___signals *sighand;
	struct {
		unsigned long long last_arrival;
	} sched_info;
	struct {
		unsigned long trap_nr, error_code;
	} thread;
};

struct bpf_iter_meta___lbrsnap {
	union {
		struct seq_file *seq;
	};
};

struct bpf_iter__task___lbrsnap {
	struct bpf_iter_meta___lbrsnap *meta;
	struct task_struct___lbrsnap *task;
};

struct perf_branch_stack___lbrsnap {
	__u64 nr;
};

struct cpu_hw_events {
	int lbr_users;
	struct perf_branch_stack___lbrsnap lbr_stack;
	__u64 br_sel;
	int lbr_select;
};

struct net___lbrsnap;

struct sock___lbrsnap {
	int sk_err;
	__u16 sk_protocol;
	__u16 sk_type;
	struct socket___lbrsnap *sk_socket;
	struct {
		int owned;
	} sk_lock;
	struct {
		__u32 skc_daddr, skc_rcv_saddr;
		__u16 skc_dport, skc_num;
		unsigned short skc_family;
		unsigned char skc_state;
		struct {
			struct net___lbrsnap *net;
		} skc_net;
		struct {
			__u32 in6_u[4];
		} skc_v6_daddr, skc_v6_rcv_saddr;
	} __sk_common;
};

struct socket___lbrsnap {
	struct file___args *file;
	struct sock___lbrsnap *sk;
};

struct net___lbrsnap {
	struct {
		unsigned int inum;
	} ns;
};

struct net_device___lbrsnap {
	char name[16];
	struct {
		struct net___lbrsnap *net;
	} nd_net;
};

struct sk_buff___lbrsnap {
	struct net_device___lbrsnap *dev;
	struct sock___lbrsnap *sk;
	unsigned int len;
	__u16 protocol;
	__u16 network_header;
	unsigned int tail;
	unsigned char *head, *data;
};

struct nlmsghdr___lbrsnap {
	__u16 nlmsg_type;
};

struct netlink_ext_ack___lbrsnap {
	const char *_msg;
};

struct io_kiocb___lbrsnap {
	__u8 opcode;
	struct {
		__s32 res;
	} cqe;
	struct {} work;
};

struct fc_log___lbrsnap {
	__u8 head;
	char *buffer[8];
};

struct bpf_verifier_log___lbrsnap {
	char kbuf[1024];
};

#pragma clang attribute pop

/* x86-64's struct pt_regs, as words. This layout is ABI. */
enum {
	REG_BP = 4, REG_BX, REG_R10 = 7, REG_R9, REG_R8, REG_AX, REG_CX, REG_DX, REG_SI, REG_DI,
	REG_ORIG_AX, REG_IP, REG_CS, REG_FLAGS, REG_SP, NR_REGS = 21,
};

#define USER32_CS	0x23
#define PF_IO_WORKER	0x10
#define PF_FORKNOEXEC	0x40

/* A newer libbpf has these. */
#ifndef likely
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#endif

#endif /* __LBRSNAP_KERNEL_TYPES_H */
