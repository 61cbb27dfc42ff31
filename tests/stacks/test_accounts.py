"""Roles, default tags and the S3 backend, under real Terraform against moto."""

import json
import re
import urllib.request

import pytest
from constructs import Construct

from constructs_lib import ClusterStack, StackSettings
from constructs_lib.core.scope import ModuleScope
from constructs_lib.operations.aws_login import aws_session
from kubesynth_providers import aws
from tests.support.moto import REGION, moto_server
from tests.support.processes import free_port
from tests.support.project import problems

ACCOUNT = "222222222222"
ROLE = {
    "role_arn": f"arn:aws:iam::{ACCOUNT}:role/deploy",
    "session_name": "fleet",
    "external_id": "an-id",
    "duration": "1h30m",
}
S3 = {"bucket": "state", "region": REGION}


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moto")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOTO_RECORDER_FILEPATH", str(folder / "requests"))
        with moto_server(folder) as running:
            yield running


def recorder(url, command):
    method = "GET" if command == "download" else "POST"
    request = urllib.request.Request(f"{url}/moto-api/recorder/{command}-recording", method=method)
    with urllib.request.urlopen(request) as answer:
        return answer.read().decode()


@pytest.mark.slow
def test_s3_state_is_locked_stored_and_shared_under_the_role(project, moto):
    url, store = moto.env["AWS_ENDPOINT_URL"], moto.client("s3")
    store.create_bucket(Bucket="state", CreateBucketConfiguration={"LocationConstraint": REGION})
    backend = {"s3": S3 | {"prefix": "k8s", "endpoint": url, "assume_role": ROLE}}
    app = project.app()
    maker, reader = (
        ModuleScope(Construct(ClusterStack(app, name, StackSettings(backend=backend)), "m"))
        for name in ("maker", "reader")
    )
    reader.output("value", maker.local("value", "passed on"))
    app.synth()
    # Only the settings lead to the store. Any call to Amazon would end at this closed port.
    env = {"HTTPS_PROXY": f"http://127.0.0.1:{free_port()}", "AWS_MAX_ATTEMPTS": 1}

    recorder(url, "start")
    terraform = project.terraform("maker", **env).init().apply()
    outputs = project.terraform("reader", **env).init().apply().outputs()
    recorder(url, "stop")

    assert outputs == {"value": "passed on"}
    stored = [each["Key"] for each in store.list_objects_v2(Bucket="state")["Contents"]]
    assert stored == ["k8s/maker.tfstate", "k8s/reader.tfstate"]
    requests = map(json.loads, recorder(url, "download").splitlines())
    to_bucket = [each for each in requests if each["url"].startswith(f"{url}/state")]
    # The key of a role's session starts with ASIA.
    signers = {
        re.search("Credential=(.{4})", it["headers"]["Authorization"])[1] for it in to_bucket
    }
    assert signers == {"ASIA"}
    assert {"PUT", "DELETE"} <= {it["method"] for it in to_bucket if ".tflock" in it["url"]}

    lock = {"ID": "held", "Who": "a-colleague"}
    store.put_object(Bucket="state", Key="k8s/maker.tfstate.tflock", Body=json.dumps(lock))
    refused = terraform("plan", check=False)
    assert "Error acquiring the state lock" in refused.stderr
    assert "a-colleague" in refused.stderr


@pytest.mark.slow
def test_terraform_and_the_operating_commands_act_as_the_same_role(project, moto, monkeypatch):
    from cdktf_cdktf_provider_aws.vpc import Vpc

    tags = {"costCenter": "${not} a template", "team.name": "platform"}
    settings = StackSettings(providers={"aws": {"assume_role": ROLE, "default_tags": tags}})
    app = project.app()
    scope = ModuleScope(Construct(ClusterStack(app, "a", settings), "m"))
    scope.use_provider(aws.PROVIDER, region=REGION)
    scope.output("vpc", scope.add(Vpc, "main", cidr_block="10.9.0.0/16").id)
    app.synth()

    vpc_id = project.terraform("a", **moto.env).init().apply().outputs()["vpc"]

    monkeypatch.setenv("AWS_ENDPOINT_URL", moto.env["AWS_ENDPOINT_URL"])
    session = aws_session(project.stack_folder("a"))
    caller = session.client("sts").get_caller_identity()["Arn"]
    assert caller == f"arn:aws:sts::{ACCOUNT}:assumed-role/deploy/fleet"
    (vpc,) = session.client("ec2").describe_vpcs(VpcIds=[vpc_id])["Vpcs"]
    assert {tag["Key"]: tag["Value"] for tag in vpc["Tags"]} == tags
    assert vpc_id not in [each["VpcId"] for each in moto.ec2.describe_vpcs()["Vpcs"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"assume_role": {"role_arn": "deploy"}}, "must be a role's ARN"),
        ({"assume_role": ROLE | {"duration": "5m"}}, "must be from 15m to 12h"),
        ({"assume_role": ROLE, "allowed_account_ids": ["111111111111"]}, "does not list"),
        ({"default_tags": {"aws:x": "a"}}, "do not start with aws:"),
        ({"default_tags": {"tags": {"a": "b"}}}, "with no tags = around them"),
    ],
)
def test_bad_provider_settings_are_refused(settings, message):
    (said,) = problems(StackSettings, providers={"aws": settings}).values()

    assert message in said


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"assume_role": {"role_arn": "__TF_VAR_role__"}}, "must be written out"),
        ({"endpoint": "https://me:canary@example.com"}, "no credentials"),
        ({"encrypt": False, "kms_key_id": "key"}, "would not be used"),
    ],
)
def test_bad_backend_settings_are_refused(settings, message):
    (said,) = problems(StackSettings, backend={"s3": S3 | settings}).values()

    assert message in said
