# SPDX-License-Identifier: GPL-2.0
"""What the jobs and the stories need to run their scripts in a guest."""
import subprocess
from pathlib import Path
from typing import Any

# Runs a job's script in new namespaces and an empty tmpfs.
PRELUDE = """export LC_ALL=C BIN=$PWD/bin PATH=$PWD/bin:$PATH
job() {
	unshare -mn bash -c 'dir=$(mktemp -d /run/job.XXXXXX); mount -t tmpfs -o mode=755 job $dir
		cd $dir; exec timeout 600 bash "$@"' - "$@" </dev/null
}
"""


def compile_programs(sources: Path, folder: Path) -> None:
    for source in sources.glob("*.c"):
        name = source.name.split(".")[0]
        if source.name.endswith(".bpf.c"):
            how: list[Any] = ["clang-19", "-target", "bpf", "-c", "-o", folder / f"{name}.o"]
        else:
            how = ["gcc", "-D_GNU_SOURCE", "-g", "-pthread", "-o", folder / name]
        subprocess.run([*how, "-O2", source], check=True)
