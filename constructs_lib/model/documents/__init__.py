"""Parsers for what users write, with the same limits and the same errors in every format."""
