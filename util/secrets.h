/* SPDX-License-Identifier: GPL-2.0 */
/* The values of options such as password=, which a recording is not to hold. */
#ifndef __LBRSNAP_SECRETS_H
#define __LBRSNAP_SECRETS_H

#include <stdbool.h>
#include <stddef.h>
#include "util/strbuf.h"

/* What stands in a value's place. */
#define LBR_MASK "<masked>"

bool lbr_secret__is_name(const char *name, size_t len);
size_t lbr_secret__find(const char *text, size_t len, size_t *end);
int lbr_secret__mask(const char *text, size_t len, struct strbuf *out);
int lbr_secret__mask_word(const char *word, const char *before, struct strbuf *out);

#endif /* __LBRSNAP_SECRETS_H */
