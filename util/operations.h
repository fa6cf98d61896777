/* SPDX-License-Identifier: GPL-2.0 */
/* What the common system calls do, in plain words, and which arguments they do it to. */
#ifndef __LBRSNAP_OPERATIONS_H
#define __LBRSNAP_OPERATIONS_H

#include <stdbool.h>
#include <linux/types.h>

/* What a call needs of its files. The recorder looks at them for the reason why it was refused. */
enum lbr_need {
	LBR_NEEDS_NO_FILE,
	LBR_NEEDS_LOOKUP,
	LBR_NEEDS_OPEN,		/* with the flags that follow the path */
	LBR_NEEDS_ACCESS,	/* with the mode that follows the path */
	LBR_NEEDS_READ,
	LBR_NEEDS_WRITE,
	LBR_NEEDS_SEARCH,
	LBR_NEEDS_EXEC,
	LBR_NEEDS_MAP,
	LBR_NEEDS_CREATE,
	LBR_NEEDS_DELETE,
	LBR_NEEDS_RENAME,
	LBR_NEEDS_LINK,
	LBR_NEEDS_OWNER,	/* to own it, as for chmod() */
	LBR_NEEDS_CHOWN,
	LBR_NEEDS_ROOM,		/* disk space, for a file that is open */
	LBR_NEEDS_LOCK,
	LBR_NEEDS_MOUNT,
	LBR_NEEDS_UNMOUNT,
	LBR_NEEDS_BIND,
	LBR_NEEDS_CONNECT,
	LBR_NEEDS_TASK,
};

/* Which arguments name a file, counted from 1; 0 for none. With both, @path is relative to @fd. */
struct lbr_operand_args {
	u8	fd, path;
};

struct lbr_operation {
	const char		*syscall;
	int			number;		/* on x86-64 */
	/*
	 * What follows "could not" in a summary. $1 to $6 are arguments, $F and $G are the two
	 * @files, and $S is a socket's peer. $D is the written data and a space, if it was stored.
	 */
	const char		*phrase;
	enum lbr_need		need;
	struct lbr_operand_args	files[2];
	bool			stops_at_link;	/* a final symlink is not followed */
};

/* It ends with an empty entry. */
extern const struct lbr_operation lbr_operations[];

const struct lbr_operation *lbr_operation__find(const char *syscall);

#endif /* __LBRSNAP_OPERATIONS_H */
