"""A user's own app, which makes the configs and constructs itself."""

import json
from pathlib import Path

from cdktf import App

from constructs_lib import ClusterStack
from constructs_lib.stacks.packages import PACKAGES

app = App()
for path in sorted(Path("values").glob("*/*.json")):
    package = PACKAGES[path.parent.name]
    config = package.config_class()(**json.loads(path.read_text()))
    package.construct_class()(ClusterStack(app, path.stem), package.construct_id, config)
app.synth()
