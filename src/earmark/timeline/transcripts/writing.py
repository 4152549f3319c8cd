"""Named cues as SRT, WebVTT, JSON or plain text."""

import json
from collections.abc import Callable, Iterable

from earmark.timeline.formats import srt_name, srt_text, vtt_text
from earmark.timeline.transcripts.cues import Cue, Word

_PARAGRAPH_CHARACTERS = 600  # a longer one ends with its sentence
_PARAGRAPH_PAUSE_S = 5.0


def _line(cue: Cue) -> str:
    return " ".join(cue.text.split())


def _srt(cues: Iterable[Cue]) -> str:
    return srt_text(
        (cue.start_s, cue.end_s, (srt_name(cue.speaker) if cue.speaker else "") + _line(cue)) for cue in cues
    )


def _vtt(cues: Iterable[Cue]) -> str:
    return vtt_text((cue.start_s, cue.end_s, cue.speaker, _line(cue)) for cue in cues)


def _json(cues: Iterable[Cue]) -> str:
    segments = [
        {"start": round(cue.start_s, 3), "end": round(cue.end_s, 3), "text": _line(cue), "speaker": cue.speaker}
        for cue in cues
    ]
    return json.dumps({"segments": segments}, ensure_ascii=False, indent=1) + "\n"


def _paragraphs(cues: Iterable[Cue]) -> str:
    paragraphs: list[str] = []
    last = None
    for cue in cues:
        is_full = last and len(paragraphs[-1]) > _PARAGRAPH_CHARACTERS and Word(last.text, None).ends_sentence
        if last and cue.speaker == last.speaker and cue.start_s - last.end_s < _PARAGRAPH_PAUSE_S and not is_full:
            paragraphs[-1] += f" {_line(cue)}"
        else:
            paragraphs.append(f"{cue.speaker}: {_line(cue)}" if cue.speaker else _line(cue))
        last = cue
    return "\n".join(f"{each}\n" for each in paragraphs)


WRITERS: dict[str, Callable[[Iterable[Cue]], str]] = {"srt": _srt, "vtt": _vtt, "json": _json, "txt": _paragraphs}
