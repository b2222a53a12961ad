"""An App with its options: its template, its zip, and whether it fits the account's Lambda quota."""

import dataclasses
import json
import os
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from inturn.app import catalog_of, load_app
from inturn.apps.vocabularies import file_vocabularies
from inturn.core.events import PUBLISHERS
from inturn.core.throttles import is_built_in
from inturn.deploy import variables
from inturn.deploy.changes import record, setting_of
from inturn.deploy.options import RANGES, BadOption, DeployError, DeployOptions
from inturn.deploy.package import build_zip
from inturn.deploy.parts import Fragment
from inturn.deploy.template import build_template, concurrency_needed
from inturn.engines.aws.settings import TYPES_OUTPUT


class Release:
    """Imports the App, so that a wrong name is refused before AWS is called."""

    def __init__(self, options: DeployOptions, stack: str | None = None) -> None:
        self.options, self._stack = options, stack or variables.USUAL_NAME
        self._keeps_bucket = self._keeps_network_rights = False
        with _environment(options.env):
            app = load_app(options.app)
            if isinstance(options.http, str):
                _callable("http", options.http)
        self._folders, self._links = list(file_vocabularies(app.actors)), app.links
        self.catalog = catalog_of(app)
        self._prunes = any(spec.retain for spec in catalog_of(app).types.values())
        self._versions = {name: spec.state.version for name, spec in catalog_of(app).types.items()}
        self._customize = _callable("customize", options.customize) if options.customize else None
        # With the publishers, so that an erase finds the events of a link that its caller's App lacks.
        self._types = {
            name for name in self._versions if name.startswith(PUBLISHERS) or not is_built_in(name)
        }
        self.template = self._build()

    def keep_types(self, outputs: Mapping[str, str]) -> None:
        """Go on listing the types that a stack had before, so that callers can warn of one that was renamed."""
        self._types.update(outputs.get(TYPES_OUTPUT, "").split())
        self._list_types(self.template)

    def _list_types(self, template: Fragment) -> None:
        if self._types:
            template["Outputs"][TYPES_OUTPUT] = {"Value": " ".join(sorted(self._types))}

    def keep_bucket(self) -> None:
        """Keep a stack's bucket in it, although the App may take no files any more.

        A bucket that left the stack would stay behind under a name that the stack needs to take files again.
        """
        self._keeps_bucket = True
        self._rebuild()

    def keep_from(self, old: Fragment, *, intake_memory: bool) -> None:
        """Keep what a live stack still needs of its template, and if asked, the memory of its intake function."""
        # Rule: a function that leaves a VPC keeps its rights there for one more deploy.
        # Lambda deletes its network interfaces with them, and one that stays blocks the deletion of its subnet.
        # Test: test_the_rights_to_a_vpc_stay_for_one_more_deploy
        if setting_of(old, "vpc.subnets"):
            self._keeps_network_rights = True
        memory = setting_of(old, "intake-memory") if intake_memory else None
        self._rebuild(**({"intake_memory": int(memory)} if memory else {}))

    def _rebuild(self, **changed: Any) -> None:
        self.options = dataclasses.replace(self.options, **changed)
        self.template = self._build()

    def switch_off_mappings(self) -> None:
        for resource in self.template["Resources"].values():
            if resource["Type"] == "AWS::Lambda::EventSourceMapping":
                resource["Properties"]["Enabled"] = False

    def template_text(self) -> str:
        return json.dumps(self.template, indent=2) + "\n"

    def write_zip(self, target: Path) -> list[str]:
        """Write the zip, and return warnings about what it may lack."""
        return build_zip(target, self.options, reads_files=bool(self._folders))

    def fit_quota(self, free: int, region: str, *, may_lower: bool = False) -> list[str]:
        """Raise if the stack may need more than `free` concurrency. It would be throttled, and keys would stall.

        With `may_lower`, lower `max_concurrency` instead, and return the warning.
        """
        needed = concurrency_needed(self.template)
        if needed <= free:
            return []
        lower = range(self.options.max_concurrency, RANGES["max_concurrency"][0] - 1, -1)
        fitting = next((count for count in lower if self._needs(count) <= free), None)
        if fitting and may_lower:
            self._rebuild(max_concurrency=fitting)
            return [
                f"This account has only {free} unreserved Lambda invocations in {region}, so --max-concurrency is "
                f'{fitting}. For more, ask for "Concurrent executions" under Service Quotas, and deploy again.'
            ]
        raise DeployError(
            f"With --max-concurrency {self.options.max_concurrency} the stack runs up to {needed} Lambda "
            f"invocations at once, but this account has only {free} unreserved in {region}. "
            + (f"Deploy with --max-concurrency {fitting}, or ask" if fitting else "Ask")
            + ' for more "Concurrent executions" under Service Quotas, AWS Lambda.'
        )

    def _needs(self, max_concurrency: int) -> int:
        options = dataclasses.replace(self.options, max_concurrency=max_concurrency)
        return concurrency_needed(build_template(options, self._folders, self._links))

    def _build(self) -> Fragment:
        template = build_template(
            self.options,
            self._folders,
            self._links,
            self._keeps_bucket,
            prunes=self._prunes,
            keep_network_rights=self._keeps_network_rights,
        )
        if self._customize:
            template = self._customized(template)
        variables.fit(template, self._stack)
        self._list_types(template)
        record(template, self.options, self._versions)
        return template

    def _customized(self, template: Fragment) -> Fragment:
        needed = {section: set(template[section]) for section in ("Parameters", "Outputs")}
        needed["Resources"] = {"Table", "MailboxQueue", "ActorFunction"}
        try:
            returned = self._customize(template)  # type: ignore[misc]
            edited = json.loads(json.dumps(template if returned is None else returned, allow_nan=False))
        except Exception as error:
            raise BadOption(f"customize: {self.options.customize} failed: {error!r}") from error
        if not isinstance(edited, dict):
            raise BadOption(f"customize: {self.options.customize} must return the template or None.")
        for section, names in needed.items():
            if missing := sorted(names - set(edited.get(section) or ())):
                raise BadOption(
                    f"customize: {self.options.customize} removed {', '.join(missing)} from the {section}. "
                    "The stack and its callers need them."
                )
        return edited


@contextmanager
def _environment(env: dict[str, str]) -> Iterator[None]:
    """Set the stack's variables for a while. They may decide which actors and links the App has."""
    before = {name: os.environ.get(name) for name in env}
    os.environ.update(env)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _callable(key: str, target: str) -> Any:
    try:
        found = pkgutil.resolve_name(target)
    except Exception as error:
        raise BadOption(f"{key}: cannot import {target}: {error!r}") from error
    if not callable(found):
        raise BadOption(f"{key}: {target} cannot be called. It is a {type(found).__name__}.")
    return found
