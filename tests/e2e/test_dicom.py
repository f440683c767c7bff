"""DICOM files, against the values that were put in and against pydicom."""

import io
import shutil

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.pixels import pack_bits
from volume_files import PATIENT, assert_statistics, dicom, item, sound_volumes

LOSSLESS = [
    *uid.UncompressedTransferSyntaxes,
    uid.RLELossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]


def counted(histo, data, *flags):
    (histo.folder / "IM0001").write_bytes(data)
    return histo.channels("IM0001", *flags)


def assert_values(histo, data, values):
    channels = counted(histo, data)
    planes = np.moveaxis(values, -1, 0) if len(channels) == 3 else [values]
    for channel, plane in zip(channels, planes, strict=True):
        assert_statistics(channel, plane)


def reason(histo, data):
    (histo.folder / "a.dcm").write_bytes(data)
    return histo.json("a.dcm", code=1)["failed"][0]["reason"]


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_every_lossless_syntax(histo, rng, syntax):
    for dtype, bits in ("u1", 8), ("i1", 8), ("u2", 12), ("i2", 12), ("u2", 16), ("i2", 16):
        low = -(2 ** (bits - 1)) if dtype[0] == "i" else 0
        frames = rng.integers(low, low + 2**bits, (3, 34, 39)).astype(dtype)
        data = dicom(frames, syntax, BitsStored=bits, RescaleSlope=2, RescaleIntercept=-1024)
        assert_values(histo, data, frames * 2.0 - 1024)
    for dtype in "u1", "u2":
        colors = rng.integers(0, 256 ** int(dtype[1]), (2, 34, 39, 3)).astype(dtype) >> np.array(
            [0, 1, 2], dtype
        )
        assert_values(histo, dicom(colors, syntax), colors)


@pytest.mark.parametrize("dtype", ["u4", "i4", "f4", "f8"])
def test_wide_samples(histo, rng, dtype):
    frames = (rng.random((2, 5, 7)) * 1e6).astype(dtype)
    for syntax in uid.UncompressedTransferSyntaxes:
        assert_values(histo, dicom(frames, syntax), frames)


def test_unused_bits_are_dropped(histo, rng):
    values = rng.integers(-2048, 2048, (1, 9, 9))
    noise = rng.integers(0, 16, values.shape)
    assert_values(histo, dicom((values & 0xFFF | noise << 12).astype("i2"), BitsStored=12), values)
    assert_values(histo, dicom((values << 4 | noise).astype("i2"), BitsStored=12, HighBit=15), values)


def test_bits_planes_and_old_files(histo, rng):
    bits = rng.integers(0, 2, (3, 5, 7), np.uint8)
    assert_values(histo, dicom(bits, BitsAllocated=1, BitsStored=1, PixelData=pack_bits(bits)), bits)
    colors = rng.integers(0, 256, (2, 5, 7, 3), np.uint8) >> np.arange(3, dtype=np.uint8)
    assert_values(histo, dicom(colors, PlanarConfiguration=1), colors)
    gray = colors[..., 0].astype("u2")
    for syntax in uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian:
        assert_values(histo, dicom(gray, syntax, preamble=False), gray)
    assert_values(histo, b"II*\0" + dicom(gray, PhotometricInterpretation="MONOCHROME1")[4:], gray)
    assert_values(histo, dicom(gray, uid.JPEGLSLossless, fragments=3), gray)
    assert_values(histo, dicom(gray, ImageComments="x" * 9000, EncapsulatedDocument=bytes(300_000)), gray)


