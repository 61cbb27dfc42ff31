"""Starts jsii's kernel, the Node process that the bindings run in, ahead of `import cdktf`.

jsii would start it only at that import, and behind a second process that relays each request.
"""

import atexit
import importlib.util
import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from kubesynth_providers import lazy

# Node runs these before the kernel, in this order.
PRELOADS = [
    "start_and_exit.js",
    "../lazy_index.js",
    "lazy_zip.js",
    "no_source_maps.js",
    "no_token_stacks.js",
    "no_type_messages.js",
    "only_tokens.js",
    "promises.js",
]

_PROGRAM = "program.js"
# The kernel talks on descriptor 3, which Popen has no argument for.
_INPUT_AS_3 = ["/bin/sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh"]
_OPTIONS = [
    "--max-old-space-size=4096",
    "--preserve-symlinks",
    # Python needs the other core, and a run is too short for optimized code to pay for itself.
    "--no-opt",
    "--single-threaded-gc",
    # Nearly all that the kernel makes lives until its end.
    "--initial-old-space-size=128",
    "--min-semi-space-size=16",
]


def node_command() -> str:
    """Prefers the Node that was installed beside Python, even if the venv is not activated."""
    beside_python = Path(sys.executable).with_name("node")
    return os.environ.get("JSII_NODE") or (str(beside_python) if beside_python.exists() else "node")


class Kernel:
    """Boots and loads CDKTF in the background, and ends with this process."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._connection, theirs = socket.socketpair()
        with suppress(OSError):  # room for Python to run ahead, if the system allows that much
            self._connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**22)
        self._is_in_use = False
        # Node would leave our own output non-blocking if it shared it.
        self._log = Path(self._folder.name, "log")
        preloads = [f"--require={Path(__file__).parent / name}" for name in PRELOADS]
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*_INPUT_AS_3, node_command(), *_OPTIONS, *preloads, self._unpack()],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                env=os.environ | {"TMPDIR": self._folder.name},  # so that a kill leaves no files
            )
        atexit.register(self.stop)
        for name in ("constructs", "cdktf"):
            self.load(name, name)

    def load(self, assembly: str, package: str) -> None:
        """Has Node load the assembly of a Python package, ahead of that package's import."""
        (tarball,) = _folder_of(package).glob("_jsii/*.jsii.tgz")
        version = tarball.name.rpartition("@")[2].removesuffix(".jsii.tgz")
        request = {"promise": "", "api": "load", "name": assembly, "version": version}
        line = json.dumps(request | {"tarball": str(tarball)})
        with suppress(OSError):  # it is not running, which the first real request will report
            self._connection.sendall(f"{line}\n".encode())

    def load_bindings(self, provider: str) -> None:
        self.load(f"@cdktf/provider-{provider}", f"cdktf_cdktf_provider_{provider}")

    def hand_to_jsii(self) -> None:
        """Imports jsii and cdktf, which Python does while Node loads."""
        from kubesynth_providers.shortcuts.channel import Channel

        self._is_in_use = True
        channel = Channel(self._connection, self._why_it_stopped)
        # Only now, as it imports cdktf, which must find the channel.
        from kubesynth_providers.shortcuts.promises import make_promises

        make_promises(channel.post)
        lazy.node_is_hooked = True

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if self._is_in_use:
            sys.stderr.write(self._wait())
        else:
            # As after a mistake in a cluster file. jsii's cache recovers from a kill.
            self._process.kill()
            self._process.wait()
        self._connection.close()
        self._folder.cleanup()

    def _why_it_stopped(self, had_started: bool) -> str:
        said = self._wait().strip()
        if had_started:
            return f"Node stopped with status {self._process.returncode}.\n{said}".strip()
        return (
            f"kubesynth cannot run Node as {node_command()} ({said or 'it ended at once'}); "
            "run `kubesynth setup`, or install Node 22 on PATH, or name it in JSII_NODE."
        )

    def _unpack(self) -> str:
        embedded = _folder_of("jsii") / "_embedded/jsii"
        for name in (_PROGRAM, "runtime-index-worker.js"):
            Path(self._folder.name, name).write_bytes((embedded / f"lib__{name}").read_bytes())
        return str(Path(self._folder.name, _PROGRAM))

    def _wait(self) -> str:
        """Ends its input, and so the kernel. Gives what it printed, once."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)
        self._process.wait()
        said = self._log.read_text(errors="replace")
        self._log.write_text("")
        return said


def _folder_of(package: str) -> Path:
    """Found without importing it."""
    spec = importlib.util.find_spec(package)
    assert spec is not None
    return Path(str(spec.origin)).parent
