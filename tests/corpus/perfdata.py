# SPDX-License-Identifier: GPL-2.0
"""Copies some of a recording's snapshots into a new one. Documentation/format.md has the layout."""
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SAMPLE, TEXT_POKE = 9, 20
PIPE_HEADER = b"PERFILE2" + struct.pack("<Q", 16)
BELOW, DETAIL, SAVED = 8, 9, 15
# Counts, evidence, runs and the command line: no verdict depends on them.
NOT_NEEDED = (5, 11, 12, 13, 14)


@dataclass
class Snapshot:
    records: list[bytes]    # the notes that belong to the sample, and the sample
    calls: int              # how many system calls its thread had made


def records(path: Path) -> Iterator[bytes]:
    data = path.read_bytes()
    at, size = (16, len(data) - 16) if data.startswith(PIPE_HEADER) else struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        size = struct.unpack_from("<H", data, at + 6)[0]
        yield data[at:at + size]
        at += size


def read(path: Path) -> list[bytes | Snapshot]:
    """The snapshots, and between them the notes that hold for all later ones."""
    items: list[bytes | Snapshot] = []
    pending = Snapshot([], 0)
    for record in records(path):
        kind = struct.unpack_from("<I", record)[0]
        if kind == SAMPLE:
            pending.records.append(record)
            items.append(pending)
            pending = Snapshot([], 0)
        elif kind == TEXT_POKE and record[8:16] == b"LBRSNAP\0":
            note = struct.unpack_from("<I", record, 20)[0]
            if note == DETAIL:
                pending.calls = struct.unpack_from("<I", record, 24)[0]
            if note in (BELOW, DETAIL, SAVED):
                pending.records.append(record)
            elif note not in NOT_NEEDED:
                items.append(record)
    return items


def snapshots(items: list[bytes | Snapshot]) -> list[Snapshot]:
    return [item for item in items if isinstance(item, Snapshot)]


def with_only(items: list[bytes | Snapshot], numbers: set[int]) -> bytes:
    """A recording in pipe form, with the snapshots of those numbers."""
    parts, number = [PIPE_HEADER], 0
    for item in items:
        if isinstance(item, bytes):
            parts.append(item)
            continue
        if number in numbers:
            parts += item.records
        number += 1
    return b"".join(parts)
