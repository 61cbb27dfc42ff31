"""Serializers for the side files, in a form that diffs well."""

import json
import re
from typing import Any

import yaml

# Text that PyYAML would leave bare, but that Go's parsers read as a number or a boolean.
_AMBIGUOUS = re.compile(r"[yYnN]|[-+]?(\.?\d[\d_]*\.?\d*([eE][-+]?\d+)?|0[oOxXbB][\da-fA-F_]+)")


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else "'" if len(text) < 100 and _AMBIGUOUS.fullmatch(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def write_yaml(*documents: Any) -> str:
    never_fold = 2**30
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=never_fold
    )


def write_json(document: Any) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
