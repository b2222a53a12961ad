"""Deploying to the emulator and using the stack's bucket, for the tests, the demo and the checks."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3

from inturn.deploy.options import HOST_ARCH
from inturn.engines.aws.settings import Settings
from scripts.emulator import ROOT, scratch_root


def inturn(*arguments: object, cwd: Path = ROOT) -> str:
    """Run the command line, and return what it printed."""
    command = [str(Path(sys.executable).with_name("inturn")), *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | {"TMPDIR": scratch_root()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Deployed:
    name: str
    outputs: dict[str, str]

    @classmethod
    def named(cls, name: str) -> "Deployed":
        (stack,) = boto3.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        return cls(name, {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]})

    @property
    def url(self) -> str:
        return f"aws://{self.name}"

    @property
    def settings(self) -> Settings:
        return Settings.from_outputs(self.outputs)

    def put(self, key: str, content: bytes) -> str:
        """Upload a file, and return its version."""
        return boto3.client("s3").put_object(Bucket=self.outputs["Bucket"], Key=key, Body=content)[
            "VersionId"
        ]

    def get(self, key: str) -> bytes:
        return boto3.client("s3").get_object(Bucket=self.outputs["Bucket"], Key=key)["Body"].read()

    def apply(self, key: str, content: bytes, timeout: float = 200) -> dict[str, Any]:
        """Upload a file, and return its final status."""
        version, deadline, status = self.put(key, content), time.monotonic() + timeout, None
        absent = boto3.client("s3").exceptions.NoSuchKey
        while time.monotonic() < deadline:
            with suppress(absent):
                status = json.loads(self.get(f"reports/{key}.json"))
                if status["version"] == version and status["status"] != "running":
                    return status
            time.sleep(0.25)
        raise TimeoutError(f"{key} has no final status after {timeout} s. The last was {status}")


def deploy_on_emulator(
    name: str,
    app: str = "inturn.apps:app",
    *,
    cwd: Path = ROOT,
    env: dict[str, str] | None = None,
    **options: object,
) -> Deployed:
    """`options` are the flags of `inturn deploy`, such as `batch_size=1`."""
    # The emulator runs functions on this machine, so their zip is built for it.
    options = {"arch": HOST_ARCH, "max_concurrency": 4} | options
    flags = [
        f"--{flag.replace('_', '-')}{'' if value is True else f'={value}'}" for flag, value in options.items()
    ]
    flags += [f"--env={variable}={value}" for variable, value in (env or {}).items()]
    inturn("deploy", "--stack", name, "--app", app, "--yes", *flags, cwd=cwd)
    return Deployed.named(name)
