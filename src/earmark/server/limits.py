"""How much the service takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 256 << 20  # one request's body
    clip_s: float = 600  # one file's decoded length, and that of one enrolment's files together
    recording_s: float = 4 * 3600  # the same for a timeline
    files: int = 64  # or ranges, in one enrolment
    requests: int = 64  # waiting or running; uploads under way may hold as many full bodies
    meetings: int = 8  # uploads whose timelines are being worked out, or kept
    kept_s: float = 6 * 3600  # such an upload is erased when it has lain unused so long
    streams: int = 8  # open WebSockets
    message_bytes: int = 1 << 20  # one WebSocket message
    idle_s: float = 60  # a connection, an upload or a stream that sends nothing for this long is ended
    least_bytes_per_s: float = 2048  # so is an upload that falls that far behind this rate
