"""An add-on stack on its own, as any module would make it."""

import json
from contextlib import chdir, contextmanager
from datetime import UTC, datetime, timedelta

import yaml
from cdktf import TerraformVariable
from constructs import Construct
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from constructs_lib import ClusterStack
from constructs_lib.core.addons import AddonStack
from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.addons.inputs import AddonsInput
from constructs_lib.model.base import Config
from constructs_lib.model.cluster_access import KeyPair
from tests.support.kubernetes import bare_cluster

REMOTE = {"chart": "web", "repository": "https://charts.example.com", "version": "1.2.3"}
CHART_YAML = "apiVersion: v2\nname: local\nversion: 0.1.0\n"


class Inputs(Config):
    addons: AddonsInput = None


def manifest(kind, name, api_version="v1", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}


def definition(kind, **fields):
    """Of a kind in example.com, whose spec has these fields, each with its type."""
    plural = f"{kind.lower()}s"
    spec = {"type": "object", "properties": {name: {"type": it} for name, it in fields.items()}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return manifest(
        "CustomResourceDefinition",
        f"{plural}.example.com",
        "apiextensions.k8s.io/v1",
        spec={
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    )


def write_files(folder, files):
    """A list is written as YAML documents."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = yaml.safe_dump_all(content) if isinstance(content, list) else content
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())


def synth_addons(project, addons, files=None, then=None, **shared):
    """Makes the stacks "a" and "a-addons". `then` adds to the second, as a user's program would."""
    write_files(project.folder, files or {})
    with chdir(project.folder):
        config = Inputs(addons=addons)
    app = project.app()
    stack = addon_stack(app)
    stack.install(config.addons, **shared)
    if then:
        then(stack)
    app.synth()
    return project


@contextmanager
def cluster_for(project, folder):
    """A real API server, which the synthesized stack "a" then leads to."""
    admin = administrator()
    (folder / "clients.crt").write_text(admin.certificate)
    with bare_cluster(folder, f"--client-ca-file={folder}/clients.crt") as kubectl:
        (endpoint,) = json.loads(kubectl.kubeconfig.read_text())["clusters"]
        project.terraform(
            "a",
            TF_VAR_server=endpoint["cluster"]["server"],
            TF_VAR_authority=(folder / "apiserver.crt").read_text(),
            TF_VAR_certificate=admin.certificate,
            TF_VAR_key=admin.key,
        ).init().apply()
        yield kubectl


def addon_stack(app):
    stack = ClusterStack(app, "a")
    server, authority, certificate, key = (
        TerraformVariable(stack, name).string_value
        for name in ("server", "authority", "certificate", "key")
    )
    owner = ModuleScope(Construct(stack, "cluster"))
    return AddonStack(owner, server, authority, KeyPair(certificate, key))


def administrator():
    """A certificate that is its own authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=admin,O=system:masters")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    return KeyPair(
        builder.sign(key, hashes.SHA256()).public_bytes(pem).decode(),
        key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode(),
    )
