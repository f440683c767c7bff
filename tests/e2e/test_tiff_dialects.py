"""TIFFs as microscopes, slide scanners, cameras and careless writers make them."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from image_files import assert_channel, assert_counts, count, noise, pages, pillow, reason, tiff, with_tags
from PIL import Image

OME = '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"></OME>'


def without_tag(data, name):
    """With that tag of every page under a number that means nothing."""
    changed = bytearray(data)
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        for page in file.pages:
            struct.pack_into(f"{file.byteorder}H", changed, page.tags[name].offset, 65001)
    return bytes(changed)


@pytest.mark.parametrize("description", ["ImageJ=1.54f\n", OME], ids=["ImageJ", "OME"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_display_settings_are_not_counted(histo, rng, description, dtype):
    first, second = stack = noise(rng, (2, 20, 30), dtype)
    lut = [(320, "H", 768, noise(rng, 768, "u2"), True)]
    data = pages(
        (first, {"description": description, "extratags": lut}), (second, {"photometric": "miniswhite"})
    )
    for photometric in (0, 1, 3):
        assert_counts(
            histo, with_tags(data, PhotometricInterpretation=photometric), f"gray{8 * first.itemsize}", stack
        )


def test_a_damaged_colour_map_fails_elsewhere(histo, rng):
    data = tiff(noise(rng, (9, 9), "u2"), extratags=[(320, "H", 768, noise(rng, 768, "u2"), True)])
    assert "ColorMap" in reason(histo, with_tags(data, PhotometricInterpretation=3))


def test_colour_map_of_8_bit_values(histo, rng):
    indices, colors = noise(rng, (30, 30)), noise(rng, (3, 256))
    assert_counts(histo, tiff(indices, colormap=colors.astype("u2")), "rgb8", colors.T[indices])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("kept", [1, 3])
def test_stale_imagej_count(histo, rng, kept, compression):
    stack = noise(rng, (kept, 20, 30), "u2")
    options = {"description": "ImageJ=1.54f\nimages=10\n", "compression": compression}
    assert_counts(
        histo, pages(*((plane, options) for plane in stack)), "gray16", stack, warning="declares 10"
    )


@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
@pytest.mark.parametrize("rows", [5, 20])
@pytest.mark.parametrize("file", [{}, {"bigtiff": True, "byteorder": ">"}])
def test_strips_without_sizes(histo, rng, compression, rows, file):
    stack = noise(rng, (2, 20, 30))
    data = tiff(stack, compression=compression, rowsperstrip=rows, metadata=None, **file)
    for lacking in (
        without_tag(data, "StripByteCounts"),
        with_tags(data, StripByteCounts=[0] * (20 // rows)),
    ):
        assert_counts(histo, lacking, "gray8", stack, warning="worked out")
    one = without_tag(tiff(stack[0], compression=compression, rowsperstrip=rows, **file), "StripByteCounts")
    assert "TIFF" in reason(histo, one[:-20])
    assert "TIFF" in reason(histo, with_tags(one, ImageWidth=31))


def test_slide_with_jpeg2000_tiles(histo, rng):
    pixels = noise(rng, (40, 50, 3))
    padded = np.pad(pixels, ((0, 24), (0, 14), (0, 0)))

    def slide(scheme, **options):
        tiles = (padded[y : y + 32, x : x + 32].copy() for y in (0, 32) for x in (0, 32))
        coded = (imagecodecs.jpeg2k_encode(t, codecformat="j2k", reversible=True, **options) for t in tiles)
        scan = {"shape": pixels.shape, "dtype": "u1", "tile": (32, 32), "compression": "zlib"}
        data = pages((coded, scan | {"description": "Aperio Image Library"}), (pixels[:9], {}))
        return with_tags(data, Compression=scheme)

    assert_counts(histo, slide(33005), "rgb8", pixels)
    assert_counts(histo, slide(34712, mct=False), "rgb8", pixels)
    assert "TIFF" in reason(histo, with_tags(slide(33005), TileWidth=48))
    padded[...] = [100, 128, 178]
    assert_counts(histo, slide(33003, mct=False), "rgb8", np.full_like(pixels, [170, 65, 100]))


def test_leica_slide_is_its_scans(histo, rng):
    def image(view, *directories):
        levels = "".join(f'<dimension r="{r}" ifd="{number}"/>' for r, number in enumerate(directories))
        return f'<image><pixels>{levels}</pixels><view sizeX="{view}" sizeY="{view}"/></image>'

    images = image(900, 0, 1) + image(50, 3, 2) + image(70, 4)
    description = f'<scn><collection sizeX="900" sizeY="900">{images}</collection></scn>'
    overview, first, second = noise(rng, (3, 16, 16, 3))
    rest = [(pixels, {}) for pixels in (overview[:8], first[:8], first, second)]
    assert_counts(
        histo, pages((overview, {"description": description}), *rest), "rgb8", np.stack([first, second])
    )


def test_ventana_slide_is_its_level_zero(histo, rng):
    scan = noise(rng, (16, 16, 3))
    named = {
        "Label Image": scan[:5],
        "Thumbnail": scan[:3],
        "level=0 mag=40": scan,
        "level=1 mag=20": scan[:8],
    }
    assert_counts(histo, pages(*((p, {"description": text}) for text, p in named.items())), "rgb8", scan)


def test_camera_raw_is_never_its_thumbnail(histo, rng):
    thumbnail = noise(rng, (8, 8, 3))
    assert "raw images (DNG)" in reason(
        histo, tiff(thumbnail, extratags=[(50706, "B", 4, (1, 4, 0, 0), True)])
    )
    sensor = (noise(rng, (16, 16), "u2"), {"photometric": "cfa"})
    assert "camera raw" in reason(histo, pages((thumbnail, {"subifds": 1}), sensor))


@pytest.mark.parametrize("outer", [None, imagecodecs.zlib_encode, imagecodecs.zstd_encode])
@pytest.mark.parametrize("by_band", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_holes_in_lerc(histo, rng, dtype, by_band, outer):
    pixels = noise(rng, (20, 28, 3), dtype)
    if by_band:
        valid = noise(rng, (3, 20, 28)) > 50
        blob = imagecodecs.lerc_encode(np.moveaxis(pixels, 2, 0).copy(), masks=valid, planar=True, version=4)
    else:
        valid = np.stack([noise(rng, (20, 28)) > 50] * 3)
        blob = imagecodecs.lerc_encode(pixels, masks=valid[0], version=4)
    strips = iter([outer(blob) if outer else blob])
    data = tiff(strips, shape=pixels.shape, dtype=dtype, compression="zlib", photometric="rgb")
    data = with_tags(data, Compression=34887)
    for band, channel in enumerate(count(histo, data)["groups"][0]["channels"]):
        assert_channel(channel, pixels[..., band][valid[band]])
    assert "TIFF" in reason(histo, with_tags(data, ImageWidth=29))


def test_samples_that_the_compression_cannot_carry(histo, rng):
    fax = pillow(Image.fromarray(noise(rng, (40, 50)) > 99), "TIFF", compression="group4", tiffinfo={277: 1})
    assert "cannot carry 3 samples" in reason(histo, with_tags(fax, SamplesPerPixel=3))
    assert "TIFF" in reason(histo, with_tags(fax, ImageLength=60, RowsPerStrip=60))
    pixels = noise(rng, (20, 30, 3))
    webp = tiff(pixels, compression="webp", compressionargs={"lossless": True})
    assert_counts(histo, webp, "rgb8", pixels)
    assert "TIFF" in reason(histo, with_tags(webp, ImageWidth=31))
    assert "cannot carry" in reason(histo, with_tags(webp, BitsPerSample=(16, 16, 16)))
    assert "TIFF" in reason(histo, with_tags(tiff(pixels[..., 0], compression="jpeg"), SamplesPerPixel=3))
