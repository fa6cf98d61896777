/* SPDX-License-Identifier: GPL-2.0 */
/* From the addresses of one recording to source lines and their text. */
#ifndef __LBRSNAP_LINES_H
#define __LBRSNAP_LINES_H

#include "../recording/recording.h"
#include "library.h"

/* An address's inline chain, outermost first. Empty if nothing is known. */
struct lbr_chain {
	int			nr;
	struct lbr_debuginfo	*debuginfo;
	char			*own;		/* a BPF program's file name and text */
	const char		*text;		/* of a BPF program's line */
	struct lbr_inline	at[];
};

struct lbr_lines {
	struct lbr_library	*library;
	const struct lbr_recording *recording;
	struct lbr_image	*kernel;
	struct hashmap		chains;
};

int lbr_lines__init(struct lbr_lines *lines, struct lbr_library *library,
		    const struct lbr_recording *rec);
void lbr_lines__exit(struct lbr_lines *lines);
const struct lbr_chain *lbr_lines__at(struct lbr_lines *lines, const struct lbr_func *func,
				      u64 addr);
const struct lbr_source_file *lbr_lines__source(struct lbr_lines *lines,
						const struct lbr_inline *at);

#endif /* __LBRSNAP_LINES_H */
