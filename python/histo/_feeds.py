"""Encoded files that a caller has in memory, as batches of items."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from histo._items import FAILED, FILE, IMAGE, SKIPPED, Batches, Item, missing_extra

_BATCH_BYTES = 4 << 20
_ITEMS_IN_BATCH = 256


def in_batches(items: Iterable[tuple[Item, int]]) -> Batches:
    """Takes each item with its size."""
    batch: list[Item] = []
    size = 0
    for item, more in items:
        batch.append(item)
        size += more
        if size >= _BATCH_BYTES or len(batch) == _ITEMS_IN_BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def batches_of_files(files: Any, column: str) -> Batches:
    if isinstance(files, str | os.PathLike):
        raise TypeError("scan_bytes takes encoded files; histo.scan takes paths")
    if hasattr(files, "__arrow_c_stream__") or hasattr(files, "__arrow_c_array__"):
        if not _is_series_of_objects(files):
            return _batches_of_arrow(files, column)
    elif isinstance(files, bytes | bytearray | memoryview):
        files = [files]
    return in_batches(map(_item_of, files.items() if isinstance(files, Mapping) else files))


def _is_series_of_objects(files: Any) -> bool:
    """Pandas would copy it all to make a stream."""
    return str(getattr(files, "dtype", "")) == "object"


def _item_of(file: Any) -> tuple[Item, int]:
    name, data = "", file
    if isinstance(file, Mapping) and "bytes" in file:  # as the datasets library gives them
        name, data = file.get("path") or "", file["bytes"]
        if data is None and name:
            return (FAILED, name, "it holds only the image's path, and not its bytes"), 0
    elif isinstance(file, tuple | list) and len(file) == 2:
        name, data = file
    name = os.fsdecode(name) if isinstance(name, bytes | os.PathLike) else str(name)
    if "\0" in name:
        raise ValueError("a name holds a NUL byte")
    if data is None:
        return (SKIPPED, name, ""), 0
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"scan_bytes takes bytes or (name, bytes), not {type(data).__name__}") from None
    # A generator may fill the same buffer again.
    return (FILE if name else IMAGE, name, data if isinstance(data, bytes) else view.tobytes()), view.nbytes


def _batches_of_arrow(data: Any, column: str) -> Batches:
    try:
        from histo._arrow import items_of
    except ImportError as error:
        raise missing_extra(error, "reading Arrow data", "parquet") from None
    row = 0
    for array in _arrays_of(data, column):
        for start in range(0, len(array), _ITEMS_IN_BATCH):
            yield items_of(array.slice(start, _ITEMS_IN_BATCH), row + start)
        row += len(array)


def _arrays_of(data: Any, column: str) -> Iterator[Any]:
    import pyarrow as pa

    from histo._arrow import holds_images, image_column

    if isinstance(data, pa.ChunkedArray):
        chunks = data.chunks
    elif hasattr(data, "__arrow_c_array__"):
        chunks = [data if isinstance(data, pa.Array) else pa.array(data)]
    elif hasattr(data, "schema") or hasattr(data, "columns"):
        chunks = (batch.to_struct_array() for batch in pa.RecordBatchReader.from_stream(data))
    else:
        chunks = pa.chunked_array(data).chunks
    for chunk in chunks:
        if holds_images(chunk.type) and not (column and pa.types.is_struct(chunk.type)):
            yield chunk
            continue
        if not pa.types.is_struct(chunk.type):
            raise TypeError(f"a column of {chunk.type} holds no encoded images")
        try:
            name = image_column(pa.schema(list(chunk.type)), column)
        except LookupError as error:
            raise ValueError(str(error)) from None
        yield chunk.flatten()[chunk.type.get_field_index(name)]
