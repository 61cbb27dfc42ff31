"""The OpenStack provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from kubesynth_providers.lazy import load_submodule
from kubesynth_providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_openstack.blockstorage_volume_v3 as blockstorage_volume_v3
    import cdktf_cdktf_provider_openstack.compute_instance_v2 as compute_instance_v2
    import cdktf_cdktf_provider_openstack.compute_servergroup_v2 as compute_servergroup_v2
    import cdktf_cdktf_provider_openstack.data_openstack_images_image_v2 as data_openstack_images_image_v2
    import cdktf_cdktf_provider_openstack.data_openstack_networking_network_v2 as data_openstack_networking_network_v2
    import cdktf_cdktf_provider_openstack.data_openstack_networking_subnet_v2 as data_openstack_networking_subnet_v2
    import cdktf_cdktf_provider_openstack.lb_listener_v2 as lb_listener_v2
    import cdktf_cdktf_provider_openstack.lb_loadbalancer_v2 as lb_loadbalancer_v2
    import cdktf_cdktf_provider_openstack.lb_member_v2 as lb_member_v2
    import cdktf_cdktf_provider_openstack.lb_monitor_v2 as lb_monitor_v2
    import cdktf_cdktf_provider_openstack.lb_pool_v2 as lb_pool_v2
    import cdktf_cdktf_provider_openstack.networking_floatingip_associate_v2 as networking_floatingip_associate_v2
    import cdktf_cdktf_provider_openstack.networking_floatingip_v2 as networking_floatingip_v2
    import cdktf_cdktf_provider_openstack.networking_network_v2 as networking_network_v2
    import cdktf_cdktf_provider_openstack.networking_port_v2 as networking_port_v2
    import cdktf_cdktf_provider_openstack.networking_router_interface_v2 as networking_router_interface_v2
    import cdktf_cdktf_provider_openstack.networking_router_v2 as networking_router_v2
    import cdktf_cdktf_provider_openstack.networking_secgroup_rule_v2 as networking_secgroup_rule_v2
    import cdktf_cdktf_provider_openstack.networking_secgroup_v2 as networking_secgroup_v2
    import cdktf_cdktf_provider_openstack.networking_subnet_v2 as networking_subnet_v2
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_openstack")

PROVIDER = Provider(
    "openstack",
    "registry.terraform.io/terraform-provider-openstack/openstack",
    ">= 3.0.0, < 4.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_openstack", "provider").OpenstackProvider,
)
