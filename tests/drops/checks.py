# SPDX-License-Identifier: GPL-2.0
"""The model-labelled checks of the cases in make-drops.

Each case has the kernel's reasons for it, and the statements that are right. A statement is a file
and a pattern, which matches text and not line numbers, so that it holds in several kernels. There
is more than one where kernels differ, or where a test and the helper that it calls both decide.
"""
import re
from pathlib import Path

DEV, UDP = "net/core/dev.c", "net/ipv4/udp.c"
IP, IP6 = "net/ipv4/ip_input.c", "net/ipv6/ip6_input.c"
TCP, TCP4 = "net/ipv4/tcp_input.c", "net/ipv4/tcp_ipv4.c"
FORWARD, FORWARD6 = "net/ipv4/ip_forward.c", "net/ipv6/ip6_output.c"
NO_UDP_SOCKET = [(UDP, r"if \(sk\)(?=\n.*\nno_sk:)")]

LABELS: dict[str, tuple[str, list[tuple[str, str]]]] = {
    "other-host": ("OTHERHOST", [(IP, r"if \(skb->pkt_type == PACKET_OTHERHOST\)")]),
    "ether-type": ("UNHANDLED_PROTO", [(DEV, r"if \(pt_prev\) \{(?=\n.*(orphan_frags_rx|ppt_prev))")]),
    "tc-action": ("TC_INGRESS", [(DEV, r"switch \(sch_ret\)"), (DEV, r"switch \(ret\)(?=.*\n.*TC_ACT_SHOT)")]),
    "qdisc-full": ("QDISC_\\w+", [("net/sched/sch_fifo.c", r"if \(likely\(sch->q.qlen < READ_ONCE")]),
    "ip-version": ("IP_INHDR", [(IP, r"if \(iph->ihl < 5 \|\| iph->version != 4\)")]),
    "ip-checksum": ("IP_CSUM", [(IP, r"if \(unlikely\(ip_fast_csum")]),
    "ip-truncated": ("PKT_TOO_SMALL", [(IP, r"if \(skb->len < len\)")]),
    "ip-protocol": ("IP_NOPROTO", [(IP, r"if \(!raw\)"), (IP, r"if \(ipprot\)")]),
    "rp-filter": ("IP_RPFILTER", [("net/ipv4/fib_frontend.c", r"if \(rpf == 1\)")]),
    "ttl": ("IP_INHDR", [(FORWARD, r"if \(ip_hdr\(skb\)->ttl <= 1\)")]),
    "mtu": ("PKT_TOO_BIG", [(FORWARD, r"if \(ip_exceeds_mtu")]),
    "nftables": ("NETFILTER_DROP", [("net/netfilter/nf_tables_core.c", r"switch \(regs.verdict.code & NF_V")]),
    "icmp-checksum": ("ICMP_CSUM", [("net/ipv4/icmp.c", r"if \(skb_checksum_simple_validate")]),
    "udp-closed": ("NO_SOCKET", NO_UDP_SOCKET),
    "udp-loopback": ("NO_SOCKET", NO_UDP_SOCKET),
    "udp-checksum": ("UDP_CSUM", [(UDP, r"if \(udp4_csum_init")]),
    "udp-late-csum": ("UDP_CSUM", [(UDP, r"(?<=silently, if checksum is wrong \*/\n)\tif \(udp_lib_checksum")]),
    "udp-short": ("PKT_TOO_SMALL", [(UDP, r"if \(ulen > skb->len\)")]),
    "udp-full": ("SOCKET_RCVBUFF", [(UDP, r"if \(rmem \+ size > rcvbuf\)"), (UDP, r"if \(rmem > rcvbuf\)"),
                                    (UDP, r"if \(rmem\)")]),
    "udp-filter": ("SOCKET_FILTER", [("net/core/filter.c", r"err = pkt_len \?")]),
    "tcp-closed": ("NO_SOCKET", [(TCP4, r"if \(!sk\)(?=\n\s+goto no_tcp_socket)")]),
    "tcp-min-ttl": ("TCP_MINTTL", [(TCP4, r"if \(unlikely\(iph->ttl < READ_ONCE")]),
    "tcp-checksum": ("TCP_CSUM", [(TCP, r"if \(.*tcp_checksum_complete\(skb\)\)")]),
    "tcp-window": ("TCP_INVALID_SEQUENCE", [(TCP, r"if \(after\(seq, .*(?=\n.*TCP_INVALID_SEQUENCE)")]),
    "tcp-old": ("TCP_OLD_SEQUENCE", [(TCP, r"if \(before\(end_seq, tp->rcv_wup\)\)")]),
    "tcp-ack-unsent": ("TCP_ACK_UNSENT_DATA", [(TCP, r"if \(after\(ack, tp->snd_nxt\)\)")]),
    "tcp-no-flags": ("TCP_FLAGS", [(TCP, r"if \(!th->ack && !th->rst && !th->syn\)")]),
    "ip6-version": ("UNHANDLED_PROTO", [(IP6, r"if \(hdr->version != 6\)")]),
    "ip6-source": ("IP_INHDR", [(IP6, r"if \(ipv6_addr_is_multicast\(&hdr->saddr\)\)")]),
    "ip6-truncated": ("PKT_TOO_SMALL", [(IP6, r"if \(pkt_len \+ sizeof\(struct ipv6hdr\) > skb->len\)")]),
    "ip6-hop-limit": ("IP_INHDR", [(FORWARD6, r"if \(hdr->hop_limit <= 1\)")]),
    "ip6-mtu": ("PKT_TOO_BIG", [(FORWARD6, r"if \(unlikely\(ip6_pkt_too_big")]),
    "udp6-closed": ("NO_SOCKET", [("net/ipv6/udp.c", r"(?<=\);\n)\tif \(sk\) \{(?=(\n.*){4}\nno_sk:)")]),
}


def lines_of(case: str, source: Path) -> set[tuple[str, int]]:
    found = set()
    for file, pattern in LABELS[case][1]:
        text = (source / file).read_text(errors="replace")
        found |= {(file, text.count("\n", 0, match.start()) + 1) for match in re.finditer(pattern, text)}
    return found
