// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/genetlink.h>
#include <linux/kernel.h>
#include "genl.h"

struct query {
	struct nlmsghdr		header;
	struct genlmsghdr	generic;
	struct nlattr		attribute;
	u16			family, padding;
};

/* The controller's answer begins with the family's name. */
struct answer {
	struct nlmsghdr		header;
	struct genlmsghdr	generic;
	struct nlattr		attribute;
	char			name[GENL_NAMSIZ];
};

/* Such as "ethtool command 5", or with the family's number if the kernel will not say. */
void lbr_genl__name(u16 family, u8 command, char *buf, size_t size)
{
	const struct query query = {
		.header = { sizeof(query), GENL_ID_CTRL, NLM_F_REQUEST },
		.generic = { CTRL_CMD_GETFAMILY, 1 },
		.attribute = { NLA_HDRLEN + sizeof(family), CTRL_ATTR_FAMILY_ID },
		.family = family,
	};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	struct answer answer = {};

	if (fd >= 0 && send(fd, &query, sizeof(query), 0) > 0 &&
	    recv(fd, &answer, sizeof(answer), MSG_DONTWAIT) == sizeof(answer) &&
	    answer.header.nlmsg_type == GENL_ID_CTRL &&
	    answer.attribute.nla_type == CTRL_ATTR_FAMILY_NAME)
		scnprintf(buf, size, "%.*s command %u", GENL_NAMSIZ, answer.name, command);
	else
		scnprintf(buf, size, "generic family %u command %u", family, command);
	if (fd >= 0)
		close(fd);
}
