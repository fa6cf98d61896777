// SPDX-License-Identifier: GPL-2.0
/* Which arguments --baseline takes to be the same object in two runs. */
#include "lbrsnap/util/explain/object.h"
#include "unit.h"
#include "util/debug.h"

static const struct {
	const char	*a, *b;
	bool		are_alike;
} pairs[] = {
	{ "name=\"/etc/a.conf\", mode=4", "name=\"/etc/a.conf\", mode=0", true },
	{ "name=\"/etc/a.conf\"", "name=\"/etc/b.conf\"", false },
	{ "name=\"/proc/7/status\"", "name=\"/proc/4711/status\"", true },
	{ "name=\"/run/lock.173\"", "name=\"/run/lock.40960\"", true },
	{ "name=\"/tmp/tmp.GJlGgo/x\"", "name=\"/tmp/tmp.b7b6gt/x\"", true },
	{ "name=\"/tmp/tmp.GJlGgo/x\"", "name=\"/tmp/tmp.GJlGgo/y\"", false },
	{ "name=\"/tmp/Config\"", "name=\"/tmp/Secret\"", false },
	{ "name=\"/var/c/3fa85f6457/log\"", "name=\"/var/c/b1946ac924/log\"", true },
	{ "name=\"/lib/libssl.so.1\"", "name=\"/lib/libssl.so.3\"", false },
	{ "name=\"a, b=1\", to=\"c\"", "name=\"a, b=2\", to=\"c\"", false },
	{ "name=\"a\\\", x=\", n=1", "name=\"a\\\", x=\", n=2", true },
	{ "fd=1, buf=\"one\"", "fd=2, buf=\"two\"", true },
	{ "to={ .family: PF_INET, port: 80, addr: 10.0.0.1 }",
	  "to={ .family: PF_INET, port: 80, addr: 10.0.0.2 }", true },
	{ "to={ .family: PF_INET, port: 80, addr: ::1 }",
	  "to={ .family: PF_INET, port: 443, addr: ::1 }", false },
	{ "to={ .family: PF_LOCAL, path: /a }", "to={ .family: PF_LOCAL, path: /b }", false },
};

static u64 hash_of(const char *args)
{
	const struct lbr_target target = {};
	const struct lbr_snapshot snap = { .target = &target, .args = args };
	struct lbr_key key = {};

	lbr_key__add_objects(&key, &snap);
	lbr_key__exit(&key);
	return key.hash;
}

void lbr_unit__object(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (!expect((hash_of(pairs[i].a) == hash_of(pairs[i].b)) == pairs[i].are_alike))
			pr_debug("%s against %s\n", pairs[i].a, pairs[i].b);
	}
}
