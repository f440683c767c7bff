"""Measures the GPU JPEG decoder from files, beside its baselines, in one run.

Usage: gpu_jpeg.py HISTO PHOTOS WORK_FOLDER [CASE...]

It writes real copies of the photos into WORK_FOLDER (22 GB for 200,000 ImageNet files), which must stay
in the page cache. It needs OpenCV, NumPy and Pillow. docs/performance.md explains the cases.
"""

import argparse
import io
import multiprocessing
import os
import random
import statistics
import subprocess
import tarfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from timed_run import Run, timed_run

CORES = len(os.sched_getaffinity(0))
MOSAIC_SIZE = (4000, 3000)
MOSAIC_TILE = 250


def files_of(run: Run) -> int:
    result = run.json()
    return int(result["counted"] + len(result["failed"]))


def gpu_share(run: Run) -> float:
    return float(run.json()["run"]["decoded_on_gpu"] / files_of(run))


def opencv_histograms(folder: Path) -> int:
    cv2.setNumThreads(1)
    samples = 0
    for path in folder.iterdir():
        image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        assert image is not None
        for channel in range(1 if image.ndim == 2 else image.shape[2]):
            samples += int(cv2.calcHist([image], [channel], None, [256], [0, 256]).sum(dtype=np.float64))
    return samples


