"""What becomes of a folder under `stacks/` that the app no longer makes.

After a synth, the `cdktf` command deletes each such folder with all that is in it, and fails if
one is gone already. So under that command the folder is emptied into a safe place, and left.
"""

import itertools
import os
import shlex
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from constructs_lib.core.local_state import holds_resources, make_state_folder, state_file
from constructs_lib.core.publish import STACK_FILE, keep_others_out, remove_files
from constructs_lib.core.written_files import WrittenFiles, read_json, written_in
from constructs_lib.model.child_modules import is_child_module
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.stack_names import cluster_stack_of

# Terraform saves state here when it cannot reach the backend. It may be the only copy.
_RESCUED_STATE = "errored.tfstate"
_REMOVED_FOLDER = "removed"
_ADDONS_WOULD_STAY = (
    "is no longer made, so what it installed would stay in the cluster; "
    "set addons = {} and deploy it, which uninstalls them, and only then remove that line"
)


def under_cdktf_command() -> bool:
    return "CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS" in os.environ


def name_of_clusters_folder(folder: Path, outdir: Path) -> str:
    """The same in every clone: from the project's root, or else from beside the output."""
    name = os.path.relpath(folder)
    return os.path.relpath(folder, outdir.parent) if name.startswith(os.pardir) else name


def other_clusters_folder(
    written: WrittenFiles | None, clusters_folder: str | None, outdir: Path
) -> Path | None:
    """The folder that a stack came from, if it still exists and this synth does not read it."""
    name = written.clusters_folder if written else None
    if name is None or name == clusters_folder:
        return None
    return next((path for path in (Path(name), outdir.parent / name) if path.is_dir()), None)


def find_departures(
    outdir: Path, current: Collection[str], clusters_folder: str | None
) -> list["Departure"]:
    departures = []
    # In reverse, so that an add-on stack comes before its cluster, as it must be destroyed.
    for folder in sorted((outdir / "stacks").iterdir(), reverse=True):
        if folder.name not in current and folder.is_dir() and not folder.is_symlink():
            written = written_in(folder)
            owner = other_clusters_folder(written, clusters_folder, outdir)
            # Two programs may share an output folder, so only cluster files are ever all known.
            lost_its_file = bool(clusters_folder and written and written.clusters_folder)
            if lost_its_file or under_cdktf_command():
                departures.append(
                    Departure(outdir, folder, written, owner, _cluster_stays(folder, current))
                )
    return departures


def check_departures_left_for_later(
    outdir: Path, current: Collection[str], clusters_folder: str | None
) -> None:
    """For a synth of some stacks: a renamed file would make its old stack's resources again."""
    leaving = find_departures(outdir, current, clusters_folder)
    if problems := [problem for departure in leaving for problem in departure.objections()]:
        raise InputError(*problems)
    for departure in leaving:
        if not departure.owner:
            print(f"{departure.folder.name}: is no longer made. A synth of all stacks removes it.")


def _cluster_stays(folder: Path, current: Collection[str]) -> bool:
    """Whether this is the add-on stack of a cluster that is still made."""
    cluster = cluster_stack_of(folder.name)
    if cluster == folder.name or folder.with_name(cluster).is_dir():
        return cluster in current
    # A module with an id of its own has `<stack>-<id>-addons`.
    return any(cluster.startswith(f"{name}-") for name in current)


@dataclass(frozen=True)
class Departure:
    outdir: Path
    folder: Path
    written: WrittenFiles | None
    # The other folder of cluster files that still makes this stack.
    owner: Path | None
    is_addons_of_a_cluster_that_stays: bool

    def objections(self) -> Iterator[Problem]:
        name = self.folder.name
        if self.owner:
            if under_cdktf_command():
                advice = "pass --output with a folder of its own, or delete this one"
                message = f"comes from {self.owner}, and cdktf would delete it; {advice}"
                yield Problem("", message, str(self.folder))
        elif self.written:
            if (rescued := self.folder / _RESCUED_STATE).exists():
                message = f"may be the only state of {name}, which is no longer made"
                advice = "bring the stack back and run `terraform state push`, or move this file"
                yield Problem("", f"{message}; {advice}", str(rescued))
            in_use = list(filter(holds_resources, self._states()))
            if self.is_addons_of_a_cluster_that_stays and (in_use or self._may_be_in_use()):
                yield Problem(name, _ADDONS_WOULD_STAY)
            else:
                for state in in_use:
                    yield from self._steps(os.path.relpath(state))

    def carry_out(self) -> None:
        name = self.folder.name
        if self.owner:
            print(f"{name}: left as it is, because it comes from {self.owner}.")
            return
        if self.written:
            terraform = read_json(self.folder / STACK_FILE)
            remark = ""
            if is_child_module(terraform):
                remark = " Roots that call it can no longer plan."
            elif terraform and not state_file(self.folder, terraform):
                remark = " Its remote state, and what it deployed, are untouched."
            remove_files(self.folder, [STACK_FILE, *sorted(self.written.paths, reverse=True)])
            print(f"{name}: removed from the output, because it is no longer made.{remark}")
        rest = sorted(self.folder.iterdir())
        if not under_cdktf_command():
            if rest:
                keep_others_out(self.folder)
            else:
                self.folder.rmdir()
        elif rest:
            shelter = self._new_shelter()
            for entry in rest:
                shutil.move(entry, shelter)
            print(f"{name}: moved what else its folder held to {os.path.relpath(shelter)}.")

    def _may_be_in_use(self) -> bool:
        """It declares resources, and its state cannot be seen from here."""
        terraform = read_json(self.folder / STACK_FILE)
        return bool(terraform.get("resource")) and not state_file(self.folder, terraform)

    def _states(self) -> list[Path]:
        of_backend = state_file(self.folder, read_json(self.folder / STACK_FILE))
        of_workspaces = sorted(self.folder.glob("terraform.tfstate.d/*/terraform.tfstate"))
        return [*filter(None, [of_backend]), *of_workspaces]

    def _steps(self, state: str) -> Iterator[Problem]:
        name, folder = self.folder.name, shlex.quote(os.path.relpath(self.folder))
        renamed = "NEW_NAME".join(state.rsplit(name, 1))
        for message in (
            f"is no longer made, but {state} still holds resources, so nothing was written",
            f"to destroy it, run: terraform -chdir={folder} destroy",
            f"to rename it, run: mv {shlex.quote(state)} {shlex.quote(renamed)}",
        ):
            yield Problem(name, message)

    def _new_shelter(self) -> Path:
        """In the state's folder, because a plan or credentials may be among the files."""
        removed = make_state_folder(self.outdir) / _REMOVED_FOLDER
        name = self.folder.name
        names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
        shelter = next(removed / one for one in names if not os.path.lexists(removed / one))
        shelter.mkdir(parents=True)
        return shelter
