/* SPDX-License-Identifier: GPL-2.0 */
/* A question to the user, on the terminal. */
#ifndef __LBRSNAP_PROMPT_H
#define __LBRSNAP_PROMPT_H

#include <stdbool.h>

bool lbr_prompt__is_possible(void);
bool lbr_prompt__confirm(const char *question);

#endif /* __LBRSNAP_PROMPT_H */
