"""What is wanted of a timeline: its turns, their summary or a named transcript, in some form."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from earmark.errors import InputError
from earmark.plumbing.csv_text import csv_text
from earmark.timeline import formats
from earmark.timeline.summary import Talk, summarise
from earmark.timeline.turns import Turn

if TYPE_CHECKING:
    from earmark.timeline.transcripts import Transcript


@dataclass(frozen=True)
class Report:
    form: str | None  # None leaves the form to the caller
    transcript: Transcript | None = None
    summary: bool = False

    @staticmethod
    def of(
        form: str | None, *, transcript: str | os.PathLike[str] | bytes | None = None, summary: bool = False
    ) -> Report:
        """This checks the request, so call it before the slow work."""
        if transcript is not None:
            from earmark.timeline.transcripts import Transcript

            if summary:
                raise InputError("choose a summary or a transcript, not both")
            words = Transcript(transcript)
            words.check_form(form := form or words.form)
            return Report(form, words)
        if form not in (None, *(forms := ("json", "csv") if summary else formats.FORMS)):
            subject = "a summary" if summary else "a timeline without a transcript"
            raise InputError(f"{subject} cannot be written as {form}: choose {', '.join(forms)}")
        return Report(form, summary=summary)

    def text(self, turns: Sequence[Turn], name: str) -> str:
        """`name` is the recording's."""
        if self.transcript:
            return self.transcript.named(turns, self.form)
        if not self.summary:
            return formats.render(turns, self.form or "json", name)
        talks = [each.to_dict() for each in summarise(turns)]
        if self.form == "csv":
            return csv_text([[each.name for each in fields(Talk)], *(list(each.values()) for each in talks)])
        return "".join(f"{json.dumps(each)}\n" for each in talks)
