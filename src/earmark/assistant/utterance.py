"""The audio of one command, as Wyoming sends it."""

import numpy as np
from wyoming.audio import AudioChunk, AudioChunkConverter
from wyoming.event import Event

from earmark.audio import Audio
from earmark.errors import AudioError, LimitError

MAX_BYTES = 16 << 20  # over eight minutes, as assistants send them


class Utterance:
    """Faults wait until the audio is asked for, since the speech-to-text service may well cope with it."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._size_bytes = 0

    def add(self, event: Event) -> None:
        self._size_bytes += len(event.payload or b"") + 64
        if self._size_bytes <= MAX_BYTES:
            self._events.append(event)

    def audio(self) -> Audio:
        if self._size_bytes > MAX_BYTES:
            raise LimitError(f"a command is limited to {MAX_BYTES >> 20} MiB of audio")
        try:
            chunks = [AudioChunk.from_event(each) for each in self._events] or [AudioChunk(16_000, 2, 1, b"")]
            [(rate, width, channels)] = {(each.rate, each.width, each.channels) for each in chunks}
            whole = AudioChunk(rate, width, channels, b"".join(each.audio for each in chunks))
            samples = np.frombuffer(AudioChunkConverter(width=2).convert(whole).audio, "<i2").reshape(-1, channels)
        except Exception as error:  # audioop's own, among others
            raise AudioError("the audio's chunks are not whole samples of one format") from error
        return Audio(samples if channels > 1 else samples[:, 0], rate)
