import pytest

from inturn.app import mover_for
from inturn.engines.aws.dynamodb import app_record
from tests.deploy.test_stack import name, run  # noqa: F401
from tests.promises.test_adoption import capped

pytestmark = pytest.mark.xdist_group("stacks")


def test_a_deploy_with_less_needs_adopt_whatever_yes_says(run, name):  # noqa: F811
    run("deploy", "--yes")
    assert capped.adopt(url := f"aws://{name}") == []  # as its first Lambda would have recorded it
    output = run("deploy", "--yes", "--memory", "640", code=1)
    assert "Needs --adopt: Account is run with the subclass Capped" in output
    assert "Nothing was deployed" in output
    assert "Adopting: Account" in run("deploy", "--yes", "--adopt")
    assert app_record.read(mover_for(url)._table)["Account"].subclasses == ()
    assert "Nothing to change" in run("deploy", "--yes")
