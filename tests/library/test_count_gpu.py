"""histo.count on PyTorch and CuPy data. Skipped without a GPU and those libraries."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import histo
import numpy as np
import pytest
from arrays import BACKWARD_VIEWS, DTYPES, LAYOUTS, VIEWED_SHAPE, VIEWS, assert_counts, noise
from program import SAMPLES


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


def current_context():
    context = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def native_count(capsule, library, gpu=0):
    """The tables of a uint8 plane, and a call that fills them without going through PyTorch or CuPy."""
    place = {"device": "cuda"} if library.__name__ == "torch" else {}
    counts, scratch = (library.zeros(256, dtype=library.int64, **place) for _ in range(2))
    tables, room = counts.__dlpack__(), scratch.__dlpack__()
    return counts, lambda: histo._native.count_on_gpu(capsule, "HW", gpu, 0, tables, room)


def test_a_thread_without_a_gpu_is_left_without(torch):
    plane = torch.full((9, 7), 5, dtype=torch.uint8, device="cuda")
    counts, count = native_count(plane.__dlpack__(), torch)

    def contexts():
        return current_context(), count() or current_context()

    with ThreadPoolExecutor(1) as fresh_thread:
        assert fresh_thread.submit(contexts).result() == (None, None)
    assert counts[5].item() == 63


def test_the_current_gpu_stays(torch):
    last = torch.cuda.device_count() - 1
    array = noise((40, 50, 3), "uint8")
    on_first = torch.from_numpy(array).to("cuda:0")
    with torch.cuda.device(last):
        torch.zeros(1, device="cuda")
        before = current_context()
        assert_counts(counted(on_first), array)
        assert histo.scan(SAMPLES, device="cuda:0").counted > 0
        assert (torch.cuda.current_device(), current_context()) == (last, before)


def test_the_device_number_of_dlpack_is_not_used(torch):
    capsule = torch.full((9, 7), 5, dtype=torch.uint8, device="cuda").__dlpack__()
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    # A DLTensor starts with the data's address, the device's type and its number.
    ctypes.c_int32.from_address(pointer_in(capsule, b"dltensor") + 12).value = 99
    counts, count = native_count(capsule, torch)
    count()
    assert counts[5].item() == 63


def test_pinned_memory_is_read_by_the_streams_gpu(torch):
    plane = torch.full((9, 7), 5, dtype=torch.uint8).pin_memory()
    counts, count = native_count(plane.numpy(), torch)
    count()
    assert counts[5].item() == 63


def test_managed_memory_is_counted_on_its_own_gpu(cupy):
    array = noise((40, 50, 3), "uint8")
    with cupy.cuda.Device(cupy.cuda.runtime.getDeviceCount() - 1):
        managed = cupy.ndarray(array.shape, array.dtype, cupy.cuda.malloc_managed(array.nbytes))
        managed.set(array)
    before = cupy.cuda.Device().id
    assert_counts(counted(managed), array)
    assert cupy.cuda.Device().id == before


def test_refuses_a_stream_of_another_gpu(torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    _, count = native_count(
        torch.zeros((9, 7), dtype=torch.uint8, device="cuda:0").__dlpack__(), torch, gpu=1
    )
    with pytest.raises(ValueError, match="lies on GPU 0"):
        count()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4", "u1"])
def test_bins_equal_those_of_the_host(to_gpu, dtype):
    array = np.random.default_rng(1).normal(4, 3, (2, 1500, 2000, 3)).round(1).astype(dtype)
    if dtype[0] == "f":
        array[0, 0, :3, 0] = np.nan, np.inf, -np.inf
    for view, layout in (array, None), (array[0, :9, :9, 0], "WH"), (array[:0], None), (array[0, :5], "CHW"):
        counts = histo.count(to_gpu(np.ascontiguousarray(view)), layout, bins=10, range=(0.7, 7.7))
        assert counts.tolist() == histo.count(view, layout, bins=10, range=(0.7, 7.7)).tolist()


@pytest.mark.filterwarnings("error::UserWarning")
def test_bins_one_channel_of_an_image_without_a_warning(to_gpu):
    array = np.random.default_rng(1).random((40, 50, 3))
    counts = histo.count(to_gpu(array)[..., 1], bins=4, range=(0, 1))
    assert counts.tolist() == [np.histogram(array[..., 1], 4, (0, 1))[0].tolist()]
