// SPDX-License-Identifier: GPL-2.0
/*
 * Name the request that failed on a channel, such as RTM_NEWLINK or IORING_OP_READ. The names come
 * from the enums in the running kernel's BTF, so they are never out of date.
 */
#include <linux/kernel.h>
#include <linux/netlink.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/host/genl.h"
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/errnos.h"
#include "points.h"

#define COMPAT_BIT		(1U << 30)
#define NFNL_SUBSYS_NFTABLES	10
#define NAME_LEN		96

/*
 * The first enumerator with @prefix and @value, or NULL. The first, because aliases and limits
 * follow the real name; the exception is one such as RTM_BASE, which is skipped.
 */
static const char *enumerator(const struct lbr_btf *btf, const char *prefix, u32 value)
{
	for (u32 id = 1; btf && id < btf__type_cnt(btf->btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf->btf, id);

		for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
			const char *name;

			if ((u32)btf_enum(type)[i].val != value)
				continue;
			name = btf__name_by_offset(btf->btf, btf_enum(type)[i].name_off);
			if (strstarts(name, prefix) && strcmp(name + strlen(prefix), "BASE"))
				return name;
		}
	}
	return NULL;
}

/* Search the BTF of @module, or that of vmlinux in case the module is built in. */
static const char *module_enumerator(struct lbr_points *points, const char *module,
				     const char *prefix, u32 value)
{
	struct lbr_btf *btf = lbr_btfs__get(&points->btfs, module);

	return enumerator(btf ?: lbr_btfs__get(&points->btfs, NULL), prefix, value);
}

/* @request is protocol << 24 | generic netlink command << 16 | nlmsg_type. */
static void name_netlink(struct lbr_points *points, u32 request, char *name)
{
	u32 protocol = request >> 24, command = request >> 16 & 0xff, type = request & 0xffff;
	struct lbr_btf *kernel = lbr_btfs__get(&points->btfs, NULL);
	const char *known = NULL;

	if (protocol == NETLINK_ROUTE)
		known = enumerator(kernel, "RTM_", type);
	else if (protocol == NETLINK_XFRM)
		known = module_enumerator(points, "xfrm_user", "XFRM_MSG_", type);
	else if (protocol == NETLINK_NETFILTER && type >> 8 == NFNL_SUBSYS_NFTABLES)
		known = module_enumerator(points, "nf_tables", "NFT_MSG_", type & 0xff);

	if (known)
		scnprintf(name, NAME_LEN, "%s", known);
	else if (protocol == NETLINK_GENERIC)
		lbr_genl__name(type, command, name, NAME_LEN);
	else if (protocol == NETLINK_NETFILTER)
		scnprintf(name, NAME_LEN, "netfilter subsystem %u message %u",
			  type >> 8, type & 0xff);
	else
		scnprintf(name, NAME_LEN, "protocol %u message %u", protocol, type);
}

static void name_or_number(const char *known, const char *prefix, const char *noun, u32 number,
			   char *name)
{
	if (known)
		scnprintf(name, NAME_LEN, "%s", known + strlen(prefix));
	else
		scnprintf(name, NAME_LEN, "%s %u", noun, number);
}

/* NULL if this kernel has no system call of that number. */
const char *lbr_points__name_syscall(struct lbr_points *points, bool compat, u32 nr)
{
	const struct lbr_ksym *sym =
		lbr_dispatchers__handler(&points->dispatchers, compat, nr, NULL);
	const char *handler = sym ? lbr_ksym__name(sym) : "";
	const char *name = lbr_syscall__of_any(handler);

	return name && strcmp(name, "ni_syscall") ? name : NULL;
}

/* A stand-in for @channel that is named for @request. NULL without memory. */
struct lbr_point *lbr_points__of_request(struct lbr_points *points, const struct lbr_point *channel,
					 u32 request)
{
	const struct lbr_btf *kernel = lbr_btfs__get(&points->btfs, NULL);
	struct lbr_point *point =
		lbr_points__stand_in(points, channel, channel->target.name, channel->target.addr);
	const char *syscall;
	char name[NAME_LEN];

	if (!point)
		return NULL;
	switch (channel->constants.job) {
	case LBRSNAP_JOB_NETLINK:
		name_netlink(points, request, name);
		break;
	case LBRSNAP_JOB_URING:
		name_or_number(enumerator(kernel, "IORING_OP_", request), "", "opcode", request,
			       name);
		break;
	case LBRSNAP_JOB_SOCKET:
		name_or_number(enumerator(kernel, "IPPROTO_", request), "IPPROTO_", "protocol",
			       request, name);
		break;
	case LBRSNAP_JOB_SECCOMP:
		syscall = lbr_points__name_syscall(points, request & COMPAT_BIT,
						   request & ~COMPAT_BIT);
		point->target.syscall = syscall ? strdup(syscall) : NULL;
		name_or_number(syscall, "", "system call", request & ~COMPAT_BIT, name);
		break;
	case LBRSNAP_JOB_SIGNAL:
		lbr_signal__name(request, name);
		break;
	default:
		name_or_number(enumerator(kernel, "SKB_DROP_REASON_", request), "SKB_DROP_REASON_",
			       "reason", request, name);
	}
	point->target.request = strdup(name);
	return point;
}
