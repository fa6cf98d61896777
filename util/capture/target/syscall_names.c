// SPDX-License-Identifier: GPL-2.0
/* From a system call to the kernel function that handles it, and back. */
#include <linux/kernel.h>
#include <linux/string.h>
#include "points.h"

static const char *const compat_prefixes[] = { LBR_COMPAT_PREFIXES };

static const struct {
	const char *syscall, *handler;
} renamed[] = {
	{ "stat", "newstat" }, { "fstat", "newfstat" }, { "lstat", "newlstat" },
	{ "uname", "newuname" }, { "umount2", "umount" }, { "sendfile", "sendfile64" },
};

static const char *public_name(const char *handler)
{
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (!strcmp(handler, renamed[i].handler))
			return renamed[i].syscall;
	}
	return handler;
}

/* The 64-bit system call that the kernel function @func handles, or NULL. */
const char *lbr_syscall__of(const char *func)
{
	if (!strstarts(func, LBR_SYSCALL_PREFIX))
		return NULL;
	return public_name(func + strlen(LBR_SYSCALL_PREFIX));
}

/* The 32-bit system call that the kernel function @func handles, or NULL. */
const char *lbr_syscall__of_compat(const char *func)
{
	for (size_t i = 0; i < ARRAY_SIZE(compat_prefixes); i++) {
		if (!strstarts(func, compat_prefixes[i]))
			continue;
		func += strlen(compat_prefixes[i]);
		if (strstarts(func, LBR_COMPAT_WRAPPER))
			func += strlen(LBR_COMPAT_WRAPPER);
		return public_name(func);
	}
	return NULL;
}

const char *lbr_syscall__of_any(const char *func)
{
	return lbr_syscall__of(func) ?: lbr_syscall__of_compat(func);
}

/* sigreturn restores the interrupted code's registers, so its "result" may be an old -EINTR. */
bool lbr_syscall__has_result(const char *syscall)
{
	return strcmp(syscall, "rt_sigreturn") && strcmp(syscall, "sigreturn");
}

/* NULL if the kernel has no such system call. */
const struct lbr_ksym *lbr_syscall__handler(const struct lbr_ksyms *ksyms, const char *syscall)
{
	char handler[128];

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (!strcmp(syscall, renamed[i].syscall))
			syscall = renamed[i].handler;
	}
	scnprintf(handler, sizeof(handler), LBR_SYSCALL_PREFIX "%s", syscall);
	return lbr_ksyms__by_name(ksyms, handler);
}

/* The 32-bit handler of the system call whose 64-bit handler is @handler, or NULL. */
const struct lbr_ksym *lbr_syscall__compat_twin(const struct lbr_ksyms *ksyms, const char *handler)
{
	const struct lbr_ksym *sym = NULL;
	char name[128];

	for (size_t i = 0; !sym && i < ARRAY_SIZE(compat_prefixes); i++) {
		scnprintf(name, sizeof(name), "%s%s", compat_prefixes[i],
			  handler + strlen(LBR_SYSCALL_PREFIX));
		sym = lbr_ksyms__by_name(ksyms, name);
	}
	/* Without arguments, it is only an alias (size 0) of the 64-bit handler. */
	return sym && sym->size ? sym : NULL;
}
