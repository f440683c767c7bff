import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

Report: TypeAlias = Callable[[int, int], object]

_SECONDS_BETWEEN_DRAWS = 0.2


@contextlib.contextmanager
def reporting(progress: bool | Report | None) -> Iterator[Report | None]:
    """The caller's function, or one that keeps a line on stderr while the work lasts."""
    if callable(progress):
        yield progress
        return
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start = drawn_at = time.monotonic()
    width = 0

    def draw(done: int, found: int) -> None:
        nonlocal drawn_at, width
        if time.monotonic() < drawn_at + _SECONDS_BETWEEN_DRAWS:
            return
        drawn_at = time.monotonic()
        line = f"histo: {done:,} of {max(done, found):,} files, {done / (drawn_at - start):,.0f} files/s"
        width = max(width, len(line))
        print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield draw if progress else None
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)
