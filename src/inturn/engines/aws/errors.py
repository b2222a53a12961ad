"""boto3's errors as one clear line each."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore import exceptions as boto

from inturn.core.errors import StoreError

_NO_CREDENTIALS = (
    boto.NoCredentialsError,
    boto.PartialCredentialsError,
    boto.CredentialRetrievalError,
    boto.TokenRetrievalError,
    boto.SSOError,
)
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "InvalidClientTokenId",
    "UnrecognizedClient",
    "InvalidSignature",
    "SignatureDoesNotMatch",
)
GONE = ("ResourceNotFound", "QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue")


class AwsError(StoreError):
    """A call to AWS failed. `code` names the cause and, unlike the text, can hold none of a user's data."""

    def __init__(self, text: str, code: str) -> None:
        super().__init__(" ".join(text.split()))
        self.code = code


def error_code(error: BaseException) -> str:
    if isinstance(error, AwsError):
        return error.code
    if isinstance(error, boto.ClientError):
        return str(error.response.get("Error", {}).get("Code"))
    return type(error).__name__


def describe(error: BaseException) -> dict[str, str]:
    """An error for a log: its code and, if AWS refused a call, which one."""
    call = getattr(error.__cause__, "operation_name", None) if isinstance(error, AwsError) else None
    return {"error": error_code(error)} | ({"call": call} if call else {})


def explain(error: boto.BotoCoreError | boto.ClientError) -> AwsError:
    """What went wrong, and how to fix it."""
    code = error_code(error)
    if isinstance(error, _NO_CREDENTIALS):
        text = f"no AWS credentials: set AWS_PROFILE, or sign in with the AWS CLI ({error})"
    elif isinstance(error, boto.NoRegionError):
        text = "no AWS region: set AWS_DEFAULT_REGION, or give your AWS profile one"
    elif isinstance(error, boto.ConnectionError | boto.HTTPClientError):
        text = f"cannot reach AWS: check the network, the region and AWS_ENDPOINT_URL ({error})"
    elif not isinstance(error, boto.ClientError):
        text = f"cannot call AWS: {error}"
    else:
        call, said = error.operation_name, error.response.get("Error", {}).get("Message", code)
        if code.startswith(_BAD_CREDENTIALS):
            text = f"AWS does not accept these credentials: renew them, or check AWS_PROFILE ({said})"
        elif code.startswith("AccessDenied"):
            text = f"AWS denied access to {call}: give this identity the permission ({said})"
        elif code.startswith(GONE):
            text = f"what {call} needs is gone: was the stack deleted? ({said})"
        else:
            text = f"AWS failed {call} with {code}: {said}"
    return AwsError(text, code)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (boto.BotoCoreError, boto.ClientError) as error:
        raise explain(error) from error
