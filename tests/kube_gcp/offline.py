"""Terraform on a Google stack, with no Google: the real provider shut in, or a mock of it."""

import hashlib
import json

from tests.support.mocked import mocked_apply, state_entry, write_state
from tests.support.processes import free_port

OLDEST, NEWEST = "6.38.0", "7.33.0"

_MOCKS = """
mock_provider "google" {
  mock_resource "google_compute_address" {
    defaults = { address = "10.0.0.100" }
  }
  mock_resource "google_compute_instance" {
    defaults = { network_interface = { subnetwork_project = "example-project" } }
  }
}
run "apply" {}
"""


def terraform_for(project, stack, version=NEWEST, **env):
    """Any call to Google ends at a closed port on loopback."""
    closed = f"http://127.0.0.1:{free_port()}"
    proxies = {"HTTPS_PROXY": closed, "HTTP_PROXY": closed, "NO_PROXY": "", "no_proxy": ""}
    return project.terraform(stack, **proxies, **env).init(google=version)


def of_type(resources, kind):
    """From resources by address, those of one type by name."""
    prefix = f"google_{kind}."
    return {a.removeprefix(prefix): body for a, body in resources.items() if a.startswith(prefix)}


def declared(stack):
    """The bodies in a stack's JSON by address."""
    kinds = stack["resource"].items()
    return {f"{kind}.{name}": body for kind, named in kinds for name, body in named.items()}


def planned(terraform, *arguments):
    changes = terraform.plan(*arguments)["resource_changes"]
    return {each["address"]: each["change"]["after"] for each in changes}


class MockedApply:
    """Every value of a stack that was applied with Google mocked and the other providers real."""

    def __init__(self, terraform):
        self.terraform = terraform
        state = mocked_apply(terraform, _MOCKS)
        self._listed = state["root_module"]["resources"]
        self.resources = {each["address"]: each["values"] for each in self._listed}
        self.outputs = {name: each["value"] for name, each in state["outputs"].items()}
        self.sensitive_outputs = {
            name for name, each in state["outputs"].items() if each["sensitive"]
        }

    def config_of(self, machine):
        """What Ignition would fetch and accept on an instance, or on one made from a template."""
        pointer = self.resources[machine]["metadata"]["user-data"]
        whole = json.loads(pointer)["ignition"]["config"]["replace"]
        (stored,) = (
            each
            for each in of_type(self.resources, "storage_bucket_object").values()
            if f"gs://{each['bucket']}/{each['name']}" == whole["source"]
        )
        account = self.resources[machine]["service_account"][0]["email"]
        assert self.readers(stored["bucket"]) == [f"serviceAccount:{account}"]
        digest = hashlib.sha512(stored["content"].encode()).hexdigest()
        assert whole["verification"] == {"hash": f"sha512-{digest}"}
        return stored["content"]

    def readers(self, bucket):
        bindings = of_type(self.resources, "storage_bucket_iam_binding").values()
        return [name for each in bindings if each["bucket"] == bucket for name in each["members"]]

    def save_as_state(self, path):
        """For the real provider to plan against. The mock knows no defaults."""
        defaults = planned(self.terraform)
        resources = (
            state_entry(each, _overlaid(each["values"], defaults.get(each["address"])))
            for each in self._listed
        )
        write_state(path, {}, resources)


class Deployed:
    """A cluster as if deployed, for the real provider to plan edits to."""

    def __init__(self, project, values, version):
        self._project, self._values = project, values
        project.write("kube_gcp/a.json", values).synth()
        self._terraform = terraform_for(project, "a", version)
        self._state = project.folder / "mocked.tfstate"
        MockedApply(self._terraform).save_as_state(self._state)
        self.changes = {}

    def destroyed(self, edit, *arguments):
        """The addresses that the plan replaces or removes."""
        self._project.write("kube_gcp/a.json", self._values | edit).synth()
        plan = self._terraform.plan("-refresh=false", f"-state={self._state}", *arguments)
        self.changes = {each["address"]: each["change"] for each in plan["resource_changes"]}
        return {address for address, each in self.changes.items() if "delete" in each["actions"]}

    def after(self, address):
        return self.changes[address]["after"]


def _overlaid(mocked, known):
    if isinstance(mocked, dict) and isinstance(known, dict):
        return mocked | {key: _overlaid(mocked.get(key), value) for key, value in known.items()}
    if isinstance(mocked, list) and isinstance(known, list) and len(mocked) == len(known):
        return list(map(_overlaid, mocked, known))
    return mocked if known is None else known
