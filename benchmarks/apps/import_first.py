"""Imports the modules that are named after the first argument. With `synth`, then runs our app.

A binding that is imported before kubesynth loads as it was shipped.
"""

import importlib
import runpy
import sys
from pathlib import Path

for name in sys.argv[2:]:
    importlib.import_module(name)
if sys.argv[1] == "synth":
    runpy.run_path(str(Path(__file__).with_name("python_api.py")))
