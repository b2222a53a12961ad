"""The zip, built as a user builds it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import inturn as package
from scripts.stacks import HOST_ARCH, inturn

SHOP = """
import inturn
from inturn.apps import app as built_in
import shop_rates

app = inturn.App(*built_in.actors)
"""


def wheel(folder, name, tag="py3-none-any"):
    path = folder / f"{name}-1-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}.py", "VAT = 19")
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(
            f"{name}-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        archive.writestr(f"{name}-1.dist-info/RECORD", "")
    return path


def make_project(folder, patch, requirements=None):
    """An App in a package, with a dependency that is installed here and declared by the path of its wheel."""
    (folder / "shop").mkdir(parents=True)
    (folder / "shop/__init__.py").write_text(SHOP)
    (folder / "shop/prices.csv").write_text("apple,1")
    (folder / "shop/.env").write_text("PASSWORD=1")
    (folder / "notes.txt").write_text("not part of the App")
    patch.setenv("PYTHONPATH", str(wheel(folder, "shop_rates")), prepend=os.pathsep)
    default = "./shop_rates-1-py3-none-any.whl\ninturn[aws] @ git+file:///not/fetched\n"
    (folder / "requirements.txt").write_text(
        default if requirements is None else requirements, encoding="utf-8-sig"
    )
    return folder


def build(project, *flags):
    inturn("template", "--app", "shop:app", "--output", "out", "--arch", HOST_ARCH, *flags, cwd=project)
    return project / "out/code.zip"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        return build(make_project(tmp_path_factory.mktemp("project"), patch))


@pytest.mark.xdist_group("zip")
class TestTheZip:
    def test_every_handler_imports_under_a_bare_interpreter(self, built, tmp_path):
        resources = json.loads(built.with_name("template.json").read_text())["Resources"].values()
        handlers = [
            one["Properties"]["Handler"] for one in resources if one["Type"] == "AWS::Lambda::Function"
        ]
        assert len(handlers) == 3
        shutil.unpack_archive(built, tmp_path)
        script = f"""
import pkgutil, sys
sys.path.insert(0, {str(tmp_path)!r})
assert all(callable(pkgutil.resolve_name(name)) for name in {handlers})
import boto3, python_calamine, shop, inturn.engines.aws.engine, inturn.client.system
boto3.client("dynamodb")
print(shop.shop_rates.VAT)
"""
        done = subprocess.run([sys.executable, "-I", "-S", "-c", script], capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("19\n", "")

    def test_it_holds_the_app_and_no_tooling_or_hidden_files(self, built):
        with zipfile.ZipFile(built) as archive:
            names = archive.namelist()
        assert "shop/prices.csv" in names
        unwanted = ("typer", "rich", "uv", "bin/", "notes.txt", "shop/.env", "inturn/deploy")
        unwanted += ("inturn/cli/", "inturn/web", "inturn/testing", "inturn/apps/ledger/commands")
        assert [name for name in names if name.startswith(unwanted)] == []

    def test_it_is_the_same_from_another_folder_and_another_install(self, built, tmp_path, monkeypatch):
        shutil.copytree(Path(package.__file__).parent, tmp_path / "site-packages/inturn")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
        again = build(make_project(tmp_path / "else where", monkeypatch))
        with zipfile.ZipFile(built) as one, zipfile.ZipFile(again) as other:
            assert {e.filename: e.CRC for e in one.infolist()} == {
                e.filename: e.CRC for e in other.infolist()
            }
        assert again.read_bytes() == built.read_bytes()


def test_compiled_wheels_are_those_of_the_target(tmp_path):
    inturn("template", "--output", tmp_path, "--python", "3.14", "--arch", "arm64")
    with zipfile.ZipFile(tmp_path / "code.zip") as archive:
        compiled = [name for name in archive.namelist() if name.endswith(".so")]
    assert {name.partition("/")[0] for name in compiled} == {"msgspec", "python_calamine"}
    assert all(name.endswith(("cpython-314-aarch64-linux-gnu.so", "abi3.so")) for name in compiled)


def test_a_missing_wheel_stops_the_build_by_name(tmp_path, monkeypatch):
    windows_only = wheel(tmp_path, "shop_native", "cp311-cp311-win_amd64")
    make_project(tmp_path, monkeypatch, f"shop-native @ {windows_only.as_uri()}")
    with pytest.raises(RuntimeError, match=r"(?s)cannot be installed.*shop.native.*needs a wheel"):
        build(tmp_path)
    assert not list(tmp_path.glob("out/*"))


def test_an_undeclared_dependency_stops_the_build_by_name(tmp_path, monkeypatch):
    with pytest.raises(RuntimeError, match=r"imports\s+shop_rates,\s+which\s+would\s+be\s+missing"):
        build(make_project(tmp_path, monkeypatch, ""))
