#!/usr/bin/env python3
"""Measure the result store and the commands on it, on links to a folder of photos.

Flags that this script does not know go to histo when it counts, as in: store.py PHOTOS rate --device=cuda
The work folder is made under $TMPDIR; `million` needs 2 GB and a million inodes there.
Only `defects` needs Pillow.
"""

import argparse
import contextlib
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timed_run import Run, timed_run


class Bench:
    def __init__(self, options: argparse.Namespace, flags: list[str], folder: Path) -> None:
        self.options = options
        self.flags = flags
        self.folder = folder
        self.store = folder / "run.db"
        self.photos = sorted(
            p for p in options.photos.resolve().iterdir() if p.suffix.lower() in (".jpg", ".jpeg")
        )

    def run(self, *arguments: str | Path) -> Run:
        return timed_run([self.options.histo, *arguments], self.folder / "stdout")

    def count(self, *arguments: str | Path) -> Run:
        return self.run(*arguments, "--json", *self.flags)

    def link(self, first_copy: int, copies: int) -> Path:
        """Adds numbered folders to the dataset, each with a symbolic link to every photo."""
        data = self.folder / "data"
        for copy in range(first_copy, first_copy + copies):
            folder = data / f"{copy:06}"
            folder.mkdir(parents=True)
            for photo in self.photos:
                os.symlink(photo, f"{folder}/{photo.name}")
        return data

    def copies_for(self, files: int) -> int:
        return max(1, round(files / len(self.photos)))


def rate(bench: Bench) -> None:
    copies = bench.copies_for(bench.options.files or 5000)
    data, files = bench.link(0, copies), copies * len(bench.photos)
    expected = bench.count(data).counts()
    plain, saving = [], []
    for _ in range(bench.options.repeats):
        plain.append(files / bench.count(data).seconds)
        bench.store.unlink(missing_ok=True)
        run = bench.count(data, "-o", bench.store)
        assert run.counts() == expected
        saving.append(files / run.seconds)
    without, with_store = statistics.median(plain), statistics.median(saving)
    print(
        f"{files:,} photos on {run.json()['run']['device']}: {without:,.0f}/s without -o, "
        f"{with_store:,.0f}/s with it ({with_store / without:.0%}); "
        f"the store takes {bench.store.stat().st_size / files:,.0f} bytes a photo"
    )


