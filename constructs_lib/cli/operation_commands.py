"""The commands that work on a running cluster."""

from __future__ import annotations

import argparse
import gc
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from constructs_lib.cli.options import add_output_folder
from constructs_lib.model.errors import printable

if TYPE_CHECKING:
    from constructs_lib.cli.terminal import Terminal
    from constructs_lib.operations.driver import Driver

_Run = Callable[[argparse.Namespace], int | None]


def add_to(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    def add(name: str, run: _Run, help: str, seconds: int = 0) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=help)
        command.add_argument("stack", metavar="STACK", nargs="*" if run is _status else None)
        command.set_defaults(run=_reporting(run), replace_with=[], dry_run=False, yes=False)
        add_output_folder(command)
        if seconds:
            what = "cluster" if run is _status else "machine"
            help = f"how long to wait for each {what}; default: {seconds}"
            command.add_argument("--timeout", default=seconds, help=help, **_SECONDS)
        return command

    status = add("status", _status, "show health, versions, stale nodes and certificates", 60)
    status.add_argument("--format", choices=("text", "json"), default="text", help="default: text")

    kubeconfig = add("kubeconfig", _kubeconfig, "add a cluster to your kubeconfig")
    kubeconfig.add_argument("--stdout", action="store_true", help="print it, and write nothing")
    kubeconfig.add_argument(
        "--login", action="store_true", help="with no secret: log in through oidc_login"
    )

    roll = add("roll", _roll, "bring stale nodes up to date", 1800)
    for flag, help in (
        ("--node", "replace only this node, even if it is not stale; may be repeated"),
        ("--pool", "only this pool's stale nodes; may be repeated"),
    ):
        roll.add_argument(flag, metavar="NAME", action="append", default=[], help=help)
    roll.add_argument(
        "--max-unavailable", metavar="N", type=_positive, default=1, help="workers in each pool"
    )
    roll.add_argument("--drain-timeout", default=600, help="default: 600", **_SECONDS)

    backup = add("backup", _backup, "take a snapshot of etcd", 1800)
    backup.add_argument("--list", action="store_true", help="list the snapshots instead")

    restore = add("restore", _restore, "take etcd back to a snapshot", 1800)
    restore.add_argument("snapshot", metavar="SNAPSHOT", nargs="?", help="default: the newest")

    for command in roll, restore:
        command.add_argument("--dry-run", action="store_true", help="only show the steps")
        command.add_argument("--yes", action="store_true", help="do not ask")
        command.add_argument(
            "--replace-with",
            metavar="COMMAND",
            type=shlex.split,
            help="for Ignition: run with a node's name, its role and its config's file",
        )


def _positive(given: str) -> int:
    if not given.isdecimal() or not int(given):
        raise argparse.ArgumentTypeError(f"{given!r} is not a whole number above 0")
    return int(given)


_SECONDS: dict[str, Any] = {"metavar": "SECONDS", "type": _positive}


def _reporting(run: _Run) -> _Run:
    def reported(options: argparse.Namespace) -> int | None:
        from constructs_lib.operations.errors import OperationError

        try:
            return run(options)
        except OperationError as error:
            print(printable(str(error)), file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("Stopped. Run the same command again to carry on.", file=sys.stderr)
            return 130

    return reported


def _status(options: argparse.Namespace) -> int:
    from constructs_lib.operations import status_formats
    from constructs_lib.operations.deployed import clusters_in, find_cluster
    from constructs_lib.operations.errors import OperationError
    from constructs_lib.operations.status import statuses

    folder = Path(options.output_dir)
    clusters = [find_cluster(folder, name) for name in options.stack] or clusters_in(folder)
    if not clusters:
        raise OperationError(f"{folder} has no clusters; synthesize first, or set --output-dir")
    reachable = []
    for cluster in clusters:
        if reason := cluster.why_out_of_reach:
            print(reason, file=sys.stderr)
        else:
            reachable.append(cluster)
    found = statuses(reachable, options.timeout)
    if options.format == "json":
        print(status_formats.as_json(found), end="")
    elif options.stack:
        print(*map(status_formats.in_detail, found), sep="\n", end="")
    else:
        print(status_formats.as_lines(found), end="")
    return int(not all(each.is_healthy for each in found))


def _kubeconfig(options: argparse.Namespace) -> None:
    from constructs_lib.model.documents.writers import write_yaml
    from constructs_lib.operations import client_configs
    from constructs_lib.operations.deployed import find_cluster
    from constructs_lib.operations.drivers import driver_for
    from constructs_lib.operations.login import login_user

    cluster = find_cluster(Path(options.output_dir), options.stack)
    driver, context, user = driver_for(cluster), cluster.name, None
    if options.login:
        context, user = f"{context}-login", login_user(cluster)
    kubeconfig = client_configs.named_kubeconfig(driver.kubeconfig(), context, user)
    if options.stdout:
        print(write_yaml(kubeconfig), end="")
        return
    print(f"Added the context {context} to {client_configs.merge_kubeconfig(kubeconfig)}")
    if not options.login and (talos_context := driver.talos_context()):
        path = client_configs.merge_talosconfig(context, talos_context)
        print(f"Added the context {context} to {path}")


def _roll(options: argparse.Namespace) -> None:
    from constructs_lib.operations.roll import Roll

    with _driving(options) as (driver, terminal):
        chosen = options.node, options.pool, options.max_unavailable, options.drain_timeout
        Roll(driver, terminal.say, *chosen).run(terminal.agrees)


def _backup(options: argparse.Namespace) -> None:
    from constructs_lib.operations.status_formats import as_columns

    with _driving(options) as (driver, _):
        snapshots = driver.snapshots() if options.list else [driver.take_snapshot()]
    rows = [
        (each.name, f"{each.taken:%Y-%m-%d %H:%M} UTC", f"{each.size / 1e6:.1f} MB", each.location)
        for each in sorted(snapshots, key=lambda each: each.taken)
    ]
    print(as_columns(rows) if rows else "There are no snapshots.\n", end="")
    print("A restore also needs the stack's state, which has the keys.", file=sys.stderr)


def _restore(options: argparse.Namespace) -> None:
    from constructs_lib.operations.backup import restore

    with _driving(options) as (driver, terminal):
        restore(driver, options.snapshot, terminal.agrees, terminal.say)


@contextmanager
def _driving(options: argparse.Namespace) -> Iterator[tuple[Driver, Terminal]]:
    from constructs_lib.cli.terminal import Terminal
    from constructs_lib.operations.deployed import find_cluster
    from constructs_lib.operations.driver import DriverOptions
    from constructs_lib.operations.drivers import driver_for

    gc.enable()  # unlike the other commands, these can run for hours
    cluster = find_cluster(Path(options.output_dir), options.stack)
    with Terminal(is_dry_run=options.dry_run, has_consent=options.yes) as terminal:
        wanted = DriverOptions(options.replace_with or (), options.timeout, terminal.show)
        yield driver_for(cluster, wanted), terminal
