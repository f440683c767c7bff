"""Measures histo on each kind of dataset, beside a Python pool and plain reading, in one run.

Usage: throughput.py HISTO SETS [NAME...] [--flags="..."] [--seconds S] [--no-peers] [--sizes]

SETS is a folder that workloads.py has filled, and must stay in the page cache. The names `zip` and
`zip-deflated` are the set `baseline` in one archive. It needs OpenCV, NumPy and tifffile.
docs/performance.md explains the method.
"""

import argparse
import math
import multiprocessing
import os
import statistics
import struct
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from timed_run import Run, timed_run

CORES = len(os.sched_getaffinity(0))
ZIP_METHODS = {"zip": 0, "zip-deflated": 8}


def read_plainly(paths: Sequence[str]) -> None:
    buffer = [bytearray(1 << 20)]  # stays in the cache
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        while os.readv(descriptor, buffer) == len(buffer[0]):
            pass
        os.close(descriptor)


def count_in_python(paths: Sequence[str]) -> None:
    """By the quickest reader that keeps every band, and the quickest exact histogram."""
    cv2.setNumThreads(1)
    for path in paths:
        if path.endswith(".tif") and Path(path).parents[1].name != "lzw":
            image = tifffile.imread(path, maxworkers=1)
        else:
            image = cv2.imread(path, cv2.IMREAD_UNCHANGED)
        for channel in range(1 if image.ndim == 2 else image.shape[2]):
            if image.dtype == np.float32:
                plane = np.ascontiguousarray(image[..., channel])
                low, high, *_ = cv2.minMaxLoc(plane)
                cv2.meanStdDev(plane)
                cv2.calcHist([plane], [0], None, [256], [low, high])
            else:
                bins = 256**image.itemsize
                cv2.calcHist([image], [channel], None, [bins], [0, bins])


def pool_rate(work: Callable[[Sequence[str]], None], paths: Sequence[str], seconds: float) -> float:
    """Files a second in a process a core, without their start or the listing."""
    with multiprocessing.Pool(CORES) as pool:
        count = 2 * CORES
        while True:
            chosen = [paths[i % len(paths)] for i in range(count)]
            size = math.ceil(count / CORES / 8)
            shares = [chosen[i : i + size] for i in range(0, count, size)]
            start = time.perf_counter()
            pool.map(work, shares, chunksize=1)
            taken = time.perf_counter() - start
            if taken >= seconds / 2:
                return count / taken
            count = math.ceil(count * min(seconds / taken, 30))


def write_zip(path: Path, files: Sequence[Path], method: int) -> None:
    """The copies of a photo are compressed once, which zipfile cannot be told."""

    @cache
    def packed(name: str) -> tuple[bytes, int, int]:
        data = next(file for file in files if file.name == name).read_bytes()
        return zlib.compress(data)[2:-4] if method else data, zlib.crc32(data), len(data)

    directory = bytearray()
    with path.open("wb") as archive:
        for file in files:
            body, crc, size = packed(file.name)
            name = f"{file.parent.name}/{file.name}".encode()
            fields = struct.pack("<5H3I2H", 20, 0, method, 0, 33, crc, len(body), size, len(name), 0)
            directory += b"PK\1\2\x14\0" + fields + struct.pack("<10xI", archive.tell()) + name
            archive.write(b"PK\3\4" + fields + name + body)
        end = struct.pack("<4x2H2I2x", len(files), len(files), len(directory), archive.tell())
        archive.write(directory + b"PK\5\6" + end)


