"""What AWS allows a new account, a function's variables and a table that has grown."""

import json
from types import SimpleNamespace

import pytest

from inturn.deploy import stack, tables, variables
from inturn.deploy.options import BadOption, DeployOptions, Vpc, WarmThroughput
from inturn.deploy.release import Release
from inturn.deploy.template import build_template, concurrency_needed
from tests.deploy.test_options import build, of_type, rights


def test_the_default_stack_fits_a_new_account():
    release = Release(DeployOptions())
    (warning,) = release.fit_quota(10, "eu-west-1", may_lower=True)
    assert "--max-concurrency is 6" in warning and concurrency_needed(release.template) == 10
    assert max(one["MemorySize"] for one in of_type(release.template, "Lambda::Function").values()) == 512


def test_a_stack_keeps_its_memory_for_files_until_that_is_given():
    old = Release(DeployOptions(intake_memory=2048)).template
    for is_left_out, memory in ((True, 2048), (False, 512)):
        release = Release(DeployOptions())
        release.keep_from(old, intake_memory=is_left_out)
        assert of_type(release.template, "Lambda::Function")["IntakeFunction"]["MemorySize"] == memory


@pytest.mark.parametrize(
    ("cause", "setting"),
    [
        (
            "IntakeFunction: 'MemorySize' value failed to satisfy constraint: less than or equal to 512",
            "intake-memory",
        ),
        (
            "ActorFunction: 'MemorySize' value failed to satisfy constraint: less than or equal to 512",
            "--memory",
        ),
        ("Template format error: Unrecognized resource types: [AWS::Lambda::Url]", "`http`"),
        ("ActorFunction: the environment variables you have provided exceeded the 4KB limit", "--env"),
        ("ActorRole: Cannot exceed quota for PoliciesPerRole: 10", "--policy"),
        ("Table: Subscriber limit exceeded", "Service Quotas"),
    ],
)
def test_a_failure_from_a_limit_names_the_setting(cause, setting):
    (advice,) = stack._advice([cause, cause, "Bad: some other cause"])
    assert setting in advice


def test_the_room_for_variables_depends_on_the_stacks_name():
    def of_intake(size, name):
        template = Release(DeployOptions(env={"LONG": "x" * size}), name).template
        return of_type(template, "Lambda::Function")["IntakeFunction"]["Environment"]["Variables"]

    assert "INTURN_QUEUES" in of_intake(2600, "bank")
    assert "INTURN_QUEUES" not in of_intake(3000, "bank")
    for size, name in ((3190, "bank"), (3000, "a" * 26)):
        with pytest.raises(BadOption, match="bytes too many"):
            of_intake(size, name)
    variables.fit(build(), "a" * 128)


def test_the_rights_to_a_vpc_stay_for_one_more_deploy():
    template, have_rights = Release(DeployOptions(vpc=Vpc(("subnet-0a",), ("sg-0a",)))).template, []
    for _ in range(2):
        release = Release(DeployOptions())
        release.keep_from(template, intake_memory=True)
        template = release.template
        assert "VpcConfig" not in json.dumps(template)
        have_rights.append("ec2:DeleteNetworkInterface" in json.dumps(rights(template)["RelayRole"]))
    assert have_rights == [True, False]


def test_warm_throughput_is_never_lowered_and_is_raised_in_an_update_of_its_own():
    def with_units(*units):
        return build_template(DeployOptions(warm_throughput=WarmThroughput(*units) if units else None), [])

    def deployed(template, old):
        grown = {"Table": {"WarmThroughput": {"ReadUnitsPerSecond": 30_000, "WriteUnitsPerSecond": 4_000}}}
        account = SimpleNamespace(client=lambda _: SimpleNamespace(describe_table=lambda TableName: grown))
        tables.never_lower_warm_throughput(account, "table", template, old)
        return template

    raised = deployed(with_units(12_000, 9_000), with_units())
    table = raised["Resources"]["Table"]["Properties"]
    assert list(table["WarmThroughput"].values()) == [30_000, 9_000]
    assert list(table["GlobalSecondaryIndexes"][0]["WarmThroughput"].values()) == [12_000, 9_000]
    assert tables.without_lasting_changes(raised, with_units()) == with_units()
    assert (
        deployed(with_units(12_000, 5_000), raised)
        == raised
        == tables.without_lasting_changes(raised, raised)
    )
