"""Where k3s's flags contradict each other, the other inputs, or the release."""

import ipaddress
import re
from collections.abc import Iterator

from constructs_lib.k3s_openstack import charts
from constructs_lib.k3s_openstack import k3s_settings as settings
from constructs_lib.k3s_openstack.inputs import flag_names
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.flags import Flags, items_of, parse_arguments, values_of
from constructs_lib.k3s_openstack.pools import node_count
from constructs_lib.k3s_openstack.releases import kubernetes_minor
from constructs_lib.model.addons.cilium_network import CiliumNetwork
from constructs_lib.model.errors import Problem
from constructs_lib.model.networks import is_ipv6, overlaps
from constructs_lib.model.oidc_login import conflicts_with_login
from constructs_lib.model.tokens import has_token


def conflicts(config: K3sInputs) -> Iterator[Problem]:
    needed = settings.needed_for_servers(config)
    for field, flags in settings.server_layers(config).items():
        for name in sorted((flags.keys() & needed.keys()) - flag_names.REPEATABLE):
            if str(flags[name]) != str(needed[name]):
                message = f"sets --{name} to {flags[name]}, but other inputs need {needed[name]}"
                yield Problem(field, f"{message}; remove it")
        for name, successor in flag_names.REMOVED.items():
            if name in flags and kubernetes_minor(config) >= (1, 26):
                yield Problem(field, f"has --{name}, which k3s has dropped; use {successor}")
    if settings.node_ports(config) is None:
        yield _problem(config, "service-node-port-range", "must give --{} as in 30000-32767")
    if not re.fullmatch(r"\w[\w.-]*", settings.snapshot_name(config) or "none", re.ASCII):
        yield _problem(config, "etcd-snapshot-name", "must give --{} as letters, digits and '_.-'")


def login_conflicts(config: K3sInputs) -> Iterator[Problem]:
    for field, flags in settings.server_layers(config).items():
        for argument in values_of(flags, "kube-apiserver-arg"):
            # k3s takes a + or - after the name, and the API server reads _ as -.
            name = str(argument).partition("=")[0].strip("+-").replace("_", "-")
            if config.oidc_login and conflicts_with_login(name):
                message = f"gives the API server --{name}, which cannot stand beside oidc_login"
                yield Problem(field, f"{message}; remove one of them")


def pod_network_problems(config: K3sInputs) -> Iterator[Problem]:
    given = settings.given_for_servers(config)
    backend = str(given.get("flannel-backend", "vxlan"))
    dropped_in = flag_names.REMOVED_BACKENDS.get(backend)
    if dropped_in and kubernetes_minor(config) >= dropped_in:
        message = f"has --{{}}={backend}, which k3s has dropped; use wireguard-native"
        yield _problem(config, "flannel-backend", message)
    elif not dropped_in and backend not in flag_names.BACKENDS and not has_token(backend):
        choices = ", ".join(sorted(flag_names.BACKENDS))
        yield _problem(config, "flannel-backend", f"must give --{{}} as one of {choices}")
    if config.cilium_cni:
        network = CiliumNetwork(charts.cilium(config))
        has_kube_proxy = not given.get("disable-kube-proxy")
        for path, message in network.contradictions(has_kube_proxy=has_kube_proxy):
            yield Problem(f"cilium_cni_values.{path}", message)


def range_problems(config: K3sInputs) -> Iterator[Problem]:
    given = settings.given_for_servers(config)
    for name in ("cluster-cidr", "service-cidr"):
        if not all(has_token(cidr) or settings.is_range(cidr) for cidr in items_of(given, name)):
            yield _problem(config, name, "must give --{} a range, like 10.42.0.0/16")
            return
    yield from _pod_range_problems(config)
    pods, services = settings.pod_ranges(config), settings.service_ranges(config)
    is_known = not any(map(has_token, [*pods, *services]))
    if is_known and list(map(is_ipv6, pods)) != list(map(is_ipv6, services)):
        message = (
            f"puts pods in {','.join(pods)} and Services in {','.join(services)}; "
            "give --cluster-cidr and --service-cidr the same IP families, in the same order"
        )
        yield _problem(
            config, "service-cidr" if "service-cidr" in given else "cluster-cidr", message
        )
    if not any(map(has_token, [*services, *settings.dns_addresses(config)])):
        yield from _dns_problems(config)


def _pod_range_problems(config: K3sInputs) -> Iterator[Problem]:
    field, pods = _source_of(config, "cluster-cidr"), settings.pod_ranges(config)
    routed = config.cloud_controller_manager and config.cloud_controller_manager_cluster_cidr
    if routed and routed not in pods and not any(map(has_token, pods)):
        message = f"{routed} is not the --cluster-cidr in {field}; make them agree"
        yield Problem("cloud_controller_manager_cluster_cidr", message)
    elif routed:
        field = "cloud_controller_manager_cluster_cidr"
    controller = settings.given_for_servers(config).get("kube-controller-manager-arg")
    has_own_mask, nodes = "node-cidr-mask-size" in str(controller), node_count(config)
    for cidr in (each for each in pods if not has_token(each)):
        for service in settings.service_ranges(config):
            yield from overlaps({"the Service range": service, field: cidr})
        if is_ipv6(cidr):
            if not config.cluster_enable_ipv6:
                yield Problem("cluster_enable_ipv6", f"must be true, because pods are in {cidr}")
        elif not has_own_mask and (most := settings.node_capacity(cidr)) < nodes:
            message = f"the pod range {cidr} holds {most} nodes, not {nodes}"
            yield Problem(field, f"{message}; give a wider --cluster-cidr")


def _dns_problems(config: K3sInputs) -> Iterator[Problem]:
    """With a DNS server of the user's own, any address will do."""
    if "coredns" in items_of(settings.given_for_servers(config), "disable"):
        return
    services, addresses = settings.service_ranges(config), settings.dns_addresses(config)
    if not all(any(_holds(cidr, address) for cidr in services) for address in addresses):
        message = f"must give --{{}} an address in the Service range, {','.join(services)}"
        yield _problem(config, "cluster-dns", message)
        return
    for field, flags in _all_layers(config).items():
        for argument in values_of(flags, "kubelet-arg"):
            name, _, value = str(argument).removeprefix("--").partition("=")
            asked = value.split(",") if name == "cluster-dns" and not has_token(value) else []
            # A cache on each node has a link-local address.
            if any(each not in addresses and not _holds("169.254.0.0/16", each) for each in asked):
                message = f"gives the kubelet a cluster-dns, but CoreDNS is at {addresses[0]}"
                yield Problem(field, f"{message}; remove it, or move both with --cluster-dns")


def _all_layers(config: K3sInputs) -> dict[str, Flags]:
    return settings.server_layers(config) | {
        "cluster_k3s_agent_config": config.cluster_k3s_agent_config,
        "cluster_k3s_agent_args": parse_arguments(config.cluster_k3s_agent_args),
        **{
            f"cluster_agent_node_pools.{name}.k3s_args": parse_arguments(pool.k3s_args or [])
            for name, pool in config.cluster_agent_node_pools.items()
        },
    }


def _problem(config: K3sInputs, flag: str, message: str) -> Problem:
    """In the input that sets the flag, whose name goes into the message's braces."""
    return Problem(_source_of(config, flag), message.format(flag))


def _source_of(config: K3sInputs, flag: str) -> str:
    sources = [field for field, flags in settings.server_layers(config).items() if flag in flags]
    return sources[-1] if sources else "cluster_k3s_server_args"


def _holds(cidr: str, address: str) -> bool:
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(cidr)
    except ValueError:
        return False
