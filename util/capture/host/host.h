/* SPDX-License-Identifier: GPL-2.0 */
/* Tests of what this machine lacks, with the messages that both 'check' and 'record' print. */
#ifndef __LBRSNAP_HOST_H
#define __LBRSNAP_HOST_H

#include <limits.h>
#include <stdbool.h>
#include "lbrsnap/util/problem.h"

/* These return 0, or a negative errno with @problem set. */
int lbr_host__check_privileges(struct lbr_problem *problem);
int lbr_host__check_lockdown(struct lbr_problem *problem);
int lbr_host__check_btf(struct lbr_problem *problem);
int lbr_host__check_kprobes(struct lbr_problem *problem);

/* These explain a failure, and always return a negative errno. */
int lbr_host__why_no_bpf(int err, struct lbr_problem *problem);
int lbr_host__why_no_fentry(int err, struct lbr_problem *problem);
int lbr_host__why_no_perf(int err, struct lbr_problem *problem);
int lbr_host__why_no_event(int err, struct lbr_problem *problem);
int lbr_host__why_no_snapshot(struct lbr_problem *problem);

int lbr_host__lbr_depth(void);
bool lbr_host__is_amd(void);
bool lbr_host__is_emulated(void);
bool lbr_host__is_older_than(int major, int minor);
bool lbr_host__is_in_pid_namespace(void);
bool lbr_host__has_kprobes(void);
bool lbr_host__find_program(const char *program, char path[PATH_MAX]);

#endif /* __LBRSNAP_HOST_H */
