"""Group a recording's pieces into voices, by their embeddings and by what the segmenter heard.

An embedding of little or noisy speech is mostly chance, so two of one voice may be far apart. Allowing for that gives a
likeness near 1 for one voice, whatever the lengths. The pieces that the segmenter links show how strong chance is in
this recording, and those that it keeps apart show how alike its voices are. Groups merge, likeliest first, while the
log odds of one voice are positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, unit
from earmark.errors import InputError
from earmark.quality import Quality, pooled
from earmark.timeline.embeddings import chance_of

_SURE_LINK = 0.3
_USUAL_CHANCE_PAIRS = 10  # what `chance_of` is worth, in linked pairs
_USUAL_STRANGER, _USUAL_STRANGER_PAIRS = 0.2, 6  # likewise, for the likeness of two voices
_SNRS_DB, _THRESHOLDS = (5, 20), (0.65, 0.71)  # of likeness, among usual strangers
_THRESHOLD_RISE, _MOST_RISE = 0.7, 0.07  # as strangers grow more alike
_SIDE_EASE, _SIDE_S = 0.11, 30  # a much longer voice shows other sides, so a small group need be less like it
_DRIFT = 0.4  # voices change over a recording, so no amount of speech takes this variance out of a likeness
_LIKENESS_WEIGHT, _LINK_WEIGHT, _AT_ONCE_WEIGHT = 40, 1.5, 2
_LINKS_AT_FULL_WEIGHT = 4  # more of them come from the same few windows
_SCRAP_ODDS, _SCRAP_GROWTH, _SCRAP_S = 1.3, 0.2, 4  # a scrap is more often of a known voice than of a further one
_OTHER_CHANNEL_ODDS = -1e4
_BATCH = 400  # so many pieces at a time join the groups so far, which keeps time and memory linear
_ROUNDS = 2


class Links(NamedTuple):
    """Pairs of pieces, each both ways round."""

    first: Ints
    second: Ints
    same: Floats  # positive where the segmenter heard one voice, negative for two
    at_once_s: Floats


class Count(NamedTuple):
    """How many voices a recording may have."""

    least: int = 1
    most: float = np.inf

    @staticmethod
    def of(exactly: int | None, least: int | None, most: int | None) -> Count:
        given = [each for each in (exactly, least, most) if each is not None]
        if not all(isinstance(each, int | np.integer) and each >= 1 for each in given):
            raise InputError("a number of speakers must be a whole number, 1 or more")
        if exactly and len(given) > 1:
            raise InputError("give the number of speakers, or a least and a most, not both")
        if least and most and least > most:
            raise InputError(f"the least number of speakers, {least}, is above the most, {most}")
        return Count(exactly or least or 1, exactly or most or np.inf)


ANY_COUNT = Count()


@dataclass(frozen=True)
class _Groups:
    """Sums over each group's pieces."""

    vector: Floats  # embeddings, each scaled so that its speaker's part has the length of its evidence
    evidence: Floats  # the power of the speaker's part over that of chance
    solo_s: Floats
    channel: Ints

    def __getitem__(self, rows: Ints | tuple[Ints, None]) -> _Groups:
        return _Groups(self.vector[rows], self.evidence[rows], self.solo_s[rows], self.channel[rows])

    def __sub__(self, part: _Groups) -> _Groups:
        evidence, solo_s = (self.evidence - part.evidence).clip(0), (self.solo_s - part.solo_s).clip(0)
        return _Groups(self.vector - part.vector, evidence, solo_s, self.channel)

    def summed(self, labels: Ints) -> _Groups:
        """Of as many pieces as have labels."""
        order = labels.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        vector, evidence, solo_s = (
            np.add.reduceat(each[order], starts) for each in (self.vector, self.evidence, self.solo_s)
        )
        return _Groups(vector, evidence, solo_s, self.channel[order[starts]])


def cluster(
    embeddings: Floats,
    qualities: Sequence[Quality],
    solo_s: Floats,
    channels: Ints,
    links: Links,
    count: Count = ANY_COUNT,
) -> Ints:
    """Each piece's voice, from 0 in order of appearance. A piece without speech of its own embeds as zeros."""
    chance = np.array([chance_of(each) if each.speech_s else np.inf for each in qualities])
    evidence = 1 / (chance * _chance_scale(embeddings, chance, links))
    vector = np.sqrt(evidence * (1 + evidence), dtype=np.float32)[:, None] * embeddings
    pieces = _Groups(vector, evidence, solo_s * (evidence > 0), channels)
    usual = float(np.interp(pooled(qualities).snr_db, _SNRS_DB, _THRESHOLDS))
    rise = _THRESHOLD_RISE * (_stranger_likeness(embeddings, evidence, links) - _USUAL_STRANGER)
    return _Clustering(pieces, links, usual + min(rise, _MOST_RISE)).labels(count)


