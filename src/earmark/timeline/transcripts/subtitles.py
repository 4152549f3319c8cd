"""SRT and WebVTT, with the names and the times of words that they may hold."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import chardet

from earmark.corpus import parse_seconds
from earmark.timeline.formats import srt_name, vtt_voice
from earmark.timeline.transcripts.attribution import UNNAMED, Attribution
from earmark.timeline.transcripts.cues import Cue, Word

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMES = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*$", re.MULTILINE)
_NEXT_NUMBER = re.compile(r"\n(\d+[ \t]*|[ \t]*\n.+)\n\Z")
_PARAGRAPH = re.compile(r"\S.*(?:\n[ \t]*\S.*)*")
_WORD_TIME = re.compile(rf"<({_TIME})>")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?[ \t]+([^>\n]*)>")
_MARKUP = {"vtt": re.compile(r"<[^>\n]*>"), "srt": re.compile(r"</?(?:[biu]|font)\b[^>\n]*>|\{\\[^}\n]*\}", re.I)}
_PREFIX = re.compile(r"([^\n:<>{}]{1,200}):\s+")
_NUMBERED_SPEAKER = re.compile(r"speaker[ _]?\d+", re.IGNORECASE)
_LONGEST_WORD_S = 0.6  # WebVTT tells only where a word begins


class _Block(NamedTuple):
    start_s: float
    end_s: float
    place: int  # of its text in the file
    text: str


class Subtitles:
    def __init__(self, data: bytes) -> None:
        text = data.decode(
            chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"] or "utf-8", "replace"
        )
        self._text = re.sub(r"\r+\n?", "\n", text).lstrip("\ufeff")
        self.form = "vtt" if self._text.lstrip().startswith("WEBVTT") else "srt"
        self._blocks = list(self._found_blocks())
        if self.form == "srt" and not _TIMES.search(self._text):
            raise ValueError
        self.is_editable = self.form == "srt" or not _WORD_TIME.search(self._text)

    def edited(self, attribution: Attribution) -> str:
        parts, done = [], 0
        for block, (cue, name_length) in zip(self._blocks, self._openings(attribution.labels), strict=True):
            if (speaker := attribution.of_cue(cue)) and speaker != cue.speaker:
                parts += [self._text[done : block.place], (vtt_voice if self.form == "vtt" else srt_name)(speaker)]
                done = block.place + name_length
        return "".join([*parts, self._text[done:]])

    def cues(self, labels: Collection[str]) -> list[Cue]:
        cues, shown = [], None
        for block, (cue, name_length) in zip(self._blocks, self._openings(labels), strict=True):
            lines = block.text[name_length:].split("\n")
            if not self.is_editable:  # YouTube shows each line again above the next
                is_repeat = self._plain(lines[0]) == shown and not _WORD_TIME.search(lines[0])
                lines, shown = lines[is_repeat:], self._plain(lines[-1])
            first, *others = _VOICE.split(" ".join(lines))
            cues.append(replace(cue, text=self._plain(first), words=self._words(first, block)))
            for speaker, text in zip(others[::2], others[1::2], strict=True):
                cues.append(replace(cue, text=self._plain(text), speaker=html.unescape(speaker)))
        return cues

    def _found_blocks(self) -> Iterator[_Block]:
        times = list(_TIMES.finditer(self._text))
        for line, following in zip_longest(times, times[1:]):
            rest = self._text[line.end() : following and following.start()]
            text = _PARAGRAPH.search(_NEXT_NUMBER.sub("", rest) if following else rest)
            if text and not (rest.startswith("\n\n") and text[0].startswith("NOTE")):
                yield _Block(_seconds(line[1]), _seconds(line[2]), line.end() + text.start(), text[0])

    def _openings(self, labels: Collection[str]) -> list[tuple[Cue, int]]:
        """Each block's cue, as yet without text, and how many characters its name takes."""
        prefixes = [_PREFIX.match(block.text) for block in self._blocks]
        counts = Counter(each[1] for each in prefixes if each)
        is_dialogue = 2 * counts.total() > len(prefixes)
        known = {srt_name(each): each for each in labels}
        openings = []
        for block, prefix in zip(self._blocks, prefixes, strict=True):
            name, length, is_settled = None, 0, False
            if voice := _VOICE.match(block.text):
                name, length, is_settled = html.unescape(voice[1]), voice.end(), len(_VOICE.findall(block.text)) > 1
            elif written := next((each for each in known if block.text.startswith(each)), None):
                name, length = known[written], len(written)
            elif prefix:
                word = prefix[1].strip("[]")
                is_label = bool(UNNAMED.fullmatch(word) or _NUMBERED_SPEAKER.fullmatch(word))
                # "Note: …" is text. What opens just one cue may be too, so it stays as it is.
                if is_label or is_dialogue or word.isupper():
                    name, length, is_settled = (
                        word,
                        prefix.end(),
                        not is_label and (counts[prefix[1]] == 1 or not is_dialogue),
                    )
            openings.append((Cue(block.start_s, block.end_s, "", name, is_settled=is_settled), length))
        return openings

    def _plain(self, text: str) -> str:
        text = _MARKUP[self.form].sub("", text)
        return " ".join((html.unescape(text) if self.form == "vtt" else text).split())

    def _words(self, text: str, block: _Block) -> list[Word]:
        parts = _WORD_TIME.split(text)
        starts_s = [block.start_s, *map(_seconds, parts[1::2])]
        return [
            Word(self._plain(word), (start_s, min(end_s, start_s + _LONGEST_WORD_S)))
            for word, start_s, end_s in zip(parts[::2], starts_s, [*starts_s[1:], block.end_s], strict=True)
            if len(parts) > 1 and self._plain(word)
        ]


def _seconds(time: str) -> float:
    return parse_seconds(time.replace(",", "."))
