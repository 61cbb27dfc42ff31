"""From a folder or a git revision to stacks whose values can be compared."""
