"""`addons` and `metrics_server`, as every module takes them."""

import graphlib
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, cast

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo
from pydantic_core import InitErrorDetails, PydanticCustomError

from constructs_lib.model.addons.local_chart import LocalChart, read_local_chart
from constructs_lib.model.addons.objects import Manifest, describe, is_definition, is_namespace
from constructs_lib.model.addons.user_files import (
    ManifestFile,
    ManifestFileName,
    ValuesFile,
    ValuesFileName,
)
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import InPlace
from constructs_lib.model.errors import Problem, suggest
from constructs_lib.model.fields import (
    DnsLabel,
    KnownText,
    NonEmptyText,
    OneOrMany,
    Text,
    matching,
)
from constructs_lib.model.free_form import FreeForm, deep_merge
from constructs_lib.model.lists import AsSet, Distinct
from constructs_lib.model.secrets import SECRET_ERROR
from constructs_lib.model.tokens import has_token

# Those of every module, so that switching a feature on never forces an add-on to be renamed.
BUILT_IN_RELEASES = (
    "aws-cloud-controller-manager",
    "aws-ebs-csi-driver",
    "aws-vpc-cni",
    "calico",
    "cilium",
    "cinder-csi",
    "cloud-controller-manager",
    "cluster-autoscaler",
    "ebs-csi-controller",
    "etcd-snapshots",
    "kubelet-csr-approver",
    "metrics-server",
    "oidc-login",
    "system-upgrade-controller",
    "upgrade-plans",
)

_OCI = "oci://"
_LOCATION = r"[^\s/@]+(/[^\s@]*)?"


def _check_name(name: str) -> str:
    if name in BUILT_IN_RELEASES:
        raise ValueError("is the name of a release that kubesynth installs; choose another")
    return name


def _read_chart(chart: str, info: ValidationInfo) -> str:
    if chart.startswith(("./", "../", "/")):
        return read_local_chart(chart, info)
    if not re.fullmatch(rf"[\w.-]+|{_OCI}[^\s/@]+(/[\w.-]+)+", chart, re.ASCII):
        raise ValueError("must be a name, an oci:// URL with no tag, or a folder like ./web")
    return chart


_Name = Annotated[
    Text,
    matching(
        r"[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?",
        "at most 40 lower-case letters, digits or inner hyphens, like cert-manager",
    ),
    AfterValidator(_check_name),
]
_Repository = Annotated[
    Text,
    matching(f"(https?|oci)://{_LOCATION}", "an https:// or oci:// URL with no credentials in it"),
]
_ExactVersion = Annotated[
    Text, matching(r"v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?", "one exact version, like 1.2.3")
]


class Addon(Config):
    chart: Annotated[KnownText, AfterValidator(_read_chart)] | None = Field(
        None, description="A chart's name, its `oci://` URL, or a folder that starts with `./`."
    )
    repository: _Repository | None = Field(
        None, description="The Helm repository or OCI registry that has a chart of that name."
    )
    version: _ExactVersion | None = Field(
        None, description="The chart's exact version. A folder needs none."
    )
    username: NonEmptyText | None = Field(None, description="For a private repository.")
    password: NonEmptyText | None = Field(None, description="The same, as `__TF_VAR_name__`.")
    namespace: DnsLabel = Field(
        "default", description="For objects that name none. It is made if it is missing."
    )
    values_files: Annotated[list[ValuesFileName], OneOrMany] = Field(
        [], description="YAML files of the chart's values. Later ones win."
    )
    values: FreeForm = Field({}, description="Merged over `values_files`.")
    manifests: Annotated[list[ManifestFileName], Distinct, OneOrMany] = Field(
        [], description="YAML or JSON files of Kubernetes objects, installed after the chart."
    )
    after: Annotated[list[KnownText], AsSet, OneOrMany] = Field(
        [], description="The add-ons to install before this one."
    )
    wait: bool = Field(True, description="Wait up to ten minutes for it to be ready.")

    @property
    def merged_values(self) -> dict[str, Any]:
        files = cast(list[ValuesFile], self.values_files)
        return deep_merge(*(file.values for file in files), self.values)

    @property
    def objects(self) -> list[Manifest]:
        """Those of its manifests, and the definitions of a chart in a folder."""
        of_chart = self.chart.definitions if isinstance(self.chart, LocalChart) else []
        files = cast(list[ManifestFile], self.manifests)
        return [*of_chart, *(each for file in files for each in file.objects)]

    @rule
    def _installs_something(self) -> Iterator[Problem]:
        if not self.chart and not self.manifests:
            yield Problem("", "must have a chart, manifests or both")

    @rule
    def _chart_has_one_source(self) -> Iterator[Problem]:
        remote = ["repository", "version", "username", "password"]
        if not self.chart:
            unused, reason = [*remote, "values_files", "values"], "there is no chart"
        elif isinstance(self.chart, LocalChart):
            unused, reason = remote, "the chart is a folder"
        elif self.chart.startswith(_OCI):
            unused, reason = ["repository"], "the chart is a URL"
        else:
            unused, reason = [], ""
            if not self.repository:
                yield Problem("repository", "is required, unless chart is a folder like ./web")
        for name in unused:
            if getattr(self, name):
                yield Problem(name, f"has no effect, as {reason}; remove it")

    @rule
    def _remote_chart_is_pinned(self) -> Iterator[Problem]:
        if self.chart and not isinstance(self.chart, LocalChart) and not self.version:
            yield Problem("version", "is required, so that every deploy installs the same chart")

    @rule
    def _login_is_whole(self) -> Iterator[Problem]:
        if bool(self.username) != bool(self.password):
            yield Problem("password" if self.username else "username", "is required for a login")
        if self.password and not has_token(self.password):
            yield Problem("password", "must be __TF_VAR_name__; set TF_VAR_name at deploy")


