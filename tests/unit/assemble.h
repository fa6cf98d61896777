/* SPDX-License-Identifier: GPL-2.0 */
/* Small functions in assembly, as kernel text. They are data, and never run. */
#ifndef __LBRSNAP_ASSEMBLE_H
#define __LBRSNAP_ASSEMBLE_H

#include <stdlib.h>
#include "lbrsnap/util/code/cfg.h"

/* A label is seen from C once it is declared; its address there is its address in the text. */
#define LABEL(name)	extern const u8 name[] __attribute__((visibility("hidden")))
#define AT(label)	((u64)(uintptr_t)(label))

#define FUNCTION(name, code)							\
	LABEL(name);								\
	LABEL(name##_end);							\
	asm(".pushsection .rodata.lbrsnap, \"a\"; .balign 32\n"			\
	    #name ": " code "\n" #name "_end: .popsection")

/* Put the function at @label into @text under @name, with its bytes or without. */
#define add_code(text, label, name)	add_function(text, name, AT(label), AT(label##_end), true)
#define add_name(text, label, name)	add_function(text, name, AT(label), AT(label##_end), false)

static inline struct lbr_func *add_function(struct lbr_text *text, const char *name, u64 start,
					    u64 end, bool bytes)
{
	struct lbr_func *func = lbr_func__new(start, end - start, name, NULL);

	if (!func || (bytes && lbr_func__set_bytes(func, (const void *)(uintptr_t)start)) ||
	    lbr_text__add(text, func))
		abort();
	return func;
}

#endif /* __LBRSNAP_ASSEMBLE_H */
