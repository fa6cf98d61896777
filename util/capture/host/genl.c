// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/genetlink.h>
#include <linux/kernel.h>
#include "genl.h"

struct family_request {
	struct nlmsghdr		header;
	struct genlmsghdr	generic;
	struct nlattr		attribute;
	u16			family, padding;
};

/* The start of the reply to CTRL_CMD_GETFAMILY, whose first attribute is the family's name. */
struct family_reply {
	struct nlmsghdr		header;
	struct genlmsghdr	generic;
	struct nlattr		attribute;
	char			name[GENL_NAMSIZ];
};

/* Write such as "ethtool command 5", or "generic family 21 command 5" if the lookup fails. */
void lbr_genl__name(u16 family, u8 command, char *buf, size_t size)
{
	const struct family_request request = {
		.header = { sizeof(request), GENL_ID_CTRL, NLM_F_REQUEST },
		.generic = { CTRL_CMD_GETFAMILY, 1 },
		.attribute = { NLA_HDRLEN + sizeof(family), CTRL_ATTR_FAMILY_ID },
		.family = family,
	};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	struct family_reply reply = {};

	if (fd >= 0 && send(fd, &request, sizeof(request), 0) > 0 &&
	    recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) == sizeof(reply) &&
	    reply.header.nlmsg_type == GENL_ID_CTRL &&
	    reply.attribute.nla_type == CTRL_ATTR_FAMILY_NAME)
		scnprintf(buf, size, "%.*s command %u", GENL_NAMSIZ, reply.name, command);
	else
		scnprintf(buf, size, "generic family %u command %u", family, command);
	if (fd >= 0)
		close(fd);
}
