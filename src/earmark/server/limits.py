"""How much the service takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 256 << 20  # one request's body
    clip_s: float = 600  # one file's decoded length, and that of one enrolment's files together
    recording_s: float = 4 * 3600  # the same for a timeline
    files: int = 64  # or ranges, in one enrolment
    requests: int = 64  # being uploaded, waiting or running
    streams: int = 8  # open WebSockets
    message_bytes: int = 1 << 20  # one WebSocket message
    idle_s: float = 60  # an upload or a stream that sends nothing for this long is ended
