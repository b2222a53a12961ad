"""The emulator enforces the template's roles, so the other tests also show that those roles suffice."""

import boto3
import pytest
from botocore.exceptions import ClientError

pytestmark = pytest.mark.xdist_group("aws")


def test_a_role_can_do_what_it_was_granted_and_no_more(deploy):
    stack = deploy()
    role = boto3.client("lambda").get_function_configuration(FunctionName=stack.outputs["IntakeFunction"])[
        "Role"
    ]
    keys = boto3.client("sts").assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
    caller = boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])
    table, item = stack.settings.table, {"pk": {"S": "none"}, "sk": {"S": "none"}}

    assert not caller.client("dynamodb").batch_get_item(RequestItems={table: {"Keys": [item]}})["Responses"][
        table
    ]
    with pytest.raises(ClientError, match="AccessDenied"):
        caller.client("dynamodb").put_item(TableName=table, Item=item)
    with pytest.raises(ClientError, match="AccessDenied"):
        caller.client("scheduler").create_schedule(
            Name="outside-the-group",
            ScheduleExpression="at(2100-01-01T00:00:00)",
            FlexibleTimeWindow={"Mode": "OFF"},
            Target={"Arn": stack.settings.delay_arn, "RoleArn": stack.settings.scheduler_role_arn},
        )
    with pytest.raises(ClientError, match="AccessDenied"):
        caller.client("sqs").send_message_batch(
            QueueUrl=stack.settings.delay_dead_url, Entries=[{"Id": "1", "MessageBody": "text"}]
        )
