"""Keeps keys and tokens out of the messages of file systems, which may quote whatever they were given."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

_SECRET_NAME = re.compile(
    r"key|secret|token|passw|auth|credential|sas|cookie|connection_string|headers", re.I
)
_SECRET_VARIABLE = re.compile(r"^(AWS|AZURE|GOOGLE|GCS|HF|FSSPEC)_.*(KEY|SECRET|TOKEN|PASSW|STRING)")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(?<=\S)\?[^\s'\"]+")
_LEAST_LENGTH = 4


def _secrets_in(value: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _secrets_in(inner, is_secret or bool(_SECRET_NAME.search(str(name))))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _secrets_in(inner, is_secret)
    elif is_secret and isinstance(value, str | bytes):
        yield os.fsdecode(value)
        yield from os.fsdecode(value).split()[-1:]  # "Bearer TOKEN"


def without_secrets(text: str, storage_options: Mapping[str, Any], url: str) -> str:
    secrets = set(_secrets_in(storage_options, False))
    secrets.update(value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    secrets.update(unquote(login[:-1].split(":", 1)[-1]) for login in _LOGIN.findall(url))
    secrets.update([quote(secret, safe="") for secret in secrets])
    text = _QUERY.sub("", _LOGIN.sub("", text))
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _LEAST_LENGTH:
            text = text.replace(secret, "***")
    return text
