"""Builds one stack for each file under clusters/."""

from constructs_lib.stacks.app import synth

synth()
