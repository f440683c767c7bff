"""Drift and its gate, the severity of findings, several paths a side, and what a report says and shows."""

import base64
import io
import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import stats
from test_analysis import plant, scene
from volume_files import dicom, nifti

CHANGES = {
    "brightness": (lambda image: image * 0.75, "B is darker: mean"),
    "contrast": (lambda image: image.mean() + (image - image.mean()) * 0.7, "B has less contrast: std"),
    "size": (lambda image: image[::2, ::2], "B has smaller images: mean side 28 against 55"),
    "colour balance": (lambda image: image[..., ::-1], "B is bluer"),
}


@pytest.fixture
def scenes(save, rng):
    def write(folder, count=40, change=lambda image: image):
        for number in range(count):
            save(f"{folder}/{number}.png", np.uint8(255 * change(scene(rng) * (1, 0.9, 0.8))))

    return write


def pictures(page):
    found = re.findall('src="data:image/[a-z]+;base64,([^"]*)"', page)
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(each)))) for each in found]


def report(histo, *arguments, code=0):
    histo.run("report", *arguments, "-o", "report.html", code=code)
    return (histo.folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("what", CHANGES)
def test_a_change_is_caught_and_named(histo, scenes, what):
    change, words = CHANGES[what]
    scenes("a"), scenes("b", change=change)
    drift = histo.json("compare", "a", "b")["drift"]
    assert drift["p"] < 1e-4 and drift["causes"][0]["what"] == what
    assert drift["p"] == min(cause["p"] for cause in drift["causes"])
    done = histo.run("compare", "a", "b", "--fail-p=0.01", code=4)
    assert words in done.stdout and words in done.stderr
    page = report(histo, "a", "b")
    assert page.index("B differs from A") < page.index(words) < page.index("<svg") < page.index("B less A")


def test_one_source_passes_and_both_limits_must_be_met(histo, scenes):
    scenes("a"), scenes("same"), scenes("dark", change=CHANGES["brightness"][0])
    assert "No difference" in histo.run("compare", "a", "same", "--fail-p=0.01").stdout
    histo.run("compare", "a", "same", "--fail-above=0", code=4)
    histo.run("compare", "a", "same", "--fail-above=0", "--fail-p=0.01")
    histo.run("compare", "a", "dark", "--fail-above=0.5", "--fail-p=0.01")
    histo.run("compare", "a", "dark", "--fail-above=0.05", "--fail-p=0.01", code=4)
    for limit in "0", "1", "5", "nan":
        histo.run("compare", "a", "same", f"--fail-p={limit}", code=2)


def test_p_is_that_of_a_rank_test(histo, tmp_path, rng):
    levels = {"a": rng.random(30), "b": rng.random(45) + 0.3}
    for side, values in levels.items():
        (tmp_path / side).mkdir()
        for number, value in enumerate(values):
            tifffile.imwrite(tmp_path / f"{side}/{number}.tif", np.full((2, 2), value))
    cause = histo.json("compare", "a", "b")["drift"]["causes"][0]
    assert (cause["a"], cause["b"]) == pytest.approx((levels["a"].mean(), levels["b"].mean()))
    # Brightness, highlights and shadows are tested. All else is constant.
    assert cause["p"] == pytest.approx(3 * stats.mannwhitneyu(*levels.values(), method="exact").pvalue, 0.02)


def test_shares_of_formats_and_classes(histo, scenes, save, rng):
    scenes("a"), scenes("b", 20), scenes("b/gray", 20, lambda image: image[..., 0])
    cause = histo.json("compare", "a", "b")["drift"]["causes"][0]
    assert (cause["what"], cause["a"], cause["b"]) == ("share of gray8", 0, 0.5)
    for number in range(30):
        save(f"m/{number}.png", rng.choice(3, (9, 9), p=(0.6, 0.3, 0.1)).astype("u1"))
        save(f"n/{number}.png", rng.choice(3, (9, 9), p=(0.7, 0.3, 0)).astype("u1"))
    causes = histo.json("compare", "m", "n", "--color=index")["drift"]["causes"]
    assert [cause["what"] for cause in causes] == ["share of class 2", "share of class 0"]


def test_a_small_side_is_said_to_be_one(histo, scenes):
    scenes("a", 3), scenes("b", 2, CHANGES["brightness"][0])
    done = histo.run("compare", "a", "b", "--fail-p=0.01")
    assert "B is too small to tell" in done.stdout and "no difference could reach" in done.stderr
    assert histo.json("compare", "a", "b")["drift"]["too_small"]


def test_several_paths_a_side(histo, scenes):
    for folder in "a/1", "a/2", "a/3", "b/1", "b/2":
        scenes(folder, 8)
    histo.run("a/1", "-o", "1.db"), histo.run("a/2", "a/1", "-o", "2.db")
    whole = histo.json("compare", "a", "b")
    for words in "a/3 a/1 a/2 --vs b/1 b/2", "1.db a/3 2.db --threads 2 --vs=b/2 b/1":
        found = histo.json("compare", *words.split())
        assert found["a"]["counted"] == 24 and found["drift"] == whole["drift"]
        assert found["groups"][0]["channels"][0]["pooled"] == whole["groups"][0]["channels"][0]["pooled"]
    assert histo.json("audit", "1.db", "a/2", "b")["counted"] == 32
    assert "B holds 16 images" in report(histo, "1.db", "--vs", "b/1", "b/2")
    for words in "a/1 a/2 b", "a --vs", "--vs b", "a --vs b --vs b":
        assert "--vs" in histo.run("compare", *words.split(), code=2).stderr


def test_defects_come_first_and_can_be_chosen(histo, rng, tmp_path):
    plant(tmp_path / "data", rng, 255, "u1")
    defects = ["blank", "equal-histograms", "failed", "identical"]
    found = histo.json("audit", "data", code=3)
    assert found["severity"] == {rule: "defect" if rule in defects else "note" for rule in found["findings"]}
    assert histo.run("audit", "data", "--only=defects", "--paths", code=3).stdout.split() == [
        f"data/{rule}.tif" for rule in defects
    ]
    assert len(histo.json("audit", "data", "--only=notes", "--only=blank", code=3)["findings"]) == 11
    text = histo.run("audit", "data", code=3).stdout
    assert text.index("Defects") < text.index("identical:") < text.index("Notes") < text.index("dark:")
    assert "4 files have a defect" in report(histo, "data", code=3).split("<svg")[0]


def test_images_on_both_sides_stand_side_by_side(histo, save):
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (32, 1))
    save("a/x.png", ramp), save("b/flipped.png", ramp[:, ::-1])
    left, right = pictures(report(histo, "a", "b", "--only=blank"))
    assert (
        np.abs(left[..., 0] - ramp.astype(int)).max() < 8
        and np.abs(right[:, ::-1, 0] - ramp.astype(int)).max() < 8
    )


