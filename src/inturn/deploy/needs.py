"""What a zip holds for inturn itself. This is the one place that decides it.

The libraries come from inturn's own metadata. So a new dependency in pyproject.toml is in every zip, unless it is
named here as tooling.
"""

import importlib.metadata
import re
from collections.abc import Iterable

from inturn.deploy.options import DeployOptions

_TOOLING_PARTS = ("cli", "testing", "deploy", "engines/postgres")
_HTTP_PARTS = ("web", "apps/intake/web", "apps/keeping/web", "apps/ledger/web", "apps/stock/web")
_TOOLING_LIBRARIES = {"typer", "rich", "uv", "uvicorn", "greenlet", "filelock", "inturn"}
_FOR_FILES = {"python-calamine", "jdatetime"}
_FOR_HTTP = {"starlette", "mangum", "prometheus-client"}
# Lambda has a boto3 of its own, but of a version that changes without notice.
_FOR_AWS = {"boto3"}
# inturn understands their models and constraints, and does not depend on them.
_FOR_VALUES = {"pydantic", "annotated-types"}


def parts_left_out(options: DeployOptions) -> tuple[str, ...]:
    """The folders of inturn that no function of this stack needs."""
    return _TOOLING_PARTS if options.http else (*_TOOLING_PARTS, *_HTTP_PARTS)


def libraries(options: DeployOptions, *, reads_files: bool, imported: Iterable[str]) -> list[str]:
    """The requirements that every function of this stack has.

    Args:
        options: The stack's options.
        reads_files: Whether the stack applies uploaded files.
        imported: The top-level modules that the user's code imports. Pydantic, or one that an extra of inturn
            installs, goes along although the user never declared it.
    """
    declared: dict[str, str] = {}
    wanted = _FOR_AWS | (_FOR_HTTP if options.http else set())
    modules = {_name(module) for module in imported}
    wanted |= _FOR_VALUES & modules
    for line in importlib.metadata.requires("inturn") or ():
        requirement, _, marker = line.partition(";")
        name = _name(requirement)
        declared[name] = requirement.strip()
        if "extra" not in marker or name.removesuffix("-api") in modules:
            wanted.add(name)
    wanted -= _TOOLING_LIBRARIES | (set() if reads_files else _FOR_FILES)
    return [declared.get(name, name) for name in sorted(wanted)]


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0].lower().replace("_", "-")
