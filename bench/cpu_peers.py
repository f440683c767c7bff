#!/usr/bin/env python3
"""Time histo on the CPU beside the best tool for label masks, float TIFFs in ZSTD and one large JPEG 2000.

Run it with Debian's Python: it needs python3-opencv, python3-pil, python3-rasterio and libopenjp2-tools.
histo and OpenJPEG are timed as whole processes, and the Python pools without their start and imports. Each
peer is tried in several ways, and all are shown. Files come from the page cache.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from numpy.typing import NDArray
from PIL import Image
from timed_run import timed_run

CORES = len(os.sched_getaffinity(0))
DISTINCT = 8
Array = NDArray[Any]
Peer = Callable[[Path], Array]


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    result: Any


def terrain(seed: int, height: int, width: int, scale: int) -> Array:
    """Smooth, from 0 to 1, with hills `scale` pixels apart."""
    coarse = np.random.default_rng(seed).random((height // scale + 2, width // scale + 2), np.float32)
    return np.asarray(np.clip(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), 0, 1))


def sensor(seed: int, side: int) -> Array:
    """12 bits with shot noise."""
    return np.asarray(
        np.random.default_rng(seed).poisson(100 + 3500 * terrain(seed, side, side, 32)), np.uint16
    )


def write_mask(seed: int, path: Path) -> None:
    Image.fromarray((terrain(seed, 1024, 2048, 512) * 18).astype(np.uint8)).save(path)


def write_floats(seed: int, path: Path) -> None:
    speckle = np.random.default_rng(seed).uniform(3000, 5000, (2, 1024, 1024))
    bands = (10 * np.log10(sensor(seed, 1024) / speckle)).astype(np.float32)
    options = {"tiled": True, "compress": "zstd", "predictor": 3}
    with rasterio.open(path, "w", "GTiff", 1024, 1024, 2, dtype="float32", **options) as file:
        file.write(bands)


def opencv_bincount(path: Path) -> Array:
    return np.bincount(cv2.imread(str(path), cv2.IMREAD_UNCHANGED).ravel(), minlength=256)


def opencv_calchist(path: Path) -> Array:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return np.asarray(cv2.calcHist([image], [0], None, [256], [0, 256]), np.int64).ravel()


def pillow_histogram(path: Path) -> Array:
    with Image.open(path) as image:
        return np.array(image.histogram())


def rasterio_read(path: Path) -> Array:
    """Only reads, which no way of counting can beat."""
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"), rasterio.open(path) as file:
        return np.array([band.size for band in file.read()])


def rasterio_statistics(path: Path) -> Array:
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"), rasterio.open(path) as file:
        return np.array(
            [[band.size, band.mean(), band.std(), band.min(), band.max()] for band in file.read()]
        )[:, 0]


def run_share(peer: Peer, paths: list[Path]) -> tuple[Array, float]:
    cv2.setNumThreads(1)
    start = time.process_time()
    return np.sum([peer(path) for path in paths], axis=0), time.process_time() - start


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def best(self, run: Callable[[], Timing]) -> Timing:
        return min((run() for _ in range(self.options.repeats)), key=lambda timing: timing.seconds)

    def process(self, *command: str | Path) -> Timing:
        def once() -> Timing:
            run = timed_run(command, self.folder / "output")
            return Timing(run.seconds, run.cpu_seconds, run)

        return self.best(once)

    def histo(self, title: str, path: Path) -> Timing:
        timing = self.process(self.options.histo, "--device=cpu", "--json", path)
        timing.result = timing.result.json()["groups"][0]["channels"]
        print(f"| {title} | histo | {timing.seconds:.3f} | {timing.cpu_seconds:.3f} | |", flush=True)
        return timing

    def pool(self, peer: Peer, paths: list[Path]) -> Timing:
        with multiprocessing.Pool(CORES) as workers:

            def once() -> Timing:
                start = time.perf_counter()
                shares = workers.starmap(
                    run_share, [(peer, paths[i::CORES]) for i in range(min(CORES, len(paths)))]
                )
                seconds = time.perf_counter() - start
                return Timing(seconds, sum(share[1] for share in shares), sum(share[0] for share in shares))

            return self.best(once)

    def files(self, name: str, write: Callable[[int, Path], None], count: int) -> list[Path]:
        folder = self.folder / name.replace(".", "-")
        folder.mkdir()
        paths = [
            folder / f"{number}-{name}" for number in range(max(DISTINCT, round(count * self.options.scale)))
        ]
        for number, path in enumerate(paths):
            if number < DISTINCT:
                write(number, path)
            else:
                shutil.copy(paths[number % DISTINCT], path)
        return paths

    def masks(self) -> None:
        given = self.options.masks
        paths = sorted(given.rglob("*.png")) if given else self.files("mask.png", write_mask, 100 * CORES)
        ours = self.histo(f"{len(paths)} label PNGs", given or paths[0].parent)
        for peer in (opencv_bincount, opencv_calchist, pillow_histogram):
            theirs = self.pool(peer, paths)
            if theirs.result.tolist() != ours.result[0]["histogram"]:
                raise SystemExit(f"{peer.__name__} counted otherwise")
            show(peer.__name__, theirs, ours)

    def floats(self) -> None:
        paths = self.files("floats.tif", write_floats, 16 * CORES)
        ours = self.histo(f"{len(paths)} float TIFFs in ZSTD", paths[0].parent)
        for peer in (rasterio_statistics, rasterio_read):
            theirs = self.pool(peer, paths)
            if theirs.result.tolist() != [channel["count"] for channel in ours.result]:
                raise SystemExit(f"{peer.__name__} read other samples")
            show(peer.__name__, theirs, ours)

    def jpeg2000(self) -> None:
        side = round(5490 * self.options.scale**0.5)
        pixels = sensor(0, side)
        plain, coded = self.folder / "band.pgm", self.folder / "band.jp2"
        plain.write_bytes(b"P5\n%d %d\n4095\n" % (side, side) + pixels.astype(">u2").tobytes())
        for title, tiling in (("in tiles", ["-t", "1024,1024"]), ("as one tile", [])):
            threads = ["-threads", str(CORES)]
            subprocess.run(
                ["opj_compress", "-i", plain, "-o", coded, *tiling, *threads], capture_output=True, check=True
            )
            ours = self.histo(f"a JPEG 2000 of {side}x{side} {title}", coded)
            if ours.result[0]["histogram"] != np.bincount(pixels.ravel(), minlength=65536).tolist():
                raise SystemExit("histo counted other samples than were coded")
            theirs = self.process("opj_decompress", "-i", coded, "-o", self.folder / "band.raw", *threads)
            show("opj_decompress", theirs, ours)


def show(name: str, theirs: Timing, ours: Timing) -> None:
    ratios = f"{theirs.seconds / ours.seconds:.2f} ({theirs.cpu_seconds / ours.cpu_seconds:.2f} in CPU time)"
    print(f"| | {name} | {theirs.seconds:.3f} | {theirs.cpu_seconds:.3f} | {ratios} |", flush=True)


def main() -> None:
    cases = {"masks": Bench.masks, "floats": Bench.floats, "jpeg2000": Bench.jpeg2000}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(cases))
    parser.add_argument("--histo", type=Path, default=Path(__file__).parents[1] / "build" / "histo")
    parser.add_argument("--masks", type=Path, help="a folder of 8-bit gray PNGs, in place of generated ones")
    parser.add_argument("--scale", type=float, default=1, help="of the amount of data")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest is shown")
    options = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    print(
        f"| On {CORES} cores | By | Seconds | CPU seconds | Times as long as histo |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases or cases:
            cases[name](Bench(options, Path(folder)))


if __name__ == "__main__":
    main()
