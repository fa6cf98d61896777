/* SPDX-License-Identifier: GPL-2.0 */
/* What BTF says about a function, and tracefs about a system call or a tracepoint. */
#ifndef __LBRSNAP_TYPES_H
#define __LBRSNAP_TYPES_H

#include <bpf/btf.h>
#include <traceevent/event-parse.h>
#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/problem.h"
#include "lbrsnap/util/snapshot.h"
#include "btfs.h"
#include "util/strbuf.h"

struct lbr_param {
	char	name[48];
	u32	type;		/* 0 for a word of unknown type */
	u8	word;		/* the index of its first word among the saved arguments */
	bool	points;		/* it is a pointer to @type, and not a @type itself */
	bool	is_untyped;	/* it is a pointer to void */
	bool	is_pointer;	/* system calls only: it is a pointer, and not to a pointer */
	bool	is_const;	/* it is a pointer to const */
};

struct lbr_signature {
	const struct btf	*btf;
	u32			proto;
	struct lbr_param	params[LBRSNAP_WORDS];
	u8			nr_params, nr_words;
	struct tep_event	*format;	/* of a tracepoint's fields, or NULL */
	bool			from_regs;	/* a system call: arguments are in pt_regs */
	bool			has_names;	/* tracefs has described that system call */
	enum lbr_returns	returns;
	u8			return_size;
	bool			return_is_signed;
};

const struct btf_type *lbr_btf__resolve(const struct btf *btf, u32 *id);
bool lbr_btf__is_signed(const struct btf_type *type);
const struct btf_type *lbr_btf__find_struct(const struct lbr_btf *btf, const char *name);
int lbr_btf__offset_of(const struct lbr_btf *btf, const char *structure, const char *member);
int lbr_btf__offset(const struct btf *btf, const char *structure, const char *member);
const char *lbr_btf__member_at(const struct btf *btf, const struct btf_type *type, u32 offset);
int lbr_btf__size(const struct lbr_btf *btf, const char *structure);
bool lbr_btf__enumerator(const struct btf *btf, const char *name, u64 *value);
const char *lbr_signature__init(struct lbr_signature *sig, const struct btf *btf, u32 proto,
				int skip);
struct tep_event *lbr_tracepoint__format(const char *system, const char *event);
void lbr_signature__of_syscall(struct lbr_signature *sig, const struct lbr_btf *vmlinux,
			       const char *handler);
int lbr_signature__print(const struct lbr_signature *sig, const char *name, struct strbuf *out);
struct btf_dump *lbr_btf__dumper(const struct btf *btf, struct strbuf *out);

#endif /* __LBRSNAP_TYPES_H */
