#!/usr/bin/env python3
"""Time histo on CT volumes and slices beside pools of nibabel and of pydicom, and check that they agree.

It needs nibabel, pydicom and SciPy. histo is timed as a whole process, and the pools without their start and
imports. Each peer counts the stored integers with np.bincount, which is NumPy's quickest way to exact
percentiles. Files come from the page cache.
"""

import argparse
import multiprocessing
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pydicom
from numpy.typing import NDArray
from scipy import ndimage
from timed_run import timed_run

CORES = len(os.sched_getaffinity(0))
SIDE, SLICES = 512, 300
INTERCEPT = -1024
Array = NDArray[Any]


def ct_slice(number: int) -> Array:
    """Stored values: a body with organs and noise, in air, within the scanner's circle."""
    rng = np.random.default_rng(number)
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    organs = ndimage.zoom(np.random.default_rng(number // 20).normal(1040, 150, (16, 16)), SIDE / 16, order=1)
    noisy = np.where(x**2 + 2 * y**2 < 0.6, organs, 24) + rng.normal(0, 12, (SIDE, SIDE))
    return np.where(x**2 + y**2 < 1, noisy.clip(0, 4095), 0).astype(np.uint16)


def write_volumes(folder: Path) -> None:
    units = np.stack([ct_slice(number) for number in range(SLICES)]).astype(np.int16) + INTERCEPT
    nibabel.Nifti1Image(units.T, np.eye(4)).to_filename(folder / "0.nii.gz")
    for number in range(1, 4 * CORES):
        shutil.copy(folder / "0.nii.gz", folder / f"{number}.nii.gz")


def write_slices(folder: Path) -> None:
    # A real scanner's header, of some 250 elements.
    file = pydicom.dcmread(pydicom.examples.get_path("ct"))
    file.RescaleIntercept = INTERCEPT
    for number in range(1000 * CORES):
        if number < SLICES:
            file.set_pixel_data(ct_slice(number), "MONOCHROME2", 12)
            file.save_as(folder / f"{number}.dcm")
        else:
            shutil.copy(folder / f"{number % SLICES}.dcm", folder / f"{number}.dcm")


def nibabel_whole(path: Path) -> Array:
    voxels = np.asarray(nibabel.Nifti1Image.from_filename(path).dataobj).ravel("K").view(np.uint16)
    pieces = np.array_split(voxels, SLICES)  # so that bincount's copy stays in cache
    return np.roll(sum(np.bincount(piece, minlength=65536) for piece in pieces), -INTERCEPT)[:4096]


def nibabel_by_slab(path: Path) -> Array:
    voxels = nibabel.Nifti1Image.from_filename(path, keep_file_open=True).dataobj
    slabs = (voxels[..., z : z + 2].ravel("K") - INTERCEPT for z in range(0, SLICES, 2))
    return np.asarray(sum(np.bincount(slab, minlength=4096) for slab in slabs))


def pydicom_dataset(path: Path) -> Array:
    file = pydicom.dcmread(path)
    return np.roll(
        np.bincount(file.pixel_array.ravel(), minlength=4096), int(file.RescaleIntercept) - INTERCEPT
    )


def pydicom_pixels_only(path: Path) -> Array:
    tags = pydicom.Dataset()
    pixels = pydicom.pixels.pixel_array(path, ds_out=tags)
    return np.roll(np.bincount(pixels.ravel(), minlength=4096), int(tags.RescaleIntercept) - INTERCEPT)


def count_share(peer: Callable[[Path], Array], paths: list[Path]) -> Array:
    return np.asarray(sum(map(peer, paths)))


def measure(
    title: str, folder: Path, peers: Sequence[Callable[[Path], Array]], options: argparse.Namespace
) -> None:
    paths = sorted(folder.iterdir())
    command = [options.histo, "--json", "--percentiles=0.5,99.5", folder]
    ours = min(
        (timed_run(command, folder.parent / "output") for _ in range(options.repeats)),
        key=lambda run: run.seconds,
    )
    print(f"| {len(paths)} {title} | histo | {ours.seconds:.2f} | {ours.peak_mib:.0f} MiB |", flush=True)
    channel = ours.json()["groups"][0]["channels"][0]
    with multiprocessing.Pool(CORES) as pool:
        for peer in peers:
            times = []
            for _ in range(options.repeats):
                start = time.perf_counter()
                counts = np.sum(pool.starmap(count_share, [(peer, paths[i::CORES]) for i in range(CORES)]), 0)
                times.append(time.perf_counter() - start)
            top = np.searchsorted(np.cumsum(counts), 0.995 * counts.sum()) + INTERCEPT
            if (counts.sum(), top) != (channel["count"], channel["percentiles"]["99.5"]):
                raise SystemExit(f"{peer.__name__} counted otherwise")
            print(
                f"| | {peer.__name__} | {min(times):.2f} | {min(times) / ours.seconds:.1f} times as long |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histo", type=Path, default=Path(__file__).parents[1] / "build" / "histo")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest is shown")
    options = parser.parse_args()
    print(f"| On {CORES} cores | By | Seconds | |\n|---|---|---|---|")
    for title, write, peers in (
        ("volumes of 512x512x300, gzipped", write_volumes, [nibabel_whole, nibabel_by_slab]),
        ("DICOM slices of 512x512", write_slices, [pydicom_dataset, pydicom_pixels_only]),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "data")).mkdir()
            # In another process, because histo's peak memory would begin at this one's.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write, [folder])
            measure(title, folder, peers, options)


if __name__ == "__main__":
    main()
