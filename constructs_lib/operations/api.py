"""A cluster's API, in plain JSON: the client's typed models would take seconds on 500 nodes."""

import json
import socket
import ssl
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import urllib3
import yaml
from kubernetes import client, config

from constructs_lib.operations.errors import BusyError, OperationError, UnreachableError

Object = dict[str, Any]

_SECONDS = 15
_NOT_SERVING = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)


class RefusalError(OperationError):
    """The API answered, with an error."""

    def __init__(self, status: int, answer: Object) -> None:
        super().__init__(f"The API answered {status}: {answer.get('message')}")
        self.status = status
        self.answer = answer


class Api:
    def __init__(self, kubeconfig: str) -> None:
        self._settings = client.Configuration()
        document = yaml.load(kubeconfig, yaml.CSafeLoader)
        config.load_kube_config_from_dict(document, client_configuration=self._settings)
        self._settings.retries = False  # each caller has a deadline of its own
        self.client = client.ApiClient(self._settings)

    def get(self, path: str, **query: str) -> Object:
        answer: Object = json.loads(self.call("GET", path, query=query))
        return answer

    def find(self, path: str) -> Object | None:
        try:
            return self.get(path)
        except RefusalError as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND:
                raise
        return None

    def items(self, path: str, **query: str) -> list[Object]:
        listed: list[Object] = self.get(path, **query)["items"]
        return listed

    def create(self, path: str, body: Object) -> Object:
        created: Object = json.loads(self.call("POST", path, body))
        return created

    def patch(self, path: str, changes: Object) -> Object:
        """Objects merge, lists are replaced, and None removes a key."""
        patched: Object = json.loads(self.call("PATCH", path, changes))
        return patched

    def delete(self, path: str) -> None:
        """What is gone already counts as deleted."""
        try:
            self.call("DELETE", path)
        except RefusalError as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND:
                raise

    def call(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        query: Mapping[str, str] | None = None,
    ) -> bytes:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        method, url, headers, _, _ = self.client.param_serialize(
            method,
            path,
            query_params=list((query or {}).items()),
            header_params={"Content-Type": kind, "Accept-Encoding": "gzip"},
            auth_settings=["BearerToken"],
        )
        try:
            response = self.client.call_api(method, url, headers, body, _request_timeout=_SECONDS)
            content: bytes = response.read()
        except (urllib3.exceptions.HTTPError, client.ApiException) as error:
            raise UnreachableError(f"{self._settings.host} does not answer: {error}") from None
        if response.status < HTTPStatus.BAD_REQUEST:
            return content
        answer = _as_status(content)
        # For an eviction, this status means that a disruption budget is in the way.
        if response.status == HTTPStatus.TOO_MANY_REQUESTS and not path.endswith("/eviction"):
            raise BusyError(f"{self._settings.host} is busy: {answer.get('message')}")
        if response.status in _NOT_SERVING or _is_about_etcd(response.status, answer):
            raise UnreachableError(f"{self._settings.host} cannot serve: {answer.get('message')}")
        raise RefusalError(response.status, answer)

    def certificate_end(self) -> datetime:
        """Of the certificate that the API's address really serves."""
        address = urlsplit(self._settings.host)
        context = ssl.create_default_context(cafile=self._settings.ssl_ca_cert)
        # Python 3.13 would ask more of a cluster's own authority than kubectl does.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        name = self._settings.tls_server_name or address.hostname
        try:
            with (
                socket.create_connection(
                    (address.hostname, address.port or 443), _SECONDS
                ) as plain,
                context.wrap_socket(plain, server_hostname=name) as secured,
            ):
                served: Any = secured.getpeercert()
        except OSError as error:
            raise UnreachableError(f"{self._settings.host} does not answer: {error}") from None
        return datetime.fromtimestamp(ssl.cert_time_to_seconds(served["notAfter"]), UTC)


def _as_status(content: bytes) -> Object:
    is_json = content.startswith(b"{")
    return json.loads(content) if is_json else {"message": content.decode(errors="replace")}


def _is_about_etcd(status: int, answer: Object) -> bool:
    """While etcd elects a leader, the API server reports that as its own error."""
    message = str(answer.get("message"))
    return status == HTTPStatus.INTERNAL_SERVER_ERROR and any(
        sign in message for sign in ("etcd", "rpc error", "deadline exceeded")
    )
