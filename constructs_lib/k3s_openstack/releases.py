"""Which k3s each node runs, from the inputs that have a say in it."""

import math
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.nodes import AgentNodePool, release_minor
from constructs_lib.model.errors import Problem
from constructs_lib.model.versions import DEFAULT_KUBERNETES, Minor, minor_of, numbers_of
from constructs_lib.model.versions.k3s import NEWEST, OLDEST

_CURRENT_INSTALLER = "https://get.k3s.io"
_TAGGED_INSTALLER = "https://raw.githubusercontent.com/k3s-io/k3s/{}/install.sh"


class Release(NamedTuple):
    """An exact version, or a channel."""

    kind: str
    name: str

    @property
    def minor(self) -> Minor | None:
        return release_minor(self.name)

    @property
    def installer(self) -> str:
        is_exact = self.kind == "version"
        return _TAGGED_INSTALLER.format(quote(self.name)) if is_exact else _CURRENT_INSTALLER

    @property
    def newest(self) -> tuple[float, ...]:
        """The highest numbers that a node can get."""
        if self.kind == "version":
            return numbers_of(self.name)
        return (*(self.minor or ()), math.inf)


def server_release(config: K3sInputs) -> Release:
    wanted = (config.kubernetes_version or DEFAULT_KUBERNETES).removeprefix("v")
    if config.cluster_k3s_version:
        return Release("version", config.cluster_k3s_version)
    if len(numbers_of(wanted)) == 3:
        return Release("version", f"v{wanted}" if "+" in wanted else f"v{wanted}+k3s1")
    return Release("channel", config.cluster_k3s_channel or f"v{minor_of(wanted)}")


def pool_release(config: K3sInputs, pool: AgentNodePool) -> Release:
    return _own_release(pool) or server_release(config)


def kubernetes_minor(config: K3sInputs) -> Minor:
    return server_release(config).minor or minor_of(DEFAULT_KUBERNETES)


def server_problems(config: K3sInputs) -> Iterator[Problem]:
    asked = config.kubernetes_version
    given = {
        name: value
        for name in ("kubernetes_version", "cluster_k3s_version", "cluster_k3s_channel")
        if (value := getattr(config, name)) and Release(name, value).minor
    }
    first = next(iter(given), "")
    for name, value in given.items():
        patches = {numbers_of(each)[2:] for each in (value, given[first])} - {()}
        if Release(name, value).minor != Release(first, given[first]).minor or len(patches) > 1:
            yield Problem(name, f"{value} contradicts {first} ({given[first]}); keep one of them")
    release = server_release(config)
    switches = config.built_in_addons
    if release.minor is None and (asked or switches):
        reason = f"kubernetes_version is {asked}" if asked else f"{switches[0]} is true"
        message = f"{release.name} moves from one Kubernetes minor to the next, but {reason}"
        yield Problem("cluster_k3s_channel", f"{message}; remove the channel")
    minor = kubernetes_minor(config)
    if minor < OLDEST or minor.major != 1:
        yield Problem(first, f"{given[first]} is not supported; choose {OLDEST} to {NEWEST}")
    elif minor > NEWEST:
        for addon in switches:
            if not getattr(config, f"{addon}_version"):
                message = f"is required, since charts are known up to Kubernetes {NEWEST} only"
                yield Problem(f"{addon}_version", f"{message} and this is {minor}")


def pool_problems(config: K3sInputs) -> Iterator[Problem]:
    servers = server_release(config)
    for name, pool in config.cluster_agent_node_pools.items():
        own = _own_release(pool)
        if own is None or own == servers:
            continue
        field = f"cluster_agent_node_pools.{name}.k3s_{own.kind}"
        if own.minor and servers.minor:
            skew = 3 if servers.minor >= (1, 28) else 2
            oldest = max(OLDEST, Minor(1, servers.minor.minor - skew))
            if not oldest <= own.minor <= servers.minor:
                message = f"{own.name} cannot join {servers.name}"
                yield Problem(field, f"{message}; choose {oldest} to {servers.minor}")
            elif own.newest > servers.newest:
                message = f"{own.name} can be newer than the servers' {servers.name}"
                yield Problem(field, f"{message}; name that release or an older one")
        elif own.minor is None:
            yield Problem(field, f"{own.name} may run ahead of the servers; name a minor's channel")


def _own_release(pool: AgentNodePool) -> Release | None:
    if pool.k3s_version:
        return Release("version", pool.k3s_version)
    return Release("channel", pool.k3s_channel) if pool.k3s_channel else None
