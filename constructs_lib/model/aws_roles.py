"""An AWS role to act as, in the shape that the provider and the S3 backend both take."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from constructs_lib.model.base import Config
from constructs_lib.model.fields import Deferred, Text, matching

_ROLE_ARN = re.compile(r"arn:aws[-a-z]*:iam::(?P<account>\d{12}):role/[\w+=,.@/-]+")
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}


def seconds_of(duration: str) -> int:
    parts = re.findall(r"(\d+)([hms])", duration)
    return sum(int(count) * _SECONDS_IN[unit] for count, unit in parts)


def _check_duration(duration: str) -> str:
    if not seconds_of("15m") <= seconds_of(duration) <= seconds_of("12h"):
        raise ValueError("must be from 15m to 12h")
    return duration


_RoleArn = Annotated[
    Text,
    matching(_ROLE_ARN.pattern, "a role's ARN, like arn:aws:iam::123456789012:role/deploy"),
    Deferred,
]
_SessionName = Annotated[
    Text, matching(r"[\w+=,.@-]{2,64}", "2 to 64 letters, digits or any of _+=,.@-"), Deferred
]
_ExternalId = Annotated[
    Text, matching(r"[\w+=,.@:/-]{2,1224}", "2 or more letters, digits or _+=,.@:/-"), Deferred
]
_Duration = Annotated[
    Text, matching(r"(\d{1,5}[hms]){1,3}", "a time like 1h30m"), AfterValidator(_check_duration)
]


class AssumedRole(Config):
    role_arn: _RoleArn = Field(description="The role's ARN.")
    session_name: _SessionName | None = Field(None, description="Shown in CloudTrail.")
    external_id: _ExternalId | None = Field(None, description="If the role's trust asks for one.")
    duration: _Duration | None = Field(None, description="How long each session lasts.")

    @property
    def account(self) -> str | None:
        """None if only Terraform will know it."""
        found = _ROLE_ARN.fullmatch(self.role_arn)
        return found["account"] if found else None
