"""The VPC that `create_network` makes: subnets in each zone, and their ways out."""

from collections.abc import Sequence

from cdktf import ITerraformDependable

from constructs_lib.core.scope import ModuleScope
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.network import NewVpc, SubnetKind
from kubesynth_providers import aws

# By these the cloud controller chooses the subnets for a Service's load balancer.
_ROLE_TAGS = {"public": "kubernetes.io/role/elb", "private": "kubernetes.io/role/internal-elb"}


class CreatedVpc:
    def __init__(
        self,
        scope: ModuleScope,
        config: TalosConfig,
        network: NewVpc,
        after: Sequence[ITerraformDependable],
    ) -> None:
        self._scope = scope
        self._config = config
        self._network = network
        self.id = scope.add(
            aws.vpc.Vpc,
            "network",
            cidr_block=network.cidr,
            # A node's name is its instance's, and must resolve.
            enable_dns_hostnames=True,
            tags=self._tags(""),
            depends_on=after,
        ).id
        gateway = scope.add(
            aws.internet_gateway.InternetGateway, "public", vpc_id=self.id, tags=self._tags("")
        )
        zones = config.zones_of(network)
        to_the_internet = self._route("public", gateway_id=gateway.id)
        public = {zone: self._subnet("public", zone, to_the_internet) for zone in zones}
        # Tokens for their ids.
        self.subnets: dict[SubnetKind, list[str]] = {"public": list(public.values())}
        if config.private_nodes:
            self.subnets["private"] = [
                self._subnet("private", zone, self._way_out(zone, public[zone])) for zone in zones
            ]

    def _way_out(self, zone: str, public_subnet: str) -> "aws.route.Route":
        """A gateway in each zone, so that losing one zone cuts off no other."""
        name = f"nat_{zone[-1]}"
        address = self._scope.add(aws.eip.Eip, name, domain="vpc", tags=self._tags(name))
        gateway = self._scope.add(
            aws.nat_gateway.NatGateway,
            name,
            allocation_id=address.allocation_id,
            subnet_id=public_subnet,
            tags=self._tags(name),
        )
        return self._route(f"private_{zone[-1]}", nat_gateway_id=gateway.id)

    def _route(
        self, name: str, gateway_id: str | None = None, nat_gateway_id: str | None = None
    ) -> "aws.route.Route":
        """A resource of its own, so that the table keeps the routes which others add."""
        table = self._scope.add(
            aws.route_table.RouteTable, name, vpc_id=self.id, tags=self._tags(name)
        )
        return self._scope.add(
            aws.route.Route,
            name,
            route_table_id=table.id,
            destination_cidr_block="0.0.0.0/0",
            gateway_id=gateway_id,
            nat_gateway_id=nat_gateway_id,
        )

    def _subnet(self, kind: SubnetKind, zone: str, route: "aws.route.Route") -> str:
        """Gives a token for its id. What uses that comes after the route, and goes before it."""
        name = f"{kind}_{zone[-1]}"
        found_by = {"type": kind, _ROLE_TAGS[kind]: "1", self._config.cluster_tag: "owned"}
        subnet = self._scope.add(
            aws.subnet.Subnet,
            name,
            vpc_id=self.id,
            availability_zone=zone,
            cidr_block=self._network.subnet_range(kind, zone),
            tags=self._tags(name) | found_by,
        )
        association = self._scope.add(
            aws.route_table_association.RouteTableAssociation,
            name,
            subnet_id=subnet.id,
            route_table_id=route.route_table_id,
        )
        return association.subnet_id

    def _tags(self, name: str) -> dict[str, str]:
        words = filter(None, [self._config.cluster_name, name.replace("_", "-")])
        return {"Name": "-".join(words)} | self._config.common_tags
