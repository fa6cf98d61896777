// SPDX-License-Identifier: GPL-2.0
/* A livepatch that makes every getrusage() fail, with an error that the original has too. */
#include <linux/livepatch.h>
#include <linux/module.h>

static long refuse(const struct pt_regs *regs)
{
	return -EINVAL;
}

static struct klp_func funcs[] = {
	{ .old_name = "__x64_sys_getrusage", .new_func = refuse },
	{ }
};

static struct klp_object objects[] = {
	{ .funcs = funcs },
	{ }
};

static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int refuse_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(refuse_init);

MODULE_DESCRIPTION("Makes getrusage() fail, for the tests of perf lbrsnap");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
