"""A scratch project, driven as a user would drive it."""

import json
import shutil
import sys
from contextlib import chdir

import pytest
from pydantic import ValidationError

from constructs_lib.stacks.cluster_folder import read_clusters
from tests.support.processes import ROOT, run
from tests.support.terraform import Terraform


def read_tree(folder, *patterns):
    """The text of every file, or of those that match, by relative path."""
    matches = (path for pattern in patterns or ["**/*"] for path in folder.glob(pattern))
    files = (path for path in sorted(matches) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


def problems(config_class, **values):
    """The messages by field, for values that must be refused."""
    with pytest.raises(ValidationError) as refusal:
        config_class(**values)
    found = {}
    for error in refusal.value.errors():
        name = ".".join(map(str, error["loc"]))
        found[name] = f"{found.get(name, '')} {error['msg']}".strip()
    return found


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "cdktf.out"
        folder.mkdir(parents=True)
        for name in ("main.py", "cdktf.json"):
            shutil.copy(ROOT / name, folder)
        (folder / ".venv").symlink_to(ROOT / ".venv")

    def write(self, path, content):
        """Write under clusters/. A dict is written as JSON."""
        target = self.folder / "clusters" / path
        target.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) if isinstance(content, dict) else content
        target.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self

    def synth(self):
        """What main.py does, but in this process, which saves starting Node."""
        from constructs_lib.stacks.build import build

        with chdir(self.folder):
            build(read_clusters(self.folder / "clusters"), self.out)
        return self

    def app(self):
        """For tests of the Python API."""
        from cdktf import App

        return App(outdir=str(self.out))

    def run(self, *command, **options):
        return run(*command, cwd=self.folder, **options)

    def run_main(self, **options):
        return self.run(sys.executable, "main.py", **options)

    def stack_folder(self, stack):
        return self.out / "stacks" / stack

    def stack(self, name):
        return json.loads((self.stack_folder(name) / "cdk.tf.json").read_text())

    def files(self, stack):
        """The side files by their path under files/."""
        return read_tree(self.stack_folder(stack) / "files")

    def terraform(self, stack, program="terraform", **env):
        return Terraform(self.stack_folder(stack), env, program)
