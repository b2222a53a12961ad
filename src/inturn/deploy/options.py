"""The options of one deployment, and its errors."""

import platform
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from inturn.core.errors import InturnError, InvalidValue
from inturn.engines.aws.environment import (
    HTTP_APP_VARIABLE,
    READ_TOKEN_SECRET,
    SECRETS_VARIABLE,
    TOKEN_SECRET,
    TOKEN_SECRETS,
)
from inturn.engines.aws.settings import (
    ACTOR_TIMEOUT_SECONDS,
    FILES_URL_VARIABLE,
    LINK_VARIABLE,
    QUEUES_VARIABLE,
    VARIABLES,
)
from inturn.engines.aws.world import is_emulator

BUILT_IN_APP = "inturn.apps:app"
HOST_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
HOST_ARCH = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
ARCHITECTURES = ("arm64", "x86_64")
RANGES = {"max_concurrency": (2, 1000), "batch_size": (1, 10), "timeout": (10, 900), "memory": (128, 10240)}
RANGES["intake_memory"] = RANGES["memory"]
LOG_DAYS: tuple[int, ...] = (1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731)
LOG_DAYS += (1096, 1827, 2192, 2557, 2922, 3288, 3653)


_SET_BY_STACK = (
    *VARIABLES.values(),
    *(FILES_URL_VARIABLE, LINK_VARIABLE, QUEUES_VARIABLE, SECRETS_VARIABLE, HTTP_APP_VARIABLE),
)
_SET_BY_LAMBDA = re.compile(
    r"AWS_((DEFAULT_)?REGION|ACCESS_KEY(_ID)?|SECRET_ACCESS_KEY|SESSION_TOKEN|EXECUTION_ENV)"
    r"|AWS_LAMBDA_(FUNCTION_(NAME|MEMORY_SIZE|VERSION)|INITIALIZATION_TYPE|LOG_(GROUP|STREAM)_NAME"
    r"|RUNTIME_API|MAX_CONCURRENCY|METADATA_(API|TOKEN))|LAMBDA_(TASK_ROOT|RUNTIME_DIR)"
)
_POLICY = (r"arn:[\w-]+:iam::\w+:policy/\S+", "the ARN of a managed IAM policy")
_ROLE = (r"arn:[\w-]+:iam::\d{12}:role/\S+", "the ARN of an IAM role")
_TOPIC = (r"arn:[\w-]+:sns:[\w-]+:\d+:[\w-]+", "the ARN of a standard SNS topic")
# IAM matches a key only by its own ARN, and a secret only by the ARN with its random ending.
_KEY = (r"arn:[\w-]+:kms:[\w-]+:\d{12}:key/[\w-]+", "the ARN of a KMS key (not of an alias)")
_SECRET = r"arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6}"
_TARGET = r"[^\W\d][\w.]*:[^\W\d]\w*"
_TAG = r"[\w .:/=+@-]"


class DeployError(InturnError):
    """A deployment cannot go on. The text says why, and what to do."""


class BadOption(InvalidValue):
    """An option is invalid. This is a mistake in the command, not a failure of AWS."""


class Vpc(NamedTuple):
    subnets: tuple[str, ...]
    security_groups: tuple[str, ...]


class WarmThroughput(NamedTuple):
    """The units a second that the table can take at once. The defaults are those of a new table."""

    read: int = 12_000
    write: int = 4_000


