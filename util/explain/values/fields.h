/* SPDX-License-Identifier: GPL-2.0 */
/* Describes a comparison without DWARF, by the names that BTF has for its operands. */
#ifndef __LBRSNAP_FIELDS_H
#define __LBRSNAP_FIELDS_H

#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/arch/x86/known_bytes.h"
#include "values.h"

/* A parameter, or a member that is reached through one, such as "attr->key_size". */
struct lbr_field {
	char	name[LBR_MAX_NAME];	/* empty if there is none */
	const char *owner, *member;	/* the innermost named struct, and its member */
	u32	type;
	u8	size;
	u8	skipped;		/* bytes of it that lie before what was read */
	bool	is_whole;		/* all of it was read, and the name is sure */
	bool	is_signed, is_pointer;
	bool	has_aliases;		/* other members of a union have the same offset */
};

struct lbr_comparison {
	const struct lbr_case	*c;
	const struct lbr_snapshot *snap;
	const struct lbr_site	*site;
	u32			compare;
	const struct lbr_op	*masking;	/* of the destination, just before; or NULL */
	const char		*hint;		/* the source of the check, or "" */
	const struct lbr_world	*world;
	struct lbr_word		words[2];	/* by the code alone: destination and source */
	struct lbr_field	fields[2];	/* these are filled in */
};

bool lbr_comparison__describe(struct lbr_comparison *comparison, char text[LBR_MAX_TEXT]);

#endif /* __LBRSNAP_FIELDS_H */
