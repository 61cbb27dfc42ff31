"""`stack.variables`: the inputs of a cluster file that become Terraform variables."""

from constructs_lib.stacks.variables.inputs import InputVariables, read_variables

__all__ = ["InputVariables", "read_variables"]
