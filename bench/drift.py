#!/usr/bin/env python3
"""Measure how often `compare` raises a false alarm, and how often it catches a change. Usage: drift.py PHOTOS

PHOTOS is a folder of 120 JPEGs or more from one source. It needs the histo package and Pillow.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import histo
from PIL import Image, ImageEnhance

LIMIT = 0.01
CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "darkened to 75%": lambda image: ImageEnhance.Brightness(image).enhance(0.75),
    "flattened to 70%": lambda image: ImageEnhance.Contrast(image).enhance(0.7),
    "halved in size": lambda image: image.reduce(2),
    "red and blue swapped": lambda image: Image.merge(image.mode, image.split()[::-1]),
}


def alarms(a: list[histo.Result], b: list[histo.Result], side: int, splits: int) -> float:
    """The share of splits with an alarm. No photo is on both sides of one."""
    choice = random.Random(1)
    raised = 0
    for _ in range(splits):
        chosen = choice.sample(range(len(a)), 2 * side)
        raised += histo.compare([a[i] for i in chosen[:side]], [b[i] for i in chosen[side:]]).p <= LIMIT
    return raised / splits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--splits", type=int, default=1000)
    options = parser.parse_args()
    photos = sorted(path for path in options.photos.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    originals = [histo.scan(path, per_image=True) for path in photos]
    print(f"| B | Images a side | Splits with p at most {LIMIT} |\n|---|---|---|")
    for side in 25, 60:
        print(
            f"| unchanged | {side} | {alarms(originals, originals, side, options.splits):.1%} |", flush=True
        )
    for name, change in CHANGES.items():
        with tempfile.TemporaryDirectory() as folder:
            for path in photos:
                change(Image.open(path)).save(Path(folder, path.name), quality=90)
            changed = [histo.scan(Path(folder, path.name), per_image=True) for path in photos]
        print(f"| {name} | 60 | {alarms(originals, changed, 60, options.splits):.1%} |", flush=True)


if __name__ == "__main__":
    main()
