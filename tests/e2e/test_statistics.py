"""Pooled statistics, --ignore, --bins, --range and class weights, against NumPy."""

import numpy as np
import pytest
from image_files import assert_channel, count, noise, paletted, pillow, tiff

TYPES = ["u1", "i1", "u2", "i2", "i4", "f2", "f4", "f8"]


@pytest.fixture
def dataset(histo, rng):
    """dataset(dtype) writes images of unlike sizes and brightness, and returns all their samples."""

    def write(dtype):
        images = [
            rng.normal(mean, 12, (side, 31)).clip(0, 127) for mean, side in [(20, 5), (60, 40), (90, 17)]
        ]
        images = [(image - (0 if dtype[0] == "u" else 30)).astype(dtype) for image in images]
        for number, image in enumerate(images):
            (histo.folder / f"{number}.tif").write_bytes(tiff(image))
        return np.concatenate(images).ravel()

    return write


def test_std_is_pooled_over_samples(histo, save):
    save("black.png", np.zeros((8, 8), np.uint8))
    save("white.png", np.full((8, 8), 255, np.uint8))
    (channel,) = histo.channels(".")
    assert (channel["mean"], channel["std"]) == (127.5, 127.5)


def test_std_survives_a_large_offset(histo):
    (channel,) = count(histo, tiff(1e9 + np.float64([[1, 3]] * 500)))["groups"][0]["channels"]
    assert channel["std"] == pytest.approx(1, rel=1e-9)


@pytest.mark.parametrize("dtype", TYPES)
def test_percentiles(histo, dataset, dtype):
    samples = dataset(dtype)
    (channel,) = histo.channels(".")
    assert_channel(channel, samples)
    assert list(channel["percentiles"]) == ["1", "2", "5", "25", "50", "75", "95", "98", "99"]
    for percent, found in channel["percentiles"].items():
        exact = np.percentile(samples.astype(float), int(percent), method="inverted_cdf")
        assert found == (pytest.approx(exact, rel=2**-12) if dtype[0] == "f" else exact)


@pytest.mark.parametrize("dtype", TYPES)
def test_ignore(histo, dataset, dtype):
    samples = dataset(dtype)
    left_out = [samples[0], samples[500]]
    kept = samples[~np.isin(samples, left_out)]
    (channel,) = histo.channels(".", *(f"--ignore={float(value)!r}" for value in left_out), "--ignore=1e6")
    assert_channel(channel, kept)
    assert channel["ignored"] == samples.size - kept.size


def test_ignore_is_rounded_to_the_samples_type(histo):
    for dtype in ("f2", "f4", "f8"):
        (channel,) = count(histo, tiff(np.array([[0.1, 2]], dtype)), "--ignore=0.1")["groups"][0]["channels"]
        assert (channel["count"], channel["ignored"]) == (1, 1), dtype


@pytest.mark.parametrize(("bins", "low", "high"), [(7, 10, 59), (10, -3.5, 41.25), (300, 0, 30), (1, 20, 21)])
@pytest.mark.parametrize("dtype", TYPES)
def test_bins_and_range(histo, dataset, dtype, bins, low, high):
    samples = dataset(dtype)
    (channel,) = histo.channels(".", f"--bins={bins}", f"--range={low}:{high}")
    edges = np.histogram_bin_edges(samples, bins, (low, high))
    samples = samples.astype(float)
    assert channel["histogram"] == np.histogram(samples, edges.astype(float))[0].tolist()
    assert channel["edges"] == pytest.approx(edges.tolist())
    assert (channel["below"], channel["above"]) == ((samples < low).sum(), (samples > high).sum())
    assert (channel["count"], channel["mean"]) == (samples.size, pytest.approx(samples.mean()))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "GIF", "BMP"])
def test_mask_with_an_ignored_class(histo, rng, format):
    data = pillow(paletted(np.uint8([[0, 1], [2, 255]]), noise(rng, (256, 3))), format, optimize=False)
    (group,) = count(histo, data, "--color=index", "--ignore=255")["groups"]
    assert group["format"] == "index8"
    assert [(entry["id"], entry["pixels"]) for entry in group["classes"]] == [(0, 1), (1, 1), (2, 1)]
    assert [(channel["name"], channel["ignored"]) for channel in group["channels"]] == [("index", 1)]


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_class_weights(histo, rng, save, dtype):
    classes = [[0, 1, 255], [0, 0, 0, 2], [0, 1, 2, 7, 255], [255]]
    masks = [rng.choice(ids, (10 + 9 * n, 20)).astype(dtype) for n, ids in enumerate(classes)]
    for number, mask in enumerate(masks):
        save(f"{number}.png", mask)
    ids = [0, 1, 2, 7]
    pixels = np.array([[(mask == i).sum() for i in ids] for mask in masks])
    frequencies = pixels.sum(axis=0) / (pixels.sum(axis=1) @ (pixels > 0))
    (group,) = histo.json(".", "--color=index", "--ignore=255")["groups"]
    assert group["classes"] == [
        {
            "id": i,
            "pixels": p.sum(),
            "images": (p > 0).sum(),
            "weight": pytest.approx(np.median(frequencies) / f),
        }
        for i, p, f in zip(ids, pixels.T, frequencies, strict=True)
    ]


def test_bad_and_hidden_files_add_nothing(histo, rng, save):
    good = save("good/a.jpg", noise(rng, (64, 64, 3))).read_bytes()
    save("good/b.JPEG", format="PNG")
    expected = histo.result("good")
    assert expected["counted"] == 2
    for name, data in {
        "half.jpg": good[: len(good) // 2],
        "empty.jpg": b"",
        "._a.jpg": b"\0\5\x16\7",
    }.items():
        (histo.folder / "good" / name).write_bytes(data)
    result = histo.result("good", code=3)
    assert [failure["path"] for failure in result["failed"]] == ["good/empty.jpg", "good/half.jpg"]
    assert (result["counted"], result["skipped"], result["groups"]) == (2, 1, expected["groups"])
