"""Resource addresses are a promise: changing one would replace that resource for every user."""

from tests.support.processes import ROOT


def addresses_of(stack):
    resources = stack["resource"]
    return sorted(f"{kind}.{name}" for kind in resources for name in resources[kind])


def example_addresses(project, example):
    """Those of a file in clusters/, and of its add-on stack."""
    project.write(example, (ROOT / "clusters" / example).read_text()).synth()
    stacks = sorted(folder.name for folder in (project.out / "stacks").iterdir())
    return [address for name in stacks for address in addresses_of(project.stack(name))]
