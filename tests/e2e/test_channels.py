"""--color=channels, against the arrays that the stacks were written from."""

import csv
import itertools

import numpy as np
import pytest
import tifffile
from volume_files import assert_statistics

FLAG = "--color=channels"
NAMES = ["DAPI", "GFP µ", "=<b>mCherry"]


@pytest.fixture
def stack(rng):
    """Shaped TZCYX. Each channel has its own range of values."""
    return (
        rng.integers(0, 900, (2, 4, 3, 6, 7), np.uint16) + np.arange(3, dtype=np.uint16)[:, None, None] * 1000
    )


def assert_channels(channels, stack, labels=(None,) * 3):
    assert [channel.get("label") for channel in channels] == list(labels)
    for number, channel in enumerate(channels):
        assert_statistics(channel, stack[:, :, number])


def ome(entries, order="XYCZT", sizes=(2, 4, 3), uuid=""):
    channels = "".join(f'<Channel Name="c{number}"/>' for number in range(sizes[2]))
    return (
        f'<?xml version="1.0"?><OME {uuid and f"UUID={uuid!r}"}><Image><Pixels DimensionOrder="{order}" '
        f'SizeT="{sizes[0]}" SizeZ="{sizes[1]}" SizeC="{sizes[2]}">{channels}{entries}</Pixels></Image></OME>'
    )


def write_pages(path, pages, description):
    path.parent.mkdir(exist_ok=True)
    pages = np.reshape(pages, (-1, 6, 7))
    tifffile.imwrite(path, pages, photometric="minisblack", description=description, metadata=None)


@pytest.mark.parametrize("axes", ["".join(order) for order in itertools.permutations("TZC")])
def test_every_dimension_order(histo, tmp_path, stack, axes):
    stored = stack.transpose(*map("TZC".index, axes), 3, 4)
    metadata = {"axes": axes + "YX", "Channel": {"Name": NAMES}}
    tifffile.imwrite(
        tmp_path / "a.ome.tif", stored, metadata=metadata, photometric="minisblack", compression="zlib"
    )
    assert_channels(histo.channels("a.ome.tif", FLAG), stack, NAMES)
    write_pages(
        tmp_path / "b.tif",
        stored,
        f"ImageJ=1.11a\nchannels=3\nslices=4\nframes=2\norder={axes[::-1].lower()}\n",
    )
    assert_channels(histo.channels("b.tif", FLAG), stack)


@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"byteorder": ">"}])
def test_imagej_hyperstacks(histo, tmp_path, stack, options):
    for labels, names in (NAMES * 8, NAMES), ([f"c:{n % 3 + 1}/3 z:{n // 3}" for n in range(24)], [None] * 3):
        tifffile.imwrite(
            tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TZCYX", "Labels": labels}, **options
        )
        (group,) = histo.json("a.tif", FLAG)["groups"]
        assert group["format"] == "bands3-u16"
        assert_channels(group["channels"], stack, names)
    assert_channels(histo.channels("a.tif", FLAG, "--crop=2x3"), stack[..., 2:5, 2:4])
    assert FLAG in histo.json("a.tif")["warnings"][0]["reason"]


def test_a_map_of_shuffled_pages(histo, tmp_path, stack, rng):
    places = rng.permutation(list(np.ndindex(2, 4, 3)))
    entries = "".join(
        f'<TiffData IFD="{n + 1}" FirstT="{t}" FirstZ="{z}" FirstC="{c}"/>'
        for n, (t, z, c) in enumerate(places)
    )
    write_pages(
        tmp_path / "a.tif", [stack[0, 0, 0] * 0, *(stack[tuple(place)] for place in places)], ome(entries)
    )
    result = histo.json("a.tif", FLAG)
    assert_channels(result["groups"][0]["channels"], stack, ["c0", "c1", "c2"])
    assert "no place for 1 of its 25 pages" in result["warnings"][0]["reason"]


@pytest.mark.parametrize("told_by", ["uuid", "name", "companion", "master"])
def test_a_set_of_files_counts_each_plane_once(histo, tmp_path, stack, told_by):
    entries = "".join(
        f'<TiffData FirstC="{c}" PlaneCount="8"><UUID FileName="{c}.ome.tif">urn:{c}</UUID></TiffData>'
        for c in range(3)
    )
    for c in range(3):
        description = ome(entries, "XYZTC", uuid="" if told_by == "name" else f"urn:{c}")
        if told_by == "companion" or (told_by == "master" and c > 0):
            other = "0.ome.tif" if told_by == "master" else "all.companion.ome"
            description = f'<OME UUID="urn:{c}"><BinaryOnly MetadataFile="{other}"/></OME>'
        write_pages(
            tmp_path / f"set/{'renamed' * (told_by == 'uuid')}{c}.ome.tif", stack[:, :, c], description
        )
    if told_by == "companion":
        assert "all.companion.ome" in histo.json("set", FLAG, "-o", "run.db", code=1)["failed"][0]["reason"]
        (tmp_path / "set/all.companion.ome").write_text(ome(entries, "XYZTC"))
    assert_channels(histo.channels("set", FLAG, "-o", "run.db"), stack, ["c0", "c1", "c2"])


