"""Field types that several groups of inputs share."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from constructs_lib.model.fields import Deferred, LabelKey, LabelValue, Text, matching

_OWN_DOMAINS = re.compile(r"(.+\.)?(kubernetes|k8s)\.io")
_KUBELET_DOMAINS = re.compile(r"(.+\.)?(kubelet|node)\.kubernetes\.io")
_KUBELET_LABELS = re.compile(
    r"(beta\.)?kubernetes\.io/(arch|os)|kubernetes\.io/hostname|beta\.kubernetes\.io/instance-type"
    r"|(topology|failure-domain\.beta)\.kubernetes\.io/(region|zone)"
)
_LABEL_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"

RESERVED_LABEL = "is reserved, and a kubelet that is given it will not start; use your own domain"


def _unless_blank(value: Any) -> Any:
    is_blank_object = isinstance(value, Mapping) and all(item == "" for item in value.values())
    return None if value == "" or is_blank_object else value


def is_reserved_label(key: str) -> bool:
    domain = key.rpartition("/")[0]
    allowed = _KUBELET_DOMAINS.fullmatch(domain) or _KUBELET_LABELS.fullmatch(key)
    return bool(_OWN_DOMAINS.fullmatch(domain)) and not allowed


def _check_node_label(key: str) -> str:
    if is_reserved_label(key):
        raise ValueError(RESERVED_LABEL)
    return key


def _check_path(path: str) -> str:
    if {".", ".."} & {*path.split("/")}:
        raise ValueError("must have no '.' or '..' in it")
    return path


def _check_one_line(text: str) -> str:
    if re.search(r"[\n\r\0]", text):
        raise ValueError("must be one line")
    return text


# The original writes "" for a value that is not set.
BlankIsUnset = BeforeValidator(_unless_blank)

Line = Annotated[Text, AfterValidator(_check_one_line)]
FlagName = Annotated[
    Text, matching(r"[a-z][a-z0-9-]*", "a flag's name with no dashes in front, like audit-log-path")
]
Flags = dict[FlagName, Line]
NodePath = Annotated[
    Text,
    matching(r"(/[\w.@+-]+)+", "an absolute path of letters, digits and '_.@+-', like /etc/motd"),
    AfterValidator(_check_path),
]
NodeLabels = dict[Annotated[LabelKey, AfterValidator(_check_node_label)], LabelValue]
Taint = Annotated[
    Text,
    matching(
        rf"([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?{_LABEL_WORD}(=({_LABEL_WORD})?)?"
        ":(NoSchedule|PreferNoSchedule|NoExecute)",
        "a taint, like dedicated=gpu:NoSchedule",
    ),
]
# What Ignition can fetch.
SourceUrl = Annotated[
    Text,
    matching(
        r"(https?|tftp|s3|gs)://[^\s/@]+(/\S*)?",
        "an http, https, tftp, s3 or gs URL with no credentials in it",
    ),
    Deferred,
]
