"""A real S3 server on loopback, behind a proxy that can slow or cut it, for the benchmark and the tests.

The server is SeaweedFS: `weed` on the PATH, or the program that HISTO_WEED names.
"""

import asyncio
import contextlib
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

KEY, SECRET = "histo-test-key", "histo-test-secret"
WEED = shutil.which(os.environ.get("HISTO_WEED", "weed"))
_PROCESSES = multiprocessing.get_context("spawn")


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def storage_options(port: int) -> dict[str, Any]:
    return {
        "key": KEY,
        "secret": SECRET,
        "endpoint_url": f"http://127.0.0.1:{port}",
        "client_kwargs": {"region_name": "us-east-1"},
    }


@contextlib.contextmanager
def local_s3() -> Iterator[int]:
    """Gives its port. It has one bucket, `data`."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    import s3fs

    assert WEED, "SeaweedFS is not installed"
    names = [f"{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")]
    ports = _free_ports(len(names))
    with tempfile.TemporaryDirectory(prefix="s3") as folder:
        user = {
            "name": "test",
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        flags = [
            *("-s3", "-s3.config=s3.json", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0"),
            *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
        ]
        quiet = subprocess.DEVNULL
        server = subprocess.Popen([WEED, "server", *flags], cwd=folder, stdout=quiet, stderr=quiet)
        try:
            deadline = time.monotonic() + 120
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", ports[0])) == 0:
                        break
                assert server.poll() is None and time.monotonic() < deadline, "SeaweedFS did not start"
                time.sleep(0.1)
            s3fs.S3FileSystem(**storage_options(ports[0])).mkdir("data")
            yield ports[0]
        finally:
            server.kill()
            server.wait()


class Proxy:
    """In a process of its own. Its settings can change while it runs."""

    def __init__(self, server_port: int) -> None:
        self.port = _free_ports(1)[0]
        self.delay = _PROCESSES.RawValue("d", 0)  # seconds, for each request
        self.cut_every = _PROCESSES.RawValue("q", 0)  # one answer in so many ends half way
        self.bytes_left = _PROCESSES.RawValue("q", 1 << 62)  # and then the server seems to be gone
        self.requests = _PROCESSES.RawValue("q", 0)
        self._server_port = server_port

    @contextlib.contextmanager
    def running(self) -> Iterator["Proxy"]:
        ready = _PROCESSES.Event()
        process = _PROCESSES.Process(target=self._run, args=(ready,), daemon=True)
        process.start()
        try:
            assert ready.wait(60)
            yield self
        finally:
            process.kill()
            process.join()

    def _run(self, ready: Any) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(self._connect, "127.0.0.1", self.port, backlog=1024)
            ready.set()
            await server.serve_forever()

        asyncio.run(serve())

    async def _connect(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection("127.0.0.1", self._server_port, limit=1 << 20)
        is_doomed = False

        async def ask() -> None:
            nonlocal is_doomed
            while request := await client.read(1 << 16):
                self.requests.value += 1
                is_doomed = self.cut_every.value > 0 and self.requests.value % self.cut_every.value == 0
                await asyncio.sleep(self.delay.value)
                to_server.write(request)

        async def answer() -> None:
            while (piece := await server.read(1 << 20)) and self.bytes_left.value > 0:
                self.bytes_left.value -= len(piece)
                to_client.write(piece[: len(piece) // 2] if is_doomed else piece)
                await to_client.drain()
                if is_doomed:
                    return

        tasks = [asyncio.create_task(ask()), asyncio.create_task(answer())]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        to_client.close()
        to_server.close()
