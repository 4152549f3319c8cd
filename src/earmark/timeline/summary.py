"""How much each person speaks in a timeline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from earmark.timeline.turns import Turn

_FLOOR_S = 1.0  # who has spoken so long holds the floor
_EARLY_S = 0.3  # starting less than this before another's end is ordinary turn-taking


@dataclass(frozen=True, slots=True)
class Talk:
    speaker: str
    speech_s: float
    share: float  # of everyone's talk time together
    turns: int
    interruptions: int  # how often they began in someone's turn, and had the floor after it

    def to_dict(self) -> dict[str, Any]:
        shape = {"speaker": self.speaker, "speech_s": round(self.speech_s, 2), "share": round(self.share, 4)}
        return shape | {"turns": self.turns, "interruptions": self.interruptions}


def summarise(turns: Sequence[Turn]) -> list[Talk]:
    """Who speaks most comes first."""
    seconds: dict[str, float] = {}
    for turn in turns:
        seconds[turn.speaker] = seconds.get(turn.speaker, 0) + turn.end - turn.start
    counts, interruptions = Counter(turn.speaker for turn in turns), Counter(_interrupters(turns))
    return [
        Talk(name, seconds[name], seconds[name] / (sum(seconds.values()) or 1), counts[name], interruptions[name])
        for name in sorted(seconds, key=lambda name: -seconds[name])
    ]


def _interrupters(turns: Sequence[Turn]) -> Iterator[str]:
    running: list[Turn] = []
    for turn in sorted(turns, key=lambda each: each.start):
        running = [each for each in running if each.end >= turn.start + _EARLY_S]
        if any(
            each.speaker != turn.speaker and turn.start - each.start >= _FLOOR_S and turn.end - each.end >= _FLOOR_S
            for each in running
        ):
            yield turn.speaker
        running.append(turn)
