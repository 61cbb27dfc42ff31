"""Runs the `kubesynth` command as a user would, on a cluster whose machines the test makes."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import boto3

from tests.support.processes import free_port, server, wait_until

BUCKET = "snapshots"

# For --replace-with. It hands its arguments to the test, and waits until that has made the machine.
_REPLACE = """\
printf '%s\\n' "${@:2}" >"$1/written" && mv "$1/written" "$1/request"
while [[ -e $1/request ]]; do sleep 0.2; done
"""


def run_kubesynth(project, folder, arguments, make, kill_at=lambda _: False, env=None, seconds=900):
    """Its output goes to the new `folder` as it comes.

    With --yes, `make` is called with the name, role and config's file of each machine that the
    command asks for. `kill_at` is asked at each line of output, and before and after each machine.
    """
    folder.mkdir(parents=True)
    out, err, request = folder / "out", folder / "err", folder / "request"
    if "--yes" in arguments:
        command = shlex.join(["bash", "-c", _REPLACE, "replace", str(folder)])
        arguments = (*arguments, "--replace-with", command)
    with out.open("w") as output, err.open("w") as errors:
        process = subprocess.Popen(
            ["kubesynth", *arguments],
            cwd=project.folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )

    def is_over():
        if any(map(kill_at, out.read_text().splitlines())):
            return True
        if request.exists():
            name, role, path = request.read_text().splitlines()
            if kill_at(f"asked for {name}"):
                return True
            make(name, role, Path(path))
            if kill_at(f"made {name}"):
                return True
            request.unlink()
        return process.poll() is not None

    try:
        wait_until(is_over, f"kubesynth; see {folder}", seconds)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return SimpleNamespace(status=process.returncode, out=out.read_text(), err=err.read_text())


@contextmanager
def s3_bucket(folder, address="127.0.0.1"):
    """moto, which checks the signature of each call after the four that set it up."""
    port, log = free_port(), folder / "moto.log"
    url = f"http://{address}:{port}"
    command = [sys.executable, "-m", "moto.server", f"--host={address}", f"--port={port}"]

    def client(name, access="testing", secret="testing"):
        keys = {"aws_access_key_id": access, "aws_secret_access_key": secret}
        return boto3.client(name, "us-east-1", endpoint_url=url, **keys)

    with server(
        command, log, lambda: url in log.read_text(), {"INITIAL_NO_AUTH_ACTION_COUNT": "4"}
    ):
        allowed = {"Action": ["s3:GetObject", "s3:PutObject", "s3:ListBucket"], "Resource": "*"}
        policy = {"Version": "2012-10-17", "Statement": [allowed | {"Effect": "Allow"}]}
        iam = client("iam")
        iam.create_user(UserName="a")
        iam.put_user_policy(UserName="a", PolicyName="a", PolicyDocument=json.dumps(policy))
        key = iam.create_access_key(UserName="a")["AccessKey"]
        client("s3").create_bucket(Bucket=BUCKET)
        keys = {"access": key["AccessKeyId"], "secret": key["SecretAccessKey"]}
        env = {f"TF_VAR_etcd_snapshots_{name}_key": keys[name] for name in keys}
        yield SimpleNamespace(url=url, env=env, client=client("s3", **keys))
