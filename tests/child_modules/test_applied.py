"""Ignition with add-ons, and flannel: applied from HCL, twice in one root, on real API servers."""

import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from constructs_lib.model.errors import InputError
from tests.child_modules.support import as_module, call, from_the_manual, root
from tests.secrets.places import example_of
from tests.support.charts import helm_environment
from tests.support.kubernetes import bare_cluster
from tests.support.plans import plan_errors
from tests.support.processes import run, wait_until
from tests.support.project import Project

pytestmark = pytest.mark.slow

NAMES = ("prod", "stage")
TEXT = 'a "b" ${HOME} %{x} \\n ${file("files/cluster/facts.yaml")}'
NOTE = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: note}
data: {text: {{ .Values.text | quote }}, copies: {{ .Values.copies | quote }}}
"""
IGNITION = example_of("ignition_kubernetes") | {
    "etcd": {"member_names": ["a", "b", "c"]},
    "addons": {"note": {"chart": "./note", "values": {"text": TEXT, "copies": 1}}},
}
IGNITION_VARIABLES = (
    *("internal_endpoint", "etcd_endpoints", "certs.ca_cert", "certs.ca_key"),
    *("addons.note.values.text", "addons.note.values.copies"),
)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Each has an authority of its own, which stands for the one that its nodes would get."""
    with ExitStack() as running:
        found = {}
        for name in NAMES:
            folder = tmp_path_factory.mktemp(name)
            certificate, key = folder / "apiserver.crt", folder / "apiserver.key"
            write_authority(certificate, key)
            flags = f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}"
            cluster = bare_cluster(folder, f"--client-ca-file={certificate}", *flags)
            found[name] = running.enter_context(cluster)
        yield found


def write_authority(certificate, key):
    """It also serves, at 127.0.0.1."""
    own, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=ca")
    now, day = datetime.now(UTC), timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = (
        x509.CertificateBuilder(name, name, own.public_key(), 1, now - day, now + day)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(address, critical=False)
        .sign(own, hashes.SHA256())
    )
    certificate.write_bytes(signed.public_bytes(Encoding.PEM))
    key.write_bytes(own.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))


