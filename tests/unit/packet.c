// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <errno.h>
#include <net/ethernet.h>
#include "lbrsnap/util/capture/packet.h"
#include "unit.h"

#define IPV4(fragment, protocol) \
	"\x45\0\0\x28\0\1" fragment "\x40" protocol "\0\0\xc0\0\2\2\xc0\0\2\1"
#define IPV6(protocol) \
	"\x60\0\0\0\0\x08" protocol "\x01\x20\1\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\2" \
	"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"
#define PORTS	"\x0f\xa0\0\x35"
#define SYN_ACK	PORTS "\0\0\0\0\0\0\0\0\x50\x12\0\0\0\0\0\0"

#define PACKET(type, bytes, text) { type, bytes, sizeof(bytes) - 1, text }

static void test_descriptions(void)
{
	static const struct {
		u16		type;
		const char	*bytes;
		size_t		captured;
		const char	*text;
	} packets[] = {
		PACKET(ETHERTYPE_IP, IPV4("\0\0", "\x11") PORTS,
		       "UDP 192.0.2.2:4000 > 192.0.2.1:53, ttl 64, 99 bytes"),
		PACKET(0, IPV4("\x40\0", "\x06") SYN_ACK,
		       "TCP 192.0.2.2:4000 > 192.0.2.1:53 [S.], ttl 64, 99 bytes"),
		/* What follows the header of a later fragment is no header. */
		PACKET(ETHERTYPE_IP, IPV4("\0\x10", "\x11") PORTS,
		       "UDP 192.0.2.2 > 192.0.2.1, ttl 64, 99 bytes"),
		PACKET(ETHERTYPE_IP, IPV4("\0\0", "\x06") "\x0f\xa0",
		       "TCP 192.0.2.2 > 192.0.2.1, ttl 64, 99 bytes"),
		/* The header claims more options than were captured. */
		PACKET(ETHERTYPE_IP, "\x4f\0\0\0\0\0\0\0\x40\x06\0\0\xc0\0\2\2\xc0\0\2\1" SYN_ACK,
		       "TCP 192.0.2.2 > 192.0.2.1, ttl 64, 99 bytes"),
		PACKET(ETHERTYPE_IP, IPV4("\0\0", "\x01") "\x08",
		       "ICMP type 8 192.0.2.2 > 192.0.2.1, ttl 64, 99 bytes"),
		PACKET(ETHERTYPE_IP, IPV4("\0\0", "\xfd"),
		       "IP protocol 253 192.0.2.2 > 192.0.2.1, ttl 64, 99 bytes"),
		PACKET(ETHERTYPE_IPV6, IPV6("\x11") PORTS,
		       "UDP [2001:db8::2]:4000 > [::1]:53, ttl 1, 99 bytes"),
		PACKET(ETHERTYPE_IP, "\x45\0\0", "EtherType 0x0800, 99 bytes"),
		PACKET(ETHERTYPE_ARP, IPV4("\0\0", "\x11") PORTS, "EtherType 0x0806, 99 bytes"),
		PACKET(0, "", "no network header, 99 bytes"),
	};
	struct lbrsnap_packet packet;
	char line[128];

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++) {
		packet = (struct lbrsnap_packet){
			.protocol = htons(packets[i].type), .captured = packets[i].captured,
			.len = 99,
		};
		memcpy(packet.data, packets[i].bytes, packets[i].captured);
		lbr_packet__describe(&packet, line, sizeof(line));
		expect_text(line, packets[i].text);
	}

	memset(packet.device, 'x', sizeof(packet.device));
	packet.netns = 4026531840;
	lbr_packet__describe(&packet, line, sizeof(line));
	expect_part(line, "bytes, on xxxxxxxxxxxxxxxx, in netns 4026531840");
	lbr_packet__describe(&packet, line, sizeof("no network"));
	expect_text(line, "no network");
}

static void test_namespaces(void)
{
	static const char *const refused[] = { "", "1", "/", "/dev/null", "8589934592" };
	struct lbr_problem problem = {};
	u32 inode = 0;

	expect(!lbr_packet__find_netns("4026531840", &inode, &problem) && inode == 4026531840);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		expect(lbr_packet__find_netns(refused[i], &inode, &problem) == -ENOENT);
	expect_part(problem.text, "is not a network namespace");
}

void lbr_unit__packet(void)
{
	test_descriptions();
	test_namespaces();
}
