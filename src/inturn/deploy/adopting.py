"""Keeps a deploy from putting an App with less under a store (`core.adoption`), unless `--adopt` accepts that."""

from inturn.core import adoption
from inturn.core.adoption import Record
from inturn.core.catalog import Catalog
from inturn.deploy import changes
from inturn.deploy.options import DeployError
from inturn.deploy.parts import Fragment
from inturn.engines.aws.dynamodb import app_record
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.world import World


class Adoption:
    """What an App needs accepted to run a table. `table` is empty for a new one, and `old` is the stack's template."""

    def __init__(self, catalog: Catalog, table: str, old: Fragment) -> None:
        self._catalog, self._world = catalog, World()
        self._table = Table(self._world, table)
        # For a table with no record, as those of formats 1 and 2 are. A template does not say which types a link has.
        self._deployed: Record = adoption.from_data(
            changes.types_of(old), lambda publisher, _: publisher not in catalog.types
        )
        self.needed = adoption.reasons_in(self._barred()) if table else []

    def _barred(self) -> dict[str, str]:
        try:
            record = app_record.read(self._table) or self._deployed
            return adoption.barred(record, self._catalog, Listing(self._world, self._table).has_actors)
        except AwsError as error:
            if not error.code.startswith("AccessDenied"):
                raise
        return adoption.barred(self._deployed, self._catalog, lambda _: True)

    def check(self, adopt: bool) -> None:
        # Rule: a deploy that the store's record refuses needs --adopt. No answer to the plan's question gives that.
        # Test: test_a_deploy_with_less_needs_adopt_whatever_yes_says
        if self.needed and not adopt:
            raise DeployError(
                f"Nothing was deployed. {adoption.about_renaming(self.needed)}"
                "If what needs --adopt is meant, give that flag."
            )

    def accept(self, name: str) -> None:
        """Call this once the code before has stopped, or a Lambda that starts with it would be recorded again."""
        try:
            app_record.adopt(self._world, self._table, self._catalog, self._deployed)
        except AwsError as error:
            raise DeployError(
                f"{name} is deployed, but its table could not be written, so its messages may wait: {error}. With "
                f"the right to write it, run `inturn adopt --store aws://{name} --app MODULE:APP`."
            ) from error
