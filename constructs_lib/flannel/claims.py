"""What no other flannel may have: its cluster. Two would fight over each node's network."""

from collections.abc import Iterator

from constructs_lib.flannel.config import FlannelConfig
from constructs_lib.model.claims import Claim
from constructs_lib.model.stack_settings import KubernetesSettings


def claims(config: FlannelConfig, login: KubernetesSettings | None) -> Iterator[Claim]:
    """With no settings the environment picks the cluster, and nothing in the file tells which."""
    if login and (login.config_path or login.config_context):
        setting = "config_context" if login.config_context else "config_path"
        yield Claim(
            f"stack.providers.kubernetes.{setting}",
            f"the pod network of the cluster at {getattr(login, setting)}",
            (login.config_path, login.config_context),
            "a cluster can have only one",
        )
