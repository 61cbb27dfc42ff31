"""Renders the declared traffic as one security group for each role, and one resource a rule."""

from collections.abc import Sequence
from typing import Any

from cdktf import ITerraformDependable, TerraformResource

from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.tokens import NOT_SECRET, has_token
from constructs_lib.model.traffic import Traffic
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.traffic import INTERNAL_LB, NODE, PUBLIC_LB, traffic_of
from kubesynth_providers import aws

# AWS knows only TCP, UDP and ICMP by name.
_PROTOCOL_NUMBERS = {"all": "-1", "esp": "50", "ipip": "4"}


class SecurityGroups:
    def __init__(
        self,
        scope: ModuleScope,
        config: TalosConfig,
        vpc_id: str,
        after: Sequence[ITerraformDependable],
    ) -> None:
        self._scope = scope
        self._tags = config.common_tags or None
        flows = traffic_of(config)
        # After a name like "token" and a colon, the role would read as a secret.
        about = f"Talos cluster {config.cluster_name}: {NOT_SECRET}"
        self.groups = {
            role: scope.add(
                aws.security_group.SecurityGroup,
                role,
                name=f"{config.cluster_name}-{role.replace('_', '-')}",
                description=f"{about}{role.replace('_', ' ')}",
                vpc_id=vpc_id,
                tags=config.tags | {config.cluster_tag: "owned"} if role == NODE else self._tags,
                depends_on=after,
            )
            for role in dict.fromkeys(role for flow in flows for role in flow.to)
        }
        self.ids = {role: group.id for role, group in self.groups.items()}
        self.rules: list[TerraformResource] = []
        for flow in flows:
            for role in flow.to:
                self._admit(role, flow)
        outbound = Traffic("all", "Images, time, discovery and workloads", (), "all")
        self._egress(NODE, "anywhere", outbound, cidr_ipv4="0.0.0.0/0")

    def _admit(self, role: str, flow: Traffic) -> None:
        for position, cidr in enumerate(flow.from_ranges):
            source = f"range_{position}" if has_token(cidr) else cidr
            self._ingress(role, source, flow, cidr_ipv4=cidr)
        for source in flow.from_roles:
            self._ingress(role, source, flow, referenced_security_group_id=self.ids[source])
            if source in (INTERNAL_LB, PUBLIC_LB):
                self._egress(source, role, flow, referenced_security_group_id=self.ids[role])

    def _ingress(self, role: str, source: str, flow: Traffic, **peer: str) -> None:
        kind = aws.vpc_security_group_ingress_rule.VpcSecurityGroupIngressRule
        name = f"{role}_{flow.name}_from_{source}"
        self.rules.append(self._scope.add(kind, name, **self._arguments(role, flow, peer)))

    def _egress(self, role: str, target: str, flow: Traffic, **peer: str) -> None:
        kind = aws.vpc_security_group_egress_rule.VpcSecurityGroupEgressRule
        name = f"{role}_{flow.name}_to_{target}"
        self.rules.append(self._scope.add(kind, name, **self._arguments(role, flow, peer)))

    def _arguments(self, role: str, flow: Traffic, peer: dict[str, str]) -> dict[str, Any]:
        # For ICMP the two ports are its type and code, and -1 means any.
        first, last = flow.port_range or ((-1, -1) if flow.protocol == "icmp" else (None, None))
        return {
            "security_group_id": self.ids[role],
            "description": flow.reason,
            "ip_protocol": _PROTOCOL_NUMBERS.get(flow.protocol, flow.protocol),
            "from_port": first,
            "to_port": last,
            "tags": self._tags,
            **peer,
        }
