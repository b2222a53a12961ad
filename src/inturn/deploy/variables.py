"""Whether the functions' environment variables fit. Lambda counts them as JSON, once AWS has named the resources."""

import json
from typing import Any

from inturn.deploy.options import BadOption
from inturn.deploy.parts import Fragment
from inturn.engines.aws.settings import QUEUES_VARIABLE

LIMIT_BYTES = 4096
USUAL_NAME = "a-stack-with-a-name-of-usual-size"
"""Stands for the stack's name where that is not known."""

# The longest forms. CloudFormation names a resource STACK-NAME-RANDOM, and shortens that to what its service takes.
_URL = "https://sqs.cn-northwest-1.amazonaws.com.cn/111122223333/"
_ARN = "arn:aws-us-gov:sqs:ap-southeast-2:111122223333:"
_RANDOM = "-1234567890123"
_LONGEST_NAME = {"AWS::SQS::Queue": 80, "AWS::IAM::Role": 64, "AWS::Scheduler::ScheduleGroup": 64}


def fit(template: Fragment, stack: str) -> None:
    """Raise BadOption if a function of the stack with this name would have too much.

    The list of queues makes room first. A function without it asks CloudFormation.
    """
    resources = template["Resources"]

    def named(name: str) -> str:
        resource = resources.get(name, {})
        fifo = ".fifo" if resource.get("Properties", {}).get("FifoQueue") else ""
        return f"{stack}-{name}{_RANDOM}{fifo}"[: _LONGEST_NAME.get(resource.get("Type"), 255)]

    def text(value: Any) -> str:
        match value:
            case {"Ref": "AWS::StackName"}:
                return stack
            case {"Ref": str(name)}:
                return (_URL if resources.get(name, {}).get("Type") == "AWS::SQS::Queue" else "") + named(
                    name
                )
            case {"Fn::GetAtt": [str(name), attribute]}:
                return (_ARN if attribute == "Arn" else "") + named(name)
            case {"Fn::If": [_, new, _]}:
                return text(new)
            case {"Fn::Join": [str(glue), list(parts)]}:
                return glue.join(map(text, parts))
            case {"Fn::Sub": str(pattern)}:
                return pattern.replace("${AWS::StackName}", stack)
        return str(value)

    def excess(variables: Fragment) -> int:
        resolved = {name: text(value) for name, value in variables.items()}
        size = len(json.dumps(resolved, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
        return size - LIMIT_BYTES

    most = 0
    for resource in resources.values():
        if resource["Type"] == "AWS::Lambda::Function":
            variables = resource["Properties"].get("Environment", {}).get("Variables", {})
            if excess(variables) > 0:
                variables.pop(QUEUES_VARIABLE, None)
            most = max(most, excess(variables))
    if most:
        raise BadOption(
            f"--env and the ARNs of secrets take {most:,} bytes too many: Lambda has room for {LIMIT_BYTES:,}, "
            "with the stack's own variables. Move long values to secrets or to a file."
        )
