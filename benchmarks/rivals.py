"""The same work with the bindings as shipped, and the bare imports with CDK Terrain's."""

import re
import subprocess
import sys
import venv
from pathlib import Path

from benchmarks.measure import Command
from tools.layout import ROOT, TOOLS, run, step

APPS = ROOT / "benchmarks" / "apps"


def bindings_loaded(project: Path) -> list[str]:
    """The binding submodules that synthesizing the project imports."""
    listing = "import runpy, sys; runpy.run_path('main.py'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], cwd=project, text=True)
    return [name for name in loaded.split() if re.fullmatch(r"cdktf_cdktf_\w+\.[a-z]\w*", name)]


def as_shipped(project: Path) -> Command:
    imports = bindings_loaded(project)
    return Command([sys.executable, APPS / "import_first.py", "synth", *imports], project)


def cdktn_imports(project: Path) -> Command:
    folder = TOOLS / "cdktn"
    python = folder / "bin" / "python"
    requirements = ROOT / "benchmarks" / "cdktn-requirements.txt"

    def install() -> None:
        venv.create(folder, clear=True, with_pip=True)
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", "-r", requirements)

    step("CDK Terrain, to compare with", folder / ".done", requirements.read_text(), install)
    renamed = (name.replace("cdktf_cdktf_", "cdktn_") for name in bindings_loaded(project))
    same = [
        name
        for name in renamed
        if any(folder.glob(f"lib/*/site-packages/{name.replace('.', '/')}"))
    ]
    return Command([python, APPS / "import_first.py", "only", *same], project)
