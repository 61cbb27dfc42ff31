"""A CDKTF project that uses nothing of kubesynth."""

from cdktf import Fn, TerraformAsset, TerraformStack
from cdktf_cdktf_provider_aws.ebs_volume import EbsVolume
from cdktf_cdktf_provider_aws.instance import Instance
from cdktf_cdktf_provider_aws.key_pair import KeyPair
from cdktf_cdktf_provider_aws.provider import AwsProvider
from cdktf_cdktf_provider_aws.security_group import SecurityGroup, SecurityGroupIngress
from cdktf_cdktf_provider_tls.private_key import PrivateKey
from cdktf_cdktf_provider_tls.provider import TlsProvider


def plain_app(
    project,
    script="echo one\n",
    disk="data",
    zone="a",
    cidr="10.0.0.0/8",
    bits=2048,
    size="t3.micro",
    replace_on_change=True,
):
    """Synthesizes the stack "a", and gives the output folder."""
    app = project.app()
    stack = TerraformStack(app, "a")
    AwsProvider(stack, "aws", region="eu-west-1")
    TlsProvider(stack, "tls")
    stack.add_override("terraform.required_providers.tls.version", ">= 4.1")
    stack.add_override("terraform.backend.local.path", str(project.folder / "terraform.a.tfstate"))

    (project.folder / "boot.sh").write_text(script)
    boot = TerraformAsset(stack, "boot", path=str(project.folder / "boot.sh"))
    key = PrivateKey(stack, "key", algorithm="RSA", rsa_bits=bits)
    pair = KeyPair(stack, "pair", key_name="ops", public_key=key.public_key_openssh)
    ssh = SecurityGroupIngress(protocol="tcp", from_port=22, to_port=22, cidr_blocks=[cidr])
    group = SecurityGroup(stack, "group", name="web", ingress=[ssh])
    Instance(
        stack,
        "web",
        count=2,
        ami="ami-0000000000000014a",
        instance_type=size,
        key_name=pair.key_name,
        user_data=Fn.file(boot.path),
        user_data_replace_on_change=replace_on_change,
        vpc_security_group_ids=[group.id],
    )
    volume = EbsVolume(stack, disk, availability_zone=f"eu-west-1{zone}", size=1)
    if disk == "moved":
        volume.move_from_id("aws_ebs_volume.data")
    app.synth()
    return project.out
