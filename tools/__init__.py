"""Installs what `make synth` and `make test` need, inside the checkout."""

import sys
from pathlib import Path

# The installers use the package's own code, and run before the package is installed.
sys.path.append(str(Path(__file__).resolve().parent.parent / "providers"))
