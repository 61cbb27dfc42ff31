"""Each node's cloud-config: its pool's files, written once, and a few small ones of its own."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from cdktf import TerraformVariable

from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.k3s_openstack import boot_files
from constructs_lib.k3s_openstack.boot_files import SETTINGS
from constructs_lib.k3s_openstack.endpoints import Endpoint
from constructs_lib.k3s_openstack.identity import Identity
from constructs_lib.k3s_openstack.inputs.cluster import K3sInputs
from constructs_lib.k3s_openstack.inputs.flags import Flags, merged
from constructs_lib.k3s_openstack.k3s_settings import LOGIN_AUTHORITY, pool_settings, snapshot_name
from constructs_lib.k3s_openstack.load_balancer import ApiLoadBalancer
from constructs_lib.k3s_openstack.pools import Pool
from constructs_lib.k3s_openstack.quoting import for_shell, for_terraform
from constructs_lib.model.node_files import PROGRAM, PUBLIC, SECRET

_File = dict[str, Any]


class PoolBoot(NamedTuple):
    """Tokens for the cloud-config that a pool's nodes share, and for the digests of its parts."""

    cloud_config: str
    digests: str


class UserData:
    def __init__(
        self,
        scope: ModuleScope,
        config: K3sInputs,
        identity: Identity,
        servers: Sequence[Endpoint],
        load_balancer: ApiLoadBalancer | None,
        encrypts_secrets: str,
    ) -> None:
        self._scope = scope
        self._config = config
        self._identity = identity
        self._servers = servers
        self._load_balancer = load_balancer
        self._encrypts_secrets = encrypts_secrets
        self._fixed = {
            name: scope.file(f"boot/{name}", boot_files.read_fixed_file(name))
            for name in boot_files.fixed_files(for_servers=True)
        }
        self._extra = {
            path: scope.file(f"extra_files{path}", file.content)
            for path, file in config.extra_files.items()
        }
        self._mirrors = []
        if config.cluster_registry_mirrors:
            mirrors = scope.data_file("registries.yaml", boot_files.registries(config))
            self._mirrors = [_file(boot_files.REGISTRIES, mirrors)]
        self._restore = scope.add(
            TerraformVariable,
            "restore",
            type="string",
            default="",
            sensitive=True,
            description="Only for `kubesynth restore`, which sets it while it replaces the servers",
        ).string_value
        self.s3_keys: Flags = {}
        if s3 := config.cluster_etcd_s3:
            self.s3_keys = {
                "etcd-s3-access-key": scope.secret("etcd_s3_access_key", s3.access_key),
                "etcd-s3-secret-key": scope.secret("etcd_s3_secret_key", s3.secret_key),
            }

    def for_pool(self, pool: Pool) -> PoolBoot:
        users_files = self._mirrors + [
            _file(boot_files.first_written_at(path), self._extra[path], file.permissions)
            for path, file in boot_files.extra_files(self._config, pool).items()
        ]
        if authority := boot_files.login_authority(self._config, pool):
            stored = self._scope.file("servers/oidc-ca.crt", authority)
            users_files.append(_file(LOGIN_AUTHORITY, stored))
        settings = self._settings_file(pool)
        digests = self._digests(pool, settings, users_files)
        files = [
            *self._program_files(pool),
            *self._pool_files(pool, settings),
            _file(f"{SETTINGS}/booted-with.env", _assignments({"K3S_BOOTED_WITH": digests})),
            *users_files,
        ]
        cloud_config: dict[str, Any] = {
            # A user's file replaces ours at the same path.
            "write_files": list({file["path"]: file for file in files}.values()),
            "runcmd": [["systemctl", "enable", "--now", "--no-block", "k3s-boot.service"]],
        }
        if pool.disk == "ephemeral":
            cloud_config["mounts"] = [["ephemeral0"]]  # or cloud-init would mount it on /mnt
        return PoolBoot(self._scope.local(f"{pool.key}_cloud_config", cloud_config), digests)

    def for_node(self, shared: str, node: Endpoint, volume_id: str | None) -> str:
        names = node.names
        node_name = for_terraform(self._scope, f"{names.key}_name", names.node_name)
        settings = {"node-name": node_name, "node-ip": node.ip}
        if node.ipv6:
            settings["node-ip"] = f'join(",", [{node.ip}, {node.ipv6}])'
        if node.external_ip:
            settings["node-external-ip"] = node.external_ip
        if any(node is server for server in self._servers):
            # k3s would otherwise send pods and agents to the floating IP.
            settings["advertise-address"] = node.ip
        pairs = ", ".join(f"{name} = {source}" for name, source in settings.items())
        variables = _assignments({"NODE_IP": node.ip, "VOLUME_ID": volume_id or ""})
        files = [
            _file(f"{SETTINGS}/node.yaml", Expression(f"yamlencode({{{pairs}}})")),
            _file(f"{SETTINGS}/node.env", variables),
            _file(f"{SETTINGS}/node-password", self._identity.node_password(node_name)),
        ]
        if node is self._servers[0] and self._config.cluster_init:
            files += self._founder_files()
        own = self._scope.local(f"{names.key}_files", files)
        whole = f"merge({shared}, {{write_files = concat({shared}.write_files, {own})}})"
        encoded = self._scope.local(f"{names.key}_yaml", Expression(f"yamlencode({whole})"))
        return f"#cloud-config\n{encoded}"

    def _program_files(self, pool: Pool) -> list[_File]:
        return [
            _file(path, self._fixed[name], PROGRAM if name.endswith(".sh") else PUBLIC)
            for name, path in boot_files.fixed_files(pool.are_servers).items()
        ]

    def _digests(self, pool: Pool, settings: str, users_files: list[_File]) -> str:
        """Like "files:0a1b,...". They leave out what matters only until a node has joined, and
        the release, which the node reports itself."""
        scripts = "".join(map(boot_files.read_fixed_file, boot_files.fixed_files(pool.are_servers)))
        own_installer = "" if pool.install_url == pool.release.installer else pool.install_url
        options = [own_installer, pool.disk]
        if pool.are_servers:
            options += [str(self._config.cluster_init), snapshot_name(self._config) or ""]
        parts = {
            "files": users_files or "",
            "options": options,
            "scripts": hashlib.sha256(scripts.encode()).hexdigest()[:12],
            "settings": settings,
        }
        listed = self._scope.local(f"{pool.key}_boot_parts", parts)
        # With the password, so that who may read Nodes cannot try out guesses at a secret.
        digest = f"sha256(jsonencode([{self._identity.agent_password}, part]))"
        each = f'for name, part in {listed} : format("%s:%.12s", name, {digest})'
        return self._scope.local(f"{pool.key}_boot_digests", Expression(f'join(",", [{each}])'))

    def _settings_file(self, pool: Pool) -> str:
        identity = self._identity
        joining = self._server_settings() if pool.are_servers else {"token": identity.agent_token}
        settings = merged(joining, pool_settings(self._config, pool))
        if pool.are_servers and snapshot_name(self._config):
            settings.pop("etcd-snapshot-name", None)  # install.sh completes it
        return self._scope.data_file(f"{_folder(pool)}/config.yaml", settings)

    def _pool_files(self, pool: Pool, settings: str) -> list[_File]:
        identity = self._identity
        variables = self._scope.file(f"{_folder(pool)}/boot.env", self._variables(pool))
        files = [
            _file(f"{SETTINGS}/server-ca.crt", identity.server_ca.certificate),
            _file(f"{SETTINGS}/pool.yaml", settings),
            _file(f"{SETTINGS}/pool.env", variables),
            # In a file for curl, so that it shows in no list of processes.
            _file(f"{SETTINGS}/agent-login", f"user = node:{identity.agent_password}\n"),
        ]
        if pool.are_servers:
            files.append(_file(f"{SETTINGS}/restore", f"{self._restore}\n"))
        return files

    def _founder_files(self) -> list[_File]:
        """Only the server that may start the cluster needs these. The others get them from it."""
        identity = self._identity
        return [
            _file(f"{SETTINGS}/server-ca.key", identity.server_ca.key),
            _file(f"{SETTINGS}/client-ca.crt", identity.client_ca.certificate),
            _file(f"{SETTINGS}/client-ca.key", identity.client_ca.key),
        ]

    def _server_settings(self) -> Flags:
        addresses = [ip for each in self._servers for ip in (each.ip, each.ipv6, each.external_ip)]
        if balancer := self._load_balancer:
            addresses += [balancer.ip, balancer.external_ip]
        return {
            "token": self._identity.server_token,
            "agent-token": self._identity.agent_password,
            "tls-san": [address for address in addresses if address],
            "secrets-encryption": self._encrypts_secrets,
            **self.s3_keys,
        }

    def _variables(self, pool: Pool) -> str:
        variables: dict[str, str | None] = {
            "ROLE": "server" if pool.are_servers else "agent",
            "DATA_DISK": pool.disk,
            "INSTALLER": for_shell(self._scope, f"{pool.key}_installer", pool.install_url),
            f"INSTALL_K3S_{pool.release.kind.upper()}": pool.release.name,
            "RELEASE_LIMIT": _release_limit(pool),
            "SERVERS": "'" + " ".join(server.ip for server in self._servers) + "'",
        }
        if pool.are_servers:
            variables["SNAPSHOT_NAME"] = snapshot_name(self._config)
        may_found = pool.are_servers and self._config.cluster_init
        if self._load_balancer and not may_found:
            variables["LOAD_BALANCER"] = f"https://{self._load_balancer.ip}"
        return _assignments({name: value for name, value in variables.items() if value})


def _folder(pool: Pool) -> str:
    return "servers" if pool.are_servers else f"agents/{pool.name}"


def _release_limit(pool: Pool) -> str | None:
    """For choose-release.sh: servers that run this release or an older one decide the node's."""
    release = pool.release
    if release.minor is None:
        return "running"  # a channel like "stable" would skip minors
    if pool.are_servers:
        return None
    return release.name if release.kind == "version" else f"v{release.minor}.999"


def _assignments(variables: dict[str, str]) -> str:
    """For the shell to read. Each value is a plain word or is quoted already."""
    return "".join(f"{name}={value}\n" for name, value in variables.items())


def _file(path: str, content: str | Expression, mode: str = SECRET) -> _File:
    return {"path": path, "permissions": mode, "content": content}
