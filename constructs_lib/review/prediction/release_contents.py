"""What holds data among the objects of a Helm release, where the output shows them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from constructs_lib.review.access.documents import yaml_documents
from constructs_lib.review.reading.stack import Resource, Stack
from constructs_lib.review.reading.values import Value, blocks, dig, items

IF_DELETED = {
    "Namespace": "A namespace is deleted with all that is in it, volumes too.",
    "CustomResourceDefinition": "A definition is deleted with every resource of its kind.",
    "PersistentVolumeClaim": "A claim is deleted with its volume, unless that is retained.",
    "PersistentVolume": "A volume is deleted.",
    "StatefulSet": "A StatefulSet is deleted with its volumes.",
}
# A template's names are known only to Helm.
_KIND_IN_TEMPLATE = re.compile(
    rb"""^kind: *["']?(Namespace|CustomResourceDefinition|PersistentVolume(?:Claim)?)\b""", re.M
)
_PRINTS_MANIFESTS = b"range .Values.manifests"
_RETENTION = ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
_POLICY = ("metadata", "annotations", "helm.sh/resource-policy")


class Holder(NamedTuple):
    kind: str
    name: str


def data_in(stack: Stack, release: Resource) -> list[Holder] | None:
    """None for a chart that is not in the output."""
    chart = stack.known(release.values.get("chart"))
    if release.type != "helm_release" or not isinstance(chart, str):
        return None
    folder = f"{posixpath.normpath(chart)}/"
    files = [content for path, content in stack.files.items() if path.startswith(folder)]
    if not files:
        return None
    kinds = (kind.decode() for content in files for kind in _KIND_IN_TEMPLATE.findall(content))
    found = [Holder(kind, "in its chart") for kind in kinds]
    if any(_PRINTS_MANIFESTS in content for content in files):
        for values in items(release.values.get("values")):
            found += _in_manifests(dig(yaml_documents(stack, values), ["manifests"]))
    return sorted(set(found))


def _in_manifests(manifests: Value) -> Iterator[Holder]:
    for manifest in blocks(manifests):
        kind = str(manifest.get("kind"))
        keeps_its_volumes = kind == "StatefulSet" and dig(manifest, _RETENTION) != "Delete"
        if kind in IF_DELETED and not keeps_its_volumes and dig(manifest, _POLICY) != "keep":
            names = (dig(manifest, ("metadata", key)) for key in ("namespace", "name"))
            yield Holder(kind, "/".join(name for name in names if isinstance(name, str)))
