"""Runs a node's real user data in a folder, with stand-ins for whatever needs a machine."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from ssl import PROTOCOL_TLS_SERVER, SSLContext

import yaml

from tests.support.processes import run, serving

_SYSTEM_PATH = re.compile(r"(?<![\w./-])/(etc|var/lib|usr/local|dev/disk)/")
# Nothing else is on the node's PATH, so no script can reach this machine's own disks or firewall.
_REAL_TOOLS = ("cat", "curl", "grep", "install", "ln", "mkdir", "sh", "touch")
_STAND_INS = {
    "iptables": 'case "$*" in *--check*) exit 1;; esac',
    "systemctl": "",
    "wipefs": 'cat "$2"',
    "mkfs.ext4": 'echo ext4 >"$4"',
    "mount": 'touch "$NODE/mounted"',
    "mountpoint": 'test -e "$NODE/mounted"',
    "sleep": f"{shutil.which('sleep')} 0.1",
}
# In place of k3s's installer.
INSTALLER = """\
echo "k3s $1 $INSTALL_K3S_CHANNEL" >>"$NODE/calls"
cat "$NODE/etc/rancher/k3s/config.yaml" >"$NODE/first-config.yaml"
if [ "$1" = server ]; then mkdir -p "$NODE/var/lib/rancher/k3s/server/db/etcd/member/wal"; fi
"""


class FakeNode:
    def __init__(self, root, cluster, name, replacements):
        self.root = root
        for path, file in cluster.files(name).items():
            content = _SYSTEM_PATH.sub(lambda found: f"{root}{found[0]}", file["content"])
            for old, new in replacements.items():
                content = content.replace(old, new)
            self.write(path, content).chmod(int(file["permissions"], 8))
        self.write("/etc/fstab", "")
        self.write("/calls", "")
        for tool, body in _STAND_INS.items():
            self.stand_in(tool, body)
        for tool in _REAL_TOOLS:
            (root / "bin" / tool).symlink_to(shutil.which(tool))
        (root / "bin/python3").symlink_to(sys.executable)
        volume = cluster.of_kind("blockstorage_volume_v3").get(name)
        device = f"by-id/virtio-{volume['id'][:20]}" if volume else "by-label/ephemeral0"
        self.disk = self.write(f"/dev/disk/{device}", "")
        self._command = [root / "usr/local/lib/k3s-boot/install.sh"]
        self._env = {"PATH": str(root / "bin"), "NODE": str(root)}

    def write(self, path, content):
        target = self.root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(content)
        return target

    def stand_in(self, tool, body):
        script = f'#!/bin/sh\necho "{tool} $*" >>"$NODE/calls"\n{body}\n'
        self.write(f"/bin/{tool}", script).chmod(0o755)

    def keep_disk(self):
        """As if the instance were new and its volume were not."""
        self.disk.write_text("ext4")
        self.write("/var/lib/rancher/k3s/server/db/etcd/member/wal/0.wal", "data")

    def calls(self):
        return [line.split()[0] for line in (self.root / "calls").read_text().splitlines()]

    def started_with(self):
        return yaml.safe_load((self.root / "first-config.yaml").read_text())

    def restarts_with(self):
        return yaml.safe_load((self.root / "etc/rancher/k3s/config.yaml").read_text())

    def boot(self, **options):
        return run(*self._command, env=self._env, timeout=120, **options)

    @contextmanager
    def booting(self):
        process = subprocess.Popen(
            self._command, env=self._env, stderr=subprocess.DEVNULL, start_new_session=True
        )
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


class _AnswersAnything(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def running_k3s(address, port, certificate, key):
    """Something that answers with the given certificate, as a running server does."""
    tls = SSLContext(PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    web = HTTPServer((address, port), _AnswersAnything)
    web.socket = tls.wrap_socket(web.socket, server_side=True)
    return serving(web)
