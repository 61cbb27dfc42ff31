"""Installs the user's `addons`.

Each namespace and each definition is a release of its own, under its own name. So it can move
between add-ons, or its add-on can be renamed, without deleting all that it holds.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cdktf import ITerraformDependable, TerraformResource, TerraformResourceLifecycle

from constructs_lib.core.helm_releases import Releases
from constructs_lib.core.secret_values import sensitive_values
from constructs_lib.core.stack import is_module
from constructs_lib.model.addons.inputs import Addon, in_order
from constructs_lib.model.addons.local_chart import LocalChart
from constructs_lib.model.addons.objects import NAMESPACE, is_definition, is_namespace

# Helm keeps each revision in a Secret, and by default keeps them all.
_REVISIONS = 10


def install_user_addons(
    releases: Releases, addons: Mapping[str, Addon], groundwork: Sequence[ITerraformDependable]
) -> dict[str, list[TerraformResource]]:
    """Gives the releases of each add-on."""
    objects = [each for addon in addons.values() for each in addon.objects]
    namespaces = {
        name: _add_alone(releases, "namespace", name, manifest, groundwork)
        for name, manifest in _by_name(filter(is_namespace, objects)).items()
    }
    definitions = {
        name: _add_definition(releases, name, manifest)
        for name, manifest in _by_name(filter(is_definition, objects)).items()
    }
    installed: dict[str, list[TerraformResource]] = {}
    for name in in_order(addons):
        addon = addons[name]
        own = [namespaces[each] for each in _by_name(filter(is_namespace, addon.objects))]
        own += [definitions[each] for each in _by_name(filter(is_definition, addon.objects))]
        # Every namespace, or Helm could make one first that a manifest should have made.
        first = [*groundwork, *namespaces.values()]
        first += [release for earlier in addon.after for release in installed[earlier]]
        if addon.chart:
            own.append(_add_chart(releases, name, addon, [*first, *own]))
        if rest := [it for it in addon.objects if not is_namespace(it) and not is_definition(it)]:
            own.append(
                releases.print_objects(
                    f"{name}.manifests",
                    addon.namespace,
                    rest,
                    f"addons/{name}/manifests.yaml",
                    [*first, *own],
                    address=f"addon_{name}_manifests",
                    wait=addon.wait,
                    max_history=_REVISIONS,
                )
            )
        if not addon.chart and not rest:
            # Whatever waits for this add-on must still wait for those before it.
            own += [release for earlier in addon.after for release in installed[earlier]]
        installed[name] = list(dict.fromkeys(own))
    return installed


def _by_name(objects: Iterable[Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    return {each["metadata"]["name"]: each for each in objects}


def _add_definition(
    releases: Releases, name: str, manifest: Mapping[str, Any]
) -> TerraformResource:
    if is_module(releases.scope.stack):
        # Terraform would spread the setting below to the machines of a cluster in the same root.
        return _add_alone(releases, "definition", name, manifest, ())
    # Helm cannot drop a resource whose definition is gone. This makes Terraform remove a
    # definition only after it has updated the releases that used it.
    lifecycle = TerraformResourceLifecycle(create_before_destroy=True)
    # A release that failed would then stand in its successor's way, so Helm takes it back.
    return _add_alone(releases, "definition", name, manifest, (), lifecycle=lifecycle, atomic=True)


def _add_alone(
    releases: Releases,
    kind: str,
    name: str,
    manifest: Mapping[str, Any],
    after: Sequence[ITerraformDependable],
    **arguments: Any,
) -> TerraformResource:
    file = f"{kind}s/{name}.yaml"
    return releases.print_objects(
        f"{kind}.{name}", NAMESPACE, [manifest], file, after, max_history=_REVISIONS, **arguments
    )


def _add_chart(
    releases: Releases, name: str, addon: Addon, after: Sequence[ITerraformDependable]
) -> TerraformResource:
    scope, chart, merged = releases.scope, addon.chart, addon.merged_values
    values = [scope.data_file(f"addons/{name}/values.yaml", merged)]
    if isinstance(chart, LocalChart):
        for path, text in chart.files.items():
            scope.file(f"addons/{name}/chart/{path}", text)
        # The provider does not see an edit to a chart's files, but it sees one to this comment.
        digest = hashlib.sha256(json.dumps(chart.files, sort_keys=True).encode()).hexdigest()
        values.append(f"# The chart's files: {digest[:16]}\n")
        chart = releases.folder(f"addons/{name}/chart")
    return releases.add(
        name,
        addon.namespace,
        after,
        address=f"addon_{name}",
        chart=chart,
        repository=addon.repository,
        version=addon.version,
        repository_username=addon.username,
        repository_password=addon.password,
        values=values,
        set_sensitive=sensitive_values(scope, name, merged),
        wait=addon.wait,
        max_history=_REVISIONS,
    )
