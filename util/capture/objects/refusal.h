/* SPDX-License-Identifier: GPL-2.0 */
/* A refusal is one failed system call with its objects, while it is being explained. */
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

/*
 * The text said so far becomes the reason, a clause of the summary's first sentence. @remedy, and
 * whatever is said later, are sentences of their own, each ending in a newline:
 *
 *	lbr_refusal__say(r, "the mount is read-only");
 *	lbr_refusal__conclude(r, "Mount it read-write.");
 *
 * gives "touch could not create f: the mount is read-only (EROFS). Mount it read-write."
 */
void lbr_refusal__conclude(const struct lbr_refusal *r, const char *remedy);

/* Did the BPF program's path walk reach the last name's folder, or an open file? */
static inline bool lbr_walk__has_ended(const struct lbrsnap_walk *walk)
{
	return walk->mount.addr && (walk->folder.mode || walk->file.mode);
}

/*
 * Each is in the file of its name, and returns true if it has found the reason. One that returns
 * false may still have added a fact, such as who has the file open.
 */
bool lbr_refusal__by_permission(const struct lbr_refusal *r);
bool lbr_refusal__by_busy(const struct lbr_refusal *r);
bool lbr_refusal__by_space(const struct lbr_refusal *r);
bool lbr_refusal__by_exec(const struct lbr_refusal *r);

#endif /* __LBRSNAP_REFUSAL_H */
