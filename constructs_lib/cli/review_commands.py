"""The commands that read generated output."""

from __future__ import annotations

import argparse
import os
import sys

from constructs_lib.cli.options import add_output_folder

_FORMATS = ("text", "markdown", "json")
# As in review/report.py, which the other commands should not have to import.
_RISKS = ("destroy", "replace", "restart", "refused", "access")


def add_to(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    review = commands.add_parser("review", help="explain a change to the generated output")
    review.add_argument("old", metavar="OLD", help="an output folder or a git revision")
    review.add_argument("new", metavar="NEW", nargs="?", help="the same; default: the working tree")
    review.add_argument("--format", choices=_FORMATS, default="text", help="default: text")
    review.add_argument(
        "--color",
        choices=("auto", "always", "never"),
        default="auto",
        help="default: on a terminal, unless NO_COLOR is set",
    )
    review.add_argument(
        "--fail-on",
        metavar="RISKS",
        type=_risks,
        action="extend",
        default=[],
        help=f"exit 1 on any of these, separated by commas: {', '.join(_RISKS)}",
    )
    review.set_defaults(run=_review)

    graph = commands.add_parser("graph", help="draw a stack's allowed traffic, as Mermaid")
    graph.add_argument("stack", metavar="STACK")
    graph.set_defaults(run=_graph)

    for command in (review, graph):
        add_output_folder(command)
        command.set_defaults(bad_input_status=2)


def _risks(given: str) -> list[str]:
    risks = [risk.strip() for risk in given.split(",")]
    for risk in risks:
        if risk not in _RISKS:
            raise argparse.ArgumentTypeError(f"{risk!r} is not one of {', '.join(_RISKS)}")
    return risks


def _review(options: argparse.Namespace) -> int:
    # As a module, so that only the chosen format is loaded.
    from constructs_lib import review

    report = review.review(options.old, options.new, options.output_dir)
    if options.format == "text":
        on_terminal = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        color = on_terminal if options.color == "auto" else options.color == "always"
        _print(review.as_text(report, color=color))
    else:
        _print(review.as_json(report) if options.format == "json" else review.as_markdown(report))
    return int(bool(report.risks() & set(options.fail_on)))


def _graph(options: argparse.Namespace) -> None:
    from constructs_lib.review import graph

    _print(graph(options.output_dir, options.stack))


def _print(text: str) -> None:
    """As UTF-8 whatever the locale, since the text quotes users' files."""
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
    except BrokenPipeError:
        # A pager has quit. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