def test_ybr_becomes_rgb(histo, rng):
    colors = rng.integers(0, 256, (2, 4, 4, 3), np.uint8).repeat(4, 1).repeat(4, 2)
    pairs = rng.integers(0, 256, colors.size * 2 // 3, np.uint8).tobytes()
    for data in (
        dicom(colors, PhotometricInterpretation="YBR_FULL"),
        dicom(colors, PhotometricInterpretation="YBR_FULL_422", PixelData=pairs),
        dicom(colors, uid.JPEGBaseline8Bit, PhotometricInterpretation="YBR_FULL_422"),
    ):
        assert_values(histo, data, pydicom.dcmread(io.BytesIO(data)).pixel_array)


@pytest.mark.parametrize("syntax", uid.UncompressedTransferSyntaxes, ids=lambda syntax: syntax.keyword)
def test_rescale_by_frame(histo, rng, syntax):
    def group(slope, intercept):
        return item(PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=intercept)])

    frames = rng.integers(0, 999, (3, 6, 6), np.uint16)
    data = dicom(
        frames,
        syntax,
        RescaleSlope=9,
        SharedFunctionalGroupsSequence=[group(3, 1)],
        PerFrameFunctionalGroupsSequence=[group("+2.5E-1", -7), item(), group(1, 0)],
    )
    assert_values(histo, data, np.stack([frames[0] * 0.25 - 7, frames[1] * 3 + 1, frames[2]]))


def test_lookup_tables(histo, rng):
    frames = rng.integers(0, 40, (1, 9, 9), np.uint8)
    tables = rng.integers(0, 65536, (3, 20)).astype("<u2")
    looked_up = tables[:, np.clip(frames, 10, 29) - 10]
    lut = item(LUTDescriptor=[20, 10, 16])
    lut.add_new("LUTData", "OW", tables[0].tobytes())
    assert_values(histo, dicom(frames, ModalityLUTSequence=[lut]), looked_up[0])
    palette = {}
    for color, table in zip(("Red", "Green", "Blue"), tables, strict=True):
        palette[f"{color}PaletteColorLookupTableDescriptor"] = [20, 10, 16]
        palette[f"{color}PaletteColorLookupTableData"] = table.tobytes()
    data = dicom(frames, PhotometricInterpretation="PALETTE COLOR", **palette)
    assert_values(histo, data, np.moveaxis(looked_up >> 8, 0, -1))
    assert_statistics(counted(histo, data, "--color=index")[0], frames)


def test_a_file_without_pixels_is_skipped(histo):
    frames = np.ones((1, 2, 2), np.uint8)
    (histo.folder / "data").mkdir()
    (histo.folder / "data/image.dcm").write_bytes(dicom(frames))
    (histo.folder / "data/header.dcm").write_bytes(dicom(frames, PixelData=None))
    (histo.folder / "data/report.dcm").write_bytes(dicom(frames, PixelData=None, BitsAllocated=None))
    result = histo.json("data")
    assert (result["counted"], result["skipped"]) == (1, 2)
    assert [warning["path"] for warning in result["warnings"]] == ["data/header.dcm"]


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_a_cut_file_fails(histo, rng, syntax):
    data = dicom(rng.integers(0, 999, (2, 40, 40), np.uint16), syntax)
    for length in len(data) - 12, len(data) // 2, 140:
        assert "DICOM" in reason(histo, data[:length])


def test_a_header_that_does_not_fit_the_pixels_fails(histo, rng):
    frames = rng.integers(0, 999, (2, 40, 40), np.uint16)
    assert "shorter" in reason(histo, dicom(frames, Rows=41))
    assert "another size" in reason(histo, dicom(frames, uid.JPEG2000Lossless, Rows=39))
    assert "declares 3 frames" in reason(histo, dicom(frames, uid.JPEGLSLossless, NumberOfFrames=3))
    assert "slope is no number" in reason(histo, dicom(frames, RescaleSlope="1.25").replace(b"1.25", b"1,25"))
    video = dicom(frames, uid.JPEGLSLossless).replace(b"1.2.4.80", b"1.2.4.99")
    assert "transfer syntax 1.2.840.10008.1.2.4.99" in reason(histo, video)
    data = dicom(frames[:1], uid.JPEGLosslessSV1)
    assert "damaged" in reason(histo, data[:-900] + b"\xff\xd9" + data[-898:])


