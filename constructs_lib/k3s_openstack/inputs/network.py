"""The inputs that choose the nodes' network."""

from typing import Annotated

from pydantic import Field

from constructs_lib.k3s_openstack.inputs.nodes import OptionalText
from constructs_lib.model.base import Config
from constructs_lib.model.edits import Fixed, InPlace
from constructs_lib.model.fields import OneOrMany
from constructs_lib.model.networks import Ipv4Address
from constructs_lib.model.new_network import CreateNetwork, NewNetwork


class K3sNetwork(NewNetwork):
    # Five is Neutron's default limit.
    dns_servers: InPlace[Annotated[list[Ipv4Address], Field(max_length=5), OneOrMany]] = Field(
        [], description="The nodes' resolvers. Default: the cloud's, where it has any."
    )


class NetworkInputs(Config):
    create_network: CreateNetwork[K3sNetwork] = Field(
        None, description="Make a network, its subnet and a router. `true` takes the defaults."
    )
    cluster_network_id: Fixed[OptionalText] = Field(
        None, description="An existing network for the nodes, instead."
    )
    cluster_subnet_id: Fixed[OptionalText] = Field(
        None, description="Its IPv4 subnet, which needs a router with a way out."
    )
