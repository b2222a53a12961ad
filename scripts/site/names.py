"""The public names, found by importing them. The API page and the test of docstrings both start here."""

import importlib
import inspect
import re
import sys
from dataclasses import dataclass

import msgspec

from inturn.core.handlers import Handler

MODULES = [
    "inturn",
    "inturn.apps",
    "inturn.apps.intake",
    "inturn.apps.ledger",
    "inturn.apps.stock",
    "inturn.links",
    "inturn.moving",
    "inturn.testing",
    "inturn.toolkit",
    "inturn.web",
]
# Users are given these, and never call them.
NEVER_BUILT = {
    *("Actor", "ActorSpec", "AsyncSystem", "AsyncTicket", "Context", "HandlerSpec", "Message"),
    *("Receipt", "Result", "Sent", "System", "Ticket"),
}
SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises|Examples?):\n((?:    .*\n|\n)*)", re.MULTILINE)
ITEM = re.compile(r"^    \**([\w.]+(?:, [\w.]+)*): (.*(?:\n        .*)*)", re.MULTILINE)


@dataclass
class Name:
    """A public class, function, method, handler, property or constant."""

    path: str
    kind: str
    doc: str
    signature: inspect.Signature | None = None
    fields: tuple[str, ...] = ()
    is_member: bool = False
    same_as: str | None = None

    @property
    def parameters(self):
        names = self.signature.parameters if self.signature else ()
        return [name for name in names if not name.startswith("_")]


def public_names(module_name):
    """Each name of the module's `__all__`, and after a class its members."""
    module = importlib.import_module(module_name)
    for name in module.__all__:
        value, path = getattr(module, name), f"{module_name}.{name}"
        if inspect.isclass(value):
            yield from _class(path, value)
        elif inspect.isfunction(value):
            yield Name(path, _kind(value, "function"), _doc(value), inspect.signature(value))
        elif not inspect.ismodule(value):
            yield Name(path, "constant", _comment_on(name, value))


def _class(path, cls):
    doc, signature = _doc(cls), None
    is_actor = hasattr(cls, "__inturn__")
    if cls.__name__ in ("Actor", "Workflow") and "__init_subclass__" in vars(cls):
        signature = _without_first(cls.__init_subclass__.__func__)
    elif cls.__name__ not in NEVER_BUILT and not is_actor and inspect.isfunction(cls.__init__):
        signature = _without_first(cls.__init__)
        doc = f"{doc}\n\n{_doc(cls.__init__)}".strip()
    fields = getattr(cls, "__struct_fields__", None) or getattr(cls, "_fields", None)
    if fields is None:
        fields = [name for base in _own_bases(cls) for name in inspect.get_annotations(base)]
    if (
        signature is None
        and cls.__name__ not in NEVER_BUILT
        and issubclass(cls, msgspec.Struct)
        and not is_actor
    ):
        signature = inspect.signature(cls)
    yield Name(path, "class", doc, signature, tuple(each for each in fields if not each.startswith("_")))
    for name in sorted({name for base in _own_bases(cls) for name in vars(base) if not name.startswith("_")}):
        value, member = inspect.getattr_static(cls, name), f"{path}.{name}"
        if isinstance(value, Handler):
            signature = inspect.signature(value.function)
            key = inspect.Parameter("key", inspect.Parameter.POSITIONAL_ONLY, annotation=str)
            signature = signature.replace(parameters=[key, *list(signature.parameters.values())[1:]])
            yield Name(member, "handler", _doc(value.function), signature, is_member=True)
        elif isinstance(value, property):
            yield Name(member, "property", _doc(value), is_member=True)
        elif inspect.isfunction(function := getattr(value, "__func__", value)):
            signature = (
                inspect.signature(function) if isinstance(value, staticmethod) else _without_first(function)
            )
            blocking = cls.__name__.removeprefix("Async")
            twin = getattr(importlib.import_module(path.rpartition(".")[0]), blocking, cls)
            is_copy = twin is not cls and _doc(getattr(twin, name, None)) == _doc(function)
            is_listed = any(name in vars(base) for base in _own_bases(twin))
            same_as = f"{blocking}.{name}" if is_copy and is_listed else None
            yield Name(member, _kind(function, "method"), _doc(function), signature, (), True, same_as)


def _own_bases(cls):
    """The class, and those of its bases that have no entry of their own."""
    exported = {name for module in MODULES for name in importlib.import_module(module).__all__}
    ours = [base for base in cls.__mro__ if base.__module__.startswith("inturn")]
    listed = [base for base in ours[1:] if base.__name__ in exported]
    ours = [base for base in ours if base is cls or not issubclass(base, Handler)]  # what a Signal is inside
    return [base for base in ours if not any(issubclass(other, base) for other in listed)]


def _without_first(function):
    signature = inspect.signature(function)
    return signature.replace(parameters=list(signature.parameters.values())[1:])


def _kind(function, word):
    return f"async {word}" if inspect.iscoroutinefunction(function) else word


def _doc(value):
    return inspect.cleandoc(value.__doc__ or "")


def _comment_on(name, value):
    """A constant has no docstring, so the `#:` lines above its assignment stand for one."""
    ours = [each for path, each in sys.modules.items() if path.startswith("inturn")]
    for source in (each for each in ours if vars(each).get(name) is value):
        if found := re.search(rf"((?:^#: .*\n)+){name}\b", inspect.getsource(source), re.MULTILINE):
            return found[1].replace("#: ", "").strip()
    return ""
