"""What compare, audit, report and merge take as a dataset."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from histo import _native
from histo._options import Path, existing_paths
from histo._result import Result

if TYPE_CHECKING:
    from histo._native import _Side

Source: TypeAlias = Path | Result
Dataset: TypeAlias = Source | Iterable[Source]


class Saved(NamedTuple):
    """The store that a result was loaded from, which has its histograms."""

    named: bytes
    absolute: bytes
    stamp: tuple[int, int]

    @classmethod
    def at(cls, path: bytes) -> Saved:
        status = os.stat(path)
        return cls(path, os.path.abspath(path), (status.st_size, status.st_mtime_ns))

    def path(self) -> bytes:
        if Saved.at(self.absolute).stamp != self.stamp:
            raise ValueError(f"{os.fsdecode(self.named)} has changed since it was loaded: load it again")
        return self.named if os.path.abspath(self.named) == self.absolute else self.absolute


def side_of(dataset: Dataset) -> _Side:
    sources = [dataset] if isinstance(dataset, str | bytes | os.PathLike | Result) else list(dataset)
    paths: list[bytes] = []
    results: list[list[_native.Records]] = []
    for source in sources:
        if not isinstance(source, Result):
            paths += existing_paths([source])
            continue
        # Those of old pickles have no histograms.
        if not source._rows or any(len(chunk) < 6 for chunk in source._rows):
            raise ValueError("the result has no rows: scan with per_image=True, or pass a store")
        origins = [chunk[5] for chunk in source._rows]
        paths += [origin.path() for origin in origins if isinstance(origin, Saved)]
        if scans := [origin for origin in origins if isinstance(origin, _native.Records)]:
            results.append(scans)
    return paths, results
