"""Adds a cluster to the user's kubeconfig or talosconfig, and leaves the rest as it was typed."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from constructs_lib.model.documents.writers import write_yaml
from constructs_lib.operations.errors import OperationError


def named_kubeconfig(
    kubeconfig: str, context: str, user: dict[str, Any] | None = None
) -> dict[str, Any]:
    """An output's one cluster, and its user or this one, under names that follow the context's."""
    given, name = yaml.safe_load(kubeconfig), f"kubesynth-{context}"
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [given["clusters"][0] | {"name": name}],
        "users": [{"name": name, "user": user or given["users"][0]["user"]}],
        "contexts": [{"name": context, "context": {"cluster": name, "user": name}}],
        "current-context": context,
    }


def merge_kubeconfig(ours: dict[str, Any]) -> Path:
    """Into the file that kubectl would read the context from. Gives that file."""
    context = ours["current-context"]
    listed = [Path(each) for each in os.environ.get("KUBECONFIG", "").split(os.pathsep) if each]
    files = listed or [Path.home() / ".kube/config"]
    having = (path for path in files if _entry(_plain(_read(path)), "contexts", context))
    path = next(having, files[0])
    with _editing(path) as document:
        theirs = _plain(document)
        _check_is_the_same_cluster(theirs, ours, path)
        for section in "clusters", "users", "contexts":
            (entry,) = ours[section]
            if section == "contexts" and _entry(theirs, section, context):
                continue  # it may have a namespace of the user's choice
            entries = _section(document, section, yaml.SequenceNode).value
            entries[:] = [each for each in entries if _plain(each).get("name") != entry["name"]]
            entries.append(_node(entry))
        for key in "apiVersion", "kind", "current-context":
            if not theirs.get(key):
                _set(document, key, _node(ours[key]))
    return path


def merge_talosconfig(context: str, entry: dict[str, Any]) -> Path:
    path = Path(os.environ.get("TALOSCONFIG") or Path.home() / ".talos/config")
    with _editing(path) as document:
        theirs = _plain(document)
        earlier = (theirs.get("contexts") or {}).get(context)
        if earlier and all(earlier.get(key) != entry[key] for key in ("ca", "endpoints")):
            raise _taken(path, context, "talosctl config remove")
        _set(_section(document, "contexts", yaml.MappingNode), context, _node(entry))
        if not theirs.get("context"):
            _set(document, "context", _node(context))
    return path


def _check_is_the_same_cluster(theirs: dict[str, Any], ours: dict[str, Any], path: Path) -> None:
    context, (cluster,) = ours["current-context"], ours["clusters"]
    if earlier := _entry(theirs, "contexts", context):
        old = _entry(theirs, "clusters", cluster["name"]).get("cluster", {})
        is_ours = earlier.get("context", {}).get("cluster") == cluster["name"]
        keys = "server", "certificate-authority-data"
        if not is_ours or all(old.get(key) != cluster["cluster"][key] for key in keys):
            raise _taken(path, context, "kubectl config delete-context")


def _taken(path: Path, context: str, command: str) -> OperationError:
    return OperationError(
        f"{path} has a context called {context} for another cluster, so nothing was written. "
        f"Rename it, or run: {command} {context}"
    )


@contextmanager
def _editing(path: Path) -> Iterator[yaml.MappingNode]:
    """The file is replaced in one step, under the lock that kubectl takes."""
    lock, real = path.with_name(f"{path.name}.lock"), path.resolve()
    try:
        real.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.touch(exist_ok=False)
    except OSError as error:
        raise OperationError(f"Cannot take the lock {lock}: {error.strerror}.") from None
    try:
        document = _read(real)
        yield document
        with tempfile.TemporaryDirectory(dir=real.parent) as folder:
            written = Path(folder, real.name)
            written.touch(mode=0o600)
            text = yaml.serialize(document, allow_unicode=True, width=2**30)
            written.write_text(text, encoding="utf-8")
            written.replace(real)
    finally:
        lock.unlink()


def _read(path: Path) -> yaml.MappingNode:
    """As YAML's nodes, which keep each value's own spelling."""
    if path.exists() and not path.is_file():
        raise OperationError(f"{path} is not a regular file.")
    try:
        document = yaml.compose(path.read_bytes() if path.exists() else b"", yaml.SafeLoader)
    except (OSError, yaml.YAMLError):
        raise OperationError(f"{path} cannot be read as YAML, so nothing was written.") from None
    if document is not None and not isinstance(document, yaml.MappingNode):
        raise OperationError(f"{path} is no configuration file, so nothing was written.")
    return document or yaml.MappingNode("tag:yaml.org,2002:map", [])


def _plain(node: yaml.Node) -> Any:
    return yaml.safe_load(yaml.serialize(node))


def _node(value: Any) -> Any:
    return yaml.compose(write_yaml(value), yaml.SafeLoader)


def _entry(document: dict[str, Any], section: str, name: str) -> dict[str, Any]:
    return next((each for each in document.get(section) or () if each.get("name") == name), {})


def _section(document: yaml.MappingNode, key: str, kind: type[yaml.CollectionNode]) -> Any:
    """kubectl writes an empty one as null."""
    found = next((value for name, value in document.value if name.value == key), None)
    if not isinstance(found, kind) or not found.value:
        found = _node([] if kind is yaml.SequenceNode else {})
        found.flow_style = False
        _set(document, key, found)
    return found


def _set(mapping: yaml.MappingNode, key: str, value: yaml.Node) -> None:
    others = [entry for entry in mapping.value if entry[0].value != key]
    mapping.value = [*others, (_node(key), value)]
