"""Brings stale machines up to date: etcd, the control plane, then each pool of workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from constructs_lib.model.errors import suggest
from constructs_lib.model.facts import Role
from constructs_lib.operations.driver import Driver, Machine, Step
from constructs_lib.operations.errors import OperationError, UnreachableError
from constructs_lib.operations.lease import Lease
from constructs_lib.operations.replacement import Departure, Replacement, read_note
from constructs_lib.operations.safety import down_in_pool, objections, takes_the_api_down
from constructs_lib.operations.survey import Survey, take_survey
from constructs_lib.operations.waiting import wait_for

_ORDER: tuple[Role, ...] = ("etcd", "control_plane", "worker")


@dataclass
class Roll:
    driver: Driver
    say: Callable[[str], object]
    # These are replaced even if they are not stale, and no others are.
    nodes: Sequence[str] = ()
    pools: Sequence[str] = ()
    most_unavailable: int = 1
    drain_seconds: float = 600
    _done: set[str] = field(default_factory=set)

    def run(self, agrees: Callable[[Sequence[str]], bool]) -> None:
        """`agrees` is shown the steps, unless there is nothing to do."""
        try:
            survey = take_survey(self.driver)
        except UnreachableError as error:
            if not self._revive(agrees, error):
                return
            survey = take_survey(self.driver)
        lease = Lease(self.driver.api)
        steps = list(self._outline(survey, lease))
        if not steps:
            self.say("Every node is up to date.")
        elif agrees(steps):
            with lease:
                self._carry_on(lease)
                self._run_steps(None)
                for role in _ORDER:
                    while self._replace_next(role, lease):
                        pass
                    self._run_steps(role)

    def _outline(self, survey: Survey, lease: Lease) -> Iterator[str]:
        unfinished = [each.machine for each in read_note(note)[1]] if (note := lease.note()) else []
        self._check_names([*survey.machines, *unfinished])
        yield from (f"Finish replacing {machine.name}" for machine in unfinished)
        for member in survey.members:
            if member.machine_key is None:
                yield f"Remove {member.name} from etcd: its machine is gone"
        # One that is half replaced may have no Node now, but is back before the next begins.
        names = {machine.name for machine in survey.machines}
        returning = [machine for machine in unfinished if machine.name not in names]
        once_finished = replace(survey, machines=[*survey.machines, *returning])
        left_stale = False
        for role in (None, *_ORDER):
            due = self._due(role, survey)
            for machine in due:
                if machine.key not in {each.key for each in unfinished}:
                    yield _describe(machine, once_finished)
            left_stale |= any(m.stale and m not in due for m in survey.machines if m.role == role)
            if not left_stale:
                yield from (step.title for step in self.driver.steps_after(role, survey.machines))

    def _check_names(self, machines: Sequence[Machine]) -> None:
        for kind, given, known in (
            ("node", self.nodes, {machine.name for machine in machines}),
            ("pool", self.pools, {pool.name for pool in self.driver.deployed.facts.pools}),
        ):
            for name in set(given) - known:
                raise OperationError(f"There is no {kind} called {name}; {suggest(name, known)}")

    def _due(self, role: Role | None, survey: Survey) -> list[Machine]:
        """Pool by pool, and in each the unhealthy first, as they have nothing to lose."""
        due = [
            machine
            for machine in survey.machines
            if machine.role == role and machine.key not in self._done and self._is_chosen(machine)
        ]
        return sorted(due, key=lambda machine: (machine.pool, not survey.trouble(machine)))

    def _is_chosen(self, machine: Machine) -> bool:
        needs_it = bool(machine.stale) or machine.is_missing
        if self.nodes or self.pools:
            return machine.name in self.nodes or (needs_it and machine.pool in self.pools)
        return needs_it

    def _carry_on(self, lease: Lease) -> None:
        survey = take_survey(self.driver)
        if note := lease.note():
            stage, departures = read_note(note)
            machines = [each.machine for each in departures]
            if stage == "drain":  # nothing is taken out yet, and the cluster may have changed since
                keys = {machine.key for machine in machines}
                self._check([m for m in survey.machines if m.key in keys], survey)
            is_named = any(machine.name in self.nodes for machine in machines)
            self._replacement(departures, lease).run(survey, stage, again=is_named)
            self._done |= {machine.key for machine in machines}
            survey = take_survey(self.driver)
        for member in survey.members:
            # It counts towards the quorum, and etcd admits no successor while it is there.
            if member.machine_key is None:
                self.say(f"Removing {member.name} from etcd")
                self.driver.remove_member(member)

    def _replace_next(self, role: Role, lease: Lease) -> bool:
        survey = take_survey(self.driver)
        due = self._due(role, survey)
        if not due:
            return False
        batch = due[:1]
        if role == "worker":
            of_the_pool = [machine for machine in due if machine.pool == due[0].pool]
            room = self.most_unavailable - len(down_in_pool(survey, due[0].pool, besides=due))
            batch = of_the_pool[: max(room, 1)]
        self._check(batch, survey)
        self._replacement([Departure.of(machine, survey) for machine in batch], lease).run(survey)
        self._done |= {machine.key for machine in batch}
        return True

    def _check(self, batch: Sequence[Machine], survey: Survey) -> None:
        version = self.driver.deployed.facts.versions.get("Kubernetes", "")
        if batch and (found := [*objections(survey, batch, version, self.most_unavailable)]):
            raise OperationError("\n".join(dict.fromkeys(found)))

    def _replacement(self, departures: list[Departure], lease: Lease) -> Replacement:
        return Replacement(self.driver, lease, departures, self.drain_seconds, self.say)

    def _run_steps(self, role: Role | None) -> None:
        machines = take_survey(self.driver).machines
        finished = _ORDER[: _ORDER.index(role) + 1] if role else ()
        if not any(machine.stale for machine in machines if machine.role in finished):
            for step in self.driver.steps_after(role, machines):
                self._run(step)

    def _run(self, step: Step) -> None:
        self.say(step.title)
        step.run()
        self.driver.deployed.forget_state()

    def _revive(self, agrees: Callable[[Sequence[str]], bool], error: UnreachableError) -> bool:
        """With no API there is no drain, so only what is gone or named is replaced."""
        machines = [machine for machine in self.driver.machines({}) if machine.role != "worker"]
        due = [machine for machine in machines if machine.is_missing or machine.name in self.nodes]
        if not due:
            raise OperationError(
                f"{error}\nIf a machine is booting, run this again when it is up. "
                "To replace one that keeps the API down, name it with --node."
            )
        for machine in due:
            if machine.is_etcd_member and not machine.keeps_data:
                raise OperationError(
                    f"{error}\nWithout the API, replacing {machine.name} could lose etcd's data. "
                    "Bring a quorum of members back, or restore a snapshot."
                )
        replace_them = self.driver.prepare_replacement(due)
        title = f"Replace {', '.join(machine.name for machine in due)}, while the API is down"
        if not agrees([title]):
            return False
        self._run(Step(title, replace_them))
        self._done |= {machine.key for machine in due}

        def no_answer() -> None:
            take_survey(self.driver)

        wait_for("the API", no_answer, self.driver.options.seconds, self.driver.options.show)
        return True


def _describe(machine: Machine, survey: Survey) -> str:
    reasons = [*filter(None, [survey.trouble(machine)]), *machine.stale] or ["asked for"]
    line = f"Replace {machine.name} ({machine.pool}): {'; '.join(reasons)}"
    if takes_the_api_down(survey, machine):
        return f"{line}. THE API WILL BE DOWN until it is back; pods keep running"
    return line
