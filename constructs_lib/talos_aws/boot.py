"""What nodes boot with: one machine config for each pool."""

import re
from collections.abc import Sequence

from pydantic import SecretStr

from constructs_lib.core.scope import ModuleScope
from constructs_lib.model.secrets import Withheld
from constructs_lib.talos_aws import patches
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.inputs.patch_files import Patch
from constructs_lib.talos_aws.pools import Pool
from constructs_lib.talos_aws.running import digest
from constructs_lib.talos_aws.traffic import api_url
from kubesynth_providers import talos


class MachineConfigs:
    def __init__(
        self,
        scope: ModuleScope,
        config: TalosConfig,
        secrets: "talos.blocks.MachineSecrets",
        dns_names: Sequence[str],
        kubernetes: str,
    ) -> None:
        """The first of `dns_names` is the one that nodes use."""
        self._scope = scope
        self._config = config
        self._dns_names = dns_names
        self._kubernetes = kubernetes
        self._patch_names: set[str] = set()
        # Through a local, so that renewing the client certificate leaves the configs known.
        self._machine_secrets = scope.local("machine_secrets", secrets.machine_secrets)
        authority = config.oidc_login and config.oidc_login.ca_certificate
        self._authority_digest = ""
        if authority:
            text = scope.local("login_authority", authority)
            self._authority_digest = scope.local("login_authority_digest", digest(text))
        self._our_common = scope.data_file("talos/common.yaml", patches.common_patch(config))
        self._users_common = self._user_patches("common", config.patches_of(config))

    def add(self, pool: Pool) -> "talos.blocks.DataMachineConfiguration":
        config = self._config
        own = patches.pool_patch(config, pool, self._dns_names, self._authority_digest)
        ours = [self._scope.data_file(f"talos/{pool.key}.yaml", own)] if own else []
        users = self._user_patches(pool.key, config.patches_of(pool.settings))
        merged = [self._our_common, *ours, *self._users_common, *users]
        if config.apply_mode == "staged":
            merged.append(self._digest_patch(pool, merged))
        # No conditions here: with one, a change to anything that this depends on, such as a tag,
        # would keep the config unknown until apply, and the provider then fails on an edit.
        return self._scope.add(
            talos.blocks.DataMachineConfiguration,
            pool.key,
            cluster_name=config.cluster_name,
            cluster_endpoint=api_url(self._dns_names[0]),
            machine_type=pool.machine_type,
            machine_secrets=self._machine_secrets,
            talos_version=config.talos_config_contract,
            kubernetes_version=self._kubernetes,
            config_patches=merged,
        )

    def _digest_patch(self, pool: Pool, merged: Sequence[str]) -> str:
        # With the secrets mixed in, nobody can guess a patch's password from the digest.
        parts = [self._machine_secrets, self._config.talos_config_contract, *merged]
        listed = self._scope.local(f"{pool.key}_config_parts", parts)
        value = self._scope.local(f"{pool.key}_config_digest", digest(listed))
        patch = {"machine": {"nodeAnnotations": {patches.CONFIG_DIGEST: value}}}
        return self._scope.data_file(f"talos/digests/{pool.key}.yaml", patch)

    def _user_patches(self, owner: str, files: Sequence[Patch]) -> list[str]:
        contents = []
        for patch in files:
            stem = patch.stem
            while (name := _variable_name(owner, stem)).lower() in self._patch_names:
                stem += "_"
            self._patch_names.add(name.lower())
            if isinstance(patch.text, Withheld):
                contents.append(self._scope.secret(name, SecretStr(patch.text)))
            else:
                contents.append(self._scope.file(f"patches/{owner}/{stem}.yaml", patch.text))
        return contents


def _variable_name(owner: str, stem: str) -> str:
    """One that a shell can export."""
    return re.sub(r"\W", "_", f"patch_{owner}_{stem}")
