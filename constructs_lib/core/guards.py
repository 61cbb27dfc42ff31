"""Stops a plan that would change a fixed setting, or move another too far.

A guard is a record of one setting in the state, with a condition. A fixed value is compared with
the one recorded. A value that moves in steps must be compared with the last one deployed, which
Terraform cannot read. But it can tell whether a resource is new in this plan: only then is the
time that the resource recorded that of the plan. So each binary digit of such a number has a
mark, which is replaced when the digit flips, and the new marks add up to the last value.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cdktf import ITerraformDependable

from constructs_lib.core.addresses import identifier
from constructs_lib.core.conditions import require
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.model.edits import Step
from constructs_lib.model.settings import Setting
from kubesynth_providers.builtin import TerraformData

_DIGITS: dict[Step, int] = {"minor": 7, "member": 4, "growth": 20, "additions": 4}
# The mark that is new only in the first plan that has guards.
_FIRST_PLAN = "first plan"
_NOW = Expression("plantimestamp()")
# A guard is new when the cluster is, and when the user has replaced it to go ahead.
_IS_NEW = "self.input.since == plantimestamp()"
_IS_UNCHANGED = "self.input.value == each.value"


def record_first_settings(
    scope: ModuleScope, values: Mapping[str, Any], after: Sequence[ITerraformDependable] = ()
) -> str:
    """A token for the values as they were when the cluster was made.

    A cluster that is older than one of the names lacks it, so read them with `try`. That is how
    a new default can hold for new clusters only.
    """
    return add_record(scope, "first_settings", after, input=values).get_string_attribute("input")


def add_guards(
    scope: ModuleScope,
    settings: Mapping[str, Setting],
    after: Sequence[ITerraformDependable],
    first_settings: str | None,
) -> TerraformData:
    marks = {key: trigger for name in settings for key, trigger in _marks(name, settings[name])}
    if first_settings:
        marks[_FIRST_PLAN] = ""
    new_marks = _add_marks(scope, marks) if marks else ""

    recorded = "each.value"
    if first_settings:
        # A cluster that is older than its guards may have recorded the value already.
        earlier = f"try(tostring({first_settings}[each.key]), each.value)"
        applies = f'contains(keys({new_marks}), "{_FIRST_PLAN}")'
        if moving := [name for name, each in settings.items() if each.step and not each.is_default]:
            applies += f" && !contains({json.dumps(moving)}, each.key)"
        recorded = f"{applies} ? {earlier} : each.value"
    guard = add_record(
        scope,
        "guard",
        after,
        for_each={name: setting.value for name, setting in settings.items()},
        input={"value": Expression(recorded), "since": _NOW},
    )

    messages = {name: f"{each.rule(name)}. {each.way_out}" for name, each in settings.items()}
    go_ahead = (
        "%s To go ahead at the risk of losing the cluster, apply with "
        f"-replace='terraform_data.{identifier(scope.id, 'guard')}[%q]'."
    )
    message = f'format("{go_ahead}", {scope.local("guard_messages", messages)}[each.key], each.key)'
    checks = {
        key: _check(key, setting, new_marks) for key, setting in settings.items() if setting.step
    }
    condition = _IS_UNCHANGED
    if checks:
        allowed = scope.local("guard_steps_allowed", checks)
        condition = f"{_IS_NEW} ? {_IS_UNCHANGED} : lookup({allowed}, each.key, {_IS_UNCHANGED})"
    require(guard, "postcondition", {condition: Expression(message)})
    return guard


def add_record(
    scope: ModuleScope, name: str, after: Sequence[ITerraformDependable], **arguments: Any
) -> TerraformData:
    """A resource that keeps its first `input` until it is replaced."""
    record = scope.add(TerraformData, name, depends_on=list(after) or None)
    for key, value in (arguments | {"lifecycle.ignore_changes": ["input"]}).items():
        record.add_override(key, as_text(value))
    return record


def _marks(name: str, setting: Setting) -> Iterator[tuple[str, int | str]]:
    """Each with what replaces it. For a digit, that is what to add to undo its flip."""
    if not setting.step:
        return
    for weight in (2**digit for digit in range(_DIGITS[setting.step])):
        yield f"{name} digit {weight}", -weight if setting.number & weight else weight
    for member in setting.members:
        yield f"{name} member {member}", ""
    if setting.step == "minor":
        yield f"{name} release", setting.value


def _add_marks(scope: ModuleScope, marks: Mapping[str, int | str]) -> str:
    """Gives a token for the marks that are new in this plan, each with its trigger."""
    triggers = {key: str(trigger) for key, trigger in marks.items()}
    trigger = Expression("each.value")
    record = add_record(
        scope, "guard_mark", (), for_each=triggers, triggers_replace=trigger, input=_NOW
    )
    # Otherwise an apply that is interrupted could leave a mark missing, which reads as a flip.
    record.add_override("lifecycle.create_before_destroy", True)
    every = f"terraform_data.{identifier(scope.id, 'guard_mark')}"
    is_new = "mark.input == plantimestamp()"
    new = f"for key, mark in {every} : key => mark.triggers_replace if {is_new}"
    return scope.local("guard_new_marks", Expression(f"{{{new}}}"))


def _check(name: str, setting: Setting, new_marks: str) -> Expression:
    """Whether the step from the last deploy is allowed. `Setting.refuses` says it in Python."""

    def new(kind: str) -> str:
        return f'[for key, undo in {new_marks} : undo if startswith(key, "{name} {kind}")]'

    if setting.is_default:
        return Expression(f"length({new('release')}) == 0")
    change = f"-sum(concat([0], {new('digit')}))"
    if setting.step == "minor":
        return Expression(f"contains([0, 1], {change})")
    if setting.step == "growth":
        return Expression(f"{change} >= 0")
    if setting.step == "additions":
        return Expression(f"{change} == length({new('member')})")
    return Expression(f"abs({change}) <= 1 && length({new('member')}) <= max({change}, 0)")
