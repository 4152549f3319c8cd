"""Timelines as the text that other tools read."""

import html
import json
import re
from collections.abc import Iterable, Sequence

from earmark.errors import InputError
from earmark.plumbing.csv_text import csv_text
from earmark.timeline.turns import Turn

FORMS = ("json", "rttm", "csv", "vtt", "srt", "audacity")
_NO_MARKUP = str.maketrans("<>{}", "‹›()")  # SRT has tags, but no way to escape them


def render(turns: Sequence[Turn], form: str, name: str = "recording") -> str:
    """`form` is json (a line a turn), rttm, csv, vtt, srt or audacity. `name` is the recording's, for RTTM."""
    match form:
        case "json":
            lines = [json.dumps(turn.to_dict()) for turn in turns]
        case "rttm":
            labels = _rttm_labels({turn.speaker for turn in turns})
            lines = [_rttm_line(turn, _rttm_field(name), labels[turn.speaker]) for turn in turns]
        case "csv":
            header = ["start", "end", "speaker", "llr"] + ["channel"] * any(turn.channel is not None for turn in turns)
            return csv_text([header, *(list(turn.to_dict().values()) for turn in turns)])
        case "vtt":
            return vtt_text((turn.start, turn.end, turn.speaker, turn.speaker) for turn in turns)
        case "srt":
            return srt_text((turn.start, turn.end, turn.speaker.translate(_NO_MARKUP)) for turn in turns)
        case "audacity":
            lines = [f"{turn.start:.2f}\t{turn.end:.2f}\t{turn.speaker}" for turn in turns]
        case _:
            raise InputError(f"a timeline cannot be written as {form!r}: choose {', '.join(FORMS)}")
    return "".join(f"{line}\n" for line in lines)


def vtt_voice(speaker: str) -> str:
    return f"<v {html.escape(speaker, quote=False)}>"


def srt_name(speaker: str) -> str:
    return f"{speaker.translate(_NO_MARKUP)}: "


def _rttm_field(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\ud800-\udfff]", "_", text)


def _rttm_labels(speakers: set[str]) -> dict[str, str]:
    """Names that would come out alike get further underscores; one without spaces stays as it is."""
    labels: dict[str, str] = {}
    for speaker in sorted(speakers, key=lambda each: (_rttm_field(each) != each, each)):
        label = _rttm_field(speaker)
        while label in labels.values():
            label += "_"
        labels[speaker] = label
    return labels


def _rttm_line(turn: Turn, file: str, speaker: str) -> str:
    times = f"{turn.start:.3f} {turn.end - turn.start:.3f}"
    return f"SPEAKER {file} {(turn.channel or 0) + 1} {times} <NA> <NA> {speaker} <NA> <NA>"


def vtt_text(cues: Iterable[tuple[float, float, str | None, str]]) -> str:
    """From each cue's start, end, voice and plain text."""
    lines = ["WEBVTT"]
    for start_s, end_s, voice, text in cues:
        tag = vtt_voice(voice) if voice else ""
        lines += ["", f"{_clock(start_s)} --> {_clock(end_s)}", tag + html.escape(text, quote=False)]
    return "\n".join(lines) + "\n"


def srt_text(cues: Iterable[tuple[float, float, str]]) -> str:
    return "\n".join(
        f"{number}\n{_clock(start_s, ',')} --> {_clock(end_s, ',')}\n{text}\n"
        for number, (start_s, end_s, text) in enumerate(cues, 1)
    )


def _clock(seconds: float, point: str = ".") -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
