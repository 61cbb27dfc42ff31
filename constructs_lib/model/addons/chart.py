"""A Helm release, apart from the way in which it is installed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from constructs_lib.model.free_form import deep_merge


@dataclass(frozen=True)
class Chart:
    release: str
    repository: str
    name: str
    version: str
    values: Mapping[str, Any]
    namespace: str = "kube-system"

    def with_values(self, *overrides: Mapping[str, Any]) -> Self:
        return replace(self, values=deep_merge(self.values, *overrides))
