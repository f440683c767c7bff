"""The files that a run writes, and what it says of those that it skips."""

import ctypes
import json
import os
import subprocess
import time

import pytest

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.mark.parametrize(
    ("command", "full"),
    [
        (["a.png", "--per-image=x.csv", "--plot=x.svg", "--trace=x.json"], "x.csv"),
        (["a.png", "--per-image=x.csv", "--plot=x.svg", "--trace=x.json"], "x.svg"),
        (["a.png", "--per-image=x.csv", "--plot=x.svg", "--trace=x.json"], "x.json"),
        (["merge", "part.db", "-o", "x.db", "--per-image=x.csv", "--plot=x.svg"], "x.svg"),
        (["merge", "part.db", "-o", "new.db", "--per-image=x.csv", "--plot=x.svg"], "x.csv"),
        (["bench", "launch", "--device=cpu", "--save=x.csv", "--save=x.json"], "x.json"),
    ],
)
def test_one_output_that_fails_leaves_all_as_they_were(histo, save, tmp_path, command, full):
    histo.run(save("a.png"), "-o", "part.db"), histo.run(save("b.png"), "-o", "x.db")
    (tmp_path / full).symlink_to("/dev/full")
    for name in {"x.csv", "x.svg", "x.json"} - {full}:
        (tmp_path / name).write_text("old")

    def contents():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.name != full}

    before = contents()
    assert f"cannot write {full}" in histo.run(*command, code=1).stderr
    assert contents() == before


def test_the_next_run_removes_a_killed_runs_drafts(histo, save, tmp_path):
    with histo.start("--files-from=-", "--per-image=x.csv", "--plot=x.svg", stdin=subprocess.PIPE) as process:
        while len(os.listdir(tmp_path)) < 2:
            time.sleep(0.01)
        histo.run(save("a.png"), "--plot=y.svg")
        assert len(os.listdir(tmp_path)) == 4
        process.kill()
    histo.run("a.png", "--plot=y.svg")
    assert sorted(os.listdir(tmp_path)) == ["a.png", "y.svg"]


@pytest.mark.parametrize(
    "command",
    [["a.png", "--plot=out/x.svg"], ["a.png", "-o", "out/x.db"], ["merge", "out/x.db", "-o", "out/y.db"]],
)
def test_a_read_only_folder_is_named(histo, save, tmp_path, command):
    (tmp_path / "out").mkdir()
    histo.run(save("a.png"), "--plot=out/x.svg", "-o", "out/x.db")
    (tmp_path / "out").chmod(0o555)
    # So that root, too, is bound by the folder's mode.
    as_a_user = {"preexec_fn": lambda: ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)}
    assert "/out is read-only" in histo.run(*command, code=1, **as_a_user).stderr
    assert histo.json("show", "out/x.db", **as_a_user)["counted"] == 1


def test_no_table_or_page_replaces_a_store(histo, save):
    save("a.png")
    for name, command in [("s.csv", ["show", "s.csv", "--per-image"]), ("s.html", ["report", "a.png", "-o"])]:
        histo.run("a.png", "-o", name)
        assert "is a store" in histo.run(*command, name, code=2).stderr


def test_json_holds_no_bare_control(histo, save, tmp_path):
    name = "\x7f\x9b\u202e\u2066\u200f"
    save(f"data/{name}.png"), (tmp_path / f"data/{name}.jpg").touch()
    for command in (["data", "--per-image=x.jsonl"], ["audit", "data"], ["compare", "data", "data"]):
        text = histo.run(*command, "--json", code=3).stdout
        assert text.isascii() and "\x7f" not in text
        assert name in json.dumps(json.loads(text), ensure_ascii=False)
    assert json.loads((tmp_path / "x.jsonl").read_text("ascii"))["path"] == f"data/{name}.png"


def test_skipped_files_are_told_by_kind_on_every_route(histo, save, tmp_path):
    save("data/a.png")
    for name in ("a.TXT", "b.txt", "README", "a.npy", "a.parquet", "a.h5", "a.mp4"):
        (tmp_path / "data" / name).write_text("no image")
    kinds = {"": 1, ".txt": 2, ".npy": 1, ".parquet": 1, ".h5": 1, ".mp4": 1}
    said = histo.run("data", "--device=cpu").stderr
    assert [line.split("(")[1].split(")")[0] for line in said.splitlines()] == [
        ".npy",
        ".parquet",
        ".h5",
        ".mp4",
    ]
    count = ["data", "--device=cpu", "-o", "run.db"]
    for command in (
        count,
        count,
        ["show", "run.db"],
        ["merge", "run.db", "-o", "all.db"],
        ["audit", "all.db"],
    ):
        done = histo.run(*command, "--json")
        assert (json.loads(done.stdout)["skipped_kinds"], done.stderr) == (kinds, said)


@pytest.mark.parametrize("command", [[], ["compare", "a.png"], ["audit"], ["report", "-o", "x.html"]])
def test_why_cuda_did_not_start_is_said_once(histo, save, command):
    save("a.png")
    done = histo.run(*command, "a.png", "--mode=bulk", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert done.stderr.count("CUDA did not start: ") == 1
