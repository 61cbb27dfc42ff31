"""Runs a project's app as `cdktf synth` would, and tells it which stacks are wanted.

Running the app itself is what keeps a user's own code in it from being left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from constructs_lib.model.errors import InputError, Problem

_PROJECT_FILE = "cdktf.json"
# Names a file that lists the stacks. The app deletes it, to show that it has understood.
_REQUEST = "KUBESYNTH_REQUEST"


def run_app(stacks: Sequence[str], outdir: str | None) -> int:
    """Gives the app's exit status."""
    project = _read_project()
    environment = _environment(project, outdir)
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "stacks.json")
        request.write_text(json.dumps(stacks))
        environment[_REQUEST] = str(request)
        status = subprocess.call(["/bin/sh", "-c", project["app"]], env=environment)
        if status == 0 and stacks and request.exists():
            print("The app wrote all of its stacks, as it does not call kubesynth's synth().")
    return status


def take_request() -> list[str]:
    """The stacks that `kubesynth synth` was given, if that is what runs this app."""
    if _REQUEST not in os.environ:
        return []
    request = Path(os.environ.pop(_REQUEST))
    stacks: list[str] = json.loads(request.read_bytes())
    request.unlink()
    return stacks


def _read_project() -> dict[str, Any]:
    try:
        project = json.loads(Path(_PROJECT_FILE).read_bytes())
    except OSError as error:
        message = f"cannot be read: {error.strerror}; run from the project's root"
        raise InputError(Problem("", message, _PROJECT_FILE)) from None
    except ValueError as error:
        raise InputError(Problem("", f"is not valid JSON: {error}", _PROJECT_FILE)) from None
    if not isinstance(project, dict) or not project.get("app"):
        raise InputError(Problem("app", "is required, such as python main.py", _PROJECT_FILE))
    kinds = {"app": str, "output": str, "context": dict, "terraformModules": list}
    for key, kind in kinds.items():
        if key in project and not isinstance(project[key], kind):
            wanted = {str: "text", dict: "an object", list: "a list"}[kind]
            raise InputError(Problem(key, f"must be {wanted}", _PROJECT_FILE))
    return project


def _environment(project: dict[str, Any], outdir: str | None) -> dict[str, str]:
    # cdktf keeps these from the app, so that no secret can reach the output.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TF_VAR_")}
    # So that `python3` is one that has kubesynth, even where its venv is not activated.
    beside_python, path = str(Path(sys.executable).parent), os.get_exec_path()
    if beside_python not in path:
        environment["PATH"] = os.pathsep.join([beside_python, *path])
    context = project.get("context", json.loads(environment.get("CDKTF_CONTEXT_JSON") or "{}"))
    local_modules = list(filter(_is_relative, project.get("terraformModules", [])))
    return environment | {
        "CDKTF_OUTDIR": outdir or project.get("output", "cdktf.out"),
        "CDKTF_CONTEXT_JSON": json.dumps(context | {"cdktfRelativeModules": local_modules}),
        "SYNTH_HCL_OUTPUT": "false",
    }


def _is_relative(module: Any) -> bool:
    source = module.get("source") if isinstance(module, dict) else module
    return str(source).startswith(("./", "../"))
