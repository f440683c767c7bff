#!/usr/bin/env python3
"""Time histo on the CPU beside the usual Python for the same job, on datasets that this script generates.

Needs cv2, NumPy and tifffile. histo is timed as a whole process. The Python pools are timed without their
start and imports, sum in their workers, and must reach the same counts. Files come from the page cache.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

Counts = NDArray[np.int64]
CORES = len(os.sched_getaffinity(0))
BANDS = 13


@dataclass
class Run:
    seconds: float
    counts: Counts
    cores_busy: float = 0
    peak_mib: float = 0


def scene(rng: np.random.Generator, height: int, width: int, channels: int) -> NDArray[np.float32]:
    """Smooth shapes with grain, from 0 to 1, which compress about as photos do."""
    coarse = rng.random((height // 16 + 2, width // 16 + 2, channels), np.float32)
    smooth = np.dstack([cv2.resize(plane, (width, height)) for plane in np.moveaxis(coarse, 2, 0)])
    grain = rng.standard_normal((height, width, channels), np.float32)
    return np.asarray(np.clip(smooth + 0.02 * grain, 0, 1), np.float32)


def encoded_scenes(extension: str, height: int, width: int, count: int) -> list[bytes]:
    rng = np.random.default_rng(1)
    images = ((255 * scene(rng, height, width, 3)).astype(np.uint8) for _ in range(count))
    return [cv2.imencode(extension, image)[1].tobytes() for image in images]


def write_files(folder: Path, extension: str, contents: list[bytes], count: int) -> None:
    for number in range(count):
        path = folder / f"{number // 1000:03}" / f"{number:06}{extension}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[number % len(contents)])


def files_in(folder: Path) -> list[str]:
    return sorted(os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)


def count_with_opencv(paths: list[str]) -> Counts:
    totals = np.zeros((3, 256, 1))
    for path in paths:
        image = cv2.imread(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        for channel in range(3):
            totals[2 - channel] += cv2.calcHist([image], [channel], None, [256], [0, 256]).reshape(256, 1)
    return totals.reshape(3, 256).astype(np.int64)


def count_with_tifffile(paths: list[str]) -> Counts:
    totals = np.zeros((BANDS, 65536), np.int64)
    for path in paths:
        for total, band in zip(totals, tifffile.imread(path).reshape(-1, BANDS).T, strict=True):
            bins = np.bincount(band)  # without minlength, which would cost 65,536 counters a band
            total[: len(bins)] += bins
    return totals


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def scaled(self, count: int) -> int:
        return max(1, round(count * float(self.options.scale)))

    def histo(self, *arguments: str | Path, device: str = "cpu") -> Run:
        # A small process starts it, because a child's peak memory begins at its parent's.
        launcher = (
            "import os, sys, time; start = time.perf_counter();"
            "_, status, use = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
            "print(time.perf_counter() - start, use.ru_utime + use.ru_stime, use.ru_maxrss, file=sys.stderr);"
            "sys.exit(status != 0)"
        )
        command = [
            sys.executable,
            "-Sc",
            launcher,
            self.options.histo,
            f"--device={device}",
            "--json",
            *arguments,
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        seconds, cpu_seconds, peak_kib = map(float, done.stderr.split()[-3:])
        (group,) = json.loads(done.stdout)["groups"]
        counts = np.array([channel["histogram"] for channel in group["channels"]])
        return Run(seconds, counts, cpu_seconds / seconds, peak_kib / 1024)

    def compare(self, title: str, files: int, contestants: dict[str, Callable[[], Run]]) -> None:
        """The contestants take turns, so that a change in the machine's load meets both."""
        rounds = [[run() for run in contestants.values()] for _ in range(1 + self.options.repeats)][1:]
        if not all(np.array_equal(ours.counts, theirs.counts) for ours, theirs in rounds):
            sys.exit(f"{title}: the counts differ")
        print(title)
        medians = []
        for name, runs in zip(contestants, zip(*rounds, strict=True), strict=True):
            rates = [files / run.seconds for run in runs]
            medians.append(statistics.median(rates))
            print(f"  {name:<28}{medians[-1]:>10,.0f} images/s  ({min(rates):,.0f} to {max(rates):,.0f})")
        print(f"  {'ratio':<28}{medians[0] / medians[1]:>10.2f}", flush=True)

    def against_pool(self, title: str, peer: str, count: Callable[[list[str]], Counts], *flags: str) -> None:
        paths = files_in(self.folder)
        shares = [paths[first :: 2 * CORES] for first in range(2 * CORES)]
        with multiprocessing.get_context("spawn").Pool(CORES, cv2.setNumThreads, (1,)) as pool:

            def run_pool() -> Run:
                start = time.perf_counter()
                counts = np.sum(pool.map(count, shares, chunksize=1), axis=0)
                return Run(time.perf_counter() - start, counts)

            contestants = {"histo": lambda: self.histo(self.folder, *flags), peer: run_pool}
            self.compare(f"{len(paths):,} {title}", len(paths), contestants)

    def write_photos(self) -> None:
        if self.options.photos:
            paths = sorted(self.options.photos.rglob("*"))
            photos = [path.read_bytes() for path in paths if path.suffix.lower() in (".jpg", ".jpeg")]
        else:
            photos = encoded_scenes(".jpg", 375, 500, 100)
        write_files(self.folder, ".jpg", photos, self.scaled(1000 * CORES))

    def photos(self) -> None:
        self.write_photos()
        self.against_pool("JPEG photos", "OpenCV imread + calcHist", count_with_opencv, "--color=rgb")

    def small_pngs(self) -> None:
        write_files(self.folder, ".png", encoded_scenes(".png", 32, 32, 1000), self.scaled(100_000))
        self.against_pool("PNGs of 32x32", "OpenCV imread + calcHist", count_with_opencv)

    def large_pngs(self) -> None:
        write_files(self.folder, ".png", encoded_scenes(".png", 1024, 2048, 8), self.scaled(32 * CORES))
        self.against_pool("PNGs of 2048x1024", "OpenCV imread + calcHist", count_with_opencv)

    def band_tiffs(self) -> None:
        rng = np.random.default_rng(1)
        contents = []
        for _ in range(200):
            with tempfile.NamedTemporaryFile() as file:
                pixels = (10_000 * scene(rng, 64, 64, BANDS)).astype(np.uint16)  # reflectances, as in EuroSAT
                tifffile.imwrite(file.name, pixels, photometric="minisblack", planarconfig="contig")
                contents.append(file.read())
        write_files(self.folder, ".tif", contents, self.scaled(20_000))
        self.against_pool("TIFFs of 64x64 with 13 16-bit bands", "tifffile + NumPy", count_with_tifffile)

    def huge_tiff(self) -> None:
        tile = (255 * scene(np.random.default_rng(1), 512, 512, 1)).astype(np.uint8) & 0xF0
        across = max(1, round(139 * self.options.scale**0.5))
        packed = zlib.compress(tile.tobytes())
        tiles: Iterator[Any] = (packed for _ in range(across**2))
        path = self.folder / "huge.tif"
        layout = {
            "shape": (512 * across,) * 2,
            "tile": tile.shape[:2],
            "compression": "zlib",
            "bigtiff": True,
        }
        tifffile.imwrite(path, tiles, dtype=np.uint8, **layout)
        runs = sorted((self.histo(path) for _ in range(self.options.repeats)), key=lambda run: run.seconds)
        run = runs[len(runs) // 2]
        if not np.array_equal(run.counts[0], across**2 * np.bincount(tile.ravel(), minlength=256)):
            sys.exit("the huge TIFF's counts are wrong")
        gigapixels = run.counts.sum() / 1e9
        print(f"A tiled TIFF of {gigapixels:.2f} gigapixels, deflated to {path.stat().st_size / 1e9:.2f} GB")
        print(
            f"  {run.seconds:.2f} s, {run.cores_busy:.2f} of {CORES} cores busy, peak {run.peak_mib:.0f} MiB"
        )

    def one_image(self) -> None:
        write_files(self.folder, ".jpg", encoded_scenes(".jpg", 96, 128, 1), 1)
        runs = [self.histo(self.folder, device="auto") for _ in range(21)]
        print(
            f"One small JPEG, whole process: {1000 * statistics.median(run.seconds for run in runs):.1f} ms"
        )

    def many_files(self) -> None:
        files = self.scaled(1_000_000)
        originals = encoded_scenes(".png", 16, 16, 100)
        for number in range(files):  # links, in one folder, whose names must all be sorted
            path = self.folder / f"image-{number:08}.png"
            if number < len(originals):
                path.write_bytes(originals[number])
            else:
                path.hardlink_to(self.folder / f"image-{number % len(originals):08}.png")
        run = self.histo(self.folder)
        if run.counts[0].sum() != files * 16 * 16:
            sys.exit("the small files' counts are wrong")
        print(f"{files:,} PNGs of 16x16 in one folder: {run.seconds:.1f} s, peak {run.peak_mib:.0f} MiB")

    def shards(self) -> None:
        self.write_photos()
        folders, files = sorted(self.folder.iterdir()), len(files_in(self.folder))
        shards = [folder.with_suffix(".tar") for folder in folders]
        for folder, shard in zip(folders, shards, strict=True):
            with tarfile.open(shard, "w") as archive:
                archive.add(folder, folder.name)
        contestants = {
            "in tar shards": lambda: self.histo("--color=rgb", *shards),
            "loose": lambda: self.histo("--color=rgb", *folders),
        }
        self.compare(f"{files:,} JPEG photos, by histo", files, contestants)


CASES = {
    "photos": Bench.photos,
    "small-pngs": Bench.small_pngs,
    "large-pngs": Bench.large_pngs,
    "band-tiffs": Bench.band_tiffs,
    "huge-tiff": Bench.huge_tiff,
    "shards": Bench.shards,
    "one-image": Bench.one_image,
    "many-files": Bench.many_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)} (default: all)")
    parser.add_argument("--histo", default=Path(__file__).resolve().parents[1] / "build" / "histo", type=Path)
    parser.add_argument("--photos", type=Path, help="a folder of JPEGs to repeat, in place of generated ones")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the datasets' sizes")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median is shown")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    print(
        f"{CORES} cores, load {os.getloadavg()[0]:.1f}; "
        f"OpenCV {cv2.__version__}, tifffile {tifffile.__version__}"
    )
    for case in options.cases or CASES:
        with tempfile.TemporaryDirectory(prefix="histo-datasets-") as folder:
            CASES[case](Bench(options, Path(folder)))


if __name__ == "__main__":
    main()
