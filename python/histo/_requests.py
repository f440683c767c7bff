"""Runs requests many at a time, and tries them again."""

import random
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Value = TypeVar("Value")

AT_ONCE = 64
_PAUSES = (0.1, 0.5, 2.0)
# After this many have failed for good with no success between them, the server is taken to be gone.
_FAILURES_THAT_DECIDE = 16
_VERDICTS = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError, ImportError)


def is_verdict(error: BaseException) -> bool:
    """Whether the server has answered, and would answer so again."""
    cause = error.__cause__
    status = getattr(error, "status", None) or getattr(cause, "status", None)
    if isinstance(status, int):
        return 400 <= status < 500 and status not in (408, 429)
    # fsspec's HTTP takes any fault for a missing file.
    return isinstance(error, _VERDICTS) and not isinstance(cause, OSError | TimeoutError)


class Requests:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(AT_ONCE, "histo-request")
        self._closed = threading.Event()
        self._probing = threading.Lock()
        self._failures_in_a_row = 0
        self._last_failure: Exception = ConnectionError()

    def submit(self, work: Callable[..., Value], *arguments: Any) -> Future[Value]:
        return self._pool.submit(work, *arguments)

    def retried(self, request: Callable[[], Value]) -> Value:
        """While the server is gone, one request at a time asks again, and the others fail at once."""
        if self._failures_in_a_row < _FAILURES_THAT_DECIDE:
            return self._with_pauses(request, _PAUSES)
        if not self._probing.acquire(blocking=False):
            raise ConnectionError(f"the server has stopped answering ({self._last_failure})")
        try:
            return self._with_pauses(request, ())
        finally:
            self._probing.release()

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _with_pauses(self, request: Callable[[], Value], pauses: tuple[float, ...]) -> Value:
        try:
            answer = request()
        except Exception as error:
            if is_verdict(error):
                raise
            is_gone = self._failures_in_a_row >= _FAILURES_THAT_DECIDE
            if is_gone or not pauses or self._closed.wait(pauses[0] * random.uniform(0.5, 1)):
                self._failures_in_a_row += 1
                self._last_failure = error
                raise
        else:
            self._failures_in_a_row = 0
            return answer
        return self._with_pauses(request, pauses[1:])
