"""Measures the Python package, each case beside its baseline in the same run.

Usage: python bench/python_api.py [--images FOLDER] [--program build/histo] [scan] [numpy] [cuda] [ray]
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import histo
import numpy as np
from local_ray import local_ray

ROOT = Path(__file__).resolve().parents[1]
Cases = dict[str, Callable[[], Any]]


def medians(cases: Cases, rounds: int) -> dict[str, float]:
    """Seconds. The cases take turns, so that a busy machine slows them alike. The first round warms up."""
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name, case in cases.items():
            start = time.perf_counter()
            case()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in seconds.items()}


def photos_of(arguments: argparse.Namespace) -> list[Path]:
    return sorted(
        path.resolve() for path in arguments.images.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg")
    )


def link_dataset(arguments: argparse.Namespace, folder: str) -> None:
    photos = photos_of(arguments)
    for number in range(arguments.files):
        Path(folder, f"{number:07}.jpg").symlink_to(photos[number % len(photos)])


def compare_scans(arguments: argparse.Namespace, scans: dict[str, Callable[[str], dict[str, Any]]]) -> None:
    """The second scan is the baseline."""
    with tempfile.TemporaryDirectory() as folder:
        link_dataset(arguments, folder)
        ours, theirs = (scan(folder) | {"run": None} for scan in scans.values())
        assert ours == theirs, "the counts differ"
        seconds = medians({name: partial(scan, folder) for name, scan in scans.items()}, arguments.rounds)
    rates = ", ".join(f"{name} {arguments.files / taken:,.0f} images/s" for name, taken in seconds.items())
    first, second = seconds.values()
    print(f"{rates}: {second / first:.1%}, equal counts")


def measure_scan(arguments: argparse.Namespace) -> None:
    def program(folder: str) -> Any:
        command = [arguments.program, "--json", "--device", arguments.device, folder]
        return json.loads(subprocess.check_output(command))

    def module(folder: str) -> dict[str, Any]:
        return histo.scan(folder, device=arguments.device, progress=False).to_dict()

    compare_scans(arguments, {"histo.scan": module, "the program": program})


def measure_ray(arguments: argparse.Namespace) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with local_ray(), histo.ray.Workers(2, threads=1, device="cpu") as workers:
        scans = {
            "Ray, 2 workers": lambda folder: workers.scan(folder, progress=False).to_dict(),
            "histo.scan": lambda folder: histo.scan(
                folder, device="cpu", threads=2, progress=False
            ).to_dict(),
        }
        compare_scans(arguments, scans)


def measure_numpy(arguments: argparse.Namespace) -> None:
    import cv2

    def calc_hist(image: Any) -> Any:
        return np.stack([cv2.calcHist([image], [c], None, [256], [0, 256]).ravel() for c in range(3)])

    photo = cv2.resize(cv2.imread(str(photos_of(arguments)[0])), (4000, 3000))
    for name, image in (
        ("photo", photo),
        ("noise", np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)),
    ):
        assert np.array_equal(histo.count(image), calc_hist(image)), "the counts differ"
        cases: Cases = {
            "all": partial(histo.count, image),
            "one": partial(histo.count, image, threads=1),
            "cv2": partial(calc_hist, image),
        }
        ms = {case: 1e3 * seconds for case, seconds in medians(cases, 21).items()}
        print(
            f"12 MP RGB {name}: histo.count {ms['all']:.1f} ms ({ms['one']:.1f} on one thread), "
            f"cv2.calcHist {ms['cv2']:.1f} ms: {ms['cv2'] / ms['all']:.1f} times"
        )


def torch_ways(torch: Any, planes: Any) -> Cases:
    """Exact counts of an NCHW view. histc keeps its input's type, so it needs a wider copy."""
    images, channels = planes.shape[:2]
    tables = images * channels
    offsets = torch.arange(tables, device="cuda", dtype=torch.int32).view(images, channels, 1, 1) * 256

    def keys(first: int, step: int) -> Any:
        some = planes[first : first + step]
        summed = some + offsets[: len(some)]
        return summed.as_strided((summed.numel(),), (1,))  # in memory order, without a copy

    def in_steps(step: int, count: Callable[[Any, int], Any]) -> Any:
        starts = range(0, images, step)
        return torch.cat([count(keys(i, step), min(step, images - i) * channels * 256) for i in starts])

    def bincount(values: Any, bins: int) -> Any:
        return torch.bincount(values, minlength=bins)

    def histc(values: Any, bins: int) -> Any:
        return torch.histc(values, bins, 0, bins)

    ways: Cases = {
        f"{count.__name__}, {step} images a call": partial(in_steps, step, count)
        for count in (bincount, histc)
        for step in (max(12 // channels, 1), max(48 // channels, 1), images)
    }
    if tables <= 2048:
        ways["bincount, a plane a call"] = lambda: torch.cat(
            [bincount(plane.reshape(-1), 256) for image in planes for plane in image]
        )
    return ways


def measure_cuda(arguments: argparse.Namespace) -> None:
    import cv2
    import torch

    def seconds_of(case: Callable[[], Any], calls: int, rounds: int) -> float:
        def run() -> None:
            for _ in range(calls):
                case()
            torch.cuda.synchronize()

        return medians({"": run}, rounds)[""] / calls

    words = torch.ones(1 << 28, device="cuda")
    read = max(words.nbytes / seconds_of(case, 20, 5) for case in (words.sum, words.max))
    print(f"{torch.cuda.get_device_name()}: PyTorch's fastest reduction reads {read / 1e9:,.0f} GB/s")
    for layout, side, channels in ("NHWC", 1024, 3), ("NCHW", 1024, 3), ("NHWC", 1024, 1), ("NCHW", 224, 3):
        photos = [
            cv2.resize(cv2.imread(str(path)), (side, side))[..., :channels] for path in photos_of(arguments)
        ]
        choice = torch.arange(-(-(1 << 30) // photos[0].size), device="cuda") % len(photos)
        planes = torch.from_numpy(np.stack(photos)).cuda()[choice].permute(0, 3, 1, 2)
        planes = planes.contiguous() if layout == "NCHW" else planes
        batch = planes if layout == "NCHW" else planes.permute(0, 2, 3, 1)
        count = partial(histo.count, batch, layout)
        ours, alone, counts = seconds_of(count, 20, 5), seconds_of(count, 1, 15), count().ravel()
        exact = {
            name: way for name, way in torch_ways(torch, planes).items() if torch.equal(way().long(), counts)
        }
        assert exact, "no way in PyTorch gives histo's counts"
        theirs, way = min((seconds_of(case, 1, 3), name) for name, case in exact.items())
        rate = batch.nbytes / ours
        print(
            f"{layout} {tuple(batch.shape)}: {ours * 1e3:.3f} ms ({alone * 1e3:.3f} if waited for), "
            f"{rate / 1e9:,.0f} GB/s, {rate / read:.0%} of reading; "
            f"PyTorch ({way}) {theirs * 1e3:.2f} ms: {theirs / ours:.1f} times"
        )
        crop = planes[..., 1:-1]
        cropped = seconds_of(partial(histo.count, crop, "NCHW"), 3, 3)
        print(f"  cropped: {crop.numel() / cropped / 1e9:,.0f} GB/s")


def main() -> None:
    measures = {"scan": measure_scan, "numpy": measure_numpy, "cuda": measure_cuda, "ray": measure_ray}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=list(measures))
    parser.add_argument("--images", type=Path, default=ROOT / "data" / "samples", help="a folder with JPEGs")
    parser.add_argument("--files", type=int, default=4000, help="the dataset links to the JPEGs this often")
    parser.add_argument("--rounds", type=int, default=5, help="of each scan")
    parser.add_argument("--program", default=ROOT / "build" / "histo")
    parser.add_argument("--device", default="auto", help="of the case `scan`")
    arguments = parser.parse_args()
    for case in arguments.cases:
        measures[case](arguments)


if __name__ == "__main__":
    main()
