"""The JSON Schema of a cluster file."""

from typing import Any

from constructs_lib.model.stack_settings import StackSettings
from constructs_lib.stacks.cluster_file import STACK_KEY
from constructs_lib.stacks.packages import Package


def cluster_file_schema(package: Package) -> dict[str, Any]:
    schema = package.config_class().model_json_schema()
    settings = StackSettings.model_json_schema(ref_template="#/$defs/Stack{model}")
    definitions = {f"Stack{name}": body for name, body in settings.pop("$defs").items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        # Kept out of `properties`, which lists exactly the module's inputs.
        "patternProperties": {f"^{STACK_KEY}$": settings, r"^(\$schema|//)$": {}},
        "$defs": schema.get("$defs", {}) | definitions,
    }
