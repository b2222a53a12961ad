import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from tests.sqlite.hooks import faults, limit  # noqa: F401

ROOT = Path(__file__).parents[2]
PRELUDE = """
import os, sys, time
import inturn
from tests.faults.actors import *
path = sys.argv[1]
"""


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture
def python(path):
    """Start a Python that has the actors and the store's `path`. It is killed when the test ends."""
    started = []

    def start(code, *arguments):
        command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(code), path, *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, cwd=ROOT, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def runner(python):
    """Start a process that takes turns until its standard input ends."""

    def start():
        process = python("with app.open(path): print('open'); sys.stdin.read()")
        assert process.stdout.readline() == "open\n"
        return process

    return start


def output(process):
    """What a process printed, once it has ended well and without a complaint."""
    out, err = process.communicate(timeout=120)
    assert (process.returncode, err) == (0, "")
    return out


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value
