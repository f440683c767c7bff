"""The encoded images of an Arrow column, as views of its buffers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from histo._items import FAILED, IMAGE, SKIPPED, Item


def holds_images(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0 and _is_binary(kind.field("bytes").type)
    return _is_binary(kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind)


def _is_binary(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return "binary" in str(kind) and kind.num_fields == 0


def image_column(schema: pa.Schema, wanted: str) -> str:
    """Raises LookupError if there is none, and ValueError if the one that is wanted will not do."""
    names = [field.name for field in schema if holds_images(field.type)]
    if not names:
        raise LookupError("no column holds encoded images (binary, or a struct with `bytes`)")
    if wanted in names or (len(names) == 1 and not wanted):
        return wanted or str(names[0])
    problem = f"no column `{wanted}` holds images" if wanted else "several columns may hold images"
    raise ValueError(f"{problem}: choose among {', '.join(names)} with --column or column=")


def items_of(column: pa.Array, first: int) -> list[Item]:
    """Each is named by its row and, if it has one, its file's name."""
    paths: list[Any] = [None] * len(column)
    if pa.types.is_struct(column.type):
        fields = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
        column = fields["bytes"]
        paths = fields["path"].to_pylist() if "path" in fields else paths
    items: list[Item] = []
    for row, (path, data) in enumerate(zip(paths, _views_of(column), strict=True), first):
        name = f"{row}-{path.rpartition('/')[2]}" if path and isinstance(path, str) else str(row)
        if data is not None:
            items.append((IMAGE, name, data))
        elif path:
            items.append((FAILED, name, "the row holds only the image's path, and not its bytes"))
        else:
            items.append((SKIPPED, name, ""))
    return items


def _views_of(column: pa.Array) -> Iterator[Any]:
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if column.null_count or column.type not in (pa.binary(), pa.large_binary()) or len(column) == 0:
        values = (value.value if isinstance(value, pa.DictionaryScalar) else value for value in column)
        return (value.as_buffer() if value.is_valid else None for value in values)
    _, offsets, data = column.buffers()
    width = np.int32 if column.type == pa.binary() else np.int64
    ends = np.frombuffer(offsets, width, column.offset + len(column) + 1)[column.offset :].tolist()
    view = memoryview(data or b"")
    return (view[start:end] for start, end in zip(ends, ends[1:], strict=False))
