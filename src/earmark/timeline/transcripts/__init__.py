"""Put names into a transcript, and write it in its own form or another."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from earmark.errors import InputError
from earmark.timeline.transcripts.attribution import Attribution, named_cues
from earmark.timeline.transcripts.subtitles import Subtitles
from earmark.timeline.transcripts.whisper import Whisper
from earmark.timeline.transcripts.writing import WRITERS
from earmark.timeline.turns import Turn

FORMS = tuple(WRITERS)


class Transcript:
    """An SRT, WebVTT or Whisper JSON file, or its bytes. Reading it checks it, so do that before the slow work."""

    def __init__(self, source: str | os.PathLike[str] | bytes, *, name: str = "the transcript") -> None:
        if not isinstance(source, bytes):
            name = os.fspath(source)
            try:
                source = Path(source).read_bytes()
            except OSError as error:
                raise InputError(f"cannot read {name}: {error.strerror}") from None
        # JSON is always Unicode, though whisper.cpp cuts letters in half.
        text = source.decode(json.detect_encoding(source), "replace")
        try:
            self._document = Whisper(text) if text.lstrip().startswith(("{", "[")) else Subtitles(source)
            for form in FORMS:
                self.named([], form)
        except ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError:
            raise InputError(f"{name} is not a transcript with times: SRT, WebVTT or Whisper JSON") from None

    @property
    def form(self) -> str:
        return self._document.form

    def check_form(self, form: str) -> None:
        if form not in FORMS:
            raise InputError(f"a transcript cannot be written as {form}: choose {', '.join(FORMS)}")

    def named(self, turns: Sequence[Turn], form: str | None = None) -> str:
        """Each cue and word gets whoever talks longest during it. In its own form, all else in the file is kept."""
        self.check_form(form := form or self.form)
        attribution = Attribution(turns)
        if form == self.form and self._document.is_editable:
            return self._document.edited(attribution)
        return WRITERS[form](named_cues(self._document.cues(attribution.labels), attribution))