def in_order(addons: Mapping[str, Addon]) -> list[str]:
    """Each add-on's name, after those that it waits for."""
    waits_for = {name: addon.after for name, addon in addons.items()}
    return list(graphlib.TopologicalSorter(waits_for).static_order())


def _order_faults(addons: Mapping[str, Addon]) -> Iterator[tuple[str, str, str]]:
    for name, addon in addons.items():
        others = addons.keys() - {name}
        for unknown in (each for each in addon.after if each not in addons):
            if unknown in BUILT_IN_RELEASES or not others:
                advice = "remove it, as the built-in ones need no mention"
            else:
                advice = suggest(unknown, others)
            yield name, "after", f"has {unknown}, which is not in addons; {advice}"
    try:
        in_order(addons)
    except graphlib.CycleError as error:
        loop = error.args[1][::-1]
        yield loop[0], "after", f"makes a loop: {' after '.join(loop)}; remove one of these"


def _shared_objects(addons: Mapping[str, Addon]) -> Iterator[tuple[str, str, str]]:
    """An object belongs to one release. Namespaces and definitions have releases of their own."""
    first: dict[tuple[str, ...], tuple[str, Manifest]] = {}
    for name, addon in addons.items():
        for manifest in addon.objects:
            metadata, group = manifest["metadata"], manifest["apiVersion"].rpartition("/")[0]
            stands_alone = is_namespace(manifest) or is_definition(manifest)
            namespace = "" if stands_alone else str(metadata.get("namespace") or addon.namespace)
            identity = (group, manifest["kind"], namespace, metadata["name"])
            if identity not in first:
                first[identity] = name, manifest
            elif not stands_alone or first[identity][1] != manifest:
                where = "twice" if first[identity][0] == name else f"as {first[identity][0]} does"
                yield name, "manifests", f"has {describe(manifest)} {where}; keep one"


def _check_together(addons: dict[str, Addon]) -> dict[str, Addon]:
    errors = [
        InitErrorDetails(
            # A message of this type is shown as it is.
            type=PydanticCustomError(SECRET_ERROR, "{message}", {"message": message}),
            loc=(name, field),
            input=None,
        )
        for name, field, message in (*_order_faults(addons), *_shared_objects(addons))
    ]
    if errors:
        raise ValidationError.from_exception_data("addons", errors, hide_input=True)
    return addons


# Write `addons: AddonsInput = None`. An empty map is not None: it keeps the add-on stack.
AddonsInput = Annotated[
    InPlace[Annotated[dict[_Name, Addon], AfterValidator(_check_together)] | None],
    Field(description="Your own Helm charts and manifests, by name. See [add-ons](addons.md)."),
]
# Write `metrics_server: InPlace[MetricsServerInput] = False`, with the module's edit class.
MetricsServerInput = Annotated[
    bool, Field(description="Install metrics-server. See [add-ons](addons.md#metrics-server).")
]
