"""Where the tools go."""

from functools import partial
from pathlib import Path

from constructs_lib.toolchain import conda, steps

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "tools"
VENV_BIN = ROOT / ".venv" / "bin"
TOOLS = ROOT / ".tools"
TOOLS_BIN = TOOLS / "bin"
ENVS = TOOLS / "envs"
MIRROR = TOOLS / "plugins"

# The package's own plumbing, for this checkout.
step = partial(steps.step, ROOT)
install_packages = partial(conda.install_packages, ROOT)


def run(*command: str | Path, cwd: Path = ROOT, **environment: str) -> None:
    steps.run(*command, cwd=cwd, **environment)
