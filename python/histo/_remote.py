"""Lists and reads URLs through fsspec."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from itertools import islice
from typing import Any, TypeAlias, TypeVar

import fsspec

from histo import _native, _s3
from histo._items import FAILED, MATCH, OBJECT, REFUSED, SKIPPED, Batches, Item, Object, waiting_for
from histo._requests import AT_ONCE, Requests, is_verdict
from histo._secrets import without_secrets
from histo._web import WebParts

Info: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

_SIDECAR_SUFFIXES = (".msk", ".MSK", ".aux.xml", ".AUX.XML")
# Asking for a named file's sidecars takes four requests, and these hardly ever have any.
_WITHOUT_SIDECARS = (
    ".jpg",
    ".jpeg",
    ".webp",
    ".tar",
    ".gz",
    ".tgz",
    ".zst",
    ".zip",
    ".npy",
    ".npz",
    ".parquet",
)
_VERSION_FIELDS = (
    *("ETag", "etag", "generation", "md5Hash", "blob_id", "sha"),
    *("LastModified", "last_modified", "Last-Modified", "updated", "mtime", "modify", "created", "CRC"),
)
_THREAD_SAFE = {"file", "memory", "hf", "hdfs"}
_FOLDERS_AHEAD = 16
_ITEMS_IN_BATCH = 256


class _Place:
    """A URL that was named, and its file system."""

    def __init__(self, url: str, storage_options: Mapping[str, Any]) -> None:
        self.url = url
        is_s3 = url.startswith(("s3://", "s3a://"))
        options = _s3.tuned(storage_options) if is_s3 else dict(storage_options)
        # A kept file system would give the listings of an earlier run.
        self.fs, self.path = fsspec.core.url_to_fs(url, **{"use_listings_cache": False} | options)
        self.links = _s3.SignedLinks(self.fs, storage_options) if is_s3 else None
        protocols = {self.fs.protocol} if isinstance(self.fs.protocol, str) else set(self.fs.protocol)
        self.is_web = "http" in protocols
        is_thread_safe = self.fs.async_impl or protocols & _THREAD_SAFE
        self.turn: Any = contextlib.nullcontext() if is_thread_safe else threading.Lock()
        # What comes before a path in its URL.
        inner, tail = url.rstrip("/"), self.path.rstrip("/")
        self._start = inner.removesuffix(tail) if tail and inner.endswith(tail) else None
        if "://" in url.partition("::")[0] and "://" in url.partition("::")[2]:
            # A file within another is named as an archive's member is.
            self._start = _native.shown(url.partition("::")[2]) + "/"

    def shown(self, path: str) -> str:
        url = self.fs.unstrip_protocol(path) if self._start is None else self._start + path
        return _native.shown(url)

    def object(self, info: Info, neighbours: Mapping[str, Info]) -> Object:
        path = info["name"]
        version = "".join(str(info[field]) for field in _VERSION_FIELDS if info.get(field))
        if version and self.is_web:
            version += hashlib.sha256(os.fsencode(path)).hexdigest()  # its query is no part of its name
        sidecars = (
            (suffix, self.object(neighbours[path + suffix], {}))
            for suffix in _SIDECAR_SUFFIXES
            if path + suffix in neighbours
        )
        return Object(f"{self.url}\0{path}", info["size"], version, 0, tuple(sidecars))


class Remote:
    def __init__(self, storage_options: Mapping[str, Any], note_refusal: Callable[[Exception], None]) -> None:
        self._options = storage_options
        self._note_refusal = note_refusal
        self._requests = Requests()
        self._web = WebParts()
        self._lock = threading.Lock()
        self._places: dict[str, _Place] = {}
        self._has_answered = False

    def listing(self, url: str) -> Batches:
        return self._items_at(url, self._requests.submit(self._look_up, url))

    def fetch(self, key: str, size: int, offset: int, count: int, delivery: _native.Delivery) -> None:
        self._requests.submit(self._deliver, key, size, offset, count, delivery)

    def close(self) -> None:
        self._requests.close()

    def _place(self, url: str) -> _Place:
        with self._lock:
            if url not in self._places:
                if len(self._places) > 16 * AT_ONCE:
                    self._places.clear()
                self._places[url] = _Place(url, self._options)
            return self._places[url]

    def _ask(self, place: _Place, request: Callable[[], Value]) -> Value:
        with place.turn:
            answer = self._requests.retried(request)
        self._has_answered = True
        return answer

    def _reason(self, error: BaseException, url: str) -> str:
        if isinstance(error, FileNotFoundError):
            if is_verdict(error) and getattr(error.__cause__, "status", 404) == 404:
                return "No such file or directory"
            error = error.__cause__ or error
        text = without_secrets(str(error), self._options, url).strip().split("\n")[0][:300]
        return f"{type(error).__name__}: {text}".removesuffix(": ")

    def _deliver(self, key: str, size: int, offset: int, count: int, delivery: _native.Delivery) -> None:
        url, path = key.split("\0", 1)

        def read() -> bytes:
            # A byte more than the last shows whether it has grown.
            end = offset + count + (offset + count == size)
            if place.links and count == size:
                data = place.links.read(path, size)
            elif not place.is_web:
                data = place.fs.cat_file(path, start=offset, end=end)
            elif count == size:
                data = place.fs.cat_file(path)
            else:
                data = self._web.read(place.fs, path, offset, end)
            if len(data) != count:
                raise OSError(f"{len(data)} bytes came in place of {count}: it was cut, or has changed")
            return data

        try:
            place = self._place(url)
            delivery.give(self._ask(place, read))
        except Exception as error:
            delivery.fail(f"cannot be read: {self._reason(error, url)}")

    def _look_up(self, url: str) -> tuple[_Place, int, list[Info], dict[str, Info]]:
        """The kind of item that the URL names, what it names, and the sidecars of that."""
        place = self._place(url)
        fs, path = place.fs, place.path
        is_pattern = "*" in path.split("?")[0] if place.is_web else glob.has_magic(path)
        try:
            if place.is_web and (is_pattern or path.endswith("/")):
                infos = [] if is_pattern else [{"name": path, "type": "directory"}]
            else:
                infos = [self._ask(place, lambda: fs.info(path)) | {"name": path}]
        except FileNotFoundError as error:
            if not is_pattern or not is_verdict(error):
                raise
            infos = []
        if infos:
            return place, OBJECT, infos, self._sidecars_of(place, infos[0])
        found = self._ask(place, lambda: fs.glob(path, detail=True))
        infos = [found[name] for name in sorted(found, key=_in_walk_order)]
        if not infos:
            raise FileNotFoundError(path)
        if all(name.lower().endswith(_WITHOUT_SIDECARS) for name in found):
            return place, MATCH, infos, {}
        return place, MATCH, infos, self._ask(place, lambda: fs.glob(path + ".*", detail=True))

    def _sidecars_of(self, place: _Place, info: Info) -> dict[str, Info]:
        path, found = info["name"], {}
        if info["type"] == "directory" or place.is_web or path.lower().endswith(_WITHOUT_SIDECARS):
            return {}
        for name in (path + suffix for suffix in _SIDECAR_SUFFIXES):
            with contextlib.suppress(FileNotFoundError, PermissionError):
                found[name] = self._ask(place, lambda name=name: place.fs.info(name))  # type: ignore[misc]
        return found

    def _items_at(self, url: str, lookup: Future[tuple[_Place, int, list[Info], dict[str, Info]]]) -> Batches:
        yield from waiting_for(lookup)
        if error := lookup.exception():
            yield [self._failure(_native.shown(url), url, error)]
            return
        place, kind, infos, sidecars = lookup.result()
        for info in infos:
            if info["type"] == "directory":
                root = place.shown(info["name"].rstrip("/") + "/")
                yield from self._walk(place, info["name"], root, self._list_later(place, info["name"]))
            else:
                yield [self._item(place, kind, info, sidecars, "")]

    def _failure(self, path: str, url: str, error: BaseException) -> Item:
        """A wrong name or key ends the run. A server that goes away in the middle of it does not."""
        reason = self._reason(error, url)
        if self._has_answered and not is_verdict(error):
            return FAILED, path, reason
        kinds = (FileNotFoundError, PermissionError, ImportError, ValueError)
        kind = next((kind for kind in kinds if isinstance(error, kind)), OSError)
        if kind is FileNotFoundError and not is_verdict(error):
            kind = OSError
        self._note_refusal(kind(f"{path}: {reason}"))
        return REFUSED, path, reason

    def _item(self, place: _Place, kind: int, info: Info, neighbours: Mapping[str, Info], root: str) -> Item:
        path = place.shown(info["name"])
        if info.get("size") is None:
            return FAILED, path, "the server does not tell its size: download it", root
        return kind, path, place.object(info, neighbours), root

    def _list_later(self, place: _Place, folder: str) -> Future[list[Info]]:
        def names() -> list[Info]:
            below = folder.rstrip("/")
            infos = self._ask(place, lambda: place.fs.ls(folder, detail=True))
            # A bucket may hold an empty object that stands for a folder.
            infos = [info for info in infos if info["name"].rstrip("/") != below]
            if place.is_web:  # a page of links tells no sizes
                infos = [info for info in infos if "?" not in info["name"]]
                infos = [self._with_size(place, info) for info in infos]
            return sorted(infos, key=lambda info: _in_walk_order(info["name"]))

        return self._requests.submit(names)

    def _with_size(self, place: _Place, info: Info) -> Info:
        return info if info["type"] == "directory" else self._ask(place, lambda: place.fs.info(info["name"]))

    def _walk(self, place: _Place, folder: str, root: str, listing: Future[list[Info]]) -> Batches:
        yield from waiting_for(listing)
        if error := listing.exception():
            reason = f"the folder cannot be read: {self._reason(error, place.url)}"
            path = place.shown(folder)
            yield [(FAILED, path, reason, root if len(root) < len(path) else "")]
            return
        infos = listing.result()
        sidecars = {info["name"]: info for info in infos if info["name"].endswith(_SIDECAR_SUFFIXES)}
        folders = (info["name"] for info in infos if info["type"] == "directory" and not _is_hidden(info))
        ahead = deque(self._list_later(place, name) for name in islice(folders, _FOLDERS_AHEAD))
        batch: list[Item] = []
        for info in infos:
            if len(batch) == _ITEMS_IN_BATCH or (batch and info["type"] == "directory"):
                yield batch
                batch = []
            if _is_hidden(info):
                batch.append((SKIPPED, place.shown(info["name"]), "", root))
            elif info["type"] == "directory":
                ahead.extend(self._list_later(place, name) for name in islice(folders, 1))
                yield from self._walk(place, info["name"], root, ahead.popleft())
            else:
                batch.append(self._item(place, OBJECT, info, sidecars, root))
        yield batch


def _in_walk_order(path: str) -> list[bytes]:
    return os.fsencode(path.rstrip("/")).split(b"/")


def _is_hidden(info: Info) -> bool:
    name = info["name"].rstrip("/").rsplit("/", 1)[-1]
    return bool(name.startswith(".") or name == "__MACOSX")
