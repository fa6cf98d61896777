// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/stat.h>
#ifdef LBRSNAP_HAVE_PCAP
#include <pcap/pcap.h>
#endif
#include <linux/kernel.h>
#include "lbrsnap/util/items.h"
#include "packet.h"

/* The kernel numbers namespaces from here up. */
#define MIN_NAMESPACE_INODE 0xefffff00

/*
 * The value of vmemmap_base or page_offset_base. A kernel has those variables only if it chooses
 * the addresses at boot, and else uses @fixed. Returns 0 if kallsyms shows no data symbols at all,
 * so that we cannot tell which.
 */
static u64 read_base(struct lbr_points *points, const char *variable, u64 fixed)
{
	u64 addr = lbr_ksyms__landmark(points->ksyms, variable, 0), base = 0;

	if (!addr)
		return lbr_ksyms__landmark(points->ksyms, "init_net", 0) ? fixed : 0;
	lbr_kmem__read(points->kmem, addr, &base, sizeof(base));
	return base;
}

void lbr_packet__locate_pages(struct lbrsnap_page_map *map, struct lbr_points *points)
{
	const struct btf *btf = lbr_btfs__get(&points->btfs, NULL)->btf;
	int fragments_at = lbr_btf__offset(btf, "skb_shared_info", "frags");

	*map = (struct lbrsnap_page_map){
		.pages = read_base(points, "vmemmap_base", LBR_VMEMMAP_BASE),
		.fragments_at = fragments_at,
	};
	if (map->pages && fragments_at >= 0)
		map->memory = read_base(points, "page_offset_base", LBR_PAGE_OFFSET_BASE);
}

/* A name of 'ip netns', a path such as /proc/1/ns/net, or the number that lsns shows. */
int lbr_packet__find_netns(const char *name, u32 *inode, struct lbr_problem *problem)
{
	char path[PATH_MAX];
	struct stat st;
	s64 number;

	scnprintf(path, sizeof(path), "%s%s", strchr(name, '/') ? "" : "/run/netns/", name);
	if (*name && !stat(path, &st) && S_ISREG(st.st_mode) && st.st_ino >= MIN_NAMESPACE_INODE) {
		*inode = st.st_ino;
		return 0;
	}
	if (lbr_parse_number(name, &number) && number >= MIN_NAMESPACE_INODE &&
	    number <= UINT_MAX) {
		*inode = number;
		return 0;
	}
	return lbr_problem__set(problem, -ENOENT,
		"--netns: '%s' is not a network namespace. Give a name from 'ip netns', a path such as /proc/1/ns/net, or a number from 'lsns -t net'.",
		name);
}

#ifdef LBRSNAP_HAVE_PCAP
/* The filter sees a packet from its network header on. @insns has room for the most allowed. */
int lbr_packet__compile(const char *expression, struct lbrsnap_packet_insn *insns, u32 *nr,
			struct lbr_problem *problem)
{
	pcap_t *pcap = pcap_open_dead(DLT_RAW, LBRSNAP_PACKET);
	struct bpf_program program = {};
	int err = 0;

	if (!pcap)
		return -ENOMEM;
	if (pcap_compile(pcap, &program, expression, true, PCAP_NETMASK_UNKNOWN))
		err = lbr_problem__set(problem, -EINVAL,
			"--packet: %s. See 'man pcap-filter'; the filter sees IPv4 and IPv6, with no link header.",
			pcap_geterr(pcap));
	else if (program.bf_len > LBRSNAP_PACKET_INSNS)
		err = lbr_problem__set(problem, -E2BIG,
			"--packet: that takes %u instructions, and at most %d can be run. Shorten it.",
			program.bf_len, LBRSNAP_PACKET_INSNS);
	for (*nr = 0; !err && *nr < program.bf_len; ++*nr) {
		const struct bpf_insn *insn = &program.bf_insns[*nr];

		insns[*nr] = (struct lbrsnap_packet_insn){
			insn->code, insn->jt, insn->jf, insn->k,
		};
		/* Only protochain makes a loop, and the BPF program bounds its steps. */
		if (insn->code == (BPF_JMP | BPF_JA) && (s32)insn->k < 0)
			err = lbr_problem__set(problem, -EINVAL,
				"--packet: 'protochain' cannot be run in the kernel. Use 'proto'.");
	}
	pcap_freecode(&program);
	pcap_close(pcap);
	return err;
}
#else
int lbr_packet__compile(const char *expression __maybe_unused,
			struct lbrsnap_packet_insn *insns __maybe_unused, u32 *nr __maybe_unused,
			struct lbr_problem *problem)
{
	return lbr_problem__set(problem, -EOPNOTSUPP,
		"--packet needs libpcap, and this program was built without it. Install libpcap's development files, and build again.");
}
#endif

