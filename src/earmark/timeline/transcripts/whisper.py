"""The JSON of Whisper and its relatives: OpenAI's, WhisperX's, Transformers' and whisper.cpp's."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any
from unicodedata import east_asian_width

from earmark.timeline.transcripts.attribution import Attribution
from earmark.timeline.transcripts.cues import Cue, Word

_SEGMENT_KEYS, _WORD_KEYS = ("segments", "transcription", "chunks"), ("words", "word_segments")
_WORD_S = 0.4  # a guess, where an end is missing
_PAUSE_S, _LONGEST_CUE_S = 0.8, 7.0  # of the cues that are made from a bare list of words

Entry = dict[str, Any]


class Whisper:
    form = "json"
    is_editable = True

    def __init__(self, text: str) -> None:
        self._text = text

    def edited(self, attribution: Attribution) -> str:
        """The document with a `speaker` on each segment and word."""
        document = json.loads(self._text, strict=False)
        segments, word_lists = _entries(document)
        nested: list[str | None] = []
        for segment, cue in zip(segments, _segment_cues(segments), strict=True):
            segment["speaker"] = attribution.of_cue(cue)
            if words := segment.get("words"):
                nested += _name(words, attribution.of_words(cue.words, cue))
        for words in word_lists:
            _name(words, nested if len(nested) == len(words) else attribution.of_words(list(map(_word, words))))
        return json.dumps(document, ensure_ascii=False, indent=1) + "\n"

    def cues(self, labels: Collection[str]) -> list[Cue]:
        document = json.loads(self._text, strict=False)
        segments, word_lists = _entries(document)
        words = [_word(each) for each in next(iter(word_lists), [])]
        if segments:
            return _with_words(_whole_words(_segment_cues(segments)), words)
        return _sentences(words, document.get("text") if isinstance(document, dict) else None)


def _entries(document: Any) -> tuple[list[Entry], list[list[Entry]]]:
    """The segments, and the lists of words that stand beside them."""
    if isinstance(document, list):
        document = {"words" if document and "word" in document[0] else "segments": document}
    if not any(isinstance(document.get(key), list) for key in (*_SEGMENT_KEYS, *_WORD_KEYS)):
        raise ValueError
    segments: list[Entry] = next(filter(None, map(document.get, _SEGMENT_KEYS)), [])
    word_lists = list(filter(None, map(document.get, _WORD_KEYS)))
    times = [each for each in map(_times_s, [*segments, *next(iter(word_lists), [])]) if each]
    if not times and (segments or word_lists) and not any(_times_s(w) for s in segments for w in s.get("words") or ()):
        raise ValueError
    if segments and segments is document.get("chunks") and median(end - start for start, end in times) < 1:
        return [], [segments]  # Transformers gives words in the place of segments
    return segments, word_lists


def _name(entries: Sequence[Entry], speakers: list[str | None]) -> list[str | None]:
    for entry, speaker in zip(entries, speakers, strict=True):
        entry["speaker"] = speaker
    return speakers


def _times_s(entry: Entry) -> tuple[float, float] | None:
    if "offsets" in entry:
        given = [entry["offsets"][key] / 1000 for key in ("from", "to")]
    else:
        given = entry.get("timestamp") or [entry.get("start"), entry.get("end")]
    start, end = (None if each is None or not math.isfinite(float(each)) else float(each) for each in given)
    guess_s = _WORD_S * max(len(_text(entry).split()), 1)
    if start is None:
        return None if end is None else (max(end - guess_s, 0), max(end, 0))
    return max(start, 0), max(start + guess_s if end is None else end, start, 0)


def _text(entry: Entry) -> str:
    return str(entry.get("word") or entry.get("text") or "")


def _speaker(entry: Entry) -> str | None:
    return None if entry.get("speaker") in (None, "") else str(entry["speaker"])


def _word(entry: Entry) -> Word:
    return Word(_text(entry), _times_s(entry), _speaker(entry))


def _segment_cues(segments: Sequence[Entry]) -> list[Cue]:
    cues: list[Cue] = []
    for segment in segments:
        words = [_word(each) for each in segment.get("words") or ()] or _token_words(segment)
        timed, last_s = [each.times_s for each in words if each.times_s], cues[-1].end_s if cues else 0.0
        times_s = _times_s(segment) or ((timed[0][0], timed[-1][1]) if timed else (last_s, last_s + _WORD_S))
        cues.append(Cue(*times_s, _text(segment) or _spelt(words), _speaker(segment), words))
    return cues


def _token_words(segment: Entry) -> list[Word]:
    """whisper.cpp times parts of words. Marks such as [_BEG_] are none."""
    tokens = [each for each in segment.get("tokens") or () if isinstance(each, dict) and "[_" not in _text(each)]
    return [_word(each) for at, each in enumerate(tokens) if not at or _begins_word(_text(each))]


def _begins_word(token: str) -> bool:
    """Chinese and Japanese have no spaces."""
    return token.startswith(" ") or (bool(token) and token[0].isalpha() and east_asian_width(token[0]) == "W")


def _whole_words(cues: list[Cue]) -> list[Cue]:
    """Where segments begin with a space, one that does not is the rest of a word, or its punctuation."""
    if not any(each.text.startswith(" ") for each in cues):
        return cues
    joined = cues[:1]
    for cue in cues[1:]:
        if _begins_word(cue.text) or cue.start_s > joined[-1].end_s or " " in cue.text:
            joined.append(cue)
        else:
            joined[-1] = replace(joined[-1], end_s=cue.end_s, text=joined[-1].text + cue.text)
    return joined


def _spelt(words: Sequence[Word]) -> str:
    return " ".join(each.text.strip() for each in words)


def _with_words(cues: list[Cue], words: Sequence[Word]) -> list[Cue]:
    """OpenAI lists the words apart from the segments."""
    if any(each.words for each in cues):
        return cues
    shares: list[list[Word]] = [[] for _ in cues]
    at = 0
    for word in words:
        while word.times_s and at + 1 < len(cues) and sum(word.times_s) / 2 >= cues[at + 1].start_s:
            at += 1
        shares[at].append(word)
    return [Cue(cue.start_s, cue.end_s, cue.text, cue.speaker, own) for cue, own in zip(cues, shares, strict=True)]


def _sentences(words: Sequence[Word], text: str | None) -> list[Cue]:
    timed = [(at, each.times_s) for at, each in enumerate(words) if each.times_s]
    if not timed:
        return []
    whole = Cue(timed[0][1][0], timed[-1][1][1], text or _spelt(words), words=words)
    # Cut at every word, the text shows each one's punctuation.
    firsts, count, start_s = [], 0, whole.start_s
    for before, after in pairwise(whole.parts(range(1, len(words)))):
        count += len(before.words)
        is_over = Word(before.text, None).ends_sentence or after.start_s - before.end_s > _PAUSE_S
        if is_over or after.end_s - start_s > _LONGEST_CUE_S:
            firsts.append(count)
            start_s = after.start_s
    return whole.parts(firsts)