@dataclass(frozen=True, kw_only=True)
class DeployOptions:
    """Everything that shapes a stack. `inturn deploy --help` and docs/deploy.md describe the options."""

    app: str = BUILT_IN_APP
    python: str = HOST_PYTHON
    arch: str = "arm64"
    max_concurrency: int = 50
    batch_size: int = 10
    timeout: int = ACTOR_TIMEOUT_SECONDS
    memory: int = 512  # some new accounts allow no more
    intake_memory: int = 512
    env: dict[str, str] = field(default_factory=dict)
    policies: tuple[str, ...] = ()
    alarm_topic: str | None = None
    workers_only: bool = False
    requirements: Path | None = None
    include: tuple[Path, ...] = ()
    table: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    permissions_boundary: str | None = None
    kms_key: str | None = None
    vpc: Vpc | None = None
    http: bool | str = False
    secrets: dict[str, str] = field(default_factory=dict)
    role_arn: str | None = None
    protect: bool = False
    log_retention: int = 90
    warm_throughput: WarmThroughput | None = None
    customize: str | None = None

    def __post_init__(self) -> None:
        self._check_choices()
        self._check_names()
        self._check_variables()
        self._check_tags()
        for flag, path in [("requirements", self.requirements), *(("include", one) for one in self.include)]:
            if path is not None and not path.exists():
                raise BadOption(f"--{flag}: there is no {path}.")

    @property
    def relay_concurrency(self) -> int:
        return max(2, self.max_concurrency // 5)

    def check_region(self, region: str) -> None:
        """Refuse an ARN that AWS can use only in its own region, if that is another one."""
        for name, arn in (("kms-key", self.kms_key), ("--alarm-topic", self.alarm_topic)):
            if arn and (own := arn.split(":")[3]) != region:
                raise BadOption(
                    f"{name} is in {own}, but the stack would be in {region}. Check AWS_DEFAULT_REGION."
                )

    def emulator_warnings(self, endpoint: str) -> list[str]:
        """Warn if an emulator on this machine would get functions that are built for another processor."""
        if self.arch == HOST_ARCH or not is_emulator(endpoint):
            return []
        return [
            f"{endpoint} is an emulator on this machine, which may not run functions for {self.arch}. "
            f"If messages get no turn, deploy with --arch {HOST_ARCH}."
        ]

    def _check_choices(self) -> None:
        for name, value, known in (
            ("--python", self.python, PYTHONS),
            ("--arch", self.arch, ARCHITECTURES),
            ("log-retention", self.log_retention, LOG_DAYS),
        ):
            if value not in known:
                raise BadOption(f"{name} must be one of {', '.join(map(str, known))}, not {value!r}.")
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                flag = "" if name == "intake_memory" else "--"
                raise BadOption(f"{flag}{name.replace('_', '-')} must be from {low} to {high}.")
        warm, least = self.warm_throughput, WarmThroughput()
        if warm and (warm.read < least.read or warm.write < least.write):
            raise BadOption(
                f"warm-throughput cannot be below that of a new table: read = {least.read}, write = {least.write}."
            )
        if self.vpc and not (1 <= len(self.vpc.subnets) <= 16 and 1 <= len(self.vpc.security_groups) <= 5):
            raise BadOption("vpc takes 1 to 16 subnets and 1 to 5 security-groups.")

    def _check_names(self) -> None:
        subnets, groups = self.vpc or ((), ())
        for name, values, (pattern, meaning) in (
            ("--policy", self.policies, _POLICY),
            ("--alarm-topic", [self.alarm_topic], _TOPIC),
            ("permissions-boundary", [self.permissions_boundary], _POLICY),
            ("role-arn", [self.role_arn], _ROLE),
            ("kms-key", [self.kms_key], _KEY),
            ("vpc.subnets", subnets, (r"subnet-[0-9a-f]+", "ids such as subnet-0a1b2c3d")),
            ("vpc.security-groups", groups, (r"sg-[0-9a-f]+", "ids such as sg-0a1b2c3d")),
            ("http", [self.http], (_TARGET, "true, false or an ASGI app as MODULE:APP")),
            ("customize", [self.customize], (_TARGET, "a function as MODULE:FUNCTION")),
        ):
            for value in values:
                if isinstance(value, str) and not re.fullmatch(pattern, value):
                    raise BadOption(f"{name} takes {meaning}, not {value!r}.")
        for name, arn in self.secrets.items():
            if not re.fullmatch(_SECRET, arn):
                # The value is not repeated, since it may be the secret itself.
                raise BadOption(
                    f"secrets.{name} takes the full ARN of a Secrets Manager secret, which ends in a hyphen "
                    "and six characters. The secret's value does not belong here."
                )

    def _check_variables(self) -> None:
        for option, names in (("--env", self.env), ("secrets", self.secrets)):
            for name in names:
                if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]+", name):
                    raise BadOption(
                        f"{option} {name!r}: a name is a letter, then letters, digits or underscores."
                    )
                if name in _SET_BY_STACK or _SET_BY_LAMBDA.fullmatch(name):
                    raise BadOption(
                        f"{option} {name}: the stack sets this variable itself. Choose another name."
                    )
        for name in self.env.keys() & self.secrets.keys():
            raise BadOption(f"{name} is in both env and secrets. Keep one.")
        for name in TOKEN_SECRETS:
            if self.http and name in self.env:
                raise BadOption(f"--env {name} would show in the template. Give its ARN under secrets.")
        if self.http and READ_TOKEN_SECRET in self.secrets and TOKEN_SECRET not in self.secrets:
            raise BadOption(
                f"The secret {READ_TOKEN_SECRET} needs {TOKEN_SECRET} too. Without it, IAM checks callers."
            )

    def _check_tags(self) -> None:
        if len(self.tags) > 47:  # CloudFormation adds three of its own, and AWS allows 50
            raise BadOption(f"tags has {len(self.tags)} entries, and a stack takes at most 47.")
        for name, value in self.tags.items():
            is_valid = re.fullmatch(_TAG + "{1,128}", name) and re.fullmatch(_TAG + "{1,256}", value)
            if not is_valid or name.lower().startswith("aws:"):
                raise BadOption(
                    f"tags {name!r}: a name has 1 to 128 and a value 1 to 256 letters, digits, spaces or "
                    "_.:/=+@-, and a name cannot start with aws:."
                )
