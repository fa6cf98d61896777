# SPDX-License-Identifier: GPL-2.0
"""What the function tracer would have seen of a run that was single-stepped."""
import random
import re

import recording

# Of the functions and calls in a spoiled record.
UNTRACED = 0.3
INTERRUPTED = 0.2
PRUNED = 0.15

Entry = tuple[int, int]     # the return address, and the function


class Tracer:
    def __init__(self, listing: str, symbols: dict[str, tuple[int, int]], is_spoiled: bool) -> None:
        """A spoiled record has functions without an ftrace site, interrupts, and calls that were left out."""
        self.random = random.Random(len(listing))
        self.is_spoiled = is_spoiled
        self.handler = symbols["exc_invalid_op"][0] + 1
        found = [(int(at, 16), word) for at, word in re.findall(r"(?m)^ +(\w+):\t(?:notrack )?(\S+)", listing)]
        self.after_call = {at: after for (at, word), (after, _) in zip(found, found[1:]) if word == "call"}
        self.returns = {at for at, word in found if word == "ret"}
        self.traced = {start: size for name, (start, size) in symbols.items()
                       if ".cold" not in name and (name.startswith("subject") or not self.chance(UNTRACED))}

    def chance(self, share: float) -> bool:
        return self.is_spoiled and self.random.random() < share

    def entries(self, steps: list[int], return_address: int) -> list[Entry]:
        stack, entries = [return_address], [(return_address, steps[0])]
        for before, step in zip(steps, steps[1:]):
            if before in self.after_call:
                stack.append(self.after_call[before])
            elif before in self.returns:
                stack.pop()
            # A loop that goes back to the first instruction would not pass the ftrace site again.
            if step in self.traced and not step <= before < step + self.traced[step]:
                entries.append((stack[-1], step))
        return entries

    def record(self, steps: list[int], return_address: int, others: list[list[int]]) -> list[tuple[int, int, int]]:
        """An interrupt runs one of `others`, or the very function that it has interrupted."""
        entries = []
        for entry in self.entries(steps, return_address):
            entries.append(entry)
            if self.chance(INTERRUPTED):
                entries += self.entries(self.random.choice([steps] + self.random.sample(others, 3)), self.handler)
        return [(*entry, 0 if i and self.chance(PRUNED) else recording.WHOLE) for i, entry in enumerate(entries)]
