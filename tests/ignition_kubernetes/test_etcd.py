"""The manual's steps for adding and replacing an etcd member, on real etcd."""

from contextlib import ExitStack, suppress

import pytest

from tests.ignition_kubernetes.support import deploy
from tests.support.control_plane import etcd_addresses, etcd_member
from tests.support.ignition import Node
from tests.support.processes import run, wait_until

FIRST, SECOND = "https://10.0.0.11:2379", "https://10.0.0.12:2379"
DISK = "/var/lib/etcd-disk"


@pytest.mark.slow
def test_a_member_joins_and_another_gets_a_new_machine(project, tmp_path):
    (old_config,) = deploy(project, {"etcd_endpoints": [FIRST]})["etcd_ignition"].values()
    joining = {"config": {"initial-cluster-state": "existing"}}
    edit = {"etcd_endpoints": [FIRST, SECOND], "etcd": joining, "certificate_validity_days": 30}
    configs = list(deploy(project, edit)["etcd_ignition"].values())
    shared, own = etcd_addresses(configs)
    old = Node(tmp_path / "old", old_config, shared | own[0])
    new, second = (Node(tmp_path / str(n), configs[n], shared | own[n]) for n in (0, 1))

    def etcdctl(url, *arguments):
        files = {"cacert": "ca.crt", "cert": "member.crt", "key": "member.key"}
        options = [f"--{name}={old.path('/etc/etcd/pki') / files[name]}" for name in files]
        command = ["etcdctl", f"--endpoints={shared[url]}", *options, *arguments]
        return wait_until(lambda: run(*command, check=False).stdout, arguments)

    with ExitStack() as running:
        with etcd_member(old):
            etcdctl(FIRST, "put", "canary", "kept")
            # A machine that boots too early only has to try again.
            with suppress(AssertionError), etcd_member(second) as early:
                early.wait(60)
            assert "member count is unequal" in (second.root / "etcd.log").read_text()
            peer = shared["https://10.0.0.12:2380"]
            etcdctl(FIRST, "member", "add", "10-0-0-12", f"--peer-urls={peer}")
            running.enter_context(etcd_member(second))
            assert etcdctl(SECOND, "get", "canary") == "canary\nkept\n"

        new.path(DISK).parent.mkdir(parents=True)
        old.path(DISK).rename(new.path(DISK))
        running.enter_context(etcd_member(new))

        # Of two members, both must answer for this.
        assert etcdctl(FIRST, "get", "canary") == "canary\nkept\n"
