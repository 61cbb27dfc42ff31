"""The `kubesynth` command. Each subcommand imports its code only when it runs."""

import argparse
import sys
from collections.abc import Sequence

from constructs_lib.cli import cluster_commands, operation_commands, review_commands, setup_command
from constructs_lib.model.errors import InputError
from constructs_lib.process import without_garbage_collection


class _ShowVersion(argparse.Action):
    """argparse's own would have every command look the version up."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"kubesynth {version('kubesynth')}")
        parser.exit()


@without_garbage_collection()
def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="kubesynth", description="Check, review and operate Kubernetes clusters."
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    parser.set_defaults(bad_input_status=1)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    cluster_commands.add_to(commands)
    review_commands.add_to(commands)
    operation_commands.add_to(commands)
    setup_command.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options) or 0)
    except InputError as error:
        print(error, file=sys.stderr)
        return int(options.bad_input_status)
