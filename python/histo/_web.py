"""Parts of files on web servers, some of which send only whole ones."""

import os
import shutil
import tempfile
import threading
from typing import IO, Any

_MOST_FILES = 16


class _WebFile:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.is_probed = False
        self.copy: IO[bytes] | None = None


class WebParts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._files: dict[str, _WebFile] = {}  # the last to be used comes last

    def read(self, fs: Any, url: str, start: int, end: int) -> bytes:
        with self._lock:
            file = self._files[url] = self._files.pop(url, _WebFile())
            if len(self._files) > _MOST_FILES:
                del self._files[next(iter(self._files))]
        with file.lock:
            if not file.is_probed:
                file.copy = _copy_unless_in_parts(fs, url)
                file.is_probed = True
        if file.copy:
            return os.pread(file.copy.fileno(), end - start, start)
        return bytes(fs.cat_file(url, start=start, end=end))


def _copy_unless_in_parts(fs: Any, url: str) -> IO[bytes] | None:
    headers = {**fs.kwargs.get("headers", {}), "Range": "bytes=0-0"}
    with fs.open(url, block_size=0, headers=headers) as stream:
        head = stream.read(1) + stream.read(1)
        if len(head) < 2:
            return None
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as it is read
        copy.write(head)
        shutil.copyfileobj(stream, copy, 1 << 20)
        copy.flush()
        return copy
