"""The inputs of the add-on stack."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from constructs_lib.k3s_openstack.inputs.nodes import OptionalText
from constructs_lib.model.addons import cilium
from constructs_lib.model.addons.inputs import AddonsInput
from constructs_lib.model.base import Config, rule
from constructs_lib.model.edits import Edit, Fixed, InPlace, fixed
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import (
    Deferred,
    EmptyIsUnset,
    HttpUrl,
    NonEmptyText,
    Text,
    matching,
)
from constructs_lib.model.free_form import FreeForm
from constructs_lib.model.networks import Ipv4Cidr
from constructs_lib.model.secrets import Secret

_Repository = Annotated[
    Text,
    matching(r"(https?|oci)://[^\s/@]+(/\S*)?", "a chart repository's URL, with no credentials"),
    Deferred,
]
_BY_VERSION = "Default: the one for `kubernetes_version`."
# The firewall would close the old way between pods before Cilium took the new one.
_CILIUM_VALUES = Edit(
    "in_place",
    value="cilium_transport",
    fixed_inside=("ipam.mode", "routingMode", "tunnelPort", "tunnelProtocol"),
)


class AddonInputs(Config):
    addons: AddonsInput = None

    openstack_auth_url: InPlace[Annotated[HttpUrl | None, EmptyIsUnset]] = Field(
        None, description="Keystone's URL, for the cloud controller and Cinder."
    )
    openstack_region: InPlace[OptionalText] = Field(
        None, description="The region that they work in."
    )
    openstack_application_credential_id: InPlace[OptionalText] = Field(
        None, description="The application credential that they log in with."
    )
    openstack_application_credential_secret: InPlace[Secret | None] = Field(
        None, description="Its secret. Leave it out, and set the `TF_VAR_` of this name at deploy."
    )
    cloud_provider_repository: InPlace[_Repository] = Field(
        "https://kubernetes.github.io/cloud-provider-openstack",
        description="Where the cloud controller's and Cinder's charts are.",
    )

    cloud_controller_manager: Fixed[bool] = Field(
        False, description="Install OpenStack's cloud controller in place of k3s's own."
    )
    cloud_controller_manager_version: InPlace[OptionalText] = Field(
        None, description=f"Its chart's version. {_BY_VERSION}"
    )
    cloud_controller_manager_router_id: InPlace[OptionalText] = Field(
        None, description="The router on which it keeps a route to each node's pods."
    )
    cloud_controller_manager_cluster_cidr: Annotated[
        Ipv4Cidr | None, EmptyIsUnset, fixed(value="pod_range", name="pod_range")
    ] = Field(None, description="The pods' range, for the cloud controller and for k3s.")
    cloud_controller_manager_lb_monitor: InPlace[bool] = Field(
        True, description="Give Services' load balancers a health monitor."
    )
    cloud_controller_manager_ingress_hostname: InPlace[bool] = Field(
        False, description="Publish them by host name, which the PROXY protocol needs."
    )
    cloud_controller_manager_values: InPlace[FreeForm] = Field(
        {}, description="Helm values, merged over the module's."
    )

    cinder_csi: InPlace[bool] = Field(
        False, description="Install Cinder CSI, as the default StorageClass."
    )
    cinder_csi_version: InPlace[OptionalText] = Field(
        None, description=f"Its chart's version. {_BY_VERSION}"
    )
    cinder_csi_values: InPlace[FreeForm] = Field(
        {}, description="Helm values, merged over the module's."
    )

    cilium_cni: Fixed[bool] = Field(False, description="Install Cilium in place of flannel.")
    cilium_cni_repository: InPlace[_Repository] = Field(
        cilium.REPOSITORY, description="Where its chart is."
    )
    cilium_cni_chart: InPlace[NonEmptyText] = Field(cilium.CHART, description="Its chart's name.")
    cilium_cni_version: InPlace[OptionalText] = Field(
        None, description=f"Its chart's version. {_BY_VERSION}"
    )
    cilium_cni_values: Annotated[FreeForm, _CILIUM_VALUES] = Field(
        {}, description="Helm values, merged over the module's."
    )

    system_upgrade_controller: InPlace[bool] = Field(
        False, description="Keep running nodes at the chosen k3s release, one node at a time."
    )
    system_upgrade_controller_repository: InPlace[_Repository] = Field(
        "https://nimbolus.github.io/helm-charts", description="Where its chart is."
    )
    system_upgrade_controller_version: InPlace[OptionalText] = Field(
        None, description=f"Its chart's version. {_BY_VERSION}"
    )
    system_upgrade_controller_values: InPlace[FreeForm] = Field(
        {}, description="Helm values for it."
    )

    @property
    def built_in_addons(self) -> list[str]:
        """The switches that are on."""
        switches = (
            "cilium_cni",
            "cloud_controller_manager",
            "cinder_csi",
            "system_upgrade_controller",
        )
        return [switch for switch in switches if getattr(self, switch)]

    @property
    def needs_credentials(self) -> bool:
        return self.cloud_controller_manager or self.cinder_csi

    @property
    def router_id(self) -> str | None:
        return self.cloud_controller_manager_router_id if self.cloud_controller_manager else None

    @rule
    def _has_credentials(self) -> Iterator[Problem]:
        if self.needs_credentials:
            user = "cloud_controller_manager" if self.cloud_controller_manager else "cinder_csi"
            for name in ("auth_url", "region", "application_credential_id"):
                if getattr(self, f"openstack_{name}", "refused already") is None:
                    yield Problem(f"openstack_{name}", f"is required, because {user} is true")

    @rule
    def _routes_have_a_range(self) -> Iterator[Problem]:
        if self.router_id and not self.cloud_controller_manager_cluster_cidr:
            message = "is required with cloud_controller_manager_router_id; k3s uses 10.42.0.0/16"
            yield Problem("cloud_controller_manager_cluster_cidr", message)
