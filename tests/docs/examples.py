# SPDX-License-Identifier: GPL-2.0
"""What the tool prints now for a command that the documentation shows, from a kept recording."""
import os
import re
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
ARCHIVE = HERE / "recordings.tar.xz"
WHY = "sudo perf lbrsnap why "
KINDS = "exact|ambiguous|callee|out-of-reach|interrupted|none"
SCREEN_LINES = 24


class Recordings:
    """A folder with NAME.data and NAME.txt for each example.

    NAME.txt holds the command line of 'why', and what the traced command itself printed.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # An empty Debian, so that no debug file or setting of this machine changes the output.
        self.root = folder / "root"
        (self.root / "etc").mkdir(parents=True, exist_ok=True)
        (self.root / "etc/os-release").write_text("ID=debian\nVERSION_ID=12\n")
        self.env = {"PATH": f"{TOP / 'build'}:/usr/bin:/bin", "HOME": str(self.root), "LC_ALL": "C.UTF-8",
                    "PERF_CONFIG": os.devnull, "TERM": "screen"}

    def isolated(self, command: str) -> str:
        return re.sub(r"^perf lbrsnap \w+", rf"\g<0> --symfs {self.root}", command)

    def read(self, command: str, columns: int) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["bash", "-c", self.isolated(command)], cwd=self.folder, check=True, text=True,
                              capture_output=True, env=self.env | {"COLUMNS": str(columns)})

    def answer(self, name: str, columns: int) -> list[str]:
        """The answer of 'why' with a command, which is the main cause of 'report' in another layout.

        It lacks the report's heading, and a blank line stands in place of the cause's count. The verdict's
        kind moves down to its place, and hints come last. tests/docs/record holds this against the real thing.
        """
        report = self.read(f"perf lbrsnap report --stdio -i {name}.data", columns)
        summary, kind, place, rest = split_cause(report.stdout.split("\n\n", 1)[1])
        if kind:
            place = f"{place} ".ljust(columns - len(kind)) + kind
        return f"{summary}\n{place}\n{rest}{report.stderr}".splitlines()

    def why(self, command: str, columns: int) -> list[str]:
        for file in self.folder.glob("*.txt"):
            typed, *printed = file.read_text().splitlines()
            if typed == f"$ {command}":
                return printed + self.answer(file.stem, columns)
        raise LookupError(f"no recording is of '{command}'; add it to tests/docs/failures.sh")

    def screen(self, command: str, columns: int) -> list[str]:
        """The TUI's first screen."""
        def tmux(*words: str) -> str:
            return subprocess.run(["tmux", "-u", "-S", self.folder / "tmux", "-f", os.devnull, *words],
                                  cwd=self.folder, env=self.env, check=True, text=True, capture_output=True).stdout

        tmux("new-session", "-d", "-x", str(columns), "-y", str(SCREEN_LINES), "bash", "-c", self.isolated(command))
        try:
            # The last line, which lists the keys, is drawn once the file has been read.
            deadline, before = time.monotonic() + 60, ""
            while (now := tmux("capture-pane", "-p")) != before or "q: quit" not in now:
                if time.monotonic() > deadline:
                    raise LookupError(f"'{command}' shows no list of causes:\n{now}")
                before = now
                time.sleep(0.3)
            return now.splitlines()
        finally:
            tmux("kill-server")

    def output(self, command: str, columns: int) -> list[str]:
        if command.startswith(WHY):
            return self.why(command, columns)
        if not re.match(r"perf lbrsnap (report|script|annotate) ", command):
            raise LookupError(f"'{command}' cannot be checked; mark it as a sketch")
        if "--tui" in command.split():
            return self.screen(command, columns)
        return self.read(command, columns).stdout.splitlines()


def split_cause(text: str) -> tuple[str, str, str, str]:
    """A cause of 'report': its summary, the verdict's kind, the line with its place, and the rest."""
    parts = re.match(rf"(.*?\n)[^\n]*, [\d,]+ times?\b.*?(?:\s+({KINDS}))?\n(  \S[^\n]*)\n(.*)", text, re.DOTALL)
    if not parts:
        raise LookupError(f"this does not look like a cause:\n{text}")
    return parts[1], parts[2] or "", parts[3], parts[4]
