"""The secrets of a stack's functions. The template holds only their ARNs, and each instance reads the values."""

import json
import os

from inturn.core.errors import InturnError

SECRETS_VARIABLE = "INTURN_SECRETS"
"""Holds a JSON object: the ARN of each secret that this function may read, by the name of its variable."""

TOKEN_SECRET = "INTURN_TOKEN"
READ_TOKEN_SECRET = "INTURN_READ_TOKEN"
TOKEN_SECRETS = (TOKEN_SECRET, READ_TOKEN_SECRET)
"""The secrets that hold the HTTP function's bearer tokens. No other function may read them."""

HTTP_APP_VARIABLE = "INTURN_HTTP_APP"


def secret_arns() -> dict[str, str]:
    arns: dict[str, str] = json.loads(os.environ.get(SECRETS_VARIABLE, "{}"))
    return arns


def load_secrets() -> None:
    """Put this function's secrets in its environment. Call it before the App is imported."""
    for name, arn in secret_arns().items():
        if name not in TOKEN_SECRETS:
            os.environ[name] = read_secret(name, arn)


def read_secret(name: str, arn: str) -> str:
    import boto3
    from botocore.config import Config

    from inturn.engines.aws.errors import explained

    config = Config(connect_timeout=2, read_timeout=5, retries={"mode": "standard"})
    with explained():
        client = boto3.client("secretsmanager", region_name=arn.split(":")[3], config=config)
        answer = client.get_secret_value(SecretId=arn)
    if "SecretString" not in answer:
        raise InturnError(f"the secret {name} is binary, and an environment variable holds only text")
    return str(answer["SecretString"])
