"""Projects of the kinds that people have. Each imports from its zip, or the build says what to do."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from inturn.deploy import needs, package
from inturn.deploy.options import BadOption, DeployOptions
from scripts.stacks import HOST_ARCH

APP = "\nimport inturn\nfrom inturn.apps import Account\napp = inturn.App(Account)\n"
# A build backend without dependencies, so that no test needs setuptools from an index.
BACKEND = """
import pathlib, tomllib, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    name = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["name"]
    with zipfile.ZipFile(f"{folder}/{name}-1-py3-none-any.whl", "w") as wheel:
        for file in pathlib.Path().glob("shop*/**/*.py"):
            wheel.write(file)
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1\\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "".join(f"{each},,\\n" for each in wheel.namelist()))
    return f"{name}-1-py3-none-any.whl"
"""


def library(folder, name):
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    return {
        f"{folder}/backend.py": BACKEND,
        f"{folder}/pyproject.toml": f'{system}[project]\nname = "{name}"\nversion = "1"',
    }


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds the project in `svc`. Only msgspec is installed for inturn, and nothing is compiled, to save time."""
    monkeypatch.setattr(needs, "libraries", lambda *_, **__: ["msgspec"])
    monkeypatch.setattr(package, "_compile", lambda tree: None)

    def build(files, app="shop:app", path=(), **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.chdir(tmp_path / "svc")
        for folder in (*path, "svc"):
            monkeypatch.syspath_prepend(tmp_path / folder)
        options = DeployOptions(app=app, **{"arch": HOST_ARCH} | options)
        return package.build_zip(tmp_path / "code.zip", options, reads_files=False)

    yield build
    for name in [name for name in sys.modules if name.startswith("shop")]:
        del sys.modules[name]


def in_zip(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "code.zip") as archive:
        return archive.read(name).decode()


def test_editable_and_local_requirements_are_built_from_todays_source(build, tmp_path):
    files = {
        **library("rates", "rates"),
        **library("taxes", "taxes"),
        **library("svc", "shop"),
        "rates/shop_rates/__init__.py": "RATE = 1",
        "taxes/shop_taxes/__init__.py": "VAT = 1",
        "svc/requirements.txt": "-e ../rates\n../taxes\n-e .\n",
        "svc/shop/__init__.py": "import shop_rates, shop_taxes" + APP,
    }
    assert build(files, path=["rates", "taxes"]) == []
    assert (
        build({"rates/shop_rates/__init__.py": "RATE = 2", "taxes/shop_taxes/__init__.py": "VAT = 2"}) == []
    )
    assert [in_zip(tmp_path, f"shop_{name}/__init__.py") for name in ("rates", "taxes")] == [
        "RATE = 2",
        "VAT = 2",
    ]


def test_the_parts_of_a_namespace_package_are_put_together(build, tmp_path):
    files = {
        **library("common", "common"),
        "common/shop_ns/common/__init__.py": "",
        "other/shop_ns/other/__init__.py": "OTHER = 1",
        "svc/requirements.txt": "../common\n",
        "svc/shop_ns/actors/__init__.py": "import shop_ns.common, shop_ns.other" + APP,
    }
    with pytest.raises(BadOption, match=r"(?s)No module named 'shop_ns.other'.*--include \.\./other/shop_ns"):
        build(files, "shop_ns.actors:app", path=["common", "other"])
    assert build({}, "shop_ns.actors:app", include=(Path("../other/shop_ns"),)) == []
    assert in_zip(tmp_path, "shop_ns/other/__init__.py") == "OTHER = 1"


@pytest.mark.parametrize("target", [{}, {"arch": "arm64", "python": "3.13"}], ids=["this machine", "another"])
def test_a_data_file_that_the_import_reads_stops_the_build(build, tmp_path, target):
    code = "import pathlib\nRATES = (pathlib.Path(__file__).parent / 'data' / 'rates.json').read_text()"
    with pytest.raises(BadOption, match=r"It reads data/rates\.json\. Give --include data$"):
        build({"svc/data/rates.json": "{}", "svc/shop.py": code + APP}, **target)
    assert not (tmp_path / "code.zip").exists()
    assert build({}, include=(Path("data"),), **target) == []


def test_a_module_that_is_imported_by_its_name_stops_the_build(build):
    files = {
        "svc/shop_plugin.py": "",
        "svc/shop.py": "import importlib\nimportlib.import_module('shop_plugin')" + APP,
    }
    with pytest.raises(BadOption, match=r"Give --include shop_plugin\.py"):
        build(files)


def test_what_only_a_handler_would_miss_is_a_warning(build, monkeypatch):
    code = """
import os, typing
os.environ["SHOP_ONLY_HERE"], os.environ["SHOP_GIVEN"]
if typing.TYPE_CHECKING:
    import rich
def later():
    import yaml, not_installed_here_either
    return open("rates.json").read(), "docs"
"""
    monkeypatch.setenv("SHOP_ONLY_HERE", "1")
    monkeypatch.setenv("SHOP_GIVEN", "1")
    files = {"svc/shop.py": code + APP, "svc/rates.json": "{}", "svc/docs/index.md": ""}
    module, data, variable = build(files, env={"SHOP_GIVEN": "2"})
    assert "may import yaml" in module and data.endswith("give --include rates.json")
    assert "KeyError: 'SHOP_ONLY_HERE'" in variable


def test_pydantic_cron_and_the_http_function_work_from_a_zip(tmp_path):
    (tmp_path / "shop.py").write_text("""
import pydantic, inturn
class Line(pydantic.BaseModel):
    count: int
class Cart(inturn.Actor):
    @inturn.handler
    def add(self, line: Line) -> None: ...
assert Cart.add("k", {"count": "2"}) == Cart.add("k", Line(count=2))
NIGHTLY = inturn.Cron("0 3 * * *", "Europe/Berlin")
app = inturn.App(Cart)
""")
    (tmp_path / "inturn.toml").write_text(f'app = "shop:app"\nhttp = true\narch = "{HOST_ARCH}"')
    (tmp_path / "requirements.txt").write_text("inturn[aws]\npydantic")
    built = subprocess.run(
        [sys.executable, "-m", "inturn", "template", "--output", "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (built.returncode, built.stderr) == (0, "")
    with zipfile.ZipFile(tmp_path / "out/code.zip") as archive:
        archive.extractall(tmp_path / "task")
    # Every module of inturn that is in the zip must import there, whoever adds one.
    program = """
import importlib, pathlib, shop
for file in pathlib.Path("inturn").rglob("*.py"):
    if file.name != "__main__.py" and file.as_posix() != "inturn/web/serving/server.py":
        importlib.import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
import importlib.metadata
assert importlib.metadata.version("inturn")  # for the OpenAPI document
assert all(pathlib.Path(f"inturn/{part}/static/main.js").exists() for part in ("web/inspector", "apps/ledger/web"))
"""
    done = subprocess.run(
        [sys.executable, "-S", "-E", "-c", program], cwd=tmp_path / "task", capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
