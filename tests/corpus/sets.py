# SPDX-License-Identifier: GPL-2.0
"""The sets of the corpus, and how they are stored."""
import csv
import functools
import io
import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labels import TOP

HERE = TOP / "tests/corpus"
SUITES = ("everyday", "selftests", "stress", "strace")
# Each snapshot is explained in three ways: with no vmlinux, with its DWARF, and with its source too.
READINGS = ("bare", "dwarf", "source")
Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    with path.open(newline="") as rows:
        return list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))


@functools.cache
def cases() -> list[Row]:
    return [row for name in ("core", "more", "traps") for row in read_table(TOP / f"tests/cases/{name}.tsv")]


@functools.cache
def jobs() -> list[Row]:
    return read_table(TOP / "tests/jobs/expected.tsv")


@dataclass(frozen=True)
class Set:
    workload: str
    kernel: str
    engine: str     # a CPU with an LBR, or else the engine on a CPU with none

    @property
    def name(self) -> str:
        return f"{self.workload}-{self.kernel}-{self.engine}"

    @property
    def archive(self) -> Path:
        return HERE / f"data/{self.name}.tar.xz"

    @property
    def table(self) -> Path:
        return HERE / f"golden/{self.name}.tsv"

    def store(self, recordings: list[bytes]) -> None:
        with tarfile.TarFile.xzopen(self.archive, "w", preset=9) as archive:
            for number, data in enumerate(recordings):
                member = tarfile.TarInfo(f"{self.name}.{number:03}.data")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))

    def unpack(self, folder: Path) -> list[Path]:
        with tarfile.open(self.archive) as archive:
            archive.extractall(folder)
            return [folder / name for name in archive.getnames()]

    def write_golden(self, rows: list[Row]) -> None:
        """To keep the tables short, "=" in the last column stands for the one before it."""
        lines = ["\t".join(("call", *READINGS))]
        for row in rows:
            source = "=" if row["source"] == row["dwarf"] else row["source"]
            lines.append("\t".join((row["call"], row["bare"], row["dwarf"], source)))
        self.table.write_text("\n".join(lines) + "\n")

    def golden(self) -> list[Row]:
        return [row | {"source": row["dwarf"]} if row["source"] == "=" else row for row in read_table(self.table)]


SETS = [
    *(Set("cases", "6.12", engine) for engine in ("intel", "amd", "probe", "exit")),
    *(Set("cases", kernel, "intel") for kernel in ("newest", "ubuntu", "clang")),
    *(Set("jobs", "6.12", engine) for engine in ("intel", "amd", "exit")),
    Set("jobs", "newest", "intel"),
    *(Set("drops", kernel, engine) for kernel in ("6.12", "newest") for engine in ("intel", "amd")),
    Set("drops", "6.12", "exit"),
    *(Set(suite, "6.12", "intel") for suite in SUITES),
    *(Set("strace", "6.12", engine) for engine in ("amd", "exit")),
    *(Set("strace", kernel, "intel") for kernel in ("ubuntu", "clang")),
]
UNSEEN = Set("unseen", "6.12", "intel")


def explain(perf: Path, files: list[Path], *options: Any, env: dict[str, str] | None = None) -> Iterator[Any]:
    """The snapshots of those files, as 'script --json' gives them."""
    inputs = [word for file in files for word in ("-i", file)]
    # What it says of a missing vmlinux is only noise here, unless it fails.
    with tempfile.TemporaryFile("w+") as hints:
        with subprocess.Popen([perf, "lbrsnap", "script", "--json", *inputs, *options], stdout=subprocess.PIPE,
                              stderr=hints, env=env) as reader:
            yield from map(json.loads, reader.stdout or [])
        hints.seek(0)
        if reader.returncode:
            sys.exit(f"{hints.read()}{perf} ended with the status {reader.returncode}")
        if "-v" in options:
            print(*(line for line in hints if line.startswith("rule ")), sep="", end="")
