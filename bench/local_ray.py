"""A small Ray cluster that talks to nothing but this machine, for the benchmark and the tests."""

import contextlib
import tempfile
from collections.abc import Iterator


@contextlib.contextmanager
def local_ray() -> Iterator[None]:
    """Two cores."""
    import ray
    from histo._ray_cluster import start_on_loopback

    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        start_on_loopback(
            num_cpus=2, num_gpus=0, object_store_memory=80 << 20, log_to_driver=False, _temp_dir=folder
        )
        try:
            yield
        finally:
            ray.shutdown()
