"""Keyword arguments, turned into the program's flags."""

import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from histo import _native

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class WorkOptions(TypedDict, total=False):
    """The options that every part of a dataset is counted with."""

    color: Literal["native", "rgb", "gray", "index"] | None
    ignore: float | Iterable[float] | None
    keep_nodata: bool | None
    bins: int | None
    range: tuple[float, float] | None
    mode: Literal["serial", "bulk", "streams", "multi-stream"] | None
    decode: Literal["auto", "cpu", "gpu"] | None
    streams: int | None
    batch_bytes: int | str | None
    max_image_memory: int | str | None
    max_pixels: int | None
    max_bands: int | None


class ScanOptions(WorkOptions, total=False):
    device: str | None
    threads: int | None
    shard: tuple[int, int] | None
    output: Path | None


_PAIR_SEPARATORS = {"range": b":", "shard": b"/"}


def _as_typed(value: object) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return repr(float(value)).encode()
    return str(value).encode()


def _values_of(name: str, value: Any) -> list[bytes]:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [_as_typed(value)]
    values = [_as_typed(each) for each in value]
    if name == "ignore":
        return values
    if name not in _PAIR_SEPARATORS or len(values) != 2:
        raise ValueError(f"{name} takes {'two values' if name in _PAIR_SEPARATORS else 'one value'}")
    return [_PAIR_SEPARATORS[name].join(values)]


def flags_of(options: Mapping[str, object], allowed: type = ScanOptions) -> list[tuple[str, bytes]]:
    """None leaves an option unset."""
    for name in options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}; choose from {', '.join(allowed.__annotations__)}")
    given = {name: value for name, value in options.items() if value is not None}
    return [(name.replace("_", "-"), text) for name in given for text in _values_of(name, given[name])]


def wants_rows(per_image: object) -> bool:
    """The program's --per-image names a file, which would pass for True here and never be written."""
    if isinstance(per_image, str | bytes | os.PathLike):
        raise TypeError("per_image is True or False; write the rows from Result.to_arrow()")
    return bool(per_image)


def native_options(flags: Iterable[tuple[str, bytes]]) -> _native.Options:
    options = _native.Options()
    for name, value in flags:
        options.set(name, value)
    return options


def existing_paths(paths: Path | Iterable[Path]) -> list[bytes]:
    """Raises OSError for one that is not there."""
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
    if not several:
        raise ValueError("name an image, a folder or an archive")
    encoded = [os.fsencode(path) for path in several]
    for path in several:
        os.stat(path)
    return encoded
