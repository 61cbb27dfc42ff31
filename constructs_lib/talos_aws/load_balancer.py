"""A network load balancer in front of the control plane.

Nodes use an internal one. A public one would see their public or NAT addresses, which change,
and of which a security group holds only 60.
"""

from cdktf import TerraformResource, TerraformResourceLifecycle

from constructs_lib.core.conditions import require
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.talos_aws import traffic
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.instances import Node
from constructs_lib.talos_aws.network import Network
from kubesynth_providers import aws

# For each API: the short name that fits AWS's 32 characters, its port here, and on the nodes.
_APIS = {
    "kubernetes": ("k8s", traffic.ENDPOINT_PORT, traffic.API_SERVER_PORT),
    "talos": ("os", traffic.TALOS_PORT, traffic.TALOS_PORT),
}


class LoadBalancer:
    def __init__(
        self,
        scope: ModuleScope,
        config: TalosConfig,
        role: str,
        network: Network,
        security_group: str,
    ) -> None:
        self._scope = scope
        self._config = config
        self._internal = role == traffic.INTERNAL_LB
        self._vpc_id = network.vpc_id
        subnets = network.nodes if self._internal else network.public
        self._name = "internal" if self._internal else "public"
        self._suffix = "int" if self._internal else "api"
        self.resource = scope.add(
            aws.lb.Lb,
            self._name,
            name=f"{config.cluster_name}-k8s-{self._suffix}",
            load_balancer_type="network",
            internal=self._internal,
            security_groups=[security_group],
            enable_cross_zone_load_balancing=True,
            tags=config.common_tags or None,
            # Losing a subnet would replace it, and with it the cluster's address.
            lifecycle=TerraformResourceLifecycle(ignore_changes=["subnets"]),
        )
        self.resource.add_override("subnets", as_text(Expression(subnets.ids)))
        if subnets.none_found:
            require(
                self.resource, "precondition", {f"length({subnets.ids}) > 0": subnets.none_found}
            )
        # Through a local, or a new tag would keep the machine configs unknown until apply.
        self.dns_name = scope.local(f"{self._name}_dns_name", self.resource.dns_name)
        # Listeners and attachments: what must exist for a connection to get through.
        self.wiring: list[TerraformResource] = []
        self._arn = self.resource.arn
        apis = list(_APIS) if role == traffic.entrance(config) else ["kubernetes"]
        self._target_groups = {api: self._listen(api, *_APIS[api]) for api in apis}

    def attach(self, node: Node, configured: TerraformResource) -> None:
        """A node with no config would take another node's for its own, so it waits to be called."""
        for api, target_group in self._target_groups.items():
            after = [configured] if api == "talos" else None
            self._attach(f"{api}_{node.key}", target_group, node, after)

    def open_way_to(self, node: Node) -> tuple[str, list[TerraformResource]]:
        """An endpoint that leads to this node's Talos API alone, and what that is made of."""
        name, port = f"{node.key}_talos", traffic.member_port(node.number)
        earlier = len(self.wiring)
        self._attach(name, self._listen(name, f"os{node.number}", port, traffic.TALOS_PORT), node)
        return f"{self.dns_name}:{port}", self.wiring[earlier:]

    def _attach(
        self, name: str, target_group: str, node: Node, after: list[TerraformResource] | None = None
    ) -> None:
        self.wiring.append(
            self._scope.add(
                aws.lb_target_group_attachment.LbTargetGroupAttachment,
                f"{self._name}_{name}",
                target_group_arn=target_group,
                target_id=node.instance.id,
                depends_on=after,
            )
        )

    def _listen(self, purpose: str, short_name: str, port: int, node_port: int) -> str:
        name, tags = f"{self._name}_{purpose}", self._config.common_tags or None
        target_group = self._scope.add(
            aws.lb_target_group.LbTargetGroup,
            name,
            name=f"{self._config.cluster_name}-{short_name}-{self._suffix}",
            vpc_id=self._vpc_id,
            protocol="TCP",
            port=node_port,
            # With the client's address kept, a node could not reach itself through here.
            preserve_client_ip="false",
            deregistration_delay="30",
            # Each API's own port, since Talos must answer before Kubernetes can exist.
            health_check=aws.lb_target_group.LbTargetGroupHealthCheck(
                protocol="TCP", interval=10, healthy_threshold=2, unhealthy_threshold=2
            ),
            tags=tags,
        ).arn
        forward = aws.lb_listener.LbListenerDefaultAction(
            type="forward", target_group_arn=target_group
        )
        self.wiring.append(
            self._scope.add(
                aws.lb_listener.LbListener,
                name,
                load_balancer_arn=self._arn,
                protocol="TCP",
                port=port,
                default_action=[forward],
                tags=tags,
            )
        )
        return target_group
