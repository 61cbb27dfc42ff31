"""The addresses of the API and of etcd's members."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from constructs_lib.model.fields import ListFromOne, Text
from constructs_lib.model.tokens import SCALAR_TOKEN, has_token

HTTPS_PORT = 443
MAX_ETCD_MEMBERS = 9

_TOKEN = SCALAR_TOKEN.pattern
_URL = re.compile(
    rf"https://(?P<host>(?:{_TOKEN}|[A-Za-z0-9.-])+)(?::(?P<port>[0-9]{{1,5}}|{_TOKEN}))?/?"
)
_HOST_NAME = re.compile(r"([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\.)*[a-z]([-a-z0-9]{0,61}[a-z0-9])?")


@dataclass(frozen=True)
class Endpoint:
    """The parts of an https URL. Each may hold a token."""

    host: str
    port: str | None

    @property
    def known_port(self) -> int | None:
        return int(self.port) if self.port and not has_token(self.port) else None


def split_url(url: str) -> Endpoint | None:
    """None for a URL whose shape is not known until apply."""
    match = _URL.fullmatch(url)
    return Endpoint(match["host"], match["port"]) if match else None


def address_of(host: str) -> ipaddress.IPv4Address | None:
    try:
        return ipaddress.IPv4Address(host)
    except ValueError:
        return None


def _check_host(host: str) -> str:
    if not (has_token(host) or address_of(host) or _HOST_NAME.fullmatch(host.lower())):
        raise ValueError("must name a host by its DNS name or IPv4 address")
    return host


def _check_url(url: str) -> str:
    endpoint = split_url(url)
    if endpoint is None:
        if SCALAR_TOKEN.fullmatch(url):
            return url
        raise ValueError("must be https://HOST:PORT, with a DNS name or IPv4 address and no path")
    _check_host(endpoint.host)
    if endpoint.known_port is not None and not 1 <= endpoint.known_port <= 65535:
        raise ValueError("must have a port from 1 to 65535")
    return url.removesuffix("/")


def _check_shared(url: str) -> str:
    host = endpoint.host if (endpoint := split_url(url)) else ""
    address = address_of(host)
    if host.lower() == "localhost" or (address and (address.is_loopback or address.is_unspecified)):
        raise ValueError("must be an address that workers can reach, such as a load balancer's")
    return url


def _check_member(url: str) -> str:
    endpoint = split_url(url)
    if endpoint and endpoint.known_port is None:
        raise ValueError("must end in a port that is known at synth, like https://10.0.0.11:2379")
    return url


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _check_distinct(urls: list[str]) -> list[str]:
    if len({url.lower() for url in urls}) < len(urls):
        raise ValueError("must name each member once")
    return urls


Host = Annotated[Text, AfterValidator(_check_host)]
_Url = Annotated[Text, AfterValidator(_check_url)]
ApiUrl = Annotated[_Url, AfterValidator(_check_shared)]
EtcdUrls = Annotated[
    list[Annotated[_Url, AfterValidator(_check_member)]],
    Field(min_length=1, max_length=MAX_ETCD_MEMBERS),
    AfterValidator(_check_distinct),
    ListFromOne(_split_commas),
]
