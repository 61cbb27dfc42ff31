"""Serializers for the side files, in a form that diffs well."""

import functools
import json
import pickle
from collections.abc import Sequence
from typing import Any

import yaml

from constructs_lib.model.documents.go_yaml import is_text_to_go

_NEVER_FOLD = 2**30


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML would leave `y` and `1e3` bare.
    style = "|" if "\n" in text else None if is_text_to_go(text) else "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def write_yaml(*documents: Any) -> str:
    return _dump(documents, default_flow_style=False)


def write_compact_yaml(document: Any) -> str:
    """With each innermost list or object on one line."""
    return _dump([document], default_flow_style=None)


def _dump(documents: Sequence[Any], default_flow_style: bool | None) -> str:
    return _dump_once(pickle.dumps(documents), default_flow_style)


@functools.lru_cache(maxsize=512)
def _dump_once(pickled: bytes, default_flow_style: bool | None) -> str:
    """Most documents are the same in every cluster, and pickling one is far quicker than this."""
    return yaml.dump_all(
        pickle.loads(pickled),
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=_NEVER_FOLD,
        default_flow_style=default_flow_style,
    )


def write_json(document: Any) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
