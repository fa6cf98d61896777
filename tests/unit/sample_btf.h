/* SPDX-License-Identifier: GPL-2.0 */
/* A function's types, for trying filters on. */
#ifndef __LBRSNAP_SAMPLE_BTF_H
#define __LBRSNAP_SAMPLE_BTF_H

#include "lbrsnap/util/capture/host/types.h"

enum sample_kind { KIND_HASH = 1, KIND_ARRAY = 2 };

struct sample_pair {
	u64 first, second;
};

struct sample_attr {
	enum sample_kind type;
	u32 flags;
	struct sample_attr *next;
	struct { u32 low, high; } inner;
	union { u64 as_long; };
	u32 mode:3;
	s32 delta:5;
	u8 name[4];
};

/* Of int f(const struct sample_attr *attr, u32 flags, int count, struct sample_pair pair). */
struct btf *sample_btf__new(struct lbr_signature *sig);

#endif /* __LBRSNAP_SAMPLE_BTF_H */
