"""Every input in turn: it has an effect, and its class, the real plan and the review agree."""

import functools

import pytest

from tests.k3s_openstack.edits import DEPLOYED, EDITS
from tests.support.inputs import assert_each_input_matters
from tests.support.project import read_tree
from tests.support.sweep import Sweep, Try, assert_covers_every_input, in_seeded_order


def once_for_each_output(terraform):
    """Most edits to add-ons leave the cluster's stack as it is, and so its plan too."""
    results = {}

    def run(*arguments, **options):
        key = arguments, repr(read_tree(terraform.folder, "cdk.tf.json", "files/**/*"))
        if key not in results:
            results[key] = terraform(*arguments, **options)
        return results[key]

    return run


@pytest.fixture(scope="module")
def sweep_of(deploy):
    @functools.cache
    def sweep(number):
        cluster = deploy(DEPLOYED[number])
        terraform = once_for_each_output(cluster.terraform)
        return Sweep(cluster.project, "k3s_openstack", cluster.values, terraform)

    return sweep


def test_each_input_matters(project):
    first_edits = {}
    for deployed, edits in zip(DEPLOYED, EDITS, strict=True):
        for path, listed in edits.items():
            edit = listed[0] if isinstance(listed, list) else listed
            first_edits.setdefault(path, (deployed, edit.values if isinstance(edit, Try) else edit))
    # The scopes reach only the facts. The rest are whole objects, and not inputs of their own.
    for path in ("oidc_login.scopes", "addons", "create_network", "oidc_login"):
        del first_edits[path]

    exempt = ["oidc_login.scopes", "addons"]
    assert_each_input_matters(project, "k3s_openstack", {}, first_edits, exempt)


def test_the_sweep_has_every_input():
    assert_covers_every_input("k3s_openstack", *EDITS, exempt=["addons"])


@pytest.mark.slow
@pytest.mark.parametrize(("number", "path", "edit"), in_seeded_order(*EDITS))
def test_the_plan_the_class_and_the_review_agree(sweep_of, number, path, edit):
    sweep_of(number).check(path, edit)
