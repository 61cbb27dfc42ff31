"""Reads cluster files, and joins modules into stacks."""