def test_other_images_are_as_with_native(histo, tmp_path, save, rng):
    save("data/a.png"), save("data/b.jpg", np.ones((9, 9), np.uint8)), save("data/c.tif")
    tifffile.imwrite(
        tmp_path / "data/d.ome.tif", rng.integers(0, 256, (2, 5, 5, 3), np.uint8), metadata={"axes": "ZYXS"}
    )
    assert histo.result("data", FLAG) == histo.result("data")


def test_a_description_that_does_not_fit_fails(histo, tmp_path, stack):
    for description, cause in (
        ("ImageJ=1.54\nimages=24\nchannels=5\nslices=4\n", "declares 5 channels"),
        (ome('<TiffData IFD="0" FirstC="3"/>'), "outside the stack"),
        (ome('<TiffData/><TiffData IFD="0" FirstC="1"/>'), "several places"),
        (ome("<TiffData/>", "XYCCT"), "no order"),
        (ome("<TiffData>"), "damaged"),
    ):
        write_pages(tmp_path / "a.tif", stack, description)
        assert cause in histo.json("a.tif", FLAG, code=1)["failed"][0]["reason"]


@pytest.mark.parametrize("mask_channels", [1, 3])
def test_masks(histo, tmp_path, stack, rng, mask_channels):
    labels = rng.integers(0, 3, (2, 4, mask_channels, 6, 7), np.uint8)
    write_pages(tmp_path / "images/a.tif", stack, ome("<TiffData/>"))
    write_pages(tmp_path / "masks/a.tif", labels, "")
    labels = np.broadcast_to(labels, stack.shape)
    result = histo.result("images", FLAG, "--mask=masks", "--by=class", "-o", "run.db")
    assert histo.result("show", "run.db") == result
    for part, chosen in (result, labels > 0), (result["by_class"][2], labels == 2):
        for c, channel in enumerate(part["groups"][0]["channels"]):
            assert channel["label"] == f"c{c}"
            assert_statistics(channel, stack[:, :, c][chosen[:, :, c]])


def test_names_reach_every_output_as_text(histo, tmp_path, stack):
    def write(name, names):
        metadata = {"axes": "TZCYX", "Channel": {"Name": names}}
        tifffile.imwrite(tmp_path / name, stack, metadata=metadata, photometric="minisblack")

    write("a.ome.tif", NAMES)
    assert (
        "band1 DAPI"
        in histo.run("a.ome.tif", FLAG, "--per-image=rows.csv", "--plot=a.svg", "-o", "run.db").stdout
    )
    (row,) = csv.DictReader((tmp_path / "rows.csv").read_text(encoding="utf-8").splitlines())
    assert (row["band2_label"], row["band3_label"]) == ("GFP µ", "'=<b>mCherry")
    assert [channel["label"] for channel in histo.rows("show", "run.db")[0]["channels"]] == NAMES
    assert histo.channels("compare", "run.db", "a.ome.tif")[0]["label"] == "DAPI"
    histo.run("report", "run.db", "-o", "a.html")
    for name in "a.svg", "a.html":
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "&lt;b&gt;mCherry" in text and "<b>mCherry" not in text
    write("b.ome.tif", NAMES[::-1])
    assert "name their channels differently" in histo.run("a.ome.tif", "b.ome.tif", FLAG).stdout


@pytest.mark.parametrize("mask_channels", [1, 3])
def test_a_mask_in_another_order(histo, tmp_path, stack, rng, mask_channels):
    labels = rng.integers(0, 2, (2, 4, mask_channels, 6, 7), np.uint8)
    write_pages(tmp_path / "images/a.ome.tif", stack, ome("<TiffData/>"))
    write_pages(
        tmp_path / "masks/a.tif", labels.transpose(2, 1, 0, 3, 4), ome("", "XYTZC", (2, 4, mask_channels))
    )
    result = histo.json("images", FLAG, "--mask=masks")
    assert result["warnings"] == []
    for c, channel in enumerate(result["groups"][0]["channels"]):
        assert_statistics(channel, stack[:, :, c][labels[:, :, c % mask_channels] > 0])
