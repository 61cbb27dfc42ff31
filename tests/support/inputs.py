"""The check that no input of a module is ignored."""

from constructs_lib.model.free_form import deep_merge
from constructs_lib.stacks.packages import PACKAGES
from tests.support.project import read_tree
from tools.docs import nested_config


def input_paths(config_class, prefix=""):
    """Each input as a dotted path, down through nested configs, lists and maps of them."""
    for name, field in config_class.model_fields.items():
        nested = nested_config(field.annotation)
        if nested:
            yield from input_paths(nested, f"{prefix}{name}.")
        else:
            yield prefix + name


def assert_each_input_matters(project, package, base, edits, exempt=()):
    """Every input must have an edit, and every edit must change the output.

    `edits` maps an input's dotted path to values that are merged over `base`, or to a pair:
    what the input needs switched on, and then the edit. `exempt` names the inputs, or the
    groups of them, that only ever refuse or that another module's test covers.
    """
    wanted = {
        path
        for path in input_paths(PACKAGES[package].config_class())
        if not any(path == name or path.startswith(f"{name}.") for name in exempt)
    }
    assert edits.keys() == wanted, f"edits and inputs differ in {edits.keys() ^ wanted}"
    outputs = {}

    def output_of(*layers):
        values = deep_merge(base, *layers)
        if repr(values) not in outputs:
            outputs[repr(values)] = read_tree(
                project.write(f"{package}/a.json", values).synth().out
            )
        return outputs[repr(values)]

    ignored = []
    for path, edit in edits.items():
        needs, change = edit if isinstance(edit, tuple) else ({}, edit)
        if output_of(needs) == output_of(needs, change):
            ignored.append(path)
    assert not ignored, f"these change nothing: {ignored}"
