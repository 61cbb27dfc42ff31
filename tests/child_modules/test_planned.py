"""The cloud modules, called from a root and planned by their real providers."""

import json
import re
from collections import Counter

import pytest

from constructs_lib.model.classified import classified_inputs
from constructs_lib.stacks.packages import PACKAGES
from constructs_lib.stacks.variables import read_variables
from tests.child_modules.support import CHART, as_module, call, from_the_manual, root
from tests.k3s_openstack.clusters import ADDONS
from tests.k3s_openstack.deployed import lookups
from tests.secrets.places import example_of
from tests.support.moto import moto_server
from tests.support.plans import plan_errors
from tests.support.talos import talos_stand_in

pytestmark = pytest.mark.slow

# Terraform still validates such a call. To plan add-ons, Helm would fetch their charts.
NOT_PLANNED = "count = 0"


def possible_variables(package, values):
    """Those that have a default, and then as many as can be variables together."""
    config_class = PACKAGES[package].config_class()

    def read(names):
        complaints = []
        _, found = read_variables(
            config_class, values, names, None, lambda *it: complaints.append(it)
        )
        return None if complaints else found.variables

    alone = [found[0] for path, *_ in classified_inputs(config_class) if (found := read([path]))]
    with_defaults = [each.input for each in alone if each.default is not None]
    most = list(with_defaults)
    for each in alone:
        if each.input not in most and read([*most, each.input]):
            most.append(each.input)
    return with_defaults, most


def calls_of(project, package, values):
    """Of a module with no variables, twice of one with all defaults, and of one to validate."""
    values = values | {"addons": {"web": CHART}}
    with_defaults, most = possible_variables(package, values)
    for stack, names in {"plain": [], "defaults": with_defaults, "most": most}.items():
        project.write(f"{package}/{stack}.json", as_module(values, *names))
    project.synth()

    def unplanned(stack, **given):
        declared = project.stack(stack)["variable"]
        required = {name: "var.unused" for name in declared if "default" not in declared[name]}
        lines = [f"{name} = {source}" for name, source in (required | given).items()]
        return call(stack, stack, NOT_PLANNED, *lines)

    return [
        'variable "unused" { default = null }',
        call("plain", "plain"),
        call("first", "defaults"),
        call("second", "defaults", cluster_name="second"),
        unplanned("most"),
        unplanned("most-addons", cluster="module.most[0]"),
    ]


def check_plan(project, terraform):
    terraform("init")
    planned = {}
    for each in terraform.plan()["resource_changes"]:
        if each["mode"] == "managed" and each["type"] != "terraform_data":
            resources = planned.setdefault(each["module_address"].removeprefix("module."), [])
            resources.append((each["type"], each["change"]["after"]))

    def described(name):
        return Counter(json.dumps(each, sort_keys=True) for each in planned[name])

    def names(name):
        keys = ("name", "account_id", "filename")
        return {(kind, it[key]) for kind, it in planned[name] for key in keys if it.get(key)}

    assert described("first") == described("plain")
    assert names("first")
    ways_ahead = re.findall(r"-replace='?(\w+)\.", json.dumps(project.stack("most")))
    assert set(ways_ahead) == {"module"}
    return names("first") & names("second")


def test_k3s(project):
    values = example_of("k3s_openstack") | ADDONS | {"k3s_master_load_balancer": True}

    with lookups() as cloud:
        shared = check_plan(
            project, root(project, *calls_of(project, "k3s_openstack", values), **cloud)
        )

    assert shared == set()


def test_google(project):
    calls = calls_of(project, "kube_gcp", example_of("kube_gcp"))
    calls[3] = call("second", "defaults", cluster_name="second", dns_domain="second.example.com")

    shared = check_plan(project, root(project, *calls))

    # These are names inside a bucket of the cluster's own.
    assert {kind for kind, _ in shared} <= {"google_storage_bucket_object"}


def test_talos_and_the_manuals_example(project, tmp_path):
    with moto_server(tmp_path) as aws, talos_stand_in(tmp_path) as talos:
        name = "clusters/talos_aws/ireland.tfvars"
        project.write(name.removeprefix("clusters/"), from_the_manual(name))
        values = example_of("talos_aws") | {"vpc_id": aws.vpc_id, "write_config_files": True}
        calls = calls_of(project, "talos_aws", values)
        for stack in ("plain", "defaults", "most", "ireland"):
            talos.rewrite(project.stack_folder(stack))
        addons = from_the_manual("infra/addons.tf").replace("  source", f"{NOT_PLANNED}\n  source")
        manual = [from_the_manual("infra/main.tf"), addons]
        blocks = [f'variable "vpc_id" {{ default = "{aws.vpc_id}" }}', *manual, *calls]

        def root_in(region):
            return root(project, f'provider "aws" {{ region = "{region}" }}', *blocks, **aws.env)

        shared = check_plan(project, root_in("eu-west-1"))
        check = "-target=module.prod.data.aws_region.of_the_caller"
        refused = root_in("eu-west-2")("plan", "-json", check, check=False)

    assert shared == set()
    assert ["is for eu-west-1" in each["detail"] for each in plan_errors(refused)] == [True]
