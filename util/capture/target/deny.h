/* SPDX-License-Identifier: GPL-2.0 */
/* Functions and tracepoints that are unsafe or too costly to trace, by name. */
#ifndef __LBRSNAP_DENY_H
#define __LBRSNAP_DENY_H

#include <stdbool.h>

#define LBR_WHY_DENIED "tracing itself depends on it, or tracing it can hang the machine"

bool lbr_is_denied(const char *name);
bool lbr_is_denied_tracepoint(const char *name);
bool lbr_is_allocator(const char *name);
bool lbr_is_hidden_from_samples(const char *name);
bool lbr_is_too_hot_to_probe(const char *name);

#endif /* __LBRSNAP_DENY_H */
