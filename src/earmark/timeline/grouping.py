"""Gather segments into speakers."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Ints
from earmark.timeline.voices import Voice, total

SAME_SPEAKER = 0.6
FOUNDER_EVIDENCE = 2.0
JOIN = 0.35
_BATCH = 300  # so many voices at a time join the groups so far, which keeps time and memory linear


def group(voices: Sequence[Voice], names: Sequence[str | None]) -> list[list[int]]:
    """The positions of each speaker's voices. Voices with different names are never put together."""
    clear = [i for i, each in enumerate(voices) if each.evidence >= FOUNDER_EVIDENCE or names[i]]
    groups: list[list[int]] = []
    for start in range(0, len(clear), _BATCH):
        groups = _merged(groups + [[i] for i in clear[start : start + _BATCH]], voices, names)
    centres = np.array([total([voices[i] for i in members]).direction for members in groups])
    strays = []
    for i in sorted(set(range(len(voices))) - set(clear)):
        likeness = centres @ voices[i].direction if len(centres) else np.zeros(1)
        if likeness.max() >= JOIN:
            groups[likeness.argmax()].append(i)
        else:
            strays.append([i])
    for start in range(0, len(strays), _BATCH):
        groups += _merged(strays[start : start + _BATCH], voices, names)
    return groups


def _merged(groups: list[list[int]], voices: Sequence[Voice], names: Sequence[str | None]) -> list[list[int]]:
    """Average linkage, weighted by evidence."""
    totals = [total([voices[i] for i in members]) for members in groups]
    directions, evidence = np.array([each.direction for each in totals]), np.array([each.evidence for each in totals])
    labels = np.array([next((names[i] for i in members if names[i]), "") for members in groups])
    likeness = (directions @ directions.T).astype(float)
    named = labels != ""
    likeness[np.outer(named, named) & (labels[:, None] != labels)] = -np.inf
    np.fill_diagonal(likeness, -np.inf)
    while likeness.max() >= SAME_SPEAKER:
        kept, gone = pair = np.array(np.unravel_index(likeness.argmax(), likeness.shape))
        likeness[kept] = likeness[:, kept] = np.average(likeness[pair], axis=0, weights=evidence[pair])
        likeness[gone] = likeness[:, gone] = -np.inf
        evidence[kept] += evidence[gone]
        groups[kept], groups[gone] = groups[kept] + groups[gone], []
    return [members for members in groups if members]
