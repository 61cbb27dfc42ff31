"""The facts as a side file: `files/<module id>/facts.yaml`."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from constructs_lib.model.documents.writers import write_compact_yaml
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.facts import BalancerFacts, Facts, LoginFacts, PlanCheck, PoolFacts
from constructs_lib.model.settings import UNKNOWN, Setting
from constructs_lib.model.tokens import has_token
from constructs_lib.model.traffic import Traffic

FACTS_FILE = "facts.yaml"
# Rises when a field goes or changes its meaning. A reader passes over fields that it does not know.
FORMAT = 1

_RUN = ".."
_LONGEST_RUN = 100_000


def write_facts(facts: Facts) -> str:
    pools = [dataclasses.replace(pool, nodes=list(_as_runs(pool.nodes))) for pool in facts.pools]
    return write_compact_yaml({"format": FORMAT} | _plain(dataclasses.replace(facts, pools=pools)))


def read_facts(text: str, file: str = FACTS_FILE) -> Facts:
    """Raises `InputError` for text that is not facts of this format."""
    try:
        given = yaml.load(text, yaml.CSafeLoader)
        if given["format"] == FORMAT:
            return _facts(given)
        message = f"has format {given['format']}, and this kubesynth reads {FORMAT}; upgrade it"
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        message = "does not hold a cluster's facts; synthesize again"
    raise InputError(Problem("", message, file))


def _facts(given: Mapping[str, Any]) -> Facts:
    pools = [
        _build(PoolFacts, each | {"nodes": list(_from_runs(each.get("nodes", ())))})
        for each in given.get("pools", ())
    ]
    parts = {
        "pools": pools,
        "balancers": [_build(BalancerFacts, each) for each in given.get("balancers", ())],
        "traffic": [_build(Traffic, each) for each in given.get("traffic", ())],
        "login": _build(LoginFacts, given["login"]) if "login" in given else None,
        "checks": [_build(PlanCheck, each) for each in given.get("checks", ())],
        "settings": {
            name: _build(Setting, each) for name, each in given.get("settings", {}).items()
        },
    }
    facts: Facts = _build(Facts, {**given, **parts})
    return facts


def _build(kind: Any, given: Mapping[str, Any]) -> Any:
    known = {each.name: given[each.name] for each in dataclasses.fields(kind) if each.name in given}
    return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in known.items()})


def _plain(value: Any) -> Any:
    """Without the fields that have their default, and with no token."""
    if dataclasses.is_dataclass(value):
        fields = ((each, getattr(value, each.name)) for each in dataclasses.fields(value))
        return {
            each.name: _plain(item)
            for each, item in fields
            if item or each.default is each.default_factory is dataclasses.MISSING
        }
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return UNKNOWN if has_token(value) else value


def _as_runs(nodes: Sequence[str]) -> Iterator[str]:
    """Numbers that follow each other become "0..499", so that a large pool is one line."""

    def offset(entry: tuple[int, str]) -> int | str:
        position, node = entry
        return int(node) - position if node.isdigit() and node == str(int(node)) else node

    for _, entries in itertools.groupby(enumerate(nodes), offset):
        first, *rest = (node for _, node in entries)
        yield f"{first}{_RUN}{rest[-1]}" if rest else first


def _from_runs(runs: Sequence[str]) -> Iterator[str]:
    for run in runs:
        first, is_run, last = run.partition(_RUN)
        if not is_run:
            yield run
        elif int(last) - int(first) < _LONGEST_RUN:
            yield from map(str, range(int(first), int(last) + 1))
        else:
            raise ValueError(run)
