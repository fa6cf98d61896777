/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of 'perf test -w lbrsnap'. Each ends the process if it fails. */
#ifndef __LBRSNAP_WORKLOAD_H
#define __LBRSNAP_WORKLOAD_H

long lbr_workload__argument(char *word);

int lbr_workload__load_checker(void);
void lbr_workload__attach_bystander(const char *func);
void lbr_workload__attach_refuser(const char *func);
int lbr_workload__load_snapshot(int map);

int lbr_workload__known_branches(int argc, const char **argv);

#endif /* __LBRSNAP_WORKLOAD_H */
