"""Reads the edit classes off a config's fields, and gives its settings."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic import SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from constructs_lib.model.base import Config, nested_config
from constructs_lib.model.edits import Edit
from constructs_lib.model.free_form import value_at
from constructs_lib.model.secrets import Withheld
from constructs_lib.model.settings import Setting
from constructs_lib.model.tokens import has_token

_GIVEN = "given"
_LONGEST_SHOWN = 80


def own_edit(field: FieldInfo) -> Edit | None:
    return next((each for each in reversed(field.metadata) if isinstance(each, Edit)), None)


def classified_inputs(
    config_class: type[Config], prefix: str = "", around: Edit | None = None
) -> Iterator[tuple[str, FieldInfo, Edit | None]]:
    """Each input by its dotted path, with its class. A nested config comes before its inputs."""
    for name, field in config_class.model_fields.items():
        edit = own_edit(field) or around
        yield prefix + name, field, edit
        if nested := nested_config(field.annotation):
            yield from classified_inputs(nested, f"{prefix}{name}.", edit)


def settings_of(config: Config, prefix: str = "") -> dict[str, Setting]:
    """Each setting that is guarded, and each that the user gave and that waits for new nodes."""
    settings: dict[str, Setting] = {}
    for name, setting in _settings(config, config, "", None):
        if earlier := settings.get(prefix + name):
            setting = replace(earlier, is_default=earlier.is_default and setting.is_default)
        settings[prefix + name] = setting
    return settings


def as_setting_text(value: Any) -> str:
    if isinstance(value, SecretStr | Withheld):
        return _GIVEN
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list | tuple):
        return ",".join(map(as_setting_text, value))
    if value is None:
        return ""
    return json.dumps(to_jsonable_python(value), sort_keys=True, ensure_ascii=False)


def _settings(
    whole: Config, owner: Config, prefix: str, around: Edit | None
) -> Iterator[tuple[str, Setting]]:
    for name, field in type(owner).model_fields.items():
        edit, given = own_edit(field) or around, getattr(owner, name)
        is_guarded = edit is not None and edit.edit_class in ("fixed", "steps")
        if edit and edit.by_parts:
            for key, part in _configs_in(given):
                inner = replace(edit, by_parts=False)
                yield from _settings(whole, part, f"{prefix}{name}.{key}", inner)
        elif not is_guarded and (parts := list(_configs_in(given))):
            for key, part in parts:
                yield from _settings(whole, part, f"{prefix}{name}.{key}", edit)
        elif edit:
            is_set = name in owner.model_fields_set and given is not None
            value = _in_effect(whole, owner, edit.value) if edit.value else given
            label = edit.name or prefix + name
            for path in edit.fixed_inside:
                inside = as_setting_text(value_at(value, path))
                yield f"{label}.{path}", Setting("fixed", inside, advice=edit.advice)
            if is_guarded:
                yield from _guarded(label, edit, value, is_set)
            elif is_set and edit.edit_class == "new_nodes":
                yield prefix + name, Setting("new_nodes", _shown(given) if field.repr else _GIVEN)


def _guarded(name: str, edit: Edit, value: Any, is_set: bool) -> Iterator[tuple[str, Setting]]:
    if edit.step and value is None:
        return  # such as a channel that names no minor, or a disk that is not made
    if edit.step == "member" and isinstance(value, list) and any(map(has_token, value)):
        value = len(value)
    is_default = edit.step == "minor" and not is_set
    yield name, Setting(edit.edit_class, as_setting_text(value), edit.step, is_default, edit.advice)


def _configs_in(value: Any) -> Iterator[tuple[str, Config]]:
    """Each with what it adds to its inputs' paths. In a list that is its name, not its place."""
    if isinstance(value, Config):
        yield "", value
    elif isinstance(value, Mapping):
        yield from ((f"{key}.", item) for key, item in value.items() if isinstance(item, Config))
    elif isinstance(value, list):
        for position, item in enumerate(value):
            if isinstance(item, Config):
                yield f"{getattr(item, 'name', position)}.", item


def _in_effect(whole: Config, owner: Config, name: str) -> Any:
    found = getattr(owner if hasattr(type(owner), name) else whole, name)
    return found(owner) if callable(found) else found


def _shown(value: Any) -> str:
    """Files and free-form values are read in their own side files."""
    text = _GIVEN if isinstance(value, Mapping) else as_setting_text(value)
    return _GIVEN if len(text) > _LONGEST_SHOWN or "\n" in text else text
