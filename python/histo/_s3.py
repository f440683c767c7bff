"""Sets s3fs up for many small objects."""

from collections.abc import Mapping
from typing import Any
from urllib.request import getproxies

import fsspec
from fsspec.asyn import sync

from histo._requests import AT_ONCE

# With any other option, a link might not reach the server in the way that the caller asked for.
_PLAIN_OPTIONS = {"key", "secret", "token", "profile", "anon", "endpoint_url", "region_name"}
_SECONDS_TO_WAIT = 60


def tuned(options: Mapping[str, Any]) -> dict[str, Any]:
    """botocore's ten connections would bound the requests, and its retries would multiply ours."""
    config: dict[str, Any] = {"max_pool_connections": AT_ONCE, "retries": {"total_max_attempts": 1}}
    if not options.get("anon"):
        config["signature_version"] = "s3v4"
    return {**options, "config_kwargs": config | dict(options.get("config_kwargs") or {})}


class SignedLinks:
    """botocore spends as long on a request as histo does on a photo. A link that it has signed costs less."""

    def __init__(self, fs: Any, options: Mapping[str, Any]) -> None:
        fs.retries = 1
        self._fs = fs
        # An object that was stored with Content-Encoding: gzip keeps its bytes, as it does with s3fs. Heeding
        # the environment's proxies costs two threads' turns a request, even if it names none.
        session = {"auto_decompress": False, "trust_env": bool(getproxies())}
        self._web = fsspec.filesystem("http", encoded=True, client_kwargs=session)
        names = {*options, *(options.get("client_kwargs") or {})} - {"client_kwargs"}
        self._credit = 8 if names <= _PLAIN_OPTIONS else 0

    def read(self, path: str, size: int) -> bytes:
        """Where links fail, as they do for a bucket in another region, s3fs has the last word."""
        if self._credit > 0:
            try:
                data: bytes = sync(self._fs.loop, self._follow, path, timeout=_SECONDS_TO_WAIT)
                self._credit += 1
                return data
            except Exception:
                self._credit -= 1
        return bytes(self._fs.cat_file(path, start=0, end=size + 1))

    async def _follow(self, path: str) -> Any:
        return await self._web._cat_file(await self._fs._url(path))
