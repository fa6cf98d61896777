/* SPDX-License-Identifier: GPL-2.0 */
/* A tracefs instance of our own, in which the function tracer runs. */
#ifndef __LBRSNAP_INSTANCE_H
#define __LBRSNAP_INSTANCE_H

#include <stdbool.h>
#include <linux/types.h>
#include "lbrsnap/util/problem.h"

struct lbr_instance {
	char	*path;		/* NULL while there is none */
	int	dir;
	/* set_ftrace_filter and free_buffer. Closing them ends the cost; see instance.c. */
	int	filter, buffer;
};

void lbr_instance__sweep(void);
int lbr_instance__open(struct lbr_instance *instance, size_t buffer_size,
		       struct lbr_problem *problem);
int lbr_instance__open_file(const struct lbr_instance *instance, const char *name, int flags);
int lbr_instance__write(const struct lbr_instance *instance, const char *name, const char *text);
void lbr_instance__close(struct lbr_instance *instance);

#endif /* __LBRSNAP_INSTANCE_H */
