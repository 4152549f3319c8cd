"""Uploaded files as audio, within the limits. These read and decode, so they run on workers."""

import io
from typing import Annotated

from fastapi import File, Form, UploadFile
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from earmark.arrays import RATE_HZ
from earmark.audio import Audio, Source, channel_blocks, describe, load, load_with_channels
from earmark.server.limits import Limits
from earmark.store.names import MAX_NAME_LENGTH, printable

# Denser audio gets a shorter limit in proportion, since a small FLAC file can decode to gigabytes.
SAMPLES_PER_S = 2 * 48_000

Upload = Annotated[UploadFile, File(description="An audio or video file.")]
OptionalFile = UploadFile | SkipJsonSchema[None]  # described as a plain file, so that /docs offers a file picker
Channel = Annotated[int | None, Form(ge=0, description="Use one channel (0 is left), not their mix.")]
Seconds = Annotated[float, Field(ge=0, le=Limits.recording_s)]  # what lies before a range is decoded too
Start = Annotated[Seconds | None, Form(description="Start here, in seconds.")]
End = Annotated[Seconds | None, Form(description="Stop here, in seconds.")]


def label_of(upload: UploadFile) -> str:
    """The name that the client gave. It is only ever shown, never opened."""
    return printable(upload.filename or "the upload")[-MAX_NAME_LENGTH:]


def file_of(upload: UploadFile) -> io.BytesIO:
    upload.file.seek(0)
    file = io.BytesIO(upload.file.read())
    file.name = label_of(upload)
    return file


def limit_for(file: Source, max_s: float) -> float:
    layout = describe(file)
    return max_s * min(1, SAMPLES_PER_S / max(layout.rate * layout.channels, 1))


def measured_length_s(file: Source, max_s: float) -> float:
    """Decodes all of it, for a header may lie or be silent, but stops at the limit."""
    return sum(map(len, channel_blocks(file, max_s=limit_for(file, max_s)))) / describe(file).rate


def clip_of(upload: UploadFile, max_s: float) -> Audio:
    """Mono, at the engines' rate."""
    file = file_of(upload)
    return load(file, rate=RATE_HZ, max_s=limit_for(file, max_s))


def parties_of(
    upload: UploadFile,
    max_s: float,
    channel: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Audio:
    """Like `clip_of`, but channels that differ stay apart, for each may be another person."""
    file = file_of(upload)
    mix, channels = load_with_channels(
        file, channel=channel, start_s=start_s, end_s=end_s, rate=RATE_HZ, max_s=limit_for(file, max_s)
    )
    return Audio([each.samples for each in channels], RATE_HZ) if channels else mix
