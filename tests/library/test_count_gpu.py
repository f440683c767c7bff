"""histo.count on PyTorch and CuPy data. Skipped without a GPU and those libraries."""

import histo
import numpy as np
import pytest
from arrays import BACKWARD_VIEWS, DTYPES, LAYOUTS, VIEWED_SHAPE, VIEWS, assert_counts, noise


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason="needs PyTorch and a GPU")
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return torch


@pytest.fixture
def cupy():
    cupy = pytest.importorskip("cupy", reason="needs CuPy and a GPU")
    if not cupy.is_available():
        pytest.skip("needs a GPU")
    return cupy


@pytest.fixture(params=["torch", "cupy"])
def to_gpu(request):
    library = request.getfixturevalue(request.param)
    return library.asarray if request.param == "cupy" else lambda array: library.from_numpy(array).cuda()


def counted(array, layout=None):
    counts = histo.count(array, layout)
    assert type(counts) is type(array) and counts.device == array.device
    return counts.get() if hasattr(counts, "get") else counts.cpu().numpy()


@pytest.mark.parametrize("dtype", DTYPES)
def test_layouts(to_gpu, dtype):
    for layout, shape in LAYOUTS:
        print(layout, shape)
        array = noise(shape, dtype)
        assert_counts(counted(to_gpu(array), layout), array, layout)


@pytest.mark.parametrize("dtype", DTYPES)
def test_views(to_gpu, dtype):
    for array in noise(VIEWED_SHAPE, dtype), np.ones(VIEWED_SHAPE, dtype):
        for name, view in VIEWS.items():
            print(name)
            assert_counts(counted(to_gpu(array)[view]), array[view])


@pytest.mark.parametrize("dtype", DTYPES)
def test_negative_strides(cupy, dtype):
    array = noise(VIEWED_SHAPE, dtype)
    for name, view in BACKWARD_VIEWS.items():
        print(name)
        assert_counts(counted(cupy.asarray(array)[view]), array[view])
        assert_counts(counted(cupy.asarray(array)[view], "NCHW"), array[view], "NCHW")


def test_permuted_and_expanded_tensors(torch):
    planar = torch.from_numpy(noise((4, 3, 57, 31), "uint8")).cuda()
    for tensor, layout in [
        (planar.contiguous(memory_format=torch.channels_last), "NCHW"),
        (planar.permute(0, 2, 3, 1), "NHWC"),
        (planar.transpose(2, 3), "NCHW"),
        (planar[:1, :1, :1].expand(4, 3, 57, 31), "NCHW"),
    ]:
        assert_counts(counted(tensor, layout), tensor.cpu().numpy(), layout)


def test_tensors_on_the_host(torch):
    array = noise((40, 50, 3), "uint8")
    for tensor in torch.from_numpy(array), torch.from_numpy(array).pin_memory():
        assert_counts(counted(tensor), array)
        assert_counts(counted(tensor.permute(2, 0, 1)[:, 3:, 5:], "CHW"), array[3:, 5:])


def test_counts_past_32_bits(torch):
    plane = torch.full((70000, 70000), 9, dtype=torch.uint8, device="cuda")
    assert counted(plane)[0, 9] == 70000 * 70000
    assert counted(plane[:, 1:])[0, 9] == 70000 * 69999


def test_follows_a_torch_stream_without_waiting(torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        image = torch.zeros((2048, 2048), dtype=torch.uint8, device="cuda")
        # The first round loads the kernels and fills the memory pool, either of which may wait.
        for value, cycles in (1, 1), (2, 1), (7, 500_000_000):
            torch.cuda._sleep(cycles)
            image.fill_(value)
            counts = histo.count(image)
            image.fill_(200)
        assert not torch.cuda.current_stream().query()
        assert counts[0, 7].item() == counts.sum().item() == image.numel()


def test_follows_a_cupy_stream_without_waiting(cupy):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(long long n) { for (n += clock64(); clock64() < n;) {} }', "spin"
    )
    with cupy.cuda.Stream(non_blocking=True) as stream:
        image = cupy.zeros((2048, 2048), cupy.uint8)
        for value, cycles in (1, 1), (2, 1), (7, 500_000_000):
            spin((1,), (1,), (np.int64(cycles),))
            image.fill(value)
            counts = histo.count(image)
            image.fill(200)
        assert not stream.done
        assert counts[0, 7].item() == counts.sum().item() == image.size


def test_refuses_floats(to_gpu):
    with pytest.raises(TypeError, match="not float32"):
        histo.count(to_gpu(np.zeros((4, 4), np.float32)))
