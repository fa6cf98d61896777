/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel functions that the analysis knows by name. Most only carry out what a caller has decided,
 * such as freeing a packet or sending a signal, so the check is looked for in their callers.
 */
#ifndef __LBRSNAP_KNOWN_FUNCS_H
#define __LBRSNAP_KNOWN_FUNCS_H

#include <stdbool.h>
#include <linux/types.h>

bool lbr_name__frees_packet(const char *name, u8 *reason_reg);
bool lbr_name__is_oom_killer(const char *name);
bool lbr_name__grants_memory(const char *name);
bool lbr_name__finds_mapping(const char *name);
bool lbr_name__forbids_access(const char *name);
bool lbr_name__sends_signal(const char *name);
bool lbr_name__is_warn_entry(const char *name);
bool lbr_name__logs(const char *name);
bool lbr_name__is_entry_code(const char *name);
bool lbr_name__is_syscall_body(const char *name);
bool lbr_name__is_return_hook(const char *name);

#endif /* __LBRSNAP_KNOWN_FUNCS_H */
