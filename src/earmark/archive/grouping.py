"""Group the voices of single files into those that recur, a few new ones at a time or all at once.

As within a recording, a likeness allows for chance and is near 1 for one person. Each round, every group that is new
or has changed finds its likest by one matrix product, and joins it if that one stays put. So memory is linear, and a
voice with thousands of appearances takes a few rounds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from earmark.arrays import Floats, Ints, unit

# The likeness that a merge needs. Among more voices, the likest stranger is more alike.
_GROUPS, _THRESHOLDS = (30, 300, 30_000), (0.72, 0.77, 0.86)
_DOUBT = 0.07  # taken off a likeness, for each side's deviation by chance
_USUAL_QUARTILE, _THRESHOLD_RISE, _MOST_RISE, _USUAL_GROUPS = 0.12, 0.6, 0.12, 20  # where everyone sounds alike
_SAME_FILE_LIKENESS = 0.92  # what overrules a file's own verdict of two voices
_SAMPLE = 500
_BLOCK_SCORES = 1 << 24


@dataclass(eq=False)
class Group:
    voice: int | None  # its id, if it has one yet
    is_settled: bool = False  # a user told it from another voice, so it takes in no other that has an id
    files: set[int] = field(default_factory=set)  # in which it says enough to be surely told from the others


def group(vectors: Floats, evidence: Floats, groups: Sequence[Group], report: Callable[[int, int], None]) -> Ints:
    """For each group, the one that takes it in, or itself. Vectors are scaled as in `timeline.clustering`.

    Only groups without an id set a merge off. The arguments are summed in place.
    """
    into, alive = np.arange(len(groups)), evidence > 0
    active = np.flatnonzero(alive & [each.voice is None for each in groups])
    rise, total = _rise(vectors[alive], evidence[alive]), len(active)
    while len(active):
        report(max(total - len(active), 0), total)
        threshold = np.interp(np.log(alive.sum()), np.log(_GROUPS), _THRESHOLDS) + rise
        nearest, likeness = _nearest(vectors, evidence, active, np.flatnonzero(alive))
        wanted = {
            int(row): (int(column), float(each))
            for row, column, each in zip(active, nearest, likeness, strict=True)
            if each > threshold
        }
        changed, waiting = set(), set()
        for row, (column, each) in sorted(wanted.items(), key=lambda item: -item[1][1]):
            if row in changed:
                continue
            if not alive[column] or (column in wanted and column not in changed and wanted[column][0] != row):
                waiting.add(row)
            elif _may_merge(groups[row], groups[column], each):
                _merge(groups[column], groups[row], keeps_id=evidence[column] >= evidence[row])
                vectors[column] += vectors[row]
                evidence[column] += evidence[row]
                into[row], alive[row] = column, False
                changed.add(column)
            else:
                del wanted[row]
        active = np.array(sorted(changed | waiting), int) if changed or len(waiting) < len(active) else active[:0]
    report(total, total)
    while (into != into[into]).any():
        into = into[into]
    return into


def _directions(vectors: Floats, evidence: Floats) -> Floats:
    return unit(vectors) * np.sqrt(1 + 1 / evidence, dtype=np.float32)[:, None]


def _rise(vectors: Floats, evidence: Floats) -> float:
    """From a low quartile of the likenesses, as many pairs may be one person."""
    sample = np.flatnonzero(evidence > 1)
    sample = sample[:: len(sample) // _SAMPLE + 1]
    if len(sample) < 2:
        return 0.0
    directions = _directions(vectors[sample], evidence[sample])
    quartile = np.quantile((directions @ directions.T)[np.triu_indices(len(sample), 1)], 0.25)
    trust = len(sample) / (len(sample) + _USUAL_GROUPS)
    return float(np.clip(trust * _THRESHOLD_RISE * (quartile - _USUAL_QUARTILE), 0, _MOST_RISE))


def _nearest(vectors: Floats, evidence: Floats, rows: Ints, columns: Ints) -> tuple[Ints, Floats]:
    """Each row's likest column, and that likeness less the doubt. The rows are among the columns."""
    doubt = (_DOUBT / np.sqrt(evidence[columns])).astype(np.float32)
    others = np.column_stack([_directions(vectors[columns], evidence[columns]), doubt])
    nearest, likeness = [], []
    for own in np.array_split(
        np.searchsorted(columns, rows), min(len(rows) * len(columns) // _BLOCK_SCORES + 1, len(rows))
    ):
        asked, everyone = others[own], np.arange(len(own))
        asked[:, -1] = -1
        scores = asked @ others.T
        scores[everyone, own] = -np.inf
        nearest.append(scores.argmax(axis=1))
        likeness.append(scores[everyone, nearest[-1]] - doubt[own])
    return columns[np.concatenate(nearest)], np.concatenate(likeness)


def _may_merge(first: Group, second: Group, likeness: float) -> bool:
    if first.voice and second.voice and (first.is_settled or second.is_settled):
        return False
    shared, fewer = len(first.files & second.files), min(len(first.files), len(second.files))
    return likeness > _SAME_FILE_LIKENESS or not shared or 2 * shared < fewer


def _merge(kept: Group, gone: Group, *, keeps_id: bool) -> None:
    kept.voice = (kept.voice or gone.voice) if keeps_id else (gone.voice or kept.voice)
    kept.is_settled |= gone.is_settled
    kept.files |= gone.files
