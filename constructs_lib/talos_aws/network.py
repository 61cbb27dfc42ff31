"""The VPC and the subnets to build in: new ones, those given, or a tagged one in each zone."""

from dataclasses import dataclass
from functools import cached_property

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.network import SubnetKind
from constructs_lib.talos_aws.new_network import CreatedVpc
from kubesynth_providers import aws


@dataclass(frozen=True)
class SubnetList:
    # A token for the ids.
    ids: str
    # What to say if a lookup finds none.
    none_found: str | None = None


class Network:
    def __init__(self, scope: ModuleScope, config: TalosConfig, created: CreatedVpc | None) -> None:
        self._scope = scope
        self._config = config
        self._created = created
        self.vpc_id = created.id if created else str(config.vpc_id)

    @cached_property
    def nodes(self) -> SubnetList:
        tag: SubnetKind = "private" if self._config.private_nodes else "public"
        return self._choose("node", "subnet_ids", tag)

    @cached_property
    def public(self) -> SubnetList:
        if self._config.private_nodes or self._config.load_balancer_subnet_ids:
            return self._choose("public", "load_balancer_subnet_ids", "public")
        return self.nodes

    def _choose(self, name: str, field: str, tag: SubnetKind) -> SubnetList:
        given = self._created.subnets[tag] if self._created else getattr(self._config, field)
        if given:
            return SubnetList(self._scope.local(f"{name}_subnets", given))
        # Zone by zone, because a load balancer refuses two subnets in one.
        filters = {"vpc-id": self.vpc_id, "tag:type": tag}
        lookup = self._scope.add(aws.data_aws_subnets.DataAwsSubnets, name)
        lookup.add_override("for_each", as_text(Expression(f"toset({self._zones})")))
        lookup.add_override(
            "filter",
            as_text(
                [
                    {"name": key, "values": [value]}
                    for key, value in (
                        filters | {"availability-zone": Expression("each.key")}
                    ).items()
                ]
            ),
        )
        first_of_each = f"[for zone in {lookup.fqn} : sort(zone.ids)[0] if length(zone.ids) > 0]"
        return SubnetList(
            self._scope.local(f"{name}_subnets", Expression(first_of_each)),
            f"The VPC has no subnet tagged type={tag}. Tag one in each zone, or set {field}.",
        )

    @cached_property
    def _zones(self) -> str:
        return zone_names(self._scope)


def zone_names(scope: ModuleScope) -> str:
    """A token. Local and Wavelength zones are left out: a load balancer cannot span them."""
    bindings = aws.data_aws_availability_zones
    ordinary = bindings.DataAwsAvailabilityZonesFilter(
        name="zone-type", values=["availability-zone"]
    )
    zones = scope.add(bindings.DataAwsAvailabilityZones, "zones", filter=[ordinary])
    return zones.get_string_attribute("names")
