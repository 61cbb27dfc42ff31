"""Starts jsii's kernel, the Node process that the bindings run in, ahead of `import cdktf`.

jsii would start it only at that import, and behind a second process that relays each request.
"""

import atexit
import importlib.util
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from providers import node

_PROGRAM = "program.js"
# The kernel talks on descriptor 3, which Popen has no argument for.
_INPUT_AS_3 = ["/bin/sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh"]
_OPTIONS = ["--max-old-space-size=4096", "--max-semi-space-size=32", "--preserve-symlinks"]


class Kernel:
    """Boots in the background from the moment that it is made, and ends with this process."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._connection, theirs = socket.socketpair()
        self._in_use = False
        # Node would leave our own output non-blocking if it shared it.
        self._log = Path(self._folder.name, "log")
        with theirs, self._log.open("wb") as log:
            command = [*_INPUT_AS_3, node.command(), *_OPTIONS, self._unpack()]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=log, stderr=log)
        atexit.register(self._stop)

    def hand_to_jsii(self) -> None:
        """Does nothing if jsii is loaded, as it may then have a kernel of its own."""
        if "jsii" not in sys.modules:
            from providers.kernel_channel import use_channel

            use_channel(self._connection)
            self._in_use = True

    def _unpack(self) -> str:
        package = importlib.util.find_spec("jsii")
        assert package is not None
        embedded = Path(str(package.origin)).parent / "_embedded/jsii"
        for name in (_PROGRAM, "runtime-index-worker.js"):
            Path(self._folder.name, name).write_bytes((embedded / f"lib__{name}").read_bytes())
        return str(Path(self._folder.name, _PROGRAM))

    def _stop(self) -> None:
        if self._in_use:
            with suppress(OSError):  # it has died, and its log says why
                self._connection.sendall(b'{"exit":0}\n')
        else:
            self._process.kill()
        self._process.wait()
        if self._in_use:
            sys.stderr.write(self._log.read_text(errors="replace"))
        self._connection.close()
        self._folder.cleanup()
