"""An add-on's values files and manifests. They are read and checked with the config."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, TypeAdapter, ValidationError, ValidationInfo

from constructs_lib.model.addons.objects import Manifest, describe, is_definition, is_namespace
from constructs_lib.model.documents.yaml_reader import read_yaml, read_yaml_documents
from constructs_lib.model.fields import DNS_NAME, KnownText
from constructs_lib.model.free_form import FreeForm
from constructs_lib.model.referenced_files import read_referenced_file
from constructs_lib.model.secrets_policy.search import find_secrets
from constructs_lib.model.tokens import has_token
from constructs_lib.model.unwritable import unwritable

# In a release's values, this and a variable's name in brackets stand for a deploy-time secret.
SECRET_MARK = "[TF_VAR_"

_KUBERNETES_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
_LARGEST_EXACT_NUMBER = 2**53


class ValuesFile(str):
    """A file's name as the user gave it, together with what the file holds."""

    values: dict[str, Any]


class ManifestFile(str):
    """The same for a file of Kubernetes objects."""

    objects: list[Manifest]


def _read_values(name: str, info: ValidationInfo) -> ValuesFile:
    text = read_referenced_file(name, info)
    document = read_yaml(text)
    if not isinstance(document, dict):
        raise ValueError("must hold Helm values, like replicas: 2")
    file = ValuesFile(name)
    file.values = _checked(document, text)
    return file


def _read_manifests(name: str, info: ValidationInfo) -> ManifestFile:
    text = read_referenced_file(name, info)
    file = ManifestFile(name)
    file.objects = objects_in(text)
    if not file.objects:
        raise ValueError("holds no Kubernetes object; fill it in, or take it off the list")
    return file


def objects_in(text: str) -> list[Manifest]:
    objects = []
    for number, document in enumerate(_unlisted(read_yaml_documents(text)), start=1):
        if missing := _missing_part(document):
            raise ValueError(f"must hold Kubernetes objects, but number {number} lacks {missing}")
        checked = _checked(document, text, f"in {describe(document)}, ")
        if fault := _fault(checked):
            raise ValueError(f"has {describe(checked)}, {fault}")
        objects.append(checked)
    return objects


def _unlisted(documents: list[Any]) -> Iterator[Any]:
    """`kubectl get --output yaml` puts several objects in a List."""
    for document in documents:
        items = document.get("items") if isinstance(document, dict) else None
        is_list = isinstance(items, list) and str(document.get("kind")).endswith("List")
        yield from document["items"] if is_list else [document]


def _missing_part(document: Any) -> str | None:
    fields = document if isinstance(document, dict) else {}
    metadata = fields.get("metadata")
    parts = {
        "apiVersion": fields.get("apiVersion"),
        "kind": fields.get("kind"),
        "metadata.name": metadata.get("name") if isinstance(metadata, dict) else None,
    }
    for part, value in parts.items():
        if not value or not isinstance(value, str) or has_token(value):
            return f"{part} as plain text"
    return None


def _checked(document: dict[str, Any], text: str, place: str = "") -> dict[str, Any]:
    """With each value as Helm and kubectl would read it. Refuses what must not be written."""
    try:
        meant = _free_form().validate_python(document)
    except ValidationError as failure:
        error = failure.errors()[0]
        raise ValueError(f"{place}{_dotted(error['loc'])} {error['msg']}") from None
    for found in find_secrets(meant):
        start = text.find(found.value.partition("\n")[0])
        line = text.count("\n", 0, start) + 1 if start >= 0 else None
        raise ValueError(f"{place}{_dotted(found.path)} {replace(found, line=line).message}")
    for path, complaint in unwritable("", meant):
        raise ValueError(f"{place}{_dotted(path[1:])} {complaint}")
    return meant


def _fault(manifest: Manifest) -> str | None:
    name = manifest["metadata"]["name"]
    if is_namespace(manifest) and name in _KUBERNETES_NAMESPACES:
        return "which belongs to Kubernetes; remove it"
    is_dns_name = re.fullmatch(DNS_NAME, name, re.ASCII)
    if (is_namespace(manifest) or is_definition(manifest)) and not is_dns_name:
        return "whose name must be a lower-case DNS name"
    for value in _scalars(manifest):
        if isinstance(value, str) and SECRET_MARK in value:
            return f"with the text {SECRET_MARK}, which is reserved; write __TF_VAR_name__"
        # A definition's bounds are floats to Kubernetes too.
        is_inexact = isinstance(value, int) and abs(value) > _LARGEST_EXACT_NUMBER
        if is_inexact and not is_definition(manifest):
            return f"with the number {value}, which Helm would round"
    return None


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    else:
        yield value


def _dotted(path: tuple[str | int, ...]) -> str:
    return ".".join(map(str, path))


@functools.cache
def _free_form() -> TypeAdapter[dict[str, Any]]:
    return TypeAdapter(FreeForm)


# Once the config is checked, each is a `ValuesFile` or a `ManifestFile`.
ValuesFileName = Annotated[KnownText, AfterValidator(_read_values)]
ManifestFileName = Annotated[KnownText, AfterValidator(_read_manifests)]
