/* SPDX-License-Identifier: GPL-2.0 */
/* perf's annotation of a function, made from the text that a recording saved. */
#ifndef __LBRSNAP_ANNOTATION_H
#define __LBRSNAP_ANNOTATION_H

#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/symtab.h"
#include "format.h"

/* Four hex digits hold any offset within a function whose code is saved. */
#define LBR_OFFSET_WIDTH	4

struct lbr_annotation {
	struct lbr_input	*input;
	const struct lbr_cfg	*cfg;
	struct lbr_symtab	symtab;
	struct map_symbol	ms;		/* the function, or its .cold part */
	struct annotation	*notes;		/* of that symbol */
	const struct lbr_inline	*line;		/* the source line that was added last */
	struct lbr_out		text;		/* of the line that is being added */
};

void lbr_annotation__configure(void);

int lbr_annotation__init(struct lbr_annotation *a, struct lbr_input *input,
			 const struct lbr_cfg *cfg, const struct lbr_func *part);
int lbr_annotation__add(struct lbr_annotation *a, u32 idx, u64 count);
int lbr_annotation__finish(struct lbr_annotation *a);
void lbr_annotation__exit(struct lbr_annotation *a);

#endif /* __LBRSNAP_ANNOTATION_H */
