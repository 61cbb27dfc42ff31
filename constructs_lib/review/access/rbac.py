"""Kubernetes roles and bindings, from typed resources and from manifests, as permissions."""

import re
from collections.abc import Iterator

from constructs_lib.review.access.documents import yaml_documents
from constructs_lib.review.access.grants import Permission, label, labels
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.reading.values import Text, Value, blocks, dig, nodes

_API_GROUP = "rbac.authorization.k8s.io"
_TYPED = re.compile(r"kubernetes_((?:cluster_)?role(?:_binding)?)(?:_v1)?")
_KINDS = ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
_DEFAULT = "default"
_Object = dict[str, Value]


def rbac_permissions(stack: Stack) -> Iterator[Permission]:
    for resource in stack.resources.values():
        if typed := _TYPED.fullmatch(resource.type):
            yield from _object(stack, typed[1].title().replace("_", ""), resource.values)
    # Helm puts an object that names no namespace into its release's.
    by_namespace: dict[str, list[Value]] = {_DEFAULT: [stack.outputs]}
    for each in stack.resources.values():
        own = each.values.get("namespace") if each.type == "helm_release" else None
        by_namespace.setdefault(label(stack, own or _DEFAULT), []).append(each.values)
    for namespace, values in by_namespace.items():
        for manifest in _manifests(stack, values):
            yield from _object(stack, manifest["kind"], manifest, namespace)


def _manifests(stack: Stack, value: Value) -> Iterator[_Object]:
    """At any depth: a manifest may be a string in a patch that is itself a side file."""
    parts: set[int] = set()
    texts = []
    for node in nodes(value):
        if isinstance(node, dict):
            if node.get("kind") in _KINDS and "metadata" in node:
                yield node
        elif isinstance(node, str | Text) and id(node) not in parts:
            pieces = node.parts if isinstance(node, Text) else [node]
            parts.update(map(id, pieces))
            if any(
                isinstance(piece, str) and f"{_API_GROUP}/" in piece and "kind" in piece
                for piece in pieces
            ):
                texts.append(node)
    for text in dict.fromkeys(texts):
        yield from _manifests(stack, blocks(yaml_documents(stack, text)))


def _object(
    stack: Stack, kind: str, body: _Object, otherwise_in: str = _DEFAULT
) -> Iterator[Permission]:
    namespace = "".join(labels(stack, dig(body, ("metadata", "namespace")))) or otherwise_in
    place = "*" if kind.startswith("Cluster") else namespace
    name = label(stack, dig(body, ("metadata", "name")))
    who = f"{kind} {name}" if place == "*" else f"{kind} {place}/{name}"
    for rule in blocks(body.get("rules") or body.get("rule")):
        for on, target in _objects(stack, rule):
            for verb in labels(stack, rule.get("verbs")):
                yield Permission("RBAC", who, verb, on, target)
    if aggregation := body.get("aggregationRule") or body.get("aggregation_rule"):
        selected = label(stack, aggregation)
        yield Permission("RBAC", who, "takes in roles", (selected,), selected)
    reference = body.get("roleRef") or body.get("role_ref")
    role = " ".join(label(stack, dig(reference, [key])) for key in ("kind", "name"))
    for subject in blocks(body.get("subjects") or body.get("subject")):
        is_account = subject.get("kind") == "ServiceAccount"
        keys = ("namespace", "name") if is_account else ("name",)
        named = "/".join(each for key in keys for each in labels(stack, subject.get(key)))
        where = "all namespaces" if place == "*" else f"namespace {place}"
        yield Permission(
            "RBAC", f"{label(stack, subject.get('kind'))} {named}", role, (place,), where
        )


def _objects(stack: Stack, rule: _Object) -> Iterator[tuple[tuple[str, ...], str]]:
    def listed(manifest_key: str, provider_key: str) -> list[str]:
        return labels(stack, rule.get(manifest_key) or rule.get(provider_key))

    for url in listed("nonResourceURLs", "non_resource_urls"):
        yield (url,), url
    for group in listed("apiGroups", "api_groups") or [""]:
        for resource in listed("resources", "resources"):
            for name in listed("resourceNames", "resource_names") or ["*"]:
                kind = f"{resource}.{group}" if group else resource
                yield (group, resource, name), kind if name == "*" else f"{kind} named {name}"
