/* SPDX-License-Identifier: GPL-2.0 */
/* Which member of the union that bpf() takes is meant by a command. */
#ifndef __LBRSNAP_BPF_ATTR_H
#define __LBRSNAP_BPF_ATTR_H

#include <bpf/btf.h>
#include <linux/types.h>

u32 lbr_bpf_attr__member(const struct btf *btf, const struct btf_type *attr, int command);

#endif /* __LBRSNAP_BPF_ATTR_H */
