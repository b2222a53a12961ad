"""The part of the template that applies uploaded files: the bucket, its two queues and the intake function."""

from inturn.deploy.parts import RETAINED, Fragment, Template, allow, arn, document, ref, sub, tls_only
from inturn.engines.aws import settings

INTAKE_CONCURRENCY = 2
# A large file takes several invocations, and the files behind it wait.
_LONGEST_WAIT_SECONDS = 3600

# Named from the stack's id, because the bucket's notification needs a permission that names the bucket.
_NAME = sub("inturn-${Id}", Id={"Fn::Select": [2, {"Fn::Split": ["/", ref("AWS::StackId")]}]})


def _arn(path: str = "") -> Fragment:
    return sub(f"arn:${{AWS::Partition}}:s3:::${{Name}}{path}", Name=_NAME)


def add_intake(stack: Template, env: Fragment, folders: list[str]) -> None:
    stack.app_function(
        "Intake",
        "inturn.lambdas.bucket.intake",
        timeout=settings.INTAKE_TIMEOUT_SECONDS,
        memory=stack.options.intake_memory,
        env=env | {settings.FILES_URL_VARIABLE: ref("FilesQueue")},
    )
    # S3 cannot notify a FIFO queue, and if it called the function it would drop an event after three tries.
    # So notifications wait in Uploads, from which the function moves them to Files.
    for name, fifo, batch_size in (("Uploads", False, 10), ("Files", True, 1)):
        stack.queue(
            name,
            fifo=fifo,
            reader="Intake",
            batch_size=batch_size,
            concurrency=INTAKE_CONCURRENCY,
            longest_wait=_LONGEST_WAIT_SECONDS,
        )
    stack.admit("UploadsQueue", "s3", _arn(), StringEquals={"aws:SourceAccount": ref("AWS::AccountId")})
    stack.callers.append("Intake")
    stack.grant(
        "Intake",
        allow("sqs", "SendMessage", arn("FilesQueue")),
        # Without this, S3 answers "denied" for a key that is merely absent.
        allow("s3", "ListBucket", _arn()),
        allow("s3", "GetObject GetObjectVersion", *(_arn(f"/{folder}/*") for folder in folders)),
        allow("s3", "GetObject PutObject DeleteObject", _arn(f"/{settings.REPORTS_FOLDER}/*")),
    )
    stack.own_alarm(settings.FAILED_FILES_METRIC, "An uploaded file failed. Its status is under reports/.")


def add_bucket(stack: Template, folders: list[str]) -> None:
    blocks = ("BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets")
    properties: Fragment = {
        "BucketName": _NAME,
        # A notification names a version, so a file that is overwritten while it waits is still applied.
        "VersioningConfiguration": {"Status": "Enabled"},
        "BucketEncryption": {
            "ServerSideEncryptionConfiguration": [
                {"ServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}
            ]
        },
        "PublicAccessBlockConfiguration": dict.fromkeys(blocks, True),
    }
    notifications = [
        {
            "Event": "s3:ObjectCreated:*",
            "Filter": {"S3Key": {"Rules": [{"Name": "prefix", "Value": f"{folder}/"}]}},
            "Queue": arn("UploadsQueue"),
        }
        for folder in folders
    ]
    order = {}
    if notifications:
        properties["NotificationConfiguration"] = {"QueueConfigurations": notifications}
        order = {"DependsOn": "UploadsQueuePolicy"}
    stack.add("Bucket", "S3::Bucket", properties, **order, **RETAINED)
    policy = {"Bucket": ref("Bucket"), "PolicyDocument": document(tls_only("s3", _arn(), _arn("/*")))}
    stack.add("BucketPolicy", "S3::BucketPolicy", policy, **RETAINED)
    stack.outputs["Bucket"] = ref("Bucket")
