"""The system and the programs that the machines run, from Debian, conda-forge and Go modules."""

import shutil

from tools.built_programs import GO
from tools.layout import install_packages, run, step
from tools.machines.layout import (
    BUILT,
    COREDNS,
    COREDNS_VERSION,
    DEBIAN,
    GO_PROGRAMS,
    KUBERNETES_VERSIONS,
    RECIPES,
    kubernetes_programs,
)

_DEBIAN_PACKAGES = (
    "bind9-dnsutils",
    "busybox-static",
    "ca-certificates",
    "cloud-init",
    "conntrack",
    "containerd",
    "containernetworking-plugins",
    "curl",
    "dbus",
    "e2fsprogs",
    "gawk",
    "iproute2",
    "iptables",
    "kmod",
    "linux-image-cloud-amd64",
    "openssl",
    "qemu-guest-agent",
    "runc",
    "systemd",
    "systemd-resolved",
    "systemd-sysv",
    # The kernel's package needs something that makes an initrd, though none is used.
    "tiny-initramfs",
    "udev",
)
# Static, because the machines' libc is not the host's. Debian has no SELinux labels to restore.
_LINKER_FLAGS = (
    "-s -w -extldflags=-static"
    " -X github.com/coreos/ignition/v2/internal/distro.selinuxRelabel=false"
)


def install_debian() -> None:
    def install() -> None:
        shutil.rmtree(DEBIAN, ignore_errors=True)
        BUILT.mkdir(parents=True, exist_ok=True)
        packages = ",".join(_DEBIAN_PACKAGES)
        # In a mount namespace, so that an interrupted run leaves nothing mounted in the folder.
        bootstrap = ["unshare", "--mount", "mmdebstrap", "--variant=apt", f"--include={packages}"]
        run(*bootstrap, "bookworm", DEBIAN)

    step("Debian 12 (two minutes)", BUILT / ".debian.done", repr(_DEBIAN_PACKAGES), install)


def install_conda_programs() -> None:
    install_packages(COREDNS, [f"coredns =={COREDNS_VERSION}"])
    for version in KUBERNETES_VERSIONS:
        packages = [f"kubernetes-{part} =={version}" for part in ("client", "server")]
        install_packages(kubernetes_programs(version).parent, packages)


def install_go_programs() -> None:
    _install_go_module("ignition-and-flannel", "Ignition and flannel (compiled; a few minutes)")
    _install_go_module("flannel-plugin", "flannel's CNI plugin (compiled)")


def _install_go_module(name: str, title: str) -> None:
    def install() -> None:
        command = ["install", "-tags=netgo,osusergo", f"-ldflags={_LINKER_FLAGS}", "tool"]
        folder = str(GO_PROGRAMS / name)
        run(GO, *command, cwd=RECIPES / name, GOBIN=folder, CGO_ENABLED="1", CC="gcc")

    inputs = _LINKER_FLAGS + (RECIPES / name / "go.mod").read_text()
    step(title, GO_PROGRAMS / name / ".done", inputs, install)
