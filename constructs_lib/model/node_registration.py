"""The labels and taints that a kubelet registers its node with."""

import re
from typing import Annotated

from pydantic import AfterValidator

from constructs_lib.model.fields import DNS_NAME, LABEL_NAME, LabelKey, LabelValue, Text, matching

RESERVED_LABEL = "is reserved, and a kubelet that is given it will not start; use your own domain"
TAINT_FORM = "like gpu=true:NoSchedule, or with PreferNoSchedule or NoExecute"

_OF_KUBERNETES = re.compile(r"(.+\.)?(kubernetes|k8s)\.io/.*")
# The NodeRestriction admission plugin lets a kubelet set these two kinds under those domains.
_OPEN = re.compile(
    r"(.+\.)?(kubelet|node)\.kubernetes\.io/.*|topology\.kubernetes\.io/(region|zone)"
)
BUILT_IN_LABEL = re.compile(
    r"(beta\.)?kubernetes\.io/(arch|os)|kubernetes\.io/hostname|beta\.kubernetes\.io/instance-type"
    r"|failure-domain\.beta\.kubernetes\.io/(region|zone)"
)
_TAINT = (
    rf"(?P<key>({DNS_NAME}/)?{LABEL_NAME})(=(?P<value>{LABEL_NAME})?)?"
    ":(?P<effect>NoSchedule|PreferNoSchedule|NoExecute)"
)


def reserved_labels(flag: str) -> list[str]:
    """The keys that a kubelet may not set, in a flag's value like `a=1,b=2`."""
    keys = (label.partition("=")[0].strip() for label in flag.split(","))
    return [
        key
        for key in filter(_OF_KUBERNETES.fullmatch, keys)
        if not (_OPEN.fullmatch(key) or BUILT_IN_LABEL.fullmatch(key))
    ]


def parse_taint(taint: str) -> dict[str, str]:
    """The taint as a Kubernetes object, which is empty if the text is malformed."""
    parts = re.fullmatch(_TAINT, taint, re.ASCII)
    return {part: text for part, text in parts.groupdict().items() if text} if parts else {}


def _check_label(key: str) -> str:
    if reserved_labels(key):
        raise ValueError(RESERVED_LABEL)
    return key


def _check_distinct(taints: list[str]) -> list[str]:
    if len({(taint["key"], taint["effect"]) for taint in map(parse_taint, taints)}) < len(taints):
        raise ValueError("has one key twice with the same effect; keep one")
    return taints


NodeLabels = dict[Annotated[LabelKey, AfterValidator(_check_label)], LabelValue]
Taints = Annotated[
    list[Annotated[Text, matching(_TAINT, TAINT_FORM)]], AfterValidator(_check_distinct)
]
