"""The built program, which is the oracle of the library's tests."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "data" / "samples"
PROGRAM = Path(os.environ.get("HISTO", ROOT / "build" / "histo")).resolve()


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode in (0, 3), done.stdout + done.stderr
    return done.stdout


def without_run(result):
    return {key: value for key, value in result.items() if key != "run"}


def program_result(*arguments):
    return without_run(json.loads(output_of(PROGRAM, "--json", *arguments)))


def groups_of(result):
    return result.to_dict()["groups"]


def paths_of(result):
    return result.to_arrow()["path"].to_pylist()
