"""Masters and worker pools: regional instance groups, whose machines are all alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from cdktf import ITerraformDependable, TerraformResource, TerraformResourceLifecycle

from constructs_lib.kube_gcp.boot import Boot
from constructs_lib.kube_gcp.identity import Account
from constructs_lib.kube_gcp.inputs.machine_types import disk_type
from constructs_lib.kube_gcp.inputs.pools import Autoscaling
from constructs_lib.kube_gcp.inputs.roles import MASTER
from constructs_lib.kube_gcp.pools import Pool
from constructs_lib.kube_gcp.site import Site
from kubesynth_providers import google

# A new node is busy with downloads for about this long, which is no sign of load.
_START_UP_SECONDS = 300


@dataclass(frozen=True)
class Group:
    manager: "google.compute_region_instance_group_manager.ComputeRegionInstanceGroupManager"
    template: "google.compute_instance_template.ComputeInstanceTemplate"
    autoscaler: TerraformResource | None


def add_group(
    site: Site, pool: Pool, boot: Boot, account: Account, after: Sequence[ITerraformDependable]
) -> Group:
    managers = google.compute_region_instance_group_manager
    template = _add_template(site, pool, boot, account)
    manager = site.scope.add(
        managers.ComputeRegionInstanceGroupManager,
        pool.id,
        **site.location,
        name=pool.cloud_name,
        base_instance_name=pool.cloud_name,
        distribution_policy_zones=pool.zones,
        target_size=None if pool.autoscaling else pool.size[0],
        version=[
            managers.ComputeRegionInstanceGroupManagerVersion(instance_template=template.self_link)
        ],
        update_policy=managers.ComputeRegionInstanceGroupManagerUpdatePolicy(
            type="OPPORTUNISTIC",
            minimal_action="REPLACE",
            # Google takes 0 or at least the number of zones, and not 0 for both.
            max_surge_fixed=len(pool.zones),
            max_unavailable_fixed=0,
            # Otherwise Google deletes healthy machines to even out the zones.
            instance_redistribution_type="NONE" if pool.role == MASTER else "PROACTIVE",
        ),
        # An older template is deleted, and may not suit the newest config.
        instance_lifecycle_policy=managers.ComputeRegionInstanceGroupManagerInstanceLifecyclePolicy(
            force_update_on_repair="YES"
        ),
        # No autohealing: one lost firewall rule would have Google rebuild every machine.
        depends_on=[*after, *boot.needs, *account.grants],
        # Other zones or a description would replace the group, with all of its machines at once.
        lifecycle=TerraformResourceLifecycle(
            ignore_changes=[
                "description",
                "distribution_policy_zones",
                "update_policy[0].max_surge_fixed",
            ]
        ),
    )
    scaling = pool.autoscaling
    autoscaler = _add_autoscaler(site, pool, manager.id, scaling) if scaling else None
    return Group(manager, template, autoscaler)


def _add_template(
    site: Site, pool: Pool, boot: Boot, account: Account
) -> "google.compute_instance_template.ComputeInstanceTemplate":
    config, templates = site.config, google.compute_instance_template
    spot = templates.ComputeInstanceTemplateScheduling(
        provisioning_model="SPOT",
        preemptible=True,
        automatic_restart=False,
        on_host_maintenance="TERMINATE",
        # The only action that a group allows. It then makes the machine anew.
        instance_termination_action="STOP",
    )
    return site.scope.add(
        templates.ComputeInstanceTemplate,
        pool.id,
        **site.location,
        name_prefix=f"{pool.cloud_name}-",
        machine_type=pool.machine_type,
        can_ip_forward=True,
        disk=[
            templates.ComputeInstanceTemplateDisk(
                boot=True,
                source_image=config.container_linux_image,
                disk_size_gb=pool.disk_gb,
                disk_type=disk_type(pool.machine_type),
            )
        ],
        network_interface=[
            templates.ComputeInstanceTemplateNetworkInterface(subnetwork=site.subnetwork)
        ],
        # The account's roles set the limits, not the scope.
        service_account=templates.ComputeInstanceTemplateServiceAccount(
            email=account.email, scopes=["cloud-platform"]
        ),
        scheduling=spot if pool.spot else None,
        metadata=boot.metadata,
        tags=pool.tags,
        labels=site.labels(pool.role),
        # A template cannot be deleted while a group uses it.
        lifecycle=TerraformResourceLifecycle(create_before_destroy=True),
    )


def _add_autoscaler(site: Site, pool: Pool, group: str, scaling: Autoscaling) -> TerraformResource:
    autoscalers = google.compute_region_autoscaler
    return site.scope.add(
        autoscalers.ComputeRegionAutoscaler,
        pool.id,
        **site.location,
        name=pool.cloud_name,
        target=group,
        autoscaling_policy=autoscalers.ComputeRegionAutoscalerAutoscalingPolicy(
            min_replicas=scaling.min_count,
            max_replicas=scaling.max_count,
            cooldown_period=_START_UP_SECONDS,
            cpu_utilization=autoscalers.ComputeRegionAutoscalerAutoscalingPolicyCpuUtilization(
                target=scaling.cpu_percent / 100
            ),
        ),
    )