def agree(one: Any, other: Any) -> bool:
    """Equal, with float statistics to 12 digits."""
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(agree(one[key], other[key]) for key in one)
    if isinstance(one, list) and one != other:
        return len(one) == len(other) and all(map(agree, one, other))
    return math.isclose(one, other, rel_tol=1e-12) if isinstance(one, float) else bool(one == other)


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.histo, self.sets, self.seconds = arguments.histo, arguments.sets, arguments.seconds
        self.flags, self.scratch = arguments.flags.split(), scratch

    def run(self, *arguments: object) -> Run:
        return timed_run(
            [self.histo, "--json", *map(str, arguments)], self.scratch / f"{time.time_ns()}.json"
        )

    def files_of(self, name: str) -> list[Path]:
        return sorted((self.sets / ("baseline" if name in ZIP_METHODS else name)).glob("*/*"))

    def path_of(self, name: str) -> Path:
        if name not in ZIP_METHODS:
            return Path(self.sets / name)
        archive = Path(self.sets / f"{name}.zip")
        if not archive.exists():
            write_zip(archive, self.files_of(name)[:30000], ZIP_METHODS[name])
        return archive

    def sustained(self, path: Path, rate: float) -> tuple[float, float, float]:
        """What naming the set more often adds to a run: files a second, busy cores and the GPU's share.

        `rate` is a guess, in sets a second. Both runs are long enough for the GPU to have joined.
        """
        few = math.ceil(rate * self.seconds / 3)
        short, long = (
            self.run(*self.flags, *[path] * n) for n in (few, few + math.ceil(rate * self.seconds))
        )
        results = short.json(), long.json()
        files = results[1]["counted"] - results[0]["counted"]
        on_gpu = results[1]["run"]["decoded_on_gpu"] - results[0]["run"]["decoded_on_gpu"]
        seconds = long.seconds - short.seconds
        return files / seconds, (long.cpu_seconds - short.cpu_seconds) / seconds, on_gpu / files

    def measure(self, name: str, with_peers: bool) -> None:
        path, files = self.path_of(name), [str(file) for file in self.files_of(name)]
        distinct = self.sets / ("baseline" if name in ZIP_METHODS else name) / "0"
        on_gpu = self.run("--decode=gpu", distinct)
        if not agree(on_gpu.counts(), self.run("--device=cpu", distinct).counts()):
            raise SystemExit(f"{name}: the GPU's result differs from the CPU's")
        reading = pool_rate(read_plainly, files, self.seconds / 2)
        # A first run, of half a second at the speed of reading, tells how long the timed ones must be.
        sets = math.ceil(reading / len(files) / 2)
        pilot = self.run("--decode=gpu", *[path] * sets).json()["run"]["seconds"]
        guess = sets / max(pilot - on_gpu.json()["run"]["seconds"], pilot / 2)
        rate, cores, share = self.sustained(path, guess)
        line = f"{name:<13}{rate:>10,.0f}{cores:>7.1f}{share:>8.1%}{reading:>10,.0f}{rate / reading:>7.0%}"
        if with_peers and name not in ZIP_METHODS:
            python = pool_rate(count_in_python, files, self.seconds / 2)
            line += f"{python:>9,.0f}{rate / python:>7.1f}x"
        print(line, flush=True)

    def sizes(self, name: str) -> None:
        """Default flags against --device=cpu, from one file to past where the GPU joins."""
        files = self.files_of(name)
        listing = self.scratch / "list.txt"
        count, seconds = 1, 0.0
        while seconds < 1.5:
            listing.write_text("".join(f"{files[i % len(files)]}\n" for i in range(count)))
            rounds = [
                [self.run("--files-from", listing, *flags) for flags in ([], ["--device=cpu"])]
                for _ in range(9 if seconds < 0.01 else 1)
            ]
            default, seconds = (
                statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True)
            )
            device = rounds[0][0].json()["run"]["device"]
            print(f"{name:<13}{count:>9,} files: {default:.3f} s on {device}, ratio {default / seconds:.2f}")
            count = math.ceil(count * (30 if seconds < 0.03 else max(1.15 / seconds, 1.6)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histo")
    parser.add_argument("sets", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--flags", default="", help="for histo, in the timed runs")
    parser.add_argument("--seconds", type=float, default=3, help="about what a rate is taken over")
    parser.add_argument("--no-peers", action="store_true", help="leave the Python pool out")
    parser.add_argument(
        "--sizes", action="store_true", help="compare default flags with --device=cpu instead"
    )
    arguments = parser.parse_intermixed_args()
    names = arguments.names or sorted(path.name for path in arguments.sets.iterdir() if path.is_dir())
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        if not arguments.sizes:
            print("set            images/s  cores  on GPU   reading  share     pool  speed-up")
        for name in names:
            if arguments.sizes:
                bench.sizes(name)
            else:
                bench.measure(name, not arguments.no_peers)


if __name__ == "__main__":
    main()
