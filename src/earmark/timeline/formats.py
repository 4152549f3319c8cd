"""Timelines as the text that other tools read."""

import html
import json
import re
from collections.abc import Iterator, Sequence

from earmark.errors import InputError
from earmark.outputs import csv_text
from earmark.timeline.turns import Turn

FORM_OF_SUFFIX = {".json": "json", ".jsonl": "json", ".rttm": "rttm", ".csv": "csv", ".vtt": "vtt", ".txt": "audacity"}


def render(turns: Sequence[Turn], form: str, name: str = "recording") -> str:
    """`form` is json (a line a turn), rttm, csv, vtt or audacity. `name` is the recording's, for RTTM."""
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
            lines = list(_vtt_lines(turns))
        case "audacity":
            lines = [f"{turn.start:.2f}\t{turn.end:.2f}\t{turn.speaker}" for turn in turns]
        case _:
            raise InputError(f"there is no form {form!r}: choose json, rttm, csv, vtt or audacity")
    return "".join(f"{line}\n" for line in lines)


def vtt_voice(speaker: str) -> str:
    return f"<v {html.escape(speaker, quote=False)}>"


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


def _vtt_lines(turns: Sequence[Turn]) -> Iterator[str]:
    yield "WEBVTT"
    for turn in turns:
        yield ""
        yield f"{_vtt_time(turn.start)} --> {_vtt_time(turn.end)}"
        yield vtt_voice(turn.speaker) + html.escape(turn.speaker, quote=False)


def _vtt_time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
