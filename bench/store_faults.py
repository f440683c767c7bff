#!/usr/bin/env python3
"""Count what becomes of stores under flipped bits and killed runs. Exits 1 if any result is wrong.

The tests run the same trials, fewer times. The work folder is made under $TMPDIR.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

PAGE_BYTES = 65536
FILE_HEADER_BYTES = 100
PAGE_HEADER_BYTES = 16


class Trials:
    """Each method returns how often each outcome came. That of a wrong one starts with WRONG."""

    def __init__(self, histo: Path, folder: Path, seed: int) -> None:
        self.histo = histo.resolve()
        self.folder = folder
        self.random = random.Random(seed)
        (folder / "data").mkdir()
        (folder / "data/notes.txt").write_text("skipped")
        for number in range(400):
            self.draw(number)

    def draw(self, number: int) -> None:
        top, size = self.random.choice([(255, 64), (65535, 128)])
        (self.folder / f"data/{number}.pgm").write_bytes(b"P5 8 8 %d\n" % top + self.random.randbytes(size))

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [self.histo, *arguments, "--json"],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def count(self, *arguments: str) -> list[str]:
        return ["data", "--device=cpu", "--bins=64", *arguments]

    def result_of(self, process: "subprocess.Popen[bytes]") -> Any:
        """None if the command refused, or said that its result is unfinished."""
        printed, said = process.communicate()
        if process.returncode == 1 or b"did not finish" in said:
            return None
        if process.returncode != 0:
            return f"exit {process.returncode}"
        return json.loads(printed) | {"run": None}

    def result(self, *arguments: str) -> Any:
        return self.result_of(self.start(*arguments))

    def place_to_flip(self, store: bytes) -> int:
        """Much of a small store is unused, so most flips go where they matter."""
        kind = self.random.randrange(8)
        if kind == 0:
            return self.random.randrange(FILE_HEADER_BYTES)
        if kind == 1:
            return self.random.randrange(0, len(store), PAGE_BYTES) + self.random.randrange(PAGE_HEADER_BYTES)
        end = 2 * PAGE_BYTES if kind == 2 else len(store)  # the schema and the settings
        while store[place := self.random.randrange(end)] == 0 and kind != 3:
            pass
        return place

    def flips(self, times: int) -> Counter[str]:
        store = self.folder / "run.db"
        old = self.result(*self.count("-o", store.name))
        whole = store.read_bytes()
        self.draw(0)  # so that an update has something to write
        new = self.result(*self.count())
        outcomes: Counter[str] = Counter()

        def judge(command: str, result: Any, right: Any) -> None:
            verdict = "refused" if result is None else "right"
            outcomes[
                f"{command}: {verdict}" if result in (None, right) else f"WRONG {command} at {flip}"
            ] += 1

        for _ in range(times):
            flip = self.place_to_flip(whole), self.random.randrange(8)
            damaged = bytearray(whole)
            damaged[flip[0]] ^= 1 << flip[1]
            store.write_bytes(damaged)
            judge("show", self.result("show", store.name), old)
            judge("merge", self.result("merge", store.name, "-o", "all.db"), old)
            judge("update", updated := self.result(*self.count("-o", store.name)), new)
            if updated is not None:
                judge("show after an update", self.result("show", store.name) or "not mended", new)
        return outcomes

    def kill(self, process: "subprocess.Popen[bytes]", seconds: float) -> str:
        """At a random time, or as soon as a commit or a draft is under way."""
        if self.random.randrange(2) == 0:
            time.sleep(self.random.uniform(0, seconds))
        else:
            while process.poll() is None and not self.is_writing():
                pass
        process.kill()
        process.communicate()
        return "had ended" if process.returncode >= 0 else "killed writing" if self.is_writing() else "killed"

    def is_writing(self) -> bool:
        try:
            with (self.folder / "run.db-journal").open("rb") as journal:
                return any(journal.read(1))
        except FileNotFoundError:
            return any(self.folder.glob(".histo-*"))

    def kills(self, times: int) -> Counter[str]:
        """`times` counts only the kills that met a running process."""
        started = time.monotonic()
        right = self.result(*self.count("-o", "run.db"))
        seconds = time.monotonic() - started
        commands = {"run": self.count("-o", "run.db"), "merge": ["merge", "0.db", "1.db", "-o", "run.db"]}
        outcomes: Counter[str] = Counter()
        while times > 0:
            for number in self.random.sample(range(400), 150):
                self.draw(number)
            for shard in range(2):
                self.result(*self.count(f"--shard={shard}/2", "-o", f"{shard}.db"))
            before, right = right, self.result(*self.count())
            name, other = self.random.choices(list(commands), k=2)
            first = self.start(*commands[name])
            second = self.start(*commands[other]) if self.random.randrange(3) == 0 else None
            fate = self.kill(first, seconds)
            times -= fate != "had ended"
            faults = [second is not None and self.result_of(second) not in (None, right)]
            if (next_step := self.random.randrange(4)) == 0:
                (self.folder / "run.db").unlink()  # and not its journal
            elif next_step == 1:
                faults.append(self.result("show", "run.db") not in (None, before, right))
            faults += [self.result(*commands[name]) != right, self.result("show", "run.db") != right]
            if name == "merge":
                faults.append(
                    {path.name for path in self.folder.iterdir()} != {"data", "0.db", "1.db", "run.db"}
                )
            else:
                for draft in self.folder.glob(".histo-*"):  # would be taken for the next merge's
                    draft.unlink()
            company = ", second writer" if second else ""
            outcomes[f"{f'WRONG {faults} ' if any(faults) else ''}{name} {fate}{company}"] += 1
        return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histo", type=Path, default=Path("build/histo"))
    parser.add_argument("--flips", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    wrong = 0
    for trial, times in [(Trials.flips, options.flips), (Trials.kills, options.kills)]:
        with tempfile.TemporaryDirectory() as folder:
            outcomes = trial(Trials(options.histo, Path(folder), options.seed), times)
        for outcome, number in sorted(outcomes.items()):
            print(f"{number:6}  {outcome}", flush=True)
            wrong += outcome.startswith("WRONG")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
