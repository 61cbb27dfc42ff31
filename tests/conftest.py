"""Keeps every test on loopback, with the project's own tools and no real credentials."""

import os

import pytest

import constructs_lib  # noqa: F401  before any test imports a binding, so that it loads lazily
from tests.support.kubernetes import bare_cluster
from tests.support.processes import ROOT
from tests.support.project import Project

_CREDENTIAL_PREFIXES = ("AWS_", "CLOUDSDK_", "GOOGLE_", "HELM_", "KUBE", "OS_", "TF_")

for name in list(os.environ):
    if name.startswith(_CREDENTIAL_PREFIXES) or name in ("CLUSTERS_DIR", "CDKTF_OUTDIR"):
        del os.environ[name]
os.environ.update(
    PATH=os.pathsep.join([str(ROOT / ".venv/bin"), str(ROOT / ".tools/bin"), os.environ["PATH"]]),
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    GOOGLE_OAUTH_ACCESS_TOKEN="testing",
    KUBECONFIG=os.devnull,
    CHECKPOINT_DISABLE="1",
    TF_IN_AUTOMATION="1",
    TF_INPUT="0",
    GOGC="300",  # hundreds of short Terraform runs would spend a fifth of their time collecting
    TF_DISABLE_PLUGIN_TLS="1",  # or each would make keys for every provider that it starts
    TF_CLI_ARGS_providers_lock=f"-fs-mirror={ROOT / '.tools/plugins'}",
)


@pytest.fixture(scope="session", autouse=True)
def _providers_come_from_the_mirror(tmp_path_factory):
    settings = tmp_path_factory.mktemp("terraform") / "terraformrc"
    mirror = ROOT / ".tools/plugins"
    settings.write_text(f'provider_installation {{\n filesystem_mirror {{ path = "{mirror}" }}\n}}')
    os.environ["TF_CLI_CONFIG_FILE"] = str(settings)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Real etcd and kube-apiserver, with no nodes and no controllers."""
    with bare_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running
