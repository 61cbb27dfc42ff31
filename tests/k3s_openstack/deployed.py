"""A mocked apply, from which the real OpenStack provider plans. It only looks things up."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from constructs_lib.model.free_form import deep_merge
from tests.k3s_openstack.clusters import SECRETS
from tests.k3s_openstack.mock_cloud import EXTERNAL_NETWORKS, IMAGE_ID, SUBNET_RANGE, evaluate
from tests.support.plans import refused_settings
from tests.support.processes import serving


class _Lookups(BaseHTTPRequestHandler):
    """Keystone's login, and what the stack reads: an image, a subnet and the external network."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        endpoint = {"interface": "public", "url": f"http://{self.headers['Host']}/"}
        catalog = [{"type": kind, "endpoints": [endpoint]} for kind in ("image", "network")]
        self._send(201, {"token": {"catalog": catalog}})

    def do_GET(self):
        asked = parse_qs(urlsplit(self.path).query)
        names = asked.get("name", ["public"]) if asked.get("router:external") == ["true"] else []
        answers = {
            "/v2.0/networks": {"networks": [{"id": EXTERNAL_NETWORKS[name]} for name in names]},
            "/": {"versions": [{"id": "v2.0", "status": "CURRENT"}]},
            "/v2/images": {"images": [{"id": IMAGE_ID}]},
            "/v2.0/subnets": {"subnets": [{"id": "subnet-1", "cidr": SUBNET_RANGE}]},
        }
        self._send(200, answers[urlsplit(self.path).path])

    def _send(self, status, answer):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-Subject-Token", "testing")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def lookups():
    """Gives the environment that leads the provider to them."""
    web = ThreadingHTTPServer(("127.0.0.1", 0), _Lookups)
    with serving(web):
        yield SECRETS | {
            "OS_AUTH_URL": f"http://127.0.0.1:{web.server_port}/v3",
            "OS_APPLICATION_CREDENTIAL_ID": "testing",
            "OS_APPLICATION_CREDENTIAL_SECRET": "testing",
        }


class Deployed:
    def __init__(self, project, values, cloud):
        self.project, self.values = project, values
        self.terraform = project.terraform("a", **cloud)
        self.edit()
        self.applied = evaluate(project, "a", **SECRETS)
        self.state = project.folder / "tfstate/a.tfstate"
        self.applied.save_as_state(self.state)

    def edit(self, **values):
        """Always from the deployed values."""
        self.project.write("k3s_openstack/a.json", deep_merge(self.values, values)).synth()
        return self

    def plan(self, *arguments):
        return self.terraform.plan("-refresh=false", *arguments)

    def settle(self):
        """Adds the provider's defaults, which a mocked apply lacks, so that a plan is empty."""
        planned = {each["address"]: each["change"] for each in self.plan()["resource_changes"]}
        state = json.loads(self.state.read_text())
        for resource in state["resources"]:
            change = planned.get(f"{resource['type']}.{resource['name']}")
            if change and change["actions"] == ["update"]:
                (instance,) = resource["instances"]
                instance["attributes"] |= change["after"]
        self.state.write_text(json.dumps(state))
        return self

    def try_plan(self, *arguments):
        return self.terraform("plan", "-json", "-refresh=false", *arguments, check=False)

    def refusals(self, *arguments):
        return refused_settings(self.try_plan(*arguments))

    @contextmanager
    def drifted(self, kind, attributes):
        """As if a refresh had read these for each resource of a kind. With None, they are gone."""
        before = self.state.read_text()
        state = json.loads(before)
        for resource in state["resources"]:
            if resource["type"] == f"openstack_{kind}" and attributes is None:
                resource["instances"] = []
            elif resource["type"] == f"openstack_{kind}":
                resource["instances"][0]["attributes"] |= attributes
        self.state.write_text(json.dumps(state))
        try:
            yield self.edit()
        finally:
            self.state.write_text(before)