def kills(bench: Bench) -> None:
    """Each round starts a new store, so a run should last for several commits: a few seconds."""
    data = bench.link(0, bench.copies_for(bench.options.files or 3000))
    whole = bench.count(data)
    expected = whole.counts()
    moments = random.Random(1)
    equal = 0
    reused: list[int] = []
    while len(reused) < bench.options.kills:
        bench.store.unlink(missing_ok=True)
        command = [bench.options.histo, data, "-o", bench.store, *bench.flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            time.sleep(moments.uniform(0, whole.seconds))
            process.kill()
        if process.returncode == 0:
            continue
        resumed = bench.count(data, "-o", bench.store)
        reused.append(resumed.json()["run"]["reused"])
        equal += (
            resumed.counts() == expected and bench.run("show", bench.store, "--json").counts() == expected
        )
    print(
        f"{equal} of {len(reused)} killed runs, resumed, equal a whole run of {whole.seconds:.1f} s; "
        f"{sum(map(bool, reused))} of them reused files, up to {max(reused):,}"
    )


def repeat_rows(bench: Bench, first_copy: int, copies: int) -> None:
    """Gives the store the rows that counting more folders of links would, without the decoding."""
    columns = (
        "root_length, outcome, size, modified_ns, changed_ns, hash, format, width, height, pages, mean, std"
    )
    photos = len(bench.photos)
    with contextlib.closing(sqlite3.connect(bench.store)) as database, database:
        # Version 1 has no checksums to get right, and the next run upgrades it.
        for table, added in (
            ("files", "companions rules checksum"),
            ("settings", "options files_checksum checksum"),
        ):
            for column in added.split():
                database.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
        database.execute("PRAGMA user_version = 1")
        for copy in range(first_copy, first_copy + copies):
            values = {"shift": copy * photos, "name": f"/data/{copy:06}/", "photos": photos}
            database.execute(
                f"INSERT INTO files (id, position, path, {columns}) SELECT id + :shift, position + :shift, "
                f"replace(path, '/data/000000/', :name), {columns} FROM files WHERE id <= :photos",
                values,
            )
            database.execute(
                "INSERT INTO histograms SELECT id + :shift, counts FROM histograms WHERE id <= :photos",
                values,
            )


def million(bench: Bench) -> None:
    data = bench.link(0, 1)
    bench.count(data, "-o", bench.store)
    report = bench.folder / "report.html"
    rerun: list[str | Path] = [data, "-o", bench.store, "--json", *bench.flags]
    commands: dict[str, list[str | Path]] = {
        "run again, store on disk": rerun,
        "run again": rerun,
        "show": ["show", bench.store, "--json"],
        "compare": ["compare", bench.store, bench.store, "--json"],
        "audit": ["audit", bench.store, "--json"],
        "report": ["report", bench.store, "-o", report],
    }
    most, made = bench.options.files or 1_000_000, 1
    for copies in (bench.copies_for(most // 10), bench.copies_for(most)):
        bench.link(made, copies - made)
        repeat_rows(bench, made, copies - made)
        bench.run(*rerun)  # brings the folders into memory, and writes the links' access times
        os.sync()
        with bench.store.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        made, files = copies, copies * len(bench.photos)
        print(f"{files:,} images, {bench.store.stat().st_size / files:,.0f} bytes each in the store")
        for name, command in commands.items():
            run = bench.run(*command)
            assert command is not rerun or run.json()["run"]["reused"] == files
            print(f"  {name:25}{run.seconds:6.2f} s {run.cpu_seconds:6.1f} s of CPU {run.peak_mib:5.0f} MiB")
        print(f"  the report has {report.stat().st_size / 1e6:.2f} MB")


def plant_defects(photos: list[Path], data: Path) -> list[str]:
    """Five of each kind, from photos taken at random, each named RULE_NUMBER."""
    from PIL import Image, ImageOps

    edits: dict[str, Callable[[Image.Image], Image.Image]] = {
        "blank": lambda image: Image.new("RGB", image.size, image.getpixel((0, 0))),
        "dark": lambda image: image.point(lambda value: value // 8),
        "bright": lambda image: image.point(lambda value: 224 + value // 8),
        "clipped": lambda image: ImageOps.autocontrast(image, cutoff=20),
        "low-information": lambda image: ImageOps.posterize(image, 2),
        "gray-as-color": lambda image: image.convert("L").convert("RGB"),
        "odd-size": lambda image: image.resize((40, 30)),
        "odd-aspect": lambda image: image.resize((1000, 150)),
        "odd-format": lambda image: image.convert("RGBA"),
        "outlier": lambda image: Image.blend(image, Image.new("RGB", image.size, "blue"), 0.9),
    }
    choice = random.Random(1)
    for number in range(5):
        for rule, edit in edits.items():
            edit(Image.open(choice.choice(photos)).convert("RGB")).save(data / f"{rule}_{number}.png")
        ImageOps.mirror(Image.open(choice.choice(photos))).save(data / f"equal-histograms_{number}.png")
        whole = choice.choice(photos).read_bytes()
        (data / f"identical_{number}.jpg").write_bytes(whole)
        (data / f"failed_{number}.jpg").write_bytes(whole[: len(whole) // 2])
    return sorted(path.name for path in data.iterdir())


def defects(bench: Bench) -> None:
    data = bench.folder / "data"
    data.mkdir()
    planted = plant_defects(bench.photos, data)
    for photo in bench.photos:
        shutil.copy(photo, data)
    named: dict[str, set[str]] = {}
    for rule, entries in bench.run("audit", data, "--json").json()["findings"].items():
        files = [file for entry in entries for file in (entry if isinstance(entry, list) else [entry])]
        named[rule] = {Path(file["path"]).name for file in files}
    missed = [name for name in planted if name not in named[name.split("_")[0]]]
    flagged = set.union(*(named[rule] for rule in ("dark", "bright", "blank", "low-information"))) - set(
        planted
    )
    print(
        f"{len(planted) - len(missed)} of {len(planted)} planted defects found (missed: {missed}); "
        f"{len(flagged)} of {len(bench.photos)} originals flagged "
        "as dark, bright, blank or low-information"
    )


CASES = {case.__name__: case for case in (rate, defects, kills, million)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--histo", default=Path(__file__).resolve().parents[1] / "build" / "histo", type=Path)
    parser.add_argument("--files", type=int, help="the size of the dataset, in place of each case's own")
    parser.add_argument(
        "--repeats", type=int, default=5, help="timed runs of `rate`, of which the median is shown"
    )
    parser.add_argument("--kills", type=int, default=50)
    options, flags = parser.parse_known_args()
    print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    for case in options.cases:
        with tempfile.TemporaryDirectory(prefix="histo-store-") as folder:
            CASES[case](Bench(options, flags, Path(folder)))


if __name__ == "__main__":
    main()
