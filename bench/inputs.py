"""Times the same photos in each kind of input, and the memory that ten times as many take.

Usage: inputs.py PHOTOS WORK_FOLDER [CASE...] [--photos N] [--threads N]

It needs the Python package and pyarrow; `bucket` needs s3fs and SeaweedFS too. docs/performance.md explains
the method.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import histo
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from local_s3 import Proxy, local_s3, storage_options

IN_SHARD = 500
# As the datasets library writes images today, and as it used to. A dictionary would hold each photo once.
PARQUET_LAYOUTS: dict[str, dict[str, Any]] = {
    "Parquet": {
        "row_group_size": 900,
        "compression": "none",
        "data_page_size": 1 << 19,
        "write_batch_size": 1,
    },
    "Parquet in Snappy": {"row_group_size": 100},
}


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.work, self.count, self.threads = arguments.work, arguments.photos, arguments.threads
        files = sorted(
            path for path in arguments.folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg")
        )
        self.photos = [path.read_bytes() for path in files]

    def files(self, first: int = 0, count: int | None = None) -> list[tuple[str, bytes]]:
        numbers = range(first, first + (count or self.count))
        return [(f"{number:07}.jpg", self.photos[number % len(self.photos)]) for number in numbers]

    def made(self, name: str, write: Callable[[Path], None]) -> Path:
        path = Path(self.work / f"{name}-{self.count}")
        if not path.exists():
            path.mkdir(parents=True)
            write(path)
        return path

    @cached_property
    def loose(self) -> Path:
        def write(folder: Path) -> None:
            for name, data in self.files():
                (folder / name).write_bytes(data)

        return self.made("loose", write)

    @cached_property
    def shards(self) -> Path:
        def write(folder: Path) -> None:
            for first in range(0, self.count, IN_SHARD):
                with tarfile.open(folder / f"{first:07}.tar", "w") as tar:
                    for name, data in self.files(first, IN_SHARD):
                        header = tarfile.TarInfo(name)
                        header.size = len(data)
                        tar.addfile(header, io.BytesIO(data))

        return self.made("shards", write)

    @cached_property
    def tar_of_tars(self) -> Path:
        def write(folder: Path) -> None:
            with tarfile.open(folder / "all.tar", "w") as tar:
                tar.add(self.shards, "")

        return self.made("tars", write) / "all.tar"

    def parquet(self, layout: str) -> Path:
        def write(folder: Path) -> None:
            for first in range(0, self.count, 4000):
                rows = self.files(first, min(4000, self.count - first))
                table = pa.table({"image": [{"bytes": data, "path": name} for name, data in rows]})
                pq.write_table(
                    table, folder / f"{first:07}.parquet", use_dictionary=False, **PARQUET_LAYOUTS[layout]
                )

        return self.made(layout, write)

    def forms(self) -> dict[str, Path]:
        tables = {layout: self.parquet(layout) for layout in PARQUET_LAYOUTS}
        return {"loose": self.loose, "shards": self.shards, "tar of tars": self.tar_of_tars} | tables

    def compare(self, device: str, ways: dict[str, Callable[..., histo.Result]], rounds: int = 5) -> None:
        """They take turns, and the first is the baseline."""
        seconds: dict[str, list[float]] = {name: [] for name in ways}
        wanted = None
        for _ in range(rounds):
            for name, way in ways.items():
                start = time.perf_counter()
                result = way(device=device, threads=self.threads, progress=False)
                seconds[name].append((time.perf_counter() - start) / result.counted)
                wanted = result.histogram if wanted is None else wanted
                if result.failed or not np.array_equal(result.histogram, wanted):  # type: ignore[arg-type]
                    raise SystemExit(f"{name} gave other totals")
        rates = {name: 1 / statistics.median(times) for name, times in seconds.items()}
        for name, rate in rates.items():
            print(f"{name:<24}{rate:>10,.0f} images/s{rate / next(iter(rates.values())):>7.0%}", flush=True)

    def cpu(self) -> None:
        paths = self.forms()
        ways: dict[str, Any] = {name: partial(histo.scan, path, color="rgb") for name, path in paths.items()}
        self.compare("cpu", ways | {"scan_bytes": partial(histo.scan_bytes, self.files(), color="rgb")})

    def gpu(self) -> None:
        paths = self.forms()
        ways: dict[str, Any] = {
            name: partial(histo.scan, [path] * 8, color="rgb") for name, path in paths.items()
        }
        self.compare(
            "cuda", ways | {"scan_bytes": partial(histo.scan_bytes, self.files() * 8, color="rgb")}, 3
        )

    def bucket(self) -> None:
        import s3fs

        with local_s3() as port, Proxy(port).running() as proxy:
            for name, folder in ("loose", self.loose), ("shards", self.shards):
                s3fs.S3FileSystem(**storage_options(port)).put(
                    f"{folder}/", f"data/{name}", True, batch_size=8
                )
            proxy.delay.value = 0.03
            remote = partial(histo.scan, storage_options=storage_options(proxy.port), color="rgb")
            ways: dict[str, Any] = {"loose": partial(histo.scan, self.loose, color="rgb")}
            ways |= {
                f"{name} in a bucket": partial(remote, f"s3://data/{name}") for name in ("loose", "shards")
            }
            self.compare("cpu", ways, 3)

    def array(self) -> None:
        path = self.work / "images.npy"
        images = np.lib.format.open_memmap(path, "w+", np.uint8, (26_600, 224, 224, 3))
        pixels = np.frombuffer(b"".join(self.photos), np.uint8)
        for first in range(0, len(images), 50):
            images[first : first + 50] = np.resize(pixels, images[:50].shape)
        images.flush()
        start = time.perf_counter()
        wanted = sum(
            np.array(
                [np.bincount(images[first : first + 4, ..., c].ravel(), minlength=256) for c in range(3)]
            )
            for first in range(0, len(images), 4)
        )
        theirs, start = time.perf_counter() - start, time.perf_counter()
        found = histo.scan(path, device="cpu", progress=False).histogram
        ours = time.perf_counter() - start
        if not np.array_equal(found, wanted):  # type: ignore[arg-type]
            raise SystemExit("bincount gave other totals")
        print(f"4 GB array: {ours:.2f} s and {peak_mib(path):.0f} MiB; bincount: {theirs:.2f} s")
        path.unlink()

    def memory(self) -> None:
        for name, folder in ("shards", self.shards), ("Parquet", self.parquet("Parquet")):
            few, many = peak_mib(folder), peak_mib(*[folder] * 10)
            print(f"{name}: {few:.0f} MiB, and {many:.0f} MiB for ten times as many")


def peak_mib(*paths: Path) -> float:
    """Of a Python process that scans them."""
    program = (
        "import histo, sys; histo.scan(sys.argv[1:], device='cpu');"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", program, *map(os.fspath, paths)])) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", help="cpu, gpu, bucket, array or memory")
    parser.add_argument("--photos", type=int, default=4000, help=f"a multiple of {IN_SHARD}")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_intermixed_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments)
    for case in arguments.cases or ["cpu", "bucket", "array", "memory"]:
        getattr(bench, case)()


if __name__ == "__main__":
    main()
