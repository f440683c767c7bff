"""What waits behind one slow file is bounded."""

import os
import subprocess
import sys

import pytest
from image_files import noise


def peak_mib(histo, *arguments):
    """From a small parent, because a child's peak begins at its parent's."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    command = [sys.executable, "-c", script, *histo.command(*arguments)]
    return int(subprocess.check_output(command, cwd=histo.folder, env=environment))


@pytest.mark.slow
def test_rows_do_not_pile_up_behind_a_slow_file(histo, tmp_path, rng):
    side = 40000
    with (tmp_path / "slow.pgm").open("wb") as file:
        file.write(b"P5 %d %d 255\n" % (side, side))
        file.truncate(file.tell() + side * side)  # a hole, which takes no room
    (tmp_path / "a.ppm").write_bytes(b"P6 256 256 65535\n" + noise(rng, 256 * 256 * 6).tobytes())
    peaks = []
    for first in ("", "slow.pgm\n"):
        (tmp_path / "list.txt").write_text(first + "a.ppm\n" * 400)
        peaks.append(peak_mib(histo, "--files-from", "list.txt", "--threads=8", "--per-image", "rows.csv"))
    assert peaks[1] < peaks[0] + 250
