/* SPDX-License-Identifier: GPL-2.0 */
/* Finds which member of union bpf_attr a bpf() command uses. */
#ifndef __LBRSNAP_BPF_ATTR_H
#define __LBRSNAP_BPF_ATTR_H

#include <bpf/btf.h>
#include <linux/types.h>

u32 lbr_bpf_attr__member(const struct btf *btf, const struct btf_type *attr, int command);

#endif /* __LBRSNAP_BPF_ATTR_H */
