# SPDX-License-Identifier: GPL-2.0
"""Holds verdicts against the labels, and against each other."""
import functools
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from checks import lines_of
from labels import TOP, Kernel, Statement
from sets import HERE, SUITES, Row, Set, cases, jobs, read_table

# A call's number does not tell the many runs of these apart.
RUN_OFTEN = ("timeout", "unshare", "sh", "ip")
# The small kernels lack what these ask for, and refuse them earlier.
NEED_MODULES = ("netlink_sock_di",)

kernel_named = functools.cache(Kernel)


def has_vmlinux(kernel: str, file: Path) -> bool:
    """Is the vmlinux at hand that of the recording? Debian replaces its packages."""
    vmlinux = TOP / "build/vm" / kernel / "vmlinux"
    if not vmlinux.exists():
        return False
    notes = subprocess.run(["readelf", "-n", vmlinux], stdout=subprocess.PIPE, check=True).stdout
    return b"build_id=" + re.findall(rb"Build ID: (\w+)", notes)[0] in file.read_bytes()[:4096]


def exact_place(verdict: str) -> tuple[str, int] | None:
    found = re.match(r"exact (\S+):(\d+)", verdict)
    return (found[1], int(found[2])) if found else None


def holds(statements: list[Statement], place: tuple[str, int]) -> bool:
    return any(statement.holds({"file": place[0], "line": place[1]}) for statement in statements)


@functools.cache
def suite_labels() -> dict[tuple[str, str], list[Statement]]:
    """By the errno, and whether the statement decides it."""
    labels = defaultdict(list)
    for row in read_table(HERE / "suites.tsv"):
        statement = kernel_named("6.12").find(row)
        if statement:
            labels[row["errno"], row["decides"]].append(statement)
    return labels


@functools.cache
def call_labels(workload: str, kernel_name: str, call: str) -> list[Statement]:
    kernel = kernel_named(kernel_name)
    if workload == "drops":
        return [Statement(file, line, line) for file, line in lines_of(call, kernel.folder / "source")]
    found = [kernel.find(row) for row in (cases() if workload == "cases" else jobs()) if row["id"] == call]
    return [statement for statement in found if statement]


def grade(of: Set, call: str, verdict: str) -> str:
    """An exact verdict is right, wrong or unlabelled. Any other is just its kind."""
    place = exact_place(verdict)
    if not place:
        return verdict.split()[0].replace("exact", "no line")
    if of.workload not in SUITES:
        return "right" if holds(call_labels(of.workload, of.kernel, call), place) else "wrong"
    errno = call.split("/")[-1]
    if holds(suite_labels()[errno, "yes"] + suite_labels()[errno, "helper"], place):
        return "right"
    return "wrong" if holds(suite_labels()[errno, "no"], place) else "unlabelled"


def is_comparable(of: Set, call: str, place: tuple[str, int]) -> bool:
    """Several statements may be right for a job or a drop, and a stressor's calls are random."""
    if of.workload != "strace":
        return of.workload == "cases"
    program, *_, errno = call.split("/")
    if program in RUN_OFTEN or (program in NEED_MODULES and of.kernel != "6.12"):
        return False
    return not holds(suite_labels()[errno, "helper"], place)


def disagreements(tables: dict[Set, list[Row]]) -> Iterator[str]:
    """One call must get one statement from each build of a source, and from each engine."""
    named: dict[tuple[bool, str], dict[str, str]] = defaultdict(dict)
    for of, rows in tables.items():
        for row in rows:
            found = re.match(r"exact (\S+):(?:\d+ in )?(\d+)", row.get("source", ""))
            if found and is_comparable(of, row["call"], (found[1], int(found[2]))):
                named[of.kernel == "newest", row["call"]][f"{found[1]}:{found[2]}"] = of.name
    for (_, call), statements in named.items():
        if len(statements) > 1:
            yield f"{call}: " + ", ".join(f"{place} in {name}" for place, name in statements.items())
