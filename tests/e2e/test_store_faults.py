"""Stores that are damaged, in use, or left by a killed run."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import time

import pytest
from store_faults import Trials
from store_files import query, run_script


@pytest.fixture
def fresh(histo, save, tmp_path):
    """The result of `data`, which run.db holds."""
    for number in range(3):
        save(f"data/{number}.png")
    (tmp_path / "data/z.txt").touch()
    return histo.result("data", "-o", "run.db")


@pytest.mark.parametrize(("trial", "times"), [(Trials.flips, 16), (Trials.kills, 6)], ids=["flips", "kills"])
def test_no_fault_gives_a_wrong_result(histo, tmp_path, trial, times):
    outcomes = trial(Trials(histo.program, tmp_path, seed=1), times)
    assert sum(outcomes.values()) >= times
    assert [outcome for outcome in outcomes if outcome.startswith("WRONG")] == []


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE histograms SET counts = (SELECT counts FROM histograms WHERE id = 1) WHERE id = 2",
        "UPDATE files SET outcome = 'skipped' WHERE id = 1",
        "UPDATE files SET outcome = 'cointed' WHERE id = 1",
        "UPDATE files SET path = 'data/0.png' WHERE id = 2",
        "UPDATE files SET position = 9 WHERE id = 1",
        "UPDATE files SET root_length = 0",
        "UPDATE files SET reason = 'x' WHERE outcome = 'skipped'",
        "DELETE FROM files WHERE id = 2",
        "DELETE FROM histograms WHERE id = 2",
        """CREATE TEMP TABLE copy AS SELECT * FROM files WHERE id = 1; UPDATE copy SET id = 9;
        INSERT INTO files SELECT * FROM copy;
        INSERT INTO histograms SELECT 9, counts FROM histograms WHERE id = 1""",
    ],
)
def test_damaged_rows_are_reported_and_then_mended(histo, fresh, tmp_path, damage):
    shutil.copy(tmp_path / "run.db", tmp_path / "whole.db")
    run_script(tmp_path / "run.db", damage)
    for command in (["show"], ["audit"], ["merge", "-o", "all.db", "whole.db"]):
        assert "run.db is damaged" in histo.run(*command, "run.db", code=1).stderr
    assert histo.result("data", "-o", "run.db") == fresh == histo.result("show", "run.db")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE settings SET options = replace(options, 'native', 'rgb')",
        "UPDATE settings SET shard_count = 3",
        "DELETE FROM settings",
        "PRAGMA user_version = 1",
    ],
)
def test_damaged_settings_are_refused(histo, fresh, tmp_path, damage):
    run_script(tmp_path / "run.db", damage)
    before = (tmp_path / "run.db").read_bytes()
    for command in (["show"], ["data", "-o"]):
        assert "damaged" in histo.run(*command, "run.db", code=1).stderr
    assert (tmp_path / "run.db").read_bytes() == before


def test_what_sql_users_do_is_no_damage(histo, fresh, save, tmp_path):
    run_script(
        tmp_path / "run.db",
        "CREATE INDEX mine ON files (path); ALTER TABLE files ADD label; VACUUM; PRAGMA journal_mode = WAL",
    )
    assert histo.result("show", "run.db") == fresh
    save("data/new.png")
    assert histo.result("data", "-o", "run.db") == histo.result("data") == histo.result("show", "run.db")


@pytest.mark.parametrize("removed", [False, True])
@pytest.mark.parametrize("command", [["merge", "part.db"], ["data"]])
def test_a_stale_journal_never_reaches_a_new_store(histo, fresh, save, tmp_path, command, removed):
    with contextlib.closing(sqlite3.connect(tmp_path / "run.db")) as database:
        database.executescript("PRAGMA synchronous = OFF; BEGIN; DELETE FROM histograms; DELETE FROM files")
        journal = (tmp_path / "run.db-journal").read_bytes()
    assert journal.startswith(b"\xd9\xd5\x05\xf9")
    (tmp_path / "run.db-journal").write_bytes(journal)
    if removed:
        (tmp_path / "run.db").unlink()
    save("data/new.png")
    right = histo.result("data", "-o", "part.db")
    assert histo.result(*command, "-o", "run.db") == right == histo.result("show", "run.db")
    assert sorted(os.listdir(tmp_path)) == ["data", "part.db", "run.db"]


def test_no_writer_goes_over_a_store_that_another_program_reads(histo, fresh, tmp_path):
    shutil.copy(tmp_path / "run.db", tmp_path / "part.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "run.db")) as database:
        database.executescript("BEGIN; SELECT * FROM files")
        for command in (["data"], ["merge", "part.db"]):
            assert "in use" in histo.run(*command, "-o", "run.db", code=1).stderr
        assert histo.result("show", "run.db") == fresh


def test_a_writer_keeps_its_lock_though_the_store_is_among_its_inputs(histo, fresh, tmp_path):
    shutil.copy(tmp_path / "run.db", tmp_path / "part.db")
    os.link(tmp_path / "run.db", tmp_path / "alias")
    with histo.start("alias", "data", "--files-from=-", "-o", "run.db", stdin=subprocess.PIPE) as process:
        while process.poll() is None and histo.run("show", "run.db", code=None).returncode == 0:
            time.sleep(0.05)
        assert "in use" in histo.run("merge", "part.db", "-o", "run.db", code=1).stderr
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            sqlite3.connect(tmp_path / "run.db", timeout=0).execute("SELECT * FROM files")
        process.communicate()
    assert process.returncode == 0
    assert query(tmp_path / "run.db", "SELECT count(*) FROM files") == [(5,)]
