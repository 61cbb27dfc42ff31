"""The Kubernetes provider. A submodule of its bindings loads when it is first used."""

from functools import partial
from typing import TYPE_CHECKING

from kubesynth_providers.lazy import load_submodule
from kubesynth_providers.spec import Provider

if TYPE_CHECKING:
    import cdktf_cdktf_provider_kubernetes.cluster_role_binding_v1 as cluster_role_binding_v1
    import cdktf_cdktf_provider_kubernetes.cluster_role_v1 as cluster_role_v1
    import cdktf_cdktf_provider_kubernetes.config_map_v1 as config_map_v1
    import cdktf_cdktf_provider_kubernetes.daemon_set_v1 as daemon_set_v1
    import cdktf_cdktf_provider_kubernetes.data_kubernetes_resources as data_kubernetes_resources
    import cdktf_cdktf_provider_kubernetes.job_v1 as job_v1
    import cdktf_cdktf_provider_kubernetes.namespace_v1 as namespace_v1
    import cdktf_cdktf_provider_kubernetes.pod_security_policy_v1_beta1 as pod_security_policy_v1_beta1
    import cdktf_cdktf_provider_kubernetes.secret_v1 as secret_v1
    import cdktf_cdktf_provider_kubernetes.service_account_v1 as service_account_v1
else:
    __getattr__ = partial(load_submodule, "cdktf_cdktf_provider_kubernetes")

PROVIDER = Provider(
    "kubernetes",
    "registry.terraform.io/hashicorp/kubernetes",
    ">= 2.37.1, < 4.0.0",
    lambda: load_submodule("cdktf_cdktf_provider_kubernetes", "provider").KubernetesProvider,
)
