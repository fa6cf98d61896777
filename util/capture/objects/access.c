// SPDX-License-Identifier: GPL-2.0
/*
 * Repeat the kernel's permission check on what the BPF program copied. Where a list of groups, id
 * ranges or ACL entries was too long to copy, access counts as allowed, so that a denial is always
 * a real one.
 */
#include <sys/stat.h>
#include <unistd.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/posix_acl.h>
#include "access.h"

static bool is_in_group(const struct lbrsnap_caller *caller, u32 gid)
{
	for (u32 i = 0; i < caller->nr_groups; i++) {
		if (caller->groups[i] == gid)
			return true;
	}
	return caller->gid == gid;
}

static bool may_be_mapped(const struct lbrsnap_id_map *map, u32 id)
{
	if (map->nr_ranges > ARRAY_SIZE(map->ranges))
		return true;
	for (u32 i = 0; i < map->nr_ranges; i++) {
		if (id - map->ranges[i].outer < map->ranges[i].count)
			return true;
	}
	return false;
}

/*
 * As capable_wrt_inode_uidgid(): a capability applies only if the file's uid and gid are mapped in
 * the caller's user namespace.
 */
bool lbr_caller__may_override(const struct lbrsnap_caller *caller, const struct lbrsnap_node *node,
			      int capability)
{
	return caller->caps >> capability & 1 && may_be_mapped(&caller->maps[0], node->uid) &&
	       may_be_mapped(&caller->maps[1], node->gid);
}

static bool is_overridden(const struct lbrsnap_caller *caller, const struct lbrsnap_node *node,
			  int wanted)
{
	bool only_reads = !(wanted & (S_ISDIR(node->mode) ? W_OK : W_OK | X_OK));

	if (only_reads && lbr_caller__may_override(caller, node, CAP_DAC_READ_SEARCH))
		return true;
	/* Not even root runs a file that has no execute bit. */
	if (!S_ISDIR(node->mode) && wanted & X_OK && !(node->mode & 0111))
		return false;
	return lbr_caller__may_override(caller, node, CAP_DAC_OVERRIDE);
}

static bool applies(const struct lbrsnap_acl_entry *entry, const struct lbrsnap_caller *caller,
		    const struct lbrsnap_node *node)
{
	if (entry->tag == ACL_USER)
		return entry->id == caller->uid;
	if (entry->tag == ACL_GROUP || entry->tag == ACL_GROUP_OBJ)
		return is_in_group(caller, entry->tag == ACL_GROUP ? entry->id : node->gid);
	return false;
}

/* As posix_acl_permission(), for anyone but the owner. Users come before groups in an ACL. */
static struct lbr_denial by_acl(const struct lbrsnap_caller *caller,
				const struct lbrsnap_node *node, int wanted)
{
	const struct lbrsnap_acl_entry *found = NULL, *mask = NULL;

	for (const struct lbrsnap_acl_entry *at = node->acl; at < node->acl + node->nr_acl; at++) {
		bool is_settled = found && (found->tag == ACL_USER || !(wanted & ~found->perm));

		if (at->tag == ACL_MASK)
			mask = at;
		else if (!is_settled && applies(at, caller, node))
			found = at;
	}
	if (!found)
		return (struct lbr_denial){ .lacks = wanted & ~node->mode };
	if (wanted & ~found->perm || !mask)
		return (struct lbr_denial){ .lacks = wanted & ~found->perm, .entry = found };
	return (struct lbr_denial){ .lacks = wanted & ~mask->perm, .entry = found, .mask = mask };
}

/* Which of the rights @wanted (R_OK, W_OK, X_OK) the caller lacks on @node, and why. */
struct lbr_denial lbr_caller__access(const struct lbrsnap_caller *caller,
				     const struct lbrsnap_node *node, int wanted)
{
	if (!node->mode || is_overridden(caller, node, wanted))
		return (struct lbr_denial){};
	if (caller->uid == node->uid)
		return (struct lbr_denial){ .lacks = wanted & ~(node->mode >> 6) };
	if (caller->nr_groups > LBRSNAP_GROUPS || node->nr_acl > LBRSNAP_ACL_ENTRIES)
		return (struct lbr_denial){};
	if (node->nr_acl && node->mode & 0070)
		return by_acl(caller, node, wanted);
	if (is_in_group(caller, node->gid))
		return (struct lbr_denial){ .lacks = wanted & ~(node->mode >> 3) };
	return (struct lbr_denial){ .lacks = wanted & ~node->mode };
}
