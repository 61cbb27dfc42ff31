"""A launch template and an auto scaling group for each autoscaled pool."""

from functools import cached_property
from typing import Any

from constructs_lib.core.conditions import require
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression, as_text
from constructs_lib.talos_aws import guards
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.nodes import Autoscaling, WorkerGroup
from constructs_lib.talos_aws.instances import NAMED_BY_ID, Launch, packed_user_data
from constructs_lib.talos_aws.pools import Pool
from kubesynth_providers import aws

# In Sidero Labs' images.
_ROOT_DEVICE = "/dev/xvda"


class ScalingGroups:
    def __init__(self, scope: ModuleScope, config: TalosConfig) -> None:
        self._scope = scope
        self._config = config
        # By pool.
        self.groups: dict[str, aws.autoscaling_group.AutoscalingGroup] = {}

    def add(self, pool: Pool, group: WorkerGroup, scaling: Autoscaling, launch: Launch) -> None:
        scope, config = self._scope, self._config
        template = self._add_template(pool, launch)
        # No desired_capacity: that is the cluster autoscaler's to set.
        self.groups[pool.key] = made = scope.add(
            aws.autoscaling_group.AutoscalingGroup,
            pool.key,
            name=pool.instance_name,
            min_size=scaling.min_count,
            max_size=scaling.max_count,
            # To even out its zones, AWS would end machines without draining them.
            suspended_processes=["AZRebalance"],
            depends_on=[*launch.after, guards.check_no_instances(scope, config, pool, group)],
        )
        # With no instance_refresh, a new version reaches only the machines launched after it.
        version = {"launch_template_id": template.id, "version": template.latest_version}
        kinds = [{"instance_type": kind} for kind in pool.instance_types]
        market = {
            "on_demand_percentage_above_base_capacity": 0 if group.spot else 100,
            "spot_allocation_strategy": "price-capacity-optimized",
        }
        tags = self._tags(f"{pool.key}_group", config.scaling_group_tags(group))
        tag = {"key": Expression("tag.key"), "value": Expression("tag.value")}
        blocks = {
            "vpc_zone_identifier": Expression(launch.subnets),
            "mixed_instances_policy": {
                "launch_template": {"launch_template_specification": version, "override": kinds},
                "instances_distribution": market,
            },
            "dynamic.tag": {"for_each": tags, "content": tag | {"propagate_at_launch": False}},
        }
        for name, value in blocks.items():
            made.add_override(name, as_text(value))

    def _add_template(self, pool: Pool, launch: Launch) -> "aws.launch_template.LaunchTemplate":
        scope, config = self._scope, self._config
        packed = packed_user_data(launch)
        template = scope.add(
            aws.launch_template.LaunchTemplate,
            pool.key,
            name=pool.instance_name,
            image_id=launch.ami,
            instance_type=pool.instance_type,
            tags=config.common_tags or None,
            depends_on=launch.after,
        )
        require(template, "precondition", guards.user_data_fits(scope, pool, packed))
        own = {"Name": f"{pool.instance_name}-autoscaled"} | config.common_tags | pool.settings.tags
        tags = {"volume": own, "instance": own | {config.cluster_tag: "owned"}}
        disk = {
            "encrypted": True,
            "volume_type": "gp3",
            "volume_size": pool.settings.disk_size,
            "delete_on_termination": True,
        }
        interface = {
            "associate_public_ip_address": not config.private_nodes,
            "security_groups": launch.security_groups,
            "delete_on_termination": True,
        }
        blocks: dict[str, Any] = {
            "user_data": Expression(packed),
            "block_device_mappings": [{"device_name": self._root_device, "ebs": disk}],
            "network_interfaces": [interface],
            "metadata_options": config.metadata_options.model_dump(exclude_none=True),
            "private_dns_name_options": NAMED_BY_ID,
            "tag_specifications": [
                {"resource_type": kind, "tags": self._tags(f"{pool.key}_{kind}", tags[kind])}
                for kind in tags
            ],
        }
        if launch.instance_profile:
            blocks["iam_instance_profile"] = {"name": launch.instance_profile}
        for name, value in blocks.items():
            template.add_override(name, as_text(value))
        return template

    def _tags(self, name: str, tags: dict[str, str]) -> Expression:
        """The provider adds its default tags to neither a group nor what a template launches."""
        own = self._scope.local(f"{name}_tags", tags)
        return Expression(f"merge({self._default_tags}, {own})")

    @cached_property
    def _default_tags(self) -> str:
        found = self._scope.add(aws.data_aws_default_tags.DataAwsDefaultTags, "provider")
        return found.get_string_attribute("tags")

    @cached_property
    def _root_device(self) -> str:
        """Under any other name, the disk would be a second one."""
        if not self._config.ami_id:
            return _ROOT_DEVICE
        by_id = aws.data_aws_ami.DataAwsAmiFilter(name="image-id", values=[self._config.ami_id])
        kind = aws.data_aws_ami.DataAwsAmi
        return self._scope.add(
            kind, "own", filter=[by_id], include_deprecated=True
        ).root_device_name
