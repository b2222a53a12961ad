"""Run the ministack AWS emulator on a free loopback port.

    python scripts/emulator.py      prints the variables to export, and serves until Ctrl-C

Tests and scripts use `running()`.
"""

import fcntl
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv-emulator"
REQUIREMENTS = ROOT / "requirements-emulator.txt"
START_SECONDS = 120


@dataclass(frozen=True)
class Emulator:
    port: int
    log: Path

    @property
    def env(self) -> dict[str, str]:
        """What points the AWS SDK at this emulator, and at nothing else."""
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }


def install() -> Path:
    """The emulator's interpreter. Its venv is made on first use, by one process at a time."""
    python, stamp = VENV / "bin" / "python", VENV / "installed.txt"
    wanted = f"# {sys.version}\n{REQUIREMENTS.read_text()}"
    with REQUIREMENTS.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, VENV], check=True)
            # Compiled ahead, because every Lambda cold start imports from here.
            subprocess.run(
                [*uv, "pip", "install", "--compile-bytecode", "--python", python, "-r", REQUIREMENTS],
                check=True,
            )
            stamp.write_text(wanted)
    return python


def scratch_root() -> str:
    """Memory, where there is room: a zip is thousands of files, and each Lambda instance unpacks its own."""
    if sys.platform == "linux" and os.access("/dev/shm", os.W_OK):
        memory = os.statvfs("/dev/shm")
        if memory.f_bavail * memory.f_frsize > 4 * 2**30 and not memory.f_flag & os.ST_NOEXEC:
            return "/dev/shm"
    return tempfile.gettempdir()


@contextmanager
def running() -> Iterator[Emulator]:
    """Start an empty emulator that enforces IAM, and point this process and its children at it."""
    python = install()
    with tempfile.TemporaryDirectory(
        prefix="inturn-emulator-", dir=scratch_root(), ignore_cleanup_errors=True
    ) as scratch:
        with socket.create_server(("127.0.0.1", 0)) as free:
            emulator = Emulator(free.getsockname()[1], Path(scratch, "emulator.log"))
        # Functions inherit this environment, so it holds nothing of the caller's but the PATH.
        env = emulator.env | {
            "PATH": os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)]),
            "AUTH": "true",
            "GATEWAY_PORT": str(emulator.port),
            "BIND_HOST": "127.0.0.1",
            "MINISTACK_HOST": "127.0.0.1",
            "IOT_MTLS_ENABLED": "0",
            "SFTP_ENABLED": "0",
            "LAMBDA_EXECUTOR": "local",
            "DOCKER_HOST": f"unix://{scratch}/absent.sock",
            "S3_DATA_DIR": f"{scratch}/s3",
            "STATE_DIR": f"{scratch}/state",
            "TMPDIR": scratch,
        }
        with emulator.log.open("wb") as log:
            process = subprocess.Popen(
                [python, __file__, "--serve", scratch],
                env=env,
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        with process:
            try:
                _wait_until_listening(emulator, process)
                with mock.patch.dict(os.environ, others | emulator.env, clear=True):
                    yield emulator
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def _wait_until_listening(emulator: Emulator, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", emulator.port), timeout=1):
            return
        time.sleep(0.1)
    raise RuntimeError(f"The emulator did not start:\n{emulator.log.read_text()}")


def _serve(scratch: str) -> None:
    """The emulator's own process."""
    from ministack import app
    from ministack.core import iam_actions, iam_evaluator
    from ministack.services import lambda_svc
    from ministack.services.cloudformation import provisioners

    # Left alone, it runs one FIFO batch at a time. Its queues lock groups, so batches can safely overlap.
    limit = lambda_svc._sqs_esm_concurrency
    lambda_svc._sqs_esm_concurrency = lambda mapping, function, config, queue=None: limit(
        mapping, function, config
    )

    # It asks for actions such as sqs:SendMessageBatch, which IAM does not have. On AWS a batch needs the plain one.
    named = iam_actions.extract_iam_action

    def action_on_aws(service: str, *request: object) -> str | None:
        action = named(service, *request)
        return action.removesuffix("Batch") if action and service in ("sqs", "sns") else action

    iam_actions.extract_iam_action = action_on_aws

    # It takes every new schedule to be in the default group. On AWS the ARN names the group of the request.
    located = iam_actions.extract_resource_arn

    def resource_on_aws(
        service: str, method: str, path: str, headers: dict[str, str], body: bytes, *more: object
    ) -> str:
        arn = located(service, method, path, headers, body, *more)
        if service == "scheduler" and method == "POST":
            group = json.loads(body).get("GroupName", "default")
            return arn.replace(":schedule/default/", f":schedule/{group}/")
        # It takes the name in a DescribeEventBus to be that of a rule.
        if service == "events" and headers.get("x-amz-target") == "AWSEvents.DescribeEventBus":
            return arn.replace(":rule/default/", ":event-bus/")
        return arn

    iam_actions.extract_resource_arn = resource_on_aws

    # Its function URLs name no caller. On AWS, one that IAM has checked is under `authorizer`.
    as_event = lambda_svc._build_function_url_event

    def event_on_aws(*request: object, **more: object) -> dict[str, Any]:
        event: dict[str, Any] = as_event(*request, **more)
        context = event["requestContext"]
        if not more["anonymous"]:
            context["authorizer"] = {"iam": {"accountId": context["accountId"]}}
        return event

    lambda_svc._build_function_url_event = event_on_aws

    # Its CloudFormation deletes a protected table. On AWS that fails, and so does the rollback.
    of_tables = provisioners._RESOURCE_HANDLERS["AWS::DynamoDB::Table"]
    delete_table = of_tables["delete"]

    def delete_unless_protected(name: str, properties: dict[str, Any]) -> None:
        if properties.get("DeletionProtectionEnabled"):
            raise ValueError("Resource cannot be deleted as it is currently protected against deletion.")
        delete_table(name, properties)

    of_tables["delete"] = delete_unless_protected

    # It serves plain HTTP, and the stack's queues and buckets refuse that. On AWS every SDK call uses TLS.
    iam_evaluator._request_origin = ContextVar("origin", default=("127.0.0.1", True))
    iam_evaluator.pin_request_origin = app.pin_request_origin = lambda *_: None

    def end_with_parent() -> None:
        os.read(0, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=end_with_parent, daemon=True).start()
    del sys.argv[1:]
    app.main()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        _serve(sys.argv[2])
    else:
        with suppress(KeyboardInterrupt), running() as started:
            print("export", shlex.join(f"{name}={value}" for name, value in started.env.items()))
            print(f"# log: {started.log}", flush=True)
            signal.pause()
