"""Every public name is explained, since the API reference is made of the docstrings."""

import inspect
import re

import pytest

from scripts.site import reference
from scripts.site.names import ITEM, MODULES, SECTION, Name, public_names


def faults(name):
    if not name.doc:
        return ["no docstring"]
    listed = {
        word
        for title, body in SECTION.findall(name.doc + "\n")
        if title in ("Args", "Attributes")
        for words, _ in ITEM.findall(body)
        for word in words.split(", ")
    }
    # A handler's key is explained once, by its class.
    wanted = [*name.parameters[name.kind == "handler" :], *name.fields]
    return [
        f"`{each}` is not under Args or Attributes" for each in dict.fromkeys(wanted) if each not in listed
    ]


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_and_parameter_is_documented(module):
    assert [f"{name.path}: {fault}" for name in public_names(module) for fault in faults(name)] == []


def test_a_missing_docstring_or_parameter_is_noticed():
    signature = inspect.signature(lambda amount, memo=None: None)
    assert faults(Name("pay", "function", "", signature)) == ["no docstring"]
    assert faults(
        Name("pay", "function", "Pay, with a memo.\n\nArgs:\n    amount: How much.", signature)
    ) == ["`memo` is not under Args or Attributes"]


def test_the_reference_has_every_module_and_the_commands():
    api = reference.api()
    assert re.findall(r"^## (.*)", api, re.MULTILINE) == MODULES
    assert "Account.deposit(" in api
    assert "**Arguments**\n\n- `" in api
    assert not re.search(r"^(Args|Raises|Returns):", api, re.MULTILINE)
    assert "Usage: inturn ledger apply" in reference.commands()


def test_the_short_references_are_up_to_date():
    stale = [page.name for page, text in reference.short_pages() if page.read_text(encoding="utf-8") != text]
    assert stale == [], "run: python -m scripts.site.reference"
