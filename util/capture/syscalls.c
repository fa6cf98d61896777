// SPDX-License-Identifier: GPL-2.0
/* The names of system calls, and tracing them all when there is no target. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "points.h"
#include "util/syscalltbl.h"

#define DISPATCHER	"x64_sys_call"
#define MAX_SYSCALLS	1024

static const struct {
	const char *syscall, *handler;
} renamed[] = {
	{ "stat", "newstat" }, { "fstat", "newfstat" }, { "lstat", "newlstat" },
	{ "uname", "newuname" }, { "umount2", "umount" }, { "sendfile", "sendfile64" },
};

/* The system call that the kernel function @func handles, or NULL. */
const char *lbr_syscall__of(const char *func)
{
	if (!strstarts(func, LBR_SYSCALL_PREFIX))
		return NULL;
	func += strlen(LBR_SYSCALL_PREFIX);
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (!strcmp(func, renamed[i].handler))
			return renamed[i].syscall;
	}
	return func;
}

/* What rt_sigreturn leaves in the register is the interrupted code's, such as another's EINTR. */
bool lbr_syscall__has_result(const char *syscall)
{
	return strcmp(syscall, "rt_sigreturn");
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

/* Through the one function that dispatches them all, where that can be done. */
int lbr_points__add_all_syscalls(struct lbr_points *points, struct lbr_problem *problem)
{
	const struct lbr_spec each = { .kind = LBR_SPEC_SYSCALL, .pattern = (char *)"*" };
	const struct lbr_ksym *sym = lbr_ksyms__by_name(points->ksyms, DISPATCHER);
	struct lbr_point *point;
	int err;

	if (!sym || points->opts->entry || points->excluded.all.nr)
		return lbr_points__add_funcs(points, &each, problem);
	err = lbr_points__add_func(points, sym, false);
	if (err)
		return err;
	point = points->all.at[0];
	if (point->unfit)
		return lbr_points__add_funcs(points, &each, problem);

	lbr_signature__of_syscall(&point->sig, NULL);
	point->constants.from_regs = true;
	point->constants.any_syscall = true;
	point->constants.nr_pointees = 0;
	points->syscalls = syscalltbl__new();
	return points->syscalls ? 0 : -ENOMEM;
}

/* A stand-in for the handler that @any, the dispatcher, ran. NULL if that is not known. */
struct lbr_point *lbr_points__of_syscall(struct lbr_points *points, const struct lbr_point *any,
					 int nr)
{
	const struct lbr_ksym *sym;
	struct lbr_point *point;
	const char *name;

	if (nr < 0 || nr >= MAX_SYSCALLS)
		return NULL;
	name = syscalltbl__name(points->syscalls, nr);
	sym = name ? lbr_syscall__handler(points->ksyms, name) : NULL;
	if (!sym)
		return NULL;
	point = lbr_points__new(points, lbr_ksyms__name(points->ksyms, sym), 0, false);
	if (!point)
		return NULL;
	point->target.addr = sym->addr;
	point->target.returns = any->target.returns;
	point->constants = any->constants;
	point->sig = any->sig;
	if (!lbr_syscall__has_result(name)) {
		point->target.returns = LBR_RETURNS_VOID;
		point->constants.has_retval = false;
	}
	if (points->opts->args)
		lbr_signature__of_syscall(&point->sig, point->target.name);
	return point;
}
