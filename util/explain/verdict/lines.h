/* SPDX-License-Identifier: GPL-2.0 */
/* From the addresses of one recording to source lines and their text. */
#ifndef __LBRSNAP_LINES_H
#define __LBRSNAP_LINES_H

#include "lbrsnap/util/debuginfo/images.h"
#include "lbrsnap/util/debuginfo/expression.h"
#include "excerpt.h"

/* The inline frames at one address, outermost first. There are none if nothing is known. */
struct lbr_inlines {
	int			nr;
	struct lbr_debuginfo	*debuginfo;
	struct lbr_line_rows		rows;		/* that begin at the address */
	char			*own;		/* a BPF program's file name and text */
	const char		*text;		/* of a BPF program's line */
	const struct lbr_func	*func;		/* with @addr, the key in the cache */
	u64			addr;
	u64			pc;		/* @addr as DWARF has it */
	struct lbr_inline	at[];
};

struct lbr_lines {
	struct lbr_images	*images;
	const struct lbr_recording *recording;
	struct lbr_image	*kernel;
	struct hashmap		chains;		/* by function and address */
	struct lbr_debuginfo	*last_debuginfo;
	Dwarf_Die		last_function;
	struct lbr_excerpts	excerpts;
};

int lbr_lines__init(struct lbr_lines *lines, struct lbr_images *images,
		    const struct lbr_recording *rec);
void lbr_lines__exit(struct lbr_lines *lines);
const struct lbr_inlines *lbr_lines__at(struct lbr_lines *lines, const struct lbr_func *func,
					u64 addr);
bool lbr_lines__has_own_files(const struct lbr_lines *lines);
bool lbr_lines__has_c_source(struct lbr_lines *lines, const struct lbr_inlines *chain);
const struct lbr_source_file *lbr_lines__source(struct lbr_lines *lines,
						const struct lbr_inline *at);
const struct lbr_stmt *lbr_lines__stmt(struct lbr_lines *lines, const struct lbr_inline *at);

#endif /* __LBRSNAP_LINES_H */
