"""Runs commands and servers. A missing tool is an error, never a skip."""

import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None, env=None, input=None, check=True, timeout=900):
    """With `check`, a failure shows the command's own output."""
    result = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        input=input or "",
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    if check and result.returncode:
        raise AssertionError(
            f"{command} exited {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
    return result


_HANDED_OUT = set()


def free_port():
    while True:
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            port = listener.getsockname()[1]
        if port not in _HANDED_OUT:
            _HANDED_OUT.add(port)
            return port


def wait_until(condition, what, seconds=180):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.25)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server(command, log, ready, env=None):
    """Run `command` for the length of the block, which starts once `ready()` is true."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(part) for part in command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=os.environ | (env or {}),
        )

    def is_up():
        assert process.poll() is None, f"{command[0]} stopped:\n{log.read_text()[-4000:]}"
        return ready()

    try:
        wait_until(is_up, f"{command[0]}; see {log}")
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def serving(listener):
    """Runs a socket server in a thread, for the length of the block."""
    with listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield listener
        finally:
            listener.shutdown()
