# SPDX-License-Identifier: GPL-2.0
"""What the jobs and the stories need to run their scripts in a guest."""
import os
import re
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

# Runs a job's script in new namespaces and an empty tmpfs.
PRELUDE = """export LC_ALL=C BIN=$PWD/bin PATH=$PWD/bin:$PATH
job() {
	unshare -mn bash -c 'dir=$(mktemp -d /run/job.XXXXXX); mount -t tmpfs -o mode=755 job $dir
		cd $dir; exec timeout 600 bash "$@"' - "$@" </dev/null
}
"""
# noted FILE COMMAND...: a job's script goes on after its command, so this keeps the status.
NOTED = """#!/bin/sh
file=$1
shift
"$@"
status=$?
echo $status >>"$file"
exit $status
"""
# The note of Documentation/format.md that holds the wait status of the command's first run.
FIRST_RUN = re.compile(rb"LBRSNAP\0" + re.escape(struct.pack("<HHIQ", 20, 0, 12, 0)) + rb"(.{8})", re.S)


def check_status(stem: Path) -> None:
    """Exit unless the recorder ended as its command did. A crash after writing the file would not."""
    status, data, log = (Path(f"{stem}.{kind}") for kind in ("status", "data", "txt"))
    found = FIRST_RUN.search(data.read_bytes()) if data.exists() else None
    if not found or not status.exists():
        sys.exit(f"{log.read_text(errors='replace')}{stem.name}: the recorder did not finish")
    code = os.waitstatus_to_exitcode(int.from_bytes(found[1], "little"))
    wanted = code if code >= 0 else 128 - code
    statuses = [int(word) for word in status.read_text().split()]
    if set(statuses) != {wanted}:
        sys.exit(f"{log.read_text(errors='replace')}{stem.name}: the recorder ended with {statuses}, "
                 f"and its command with {wanted}")


def read_recording(perf: Path, *arguments: Any) -> str:
    """The output of a reader, which must succeed."""
    done = subprocess.run([perf, "lbrsnap", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}status {done.returncode} from: {' '.join(map(str, done.args))}")
    return done.stdout


def install_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def install_programs(sources: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    install_script(folder / "noted", NOTED)
    for source in sources.glob("*.c"):
        name = source.name.split(".")[0]
        if source.name.endswith(".bpf.c"):
            how: list[Any] = ["clang-19", "-target", "bpf", "-c", "-o", folder / f"{name}.o"]
        else:
            how = ["gcc", "-D_GNU_SOURCE", "-g", "-pthread", "-o", folder / name]
        subprocess.run([*how, "-O2", source], check=True)
