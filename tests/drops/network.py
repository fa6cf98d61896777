# SPDX-License-Identifier: GPL-2.0
"""Two network namespaces in the guest, and frames to send from one to the other.

    drops-wire              drops-host
      wire0  ------------  in0   192.0.2.1, 2001:db8:1::1
      wire1  ------------  out0  198.51.100.1, 2001:db8:2::1, with an MTU of 1280
      wire2  ------------  full0 203.0.113.1, with a queue that holds nothing

The wire has no addresses. It makes its frames by hand, so they can be as wrong as a case needs.
"""
import ctypes
import socket
import struct
import subprocess
from pathlib import Path

HOST, PEER, BEYOND = "192.0.2.1", "192.0.2.2", "198.51.100.2"
HOST6, PEER6, BEYOND6 = "2001:db8:1::1", "2001:db8:1::2", "2001:db8:2::2"
HOST_MAC, PEER_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"
IPV4, IPV6, EVERY_TYPE = 0x0800, 0x86dd, 3
ICMP, TCP, UDP = 1, 6, 17
SYN, ACK = 0x02, 0x10
PEER_PORT = 4000
FILTERED_PORT, POLICED_PORT = 7001, 7002
CLONE_NEWNET, PR_SET_NAME = 0x40000000, 15

LINKS = f"""
link add in0 address {HOST_MAC} type veth peer name wire0 netns drops-wire
link add out0 mtu 1280 type veth peer name wire1 netns drops-wire
link add full0 type veth peer name wire2 netns drops-wire
address add {HOST}/24 dev in0
address add 198.51.100.1/24 dev out0
address add 203.0.113.1/24 dev full0
address add {HOST6}/64 dev in0 nodad
address add 2001:db8:2::1/64 dev out0 nodad
link set lo up
link set in0 up
link set out0 up
link set full0 up
neighbour add {PEER} lladdr {PEER_MAC} dev in0
neighbour add {PEER6} lladdr {PEER_MAC} dev in0
neighbour add 203.0.113.2 lladdr {PEER_MAC} dev full0
"""
QUEUES = f"""
qdisc add dev full0 root pfifo limit 0
qdisc add dev in0 ingress
filter add dev in0 ingress protocol ip u32 match ip dport {POLICED_PORT} 0xffff action drop
"""
RULES = f"""
table ip guard {{
    chain door {{
        type filter hook input priority 0
        udp dport {FILTERED_PORT} drop
    }}
}}
"""
libc = ctypes.CDLL(None, use_errno=True)


def enter(namespace: str) -> None:
    with open(f"/run/netns/{namespace}") as file:
        if libc.setns(file.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")


def rename(comm: str) -> None:
    """A veth delivers on the sender's time, so this name shows in the drop."""
    libc.prctl(PR_SET_NAME, comm.encode(), 0, 0, 0)


def configure(settings: dict[str, int]) -> None:
    for name, value in settings.items():
        Path("/proc/sys/net", name).write_text(str(value))


def feed(command: str, text: str) -> None:
    subprocess.run(command.split(), input=text, text=True, check=True)


def build() -> None:
    feed("ip -batch -", "netns add drops-host\nnetns add drops-wire\n")
    enter("drops-wire")
    configure({"ipv6/conf/default/disable_ipv6": 1})
    enter("drops-host")
    configure({"ipv4/ip_forward": 1, "ipv6/conf/all/forwarding": 1, "ipv4/conf/all/rp_filter": 1,
               "ipv4/icmp_ratelimit": 0, "ipv6/icmp/ratelimit": 0, "ipv6/conf/default/accept_dad": 0})
    feed("ip -batch -", LINKS)
    feed("tc -batch -", QUEUES)
    feed("nft -f -", RULES)
    feed("ip -n drops-wire -batch -", "".join(f"link set wire{n} up\n" for n in range(3)))


def checksum(data: bytes) -> int:
    total = sum(struct.unpack(f"!{(len(data) + 1) // 2}H", data + b"\0" * (len(data) % 2)))
    return 0xffff - (total % 0xffff or 0xffff)


def patch(data: bytes, at: int, value: int) -> bytes:
    return data[:at] + struct.pack("!H", value) + data[at + 2:]


def address(text: str) -> bytes:
    return socket.inet_pton(socket.AF_INET6 if ":" in text else socket.AF_INET, text)


def udp(port: int, size: int = 8, claimed: int = 0) -> tuple[int, bytes]:
    return UDP, struct.pack("!4H", PEER_PORT, port, claimed or 8 + size, 0) + bytes(size)


def tcp(port: int, flags: int, seq: int = 1000, ack: int = 0, size: int = 0) -> tuple[int, bytes]:
    return TCP, struct.pack("!HHIIBBHI", PEER_PORT, port, seq, ack, 5 << 4, flags, 8192, 0) + bytes(size)


def packet(payload: tuple[int, bytes], to: str = HOST, source: str = "", ttl: int = 64,
           spoil: int = 0, version: int = 0, claimed: int = 0) -> bytes:
    """IPv4 or IPv6, as the address is. The bits in spoil are flipped in the payload's checksum."""
    protocol, data = payload
    ends = address(source or (PEER6 if ":" in to else PEER)) + address(to)
    if protocol in (TCP, UDP):
        right = checksum(ends + struct.pack("!HH", protocol, len(data)) + data)
        data = patch(data, 16 if protocol == TCP else 6, right ^ spoil)
    if ":" in to:
        return struct.pack("!IHBB", (version or 6) << 28, claimed or len(data), protocol, ttl) + ends + data
    header = struct.pack("!BBHHHBBH", (version or 4) << 4 | 5, 0, claimed or 20 + len(data), 1, 0x4000, ttl,
                         protocol, 0) + ends
    return patch(header, 10, checksum(header)) + data


class Wire:
    """Sends from drops-wire, and leaves the process in drops-host."""

    def __init__(self) -> None:
        enter("drops-wire")
        self.raw = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        enter("drops-host")
        self.kept: list[socket.socket] = []

    def send(self, data: bytes, kind: int = IPV4, mac: str = HOST_MAC) -> None:
        self.raw.sendto(bytes.fromhex((mac + PEER_MAC).replace(":", "")) + struct.pack("!H", kind) + data,
                        ("wire0", 0))

    def bind(self, port: int, kind: int = socket.SOCK_DGRAM) -> socket.socket:
        self.kept.append(socket.socket(socket.AF_INET, kind))
        self.kept[-1].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.kept[-1].bind((HOST, port))
        if kind == socket.SOCK_STREAM:
            # A reset at the end leaves nothing behind that a later run could meet.
            self.kept[-1].setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.kept[-1].settimeout(20)
            self.kept[-1].listen()
        return self.kept[-1]

    def connect(self, port: int) -> int:
        """Shake hands with a new listener. Returns the number to acknowledge."""
        listener = self.bind(port, socket.SOCK_STREAM)
        enter("drops-wire")
        with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as tap:
            tap.bind(("wire0", IPV4))
            tap.settimeout(20)
            enter("drops-host")
            self.send(packet(tcp(port, SYN, seq=999)))
            while (answer := tap.recv(100))[9] != TCP or answer[20:22] != struct.pack("!H", port):
                pass
        ack = (int.from_bytes(answer[24:28], "big") + 1) % 2**32
        self.send(packet(tcp(port, ACK, ack=ack)))
        self.kept.append(listener.accept()[0])
        return ack
