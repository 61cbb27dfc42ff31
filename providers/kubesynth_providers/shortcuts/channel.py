"""Points jsii at a kernel that runs already."""

import json
import socket
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from jsii._kernel.providers import process
from jsii._kernel.types import LoadRequest


class Channel(process._NodeProcess):
    def __init__(self, connection: socket.socket, why_it_stopped: Callable[[bool], str]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._connection = connection
        self._process: Any = SimpleNamespace(
            stdin=SimpleNamespace(write=connection.sendall, flush=lambda: None),
            stdout=connection.makefile("rb"),
        )
        self._encode = json.JSONEncoder(default=process.jdefault, check_circular=False).encode
        self._why_it_stopped = why_it_stopped
        try:
            self.handshake()
        except (ConnectionError, json.JSONDecodeError):
            sys.exit(why_it_stopped(False))
        process.ProcessProvider._process = self  # type: ignore[method-assign]

    def start(self) -> None:
        """`Kernel` starts and stops the process."""

    stop = start

    def send(self, request: Any, response_type: Any) -> Any:
        if isinstance(request, LoadRequest):
            return self.post({"promise": "", **self._serializer.unstructure(request)})
        try:
            return super().send(request, response_type)
        except (ConnectionError, json.JSONDecodeError):
            sys.exit(self._why_it_stopped(True))

    def post(self, request: dict[str, Any]) -> None:
        """Sends a request that promises.js leaves unanswered."""
        try:
            self._connection.sendall(f"{self._encode(request)}\n".encode())
        except ConnectionError:
            sys.exit(self._why_it_stopped(True))
