"""Shorthand for long lists of edits to a module's inputs."""

import re


def edits_by_path(groups):
    """The edits for `assert_each_input_matters`, from pairs of what is needed and values by path.

    A map's key is in brackets, as in `worker_pools.[a].spot`.
    """
    edits = {}
    for needs, values in groups:
        for path, value in values.items():
            edit = value
            for key, field in reversed(re.findall(r"\[(.+?)\]|([^.]+)", path)):
                edit = {key or field: edit}
            edits[re.sub(r"\.\[.+?\]", "", path)] = (needs, edit)
    return edits
