"""The driver on moto, with real Terraform and a real API server. The test plays Talos's nodes."""

import re
import uuid
from pathlib import Path

from constructs_lib.operations.deployed import find_cluster
from constructs_lib.operations.driver import DriverOptions
from constructs_lib.operations.drivers.talos_aws import TalosDriver
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.registrations import NODES
from constructs_lib.operations.terraform import Terraform
from tests.operations.staged import READY, SLICES
from tests.support.talos import stand_in_address
from tests.talos_aws.deployment import tags_of

PODS = "/api/v1/namespaces/kube-system/pods"
COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


class _WithStandIns(Terraform):
    """Translates between the Talos provider's addresses and those of its stand-ins."""

    def __init__(self, folder, after_apply):
        super().__init__(folder)
        self._after_apply = after_apply

    def state(self):
        state = super().state()
        for address, attributes in list(state.resources.items()):
            if found := re.match(r"terraform_data\.(talos_\w+_apply)_(.+)", address):
                state.resources[".".join(found.groups())] = attributes["input"]["value"]
        return state

    def checked_plan(self, replace, may_change):
        apply = super().checked_plan(replace, set(map(stand_in_address, may_change)))
        return lambda: (apply(), self._after_apply(replace))


class Played:
    def __init__(self, deployment, stack, kubectl, snapshot=None):
        self._deployment, self._stack = deployment, stack
        self._kubectl, self._snapshot = kubectl, snapshot
        self.api = self.driver().api
        self.log = []
        # By address: each member's id, and the boot of each node that answers.
        self.members, self.boots = {}, {}
        self._wiped, self._launched = set(), set()
        self.api.create(PODS.replace("pods", "serviceaccounts"), {"metadata": {"name": "default"}})
        self.boot_new_instances()

    def driver(self):
        deployed = find_cluster(self._deployment.project.out, self._stack)
        deployed.terraform = _WithStandIns(deployed.folder, self._applied)
        driver = TalosDriver(deployed, DriverOptions(seconds=20))
        driver.kubeconfig = self._kubectl.kubeconfig.read_text
        return driver

    def instances(self):
        """By key, like "control_plane_0", or by id if it is autoscaled."""
        running = [{"Name": "instance-state-name", "Values": ["running"]}]
        found = self._deployment.aws.ec2.describe_instances(Filters=running)["Reservations"]
        return {_key(instance): instance for each in found for instance in each["Instances"]}

    def name_of(self, key):
        return _name(self.instances()[key]["PrivateIpAddress"])

    def lose(self, key):
        instance = self.instances()[key]
        self._deployment.aws.ec2.terminate_instances(InstanceIds=[instance["InstanceId"]])
        del self.boots[instance["PrivateIpAddress"]]

    def boot(self, address, talos="v1.14.4"):
        self.boots[address] = str(uuid.uuid4())
        about = {"bootID": self.boots[address], "kubeletVersion": "v1.36.4"}
        status = {
            "conditions": READY,
            "addresses": [{"type": "InternalIP", "address": address}],
            "nodeInfo": about | {"osImage": f"Talos ({talos})"},
        }
        if self.api.find(f"{NODES}/{_name(address)}") is None:
            self.api.create(NODES, {"metadata": {"name": _name(address)}})
        self.api.patch(f"{NODES}/{_name(address)}/status", {"status": status})

    def talosctl(self, command, seconds=None):
        """In place of `run_program`. The tables have the columns that talosctl prints."""
        words = [word for word in command[1:] if not word.startswith("--")]
        flags = dict(word.partition("=")[::2] for word in command if word.startswith("--"))
        if "--help" in flags:
            return "      --drain       drain the node\n"
        node = flags["--nodes"]
        if node not in self.boots or (words[0] == "etcd" and node not in self.members):
            raise OperationError("connection refused")
        match words:
            case ["read", _]:
                return self.boots[node]
            case ["service", "etcd"]:
                return f"ID      etcd\nSTATE   {'Preparing' if node in self._wiped else 'Running'}"
            case ["etcd", "status"]:
                own = self.members[node]
                return f"NODE MEMBER\n{node}  {own}  2 MB  1 MB (50.00%)  {own}  9  2  9  false\n"
            case ["etcd", "members"]:
                return "NODE ID HOSTNAME PEER URLS CLIENT URLS LEARNER\n" + "".join(
                    f"{node}  {id}  a  https://{peer}:2380  https://{peer}:2379  false\n"
                    for peer, id in self.members.items()
                )
        self._change(node, words, flags)
        self.log.append(" ".join(words[:2]) if words[0] == "etcd" else words[0])
        return ""

    def _change(self, node, words, flags):
        match words:
            case ["etcd", "leave"]:
                del self.members[node]
            case ["etcd", "remove-member", gone]:
                self.members = {peer: id for peer, id in self.members.items() if id != gone}
            case ["etcd", "snapshot", file]:
                Path(file).write_bytes(self._snapshot)
            case ["copy", _, folder]:
                Path(folder).mkdir()
                Path(folder, "db").write_text(node)
            case ["upgrade"]:
                assert flags["--drain"] == "false"
                assert self.api.get(f"{NODES}/{_name(node)}")["spec"]["unschedulable"]
                self.boot(node, flags["--image"].rpartition(":")[2])
            case ["upgrade-k8s"]:
                assert re.fullmatch(r"demo-k8s-api\S+:443", flags["--endpoint"])
            case ["reset"]:
                self.boots[node] = str(uuid.uuid4())
                self._wiped.add(node)
                del self.members[node]
            case ["bootstrap"]:
                assert Path(flags["--recover-from"]).read_bytes() == self._snapshot
                self.members = {peer: uuid.uuid4().hex[:16] for peer in self._wiped}
                self._wiped = set()

    def _applied(self, replaced):
        self.log.append(f"apply {replaced[0].partition('.cluster_')[2]}")
        self.boot_new_instances()
        if found := re.search(r"cluster_(\w+)_components", replaced[0]):
            self._run_components(self.instances()[found[1]]["PrivateIpAddress"])

    def boot_new_instances(self):
        serving = []
        for key, instance in self.instances().items():
            address = instance["PrivateIpAddress"]
            if instance["InstanceId"] not in self._launched:
                self._launched.add(instance["InstanceId"])
                self.boot(address)
                if "control" in key:
                    self.members[address] = uuid.uuid4().hex[:16]
                    self._run_components(address)
            serving += [{"addresses": [address]}] if "control" in key else []
        self.api.delete(f"{SLICES}/kubernetes")
        listed = {"metadata": {"name": "kubernetes"}, "addressType": "IPv4", "endpoints": serving}
        self.api.create(SLICES, listed)

    def _run_components(self, address):
        for component in COMPONENTS:
            name = f"{component}-{_name(address)}"
            metadata = {"name": name, "labels": {"tier": "control-plane"}}
            metadata["annotations"] = {"kubernetes.io/config.mirror": "a"}
            containers = [{"name": component, "image": "a:v1.36.4"}]
            if self.api.find(f"{PODS}/{name}") is None:
                spec = {"nodeName": _name(address), "containers": containers}
                self.api.create(PODS, {"metadata": metadata, "spec": spec})
            running = [{"name": component, "containerID": f"a://{uuid.uuid4()}"}]
            status = {"conditions": READY, "containerStatuses": running}
            status |= {"hostIP": address, "hostIPs": [{"ip": address}]}
            self.api.patch(f"{PODS}/{name}/status", {"status": status})


def _key(instance):
    key = re.sub("demo-|group-", "", tags_of(instance)["Name"]).replace("-", "_")
    return instance["InstanceId"] if key.endswith("autoscaled") else key


def _name(address):
    return f"ip-{address.replace('.', '-')}"
