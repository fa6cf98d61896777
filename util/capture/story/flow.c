// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <string.h>
#include "flow.h"

/* Is the other end on this machine, and in the same namespace? */
bool lbr_flow__is_local(const struct lbrsnap_flow *flow)
{
	return (flow->family == AF_INET && flow->remote[0] == IN_LOOPBACKNET) ||
	       !memcmp(flow->local, flow->remote, sizeof(flow->local));
}

static void add_end(const struct lbrsnap_flow *flow, const u8 *addr, u16 port,
		    struct lbr_facts *facts)
{
	char text[INET6_ADDRSTRLEN] = "?";

	inet_ntop(flow->family, addr, text, sizeof(text));
	lbr_facts__add(facts, flow->family == AF_INET ? "%s:%u" : "[%s]:%u", text, ntohs(port));
}

/* Append such as "TCP 192.0.2.1:4000 > 192.0.2.2:80", or with no peer "UDP 0.0.0.0:53". */
void lbr_flow__add_ends(const struct lbrsnap_flow *flow, struct lbr_facts *facts)
{
	if (flow->protocol == IPPROTO_TCP || flow->protocol == IPPROTO_UDP)
		lbr_facts__add(facts, flow->protocol == IPPROTO_TCP ? "TCP " : "UDP ");
	else
		lbr_facts__add(facts, "IP protocol %u ", flow->protocol);
	add_end(flow, flow->local, flow->local_port, facts);
	if (!flow->remote_port)
		return;
	lbr_facts__add(facts, " > ");
	add_end(flow, flow->remote, flow->remote_port, facts);
}

/* Add the connection that a failure is about, and the local peer that reset it, if any. */
void lbr_flow__describe(const struct lbrsnap_flow *flow, struct lbr_facts *facts)
{
	if (!flow->remote_port)
		return;
	lbr_facts__add(facts, "connection: ");
	lbr_flow__add_ends(flow, facts);
	lbr_facts__add(facts, "\n");
	if (!flow->closer.pid)
		return;
	lbr_facts__add(facts, "The peer, ");
	lbr_facts__add_process(facts, &flow->closer);
	if (flow->unread)
		lbr_facts__add(facts, ", closed its end with %u bytes unread, which resets a connection. It must read all that is sent before it closes, or be sent less.\n",
			       flow->unread);
	else
		lbr_facts__add(facts, ", reset the connection.\n");
}
