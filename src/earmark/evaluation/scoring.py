"""Score a split: plan what is still missing, run it, and read the scores back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from earmark.arrays import Floats, Ints
from earmark.corpus import Recording
from earmark.errors import InputError
from earmark.evaluation.degradation import Condition
from earmark.evaluation.ledger import Ledger
from earmark.evaluation.split import Split
from earmark.evaluation.systems import Family
from earmark.evaluation.tasks import Enrol, EnrolJob, Enrolments, Test, TestJob
from earmark.plumbing.dask_workers import Mapper, workers
from earmark.plumbing.fingerprint import digest, stamp
from earmark.results import Progress, no_progress


def run(
    split: Split,
    conditions: Sequence[Condition],
    families: Sequence[Family],
    *,
    folder: Path,
    line: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Score every test in every condition with every system, on all cores or on the Dask scheduler at `cluster`.

    Finished work is kept in `folder`, and a later run computes only what is missing or has changed. With `line`,
    enrolment and test speech pass through a telephone before any condition applies.
    """
    plan = _Plan(split, conditions, families, line)
    report = progress or no_progress
    with workers(cluster) as mapper, closing(Ledger(Path(folder))) as ledger:
        plan.enrol(ledger, mapper, report)
        plan.test(ledger, mapper, report)
    return Scores(plan, Path(folder))


class Scores:
    """The scores of a run. They stay on disk, and are read one system and condition at a time."""

    def __init__(self, plan: _Plan, folder: Path) -> None:
        self.split, self.conditions = plan.split, plan.conditions
        self.systems = [system for family in plan.families for system in family.systems]
        self._tests, self._folder = plan.test_keys, folder
        self._cells = {
            (system, plan.conditions[condition].name): cell
            for (family, condition), cell in plan.cells.items()
            for system in plan.families[family].systems
        }

    def read(self, system: str, condition: str) -> tuple[Floats, Ints | None]:
        """Scores in the order of `split.trials()` and, if the system decides, the column each test was named as."""
        with closing(Ledger(self._folder)) as ledger:
            return ledger.scores(self._cells[system, condition], self._tests, system)

    def matrix(self, system: str, condition: str) -> Floats:
        """(tests, speakers), for a split without a trial list."""
        return self.read(system, condition)[0].reshape(len(self.split.tests), len(self.split.enrolment))


class _Plan:
    """The key under which each piece of work is kept. Making it also checks that every file is there."""

    def __init__(self, split: Split, conditions: Sequence[Condition], families: Sequence[Family], line: bool) -> None:
        _check_names("system", [system for family in families for system in family.systems])
        _check_names("condition", [condition.name for condition in conditions])
        self.split, self.conditions, self.families, self._line = split, list(conditions), list(families), line
        release = version("earmark")
        self._family_keys = [digest(release, line, family.key, *family.systems) for family in families]
        self.cells = {
            (family, position): digest(key, condition.key)
            for family, key in enumerate(self._family_keys)
            for position, condition in enumerate(conditions)
        }
        self._enrolled = {name: [_state(each) for each in own] for name, own in split.enrolment.items()}
        if split.claims is None:
            rivals = [digest(self._enrolled)] * len(split.tests)
        else:
            rivals = [digest("claims", [self._enrolled[name] for name in claims]) for claims in split.claims]
        self.test_keys = [digest(_state(each), key) for each, key in zip(split.tests, rivals, strict=True)]

    def enrol(self, ledger: Ledger, mapper: Mapper, progress: Progress) -> None:
        def jobs() -> Iterator[EnrolJob]:
            for name, recordings in self.split.enrolment.items():
                for recording, state in zip(recordings, self._enrolled[name], strict=True):
                    keys = {family: digest(key, state) for family, key in enumerate(self._family_keys)}
                    if missing := {family: key for family, key in keys.items() if not ledger.has_statistics(key)}:
                        yield EnrolJob(_anchored(recording), missing)

        total, left = sum(map(len, self._enrolled.values())), sum(1 for _ in jobs())
        results = mapper(Enrol(self.families, self._line), jobs())
        ledger.save("statistics", _counted(results, progress, "Enrolling", total - left, total))

    def test(self, ledger: Ledger, mapper: Mapper, progress: Progress) -> None:
        every_cell, claims = list(self.cells.values()), self.split.claims
        left = [at for at, key in enumerate(self.test_keys) if len(ledger.scored(every_cell, key)) < len(every_cell)]

        def job(position: int) -> TestJob:
            done = ledger.scored(every_cell, self.test_keys[position])
            cells = {pair: cell for pair, cell in self.cells.items() if cell not in done}
            claimed = None if claims is None else self._enrolments(ledger, list(claims[position]))
            return TestJob(_anchored(self.split.tests[position]), self.test_keys[position], cells, claimed)

        enrolments = self._enrolments(ledger, self.split.speakers if left and claims is None else [])
        results = mapper(Test(self.families, self.conditions, self._line, enrolments), map(job, left))
        total = len(self.test_keys)
        ledger.save("scores", _counted(results, progress, "Scoring", total - len(left), total))

    def _enrolments(self, ledger: Ledger, names: Sequence[str]) -> Enrolments:
        return {
            family: {name: ledger.statistics(digest(key, state) for state in self._enrolled[name]) for name in names}
            for family, key in enumerate(self._family_keys)
        }


def _anchored(recording: Recording) -> Recording:
    """Workers have another working folder."""
    return replace(recording, path=recording.path.absolute())


def _state(recording: Recording) -> str:
    path = recording.path.absolute()
    return digest(str(path), stamp(path), recording.start_s, recording.end_s, recording.channel)


def _check_names(kind: str, names: Sequence[str]) -> None:
    if not names:
        raise InputError(f"an evaluation needs at least one {kind}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two {kind}s are called {repeated[0]!r}")


def _counted[Item](results: Iterable[Item], progress: Progress, task: str, done: int, total: int) -> Iterator[Item]:
    progress(task, done, total)
    for count, result in enumerate(results, done + 1):
        yield result
        progress(task, count, total)
