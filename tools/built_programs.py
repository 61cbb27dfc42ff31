"""Installs the programs that conda-forge lacks, from Go modules."""

import subprocess

from constructs_lib.toolchain.steps import link
from tools.layout import ENVS, MIRROR, SOURCES, TOOLS, TOOLS_BIN, run, step

GO = ENVS / "go" / "bin" / "go"
ETCD = TOOLS / "etcd"


def install_go_programs() -> None:
    folder = TOOLS / "go"

    def ask_go(*arguments: str) -> list[str]:
        return subprocess.check_output([GO, *arguments], cwd=SOURCES / "go", text=True).split()

    def install() -> None:
        run(GO, "install", "tool", cwd=SOURCES / "go", GOBIN=str(folder), CGO_ENABLED="0")
        link(folder / "validate", TOOLS_BIN / "ignition-validate")
        name = "terraform-provider-openstack"
        _, version = ask_go("list", "-m", f"github.com/{name}/{name}/v3")
        platform = "_".join(ask_go("env", "GOOS", "GOARCH"))
        release = MIRROR / "registry.terraform.io" / name / "openstack" / version.lstrip("v")
        link(folder / name, release / platform / f"{name}_{version}")

    step(
        "the OpenStack provider and ignition-validate (compiled; a few minutes)",
        folder / ".done",
        (SOURCES / "go/go.mod").read_text(),
        install,
    )


def install_etcd() -> None:
    """The release that nodes get. conda-forge's is two minors older."""

    def install() -> None:
        run(GO, "install", "tool", cwd=SOURCES / "etcd", GOBIN=str(ETCD), CGO_ENABLED="0")
        (ETCD / "server").replace(ETCD / "etcd")

    inputs = (SOURCES / "etcd/go.mod").read_text()
    step("etcd (compiled; a minute or two)", ETCD / ".done", inputs, install)
    for program in ("etcd", "etcdctl", "etcdutl"):
        link(ETCD / program, TOOLS_BIN / program)
