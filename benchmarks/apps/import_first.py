"""Imports the modules that are named after the first argument. With `main`, then runs main.py.

A binding that is imported before kubesynth loads as it was shipped.
"""

import importlib
import runpy
import sys

for name in sys.argv[2:]:
    importlib.import_module(name)
if sys.argv[1] == "main":
    runpy.run_path("main.py")
