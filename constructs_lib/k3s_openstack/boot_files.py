"""The files that cloud-init writes on a node, and whether they fit into its user data."""

import functools
from collections.abc import Iterator
from typing import Any

from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.extra_files import ExtraFile
from constructs_lib.k3s_openstack.k3s_settings import pool_settings
from constructs_lib.k3s_openstack.pools import Pool, all_pools
from constructs_lib.model.documents.writers import write_yaml
from constructs_lib.model.errors import Problem
from constructs_lib.model.node_files import path_conflicts
from constructs_lib.model.package_files import package_file

PROGRAMS = "/usr/local/lib/k3s-boot"
SETTINGS = "/etc/k3s-boot"
REGISTRIES = "/etc/rancher/k3s/registries.yaml"

# Nova takes 65,535 bytes of base64.
USER_DATA_LIMIT = 65_535 // 4 * 3
# Room for what only Terraform knows: keys, tokens, addresses, and the YAML around each file.
_DEFERRED_BYTES = 6_000
_BYTES_FOR_A_SERVER = 100
_BYTES_AROUND_A_FILE = 100
_INDENT = 4

_UNITS = "/etc/systemd/system"
_DATA = "/var/lib/rancher/"

read_fixed_file = functools.partial(package_file, "k3s_openstack")


def fixed_files(for_servers: bool) -> dict[str, str]:
    """Where each of the package's files goes, by its name."""
    scripts = ["install", "data-disk", "hide-metadata", "find-cluster", "choose-release", "renew"]
    drop_ins = ["prerequisites.conf"]
    if for_servers:
        scripts += ["stay-removed", "restore"]
        drop_ins.append("membership.conf")
    service = "k3s" if for_servers else "k3s-agent"
    units = ("k3s-boot.service", "k3s-renew.service", "k3s-renew.timer")
    return {
        **{f"{name}.sh": f"{PROGRAMS}/{name}.sh" for name in scripts},
        **{name: f"{_UNITS}/{name}" for name in units},
        **{name: f"{_UNITS}/{service}.service.d/{name}" for name in drop_ins},
    }


def extra_files(config: K3sInputs, pool: Pool) -> dict[str, ExtraFile]:
    files = sorted(config.extra_files.items())
    return {path: file for path, file in files if file.is_for(servers=pool.are_servers)}


def login_authority(config: K3sInputs, pool: Pool) -> str | None:
    return config.oidc_login.ca_certificate if config.oidc_login and pool.are_servers else None


def first_written_at(path: str) -> str:
    """The data disk is mounted later and would hide a file. install.sh copies these onto it."""
    return (
        f"{SETTINGS}/for-data-disk/{path.removeprefix(_DATA)}" if path.startswith(_DATA) else path
    )


def registries(config: K3sInputs) -> dict[str, Any]:
    mirrors = config.cluster_registry_mirrors
    return {"mirrors": {host: {"endpoint": urls} for host, urls in mirrors.items()}}


def extra_file_problems(config: K3sInputs) -> Iterator[Problem]:
    ours = [*fixed_files(True).values(), *fixed_files(False).values(), REGISTRIES]
    yield from path_conflicts("extra_files", list(dict.fromkeys([*ours, *config.extra_files])))
    if REGISTRIES in config.extra_files and config.cluster_registry_mirrors:
        message = f"would be lost, since extra_files has {REGISTRIES}; move the mirrors into it"
        yield Problem("cluster_registry_mirrors", message)


def size_problems(config: K3sInputs) -> Iterator[Problem]:
    for pool in all_pools(config):
        users = extra_files(config, pool)
        texts = [
            write_yaml(registries(config)),
            write_yaml(pool_settings(config, pool)),
            login_authority(config, pool) or "",
            *map(read_fixed_file, fixed_files(pool.are_servers)),
            *(file.content for file in users.values()),
        ]
        size = sum(map(_embedded_size, texts)) + len(pool.install_url) + _DEFERRED_BYTES
        size += sum(len(path) + _BYTES_AROUND_A_FILE for path in users)
        size += _BYTES_FOR_A_SERVER * config.cluster_servers
        if size > USER_DATA_LIMIT:
            owner = "the servers" if pool.are_servers else f"the pool {pool.name}"
            message = (
                f"the user data of {owner} would be about {size} bytes, and Nova takes "
                f"{USER_DATA_LIMIT}; shorten the k3s arguments, the mirrors or the files"
            )
            yield Problem(_largest_input(config, pool), message)
            return


def _largest_input(config: K3sInputs, pool: Pool) -> str:
    role = "server" if pool.are_servers else "agent"
    names = ["k3s_args", f"k3s_{role}_args", f"k3s_{role}_config", "registry_mirrors"]
    inputs = {f"cluster_{name}": getattr(config, f"cluster_{name}") for name in names}
    inputs["extra_files"] = [file.content for file in extra_files(config, pool).values()]
    inputs["oidc_login.ca_certificate"] = login_authority(config, pool)
    if pool.name:
        own = config.cluster_agent_node_pools[pool.name].k3s_args
        inputs[f"cluster_agent_node_pools.{pool.name}.k3s_args"] = own
    return max(inputs, key=lambda name: len(str(inputs[name])))


def _embedded_size(text: str) -> int:
    """As a YAML block, unless an odd character makes Terraform quote, escape and fold it all."""
    size = len(text.encode()) + _INDENT * text.count("\n")
    is_block = text.isascii() and " \n" not in text and text.replace("\n", "").isprintable()
    return size if is_block else 3 * size
