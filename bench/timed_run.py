"""Times one whole histo process, for the scripts beside this one."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Run:
    seconds: float  # of the whole process
    cpu_seconds: float
    peak_mib: float
    output: Path  # read on demand, because a child's peak memory begins at its parent's

    def json(self) -> Any:
        return json.loads(self.output.read_bytes())

    def counts(self) -> dict[str, Any]:
        return {key: value for key, value in self.json().items() if key != "run"}


def timed_run(command: Sequence[str | Path], output: Path) -> Run:
    with output.open("wb") as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3):
            stderr.seek(0)
            raise SystemExit(f"exit {process.returncode} from {process.args!r}: {stderr.read()!r}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)
