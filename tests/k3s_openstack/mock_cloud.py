"""Evaluates a stack with `terraform test`. Only OpenStack is mocked; the keys are real."""

import hashlib
import ipaddress
import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.mocked import mocked_state, state_entry, write_state

SUBNET_RANGE = "10.0.0.0/24"
LOAD_BALANCER_IP = "10.0.0.200"
IMAGE_ID = "image-by-name"
EXTERNAL_NETWORKS = {"public": "external-1", "other": "external-2"}


@dataclass
class Evaluated:
    resources: dict
    outputs: dict

    def values(self, kind, name):
        return self.resources[f"openstack_{kind}.cluster_{name}"]["values"]

    def of_kind(self, kind):
        """By name, without the module's prefix."""
        return {
            each["name"].removeprefix("cluster_"): each["values"]
            for each in self.resources.values()
            if each["type"] == f"openstack_{kind}"
        }

    def user_data(self, node):
        return self.values("compute_instance_v2", node)["user_data"]

    def files(self, node):
        return {each["path"]: each for each in yaml.safe_load(self.user_data(node))["write_files"]}

    def k3s_config(self, node):
        """As the node puts it together."""
        files = self.files(node)
        parts = (files[f"/etc/k3s-boot/{part}.yaml"]["content"] for part in ("pool", "node"))
        return yaml.safe_load("".join(parts))

    def serving_certificate(self, addresses, folder):
        """Signed, as k3s would, with the authority in the first server's user data. Beside the
        addresses it has the name that k3s always adds.

        Gives the paths of the certificate and its key.
        """
        files = self.files("server1")
        ca, ca_key = (files[f"/etc/k3s-boot/server-ca.{end}"]["content"] for end in ("crt", "key"))
        key = ec.generate_private_key(ec.SECP256R1())
        names = [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
        names.append(x509.DNSName("kubernetes"))
        certificate = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string("CN=k3s"))
            .issuer_name(x509.load_pem_x509_certificate(ca.encode()).subject)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(datetime.now(UTC) - timedelta(days=1))
            .not_valid_after(datetime.now(UTC) + timedelta(days=1))
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .sign(serialization.load_pem_private_key(ca_key.encode(), None), hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        paths = folder / "serving.crt", folder / "serving.key"
        paths[0].write_bytes(certificate.public_bytes(pem))
        paths[1].write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return paths

    def save_as_state(self, path):
        """For the add-on stack to read, and for the real provider to plan against."""
        write_state(path, self.outputs, map(_state_entry, self.resources.values()))


def evaluate(project, stack, network="10.0.0", api_floating_ip=None, **env):
    """Ports get addresses in `network` from .11, and floating IPs from 198.18.0.11, by name."""
    declared = project.stack(stack)["resource"]
    overrides = []
    for kind, attribute, value in (
        ("networking_port_v2", "all_fixed_ips", lambda n: [f"2001:db8::{n}", f"{network}.{n}"]),
        ("networking_floatingip_v2", "address", lambda n: f"198.18.0.{n}"),
        ("blockstorage_volume_v3", "id", lambda n: str(uuid.UUID(int=n << 100))),
    ):
        names = sorted(declared.get(f"openstack_{kind}", {}), key=lambda n: ("server" not in n, n))
        for number, name in enumerate(names, 11):
            chosen = api_floating_ip if name == "cluster_api" and api_floating_ip else value(number)
            values = json.dumps({attribute: chosen})
            overrides.append(
                f"override_resource {{\n target = openstack_{kind}.{name}\n values = {values}\n}}"
            )
    mocks = f"""
        mock_provider "openstack" {{
          mock_resource "openstack_lb_loadbalancer_v2" {{
            defaults = {{ vip_address = "{LOAD_BALANCER_IP}" }}
          }}
          mock_data "openstack_images_image_v2" {{
            defaults = {{ id = "{IMAGE_ID}" }}
          }}
          mock_data "openstack_networking_network_v2" {{
            defaults = {{ id = "{EXTERNAL_NETWORKS["public"]}" }}
          }}
          mock_data "openstack_networking_subnet_v2" {{
            defaults = {{ cidr = "{SUBNET_RANGE}" }}
          }}
        }}
        run "whole" {{}}
        """
    terraform = project.terraform(stack, **env)
    return Evaluated(*mocked_state(terraform, mocks + "\n".join(overrides)))


def _state_entry(resource):
    values = dict(resource["values"])
    if resource["type"] == "openstack_compute_instance_v2":
        # The real provider keeps only this hash.
        values["user_data"] = hashlib.sha1(values["user_data"].encode()).hexdigest()
    return state_entry(resource, values)
