"""Who says each cue and word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from earmark.timeline.transcripts.cues import Cue, Word
from earmark.timeline.turns import Turn

NEAR_S = 1.0  # words in a pause belong to the nearest turn within this
UNNAMED = re.compile(r"(unknown|voice)-\d+")
_TIE_S = 0.005


class Attribution:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns
        self._starts, self._ends = np.array([(turn.start, turn.end) for turn in turns]).reshape(-1, 2).T
        self.labels = {turn.speaker for turn in turns}
        self._enrolled = {turn.speaker for turn in turns if turn.known}

    def of_cue(self, cue: Cue) -> str | None:
        return cue.speaker if cue.is_settled else self._kept(cue.speaker, self._main_speaker(cue.start_s, cue.end_s))

    def of_words(self, words: Sequence[Word], cue: Cue | None = None) -> list[str | None]:
        """Where two speak at once, a word stays with whoever said the last. One without times goes with a neighbour."""
        last = overall = self._main_speaker(cue.start_s, cue.end_s) if cue else None
        attributed: list[str | None] = []
        for word in words:
            attributed.append(word.times_s and self._main_speaker(*word.times_s, last))
            last = attributed[-1] or last
        for at in range(1, len(words)):
            if not words[at - 1].ends_sentence:
                attributed[at] = attributed[at] or attributed[at - 1]
        for at in reversed(range(len(words) - 1)):
            attributed[at] = attributed[at] or attributed[at + 1]
        return [
            self._kept(word.speaker or (cue.speaker if cue else None), found or last or overall)
            for word, found in zip(words, attributed, strict=True)
        ]

    def _kept(self, there: str | None, attributed: str | None) -> str | None:
        """Only an enrolled name replaces a name."""
        return (
            attributed
            if attributed and (attributed in self._enrolled or not there or UNNAMED.fullmatch(there))
            else there
        )

    def _main_speaker(self, start_s: float, end_s: float, favourite: str | None = None) -> str | None:
        """Times are rounded as files hold them, so that a second pass finds the same."""
        start_s, end_s = round(start_s, 3), round(end_s, 3)
        overlaps = np.minimum(self._ends, max(end_s, start_s + 0.01)) - np.maximum(self._starts, start_s)
        shares: dict[str, float] = defaultdict(float)
        for index in np.flatnonzero(overlaps > 0).tolist():
            shares[self._turns[index].speaker] += overlaps[index]
        if shares:
            return max(shares, key=lambda each: shares[each] + _TIE_S * (each == favourite))
        return self._turns[overlaps.argmax()].speaker if overlaps.max(initial=-np.inf) >= -NEAR_S else None


def named_cues(cues: Sequence[Cue], attribution: Attribution) -> Iterator[Cue]:
    """Where words have times, a cue is split at each change of speaker."""
    for cue in (each for each in cues if each.text.strip()):
        speakers = attribution.of_words(cue.words, cue)
        changes = [at for at in range(1, len(speakers)) if speakers[at] != speakers[at - 1]]
        for part in cue.parts(changes):
            there = next((word.speaker for word in part.words if word.speaker), part.speaker)
            yield replace(part, speaker=attribution.of_cue(replace(part, speaker=there)))
