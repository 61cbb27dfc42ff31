"""How the name of an add-on stack follows from that of its cluster's stack."""

ADDONS_SUFFIX = "-addons"


def addon_stack_of(cluster_stack: str) -> str:
    return cluster_stack + ADDONS_SUFFIX


def cluster_stack_of(stack: str) -> str:
    """Any other stack than an add-on stack is its own."""
    return stack.removesuffix(ADDONS_SUFFIX)