def test_nothing_about_the_patient_is_shown_or_stored(histo):
    (histo.folder / "data").mkdir()
    data = dicom(np.ones((1, 4, 4), np.uint8))
    for at in range(132, len(data)):
        (histo.folder / f"data/{at}.dcm").write_bytes(data[:at] + b"\x70" + data[at + 1 :])
    runs = [
        histo.run("data", "-o", "run.db", "--per-image", "rows.csv", code=3),
        histo.run("report", "run.db", "-o", "report.html", code=3),
    ]
    written = [(histo.folder / name).read_text("latin-1") for name in ("run.db", "rows.csv", "report.html")]
    assert not any(PATIENT[:8] in text for text in written + [run.stdout + run.stderr for run in runs])


@pytest.mark.parametrize("count", [600, pytest.param(10_000, marks=pytest.mark.slow)])
def test_mutated_volumes_never_end_the_run(histo, rng, count):
    sound = sound_volumes(rng)
    (histo.folder / "data").mkdir()
    for number in range(count):
        name, data = list(sound.items())[number % len(sound)]
        data = bytearray(data)
        for at in rng.integers(0, len(data), rng.integers(1, 5)):
            data[at] = rng.choice([0, 0x7F, 0xFF, data[at] ^ 1 << rng.integers(8), rng.integers(256)])
        (histo.folder / f"data/{number}-{name}").write_bytes(data)
    for name, data in sound.items():
        (histo.folder / f"data/sound-{name}").write_bytes(data)
    result = histo.json("data", code=3)
    assert result["counted"] + len(result["failed"]) + result["skipped"] == count + len(sound)
    assert not any("sound" in failure["path"] for failure in result["failed"])


def test_a_missing_helper_is_no_fault_of_a_file(histo):
    (histo.folder / "bin").mkdir()
    shutil.copy(histo.program.with_name("libhisto.so.0"), histo.folder / "bin")
    histo.program = shutil.copy(histo.program, histo.folder / "bin")
    (histo.folder / "a.dcm").write_bytes(dicom(np.ones((1, 2, 2), np.uint8)))
    assert "lacks its helper program histo-dicom" in histo.run("a.dcm", code=1).stderr


def test_private_data_in_place_of_pixels_is_skipped(histo):
    header = dicom(np.ones((1, 2, 2), np.uint8), PixelData=None, BitsAllocated=None)
    private = b"\xe1\x7f\x10\x00LO\x04\x00CSA " + b"\xe1\x7f\x10\x10OB\0\0\x04\0\0\0data"
    (histo.folder / "a.dcm").write_bytes(header + private)
    assert histo.json("a.dcm", code=1)["skipped"] == 1


def test_padding_in_a_jpeg_gives_a_warning(histo, rng):
    frames = rng.integers(0, 999, (1, 9, 9), np.uint16)
    file = pydicom.dcmread(io.BytesIO(dicom(frames, uid.JPEGLosslessSV1)))
    (jpeg,) = pydicom.encaps.generate_frames(file.PixelData, number_of_frames=1)
    file.PixelData = pydicom.encaps.encapsulate([jpeg[: jpeg.rindex(b"\xff\xd9")] + bytes(20) + b"\xff\xd9"])
    file.save_as(histo.folder / "a.dcm")
    result = histo.json("a.dcm")
    assert_statistics(result["groups"][0]["channels"][0], frames)
    assert "stray bytes" in result["warnings"][0]["reason"]


def test_masks_go_by_names_without_extensions(histo, save):
    frames = np.array([[[5, 9]]], np.uint8)
    save("masks/1.2.840.7.png", np.array([[0, 1]], np.uint8))
    (histo.folder / "masks/IM1").write_bytes(dicom(frames // 9))
    (histo.folder / "images").mkdir()
    for name in "1.2.840.7", "IM1":
        (histo.folder / "images" / name).write_bytes(dicom(frames))
    assert_statistics(histo.channels("images", "--mask=masks")[0], [9, 9])
