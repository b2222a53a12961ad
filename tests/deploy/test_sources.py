"""Which files go in the zip. Each case is a project in a folder of its own."""

import sys

import pytest

from inturn.deploy.options import BadOption
from inturn.deploy.sources import find_sources


@pytest.fixture
def project(tmp_path, monkeypatch):
    def write(files, root="."):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        monkeypatch.syspath_prepend(tmp_path / root)
        return tmp_path

    yield write
    for name in [name for name in sys.modules if name.startswith("shop")]:
        del sys.modules[name]


def names(sources):
    return {path.name for path in sources.paths}


def test_neighbours_come_along_only_if_they_are_imported(project):
    project(
        {
            "shop.py": "\ufeffimport json, shop_prices\ndef later():\n    from shop_tax.rates import vat\n",
            "shop_prices.py": "import shop",
            "shop_tax/rates.py": "import shop_rounding\nvat = 1",
            "shop_rounding.py": "",
            "shop_secrets.py": "",
        }
    )
    assert names(find_sources("shop")) == {"shop.py", "shop_prices.py", "shop_tax", "shop_rounding.py"}


def test_only_imports_that_always_run_are_required(project):
    root = project(
        {
            "shop/__init__.py": "import yaml",
            "shop/actors.py": "from . import prices\nif False:\n    import absent\n",
            "shop/prices.py": "from msgspec import json\ndef serve():\n    from . import site\n",
            "shop/site.py": "import uvicorn",
            "yaml/settings.yml": "a folder that only has the name of a library",
        }
    )
    sources = find_sources("shop.actors")
    assert names(sources) == {"shop"}
    assert sources.imports == {"yaml": root / "shop/__init__.py", "msgspec.json": root / "shop/prices.py"}


@pytest.mark.parametrize(
    ("files", "declared_in"),
    [
        ({}, None),
        ({"pyproject.toml": "[tool.ruff]"}, None),
        ({"pyproject.toml": "[project]\nname = 'shop'"}, "pyproject.toml"),
        ({"pyproject.toml": "[project]\nname = 'shop'", "requirements.txt": ""}, "requirements.txt"),
    ],
)
def test_dependencies_are_declared_beside_a_src_folder(project, files, declared_in):
    root = project({"src/shop/__init__.py": ""} | files, root="src")
    assert find_sources("shop").declared_in == (declared_in and root / declared_in)


def test_an_installed_app_brings_its_requirements_and_not_its_neighbours(project):
    project(
        {
            "site-packages/shop/__init__.py": "import shop_native",
            "site-packages/shop_native.py": "",
            "site-packages/shop-1.dist-info/METADATA": "Name: shop\nRequires-Dist: shop-native>=2\n",
            "site-packages/shop-1.dist-info/RECORD": "shop/__init__.py,,\n",
        },
        root="site-packages",
    )
    sources = find_sources("shop")
    assert (names(sources), sources.requirements) == ({"shop"}, ["shop-native>=2"])


def test_a_broken_file_that_a_handler_would_import_is_named(project):
    project({"shop.py": "def later():\n    import shop_broken\n", "shop_broken.py": "def ("})
    with pytest.raises(BadOption, match=r"shop_broken\.py"):
        find_sources("shop")
