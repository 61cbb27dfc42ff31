"""The cluster's name, authorities and tokens, and an administrator's credentials."""

from collections.abc import Mapping

from cdktf import Fn, LocalBackend, TerraformBackend, TerraformResourceLifecycle, TerraformStack

from constructs_lib.core.addresses import identifier
from constructs_lib.core.kubeconfig import kubeconfig
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.stack import is_module
from constructs_lib.core.text import Expression
from constructs_lib.model.cluster_access import ClusterAccess, KeyPair
from constructs_lib.model.tokens import has_token
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.traffic import api_url
from kubesynth_providers import local, talos


def lower_case_name(config: TalosConfig) -> str:
    name = config.cluster_name
    return Fn.lower(name) if has_token(name) else name.lower()


def add_secrets(scope: ModuleScope, config: TalosConfig) -> "talos.blocks.MachineSecrets":
    return scope.add(
        talos.blocks.MachineSecrets,
        "secrets",
        talos_version=config.talos_config_contract,
        # The provider answers a lower version with new certificate authorities.
        lifecycle=TerraformResourceLifecycle(ignore_changes=["talos_version"]),
    )


class Administrator:
    def __init__(
        self,
        scope: ModuleScope,
        config: TalosConfig,
        dns_name: str,
        client_configuration: str,
        credentials: "talos.blocks.ClusterKubeconfig",
    ) -> None:
        self.ca_certificate, certificate, key = (
            scope.local(name, Expression(f"base64decode({credentials.encoded(name)})"))
            for name in ("ca_certificate", "client_certificate", "client_key")
        )
        self.key_pair = KeyPair(certificate, key)
        # Talos's own kubeconfig would name the internal load balancer.
        self.access = ClusterAccess(api_url(dns_name), self.ca_certificate, self.key_pair)
        self.kubeconfig = kubeconfig(
            scope, "kubeconfig.yaml", self.access, config.cluster_name, "admin"
        )
        self.talosconfig = scope.add(
            talos.blocks.DataClientConfiguration,
            "admin",
            cluster_name=config.cluster_name,
            client_configuration=client_configuration,
            endpoints=[dns_name],
        ).talos_config
        contents = {"kubeconfig": self.kubeconfig, "talosconfig": self.talosconfig}
        writes = config.write_config_files
        if writes is None:
            # With shared state, every other clone would plan to write them again.
            writes = _has_local_state(scope.stack) and not is_module(scope.stack)
        self.paths = _write_files(scope, contents, dns_name) if writes else {}


def _has_local_state(stack: TerraformStack) -> bool:
    backends = [each for each in stack.node.children if TerraformBackend.is_backend(each)]
    return all(isinstance(each, LocalBackend) for each in backends)


def _write_files(scope: ModuleScope, contents: Mapping[str, str], dns_name: str) -> dict[str, str]:
    """Gives a token for each file's absolute path. State holds only the relative one."""
    scope.use_provider(local.PROVIDER)
    folder = f".terraform/{identifier(scope.id)}-credentials"
    if is_module(scope.stack):
        folder += f"/{dns_name}"  # each call of the module has its own

    def write(
        name: str, content: str, *after: "local.sensitive_file.SensitiveFile"
    ) -> "local.sensitive_file.SensitiveFile":
        return scope.add(
            local.sensitive_file.SensitiveFile,
            name.lstrip("."),
            filename=f"{folder}/{name}",
            content=content,
            file_permission="0600",
            directory_permission="0700",
            depends_on=after or None,
        )

    # For projects whose own ignore file does not cover .terraform.
    ignore_file = write(".gitignore", "*\n")
    return {
        name: scope.local(
            f"{name}_path", Expression(f"abspath({write(name, content, ignore_file).filename})")
        )
        for name, content in contents.items()
    }
