"""What becomes of one spoken command: who said it, what the assistant gets to read, and what is kept of it."""

import logging
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any

from earmark.audio import Audio
from earmark.errors import InputError
from earmark.recognizer import Recognizer
from earmark.results import Result
from earmark.store.names import canonical

ENROLMENT_COMMANDS = 5
UNKNOWN = "unknown"

logger = logging.getLogger(__name__)


class Household:
    """`text` is a template with {speaker} and {text}. `enroll` is the name under which the next commands are enrolled.

    `announce` gets the outcome of each command, just before its transcript is sent.
    """

    def __init__(
        self,
        voices: Recognizer,
        *,
        text: str | None = None,
        drop_strangers: bool = False,
        among: Sequence[str] | None = None,
        learn: bool = False,
        enroll: str | None = None,
        commands: int = ENROLMENT_COMMANDS,
        announce: Callable[[dict[str, Any]], None] = lambda outcome: None,
    ) -> None:
        if text is not None and set(re.findall(r"\{(\w*)\}", text)) != {"speaker", "text"}:
            raise InputError(f"the text needs {{speaker}} and {{text}}, and nothing else in braces; not {text!r}")
        self.drop_strangers, self._voices, self._template, self._announce = drop_strangers, voices, text, announce
        self._among, self._learn, self._newcomer = among, learn, enroll and canonical(enroll)
        self._wanted, self._offered, self._lock = commands, list[Audio](), threading.Lock()
        voices.store.create()
        # A faulty model, store or name shows now, and the first command does not wait for them.
        voices.identify(Audio([0.0, 0.1] * 8000, 16_000), among=among, learn=learn)
        if self._newcomer:
            logger.info("the next %d commands will be enrolled as %s", commands, self._newcomer)
        elif not voices.speakers():
            logger.warning("nobody is enrolled in %s, so every voice is unknown", voices.store.path)

    def identify(self, audio: Audio) -> Result:
        return self._voices.identify(audio, among=self._among)

    def answer(self, text: str, outcome: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The text to pass on, and the outcome as the client sees it. An assistant does nothing for empty text."""
        is_dropped = self.drop_strangers and not outcome["speaker"]
        outcome = outcome | {"dropped": is_dropped}
        self._announce(outcome)
        if is_dropped:
            return "", outcome
        if self._template and text.strip():
            # A stranger's words get a tag too, or they could begin with someone else's.
            fields = {"speaker": outcome["speaker"] or UNKNOWN, "text": text.strip()}
            text = re.sub(r"\{(\w*)\}", lambda field: fields[field[1]], self._template)
        return text, outcome

    def keep(self, audio: Audio, result: Result) -> None:
        """Enrol or learn. This is slow, so it comes after the answer."""
        with self._lock:
            if self._newcomer:
                self._enrol(self._newcomer, audio, result)
            elif self._learn and result.speaker and self._voices.identify(audio, among=self._among, learn=True).learnt:
                logger.info("learnt a command")
            self._voices.gallery()

    def _enrol(self, name: str, audio: Audio, result: Result) -> None:
        """Together, so that a command of someone else's stands out."""
        if result.decision == "no_speech" or result.speaker not in (None, name):
            logger.info(
                "that command is not enrolled: it %s", "is someone else's" if result.speaker else "holds no speech"
            )
            return
        self._offered.append(audio)
        if len(self._offered) >= self._wanted:
            offered, self._offered = self._offered, []
            [enrolment] = self._voices.enroll_many({name: offered})
            self._wanted -= enrolment.added
            for cause in dict.fromkeys(str(each.error) for each in enrolment.refused):
                logger.warning("left out: %s", cause.removesuffix(", or force the enrolment"))
            if self._wanted <= 0:
                self._newcomer = None
                logger.info("%s is enrolled, with %.0f s of speech", name, enrolment.speech_s)
                return
        logger.info("%d more to say for %s", self._wanted - len(self._offered), name)
