"""Keeps the deploy-time secrets of Helm values out of later plans.

The Helm provider repeats a release's values in `metadata`, which every plan that changes the
release prints. It hides only those that are also in `set_sensitive`.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, texts_in
from constructs_lib.model.addons.user_files import SECRET_MARK
from constructs_lib.model.tokens import DEPLOY_SECRET, NOT_SECRET, variable_of
from kubesynth_providers import helm

# The provider finds a value by splitting its name at dots, so it reaches into no list.
_PLAIN_KEY = re.compile(r"[\w/-]+")
# Helm reads the value as it reads --set-string, where these three have a meaning.
_ESCAPED = r'replace({}, "/([\\\\,\\x7b])/", "\\$1")'


def sensitive_values(
    scope: ModuleScope, release: str, values: Mapping[str, Any]
) -> "list[helm.release.ReleaseSetSensitive] | None":
    """The release's `set_sensitive`. Says which secrets that cannot hide."""
    hidden: list[helm.release.ReleaseSetSensitive] = []
    for path, value in _with_secrets(values, ()):
        name = ".".join(path)
        if isinstance(value, str) and all(map(_PLAIN_KEY.fullmatch, path)):
            local = f"{release}_secret_{len(hidden) + 1}"
            text = scope.local(local, value)
            escaped = scope.local(f"{local}_escaped", Expression(_ESCAPED.format(text)))
            hidden.append(helm.release.ReleaseSetSensitive(name=name, value=escaped, type="string"))
        else:
            print(
                f"{scope.stack.node.id}: a plan that changes the release {release} will show the "
                f"secret in {name}, as Helm's provider hides none in a list or under a key with a "
                "dot. Keep such plans private, or have the chart read a Kubernetes Secret."
            )
    return hidden or None


def set_secrets_apart(manifests: Any) -> tuple[Any, dict[str, str]]:
    """The manifests with a mark for each deploy-time secret, and those secrets by name.

    Manifests are full of lists, so their secrets go beside them and the chart puts them back.
    """
    secrets: dict[str, str] = {}

    def mark(found: re.Match[str]) -> str:
        name = variable_of(found[0])
        secrets[name] = found[0]
        return f"{NOT_SECRET}{SECRET_MARK}{name}]"

    def marked(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: marked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [marked(item) for item in value]
        return DEPLOY_SECRET.sub(mark, value) if isinstance(value, str) else value

    return marked(manifests), secrets


def _with_secrets(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _with_secrets(item, (*path, str(key)))
    elif any(map(DEPLOY_SECRET.search, texts_in(value))):
        yield path, value
