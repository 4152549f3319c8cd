"""Put names into a transcript, and leave the rest of it as it is."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.corpus import parse_seconds
from earmark.corpus.text import read_text
from earmark.errors import InputError
from earmark.timeline.formats import vtt_voice
from earmark.timeline.turns import Turn

NEAR_S = 1.0  # words in a pause belong to the nearest turn within this
_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
# A cue's line of times, and any WebVTT voice tag that opens its text. A cue without text does not match.
_CUE = re.compile(rf"^(?P<times>[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*\n)(?=.*\S)(?:<v[ .][^>\n]*>)?", re.MULTILINE)
_NO_MARKUP = str.maketrans("<>{}", "‹›()")  # SRT has tags, but no way to escape them

SpeakerAt = Callable[[float, float], str | None]


class Transcript:
    """An SRT, WebVTT or Whisper JSON file. Reading it checks it, so do that before the slow work."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._text = read_text(Path(path))
        self._is_json = self._text.lstrip().startswith(("{", "["))
        try:
            if not (self._is_json or _CUE.search(self._text) or self._text.startswith("WEBVTT")):
                raise ValueError
            self.named([])
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            raise InputError(f"{path} is not a transcript with times: SRT, WebVTT or Whisper JSON") from None

    @property
    def form(self) -> str:
        return "json" if self._is_json else "vtt" if self._text.startswith("WEBVTT") else "srt"

    def named(self, turns: Sequence[Turn]) -> str:
        """Each cue, segment and word gets the speaker who talks longest during it, if anyone does."""
        speaker_at = _finder(turns)
        return _named_whisper(self._text, speaker_at) if self._is_json else _named_cues(self._text, speaker_at)


def _finder(turns: Sequence[Turn]) -> SpeakerAt:
    starts, ends = np.array([(turn.start, turn.end) for turn in turns]).reshape(-1, 2).T

    def speaker_at(start_s: float, end_s: float) -> str | None:
        overlaps = np.minimum(ends, end_s) - np.maximum(starts, start_s)  # negative: the gap between them
        shares: dict[str, float] = defaultdict(float)
        for index in np.flatnonzero(overlaps > 0).tolist():
            shares[turns[index].speaker] += overlaps[index]
        if shares:
            return max(shares, key=shares.__getitem__)
        return turns[overlaps.argmax()].speaker if overlaps.max(initial=-np.inf) >= -NEAR_S else None

    return speaker_at


def _named_cues(text: str, speaker_at: SpeakerAt) -> str:
    def named(cue: re.Match[str]) -> str:
        speaker = speaker_at(*(parse_seconds(time.replace(",", ".")) for time in cue.group(2, 3)))
        if speaker is None:
            return cue[0]
        return cue["times"] + (
            vtt_voice(speaker) if text.startswith("WEBVTT") else f"{speaker.translate(_NO_MARKUP)}: "
        )

    return _CUE.sub(named, text)


def _named_whisper(text: str, speaker_at: SpeakerAt) -> str:
    document = json.loads(text)
    for segment in _whisper_segments(document):
        segment["speaker"] = speaker_at(*_times_s(segment))
        for word in segment.get("words") or ():
            word["speaker"] = speaker_at(*_times_s(word)) if "start" in word else segment["speaker"]
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _whisper_segments(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, list):
        return document
    return document["transcription" if "transcription" in document else "segments"]  # the first is whisper.cpp's


def _times_s(entry: dict[str, Any]) -> tuple[float, float]:
    if "offsets" in entry:
        return entry["offsets"]["from"] / 1000, entry["offsets"]["to"] / 1000
    return float(entry["start"]), float(entry["end"])
