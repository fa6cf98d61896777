/* SPDX-License-Identifier: GPL-2.0 */
/* One failed call while it is being described, and the words for its objects. */
#ifndef __LBRSNAP_REFUSAL_H
#define __LBRSNAP_REFUSAL_H

#include "lbrsnap/util/capture/story/holders.h"
#include "lbrsnap/util/operations.h"

struct lbr_refusal {
	const struct lbr_operation	*op;
	int				error;		/* positive */
	const struct lbrsnap_raw_event	*raw;
	const struct lbrsnap_args	*args;
	const struct lbrsnap_flow	*flow;
	const struct lbrsnap_objects	*objects;
	struct lbr_holder_cache		*holders;
	struct lbr_facts		*facts;
};

#define lbr_refusal__say(r, ...) lbr_facts__add((r)->facts, __VA_ARGS__)

void lbr_refusal__say_node(const struct lbr_refusal *r, const struct lbrsnap_walk *walk,
			   const struct lbrsnap_node *node);
void lbr_refusal__say_mount(const struct lbr_refusal *r, const struct lbrsnap_mount *mount);
void lbr_refusal__conclude(const struct lbr_refusal *r, const char *remedy);

/* Did the walk come as far as the last name's folder, or to an open file? */
static inline bool lbr_walk__has_ended(const struct lbrsnap_walk *walk)
{
	return walk->mount.addr && (walk->folder.mode || walk->file.mode);
}

/* Each is in the file of its name. It adds the reason, or returns false if it finds none. */
bool lbr_refusal__by_permission(const struct lbr_refusal *r);
bool lbr_refusal__by_busy(const struct lbr_refusal *r);
bool lbr_refusal__by_space(const struct lbr_refusal *r);
bool lbr_refusal__by_exec(const struct lbr_refusal *r);

#endif /* __LBRSNAP_REFUSAL_H */
