/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors that the command inherits, and whether a second run would read the same. */
#ifndef __LBRSNAP_INPUTS_H
#define __LBRSNAP_INPUTS_H

#include <stdbool.h>
#include <sys/stat.h>
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/problem.h"

struct lbr_input_fd {
	int		fd;
	bool		is_read;	/* the command may read from it */
	struct stat	st;
	off_t		offset;		/* or -1 for a stream, which cannot go back */
	int		watch;		/* of a stream, in inotify; or -1 */
	int		nr_waiting;	/* bytes in a stream */
};

struct lbr_inputs {
	LBR_ARRAY(struct lbr_input_fd) all;
	int		inotify;	/* or 0 */
};

int lbr_inputs__init(struct lbr_inputs *inputs, bool reruns);
void lbr_inputs__exit(struct lbr_inputs *inputs);
void lbr_inputs__hand_over(const struct lbr_inputs *inputs);
int lbr_inputs__check(struct lbr_inputs *inputs, struct lbr_problem *problem);
void lbr_inputs__rewind(const struct lbr_inputs *inputs);

#endif /* __LBRSNAP_INPUTS_H */
