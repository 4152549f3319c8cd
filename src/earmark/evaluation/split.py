"""Which recordings train, which enrol and which test."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Ints, Mask
from earmark.corpus import Recording, by_speaker
from earmark.corpus.text import composed
from earmark.errors import InputError
from earmark.plumbing.fingerprint import digest

ENROL_FILES = 5  # where the corpus does not say
STRANGER_SHARE = 0.2

_BySpeaker = dict[str, list[Recording]]


@dataclass(frozen=True)
class Split:
    background: Sequence[Recording]
    enrolment: Mapping[str, Sequence[Recording]]
    tests: Sequence[Recording]
    # From a trial list: for each test, the names it is compared with, and whether that is the same person.
    # Without one, every test is compared with every name.
    claims: Sequence[Mapping[str, bool]] | None = None

    def __post_init__(self) -> None:
        enrolled = [each for recordings in self.enrolment.values() for each in recordings]
        scored = [*enrolled, *self.tests]
        _refuse("speakers are both background and enrolled or tested", _speakers(self.background), _speakers(scored))
        _refuse("recordings are both background and enrolled or tested", _places(self.background), _places(scored))
        if self.claims is None:
            _refuse("recordings are both enrolled and tested", _places(enrolled), _places(self.tests))
        target = self.trials()[2]
        if not target.any():
            raise InputError("nothing to measure: no test recording is of an enrolled speaker")
        if target.all():
            raise InputError("nothing to measure: every trial is of the same speaker on both sides")

    @property
    def speakers(self) -> list[str]:
        """The enrolled names, in the order of the score columns."""
        return list(self.enrolment)

    @cached_property
    def truth(self) -> Ints:
        """Each test's column; -1 for a stranger."""
        column = {name: index for index, name in enumerate(self.enrolment)}
        return np.array([column.get(each.speaker, -1) for each in self.tests], np.int32)

    def trials(self) -> tuple[Ints, Ints, Mask]:
        """For each trial, in the order of the scores: its test, its column, and whether it is a target."""
        if self.claims is None:
            tests, columns = np.indices((len(self.tests), len(self.enrolment)), np.int32).reshape(2, -1)
            return tests, columns, self.truth[tests] == columns
        column = {name: index for index, name in enumerate(self.enrolment)}
        listed = [(i, column[name], same) for i, claims in enumerate(self.claims) for name, same in claims.items()]
        tests, columns, target = np.array(listed, np.int32).reshape(-1, 3).T
        return tests, columns, target.astype(bool)


def make_split(
    recordings: Sequence[Recording],
    *,
    enrol_files: int | None = None,
    test_files: int | None = None,
    speakers: int | None = None,
    strangers: float = STRANGER_SHARE,
    background: float = 0.0,
    dev: bool = False,
) -> Split:
    """Split a corpus by its roles or, where it has none, by speaker.

    Without roles, the shares `background` and `strangers` of the speakers are set aside, the same ones every time, and
    the others enrol with their first `enrol_files` recordings (five, or half of them if that is fewer). `speakers` caps
    the gallery, and those left out become strangers. `strangers=0` tests no strangers at all. `dev` splits the
    background speakers alone, so that settings can be chosen without touching the test speakers.
    """
    roles: dict[str | None, _BySpeaker] = {
        role: by_speaker(each for each in recordings if each.role == role)
        for role in ("background", "enroll", "test", None)
    }
    if dev:
        if not roles["background"]:
            raise InputError("a development split needs background speakers, and this corpus marks none")
        roles = {"background": {}, "enroll": {}, "test": {}, None: roles["background"]}
    if not (roles["enroll"] or roles["test"]):
        _assign_roles(roles, enrol_files, strangers, background)
    elif roles[None]:
        raise InputError(f"{next(iter(roles[None].values()))[0].id} has no role, but other recordings have one")
    enrolment = {name: files[:enrol_files] for name, files in list(roles["enroll"].items())[:speakers]}
    tested = (files[:test_files] for name, files in roles["test"].items() if strangers or name in enrolment)
    return Split(_flat(roles["background"].values()), enrolment, _flat(tested))


def _assign_roles(
    roles: dict[str | None, _BySpeaker], enrol_files: int | None, strangers: float, background: float
) -> None:
    shuffled = sorted(roles[None], key=digest)
    first_stranger = 0 if roles["background"] else round(background * len(shuffled))
    first_enrolled = first_stranger + int(strangers * (len(shuffled) - first_stranger))
    places = {name: place for place, name in enumerate(shuffled)}
    for name, files in roles[None].items():
        count = min(enrol_files, len(files) - 1) if enrol_files else min(ENROL_FILES, len(files) // 2)
        if places[name] < first_stranger:
            roles["background"][name] = files
            continue
        if places[name] >= first_enrolled and count:
            roles["enroll"][name] = files[:count]
        roles["test"][name] = files[count:]


def _flat(groups: Iterable[list[Recording]]) -> list[Recording]:
    return [each for group in groups for each in group]


def _speakers(recordings: Sequence[Recording]) -> dict[object, str]:
    return {composed(each.speaker).casefold(): each.speaker for each in recordings}


def _places(recordings: Sequence[Recording]) -> dict[object, str]:
    return {(each.path.resolve(), each.start_s, each.end_s, each.channel): each.id for each in recordings}


def _refuse(what: str, first: dict[object, str], second: dict[object, str]) -> None:
    if shared := [label for key, label in first.items() if key in second]:
        listed = ", ".join(shared[:3]) + (f" and {len(shared) - 3} more" if len(shared) > 3 else "")
        raise InputError(f"the split overlaps, which would flatter the results: these {what}: {listed}")
