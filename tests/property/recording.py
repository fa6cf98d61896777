# SPDX-License-Identifier: GPL-2.0
"""Writes a recording in pipe form, from Documentation/format.md and with none of perf's code."""
import struct
from typing import BinaryIO

KERNEL_COND = 1 << 1 | 1 << 10
KERNEL_ANY = 1 << 1 | 1 << 3
FAILED = 1
HAS_BYTES = 1
HAS_TABLES = 4
IS_TRACED = 8
WHOLE = 1
WARN, CASE = 0, 2


class Recording:
    def __init__(self, file: BinaryIO, **meta: object) -> None:
        self.file = file
        file.write(b"PERFILE2" + struct.pack("<Q", 16))
        self.note(1, b"".join(f"{key}={value}\0".encode() for key, value in dict(version=1, **meta).items()))

    def record(self, kind: int, body: bytes) -> None:
        body += bytes(-len(body) % 8)
        self.file.write(struct.pack("<IHH", kind, 1, 8 + len(body)) + body)

    def note(self, kind: int, body: bytes) -> None:
        self.record(20, b"LBRSNAP\0" + struct.pack("<HHI", 4 + len(body), 0, kind) + body)

    def target(self, number: int, address: int, name: str) -> None:
        self.note(2, struct.pack("<QIHH", address, number, 0, 1) + name.encode() + b"\0\0")

    def function(self, address: int, name: str, code: bytes, specials: list[tuple[int, int, int]],
                 module: str = "", build_id: str = "", is_traced: bool = False) -> None:
        tables = struct.pack("<I", len(specials)) + b"".join(struct.pack("<IIQ", *special) for special in specials)
        self.note(3, struct.pack("<QIHH", address, len(code), HAS_BYTES | HAS_TABLES | IS_TRACED * is_traced, 0) +
                  code + f"{name}\0{module}\0{build_id}\0\0\0".encode() + tables)

    def snapshot(self, target: int, retval: int, branches: list[tuple[int, int]], chain: list[int]) -> None:
        fields = struct.pack("<QqQQIHH16sII4x", 0, retval, 0, 0, target, 0, FAILED, b"subject", 0, 0)
        self.record(9, struct.pack(f"<QQIIQQQQ{2 + len(chain)}Q", 0, 0, 1, 1, 1, 0, 1, 2 + len(chain), 0, 0, *chain) +
                    struct.pack("<I", len(fields)) + fields + struct.pack("<QQ", len(branches), 0) +
                    b"".join(struct.pack("<QQQ", source, to, 0) for source, to in branches) + bytes(8))

    def snapshot_of_calls(self, target: int, retval: int, calls: list[tuple[int, int, int]], chain: list[int]) -> None:
        """Each call is its return address, its function and its flags. The first is the target's own."""
        self.note(20, struct.pack("<4H", len(calls), 1, 0, len(calls)) + bytes(flags for _, _, flags in calls))
        self.snapshot(target, retval, [(back - 1, to) for back, to, _ in reversed(calls)], chain)

    def end(self) -> None:
        self.note(7, b"")
