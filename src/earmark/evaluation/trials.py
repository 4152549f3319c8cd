"""A split from a trial list, which names each comparison."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from earmark.corpus import Recording, Trial, by_speaker, find_file
from earmark.errors import InputError
from earmark.evaluation.split import Split


def trial_split(trials: Sequence[Trial], *, recordings: Sequence[Recording] = (), root: Path = Path()) -> Split:
    """Resolve the names of a trial list.

    A name is the id of one of the `recordings` or else a path below `root`. On the enrolment side it can also be a
    speaker, who then enrols with their `enroll` rows or, without any, with their recordings that no trial tests.
    """
    by_id = {each.id: each for each in recordings}
    claims: dict[str, dict[str, bool]] = {}
    for trial in trials:
        if claims.setdefault(trial.test, {}).setdefault(trial.enrol, trial.target) != trial.target:
            raise InputError(f"the trial {trial.enrol} {trial.test} is listed both as a target and as a non-target")
    untested = by_speaker(each for each in recordings if each.id not in claims and each.role != "test")
    voice_of = _voices(trials)

    def recording(name: str) -> Recording:
        if name in by_id:
            return by_id[name]
        if not (path := find_file(name, root)).is_file():
            raise InputError(f"the trials name {name}, which is neither in the corpus nor a file in {root}")
        return Recording(name, path, voice_of[name])

    enrolment = {name: untested.get(name) or [recording(name)] for name in dict.fromkeys(t.enrol for t in trials)}
    background = [each for each in recordings if each.role == "background"]
    return Split(background, enrolment, [recording(name) for name in claims], list(claims.values()))


def _voices(trials: Sequence[Trial]) -> dict[str, str]:
    """A speaker for each name, for lists that give none: names that target trials connect are one person."""
    names = list(dict.fromkeys(name for trial in trials for name in (trial.enrol, trial.test)))
    index = {name: position for position, name in enumerate(names)}
    links = np.array([(index[each.enrol], index[each.test]) for each in trials if each.target], int).reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(links)), tuple(links.T)), (len(names), len(names)))
    groups = connected_components(graph, directed=False)[1]
    first: dict[int, str] = {}
    return {name: first.setdefault(group, name) for name, group in zip(names, groups, strict=True)}