def calls(name, server, ignition, flannel):
    folder = server.kubeconfig.parent
    url = yaml.safe_load(server.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
    authority = [
        f'certs_ca_cert = file("{folder}/apiserver.crt")',
        f'certs_ca_key = file("{folder}/apiserver.key")',
    ]
    providers = f"providers = {{ kubernetes = kubernetes.{name} }}"
    return (
        call(name, "nodes", *authority, **{"internal_endpoint": url} | ignition),
        from_the_manual("infra/addons.tf").replace("prod", name).replace("ireland", "nodes"),
        call(f"{name}_flannel", "overlay", providers, **flannel),
    )


def finish_the_job(server):
    """Add-ons wait for a Job that needs the pod network, and no node is here to run it."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
    status = {"succeeded": 1, "startTime": now, "completionTime": now, "conditions": conditions}
    job = "job", "wait-for-pod-network", "--namespace=kube-system", "--subresource=status"
    patched = server("patch", *job, f"--patch={json.dumps({'status': status})}", check=False)
    assert not patched.returncode or "not found" in patched.stderr, patched.stderr
    time.sleep(1)  # each kubectl takes time from the apply
    return not patched.returncode


@pytest.fixture(scope="module")
def applied(tmp_path_factory, servers):
    """Gives what rewrites the root, with edits to the calls for stage."""
    project = Project(tmp_path_factory.mktemp("applied") / "project")
    project.write(
        "ignition_kubernetes/note/Chart.yaml", "{apiVersion: v2, name: note, version: 1.0.0}"
    )
    project.write("ignition_kubernetes/note/templates/note.yaml", NOTE)
    project.write("ignition_kubernetes/nodes.json", as_module(IGNITION, *IGNITION_VARIABLES))
    overlay = as_module({"labels": {"team": "a"}}, "cluster_cidr", "vxlan_id", "labels")
    project.write("flannel/overlay.json", overlay).synth()
    members = [f"https://10.1.0.{number}:2379" for number in (1, 2, 3)]

    def edited(ignition=(), flannel=()):
        ignition = {"addons_note_values_copies": 2, "etcd_endpoints": members, **dict(ignition)}
        flannel = {"cluster_cidr": "10.2.0.0/16", "vxlan_id": 7, **dict(flannel)}
        return root(
            project,
            *calls("prod", servers["prod"], {}, {"cluster_cidr": "10.244.0.0/16"}),
            *calls("stage", servers["stage"], ignition, flannel),
            'output "etcd" {\n value = module.stage.etcd_ignition\n sensitive = true\n}',
            **helm_environment(project.folder),
        )

    with ThreadPoolExecutor() as background:
        applying = background.submit(edited().init().apply)
        for server in servers.values():
            wait_until(lambda server=server: applying.done() or finish_the_job(server), "the Job")
        applying.result()
    return edited


def refusals(terraform, *arguments):
    result = terraform("plan", "-json", "-refresh=false", *arguments, check=False)
    return sorted(each["detail"].partition("\n")[0] for each in plan_errors(result))


def test_each_call_reaches_its_own_cluster_with_its_own_values(applied, servers):
    def found(server):
        stored = server.get("configmap", "flannel", "--namespace=kube-system")["data"]
        network = json.loads(stored["net-conf.json"])
        note = server.get("configmap", "note")["data"]
        return network["Network"], network["Backend"]["VNI"], note["copies"], note["text"]

    assert found(servers["prod"]) == ("10.244.0.0/16", 1, "1", TEXT)
    assert found(servers["stage"]) == ("10.2.0.0/16", 7, "2", TEXT)
    members = applied().outputs()["etcd"]
    assert len(members) == 3
    for config in members.values():
        run("ignition-validate", "-", input=config)
    assert applied().changes() == {}


def test_guards_refuse_an_edit_through_a_variable_and_name_the_way_ahead(applied):
    others = [f"https://10.9.0.{number}:2379" for number in (1, 2, 3)]
    terraform = applied({"etcd_endpoints": others}, {"cluster_cidr": "10.3.0.0/16"})

    of_flannel, *of_etcd = refusals(terraform)

    assert of_flannel.startswith("cluster_cidr is fixed")
    assert [each.startswith("etcd_endpoints") for each in of_etcd] == [True] * 3
    way_ahead = re.search(r"-replace='(.+)'", of_flannel)[1].replace("NAME", "stage_flannel")
    assert refusals(applied((), {"cluster_cidr": "10.3.0.0/16"}), f"-replace={way_ahead}") == []


def test_terraform_checks_what_a_variable_is_given(applied):
    flannel = {"cluster_cidr": "10.2.0.1/16", "vxlan_id": 0, "labels": {"other": "a b"}}

    found = refusals(applied({"etcd_endpoints": ["https://a:1", "https://b:2379"]}, flannel))

    for start in (
        "cluster_cidr must be a range in CIDR form",
        "vxlan_id must be at least 1",
        "labels must have exactly the keys team",
        "Each of labels must be at most 63 letters",
        "etcd_endpoints must have a length of 3",
        "etcd_endpoints[0] must be https://HOST:2379",
    ):
        assert any(each.startswith(start) for each in found), (start, found)


def test_a_root_with_variables_becomes_a_module_and_keeps_its_state(project, servers):
    env = {"KUBE_CONFIG_PATH": servers["prod"].kubeconfig}
    values = {"daemonset_name": "moved", "cluster_role_name": "moved"}
    project.write("flannel/overlay.json", values | {"stack": {"variables": ["cluster_cidr"]}})
    project.synth().terraform("overlay", TF_VAR_cluster_cidr="10.5.0.0/16", **env).init().apply()
    project.write("flannel/overlay.json", as_module(values, "cluster_cidr"))

    with pytest.raises(InputError, match=r"while tfstate/overlay\.tfstate holds its resources"):
        project.synth()

    terraform = root(project, call("prod", "overlay", cluster_cidr="10.5.0.0/16"), **env)
    project.run("sh", "-ec", from_the_manual("move-state.sh"))
    project.synth()
    assert terraform.init().changes() == {}

    shutil.rmtree(project.stack_folder("overlay") / ".terraform")  # as in a new clone
    env["TF_VAR_cluster_cidr"] = "10.5.0.0/16"
    deploy = project.run("cdktf", "deploy", "--auto-approve", "--skip-synth", env=env, check=False)
    assert deploy.returncode
    assert "overlay is a child module" in deploy.stdout + deploy.stderr
