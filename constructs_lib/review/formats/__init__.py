"""A report for a terminal, a pull request or a program."""
