/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, as perf's TUI sets it up. */
#ifndef __LBRSNAP_TERMINAL_H
#define __LBRSNAP_TERMINAL_H

#include <stdbool.h>

bool lbr_terminal__open(const char *command, bool forced);
void lbr_terminal__take_interrupt(void);
void lbr_terminal__close(void);

#endif /* __LBRSNAP_TERMINAL_H */
