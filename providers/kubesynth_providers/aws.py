"""The AWS provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from kubesynth_providers.lazy import load_submodule
from kubesynth_providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_aws.autoscaling_group as autoscaling_group
    import cdktf_cdktf_provider_aws.data_aws_ami as data_aws_ami
    import cdktf_cdktf_provider_aws.data_aws_availability_zones as data_aws_availability_zones
    import cdktf_cdktf_provider_aws.data_aws_default_tags as data_aws_default_tags
    import cdktf_cdktf_provider_aws.data_aws_iam_instance_profile as data_aws_iam_instance_profile
    import cdktf_cdktf_provider_aws.data_aws_instances as data_aws_instances
    import cdktf_cdktf_provider_aws.data_aws_subnets as data_aws_subnets
    import cdktf_cdktf_provider_aws.data_aws_vpc as data_aws_vpc
    import cdktf_cdktf_provider_aws.eip as eip
    import cdktf_cdktf_provider_aws.iam_instance_profile as iam_instance_profile
    import cdktf_cdktf_provider_aws.iam_role as iam_role
    import cdktf_cdktf_provider_aws.iam_role_policy as iam_role_policy
    import cdktf_cdktf_provider_aws.iam_role_policy_attachment as iam_role_policy_attachment
    import cdktf_cdktf_provider_aws.instance as instance
    import cdktf_cdktf_provider_aws.internet_gateway as internet_gateway
    import cdktf_cdktf_provider_aws.launch_template as launch_template
    import cdktf_cdktf_provider_aws.lb as lb
    import cdktf_cdktf_provider_aws.lb_listener as lb_listener
    import cdktf_cdktf_provider_aws.lb_target_group as lb_target_group
    import cdktf_cdktf_provider_aws.lb_target_group_attachment as lb_target_group_attachment
    import cdktf_cdktf_provider_aws.nat_gateway as nat_gateway
    import cdktf_cdktf_provider_aws.provider as provider
    import cdktf_cdktf_provider_aws.route as route
    import cdktf_cdktf_provider_aws.route_table as route_table
    import cdktf_cdktf_provider_aws.route_table_association as route_table_association
    import cdktf_cdktf_provider_aws.s3_bucket as s3_bucket
    import cdktf_cdktf_provider_aws.s3_bucket_lifecycle_configuration as s3_bucket_lifecycle_configuration
    import cdktf_cdktf_provider_aws.s3_bucket_policy as s3_bucket_policy
    import cdktf_cdktf_provider_aws.s3_bucket_public_access_block as s3_bucket_public_access_block
    import cdktf_cdktf_provider_aws.s3_bucket_server_side_encryption_configuration as s3_bucket_server_side_encryption_configuration
    import cdktf_cdktf_provider_aws.security_group as security_group
    import cdktf_cdktf_provider_aws.subnet as subnet
    import cdktf_cdktf_provider_aws.vpc as vpc
    import cdktf_cdktf_provider_aws.vpc_security_group_egress_rule as vpc_security_group_egress_rule
    import cdktf_cdktf_provider_aws.vpc_security_group_ingress_rule as vpc_security_group_ingress_rule
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_aws")

PROVIDER = Provider(
    "aws",
    "registry.terraform.io/hashicorp/aws",
    ">= 5.99.1, < 7.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_aws", "provider").AwsProvider,
)
