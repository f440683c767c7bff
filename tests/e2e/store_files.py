"""Stores, as another program sees them."""

import contextlib
import sqlite3


def query(path, text):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(text).fetchall()


def run_script(path, text):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(text)
