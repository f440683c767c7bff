from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from histo import _native
from histo._options import Path, ScanOptions, existing_paths, native_options, settings_of, wants_rows
from histo._progress import Report, reporting
from histo._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def scan(
    paths: Path | Iterable[Path],
    *,
    per_image: bool = False,
    progress: bool | Report | None = None,
    **options: Unpack[ScanOptions],
) -> Result:
    """Counts image files, folders, and tar or zip archives.

    The options are the program's flags: `color="rgb"`, `ignore=[0, 255]`, `range=(0, 1)`, `output="run.db"`.
    `per_image` keeps the rows for `Result.to_arrow()`. `progress` is shown in terminals and notebooks unless
    it is False; a function is called with the files done and found.
    """
    chosen = native_options(settings_of(options))
    with reporting(progress) as report:
        counts, rows = _native.scan(existing_paths(paths), chosen, wants_rows(per_image), report)
    return with_warnings(Result(counts, [rows] if per_image else None))


def load(store: Path, *, per_image: bool = True) -> Result:
    """Reads what `output=` or the program's `-o` saved. `per_image=False` spares the memory of the rows."""
    counts, rows = _native.load(existing_paths([store])[0], wants_rows(per_image))
    for note in counts.notes():
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return with_warnings(Result(counts, [rows] if per_image else None))


def with_warnings(result: Result) -> Result:
    """Says what the program says by its exit code."""
    if failed := result.failed:
        first = f"{failed[0].path!r}: {failed[0].reason}"
        message = f"{len(failed):,} of the files failed (see Result.failed); the first is {first}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    elif result.counted == 0:
        warnings.warn(f"no image was counted ({result.skipped:,} skipped)", RuntimeWarning, stacklevel=3)
    return result
