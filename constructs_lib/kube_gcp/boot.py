"""What machines boot with, and how the user's own user data gets there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cdktf import ITerraformDependable
from pydantic import SecretStr

from constructs_lib.kube_gcp.inputs.roles import CFSSL, ETCD, MASTER, WORKER
from constructs_lib.kube_gcp.pools import DEFAULT_POOL
from constructs_lib.kube_gcp.site import Site
from constructs_lib.model.facts import LoginFacts
from constructs_lib.model.secrets import Withheld
from constructs_lib.model.settings import Setting
from constructs_lib.model.tokens import SCALAR_TOKEN
from constructs_lib.model.traffic import Traffic

_EXTENSIONS = {"{": "json", "#cloud-config": "yaml", "#!": "sh"}


@dataclass(frozen=True)
class Software:
    """What the machines run: what it needs of the network, and what it adds to the facts."""

    traffic: Sequence[Traffic]
    # What the API answers without credentials. With none, the balancer only opens the port.
    health_path: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Setting] = field(default_factory=dict)
    login: LoginFacts | None = None
    addons: Sequence[str] = ()
    # As `state_facts` takes it.
    compared: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Boot:
    """A machine's user data, and what must exist before it starts."""

    user_data: str
    needs: Sequence[ITerraformDependable] = ()
    # Of a config that the user data only points to. A new config so makes a new template, by
    # which a group tells its older machines from its newer ones.
    sha512: str | None = None

    @property
    def metadata(self) -> dict[str, str]:
        return {"user-data": self.user_data} | (
            {"config-sha512": self.sha512} if self.sha512 else {}
        )


@dataclass(frozen=True)
class Boots:
    etcd: Sequence[Boot]
    master: Boot
    # By pool.
    workers: Mapping[str, Boot]
    cfssl: Boot | None = None


def own_boots(site: Site) -> Boots:
    config = site.config
    unset: list[str | None] = [None] * config.etcd_instance_count
    members = config.etcd_user_data or unset
    cfssl = _boot(site, CFSSL, config.cfssl_user_data)
    etcd = [_boot(site, f"{ETCD}_{index}", text) for index, text in enumerate(members)]
    master = _boot(site, MASTER, config.master_user_data)
    workers = {DEFAULT_POOL: _boot(site, WORKER, config.worker_user_data)}
    for name, pool in config.worker_pools.items():
        workers[name] = (
            workers[DEFAULT_POOL]
            if pool.user_data is None
            else _boot(site, f"{WORKER}_{name}", pool.user_data)
        )
    return Boots(etcd, master, workers, cfssl)


def _boot(site: Site, name: str, text: str | None) -> Boot:
    """A side file for reviewers, unless the text is secret or not known until apply."""
    if text is not None and SCALAR_TOKEN.fullmatch(text):
        return Boot(text)
    if text is None or site.config.secret_user_data or isinstance(text, Withheld):
        # A shell cannot export a name with a hyphen.
        variable = f"{name}_user_data".replace("-", "_")
        return Boot(site.scope.secret(variable, SecretStr(text) if text else None))
    start = text.lstrip()
    extension = next((end for sign, end in _EXTENSIONS.items() if start.startswith(sign)), "txt")
    return Boot(site.scope.file(f"user-data/{name}.{extension}", text))
