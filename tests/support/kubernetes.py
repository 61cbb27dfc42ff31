"""A real API server on loopback."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.processes import free_port, listening, run, server


@dataclass
class Kubectl:
    kubeconfig: Path

    def __call__(self, *arguments, **options):
        cache = self.kubeconfig.parent / "kubectl-cache"
        return run(
            "kubectl",
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={cache}",
            *arguments,
            **options,
        )

    def get(self, *arguments):
        return json.loads(self("get", *arguments, "--output=json").stdout)

    def ready(self):
        return self.kubeconfig.exists() and not self("get", "--raw=/readyz", check=False).returncode


@contextmanager
def etcd(folder):
    """Gives the client URL."""
    port = free_port()
    client, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    command = [
        "etcd",
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    with server(command, folder / "etcd.log", lambda: listening(port)):
        yield client


@contextmanager
def api_server(folder, port, flags, ready, program="kube-apiserver"):
    """etcd and kube-apiserver with RBAC. `flags` set up authentication."""
    signing_key = folder / "service-account.key"
    signing_key.write_bytes(
        rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )
    with etcd(folder) as store:
        command = [
            program,
            f"--etcd-servers={store}",
            f"--cert-dir={folder}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={signing_key}",
            f"--service-account-signing-key-file={signing_key}",
            *flags,
        ]
        with server(command, folder / "kube-apiserver.log", ready):
            yield


@contextmanager
def bare_cluster(folder, *flags, program="kube-apiserver"):
    """Gives a `Kubectl` with an administrator's rights."""
    port = free_port()
    (folder / "tokens.csv").write_text("testing,admin,admin,system:masters\n")
    endpoint = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": str(folder / "apiserver.crt"),
    }
    kubectl = Kubectl(folder / "kubeconfig")
    kubectl.kubeconfig.write_text(
        json.dumps(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": "test", "cluster": endpoint}],
                "users": [{"name": "admin", "user": {"token": "testing"}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
                "current-context": "test",
            }
        )
    )
    flags = [f"--token-auth-file={folder / 'tokens.csv'}", *flags]
    with api_server(folder, port, flags, kubectl.ready, program):
        yield kubectl
