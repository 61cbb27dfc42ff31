"""`manifest.json`, by which the `cdktf` command knows the stacks of an output folder."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from constructs_lib.core.publish import exclusive_use
from constructs_lib.core.written_files import read_json
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.stack_names import addon_stack_of

_MANIFEST_FILE = "manifest.json"
_EMPTY_AT_LINE_END = re.compile(r"^( *)(.*[\[{])([\]}],?)$", re.MULTILINE)


def listed_stacks(outdir: Path) -> dict[str, Any]:
    """Each stack's entry. Refuses a damaged manifest, whose entries could not be kept."""
    file = outdir / _MANIFEST_FILE
    entries = read_json(file).get("stacks") if file.exists() else {}
    if not isinstance(entries, dict):
        raise InputError(Problem("", "is damaged; synthesize all stacks once", str(file)))
    return entries


def write_manifest(
    outdir: Path, version: str, entries: Mapping[str, Any], *, keep_others: bool
) -> None:
    """The same bytes as CDKTF writes. An add-on stack is never kept apart from its cluster."""
    with exclusive_use(outdir):
        stacks = listed_stacks(outdir) if keep_others else {}
        for name in entries:
            stacks.pop(addon_stack_of(name), None)
        manifest = {"stacks": {**stacks, **entries}, "version": version}
        text = json.dumps(manifest, indent=2, sort_keys=True, ensure_ascii=False)
        # CDKTF closes an empty list or object on a line of its own.
        text = _EMPTY_AT_LINE_END.sub(r"\1\2\n\1\3", text)
        staged = outdir / f".{_MANIFEST_FILE}.new"
        staged.unlink(missing_ok=True)
        staged.write_bytes(text.encode())
        staged.replace(outdir / _MANIFEST_FILE)
