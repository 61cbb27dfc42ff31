"""The same work with the bindings as shipped, and the bare imports with CDK Terrain's."""

import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from benchmarks import projects
from benchmarks.bench import APPS, MAIN, Bench
from benchmarks.measure import Command
from constructs_lib.core.written_files import LIST_FILE
from tools.layout import ROOT, TOOLS, run, step


def rivals(bench: Bench) -> None:
    project = projects.fleet(bench.folder / "rivals", 5)
    bindings = _bindings_loaded(project)
    ours = bench.time(Command(MAIN, project)).times_empty
    our_output = _read_output(project)
    shutil.rmtree(project / "cdktf.out")
    as_shipped = [sys.executable, str(APPS / "import_first.py"), "synth", *bindings]
    shipped = bench.time(Command(as_shipped, project)).times_empty
    if _read_output(project) != our_output:
        sys.exit("The two ways of loading the bindings gave different output.")
    bench.at_least("Five examples, times faster than the bindings as shipped", shipped / ours, 28)
    cdktn = bench.weigh_and_time(_cdktn_imports(project, bindings)).times_empty
    bench.at_least("Five examples, times faster than only cdktn's imports", cdktn / ours, 6)


def _read_output(project: Path) -> dict[Path, bytes]:
    """Less the lists of files, which also say whether a cluster file or a program wrote them."""
    files = (path for path in project.glob("cdktf.out/**/*") if path.name != LIST_FILE)
    return {path: path.read_bytes() for path in files if path.is_file()}


def _bindings_loaded(project: Path) -> list[str]:
    """The binding submodules that synthesizing the project imports."""
    listing = "import runpy, sys; runpy.run_path('main.py'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], cwd=project, text=True)
    return [name for name in loaded.split() if re.fullmatch(r"cdktf_cdktf_\w+\.[a-z]\w*", name)]


def _cdktn_imports(project: Path, bindings: list[str]) -> Command:
    folder = TOOLS / "cdktn"
    python = folder / "bin" / "python"
    requirements = ROOT / "benchmarks" / "cdktn-requirements.txt"

    def install() -> None:
        venv.create(folder, clear=True, with_pip=True)
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", "-r", requirements)

    step("CDK Terrain, to compare with", folder / ".done", requirements.read_text(), install)
    renamed = (name.replace("cdktf_cdktf_", "cdktn_") for name in bindings)
    same = [
        name
        for name in renamed
        if any(folder.glob(f"lib/*/site-packages/{name.replace('.', '/')}"))
    ]
    return Command([python, APPS / "import_first.py", "only", *same], project)
