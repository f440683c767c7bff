"""Reads the image columns of Parquet files, several row groups at a time."""

from __future__ import annotations

import io
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from histo import _native
from histo._columns import Columns, NoImages
from histo._items import FAILED, SKIPPED, Batches, waiting_for

# Each batch takes the interpreter's lock, for which all readers wait.
_BATCH_BYTES = 16 << 20
_ROWS_IN_BATCH = 1024
# What is read of a row group in one turn. The datasets library writes groups of 100 MB.
_MOST_TURN_BYTES = 128 << 20
_LEAST_TURN_BYTES = 16 << 20
_MOST_TURN_ROWS = 16384
_BYTES_AHEAD_FOR_EACH_CORE = 96 << 20
# A larger page is read with one copy less.
_READ_BYTES = 32 << 10


class _SourceFile(io.RawIOBase):
    """A file that the library reads: a member of an archive, or a remote object."""

    def __init__(self, source: _native.Source) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._source.size())[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._source.size() - self._position, 0)
        data = self._source.read(self._position, left if size is None or size < 0 else min(size, left))
        self._position += len(data)
        return data


class _RowGroup:
    """It is read in turns of a bounded size, since its footer does not tell how large repeated images get."""

    def __init__(self, table: _Table, number: int, first: int, rows: int, size: int) -> None:
        self.row, self.end = first, first + rows
        self.turn_bytes = min(max(size + _BATCH_BYTES, _LEAST_TURN_BYTES), _MOST_TURN_BYTES)
        self.turn: Future[pa.Table | None] | None = None
        self.fault: Exception | None = None  # that keeps the rows from `row` on from being read
        self._columns = table.columns
        self._batches = table.batches(number, rows)

    def read_turn(self) -> pa.Table | None:
        batches, size, rows = [], 0, 0
        try:
            for batch in self._batches:
                batches.append(batch)
                size, rows = size + batch.get_total_buffer_size(), rows + len(batch)
                if self.row + rows < self.end and (size >= self.turn_bytes or rows >= _MOST_TURN_ROWS):
                    break
        except Exception as error:
            self.fault = error
        if not batches:
            return None
        images = self._columns.rows_of(pa.Table.from_batches(batches), self.row)
        self.row += rows
        return images


def _without_arrow_types(metadata: pq.FileMetaData) -> pq.FileMetaData:
    """pyarrow copies an image once into a view, but again as an array of its writer's type grows."""
    footer = io.BytesIO()
    metadata.write_metadata_file(footer)
    return pq.read_metadata(io.BytesIO(footer.getvalue().replace(b"ARROW:schema", b"ARROW:unused")))


class _Table:
    def __init__(self, file: str | _native.Source, image: str, label: str, mask: str | None) -> None:
        self._file = file
        self.metadata = None
        with self.open() as opened:
            self.metadata = _without_arrow_types(opened.metadata)
            self.columns = Columns(opened.schema_arrow, image, label, mask)

    def open(self, **options: Any) -> pq.ParquetFile:
        """A reader serves one thread."""
        file = self._file
        source = (
            pa.OSFile(os.fsencode(file)) if isinstance(file, str) else pa.PythonFile(_SourceFile(file), "r")
        )
        return pq.ParquetFile(
            source, metadata=self.metadata, page_checksum_verification=True, pre_buffer=False, **options
        )

    def row_groups(self) -> Iterator[_RowGroup]:
        """It asks nothing of a group's columns, as pyarrow ends the process if their metadata is damaged."""
        assert self.metadata is not None
        groups = [self.metadata.row_group(number) for number in range(self.metadata.num_row_groups)]
        counts = [group.num_rows for group in groups]
        if sum(counts) != self.metadata.num_rows or min(counts, default=0) < 0:
            raise ValueError("its footer is damaged: the numbers of rows do not add up")
        first = 0
        for number, group in enumerate(groups):
            yield _RowGroup(self, number, first, group.num_rows, group.total_byte_size)
            first += group.num_rows

    def batches(self, group: int, rows: int) -> Iterator[pa.RecordBatch]:
        """Each is as many rows as the one before shows to fit."""
        with self.open(buffer_size=_READ_BYTES, binary_type=pa.binary_view()) as file:
            for batch in file.reader.iter_batches(1, [group], self.columns.leaves, False):
                fitting = len(batch) * _BATCH_BYTES // max(batch.get_total_buffer_size(), 1)
                file.reader.set_batch_size(max(min(fitting, 16 * len(batch), _ROWS_IN_BATCH), 1))
                rows -= len(batch)
                yield batch
        if rows != 0:
            raise ValueError("the row group has other rows than it says")


@dataclass
class _Rows:
    batches: Batches
    total: int

    def __iter__(self) -> Batches:
        return self.batches


class Tables:
    """The files are opened in the order in which they are counted, and share one bound on reading ahead."""

    def __init__(self) -> None:
        cores = _native.usable_cores()
        self._pool = ThreadPoolExecutor(cores, "histo-parquet")
        self._lock = threading.Lock()
        self._waiting: deque[_RowGroup] = deque()
        self._room = cores * _BYTES_AHEAD_FOR_EACH_CORE

    def rows(self, file: str | _native.Source, image: str, label: str, mask: str | None) -> Iterable[Any]:
        try:
            groups = deque(_Table(file, image, label, mask).row_groups())
        except NoImages as error:
            return [[(SKIPPED, "", str(error))]]
        except Exception as error:
            return [[(FAILED, "", _reason(error))]]
        self._waiting.extend(groups)
        self._read_ahead()
        return _Rows(self._batches(groups), groups[-1].end if groups else 0)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._waiting.clear()

    def _read_ahead(self, needed: _RowGroup | None = None, freed: int = 0) -> None:
        with self._lock:
            self._room += freed
            while self._waiting and (self._room > 0 or (needed and not needed.turn)):
                group = self._waiting.popleft()
                self._room -= group.turn_bytes
                group.turn = self._pool.submit(group.read_turn)

    def _batches(self, groups: deque[_RowGroup]) -> Batches:
        while groups:
            group = groups.popleft()
            self._read_ahead(group)
            while turn := group.turn:
                yield from waiting_for(turn)
                try:
                    images = turn.result()
                except Exception as error:
                    images, group.fault = None, error
                has_more = group.row < group.end and not group.fault
                group.turn = self._pool.submit(group.read_turn) if has_more else None
                self._read_ahead(freed=0 if has_more else group.turn_bytes)
                if images is not None:
                    yield images
            if group.fault:
                yield [
                    (
                        FAILED,
                        "",
                        f"rows {group.row} to {group.end - 1} cannot be read: {_reason(group.fault)}",
                    )
                ]


def _reason(error: Exception) -> str:
    return str(error).strip().split("\n")[0][:300] or type(error).__name__
