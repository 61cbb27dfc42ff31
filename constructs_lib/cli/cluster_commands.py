"""The commands that work on cluster files."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from constructs_lib.process import skip_pydantic_plugins
from constructs_lib.stacks.packages import PACKAGES


def add_to(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    check = commands.add_parser("check", help="validate cluster files without starting Node")
    check.add_argument(
        "folder", metavar="DIR", nargs="?", type=Path, help="default: $CLUSTERS_DIR, or clusters"
    )
    check.add_argument(
        "--talosctl",
        action="store_true",
        help="also have talosctl, from PATH, validate each Talos pool's merged machine config",
    )
    check.set_defaults(run=_check)

    synth = commands.add_parser("synth", help="synthesize all stacks, or only some")
    synth.add_argument("stacks", metavar="STACK", nargs="*", help="built with its add-on stack")
    synth.add_argument(
        "--output-dir",
        metavar="DIR",
        default=os.environ.get("CDKTF_OUTDIR"),
        help="default: $CDKTF_OUTDIR, or the output folder of cdktf.json",
    )
    synth.set_defaults(run=_synth)

    schema = commands.add_parser("schema", help="print the JSON Schema of a module's inputs")
    schema.add_argument("package", metavar="PACKAGE", choices=PACKAGES, help=", ".join(PACKAGES))
    schema.add_argument(
        "--shared", action="store_true", help="for a file that others extend: require nothing"
    )
    schema.set_defaults(run=_schema)

    init = commands.add_parser("init", help="start a project of your own")
    init.add_argument("package", metavar="PACKAGE", choices=PACKAGES, help=", ".join(PACKAGES))
    init.add_argument("folder", metavar="DIR", type=Path, help="created if it does not exist")
    init.set_defaults(run=_init)


def _init(options: argparse.Namespace) -> None:
    from constructs_lib.starter.scaffold import pipfile_warning, start_project

    for path in start_project(options.package, options.folder):
        print(f"created {path}")
    if warning := pipfile_warning():
        print(warning, file=sys.stderr)
    print("Next, in that folder: edit the file under clusters/, then run `cdktf synth`.")


def _check(options: argparse.Namespace) -> None:
    skip_pydantic_plugins()
    from constructs_lib.stacks.cluster_folder import default_folder, read_clusters

    clusters = read_clusters(options.folder or default_folder())
    if options.talosctl:
        from constructs_lib.stacks.talosctl_check import check_with_talosctl

        check_with_talosctl(clusters)
    count = len(clusters)
    print("1 cluster file is valid." if count == 1 else f"{count} cluster files are valid.")


def _synth(options: argparse.Namespace) -> int:
    from constructs_lib.stacks.app_command import run_app

    return run_app(options.stacks, options.output_dir)


def _schema(options: argparse.Namespace) -> None:
    from constructs_lib.stacks.schema import cluster_file_schema

    schema = cluster_file_schema(PACKAGES[options.package], is_shared=options.shared)
    print(json.dumps(schema, indent=2))
