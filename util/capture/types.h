/* SPDX-License-Identifier: GPL-2.0 */
/* What BTF says about a function. */
#ifndef __LBRSNAP_TYPES_H
#define __LBRSNAP_TYPES_H

#include <bpf/btf.h>
#include "bpf.h"
#include "util/strbuf.h"

#define LBR_SYSCALL_PREFIX "__x64_sys_"	/* of a system call's handler */

struct lbr_param {
	char	name[48];
	u32	type;		/* 0 for a word of unknown type */
	u8	word;
	bool	points;		/* to @type, rather than being one */
};

struct lbr_signature {
	const struct btf	*btf;
	u32			proto;
	struct lbr_param	params[LBRSNAP_WORDS];
	u8			nr_params, nr_words;
	bool			from_regs;	/* a system call's: they are in a struct pt_regs */
	enum lbr_returns	returns;
	u8			return_size;
};

const struct btf_type *lbr_btf__resolve(const struct btf *btf, u32 *id);
bool lbr_btf__is_signed(const struct btf_type *type);
const char *lbr_signature__init(struct lbr_signature *sig, const struct btf *btf, u32 proto,
				int skip);
void lbr_signature__of_syscall(struct lbr_signature *sig, const char *handler);
int lbr_signature__print(const struct lbr_signature *sig, const char *name, struct strbuf *out);
struct btf_dump *lbr_btf__dumper(const struct btf *btf, struct strbuf *out);

#endif /* __LBRSNAP_TYPES_H */
