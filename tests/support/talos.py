"""Stands in for the Talos provider, which the test tools do not include.

Each Talos resource becomes a `terraform_data` with the same arguments, lifecycle and
dependencies. Each machine config is fetched from a loopback server that runs the real talosctl
on the arguments as Terraform has evaluated them. Nothing here shows how a node would answer.
"""

import base64
import json
import re
import tempfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.support.processes import run, serving

_META_ARGUMENTS = ("depends_on", "lifecycle")
CREDENTIALS = {
    name: base64.b64encode(f"the {name}".encode()).decode()
    for name in ("ca_certificate", "client_certificate", "client_key")
}
# What each resource would compute.
_RESULTS = {
    "talos_machine_secrets": {"machine_secrets": "secrets", "client_configuration": "client"},
    "talos_cluster_kubeconfig": {"kubernetes_client_configuration": CREDENTIALS},
}
_REFERENCES = {
    r"data\.(talos_machine_configuration)\.([\w-]+)\.machine_configuration": (
        r"sensitive(data.http.\1_\2.response_body)"
    ),
    r"data\.(talos_client_configuration)\.([\w-]+)\.talos_config": r"jsonencode(local.\1_\2)",
    r"(?<![\w.])(talos_\w+)\.([\w-]+)\.": r"terraform_data.\1_\2.input.",
    r'"(talos_\w+)\.([\w-]+)"': r'"terraform_data.\1_\2"',
}


def stand_in_address(address):
    """Where a Talos resource is in the rewritten stack."""
    return re.sub(r"^(talos_\w+)\.", r"terraform_data.\1_", address)


class TalosStandIn:
    def __init__(self, folder):
        self._folder = folder
        self._secrets = folder / "secrets.yaml"
        self.url = None
        run("talosctl", "gen", "secrets", f"--output-file={self._secrets}")

    def generate(self, arguments):
        """A machine config from the data source's arguments, after talosctl has validated it."""
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            patches = []
            for position, text in enumerate(arguments["config_patches"]):
                Path(scratch, f"{position}.yaml").write_text(text)
                patches.append(f"--config-patch=@{scratch}/{position}.yaml")
            output = Path(scratch, "config.yaml")
            run(
                *["talosctl", "gen", "config", arguments["cluster_name"]],
                arguments["cluster_endpoint"],
                f"--with-secrets={self._secrets}",
                f"--talos-version={arguments['talos_version']}",
                f"--kubernetes-version={arguments['kubernetes_version']}",
                f"--output-types={arguments['machine_type']}",
                f"--output={output}",
                *["--with-docs=false", "--with-examples=false", *patches],
            )
            run("talosctl", "validate", "--strict", "--mode=cloud", f"--config={output}")
            return output.read_text()

    def rewrite(self, stack_folder):
        """Replace the Talos blocks of a synthesized stack. Do it again after each synth."""
        path = stack_folder / "cdk.tf.json"
        text = path.read_text()
        for reference, replacement in _REFERENCES.items():
            text = re.sub(reference, replacement, text)
        stack = json.loads(text)
        stack.get("provider", {}).pop("talos", None)  # a child module has none
        del stack["terraform"]["required_providers"]["talos"]
        for kind in [kind for kind in stack["resource"] if kind.startswith("talos_")]:
            for name, body in stack["resource"].pop(kind).items():
                stack["resource"]["terraform_data"][f"{kind}_{name}"] = _as_data(kind, body)
        for kind in [kind for kind in stack["data"] if kind.startswith("talos_")]:
            for name, body in stack["data"].pop(kind).items():
                meta, stack["locals"][f"{kind}_{name}"] = _split(body)
                if kind == "talos_machine_configuration":
                    self._add_request(stack, f"{kind}_{name}", meta)
        path.write_text(json.dumps(stack, indent=2))

    def _add_request(self, stack, name, meta):
        stack["data"].setdefault("http", {})[name] = meta | {
            "url": self.url,
            "method": "POST",
            "request_body": f"${{jsonencode(local.{name})}}",
        }


def _split(body):
    meta = {key: body[key] for key in _META_ARGUMENTS if key in body}
    return meta, {key: value for key, value in body.items() if key not in (*meta, "//")}


def _as_data(kind, body):
    meta, arguments = _split(body)
    if kind == "talos_machine_secrets":
        # Stricter than the provider, which replaces the secrets only for a lower version.
        meta["triggers_replace"] = arguments.pop("talos_version")
        ignored = meta.get("lifecycle", {}).get("ignore_changes", [])
        ignored[:] = ["triggers_replace" if name == "talos_version" else name for name in ignored]
    return meta | {"input": arguments | _RESULTS.get(kind, {})}


@contextmanager
def talos_stand_in(folder):
    """Gives a `TalosStandIn`."""
    stand_in = TalosStandIn(folder)
    answers = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            if request not in answers:
                try:
                    answers[request] = 200, stand_in.generate(json.loads(request))
                except AssertionError as refusal:
                    print(refusal)  # Terraform fails on this status, but does not show the body
                    answers[request] = 500, ""
            status, text = answers[request]
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with serving(HTTPServer(("127.0.0.1", 0), Handler)) as listener:
        stand_in.url = f"http://127.0.0.1:{listener.server_port}/"
        yield stand_in
