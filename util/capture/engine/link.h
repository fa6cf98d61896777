/* SPDX-License-Identifier: GPL-2.0 */
/* Loads a program for an attach point, and attaches it with the kind of link that it needs. */
#ifndef __LBRSNAP_LINK_H
#define __LBRSNAP_LINK_H

#include <linux/bpf.h>
#include "lbrsnap/util/capture/target/points.h"

/* Which multi-links, which attach one program to many functions, can be used. */
struct lbr_links {
	bool	has_tracing_multi;
	bool	has_kprobe_multi;
	bool	over_budget;	/* the kernel has kprobe.multi, but the budget allows none */
};

struct lbr_program {
	const struct bpf_insn	*insns;
	size_t			nr_insns;
	/* The kernel takes a callback only from a program that has types for its functions. */
	LBR_ARRAY(struct bpf_func_info) funcs;
	int			btf_fd;
};

int lbr_link__load(const struct lbr_program *program, const struct lbr_attach_target *where);
int lbr_link__create(int program, const struct lbr_attach_target *where);
u64 lbr_link__nr_skipped(int program);
u64 lbr_link__nr_missed(int link);
bool lbr_link__is_supported(enum lbr_link_kind kind);

#endif /* __LBRSNAP_LINK_H */
