"""The `histo` command. It lies outside the package so that it can start the program without loading NumPy."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "histo", "histo")
    os.execv(program, ["histo", *sys.argv[1:]])
