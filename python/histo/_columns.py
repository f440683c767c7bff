"""Which columns of a table have the images, their labels and their masks."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_NAME_OF_MASKS = re.compile(r"(^|[_ .-])(masks?|labels?|annotations?|seg|segmentation|gt)($|[_ .-])", re.I)
# The datasets library stores these as it does images.
_OTHER_MEDIA = ("Audio", "Video", "Pdf")


class NoImages(LookupError):
    pass


class _Column(NamedTuple):
    """Encoded files, at any depth of structs and lists."""

    steps: tuple[str, ...]
    leaves: range  # Parquet's columns
    is_list: bool


class Columns:
    """The arguments are ParquetReader::Columns. Raises NoImages, or ValueError for a wrong choice."""

    def __init__(self, schema: pa.Schema, image: str, label: str, mask: str | None) -> None:
        features, leaves = _features_of(schema), _leaves_of(pa.struct(list(schema)))
        found = [*_columns_in(pa.struct(list(schema)), features, _Column((), range(0), False))]
        # A name that holds a dot goes before a struct's field.
        columns = {".".join(it.steps): it for it in sorted(found, key=lambda it: -len(it.steps))}
        self._mask_name = "" if mask is None else _mask_column(columns, image, mask)
        self._mask = columns.pop(self._mask_name) if self._mask_name else None
        self._image = columns[_image_column(columns, image)]
        self._label = label and _label_column(schema, label)
        self._class_names = _class_names(features.get(label))
        wanted = [*self._image.leaves, *(self._mask.leaves if self._mask else ())]
        self.leaves = sorted([*wanted, *(leaves[schema.get_field_index(label)] if label else ())])

    def rows_of(self, table: pa.Table, first: int) -> pa.Table:
        """One for each image, as python/native/arrow_rows.cpp takes them. No image is copied."""
        rows, images, paths = _files_in(table, self._image)
        places = labels = pa.nulls(len(rows))
        if self._image.is_list:
            places = _numbers(np.arange(len(rows)) - np.searchsorted(rows, rows))
        if self._label:
            texts = [self._text_of(label) for label in table.column(self._label).to_pylist()]
            labels = pa.array(texts, pa.string()).take(_numbers(rows))
        arrays, names = [_numbers(rows + first), places, images, paths, labels], [""] * 5
        if self._mask:
            rows_of_masks, *masks = _files_in(table, self._mask)
            if not np.array_equal(rows_of_masks, rows):
                if self._mask.is_list:
                    raise ValueError("a row has more masks than images, or fewer")
                # Views have no take().
                masks = [column.cast(pa.large_binary()).take(_numbers(rows)) for column in masks]
            arrays, names = arrays + masks, [*names, self._mask_name, ""]
        return pa.Table.from_arrays(arrays, names)

    def _text_of(self, label: object) -> str:
        if isinstance(label, list):
            return " ".join(map(self._text_of, label))
        # A data frame with a gap turns its whole numbers into floats.
        if isinstance(label, float) and (label.is_integer() or label != label):
            label = int(label) if label.is_integer() else None
        if self._class_names and isinstance(label, int) and label < len(self._class_names):
            return self._class_names[label] if label >= 0 else ""  # a test split has -1
        return "" if label is None else str(label)


def holds_images(kind: pa.DataType) -> bool:
    kind = _stored(kind)
    if pa.types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0 and _is_binary(kind.field("bytes").type)
    return _is_binary(kind)


def _stored(kind: pa.DataType) -> pa.DataType:
    return kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind


def _is_binary(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return "binary" in str(kind) and kind.num_fields == 0


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _leaves_of(kind: pa.DataType, first: int = 0) -> list[range]:
    """Of each of its fields."""
    spans = []
    for number in range(_stored(kind).num_fields):
        inner = _leaves_of(_stored(kind).field(number).type, first)
        spans.append(range(first, inner[-1].stop if inner else first + 1))
        first = spans[-1].stop
    return spans


def _columns_in(kind: pa.DataType, feature: Any, at: _Column) -> Iterator[_Column]:
    kind, feature = _stored(kind), _element_of(feature)
    if at.steps and holds_images(kind):
        if feature.get("_type") not in _OTHER_MEDIA:
            yield at
    elif _is_list(kind):
        yield from _columns_in(kind.value_type, feature, at._replace(is_list=True))
    elif pa.types.is_struct(kind):
        for field, leaves in zip(kind, _leaves_of(kind, at.leaves.start), strict=True):
            below = _Column((*at.steps, field.name), leaves, at.is_list)
            yield from _columns_in(field.type, feature.get(field.name), below)


def _files_in(table: pa.Table, column: _Column) -> tuple[NDArray[np.int64], Any, Any]:
    """The row, the bytes and the path of each."""

    def fields_of(struct: Any) -> dict[str, Any]:
        return dict(zip((field.name for field in struct.type), struct.flatten(), strict=True))

    rows, values = np.arange(len(table)), table
    for step in column.steps:
        values = table.column(step) if values is table else fields_of(values)[step]
        while _is_list(values.type) or isinstance(values.type, pa.BaseExtensionType):
            import pyarrow.compute as pc

            if _is_list(values.type):
                rows = np.repeat(rows, pc.list_value_length(values).fill_null(0).to_numpy())
                values = pc.list_flatten(values)
            else:
                values = pa.chunked_array([it.storage for it in values.chunks], values.type.storage_type)
    fields = fields_of(values) if pa.types.is_struct(values.type) else {"bytes": values}
    return rows, fields["bytes"], fields.get("path", pa.nulls(len(rows)))


def _numbers(values: NDArray[Any]) -> pa.Array:
    """pa.array would import pandas."""
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def _foremost(columns: dict[str, _Column]) -> list[str]:
    """Those in lists and structs are chosen unasked only if there are no others."""
    return [name for name, it in columns.items() if len(it.steps) == 1 and not it.is_list] or [*columns]


def _image_column(columns: dict[str, _Column], wanted: str) -> str:
    if not columns:
        raise NoImages("no column holds encoded images (binary, or a struct with `bytes`)")
    if wanted in columns or (len(_foremost(columns)) == 1 and not wanted):
        return wanted or _foremost(columns)[0]
    problem = f"no column `{wanted}` holds images" if wanted else "several columns may hold images"
    raise ValueError(f"{problem}: choose among {', '.join(columns)} with --column or column=")


def _mask_column(columns: dict[str, _Column], image: str, wanted: str) -> str:
    names = [*columns] if wanted else _foremost(columns)
    if not names or (not wanted and len(names) == 1):
        return ""
    others = [name for name in names if name != image]
    found = [name for name in others if (name == wanted if wanted else _NAME_OF_MASKS.search(name))]
    if len(found) == 1 and len(names) > 1:
        return found[0]
    problem = f"no column `{wanted}` holds masks" if wanted else "several columns may hold masks"
    raise ValueError(f"{problem}: choose among {', '.join(others)} with --mask-layer or mask_layer=")


def _label_column(schema: pa.Schema, wanted: str) -> str:
    def holds_labels(kind: pa.DataType) -> bool:
        kind = getattr(kind, "value_type", kind)
        return not holds_images(kind) and not pa.types.is_nested(kind)

    names = [field.name for field in schema if holds_labels(field.type)]
    if wanted not in names:
        advice = f": choose among {', '.join(names)} with --label-column or label_column=" if names else ""
        raise ValueError(f"no column `{wanted}` holds labels{advice}")
    return wanted


def _features_of(schema: pa.Schema) -> dict[str, Any]:
    """As the datasets library describes the columns."""
    try:
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    except (LookupError, TypeError, ValueError):
        return {}


def _element_of(feature: Any) -> dict[str, Any]:
    if isinstance(feature, list) and feature:
        return _element_of(feature[0])
    if not isinstance(feature, dict):
        return {}
    return _element_of(feature["feature"]) if "feature" in feature and "_type" in feature else feature


def _class_names(feature: Any) -> list[str]:
    names = _element_of(feature).get("names")
    return [str(name) for name in names] if isinstance(names, list) else []
