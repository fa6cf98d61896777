/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel has, of all that differs between the kernels that we record on. */
#ifndef __LBRSNAP_KERNEL_FEATURES_H
#define __LBRSNAP_KERNEL_FEATURES_H

#include <bpf/btf.h>
#include "lbrsnap/util/capture/host/ksyms.h"

/* The table in kernel_features.c says what each one is for, and how it is found. */
enum lbr_feature {
	LBR_FEAT_FUNC_RET,
	LBR_FEAT_KPROBES,
	LBR_FEAT_KPROBE_MULTI,
	LBR_FEAT_TRACING_MULTI,
	LBR_FEAT_IRQ_SAVE,
	LBR_FEAT_FRAME_POINTERS,
	LBR_FEAT_RCU_TASKS,
	LBR_FEAT_RCU_TASKS_EXIT_LIST,
	LBR_FEAT_RETHOOK,
	LBR_FEAT_OBJPOOL,
	LBR_FEAT_OBJPOOL_VMALLOC,
	LBR_FEAT_PROBED_LONG_CALLS,
	LBR_FEAT__NR,
};

struct lbr_features {
	bool has[LBR_FEAT__NR];
};

bool lbr_feature__probe(enum lbr_feature feature, const struct btf *btf,
			const struct lbr_ksyms *ksyms);
void lbr_features__probe(struct lbr_features *features, const struct btf *btf,
			 const struct lbr_ksyms *ksyms);
bool lbr_features__can_deadlock(const struct lbr_features *features);

/* These return 0, or a negative errno with @problem saying why nothing can be recorded. */
int lbr_features__check_helpers(const struct lbr_features *features, struct lbr_problem *problem);
int lbr_features__check_namespace(const struct lbr_features *features, struct lbr_problem *problem);

#endif /* __LBRSNAP_KERNEL_FEATURES_H */
