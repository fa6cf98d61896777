/* SPDX-License-Identifier: GPL-2.0 */
/* What the generated functions and the harness share. */
#ifndef __LBRSNAP_HARNESS_H
#define __LBRSNAP_HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#define FIELDS		64
#define __noinline	__attribute__((__noinline__))
#define unlikely(x)	__builtin_expect(!!(x), 0)

/* As the kernel's: a trap, after which the code goes on. */
#define WARN_ON(condition) ({			\
	int __failed = !!(condition);		\
						\
	if (unlikely(__failed))			\
		asm volatile("ud2");		\
	unlikely(__failed);			\
})

/* These are only in the text that tells the truth. */
#define OPERAND(number, holds)	((holds) && (held = (number)))
#define DECIDE(first, last)	decide(__LINE__ - (first), __LINE__ - (last))

struct op {
	int done, error;
};

struct input {
	int v[FIELDS];
};

typedef int subject_fn(const struct input *in);

extern subject_fn *const subjects[];
extern int sink, held;

void decide(int first, int last);

#endif /* __LBRSNAP_HARNESS_H */
