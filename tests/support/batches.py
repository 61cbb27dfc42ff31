"""Lets a sweep try many harmless edits in one plan, which is most of what a sweep costs.

Of such an edit the sweep asks only that nothing is refused, lost or warned of. If that is false of
one edit, it is false of the batch, and the failure names the setting or the resource.
"""

from pydantic import ValidationError

from constructs_lib.model.classified import classified_inputs
from constructs_lib.model.free_form import deep_merge
from constructs_lib.stacks.packages import PACKAGES
from tests.support.sweep import Try


def batched(package, deployed, group, alone=()):
    """The group, with each batch under the path of its first edit.

    `alone` names the inputs that switch others off, and so could hide what those do.
    """
    config_class = PACKAGES[package].config_class()
    classes = {path: edit.edit_class for path, _, edit in classified_inputs(config_class) if edit}

    def fit_together(one, other):
        if deep_merge(one, other) != deep_merge(other, one):
            return False
        try:
            config_class.model_validate(deep_merge(deployed, one, other))
        except ValidationError:
            return False
        return True

    result, batches = {}, []
    for path, edits in group.items():
        for edit in edits if isinstance(edits, list) else [edits]:
            tried = edit if isinstance(edit, Try) else Try(edit)
            is_harmless = classes[path] in ("in_place", "new_nodes") and tried == Try(tried.values)
            if not is_harmless or path in alone:
                result.setdefault(path, []).append(tried)
            elif batch := next(
                (each for each in batches if fit_together(each, tried.values)), None
            ):
                batch |= deep_merge(batch, tried.values)
            else:
                batches.append(dict(tried.values))
                result.setdefault(path, []).append(Try(batches[-1]))
    return result
