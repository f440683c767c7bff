"""--resize and --crop, against torchvision's geometry on Pillow images.

HISTO_VIEW_CASES raises the number of seeded cases, and HISTO_FLAGS adds flags such as --decode=gpu.
"""

import os

import numpy as np
import pytest
import tifffile
from PIL import Image

FLAGS = os.environ.get("HISTO_FLAGS", "").split()
IMAGES_IN_RUN = 25
RUNS = int(os.environ.get("HISTO_VIEW_CASES", "600")) // IMAGES_IN_RUN


def seen(image, resize=None, crop=None, filter="bilinear"):
    """What Resize and CenterCrop make of it."""
    if isinstance(resize, int):
        short = min(image.size)
        resize = tuple(resize if side == short else int(resize * side / short) for side in image.size)
    if resize:
        image = image.resize(resize, Image.Resampling[filter.upper()])
    if crop:
        left, top = (
            round((side - kept) / 2) if kept <= side else -((kept - side) // 2)
            for side, kept in zip(image.size, crop, strict=True)
        )
        image = image.crop((left, top, left + crop[0], top + crop[1]))
    return image


def flags_of(**options):
    text = {name: "x".join(map(str, it)) if isinstance(it, tuple) else it for name, it in options.items()}
    return [f"--{name}={it}" for name, it in text.items() if it]


def seeded_image(rng, path):
    mode, kind = rng.choice(
        [
            "L.png",
            "L.jpg",
            "LA.png",
            "RGB.png",
            "RGB.jpg",
            "RGB.jpeg",
            "RGB.bmp",
            "RGB.tif",
            "RGBA.png",
            "RGBA.tif",
            "CMYK.tif",
            "P.png",
            "P.gif",
            "1.png",
            "I;16.png",
            "I.tif",
            "F.tif",
        ]
    ).split(".")
    width, height = (int(rng.choice([1, 2, rng.integers(3, 40), rng.integers(40, 300)])) for _ in range(2))
    noise = rng.choice([0, 255, *rng.integers(0, 256, 4)], (height, width, 4)).astype(np.uint8)
    if mode in ("I;16", "I", "F"):
        plane = noise[..., 0].astype(np.int32) * 257
        image = Image.fromarray(
            {"I;16": plane.astype("u2"), "I": plane - 999, "F": plane.astype("f4") / 7}[mode]
        )
    else:
        image = Image.fromarray(noise)
        image = image.convert(mode) if "A" in mode else image.convert("RGB").convert(mode)
    image.save(f"{path}.{kind}", progressive=kind == "jpeg", interlace=True)


@pytest.mark.parametrize("seed", range(RUNS))
def test_seeded_sizes_modes_and_filters(histo, tmp_path, seed):
    rng = np.random.default_rng(seed)
    sides = lambda: tuple(int(rng.choice([1, rng.integers(2, 30), rng.integers(30, 200)])) for _ in range(2))  # noqa: E731
    resize = [None, int(rng.integers(1, 40)), sides()][
        rng.integers(3) if seed % 6 == 5 else 1 + rng.integers(2)
    ]
    crop = sides() if not resize or rng.random() < 0.7 else None
    options = {
        "resize": resize,
        "crop": crop,
        "filter": ["bilinear", "bicubic", "lanczos", "nearest"][seed % 4],
    }
    color = ["native", "rgb", "gray"][seed % 3]
    (tmp_path / "d").mkdir()
    for number in range(IMAGES_IN_RUN):
        seeded_image(rng, tmp_path / "d" / str(number))

    rows = histo.rows("d", f"--color={color}", *flags_of(**options), *FLAGS)
    assert len(rows) == IMAGES_IN_RUN
    for row in rows:
        image = Image.open(tmp_path / row["path"])
        is_deep = image.mode in ("I;16", "I", "F")
        if image.mode == "I;16" and color == "rgb" or image.format == "GIF" and image.mode == "L":
            continue  # Pillow has no 16-bit RGB, and forgets a gray palette
        if color != "native" and not is_deep:
            image = image.convert("RGB" if color == "rgb" else "L")
        image = seen(image, **options)
        pixels = np.atleast_3d(np.asarray(image.convert({"P": "RGB", "1": "L"}.get(image.mode, image.mode))))
        assert (row["height"], row["width"], len(row["channels"])) == pixels.shape, row["path"]
        for channel, plane in zip(row["channels"], np.moveaxis(pixels, 2, 0), strict=True):
            if "histogram" in channel:
                wanted = np.bincount(plane.ravel(), minlength=len(channel["histogram"]))
                assert channel["histogram"] == wanted.tolist(), (row["path"], options)
            else:
                values = plane.astype(float)
                found = [channel[name] for name in ("min", "max", "mean", "std")]
                assert found == pytest.approx(
                    [values.min(), values.max(), values.mean(), values.std()], 1e-11
                )


def test_tiles_pages_and_transposed_arrays(histo, rng, tmp_path):
    pages = [rng.integers(0, 256, (*shape, 3), np.uint8) for shape in ((90, 130), (70, 50))]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in pages:
            file.write(page, tile=(32, 48), metadata=None)
    np.save(tmp_path / "a.npy", np.asfortranarray(pages[0]))
    for path, images in ("a.tif", pages), ("a.npy", pages[:1]):
        wanted = np.sum([seen(Image.fromarray(page), 40, (33, 45)).histogram() for page in images], 0)
        found = [channel["histogram"] for channel in histo.channels(path, "--resize=40", "--crop=33x45")]
        assert found == wanted.reshape(3, 256).tolist()


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f2", "f8"])
def test_formats_that_pillow_lacks_go_band_by_band(histo, rng, tmp_path, dtype):
    image = rng.integers(0, 200, (20, 30, 5)).astype(dtype)
    np.save(tmp_path / "a.npy", image)
    wanted = [np.mean(seen(Image.fromarray(image[..., c].astype("f4")), 7)) for c in range(5)]
    found = [channel["mean"] for channel in histo.channels("a.npy", "--axes=HWC", "--resize=7")]
    assert found == pytest.approx(wanted, abs=0.2)


def test_nodata_is_never_blended_in(histo, tmp_path):
    image = np.full((40, 40), 5, np.float32)
    image[:, :20] = -9999
    tifffile.imwrite(tmp_path / "a.tif", image, extratags=[(42113, "s", 0, "-9999", True)])
    (channel,) = histo.channels("a.tif", "--resize=10")
    assert (channel["min"], channel["max"], channel["count"], channel["ignored"]) == (5, 5, 40, 60)


def test_masks_keep_their_labels(histo, save):
    save("a.png", np.array([[0, 200]] * 2, np.uint8))
    (group,) = histo.json("a.png", "--color=index", "--resize=10")["groups"]
    assert [(each["id"], each["pixels"]) for each in group["classes"]] == [(0, 50), (200, 50)]


def test_views_are_never_pooled(histo, save):
    save("d/a.png")
    histo.run("d", "--resize=8", "-o", "a.db")
    assert histo.json("d", "--resize=8", "--filter=bilinear", "-o", "a.db")["run"]["reused"] == 1
    assert "--resize=8" in histo.run("d", "--resize=9", "-o", "a.db", code=1).stderr
    histo.run("d", "--resize=8", "--crop=4", "-o", "b.db")
    histo.run("merge", "a.db", "b.db", "-o", "c.db", code=1)
    histo.run("compare", "a.db", "b.db", code=1)
    histo.run("compare", "a.db", "d", "--fail-above=0")


@pytest.mark.parametrize("value", ["0", "-5", "5x", "x5", "5x0", "1.5", "5,5", "5x5x5", "70000"])
def test_wrong_sizes(histo, save, value):
    histo.run(save("a.png"), f"--resize={value}", code=2)


def test_a_huge_view_is_refused(histo, save):
    save("a.png", np.zeros((1, 300), np.uint8))
    assert "16,777,216" in histo.run("a.png", "--resize=65535", code=1).stderr
    assert "--max-pixels" in histo.run("a.png", "--crop=60000", "--max-pixels=1000000", code=1).stderr
