"""The harness's calls: boot machines on one network, reboot them, and replace them."""

import json
import shutil
from contextlib import contextmanager, suppress
from dataclasses import replace

from tests.machines.machine import Disk, Machine
from tests.machines.network import GATEWAY, network
from tools.machines.layout import LOGS


@contextmanager
def running_site(name, folder, names=None):
    """No machine outlasts the block. Their consoles, journals and pods' logs do, in `logs`."""
    site = Site(folder, LOGS / name)
    shutil.rmtree(site.logs, ignore_errors=True)
    with network(folder, names or {}):
        try:
            yield site
        finally:
            site.close()


class Site:
    def __init__(self, folder, logs):
        self.folder, self.logs = folder, logs
        self._machines = []

    def publish(self, path, content):
        """Serves text, or a file, from the gateway. Gives its URL."""
        target = self.folder / "web" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if isinstance(content, str):
            target.write_text(content)
        else:
            target.symlink_to(content)
        return f"http://{GATEWAY}/{path}"

    def set_metadata(self, address, path, text):
        target = self.folder / "metadata" / address / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)

    def with_its_dns(self, *command):
        """The command, made to look up names as the machines do."""
        settings = self.folder / "resolv.conf"
        settings.write_text(f"nameserver {GATEWAY}\n")
        script = 'mount --bind "$0" /etc/resolv.conf && exec "$@"'
        return ["unshare", "--mount", "sh", "-c", script, settings, *command]

    def blank_disk(self, serial):
        disk = Disk(self.folder / f"{serial}.disk", serial)
        with disk.path.open("xb") as image:
            image.truncate(2**30)
        return disk

    def boot(self, name, address, config, **hardware):
        """A new machine, from an Ignition config or a cloud-config. Does not wait for it."""
        machine = Machine(name, address, **self._new_parts(name, address, config), **hardware)
        return self._start(machine)

    def reboot(self, *machines):
        """All are off before any starts again."""
        for machine in machines:
            machine.begin_shutdown()
        for machine in machines:
            machine.wait_until_off()
        for machine in machines:
            machine.start()

    def replace(self, old, config):
        """Kills a machine, and gives a new one with its name, address and data disk."""
        old.kill()
        return self._start(replace(old, **self._new_parts(old.name, old.address, config)))

    def close(self):
        try:
            for machine in self._machines:
                # One that never came up has no pods, and would not answer.
                if machine.is_on and "Started qemu-guest-agent" in machine.journal():
                    with suppress(AssertionError, OSError):
                        pods = machine.run("tail -n 500 /var/log/pods/*/*/*.log", check=False)
                        (machine.logs / "pods.log").write_text(pods.stdout)
                machine.kill()
        finally:
            for machine in self._machines:
                machine.kill()
                machine.root_disk.unlink()

    def _start(self, machine):
        self._machines.append(machine)
        machine.start()
        return machine

    def _new_parts(self, name, address, config):
        instance = f"{len(self._machines) + 1}-{name}"
        if config.startswith("#cloud-config"):
            identity = {"uuid": instance, "name": name, "hostname": name}
            self.set_metadata(address, "openstack/latest/meta_data.json", json.dumps(identity))
            self.set_metadata(address, "openstack/latest/user_data", config)
            arguments = ""
        else:
            url = self.publish(f"boot/{instance}.ign", config)
            arguments = f"cloud-init=disabled ignition.config.url={url}"
        root_disk = self.folder / f"{instance}.qcow2"
        return {"root_disk": root_disk, "logs": self.logs / instance, "kernel_arguments": arguments}
