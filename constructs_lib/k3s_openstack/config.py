"""The k3s module's inputs, with the rules between them."""

from collections.abc import Iterator
from typing import Any

from constructs_lib.k3s_openstack import boot_files, charts, k3s_settings, pools, releases
from constructs_lib.k3s_openstack.inputs import flag_rules, network_rules
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.flags import Flags
from constructs_lib.k3s_openstack.inputs.nodes import AgentNodePool
from constructs_lib.model.base import rule
from constructs_lib.model.errors import Problem
from constructs_lib.model.networks import is_ipv6


class K3sConfig(K3sInputs):
    """A k3s cluster on OpenStack."""

    _server_release = rule(releases.server_problems)
    _pool_releases = rule(releases.pool_problems)
    _node_names = rule(pools.name_problems)
    _pools = rule(pools.pool_problems)
    _one_network = rule(network_rules.source_problems)
    _existing_parts = rule(network_rules.existing_part_problems)
    _network_range = rule(network_rules.range_problems)
    _login = rule(flag_rules.login_conflicts)
    _flags = rule(flag_rules.conflicts)
    _ranges = rule(flag_rules.range_problems)
    _pod_network = rule(flag_rules.pod_network_problems)
    _cinder = rule(charts.cinder_problems)
    _extra_files = rule(boot_files.extra_file_problems)
    _user_data = rule(boot_files.size_problems)

    @rule
    def _has_something_to_join(self) -> Iterator[Problem]:
        if not (self.cluster_init or self.cluster_servers > 1 or self.k3s_master_load_balancer):
            message = "is false, but the only server has nothing to join; set it to true"
            yield Problem("cluster_init", message)

    @rule
    def _a_public_balancer_exists(self) -> Iterator[Problem]:
        if self.k3s_master_load_balancer_floating_ip and not self.k3s_master_load_balancer:
            message = "is true, but there is no load balancer; set k3s_master_load_balancer too"
            yield Problem("k3s_master_load_balancer_floating_ip", message)

    @rule
    def _floating_ips_have_a_pool(self) -> Iterator[Problem]:
        if self.cluster_floating_ip_pool:
            return
        message = 'is true, but there is no cluster_floating_ip_pool; name one, like "public"'
        for field in ("cluster_server1_floating_ip", "cluster_servers_floating_ip"):
            if getattr(self, field):
                yield Problem(field, message)
        if self.load_balancer_is_public:
            yield Problem("k3s_master_load_balancer_floating_ip", message)
        for name, pool in self.cluster_agent_node_pools.items():
            if pool.floating_ip:
                yield Problem(f"cluster_agent_node_pools.{name}.floating_ip", message)

    @rule
    def _a_public_api_has_ranges(self) -> Iterator[Problem]:
        if not self.cluster_floating_ip_pool or not all(
            map(is_ipv6, self.cluster_api_allowed_cidrs)
        ):
            return
        others_are_public = self.cluster_servers_floating_ip and self.cluster_servers > 1
        if self.server_is_public(1) or others_are_public or self.load_balancer_is_public:
            message = (
                "is required, because the API gets a floating IP; "
                'give the IPv4 ranges that may reach it, like ["203.0.113.0/24"]'
            )
            yield Problem("cluster_api_allowed_cidrs", message)

    @rule
    def _ipv6_ranges_have_ipv6(self) -> Iterator[Problem]:
        prefix = self.cluster_allow_remote_prefix_v6
        if prefix and not is_ipv6(prefix):
            yield Problem("cluster_allow_remote_prefix_v6", f"must be IPv6 (got {prefix})")
        for kind in () if self.cluster_enable_ipv6 else ("api", "ssh", "node_port"):
            field = f"cluster_{kind}_allowed_cidrs"
            for cidr in filter(is_ipv6, getattr(self, field)):
                yield Problem(field, f"has {cidr}, which needs cluster_enable_ipv6 = true")

    # The values in effect, which the fields' edit classes name.

    @property
    def server_minor(self) -> str | None:
        minor = releases.server_release(self).minor
        return str(minor) if minor else None

    @property
    def pod_range(self) -> list[str]:
        return k3s_settings.pod_ranges(self)

    @property
    def fixed_flags(self) -> Flags:
        return k3s_settings.fixed_flags(self)

    @property
    def cilium_transport(self) -> dict[str, Any]:
        return charts.cilium_transport(self)

    @property
    def server_data_disk(self) -> str:
        return pools.server_pool(self).disk_kind

    @property
    def server_volume_zone(self) -> str | None:
        return pools.server_pool(self).volume_zone

    @property
    def server_volume_size(self) -> int | None:
        return pools.server_pool(self).volume_size

    def pool_zone(self, pool: AgentNodePool) -> str:
        return self._resolved(pool).zone

    def pool_network(self, pool: AgentNodePool) -> str | None:
        return self._resolved(pool).network_id

    def pool_subnet(self, pool: AgentNodePool) -> str | None:
        return self._resolved(pool).subnet_id

    def pool_data_disk(self, pool: AgentNodePool) -> str:
        return self._resolved(pool).disk_kind

    def pool_volume_zone(self, pool: AgentNodePool) -> str | None:
        return self._resolved(pool).volume_zone

    def pool_volume_size(self, pool: AgentNodePool) -> int | None:
        return self._resolved(pool).volume_size

    def _resolved(self, pool: AgentNodePool) -> pools.Pool:
        return pools.resolve(self, "agents", pool)
