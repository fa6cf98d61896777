/* SPDX-License-Identifier: GPL-2.0 */
/* Facts are sentences that the recorder stores with a snapshot, such as who holds a lock. */
#ifndef __LBRSNAP_FACTS_H
#define __LBRSNAP_FACTS_H

#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/saved.h"

struct lbr_facts {
	struct strbuf	text;		/* a sentence a line */
	struct strbuf	reason;		/* why the call was refused, as a clause; or empty */
	struct lbr_ties	ties;		/* numbers that relate the snapshot to others */
	bool		hides_paths;	/* --no-args was given */
	int		err;		/* the first error */
};

void lbr_facts__reset(struct lbr_facts *facts);
__printf(2, 3) void lbr_facts__add(struct lbr_facts *facts, const char *fmt, ...);
void lbr_facts__add_name(struct lbr_facts *facts, const char *name, size_t size);
void lbr_facts__add_size(struct lbr_facts *facts, u64 bytes);
void lbr_facts__add_process(struct lbr_facts *facts, const struct lbrsnap_process *process);
void lbr_facts__add_path(struct lbr_facts *facts, const struct lbrsnap_path *path);
void lbr_facts__add_file(struct lbr_facts *facts, const struct lbrsnap_path *path);
void lbr_facts__end_reason(struct lbr_facts *facts);
int lbr_facts__save(const struct lbr_facts *facts, struct strbuf *saved);

#endif /* __LBRSNAP_FACTS_H */