def test_masks_are_drawn_in_their_classes_colours(histo, save):
    save("masks/a.png", np.array([[0, 1], [2, 2]], np.uint8).repeat(300, 0).repeat(300, 1))
    page = report(histo, "masks", "--color=index")
    (picture,) = pictures(page)
    key = {
        int(id): bytes.fromhex(color) for color, id in re.findall('background:#(.{6})"></i>([0-9]+)', page)
    }
    assert [bytes(picture[y, x]) for y, x in ((0, 0), (0, -1), (-1, 0))] == [key[0], key[1], key[2]]
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) == 3


def test_a_volume_is_shown_by_its_middle_slice(histo, tmp_path):
    frames = np.zeros((5, 16, 32), np.int16)
    frames[2, :, 16:] = 1000
    (tmp_path / "a.dcm").write_bytes(dicom(frames))
    (tmp_path / "b.nii").write_bytes(nifti(frames.T))
    for name in "a.dcm", "b.nii":
        (picture,) = pictures(report(histo, name, "--only=blank"))
        assert picture[:, :12].max() < 9 and picture[:, 20:].min() > 246


def test_charts_by_folder_and_group(histo, scenes, tmp_path):
    scenes("data/day", 2), scenes("data/<night>", 2, CHANGES["brightness"][0])
    histo.run("data", "--by=folder", "--plot=plot.svg")
    plot = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert "red by folder" in plot and "data/&lt;night&gt;" in plot
    assert "rgb8 by group" in report(histo, "data", "--group-by=([01]).png")


def test_a_faint_volume_is_no_defect(histo, tmp_path, rng):
    (tmp_path / "mri").mkdir()
    for name, gain in ("a", 9000), ("b", 8000), ("faint", 20), ("empty", 0):
        (tmp_path / f"mri/{name}.nii").write_bytes(nifti((rng.random((9, 9, 9)) * gain).astype("i2")))
    assert histo.run("audit", "mri", "--only=defects", "--paths").stdout == "mri/empty.nii\n"


def test_another_format_altogether_is_drift(histo, scenes):
    scenes("a", 20), scenes("b", 20, lambda image: image[..., 0])
    assert "more gray8" in histo.run("compare", "a", "b", "--fail-p=0.01", "--fail-above=0.1", code=4).stderr
