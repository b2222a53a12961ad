"""inturn as a stranger gets it: in a fresh venv outside the checkout, from a wheel and from a git URL."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import boto3
import pytest
from uv import find_uv_bin

from scripts.emulator import ROOT, scratch_root
from scripts.stacks import HOST_ARCH

pytestmark = pytest.mark.xdist_group("stacks")

BALANCES = "account,currency,balance,held\nalice,,20.00,0\nbob,,44.50,0\ncarol,,40.50,0\n"


def run(*command, cwd, code=0):
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


class Venv:
    """A new environment, and an empty folder to work in."""

    def __init__(self, folder, *requirements):
        self.bin, self.work = folder / "venv" / "bin", folder / "work"
        self.work.mkdir()
        shutil.copy(ROOT / "examples" / "data" / "ledger.csv", self.work)
        run(find_uv_bin(), "venv", "--python", sys.executable, self.bin.parent, cwd=folder)
        self.pip("install", *requirements)

    def pip(self, *arguments):
        run(find_uv_bin(), "pip", *arguments, "--python", self.bin / "python", cwd=self.work)

    def __call__(self, line, code=0):
        program, *arguments = shlex.split(line)
        return run(self.bin / program, *arguments, cwd=self.work, code=code)

    def follow(self, error):
        """Do as an error about a missing extra says."""
        self.pip(*shlex.split(re.search(r"pip (install .*)", error)[1]))

    def applies_a_file_to(self, store):
        printed, *_notes = self(f"inturn ledger apply ledger.csv --json --store {store}").splitlines()
        assert json.loads(printed)["applied"] == 5
        assert self(f"inturn ledger balances --format csv --store {store}") == BALANCES


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's package as a commit, so that what is not committed yet is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", folder, cwd=repository)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    return Venv(tmp_path_factory.mktemp("bare"), wheel, "pytest")


@pytest.fixture
def deploys(emulator, monkeypatch):
    monkeypatch.setenv("TMPDIR", scratch_root())

    def deploys(venv):
        venv(f"inturn deploy --stack installed --arch {HOST_ARCH} --max-concurrency 4 --yes")
        venv.applies_a_file_to("aws://installed")

    yield deploys
    cloudformation = boto3.client("cloudformation")
    cloudformation.delete_stack(StackName="installed")
    cloudformation.get_waiter("stack_delete_complete").wait(
        StackName="installed", WaiterConfig={"Delay": 1, "MaxAttempts": 60}
    )


def test_the_wheel_holds_every_file_of_the_package(repository, wheel):
    source = repository / "src"
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files


def test_with_no_extras_it_applies_a_file(bare):
    assert Path(bare("python -c 'import inturn.links; print(inturn.__file__)'")).is_relative_to(
        bare.bin.parent
    )
    bare.applies_a_file_to("bank.db")


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("deploy --stack bank", "aws"),
        ("destroy --stack bank", "aws"),
        ("template", "aws"),
        ("schema", "postgres"),
        ("status --store postgresql:///shop", "postgres"),
        ("worker --stack bank", "aws"),
        ("ledger apply ledger.csv --store aws://bank", "aws"),
        ("dead-letters redrive --store aws://bank", "aws"),
        ("serve", "web"),
    ],
)
def test_a_command_names_the_extra_that_it_needs(bare, command, extra):
    (line,) = bare(f"inturn {command}", code=1).splitlines()
    assert line.startswith(f"Error: this needs the [{extra}] extra")


@pytest.mark.parametrize(
    ("statement", "extra"),
    [
        ("import inturn.web", "web"),
        ("from inturn.testing import Simulation", "testing"),
        ("import inturn; inturn.App().open('aws://bank')", "aws"),
    ],
)
def test_an_import_names_the_extra_that_it_needs(bare, statement, extra):
    program = f"try: {statement}\nexcept ImportError as error: print(error)"
    assert bare(f"python -c {shlex.quote(program)}").startswith(f"this needs the [{extra}] extra")


def test_the_pytest_plugin_is_harmless_elsewhere_and_its_sandbox_needs_no_extra(bare):
    (bare.work / "test_other.py").write_text(
        "import sys\n"
        "def test_other():\n"
        "    assert 'inturn.testing.plugin' in sys.modules\n"
        "    assert not {'inturn.client', 'inturn.engines.sqlite', 'typer'} & set(sys.modules)\n"
    )
    assert "1 passed" in bare("pytest -W error test_other.py")
    for name in ("office.py", "test_office.py"):
        shutil.copy(ROOT / "examples" / name, bare.work)
    assert "1 passed" in bare("pytest -W error test_office.py")


def test_from_a_wheel_the_advice_adds_each_extra_and_it_deploys(wheel, tmp_path, deploys):
    venv = Venv(tmp_path, wheel)
    venv.follow(venv("inturn template", code=1))
    deploys(venv)
    for statement in ("import inturn.web.serving.server", "from inturn.testing import Simulation"):
        venv.follow(venv(f"python -c '{statement}'", code=1).splitlines()[-1])
        venv(f"python -c '{statement}'")


def test_from_a_git_url_it_applies_a_file_and_deploys(repository, tmp_path, deploys):
    venv = Venv(tmp_path, f"inturn[aws] @ git+{repository.as_uri()}")
    venv.applies_a_file_to("bank.db")
    deploys(venv)
