"""The tutorial's commands, as written, in an empty folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.stacks import HOST_ARCH

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def shell(tmp_path):
    for name in ("office.py", "test_office.py"):
        shutil.copy(ROOT / "examples" / name, tmp_path)

    def run(commands):
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def commands(mark):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    return re.search(f"<!-- {mark} -->\n```sh\n(.*?)```", page, re.DOTALL)[1]


def test_the_local_steps(shell):
    output = shell(commands("commands"))
    assert "seat_taken" in output
    assert "as it should be" in output
    assert re.search(r'sold.*"A1": ?"ada"', output, re.DOTALL)
    assert "1 passed" in shell("pytest -q")


@pytest.mark.xdist_group("aws")
def test_the_steps_on_aws(emulator, shell):
    # The emulator runs the functions on this machine.
    output = shell(commands("commands on AWS").replace("inturn deploy", f"inturn deploy --arch {HOST_ARCH}"))
    assert "aws://office" in output
