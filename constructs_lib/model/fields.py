"""Field types for configs. They convert as Terraform does: "3" is a number and 3 is a string.

`Text` takes tokens. A type with a format refuses them, unless it is marked `Deferred`.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from constructs_lib.model.documents.tree import SpeltNumber
from constructs_lib.model.tokens import COLLECTION_TOKEN, NOT_SECRET, has_token, is_number_token

_NEEDED_AT_SYNTH = "must be known at synth, so it cannot come from another resource or a variable"

_Check = TypeVar("_Check", bound=Callable[..., Any])


def _inspected_once(check: _Check) -> _Check:
    """pydantic would work out its signature again for each of hundreds of fields."""
    vars(check)["__signature__"] = inspect.signature(check)
    return check


@_inspected_once
def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, SpeltNumber):
        return value.spelling
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, str) and COLLECTION_TOKEN.search(value):
        raise ValueError("must have a length known at synth; give one token for each item")
    return value


@_inspected_once
def _as_whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return _known(value)


@_inspected_once
def _known(value: Any) -> Any:
    if has_token(value):
        raise ValueError(_NEEDED_AT_SYNTH)
    return value


@_inspected_once
def _unless_string_token(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, str) and has_token(value):
        return _as_text(value)
    return handler(value)


def _unless_number_token(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    return value if is_number_token(value) else handler(value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class ListFromOne(BeforeValidator):
    """For a function that makes a list of a single value. The JSON Schema allows both."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        as_list = handler(schema)
        return {"anyOf": [as_list, as_list["items"]]}


@dataclass(frozen=True)
class Format(AfterValidator):
    """Shows what `matching` was given, so that Terraform can check a variable in the same way."""

    pattern: str = ""
    wanted: str = ""


def matching(pattern: str, wanted: str) -> Format:
    """Require a format. `wanted` completes the sentence "must be ..."."""

    @_inspected_once
    def check(value: str) -> str:
        if not re.fullmatch(pattern, _known(value).replace(NOT_SECRET, ""), re.ASCII):
            raise ValueError(f"must be {wanted}")
        return value

    return Format(check, pattern, wanted)


# Markers go last: `Annotated[Cidr, Deferred]`.
Deferred = WrapValidator(_unless_string_token)
DeferredNumber = WrapValidator(_unless_number_token)
# The originals write "" for a value that is not set.
EmptyIsUnset = BeforeValidator(lambda value: None if value == "" else value)
OneOrMany = ListFromOne(_as_list)

Text = Annotated[str, BeforeValidator(_as_text)]
KnownText = Annotated[Text, AfterValidator(_known)]
NonEmptyText = Annotated[Text, Field(min_length=1)]
Int = Annotated[int, BeforeValidator(_as_whole_number)]
Port = Annotated[Int, Field(ge=1, le=65535)]

MAX_NODES = 5000  # the most that Kubernetes supports in one cluster
NodeCount = Annotated[Int, Field(ge=0, le=MAX_NODES)]

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
LABEL_NAME = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
DNS_NAME = rf"(?=[^/]{{1,253}}(/|$)){_DNS_LABEL}(\.{_DNS_LABEL})*"

DnsLabel = Annotated[
    Text,
    matching(_DNS_LABEL, "at most 63 lower-case letters, digits or inner hyphens, like web-1"),
]
DnsName = Annotated[Text, matching(DNS_NAME, "a lower-case DNS name, like k8s.example.com")]
LabelKey = Annotated[
    Text, matching(f"({DNS_NAME}/)?{LABEL_NAME}", "a Kubernetes label key, like example.com/team")
]
LabelValue = Annotated[
    Text,
    matching(f"({LABEL_NAME})?", "at most 63 letters, digits or inner '-', '_' and '.'"),
    Deferred,
]
Labels = dict[LabelKey, LabelValue]
Image = Annotated[
    Text,
    matching(r"[a-zA-Z0-9][\w./:@-]*", "a container image, like example.com/name:v1.2.3"),
    Deferred,
]
HttpUrl = Annotated[
    Text,
    matching(r"https?://[^\s/@]+(/\S*)?", "an http:// or https:// URL with no credentials in it"),
    Deferred,
]

# For `matching`, with the kind of block filled in.
PEM = r"(?s).*-----BEGIN ({0})-----.+-----END \1-----\s*"
Certificate = Annotated[Text, matching(PEM.format("CERTIFICATE"), "a PEM certificate"), Deferred]