struct packet_line {
	char	*at;
	size_t	left;
};

static __printf(2, 3) void add(struct packet_line *line, const char *fmt, ...)
{
	va_list args;
	int len;

	va_start(args, fmt);
	len = vscnprintf(line->at, line->left, fmt, args);
	va_end(args);
	line->at += len;
	line->left -= len;
}

/* A network header, in the terms that IPv4 and IPv6 share. */
struct ip_header {
	int		family;
	u8		protocol, hops;
	const u8	*from, *to;
	size_t		len;		/* of the header */
	bool		is_fragment;	/* other than the first, so no transport header follows */
};

static bool read_ip_header(const struct lbrsnap_packet *packet, struct ip_header *ip)
{
	const u8 *data = packet->data;
	struct ip6_hdr v6;
	struct iphdr v4;

	memcpy(&v4, data, sizeof(v4));
	memcpy(&v6, data, sizeof(v6));
	if (packet->captured >= sizeof(v4) && v4.version == 4)
		*ip = (struct ip_header){
			AF_INET, v4.protocol, v4.ttl, data + offsetof(struct iphdr, saddr),
			data + offsetof(struct iphdr, daddr), 4 * v4.ihl,
			ntohs(v4.frag_off) & IP_OFFMASK,
		};
	else if (packet->captured >= sizeof(v6) && v4.version == 6)
		*ip = (struct ip_header){
			AF_INET6, v6.ip6_nxt, v6.ip6_hlim, data + offsetof(struct ip6_hdr, ip6_src),
			data + offsetof(struct ip6_hdr, ip6_dst), sizeof(v6), false,
		};
	else
		return false;
	return true;
}

static void add_end(struct packet_line *line, const struct ip_header *ip, const u8 *addr,
		    const u8 *port)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(ip->family, addr, text, sizeof(text));
	if (!port)
		add(line, "%s", text);
	else
		add(line, ip->family == AF_INET ? "%s:%u" : "[%s]:%u", text,
		    port[0] << 8 | port[1]);
}

static void add_tcp_flags(struct packet_line *line, u8 flags)
{
	static const char letters[] = "FSRP.UEW";

	add(line, " [");
	for (int bit = 0; bit < 8; bit++) {
		if (flags & 1 << bit)
			add(line, "%c", letters[bit]);
	}
	add(line, "]");
}

static void add_ip_packet(struct packet_line *line, const struct lbrsnap_packet *packet,
			  const struct ip_header *ip)
{
	size_t left = ip->is_fragment || ip->len > packet->captured ?
		      0 : packet->captured - ip->len;
	bool is_icmp = ip->protocol == IPPROTO_ICMP || ip->protocol == IPPROTO_ICMPV6;
	bool is_tcp = ip->protocol == IPPROTO_TCP, is_udp = ip->protocol == IPPROTO_UDP;
	bool has_ports = (is_tcp || is_udp) && left >= 2 * sizeof(u16);
	const u8 *next = packet->data + ip->len;

	if (is_tcp || is_udp)
		add(line, is_tcp ? "TCP " : "UDP ");
	else if (is_icmp && left)
		add(line, "ICMP type %u ", next[0]);
	else
		add(line, "IP protocol %u ", ip->protocol);
	add_end(line, ip, ip->from, has_ports ? next : NULL);
	add(line, " > ");
	add_end(line, ip, ip->to, has_ports ? next + sizeof(u16) : NULL);
	if (is_tcp && left >= sizeof(struct tcphdr))
		add_tcp_flags(line, next[offsetof(struct tcphdr, th_flags)]);
	add(line, ", ttl %u", ip->hops);
}

/* Writes a line like "UDP 192.0.2.1:4000 > 192.0.2.2:53, ttl 64, 40 bytes, on eth0". */
void lbr_packet__describe(const struct lbrsnap_packet *packet, char *buf, size_t size)
{
	struct packet_line line = { buf, size };
	u16 type = ntohs(packet->protocol);
	struct ip_header ip;

	/* A packet that is on its way out may not have its type yet. */
	if ((!type || type == ETHERTYPE_IP || type == ETHERTYPE_IPV6) &&
	    read_ip_header(packet, &ip))
		add_ip_packet(&line, packet, &ip);
	else if (type)
		add(&line, "EtherType 0x%04x", type);
	else
		add(&line, "no network header");
	add(&line, ", %u bytes", packet->len);
	if (packet->device[0])
		add(&line, ", on %.*s", (int)sizeof(packet->device), packet->device);
	if (packet->netns)
		add(&line, ", in netns %u", packet->netns);
}
