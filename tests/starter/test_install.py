"""kubesynth as a stranger gets it: installed from a wheel or from git, outside the checkout."""

import json
import os
import re
import shutil
import sys
import sysconfig
import tomllib
from importlib.metadata import Distribution
from pathlib import Path

import pytest

from constructs_lib.cli import main
from constructs_lib.stacks.packages import PACKAGES
from constructs_lib.starter import scaffold
from tests.support.processes import ROOT, run
from tests.support.project import read_tree

pytestmark = pytest.mark.slow

README_SOURCE = "git+file:///path/to/kubesynth"


@pytest.fixture(autouse=True)
def _checkout_is_out_of_reach(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit of its own, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.stdout.split("\0")):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def path_without_node(tmp_path_factory):
    """The system's programs and a Python, without any that `kubesynth setup` installs."""
    folder = tmp_path_factory.mktemp("bin")
    programs = {each.name: each for name in os.defpath.split(":") for each in Path(name).iterdir()}
    programs["python3"] = Path(sys.executable).resolve()
    for name in programs.keys() - {"cdktf", "node", "nodejs", "npm", "pipenv", "terraform"}:
        (folder / name).symlink_to(programs[name])
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def followed(request, repository, path_without_node, tmp_path_factory):
    """A folder in which the README's lines have run. They borrow our gigabyte of dependencies."""
    folder = tmp_path_factory.mktemp("followed")
    source = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
        (source,) = folder.glob("*.whl")
    section = (ROOT / "README.md").read_text().partition("## A project of your own")[2]
    first, *others = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays out.
    borrow = 'cd "$VIRTUAL_ENV"/lib/*/site-packages; echo "$BORROWED" >dependencies.pth; cd -'
    script = "\n".join([first, borrow, *others])
    script = script.replace(README_SOURCE, '--no-deps --ignore-installed "$SOURCE"')
    script = script.replace("cdktf deploy", "cdktf deploy --auto-approve")
    env = {
        "PATH": path_without_node,
        "PYTHONPATH": "",
        "SOURCE": source,
        "BORROWED": sysconfig.get_path("purelib"),
    }
    result = run("bash", "-ec", script, cwd=folder, env=env, timeout=3600)
    (folder / "errors").write_text(result.stderr)
    return folder


@pytest.fixture
def installed(followed):
    """The bin folder of the new environment."""
    return next(followed.glob("*/pyvenv.cfg")).parent / "bin"


def test_the_readmes_lines_end_in_a_deployed_stack(followed):
    (state,) = followed.glob("*/tfstate/*.tfstate")

    assert "control_plane_ignition" in json.loads(state.read_text())["outputs"]
    assert "The workflows cannot install that" in (followed / "errors").read_text()


def test_a_second_setup_installs_nothing_and_spares_the_users_own_program(installed):
    again = run(installed / "kubesynth", "setup")
    assert again.stdout == f"cdktf, node and terraform are in {installed}.\n"

    (installed / "terraform").unlink()
    (installed / "terraform").write_text("mine")
    refused = run(installed / "kubesynth", "setup", check=False)

    assert (refused.returncode, (installed / "terraform").read_text()) == (1, "mine")
    assert refused.stderr.startswith(f"{installed / 'terraform'}: exists already")


def test_version(installed):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

    assert run(installed / "kubesynth", "--version").stdout == f"kubesynth {declared}\n"


def test_all_side_files_and_type_information_are_installed(installed, repository, tmp_path):
    for source in (repository / "constructs_lib", repository / "providers/kubesynth_providers"):
        package = source.name
        program = f"import {package}; print({package}.__path__[0])"
        location = Path(run(installed / "python", "-c", program, cwd=tmp_path).stdout.strip())
        files = {
            path.relative_to(location).as_posix()
            for path in location.rglob("*")
            if path.is_file() and path.suffix != ".pyc"
        }

        assert location.is_relative_to(installed.parent)
        assert files == read_tree(source).keys()
        assert "py.typed" in files


@pytest.mark.parametrize("package", PACKAGES)
def test_a_new_project_synthesizes_at_once(installed, path_without_node, tmp_path, package):
    run(installed / "kubesynth", "init", package, "new", cwd=tmp_path)
    project = tmp_path / "new"
    (project / "providers.py").write_text("raise ImportError('a module of the project')")

    run(installed / "python", "main.py", cwd=project, env={"PATH": path_without_node})

    assert list(project.glob("cdktf.out/stacks/*/cdk.tf.json"))
    assert list(project.glob(".github/workflows/*.yml"))
    source = tomllib.loads((project / "Pipfile").read_text())["packages"]["kubesynth"]
    assert (source.get("git") or source["file"]).startswith("file://")


def test_the_package_claims_only_names_of_its_own(installed):
    (about,) = installed.parent.glob("lib/*/site-packages/kubesynth-*.dist-info")

    packages = {file.parts[0] for file in Distribution.at(about).files if file.suffix == ".py"}

    assert packages == {"constructs_lib", "kubesynth_providers"}


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "main.py").write_text("mine")

    result = run("kubesynth", "init", "flannel", tmp_path, check=False)

    assert result.returncode == 1
    assert "main.py: exists already" in result.stderr
    assert read_tree(tmp_path) == {"main.py": "mine"}


@pytest.mark.parametrize("source", [{"git": "https://example.com/a.git"}, {"version": "==1"}])
def test_a_source_that_workflows_can_install_gets_no_warning(source, monkeypatch):
    monkeypatch.setattr(scaffold, "_source", lambda: source)

    assert scaffold.pipfile_warning() is None


def test_setup_needs_a_virtual_environment(monkeypatch, tmp_path, capsys):
    for name in "prefix", "base_prefix":
        monkeypatch.setattr(sys, name, str(tmp_path))

    assert main(["setup"]) == 1

    assert "is no virtual environment" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_the_checkouts_installer_starts_before_any_package_is_installed():
    assert "synth" in run(sys.executable, "-S", "-m", "tools", "--help", cwd=ROOT).stdout
