"""A moto server on loopback, holding what a Talos cluster expects to find in an AWS account."""

import json
import re
import sys
from contextlib import contextmanager

import boto3

from constructs_lib.model.versions import numbers_of
from constructs_lib.model.versions.talos import DEFAULT_TALOS
from tests.support.processes import ROOT, free_port, listening, server

_PROVIDER = "registry.terraform.io/hashicorp/aws"
REGION = "eu-west-1"
# The images that Sidero Labs has published there, by Talos version.
AMIS = {
    "v1.13.9": "ami-00000000000000139",
    DEFAULT_TALOS: "ami-0000000000000014a",
    "v1.14.99": "ami-0000000000000014b",
}


class Aws:
    """An account."""

    def __init__(self, url):
        self._url = url
        self._subnet_count = 0
        self.env = {"AWS_ENDPOINT_URL": url}  # for Terraform
        self.ec2 = self.client("ec2")
        self.vpc_id = None

    def add_vpc(self):
        """10.0.0.0/16, with a subnet of each type in zones a and b."""
        self.vpc_id = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.subnets = {
            kind: [self.add_subnet(kind, zone) for zone in "ab"] for kind in ("public", "private")
        }

    def client(self, service):
        return boto3.client(service, region_name=REGION, endpoint_url=self._url)

    def add_subnet(self, kind, zone):
        self._subnet_count += 1
        tags = {"ResourceType": "subnet", "Tags": [{"Key": "type", "Value": kind}]}
        return self.ec2.create_subnet(
            VpcId=self.vpc_id,
            CidrBlock=f"10.0.{self._subnet_count}.0/24",
            AvailabilityZone=REGION + zone,
            TagSpecifications=[tags],
        )["Subnet"]["SubnetId"]


@contextmanager
def moto_server(folder, *, has_vpc=True):
    """Gives an `Aws`."""
    images = [
        {
            "ami_id": ami,
            "name": f"talos-{version}-{REGION}-amd64",
            "owner_id": "540036508848",
            "public": True,
            "architecture": "x86_64",
            "virtualization_type": "hvm",
            "root_device_type": "ebs",
            "root_device_name": "/dev/xvda",
        }
        for version, ami in AMIS.items()
    ]
    (folder / "amis.json").write_text(json.dumps(images))
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "tests.support.moto_main",
        "--host=127.0.0.1",
        f"--port={port}",
    ]
    env = {"MOTO_AMIS_PATH": str(folder / "amis.json"), "PYTHONPATH": str(ROOT)}
    with server(command, folder / "moto.log", lambda: listening(port), env):
        aws = Aws(f"http://127.0.0.1:{port}")
        if has_vpc:
            aws.add_vpc()
        with _running_provider(folder, aws.env) as attach:
            aws.env |= attach
            yield aws


@contextmanager
def _running_provider(folder, env):
    """The newest AWS provider, started once. Gives what attaches Terraform to it.

    Otherwise each command would hash its 1.3 GB, and start it several times.
    """
    programs = (ROOT / ".tools/plugins" / _PROVIDER).glob("*/*/terraform-provider-aws*")
    newest = max(programs, key=lambda path: numbers_of(path.parents[1].name))
    log = folder / "provider.log"

    def announced():
        return re.search(r"TF_REATTACH_PROVIDERS='(.+)'", log.read_text())

    quiet = dict.fromkeys(("TF_LOG", "TF_LOG_SDK", "TF_LOG_PROVIDER_AWS"), "off")
    # For a bucket's tags it puts the account's id in front of the host, which then has no address.
    proxy = {"HTTP_PROXY": env["AWS_ENDPOINT_URL"], "http_proxy": env["AWS_ENDPOINT_URL"]}
    with server([newest, "-debug"], log, announced, env | quiet | proxy):
        yield {"TF_REATTACH_PROVIDERS": announced()[1]}
