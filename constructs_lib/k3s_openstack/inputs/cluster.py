"""Every input of the module. config.py adds the rules between them."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from constructs_lib.k3s_openstack.inputs.addons import AddonInputs
from constructs_lib.k3s_openstack.inputs.extra_files import ExtraFile, ExtraPath
from constructs_lib.k3s_openstack.inputs.flag_names import FIXED
from constructs_lib.k3s_openstack.inputs.flags import AgentSettings, Arguments, Settings
from constructs_lib.k3s_openstack.inputs.former_names import FORMER_NAMES
from constructs_lib.k3s_openstack.inputs.network import NetworkInputs
from constructs_lib.k3s_openstack.inputs.nodes import (
    KUBERNETES_STEPS,
    AgentNodePool,
    NodeDefaults,
    OptionalText,
)
from constructs_lib.model.base import Config
from constructs_lib.model.edits import Edit, Fixed, InPlace, NewNodes, fixed, in_steps
from constructs_lib.model.fields import (
    Deferred,
    DnsName,
    EmptyIsUnset,
    Format,
    HttpUrl,
    Int,
    NonEmptyText,
    OneOrMany,
    Text,
    matching,
)
from constructs_lib.model.networks import Cidr, SourceRanges
from constructs_lib.model.oidc_login import OidcLoginInput
from constructs_lib.model.secrets import Secret
from constructs_lib.model.versions import VersionText

_MOST_SERVERS = 15

_Name = Annotated[
    Text,
    matching(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", "letters and digits, with inner '-', '_' or '.'"),
]
# Checks only a Terraform variable, whose value goes into the nodes' names as it is.
_AS_A_VARIABLE = Format(
    lambda name: name,
    r"[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?",
    "at most 40 lower-case letters, digits or inner hyphens",
)
_Host = Annotated[
    Text, matching(r"[\w.-]+(:\d+)?", "a host with no https://, like s3.example.com"), Deferred
]
_Registry = Annotated[Text, matching(r"\*|[\w.-]+(:\d+)?", "a registry's host, or *")]
_Schedule = Annotated[Text, matching(r"\S+( +\S+){4}|@\w+( \w+)?", "a cron line, like 0 */6 * * *")]

_SERVER_STEPS = in_steps(
    "member",
    advice="Change it by one, deploy, and wait until every server is Ready before the next. "
    "Before you lower it, run kubectl delete node on the last server.",
)
_SERVER_FLAGS = Edit("new_nodes", value="fixed_flags", name="k3s", fixed_inside=tuple(FIXED))
_BALANCER_PROVIDER = fixed(
    advice="Put it back, or deploy once without k3s_master_load_balancer and then change it."
)


class EtcdS3(Config):
    bucket: NonEmptyText = Field(description="An existing bucket.")
    endpoint: _Host | None = Field(None, description="The store's host. Default: Amazon's.")
    region: OptionalText = Field(None, description="The bucket's region.")
    folder: OptionalText = Field(None, description="Default: the cluster's name.")
    schedule: _Schedule = Field("0 */12 * * *", description="When each server takes a snapshot.")
    retention: Int = Field(5, ge=1, description="How many snapshots of each server are kept.")
    access_key: Secret | None = Field(
        None, description="Leave it out, and set `TF_VAR_etcd_s3_access_key` at deploy."
    )
    secret_key: Secret | None = Field(
        None, description="Leave it out, and set `TF_VAR_etcd_s3_secret_key` at deploy."
    )


class _ClusterInputs(Config):
    cluster_name: Fixed[Annotated[_Name, _AS_A_VARIABLE, Deferred]] = Field(
        "example", description="Starts the name of every resource."
    )
    kubernetes_version: Annotated[VersionText | None, EmptyIsUnset, KUBERNETES_STEPS] = Field(
        None,
        description="Picks k3s and the charts. Default: that of `cluster_k3s_version`, or 1.36.",
    )
    cluster_servers: Annotated[Int, _SERVER_STEPS] = Field(
        1, ge=1, le=_MOST_SERVERS, description="How many servers. Three survive the loss of one."
    )
    cluster_init: NewNodes[bool] = Field(
        True, description="Let the first server start the cluster if no server has one."
    )
    cluster_server_taint: NewNodes[bool] = Field(
        False, description="Keep ordinary pods off the servers."
    )
    cluster_agent_node_pools: InPlace[dict[_Name, AgentNodePool]] = Field(
        {}, description="Pools of agents, by name."
    )
    cluster_node_domain: Fixed[Annotated[DnsName | None, EmptyIsUnset]] = Field(
        None, description="Name the nodes `server1.DOMAIN` and `POOL-agent1.DOMAIN`."
    )
    cluster_key_pair: NewNodes[OptionalText] = Field(None, description="The key pair for SSH.")
    cluster_instance_stop_before_destroy: InPlace[bool] = Field(
        True, description="Shut an instance down before it is deleted."
    )

    cluster_floating_ip_pool: InPlace[OptionalText] = Field(
        None,
        description="The external network for floating IPs. Without it the cluster is private.",
    )
    cluster_server1_floating_ip: InPlace[bool | None] = Field(
        None, description="Give the first server a floating IP. Default: if there is a pool."
    )
    cluster_servers_floating_ip: InPlace[bool] = Field(
        False, description="Give the other servers one each."
    )
    k3s_master_load_balancer: InPlace[bool] = Field(
        False, description="Put an Octavia load balancer in front of the API."
    )
    k3s_master_load_balancer_floating_ip: InPlace[bool | None] = Field(
        None, description="Give it a floating IP. Default: if there is a pool."
    )
    cluster_load_balancer_provider: Annotated[
        Literal["amphora", "amphorav2", "octavia", "ovn"], _BALANCER_PROVIDER
    ] = Field("amphora", description="Octavia's provider, for the API and for Services.")

    cluster_api_allowed_cidrs: InPlace[SourceRanges[Cidr]] = Field(
        [], description="Who may reach the API. Required if it is public; else default: the subnet."
    )
    cluster_ssh_allowed_cidrs: InPlace[SourceRanges[Cidr]] = Field(
        [], description="Who may reach SSH."
    )
    cluster_node_port_allowed_cidrs: InPlace[SourceRanges[Cidr]] = Field(
        [], description="Who may reach NodePorts."
    )
    cluster_allow_all_node_traffic: InPlace[bool] = Field(
        False, description="Open every port between the nodes, for pods on the host's network."
    )
    cluster_enable_ipv6: InPlace[bool] = Field(
        False, description="Make the firewall rules for IPv6 too."
    )
    cluster_allow_remote_prefix_v6: InPlace[Annotated[Cidr | None, EmptyIsUnset]] = Field(
        None, description="An IPv6 range that may reach the API, SSH and NodePorts."
    )

    oidc_login: OidcLoginInput = None

    cluster_k3s_args: Annotated[Arguments, _SERVER_FLAGS] = Field(
        ["--node-label", "cloud-provider=openstack"],
        description="k3s arguments for all nodes. Agents get only those that agents take.",
    )
    cluster_k3s_server_args: Annotated[Arguments, _SERVER_FLAGS] = Field(
        [], description="k3s arguments for servers."
    )
    cluster_k3s_server_config: Annotated[Settings, _SERVER_FLAGS] = Field(
        {}, description="Keys for servers' config.yaml."
    )
    cluster_k3s_agent_config: NewNodes[AgentSettings] = Field(
        {}, description="Keys for agents' config.yaml."
    )
    cluster_registry_mirrors: NewNodes[
        dict[_Registry, Annotated[list[HttpUrl], Field(min_length=1), OneOrMany]]
    ] = Field({}, description="For each image registry, the mirrors to try first.")
    cluster_etcd_s3: NewNodes[EtcdS3 | None] = Field(
        None, description="Copy etcd's snapshots to S3."
    )
    extra_files: NewNodes[dict[ExtraPath, ExtraFile]] = Field(
        {}, description="Your own files by path. One at a path of ours replaces ours."
    )


class K3sInputs(AddonInputs, NodeDefaults, NetworkInputs, _ClusterInputs):
    advice_for_unknown: ClassVar[Mapping[str, str]] = FORMER_NAMES

    def server_is_public(self, number: int) -> bool:
        if number > 1:
            return self.cluster_servers_floating_ip
        return self._floats(self.cluster_server1_floating_ip)

    @property
    def load_balancer_is_public(self) -> bool:
        wish = self.k3s_master_load_balancer_floating_ip
        return self.k3s_master_load_balancer and self._floats(wish)

    @property
    def uses_ovn(self) -> bool:
        return self.cluster_load_balancer_provider == "ovn"

    def _floats(self, wish: bool | None) -> bool:
        return bool(self.cluster_floating_ip_pool) if wish is None else wish