def encode(image: Image.Image, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", **options)
    return buffer.getvalue()


class Bench:
    def __init__(self, histo: str, photos: Path, work: Path, copies: int, repeats: int) -> None:
        self.histo, self.work, self.copies, self.repeats = histo, work, copies, repeats
        self.photos = [
            path.read_bytes() for path in sorted(photos.iterdir()) if path.suffix.lower() in (".jpg", ".jpeg")
        ]

    def write_copies(self, name: str, files: Sequence[bytes], copies: int) -> list[Path]:
        def write(copy: int) -> Path:
            folder = self.work / name / f"{copy:05}"
            if not folder.exists():
                folder.mkdir(parents=True)
                for number, data in enumerate(files):
                    (folder / f"{number:04}.jpg").write_bytes(data)
            return folder

        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(write, range(copies)))

    @cached_property
    def folders(self) -> list[Path]:
        return self.write_copies("clean", self.photos, self.copies)

    @cached_property
    def mosaics(self) -> list[Path]:
        sources = [Image.open(io.BytesIO(data)).convert("RGB") for data in self.photos]
        tiles = [
            image.crop((0, 0, MOSAIC_TILE, MOSAIC_TILE))
            for image in sources
            if min(image.size) >= MOSAIC_TILE
        ]

        def mosaic(seed: int) -> bytes:
            choose = random.Random(seed).choice
            image = Image.new("RGB", MOSAIC_SIZE)
            for y in range(0, MOSAIC_SIZE[1], MOSAIC_TILE):
                for x in range(0, MOSAIC_SIZE[0], MOSAIC_TILE):
                    image.paste(choose(tiles), (x, y))
            return encode(image, quality=90, subsampling="4:2:0")

        return self.write_copies("mosaics", [mosaic(seed) for seed in range(10)], max(self.copies // 6, 10))

    def once(self, *arguments: object) -> Run:
        output = self.work / f"{time.time_ns()}.json"
        return timed_run([self.histo, "--json", *map(str, arguments)], output)

    def medians(self, *commands: Sequence[object], repeats: int = 0) -> list[Run]:
        """The commands take turns, so that a busy machine slows them alike."""
        rounds = [[self.once(*command) for command in commands] for _ in range(repeats or self.repeats)]
        return [
            sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in zip(*rounds, strict=True)
        ]

    def sustained(self, datasets: dict[str, list[Path]]) -> list[tuple[float, Run]]:
        """Files a second without start-up: what the last nine tenths of the input add to a run."""
        parts = (part for paths in datasets.values() for part in (paths[: len(paths) // 10], paths))
        runs = self.medians(*(["--decode=gpu", *part] for part in parts))
        rates = []
        for name, tenth, whole in zip(datasets, runs[::2], runs[1::2], strict=True):
            files, seconds = files_of(whole) - files_of(tenth), whole.seconds - tenth.seconds
            cpu_seconds = whole.cpu_seconds - tenth.cpu_seconds
            print(
                f"{name}: {files / seconds:,.0f} files/s sustained, "
                f"with {cpu_seconds / seconds:.1f} cores busy "
                f"for {1e6 * cpu_seconds / files:,.0f} µs a file; "
                f"{files_of(whole):,} files in {whole.seconds:.2f} s, {gpu_share(whole):.1%} on the GPU"
            )
            rates.append((files / seconds, whole))
        return rates

    def case_photos(self) -> None:
        self.sustained({"photos": self.folders})
        (run,) = self.medians([self.work / "clean"])
        print(
            f"default settings: {run.seconds:.2f} s, {files_of(run) / run.seconds:,.0f}/s, "
            f"{gpu_share(run):.1%} on the GPU"
        )
        start = time.perf_counter()
        with multiprocessing.Pool(CORES) as pool:
            samples = sum(pool.imap_unordered(opencv_histograms, self.folders))
        seconds = time.perf_counter() - start
        assert samples == sum(
            channel["count"] for group in run.json()["groups"] for channel in group["channels"]
        )
        print(
            f"OpenCV, {CORES} processes: {seconds:.2f} s, {files_of(run) / seconds:,.0f}/s; "
            f"histo {seconds / run.seconds:.1f}x"
        )

    def case_mosaics(self) -> None:
        ((rate, _),) = self.sustained({"mosaics": self.mosaics})
        first = self.mosaics[0]
        assert self.once("--decode=gpu", first).counts() == self.once("--device=cpu", first).counts()
        megabytes = statistics.mean(path.stat().st_size for path in first.iterdir()) / 1e6
        print(
            f"mosaics of {megabytes:.1f} MB: {rate * MOSAIC_SIZE[0] * MOSAIC_SIZE[1] / 1e9:.1f} gigapixels/s"
        )

    def case_mixed(self) -> None:
        progressive = [
            encode(Image.open(io.BytesIO(data)), quality="keep", progressive=True) for data in self.photos
        ]
        number = 0
        folders = []
        for clean in self.folders:
            folders.append(self.work / "mixed" / clean.name)
            folders[-1].mkdir(parents=True)
            for photo, data in enumerate(self.photos):
                path = folders[-1] / f"{photo:04}.jpg"
                number += 1
                if number % 100 != 0:
                    path.hardlink_to(clean / path.name)  # each to a copy of its own
                else:
                    other = random.Random(number).randrange(len(self.photos))
                    path.write_bytes(progressive[other] if number % 200 == 0 else data[: len(data) * 2 // 3])
        (clean_rate, _), (rate, run) = self.sustained(
            {"clean": self.folders, "one in 100 progressive or cut": folders}
        )
        on_cpu = self.once("--device=cpu", *folders)
        assert run.counts() == on_cpu.counts()
        print(
            f"mixed: {rate / clean_rate:.0%} of the clean rate; equal to the CPU's, "
            f"which took {on_cpu.seconds:.1f} s"
        )

    def case_sizes(self) -> None:
        for copies in (0, 1, 8, 32, 64, 96, 160):
            paths = self.folders[:copies] or [self.folders[0] / "0000.jpg"]
            repeats = self.repeats * (10 if copies <= 1 else 1)  # a run of milliseconds varies much
            default, on_cpu = self.medians(paths, ["--device=cpu", *paths], repeats=repeats)
            print(
                f"{files_of(default):>6} files: default {default.seconds:.4f} s "
                f"on {default.json()['run']['device']}, "
                f"--device=cpu {on_cpu.seconds:.4f} s, ratio {default.seconds / on_cpu.seconds:.2f}"
            )

    def case_store(self) -> None:
        def fresh(paths: Sequence[Path]) -> Run:
            store = self.work / f"{time.time_ns()}.db"
            run = self.once("-o", store, *paths)
            store.unlink()
            return run

        seconds = statistics.median(fresh([self.folders[0].parent]).seconds for _ in range(self.repeats))
        print(f"with -o, whole process: {len(self.folders) * len(self.photos) / seconds:,.0f} files/s")

    def case_tar(self) -> None:
        folders = self.folders[: len(self.folders) // 2]
        shard = self.work / "shard.tar"
        with tarfile.open(shard, "w") as tar:
            for folder in folders[:8]:
                tar.add(folder, folder.name)
        shards = [
            path / "0000.jpg" for path in self.write_copies("shards", [shard.read_bytes()], len(folders) // 8)
        ]
        shards = [path.rename(path.with_suffix(".tar")) for path in shards]
        (loose_rate, _), (rate, _) = self.sustained({"loose": folders, "tar shards": shards})
        print(f"tar shards: {rate / loose_rate:.0%} of the loose rate")

    def case_memory(self) -> None:
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0"]
        before = most = int(subprocess.check_output(query))
        with subprocess.Popen([self.histo, self.folders[0].parent], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                most = max(most, int(subprocess.check_output(query)))
        print(f"device memory, CUDA's own included: {most - before} MiB")


def main() -> None:
    names = [name.removeprefix("case_") for name in vars(Bench) if name.startswith("case_")]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("histo")
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--copies", type=int, default=1600)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    bench = Bench(options.histo, options.photos, options.work, options.copies, options.repeats)
    for name in options.cases:
        case: Callable[[], None] = getattr(bench, f"case_{name}")
        case()


if __name__ == "__main__":
    main()
