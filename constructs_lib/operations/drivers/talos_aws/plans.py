"""The plans that a roll applies, each with all that it may touch."""

from collections.abc import Callable, Iterator, Sequence

from constructs_lib.model.facts import PoolFacts
from constructs_lib.operations.deployed import Deployed
from constructs_lib.operations.drivers.talos_aws.groups import template_of
from constructs_lib.operations.drivers.talos_aws.nodes import CONFIG_APPLY, Node, terminate


def plan_successors(deployed: Deployed, nodes: Sequence[Node]) -> Callable[[], None]:
    """Apply it only once the control-plane nodes among them are out of etcd."""
    replace = [f"aws_instance.{node.resource_name}" for node in nodes]
    replace += [f"terraform_data.{n.resource_name}_member" for n in nodes if n.is_control_plane]
    may_change = {address for node in nodes for address in _resources_of(deployed, node)}
    may_change.update(_credentials(deployed))
    apply = deployed.terraform.checked_plan(replace, may_change)
    # Terraform would first ask these to reset themselves, which fails on a broken node.
    resetting = [node for node in nodes if node.instance and node.config_apply.get("on_destroy")]
    if not resetting:
        return apply

    def terminate_and_apply() -> None:
        terminate(deployed, resetting)
        deployed.terraform.checked_plan(replace, may_change)()

    return terminate_and_apply


def plan_release(
    deployed: Deployed, record: str, nodes: Sequence[Node], pools: Sequence[PoolFacts] = ()
) -> Callable[[], None]:
    """Replaces a record that holds an edit back from these nodes, which then get their config.

    `pools` are the autoscaled ones whose launch templates get it too.
    """
    may_change = {f"{CONFIG_APPLY}.{node.resource_name}" for node in nodes}
    may_change.update(each for pool in pools for each in (str(pool.group), template_of(pool)))
    may_change.add(f'terraform_data.{_prefix(deployed)}guard_change["calls"]')
    return deployed.terraform.checked_plan([record], may_change | {*_files(deployed)})


def _resources_of(deployed: Deployed, node: Node) -> Iterator[str]:
    yield f"{CONFIG_APPLY}.{node.resource_name}"
    if node.is_control_plane:
        prefix = _prefix(deployed)
        yield f"{CONFIG_APPLY}.{prefix}first_{node.key}"
        yield from (f"terraform_data.{node.resource_name}_{x}" for x in ("launch", "components"))
        for balancer in "internal", "public":
            for route in f"kubernetes_{node.key}", f"talos_{node.key}", f"{node.key}_talos":
                yield f"aws_lb_target_group_attachment.{prefix}{balancer}_{route}"


def _credentials(deployed: Deployed) -> list[str]:
    """The kubeconfig comes from the first node."""
    return [f"talos_cluster_kubeconfig.{_prefix(deployed)}admin", *_files(deployed)]


def _files(deployed: Deployed) -> list[str]:
    """A fresh clone lacks them, so every plan there would write them."""
    names = "gitignore", "kubeconfig", "talosconfig"
    return [f"local_sensitive_file.{_prefix(deployed)}{name}" for name in names]


def _prefix(deployed: Deployed) -> str:
    return f"{deployed.module_id}_"
