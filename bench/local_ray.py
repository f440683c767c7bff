"""A small Ray cluster that talks to nothing but this machine, for the benchmark and the tests."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

# Ray reads the second as it is imported. Without it, Ray finds its address by a route to a public DNS server,
# and listens there.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")


@contextlib.contextmanager
def local_ray() -> Iterator[None]:
    """Two cores. Import this module before Ray."""
    import ray

    with tempfile.TemporaryDirectory(prefix="ray") as folder, mock.patch.dict(os.environ, HOME=folder):
        # Even with usage reporting off, Ray asks the clouds' metadata services where it runs, unless this
        # file tells it.
        Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # or a TPU host's metadata service would be asked too
            object_store_memory=80 << 20,
            include_dashboard=False,
            log_to_driver=False,
            _temp_dir=folder,
        )
        try:
            yield
        finally:
            ray.shutdown()
