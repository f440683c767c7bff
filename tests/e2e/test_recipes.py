"""The commands of docs/recipes.md, on small datasets of the same layouts."""

import gzip
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from test_views import seen
from volume_files import nifti

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text()
IMAGENET, WEIGHTS, CLASSES, STRETCH, NNUNET = (
    shlex.split(line) for line in re.findall(r"^histo (.*)", PAGE, re.M)
)


def test_imagenet(histo, save):
    pixels = np.array([seen(Image.open(save(f"train/n0/{n}.JPEG")), 256, (224, 224)) for n in range(2)])
    channels = histo.channels(*IMAGENET)
    assert [channel["std"] for channel in channels] == pytest.approx(pixels.std((0, 1, 2)))
    assert [channel["mean_of_stds"] for channel in channels] == pytest.approx(pixels.std((1, 2)).mean(0))


def test_cityscapes(histo, save):
    save("leftImg8bit/train/ulm/ulm_0_leftImg8bit.png", np.array([[10, 20, 30, 40]], np.uint8))
    save("gtFine/train/ulm/ulm_0_gtFine_labelIds.png", np.array([[7, 7, 8, 0]], np.uint8))
    save("gtFine/train/ulm/ulm_0_gtFine_labelTrainIds.png", np.array([[0, 0, 1, 255]], np.uint8))
    save("gtFine/train/ulm/ulm_0_gtFine_color.png")
    assert [each["weight"] for each in histo.json(*WEIGHTS)["groups"][0]["classes"]] == pytest.approx(
        [0.75, 1.5]
    )
    means = {it["id"]: it["groups"][0]["channels"][0]["mean"] for it in histo.json(*CLASSES)["by_class"]}
    assert means == {0: 40, 7: 15, 8: 30}


def test_stretch(histo, tmp_path):
    (tmp_path / "tiles").mkdir()
    tifffile.imwrite(tmp_path / "tiles/a.tif", np.arange(-20, 101).clip(0).astype(np.uint16).reshape(11, 11))
    assert re.search(r"2% +98%.*\n +gray +1 +100 +\S+ +\S+ +2 +98 ", histo.run(*STRETCH).stdout)


def test_nnunet(histo, tmp_path):
    units = np.arange(-100, 300, dtype=np.int16).reshape(4, 10, 10)
    for name, voxels in ("imagesTr/ct_1_0000", units), ("labelsTr/ct_1", np.uint8(units >= 100)):
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.nii.gz").write_bytes(gzip.compress(nifti(voxels)))
    (channel,) = histo.channels(*NNUNET)
    assert (channel["mean"], channel["percentiles"]["0.5"], channel["percentiles"]["99.5"]) == (
        199.5,
        100,
        298,
    )
