"""Keeps two rolls of one cluster apart, and holds the note from which a killed one carries on."""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, Self

from constructs_lib.operations.api import Api, Object, RefusalError
from constructs_lib.operations.errors import BusyError, OperationError

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
NAME = "kubesynth-roll"

_PATH = f"{LEASES}/{NAME}"
_NOTE = "kubesynth/roll"
_LASTS_SECONDS = 30
_RENEW_SECONDS = 3


class Lease:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._holder = f"process {os.getpid()} on {socket.gethostname()}"
        self._is_released = threading.Event()
        self._renewing = threading.Thread(target=self._keep_renewing, daemon=True)
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        lease = self._api.find(_PATH)
        if lease and lease["spec"].get("holderIdentity"):
            self._outwait(lease)
        taken = {"holderIdentity": self._holder, "leaseDurationSeconds": _LASTS_SECONDS}
        try:
            if lease:
                self._api.patch(_PATH, {"metadata": _same_version(lease), "spec": taken})
            else:
                self._api.create(LEASES, {"metadata": {"name": NAME}, "spec": taken})
        except RefusalError as refusal:
            if refusal.status != HTTPStatus.CONFLICT:
                raise
            raise OperationError("Another roll of this cluster has just started.") from None
        self._renewing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_released.set()
        self._renewing.join()
        with suppress(OperationError):  # then it runs out by itself
            self._write({"holderIdentity": None})

    def note(self) -> Any:
        """What the last roll left unfinished, or None. Anyone may read it."""
        annotations = (self._api.find(_PATH) or {}).get("metadata", {}).get("annotations", {})
        return json.loads(annotations.get(_NOTE, "null"))

    def write_note(self, note: Any) -> None:
        """Fails if another roll has taken over, so call it before each change."""
        self._write({}, {"annotations": {_NOTE: None if note is None else json.dumps(note)}})

    def _outwait(self, lease: Object) -> None:
        """Clocks differ, so a holder counts as dead only after we have seen it silent."""
        deadline = time.monotonic() + lease["spec"]["leaseDurationSeconds"]
        while time.monotonic() < deadline:
            time.sleep(0.5)
            if _same_version(self._api.get(_PATH)) != _same_version(lease):
                holder = lease["spec"]["holderIdentity"]
                raise OperationError(f"Another roll of this cluster is running, as {holder}.")

    def _keep_renewing(self) -> None:
        while not self._is_released.wait(_RENEW_SECONDS):
            with suppress(OperationError):  # the API may be down, and the next note finds the rest
                self._write({})

    def _write(self, spec: Object, metadata: Object | None = None) -> None:
        with self._writing:
            lease = self._api.get(_PATH)
            if lease["spec"].get("holderIdentity") != self._holder:
                raise OperationError("Another roll has taken this cluster over.")
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            changes = {
                "metadata": _same_version(lease) | (metadata or {}),
                "spec": {"renewTime": now} | spec,
            }
            try:
                self._api.patch(_PATH, changes)
            except RefusalError as refusal:
                if refusal.status != HTTPStatus.CONFLICT:
                    raise
                # Perhaps by a call of our own that had timed out. The next try reads who holds it.
                raise BusyError("The roll's Lease was written meanwhile.") from None


def _same_version(lease: Object) -> Object:
    """In a patch, this makes the API refuse it if someone else has written since."""
    return {"resourceVersion": lease["metadata"]["resourceVersion"]}
