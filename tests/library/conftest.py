import io
import os
import subprocess
import sys

import numpy as np
import pytest
from local_ray import local_ray
from PIL import Image

# The datasets library and botocore must ask nothing of the network.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", AWS_EC2_METADATA_DISABLED="true")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder of 60 files of 100 kB, and their bytes by name."""
    folder, random, files = tmp_path_factory.mktemp("photos"), np.random.default_rng(1), {}
    for number in range(60):
        file, kind = io.BytesIO(), ("png", "jpeg")[number % 2]
        Image.fromarray(random.integers(0, 4 * number + 9, (200, 240, 3), np.uint8)).save(file, kind)
        files[f"{number:02}.{kind}"] = file.getvalue()
        (folder / f"{number:02}.{kind}").write_bytes(file.getvalue())
    return folder, files


@pytest.fixture(scope="session")
def cluster():
    ray = pytest.importorskip("ray")
    with local_ray():
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield ray


@pytest.fixture
def command(tmp_path):
    """Runs the `histo` command of the Python package."""

    def run(*arguments, code=0, **variables):
        words = [sys.executable, "-m", "_histo_command", *map(str, arguments)]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, env=os.environ | variables)
        assert done.returncode == code, done.stderr
        return done

    return run
