"""A stack lists the types that it has ever had, so that a caller can warn of a stored one that its App lacks."""

import inturn
from inturn.deploy.options import DeployOptions
from inturn.deploy.release import Release
from tests.promises.actors import Notes, app
from tests.promises.conftest import eventually  # noqa: F401


def test_an_update_keeps_the_types_that_the_stack_had():
    release = Release(DeployOptions(app="tests.faults.hostile:app"))
    release.keep_types({"Types": "Old Subject"})
    release.keep_bucket()
    assert release.template["Outputs"]["Types"] == {"Value": "Old Subject"}


def test_a_stack_lists_its_publishers():
    release = Release(DeployOptions(app="tests.promises.lifetime:linked"))
    assert "inturn.Publisher.Crm" in release.template["Outputs"]["Types"]["Value"].split()


def test_status_names_a_stored_type_that_the_app_lacks(deploy, eventually):  # noqa: F811
    url = deploy("tests.promises.actors:app").url
    with app.open(url) as system:
        system.ask(Notes.add("of test_types", "1"))
        assert "this App lacks" not in str(system.status().notes)
    without = inturn.App(*(actor for actor in app.actors if actor is not Notes))
    with without.open(url) as system:
        eventually(lambda: "this App lacks: Notes." in system.status().notes[-1])
