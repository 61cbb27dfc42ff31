"""A TCP load balancer on loopback."""

import select
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.support.processes import serving


@contextmanager
def balancer(targets):
    """Gives its port. A connection goes to the first port that the dict `targets` has just then."""

    class Relay(BaseRequestHandler):
        def handle(self):
            for port in list(targets.values())[:1]:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as target:
                    _relay({self.request: target, target: self.request})

    listener = ThreadingTCPServer(("127.0.0.1", 0), Relay)
    listener.daemon_threads = True
    with serving(listener):
        yield listener.server_address[1]


def _relay(peers):
    while True:
        for source in select.select(peers, [], [])[0]:
            if not (received := source.recv(2**16)):
                return
            peers[source].sendall(received)
