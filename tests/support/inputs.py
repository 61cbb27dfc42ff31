"""The check that no input of a module is ignored."""

import json

from constructs_lib.model.base import nested_config
from constructs_lib.model.classified import classified_inputs
from constructs_lib.model.facts import guard_names
from constructs_lib.model.facts_file import FACTS_FILE
from constructs_lib.model.free_form import deep_merge
from constructs_lib.stacks.packages import PACKAGES
from tests.support.project import read_tree


def input_paths(config_class):
    """Each input as a dotted path, down through nested configs, lists and maps of them."""
    listed = classified_inputs(config_class)
    return [path for path, field, _ in listed if not nested_config(field.annotation)]


def what_is_built(out):
    """The output, less what only describes it: the facts, and the guards' records."""
    built = {}
    for path, text in read_tree(out).items():
        if path.endswith("/cdk.tf.json"):
            stack = json.loads(text)
            ids = [folder.name for folder in (out / path).parent.glob("files/*")]
            guards = tuple(name for id in ids for name in guard_names(id))
            for named in stack.get("locals", {}), stack["resource"].get("terraform_data", {}):
                for name in [name for name in named if name.startswith(guards)]:
                    del named[name]
            built[path] = stack
        elif not path.endswith(f"/{FACTS_FILE}"):
            built[path] = text
    return built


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
            outputs[repr(values)] = what_is_built(
                project.write(f"{package}/a.json", values).synth().out
            )
        return outputs[repr(values)]

    ignored = []
    for path, edit in edits.items():
        needs, change = edit if isinstance(edit, tuple) else ({}, edit)
        if output_of(needs) == output_of(needs, change):
            ignored.append(path)
    assert not ignored, f"these change nothing: {ignored}"