def _cosines(embeddings: Floats, links: Links, chosen: Ints) -> Floats:
    parts = np.array_split(chosen, len(chosen) // 1024 + 1)
    return np.concatenate([np.vecdot(embeddings[links.first[at]], embeddings[links.second[at]]) for at in parts])


def _chance_scale(embeddings: Floats, chance: Floats, links: Links) -> float:
    """By how much chance is stronger here, and with this engine, than expected."""
    expected = np.sqrt((1 + chance[links.first]) * (1 + chance[links.second])) - 1
    linked = np.flatnonzero((links.same > _SURE_LINK) & (expected < 3) & (links.first < links.second))
    ratios = (1 / _cosines(embeddings, links, linked).clip(0.1, 0.98) - 1) / expected[linked]
    return float(np.exp(np.log(ratios).sum() / (len(ratios) + _USUAL_CHANCE_PAIRS)))


def _stranger_likeness(embeddings: Floats, evidence: Floats, links: Links) -> float:
    purity, apart = evidence / (1 + evidence), np.flatnonzero(links.same < -_SURE_LINK)
    purities = purity[links.first[apart]] * purity[links.second[apart]]
    weights = -links.same[apart] * purities
    total = (weights * _cosines(embeddings, links, apart) / np.sqrt(purities + 1e-9)).sum()
    return float((total + _USUAL_STRANGER * _USUAL_STRANGER_PAIRS) / (weights.sum() + _USUAL_STRANGER_PAIRS))


class _Clustering:
    def __init__(self, pieces: _Groups, links: Links, threshold: float) -> None:
        self._pieces, self._links, self._threshold = pieces, links, threshold

    def labels(self, count: Count) -> Ints:
        labels, total = np.zeros(0, int), len(self._pieces.solo_s)
        while len(labels) < total:
            added = np.arange(min(_BATCH, total - len(labels))) + labels.max(initial=-1) + 1
            labels = self._merged(np.append(labels, added), Count(count.least))
        for _ in range(_ROUNDS):
            moved = self._reassigned(labels)
            labels = self._merged(moved if moved.max() + 1 >= count.least else labels, count)
        return labels

    def _odds(self, cosines: Floats, first: _Groups, second: _Groups, links: Floats) -> Floats:
        """That two groups are one voice. All arguments broadcast; `links` stacks the three sums of `_summed_links`."""
        impurity = (1 + 1 / (first.evidence + 1e-4)) * (1 + 1 / (second.evidence + 1e-4))
        same, either, at_once_s = links
        less_s, more_s = np.minimum(first.solo_s, second.solo_s), np.maximum(first.solo_s, second.solo_s)
        threshold = self._threshold - _SIDE_EASE * np.log(more_s / (_SIDE_S + 2 * less_s) + 1e-9).clip(0)
        return (
            _LIKENESS_WEIGHT * (cosines * np.sqrt(impurity) - threshold) / (_DRIFT + impurity - 1)
            + _LINK_WEIGHT * same / np.sqrt(_LINKS_AT_FULL_WEIGHT + either)
            - _AT_ONCE_WEIGHT * at_once_s / np.sqrt(0.25 + less_s)
            + (_SCRAP_ODDS + _SCRAP_GROWTH * np.log1p(more_s)) / (1 + less_s / _SCRAP_S)
            + _OTHER_CHANNEL_ODDS * (first.channel != second.channel)
        )

    def _summed_links(self, rows: Ints, columns: Ints) -> Floats:
        """(3, rows, columns), given each piece's row and column. Pieces past the end of these have none."""
        first, second, same, at_once_s = self._links
        inside = (first < len(rows)) & (second < len(columns)) & (rows[first % len(rows)] >= 0)
        shape = rows.max() + 1, columns.max() + 1
        cells = np.ravel_multi_index((rows[first[inside]], columns[second[inside]]), shape)
        sums = [np.bincount(cells, each[inside], shape[0] * shape[1]) for each in (same, np.abs(same), at_once_s)]
        return np.reshape(sums, (3, *shape)).astype(float)

    def _merged(self, labels: Ints, count: Count) -> Ints:
        groups, links = self._pieces.summed(labels), self._summed_links(labels, labels)
        directions, everyone = unit(groups.vector), np.arange(len(groups.solo_s))
        into = everyone.copy()

        def odds(rows: Ints) -> Floats:
            found = self._odds(directions[rows] @ directions.T, groups[rows, None], groups, links[:, rows])
            return np.where((into == everyone) & (rows[:, None] != everyone), found, -np.inf)

        scores = odds(everyone)
        for left in range(len(into), count.least, -1):
            kept, gone = sorted(divmod(int(scores.argmax()), len(scores)))
            if scores[kept, gone] <= 0 and left <= count.most:
                break
            for sums in (groups.vector, groups.evidence, groups.solo_s, links.swapaxes(0, 1), links.T):
                sums[kept] += sums[gone]
            into[into == gone], directions[kept] = kept, unit(groups.vector[kept])
            scores[kept] = scores[:, kept] = odds(np.array([kept]))[0]
            scores[gone] = scores[:, gone] = -np.inf
        return _in_order(into[labels])

    def _reassigned(self, labels: Ints) -> Ints:
        """Each piece goes to the group that suits it best, and is not its own witness."""
        groups, sizes, chosen = self._pieces.summed(labels), np.bincount(labels), []
        for batch in np.array_split(np.arange(len(labels)), len(labels) // _BATCH + 1):
            pieces, homes, rows = self._pieces[batch], labels[batch], batch - batch[0]
            links = self._summed_links(np.arange(batch[-1] + 1) - batch[0], labels)
            directions, rest = unit(pieces.vector), groups[homes] - pieces
            scores = self._odds(directions @ unit(groups.vector).T, pieces[rows, None], groups, links)
            at_home = self._odds(np.vecdot(directions, unit(rest.vector)), pieces, rest, links[:, rows, homes])
            scores[rows, homes] = np.where(sizes[homes] > 1, at_home, 0)
            chosen.append(scores.argmax(axis=1))
        return _in_order(np.concatenate(chosen))


def _in_order(labels: Ints) -> Ints:
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[inverse]
