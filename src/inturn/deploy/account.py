"""What a deployment uses outside its stack: the account's clients, its Lambda quota and its buckets."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from inturn.deploy.options import DeployError
from inturn.deploy.parts import document, tls_only
from inturn.engines.aws.errors import error_code

if TYPE_CHECKING:
    from types_boto3_s3.literals import BucketLocationConstraintType

_CONFIG = Config(connect_timeout=10, read_timeout=120, retries={"mode": "standard", "total_max_attempts": 6})


@contextmanager
def unless_denied() -> Iterator[None]:
    """For a call that only improves a deploy, and that a deployer with fewer rights may skip."""
    try:
        yield
    except ClientError as error:
        if not error_code(error).startswith("AccessDenied"):
            raise


class Account:
    """The account and region of the standard AWS settings."""

    def __init__(self) -> None:
        self._session = boto3.Session()
        self.cloudformation = self._session.client("cloudformation", config=_CONFIG)
        self._s3 = self._session.client("s3", config=_CONFIG)
        self.region = self.cloudformation.meta.region_name
        self.id = self._session.client("sts", config=_CONFIG).get_caller_identity()["Account"]
        self.code_bucket = f"inturn-code-{self.id}-{self.region}"
        self._clients: dict[str, Any] = {}

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = cast(Any, self._session).client(service, config=_CONFIG)
        return self._clients[service]

    def credentials(self) -> Any:
        return self._session.get_credentials()

    def free_concurrency(self) -> int:
        """The part of the region's Lambda quota that no function has reserved."""
        limits = self._session.client("lambda", config=_CONFIG).get_account_settings()["AccountLimit"]
        return limits["UnreservedConcurrentExecutions"]

    def upload(self, stack: str, content: bytes, suffix: str) -> str:
        """Put a zip or a template in the code bucket, under a key that changes with its content."""
        key = f"{stack}/{hashlib.sha256(content).hexdigest()}{suffix}"
        self._make_code_bucket()
        with unless_denied():
            self._demand_tls()
        # Another account could create a bucket of this name first. Lambda runs what the bucket holds, so
        # every call checks its owner.
        listed = self._s3.list_objects_v2(Bucket=self.code_bucket, Prefix=key, ExpectedBucketOwner=self.id)
        if not listed["KeyCount"]:
            self._s3.put_object(Bucket=self.code_bucket, Key=key, Body=content, ExpectedBucketOwner=self.id)
        return key

    def url_of(self, key: str) -> str:
        return f"{self._s3.meta.endpoint_url}/{self.code_bucket}/{key}"

    def _make_code_bucket(self) -> None:
        try:
            self._s3.list_objects_v2(Bucket=self.code_bucket, MaxKeys=1, ExpectedBucketOwner=self.id)
        except self._s3.exceptions.NoSuchBucket:
            with suppress(self._s3.exceptions.BucketAlreadyOwnedByYou):
                if self.region == "us-east-1":  # S3 rejects this region as a LocationConstraint
                    self._s3.create_bucket(Bucket=self.code_bucket)
                else:
                    region = cast("BucketLocationConstraintType", self.region)
                    self._s3.create_bucket(
                        Bucket=self.code_bucket, CreateBucketConfiguration={"LocationConstraint": region}
                    )

    def _demand_tls(self) -> None:
        """Give the code bucket a policy that refuses requests without TLS, unless it has a policy."""
        bucket, owner = self.code_bucket, self.id
        try:
            self._s3.get_bucket_policy(Bucket=bucket, ExpectedBucketOwner=owner)
        except ClientError as error:
            if error_code(error) != "NoSuchBucketPolicy":
                raise
            arn = f"arn:{self.cloudformation.meta.partition}:s3:::{bucket}"
            policy = json.dumps(document(tls_only("s3", arn, f"{arn}/*")))
            self._s3.put_bucket_policy(Bucket=bucket, Policy=policy, ExpectedBucketOwner=owner)

    def delete_code(self, stack: str) -> None:
        with suppress(self._s3.exceptions.NoSuchBucket):
            self._empty(self.code_bucket, f"{stack}/")

    def delete_bucket(self, bucket: str) -> None:
        with suppress(self._s3.exceptions.NoSuchBucket):
            self._empty(bucket, "")
            self._s3.delete_bucket(Bucket=bucket, ExpectedBucketOwner=self.id)

    def _empty(self, bucket: str, prefix: str) -> None:
        while True:
            page = self._s3.list_object_versions(Bucket=bucket, Prefix=prefix, ExpectedBucketOwner=self.id)
            versions = [(one["Key"], one["VersionId"]) for one in page.get("Versions", [])]
            versions += [(one["Key"], one["VersionId"]) for one in page.get("DeleteMarkers", [])]
            if not versions:
                return
            answer = self._s3.delete_objects(
                Bucket=bucket,
                Delete={"Objects": [{"Key": key, "VersionId": version} for key, version in versions]},
                ExpectedBucketOwner=self.id,
            )
            for error in answer.get("Errors", []):
                raise DeployError(f"s3://{bucket}/{error['Key']} cannot be deleted: {error['Message']}")
