"""Has the user's talosctl validate each pool's machine config. The provider only merges it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from constructs_lib.model.documents.writers import write_yaml
from constructs_lib.model.errors import Problem
from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.model.tokens import NOT_SECRET
from constructs_lib.talos_aws import patches
from constructs_lib.talos_aws.config import TalosConfig
from constructs_lib.talos_aws.pools import Pool, pools_of
from constructs_lib.talos_aws.traffic import api_url

_STAND_IN_NAME = "cluster"
_BALANCER = "balancer.example.com"


def talosctl_problems(config: TalosConfig) -> list[Problem]:
    """It uses throwaway keys, and calls no node."""
    if shutil.which("talosctl") is None:
        raise FileNotFoundError("talosctl is not on PATH; install it, or leave out --talosctl")
    fields = {id(nodes): field for field, nodes in config.node_sets()}
    problems: dict[Problem, None] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _run(folder, "gen", "secrets", "--output-file=secrets.yaml")
        for pool in pools_of(config):
            if complaint := _validate(folder, config, pool):
                own = f"{fields[id(pool.settings)]}." if pool.settings.config_patch_files else ""
                message = f"talosctl refuses the machine config: {complaint}"
                problems[Problem(f"{own}config_patch_files", message)] = None
    return list(problems)


def _validate(folder: Path, config: TalosConfig, pool: Pool) -> str:
    ours = (patches.common_patch(config), patches.pool_patch(config, pool, [_BALANCER]))
    texts = [write_yaml(patch) for patch in ours if patch]
    texts += [patch.text for patch in config.patches_of(config) + config.patches_of(pool.settings)]
    for position, text in enumerate(texts):
        (folder / f"{position}.yaml").write_text(text.replace(NOT_SECRET, ""), encoding="utf-8")
    return _run(
        folder,
        *("gen", "config", _STAND_IN_NAME, api_url(_BALANCER), "--force"),
        *("--with-secrets=secrets.yaml", "--output=config.yaml"),
        f"--output-types={pool.machine_type}",
        f"--talos-version={config.talos_config_contract}",
        f"--kubernetes-version={config.kubernetes_release}",
        *(f"--config-patch=@{position}.yaml" for position in range(len(texts))),
    ) or _run(folder, "validate", "--mode=cloud", "--config=config.yaml")


def _run(folder: Path, *arguments: str) -> str:
    """Gives its complaint, on one line. Empty if it had none."""
    result = subprocess.run(
        ["talosctl", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if result.returncode == 0:
        return ""
    # It may quote a patch that holds a secret.
    lines = [
        line for line in redact(result.stderr).splitlines() if not line.startswith("generating ")
    ]
    return " ".join(" ".join(lines).split()) or f"it ended with status {result.returncode}"
