"""The Helm releases of an add-on stack: of charts, and of plain objects.

Plain objects are the values of a chart that only prints them. The Kubernetes provider could not
plan a custom resource before its definition exists.
"""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from cdktf import ITerraformDependable, TerraformResource

from constructs_lib.core.publish import FILES_FOLDER
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.secret_values import sensitive_values, set_secrets_apart
from constructs_lib.model.addons.chart import Chart
from constructs_lib.model.addons.objects import NAMESPACE
from constructs_lib.model.package_files import package_file
from kubesynth_providers import helm

_LONGEST_NAME = 53  # Helm's limit
_TIMEOUT_SECONDS = 600


class Releases:
    def __init__(self, scope: ModuleScope, api_ready: ITerraformDependable) -> None:
        self.scope = scope
        self._api_ready = api_ready

    def add(
        self,
        release: str,
        namespace: str,
        after: Sequence[ITerraformDependable],
        *,
        address: str | None = None,
        **arguments: Any,
    ) -> TerraformResource:
        return self.scope.add(
            helm.release.Release,
            address or release,
            name=_short_enough(release),
            namespace=namespace,
            create_namespace=namespace != NAMESPACE,
            timeout=_TIMEOUT_SECONDS,
            depends_on=list(dict.fromkeys([self._api_ready, *after])),
            **arguments,
        )

    def add_chart(
        self, chart: Chart, after: Sequence[ITerraformDependable], *, wait: bool = True
    ) -> TerraformResource:
        return self.add(
            chart.release,
            chart.namespace,
            after,
            repository=chart.repository,
            chart=chart.name,
            version=chart.version,
            wait=wait,
            values=[self.scope.data_file(f"{chart.release}.values.yaml", chart.values)],
            set_sensitive=sensitive_values(self.scope, chart.release, chart.values),
        )

    def print_objects(
        self,
        release: str,
        namespace: str,
        objects: Sequence[Mapping[str, Any]],
        file: str,
        after: Sequence[ITerraformDependable] = (),
        **arguments: Any,
    ) -> TerraformResource:
        """`file` is the side file in which reviewers read the objects."""
        manifests, secrets = set_secrets_apart(list(objects))
        return self.add(
            release,
            namespace,
            after,
            chart=self._shared_printing_chart,
            values=[self.scope.data_file(file, {"manifests": manifests})],
            set_sensitive=sensitive_values(self.scope, release, {"secrets": secrets}),
            **arguments,
        )

    def printing_chart(self, name: str, definitions: Sequence[Mapping[str, Any]] = ()) -> str:
        """Writes the chart, and gives its folder."""
        about = {"apiVersion": "v2", "name": name, "version": "1.0.0"}
        self.scope.data_file(f"{name}/Chart.yaml", about)
        template = package_file("core", "print-manifests.yaml")
        self.scope.file(f"{name}/templates/manifests.yaml", template)
        if definitions:
            self.scope.data_file(f"{name}/crds/definitions.yaml", *definitions)
        return self.folder(name)

    def folder(self, path: str) -> str:
        """A folder of side files, as a release names its chart."""
        return f"./{FILES_FOLDER}/{self.scope.id}/{path}"

    @functools.cached_property
    def _shared_printing_chart(self) -> str:
        return self.printing_chart("print-manifests")


def _short_enough(name: str) -> str:
    if len(name) <= _LONGEST_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{name[: _LONGEST_NAME - len(digest) - 1].rstrip('.-')}-{digest}"
