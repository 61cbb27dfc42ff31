"""Container images of one layer, each with a real program and only what it needs to run."""

import hashlib
import json
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from constructs_lib.model.versions.addons import FLANNEL_IMAGE
from constructs_lib.model.versions.kubernetes import component_image
from tools.machines import layout
from tools.machines.layout import DEBIAN, GO_PROGRAMS

_PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"
_COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
_XTABLES = "/usr/sbin/xtables-nft-multi"


@dataclass(frozen=True)
class Contents:
    # By path in the image: the file to copy there, or a link's target.
    files: dict[str, Path] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)

    def __add__(self, other: "Contents") -> "Contents":
        return Contents(self.files | other.files, self.links | other.links)


@dataclass(frozen=True)
class Image:
    name: str
    contents: Contents
    entrypoint: tuple[str, ...] = ()


def images() -> list[Image]:
    busybox, iptables = _busybox(), _iptables()
    flannel = GO_PROGRAMS / "ignition-and-flannel"
    flanneld = {
        "/opt/bin/flanneld": flannel / "flannel",
        "/opt/bin/install-conf": flannel / "install_conf",
    }
    plugin = Contents({"/flannel": GO_PROGRAMS / "flannel-plugin/flannel"})
    coredns = Contents({"/coredns": layout.COREDNS / "bin/coredns"}) + _libc()
    # Like the real one, it ends when asked to. A plain `sleep` would hold up a shutdown.
    pause = ("/bin/sh", "-c", "trap exit INT TERM; sleep 100000d & wait")
    listed = [
        Image(layout.PAUSE_IMAGE, busybox, pause),
        Image(layout.BUSYBOX_IMAGE, busybox + _libc()),
        Image(layout.COREDNS_IMAGE, coredns, ("/coredns",)),
        Image(layout.FLANNEL_PLUGIN_IMAGE, plugin + busybox),
        Image(FLANNEL_IMAGE, Contents(flanneld) + busybox + iptables),
    ]
    for version in layout.KUBERNETES_VERSIONS:
        listed += [_component(program, version, _libc()) for program in _COMPONENTS]
        listed.append(_component("kube-proxy", version, iptables))
    return listed


def write_archive(image: Image, archive: Path) -> None:
    """In the format of `docker save`, which containerd imports."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_layer(image.contents, folder / "layer.tar")
        with (folder / "layer.tar").open("rb") as layer:
            digest = hashlib.file_digest(layer, "sha256").hexdigest()
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": [_PATH, *layout.GO_ENVIRONMENT], "Entrypoint": image.entrypoint},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        }
        manifest = [{"Config": "config.json", "RepoTags": [image.name], "Layers": ["layer.tar"]}]
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "manifest.json").write_text(json.dumps(manifest))
        with tarfile.open(archive, "w") as packed:
            for file in folder.iterdir():
                packed.add(file, file.name)


def _write_layer(contents: Contents, layer: Path) -> None:
    with tarfile.open(layer, "w", dereference=True) as packed:
        for path, source in contents.files.items():
            packed.add(source, path)
        for path, target in contents.links.items():
            link = tarfile.TarInfo(path.lstrip("/"))
            link.type, link.linkname = tarfile.SYMTYPE, target
            packed.addfile(link)


def _component(program: str, version: str, needs: Contents) -> Image:
    own = Contents({f"/usr/local/bin/{program}": layout.kubernetes_programs(version) / program})
    return Image(component_image(program, version), own + needs)


def _busybox() -> Contents:
    applets = _ask_debian("busybox", "--list").split()
    links = {f"/bin/{applet}": "busybox" for applet in applets if applet != "busybox"}
    return _from_debian("/bin/busybox") + Contents(links=links)


def _iptables() -> Contents:
    modules = (DEBIAN / "usr/lib/x86_64-linux-gnu/xtables").iterdir()
    paths = [_XTABLES, *(f"/{module.relative_to(DEBIAN)}" for module in modules)]
    libraries = re.findall(r"(/\S+) \(0x", _ask_debian("ldd", *paths))
    names = [f"{ip}tables{end}" for ip in ("ip", "ip6") for end in ("", "-restore", "-save")]
    links = {f"/usr/sbin/{name}": _XTABLES for name in names}
    return _from_debian(*paths, *libraries, "/etc/protocols") + Contents(links=links) + _libc()


def _libc() -> Contents:
    names = ("libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2", "ld-linux-x86-64.so.2")
    libraries = [f"/lib/x86_64-linux-gnu/{name}" for name in names]
    return _from_debian(*libraries, "/lib64/ld-linux-x86-64.so.2")


def _from_debian(*paths: str) -> Contents:
    # Resolved inside the system, where an absolute link does not lead to the host's file.
    sources = _ask_debian("realpath", *paths).splitlines()
    pairs = zip(paths, sources, strict=True)
    return Contents({path: DEBIAN / source.lstrip("/") for path, source in pairs})


def _ask_debian(*command: str) -> str:
    return subprocess.check_output(["chroot", DEBIAN, *command], text=True)
