// SPDX-License-Identifier: GPL-2.0
/* The copy of the kernel's permission check: modes, capabilities and ACLs. */
#include <sys/stat.h>
#include <unistd.h>
#include <linux/capability.h>
#include <linux/posix_acl.h>
#include "lbrsnap/util/capture/objects/access.h"
#include "unit.h"

static int lacks(const struct lbrsnap_caller *caller, const struct lbrsnap_node *node, int wanted)
{
	return lbr_caller__access(caller, node, wanted).lacks;
}

static void test_modes(void)
{
	const struct lbrsnap_node file = { .uid = 1, .gid = 2, .mode = S_IFREG | 0064 };
	struct lbrsnap_caller caller = { .uid = 1, .gid = 2 };

	/* Only the first class that fits counts, although a later one would allow it. */
	expect(lacks(&caller, &file, R_OK) == R_OK);
	caller = (struct lbrsnap_caller){ .uid = 3, .gid = 3, .nr_groups = 1, .groups = { 2 } };
	expect(!lacks(&caller, &file, R_OK | W_OK));
	caller.nr_groups = 0;
	expect(lacks(&caller, &file, R_OK | W_OK) == W_OK);
	caller.nr_groups = LBRSNAP_GROUPS + 1;
	expect(!lacks(&caller, &file, W_OK));
}

static void test_capabilities(void)
{
	const struct lbrsnap_id_map few = { 1, { { 0, 100000, 65536 } } };
	struct lbrsnap_node file = { .uid = 100001, .gid = 100001, .mode = S_IFREG | 0600 };
	struct lbrsnap_caller root = {
		.uid = 100000, .caps = 1 << CAP_DAC_OVERRIDE, .maps = { few, few },
	};

	expect(!lacks(&root, &file, W_OK));
	expect(lacks(&root, &file, X_OK) == X_OK);
	file.gid = 0;
	expect(lacks(&root, &file, W_OK) == W_OK);
}

static void test_acls(void)
{
	const struct lbrsnap_node file = {
		.mode = S_IFREG | 0644, .nr_acl = 7,
		.acl = { { ACL_USER_OBJ, 6, 0 }, { ACL_USER, 0, 5 }, { ACL_USER, 6, 6 },
			 { ACL_GROUP_OBJ, 0, 0 }, { ACL_GROUP, 4, 7 }, { ACL_MASK, 4, 0 },
			 { ACL_OTHER, 4, 0 } },
	};
	struct lbrsnap_caller caller = { .uid = 5, .gid = 7 };
	struct lbr_denial denial = lbr_caller__access(&caller, &file, R_OK);

	expect(denial.lacks == R_OK && denial.entry == &file.acl[1] && !denial.mask);
	caller.uid = 6;
	denial = lbr_caller__access(&caller, &file, W_OK);
	expect(denial.lacks == W_OK && denial.mask == &file.acl[5]);
	/* One group that allows it is enough, and one that does not hides the entry for others. */
	caller = (struct lbrsnap_caller){ .uid = 9, .gid = 0, .nr_groups = 1, .groups = { 7 } };
	expect(!lacks(&caller, &file, R_OK));
	caller.nr_groups = 0;
	expect(lacks(&caller, &file, R_OK) == R_OK);
	caller.gid = 9;
	expect(!lacks(&caller, &file, R_OK));
}

void lbr_unit__access(void)
{
	test_modes();
	test_capabilities();
	test_acls();
}
