"""What is built for the machines, and where it goes."""

from pathlib import Path

from tools.layout import SOURCES, TOOLS

# Each gets an extension, and its images on the one disk. The tests use the last by default.
KUBERNETES_VERSIONS = ("1.33.4", "1.34.3")
COREDNS_VERSION = "1.8.4"

# No registry has these. CoreDNS's is named apart because it is older than the one that nodes get.
PAUSE_IMAGE = "machines.test/pause:1"
BUSYBOX_IMAGE = "machines.test/busybox:1"
COREDNS_IMAGE = f"machines.test/coredns:{COREDNS_VERSION}"
FLANNEL_PLUGIN_IMAGE = "machines.test/flannel-plugin:0.9.1"

# For every Go program on a machine: fewer collections and signals, which are slow to emulate.
GO_ENVIRONMENT = ("GOGC=400", "GODEBUG=asyncpreemptoff=1")

RECIPES = SOURCES / "machines"
BUILT = TOOLS / "machines"
DEBIAN = BUILT / "debian"
GO_PROGRAMS = BUILT / "go"
COREDNS = BUILT / "coredns"
KERNEL = DEBIAN / "vmlinuz"
ROOT_DISK = BUILT / "root.img"
DOWNLOADS = BUILT / "downloads"
ETCD_RELEASE = DOWNLOADS / "etcd.tar.gz"
LOGS = BUILT / "logs"


def kubernetes_programs(version: str) -> Path:
    return BUILT / f"kubernetes-{version}" / "bin"


def kubernetes_extension(version: str) -> Path:
    return DOWNLOADS / f"kubernetes-{version}.raw"


def fingerprint(*paths: Path) -> str:
    """Of the files at or under the paths. For what a step has built, give that step's stamp."""
    files = [file for path in paths for file in [path, *sorted(path.rglob("*"))] if file.is_file()]
    return repr([(str(file), file.read_bytes()) for file in files])
