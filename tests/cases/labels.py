# SPDX-License-Identifier: GPL-2.0
"""Finds a labelled statement in the source of the kernel under test, and asks for verdicts."""
import functools
import json
import re
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
LABELLED = TOP / "build/vm/6.12"
# The exit status if everything was recorded and read, but the grades fall short.
BAD_GRADES = 3


def line_crc(line: str) -> str:
    return f"{zlib.crc32(''.join(line.split()).encode()):08x}"


@functools.cache
def source_lines(tree: Path, file: str) -> list[str]:
    """Line n is at index n. A file that is gone has no lines."""
    path = tree / "source" / file
    return [""] + (path.read_text(errors="replace").split("\n") if path.exists() else [])


def function_around(lines: list[str], number: int) -> str:
    """The nearest line above that begins a definition, as far as its name and first word in brackets."""
    for line in reversed(lines[:number]):
        found = re.match(r"(?=\w).*?(?:SYSCALL_DEFINE\d\((\w+)|(\w+)\()", line)
        if found:
            return found[1] or found[2]
    return ""


@dataclass(frozen=True)
class Statement:
    file: str
    first: int
    last: int

    def holds(self, place: dict[str, Any]) -> bool:
        return bool(place["file"] == self.file and self.first <= place["line"] <= self.last)

    def __str__(self) -> str:
        return f"{self.file}:{self.first}-{self.last}"


class Kernel:
    def __init__(self, name: str) -> None:
        known = TOP / "build/vm" / name
        self.folder = (known if known.is_dir() else Path(name)).resolve()
        self.is_labelled = self.folder == LABELLED.resolve()
        for part in ("bzImage", "vmlinux", "source"):
            if not (self.folder / part).exists():
                sys.exit(f"{self.folder} has no {part}; run 'make vm', or name another kernel")

    @staticmethod
    def matches(tree: Path, row: dict[str, str]) -> list[int]:
        return [number for number, line in enumerate(source_lines(tree, row["file"]))
                if line.strip() and line_crc(line) == row["line_crc"]]

    def find(self, row: dict[str, str]) -> Statement | None:
        """Where the statement of a table's row now is.

        Many lines look alike. A point release moves them little, so there the nearest is taken. In
        another kernel it must be in the same function, and have the same rank among its like there.
        """
        first, last = (int(end) for end in row["lines"].split("-"))
        alike = self.matches(LABELLED, row)
        if not alike:
            return None
        now = min(alike, key=lambda number: abs(number - first))
        if not self.is_labelled:
            old, new = (source_lines(tree, row["file"]) for tree in (LABELLED, self.folder))
            function = function_around(old, now)
            before = [number for number in alike if function_around(old, number) == function]
            anywhere = self.matches(self.folder, row)
            after = [number for number in anywhere if function_around(new, number) == function]
            if len(alike) == len(anywhere) == 1:
                after = anywhere
            if len(after) != len(before):
                return None
            now = after[before.index(now)]
            # A condition may have gained a line.
            while "".join(new[now:now + last - first + 1]).rstrip().endswith(("&&", "||")):
                last += 1
        return Statement(row["file"], now, now + last - first)

    def find_own(self, row: dict[str, str]) -> Statement | None:
        """Where the statement of a row now is, if it was labelled from this kernel's own series."""
        first, last = (int(end) for end in row["lines"].split("-"))
        now = min(self.matches(self.folder, row), key=lambda number: abs(number - first), default=0)
        return Statement(row["file"], now, now + last - first) if now else None

    @functools.cached_property
    def symbols(self) -> set[str]:
        listing = subprocess.run(["nm", "-p", self.folder / "vmlinux"], stdout=subprocess.PIPE, check=True,
                                 text=True).stdout
        return set(re.findall(r" [tTW] (\S+)", listing))

    def has_function(self, name: str) -> bool:
        return self.is_labelled or name in self.symbols

    def report(self, data: Path, source: bool = True) -> Any:
        """The causes in a recording, apart for each command."""
        return json.loads(subprocess.run(
            [TOP / "build/perf", "lbrsnap", "report", "--json", "--sort", "comm", "-k", self.folder / "vmlinux",
             "--source-dir", self.folder / "source" if source else data.parent, "-i", data],
            stdout=subprocess.PIPE, check=True).stdout)
