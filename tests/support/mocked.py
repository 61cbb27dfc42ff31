"""Applies a stack with `terraform test`, for providers that have to be mocked."""

import json


def mocked_state(terraform, test_source):
    """Gives the resources by address, and the outputs, after the source's one run."""
    (terraform.folder / "mocked.tftest.hcl").write_text(test_source)
    report = terraform.init()("test", "-json", "-verbose", check=False)
    messages = [json.loads(line) for line in report.stdout.splitlines()]
    assert report.returncode == 0, [each for each in messages if each["type"] == "diagnostic"]
    (state,) = (each["test_state"] for each in messages if each["type"] == "test_state")
    return (
        {each["address"]: each for each in state["root_module"]["resources"]},
        {name: output["value"] for name, output in state.get("outputs", {}).items()},
    )


def write_state(path, outputs, resources=()):
    """A state with these text outputs, such as an add-on stack reads."""
    state = {
        "version": 4,
        "serial": 1,
        "lineage": "test",
        "terraform_version": "1.10.0",
        "outputs": {
            name: {"value": value, "type": "string", "sensitive": True}
            for name, value in outputs.items()
            if isinstance(value, str)
        },
        "resources": list(resources),
    }
    path.write_text(json.dumps(state))
