"""Several edits in one plan. Most of a plan's cost is the AWS provider's schema."""

import functools
import shutil

from constructs_lib.model.classified import classified_inputs
from constructs_lib.model.free_form import deep_merge
from constructs_lib.review import review
from constructs_lib.talos_aws import TalosConfig
from tests.support.inputs import input_paths
from tests.support.plans import refused_settings

_DECLARED = {path: edit for path, _, edit in classified_inputs(TalosConfig)}


def paths_in(values):
    """The inputs that these values set."""

    def has(value, first, *rest):
        value = value[0] if isinstance(value, list) else value
        return first in value and (not rest or has(value[first], *rest))

    return [path for path in _DECLARED if has(values, *path.split("."))]


def assert_harmless(sweep, values):
    """Gives the plan."""
    paths = [path for path in paths_in(values) if path in input_paths(TalosConfig)]
    assert [path for path in paths if _DECLARED[path].edit_class == "fixed"] == []
    return sweep.check(paths[0], values)


def assert_refused(deployment, edits):
    """`edits` has the values for each setting that the plan and the review must both name."""
    project = deployment.project
    before = project.folder / "before.out"
    if not before.exists():
        project.write("talos_aws/a.json", deployment.values).synth()
        shutil.copytree(project.out, before, ignore=shutil.ignore_patterns(".*"))
    values = functools.reduce(deep_merge, edits.values(), deployment.values)
    report = review(before, project.write("talos_aws/a.json", values).synth().out)
    deployment.stand_in()

    result = deployment.terraform("plan", "-json", "-refresh=false", check=False)

    by_the_plan = refused_settings(result).keys()
    by_the_review = {rule.split()[0] for each in report.clusters for rule in each.refusals}
    assert edits.keys() <= by_the_plan <= by_the_review
