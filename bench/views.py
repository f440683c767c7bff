"""Times --resize with --crop beside a Pillow pool, and --by class beside an OpenCV and NumPy pool.

Usage: views.py HISTO SETS [resize] [classes] [--device DEVICE]

SETS is a folder that workloads.py has filled with `baseline`, `street` and `masks`. histo is timed as a whole
process and a pool without its start, and their counts must be equal. That needs Pillow 12.0.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from timed_run import timed_run

CORES = len(os.sched_getaffinity(0))


def resize_and_crop(path: Path) -> Any:
    """As torchvision's Resize(256) and CenterCrop(224) call Pillow."""
    image: Image.Image = Image.open(path)
    image = image if image.mode == "RGB" else image.convert("RGB")
    width, height = (int(256 * side / min(image.size)) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    image = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.array(image.crop((left, top, left + 224, top + 224)).histogram())


def by_class(pair: tuple[Path, Path]) -> Any:
    cv2.setNumThreads(1)
    planes = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in pair]
    return np.array(
        [cv2.calcHist(planes, [3, c], None, [256, 256], [0, 256] * 2) for c in (2, 1, 0)], np.int64
    )


def share_of(work: Callable[[Any], Any], items: list[Any]) -> Any:
    return sum(map(work, items))


def race(title: str, command: list[Any], work: Callable[[Any], Any], items: list[Any]) -> tuple[Any, Any]:
    """Gives histo's JSON and the pool's sum."""
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(CORES) as pool:
        for _ in range(3):
            run = timed_run([*command, "--json"], Path(folder, "result"))
            ours.append(run.seconds)
            start = time.perf_counter()
            counts = sum(pool.starmap(share_of, [(work, items[core::CORES]) for core in range(CORES)]))
            theirs.append(time.perf_counter() - start)
        rates = len(items) / min(ours), len(items) / min(theirs)
        print(f"{title}: {rates[0]:,.1f} images/s; the pool {rates[1]:,.1f}; {rates[0] / rates[1]:.2f} times")
        return run.json(), counts


def histograms(part: Any) -> list[list[int]]:
    return [channel["histogram"] for channel in part["groups"][0]["channels"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histo")
    parser.add_argument("sets", type=Path)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_intermixed_args()
    histo, sets = [arguments.histo, f"--device={arguments.device}"], arguments.sets
    cases = arguments.cases or ["resize", "classes"]
    if "resize" in cases:
        folders = sorted((sets / "baseline").iterdir())[: 4 * CORES]
        command = [*histo, "--color=rgb", "--resize=256", "--crop=224", *folders]
        files = [path for folder in folders for path in folder.iterdir()]
        result, counts = race("resize and crop", command, resize_and_crop, files)
        if histograms(result) != counts.reshape(3, 256).tolist():
            raise SystemExit("Pillow counted otherwise")
    if "classes" in cases:
        images, masks = sets / "street" / "0", sets / "masks" / "0"
        pairs = [(path, masks / path.name) for path in images.iterdir()] * CORES
        command = [*histo, "--mask", masks, "--by=class", *[images] * CORES]
        result, counts = race("by class", command, by_class, pairs)
        if any(histograms(part) != counts[:, part["id"]].tolist() for part in result["by_class"]):
            raise SystemExit("OpenCV counted otherwise")


if __name__ == "__main__":
    main()
