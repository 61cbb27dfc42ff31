"""One virtual machine, under QEMU's software emulation."""

import base64
import itertools
import json
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.machines.network import BRIDGE, ENDS_WITH_US, GATEWAY, PREFIX_LENGTH
from tests.support.processes import run, wait_until
from tools.machines.layout import GO_ENVIRONMENT, KERNEL, ROOT_DISK

# For every wait. An emulated machine on a busy host is slow, and a wait that succeeds ends early.
DEADLINE = 1200

_KERNEL_ARGUMENTS = (
    "root=/dev/nvme0n1 rw rootwait init=/usr/sbin/first-process console=ttyS0 panic=-1"
    " net.ifnames=0 quiet systemd.show_status=0"
    # These only save time.
    " mitigations=off nokaslr audit=0 apparmor=0 nowatchdog cryptomgr.notests"
    " no_timer_check tsc=reliable init_on_alloc=0"
    # A switch between processes empties QEMU's caches, and code at a new address is translated
    # again. Coarse timers and fixed addresses spare it most of both.
    " highres=off preempt=none norandmaps"
    + "".join(f" systemd.setenv={each}" for each in GO_ENVIRONMENT)
)


@dataclass(frozen=True)
class Disk:
    path: Path
    # The machine finds it as /dev/disk/by-id/virtio-<serial>.
    serial: str


@dataclass
class Machine:
    """Made by `Site.boot`."""

    name: str
    address: str
    root_disk: Path
    logs: Path
    kernel_arguments: str
    data_disk: Disk | None = None
    # Where the host has too few cores, the others give way to a control-plane node.
    niceness: int = 5
    megabytes: int = 2048

    def __post_init__(self):
        self._process = self._agent = None
        self._request_ids = itertools.count()
        self.logs.mkdir(parents=True)
        (self.logs / "journal.log").touch()
        run("qemu-img", "create", "-q", "-fqcow2", "-Fraw", "-b", ROOT_DISK, self.root_disk)

    @property
    def is_on(self):
        return self._process is not None and self._process.poll() is None

    def start(self):
        """Switches it on, and does not wait for it."""
        with (self.logs / "qemu.log").open("a") as log:
            command = [*ENDS_WITH_US, "nice", f"-n{self.niceness}", *self._qemu()]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._agent = wait_until(self._connect, f"the QEMU of {self.name}")
        run("ip", "link", "set", self._tap, "master", BRIDGE, "up")

    def run(self, script, check=True):
        """Runs bash as root, once the machine is up. It needs no network, so no rule stops it."""
        arguments = ["-c", f"set -o pipefail; {script}"]
        request = {"path": "/bin/bash", "arg": arguments, "capture-output": True}
        process = self._ask("guest-exec", request)

        def ended():
            status = self._ask("guest-exec-status", process)
            # Each question costs the machine time.
            return status if status["exited"] else time.sleep(1)

        status = wait_until(ended, f"{script} on {self.name}", DEADLINE)
        output = [base64.b64decode(status.get(f"{each}-data", "")) for each in ("out", "err")]
        out, err = (each.decode(errors="replace") for each in output)
        code = status["exitcode"] if "exitcode" in status else -status["signal"]
        assert not (check and code), f"{script} exited {code} on {self.name}\n{out}\n{err}"
        return subprocess.CompletedProcess(script, code, out, err)

    def journal(self):
        """Every boot's so far. It can be read while the machine is off."""
        return (self.logs / "journal.log").read_text(errors="replace")

    def begin_shutdown(self):
        self._ask("guest-exec", {"path": "systemctl", "arg": ["poweroff"]})

    def wait_until_off(self):
        wait_until(lambda: not self.is_on, f"{self.name} to switch off", DEADLINE)
        self.kill()

    def kill(self):
        """As a power cut would."""
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._agent:
            self._agent.close()
        self._process = self._agent = None

    @property
    def _tap(self):
        return f"tap{self.address.rpartition('.')[2]}"

    def _qemu(self):
        mac = "52:54:" + ":".join(f"{int(part):02x}" for part in self.address.split("."))
        arguments = (
            f"{_KERNEL_ARGUMENTS} {self.kernel_arguments} systemd.hostname={self.name}"
            f" address={self.address}/{PREFIX_LENGTH} gateway={GATEWAY}"
        )
        options = [
            # Nehalem lacks the vector instructions that are slow to emulate.
            ("-cpu", "Nehalem"),
            # One CPU, as a second would spin whenever the host has paused the first.
            ("-accel", "tcg"),
            ("-m", self.megabytes),
            ("-display", "none"),
            # By this name cloud-init knows which metadata server to expect.
            ("-smbios", "type=1,product=OpenStack Nova"),
            ("-kernel", KERNEL),
            ("-append", arguments),
            # NVMe's driver is built into the kernel, so it needs no initrd.
            ("-drive", f"id=root,if=none,cache=unsafe,file={self.root_disk}"),
            ("-device", "nvme,drive=root,serial=root"),
            ("-netdev", f"tap,id=net,ifname={self._tap},script=no,downscript=no"),
            ("-device", f"virtio-net-pci,netdev=net,mac={mac},romfile="),
            ("-device", "virtio-rng-pci"),
            ("-chardev", f"file,id=console,append=on,path={self.logs / 'console.log'}"),
            ("-serial", "chardev:console"),
            ("-device", "virtio-serial-pci"),
            ("-chardev", f"file,id=journal,append=on,path={self.logs / 'journal.log'}"),
            ("-device", "virtconsole,chardev=journal"),
            ("-chardev", f"socket,id=agent,server=on,wait=off,abstract=on,path={self._tap}"),
            ("-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"),
        ]
        if disk := self.data_disk:
            options.append(("-drive", f"id=data,if=none,format=raw,cache=unsafe,file={disk.path}"))
            options.append(("-device", f"virtio-blk-pci,drive=data,serial={disk.serial}"))
        flat = [str(part) for option in options for part in option]
        return ["qemu-system-x86_64", "-nodefaults", "-no-reboot", *flat]

    def _connect(self):
        assert self.is_on, (self.logs / "qemu.log").read_text()
        with socket.socket(socket.AF_UNIX) as connection:
            if connection.connect_ex(f"\0{self._tap}"):
                return None
            connection.settimeout(DEADLINE)
            return connection.makefile("rw")

    def _ask(self, command, arguments):
        """QEMU holds the request until its agent runs in the machine."""
        request_id = next(self._request_ids)
        request = {"execute": command, "arguments": arguments, "id": request_id}
        print(json.dumps(request), file=self._agent, flush=True)
        for answer in map(json.loads, self._agent):
            if answer.get("id") == request_id:
                assert "return" in answer, answer
                return answer["return"]
        raise AssertionError(f"{self.name} has stopped; see {self.logs}")
