"""listen: name whoever is speaking now."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli import options
from earmark.cli.output import clock, notice, print_json, say
from earmark.errors import AudioError, InputError, MissingExtraError

if TYPE_CHECKING:
    from earmark.timeline import Stream, Update

_SAMPLE_BYTES = 2
_FILE_HEADER = re.compile(
    rb"(RIFF|RIFX|RF64)....WAVE|riff\.\x91|FORM....AIF|fLaC\W|OggS\0|ID3[\2-\4]|NIST_1A|....ftyp|\x1aE\xdf\xa3|#!AMR"
    rb"|\.snd\0|caff\0|FLV\1|0&\xb2u|G@.{186}G.{187}G",
    re.DOTALL,
)
_CHECKED_BYTES = 1 << 17
_RANDOM_STEP = 0.3  # of full scale, from one sample to the next; random bytes have 0.59


def listen(
    source: Annotated[
        str | None, typer.Argument(metavar="[-]", help="- reads standard input, as does a pipe without --device.")
    ] = None,
    rate: Annotated[int, typer.Option(metavar="HZ", help="The sample rate of the audio.")] = 16_000,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="A microphone: its number, part of its name, or `default`.")
    ] = None,
    among: options.Among = None,
    json: options.Json = False,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Name the speaker at the microphone, or in raw PCM on standard input (16-bit, little-endian, mono).

    It prints each change of speaker; with --json, every decision, twice a second.

    Examples:
      earmark listen
      ffmpeg -i talk.mp4 -f s16le -ac 1 -ar 16000 - | earmark listen --json
    """
    if source not in (None, options.STDIN) or (source and device):
        raise InputError("listen takes a microphone or - for standard input; for a file, use `earmark timeline`")
    with options.open_recognizer(db, engine, model, false_accept) as (voices, _):
        if not voices.speakers():
            raise InputError("nobody is enrolled, so there is nobody to name: start with `earmark enroll`")
        stream = voices.stream(rate, among=among)
        is_piped = source or not (device or sys.stdin.isatty())
        shown = None
        for update in _updates(stream, _piped() if is_piped else _recorded(device, rate)):
            result = update.result
            if json:
                print_json(update.to_dict())
            elif result.decision != "no_speech" and (result.decision, result.speaker) != shown:
                shown = result.decision, result.speaker
                say(f"{clock(update.end)}  {result.speaker or 'unknown'}  (llr {result.llr or 0:.1f})")


def _updates(stream: Stream, chunks: Iterable[bytes]) -> Iterator[Update]:
    import numpy as np

    for chunk in chunks:
        yield from stream.feed(np.frombuffer(chunk, "<i2", len(chunk) // _SAMPLE_BYTES))
    yield from stream.finish()


def _piped() -> Iterator[bytes]:
    """Only the last chunk can be short, so none ends inside a sample."""
    opening = b""
    while chunk := sys.stdin.buffer.read(1024):
        if len(opening) < _CHECKED_BYTES and (
            _FILE_HEADER.match(opening := opening + chunk) or _is_another_coding(opening[-16384:])
        ):
            raise InputError(
                "standard input holds an audio file or another coding, not raw PCM of 16 bits: "
                "use `earmark timeline -`, or `arecord -t raw -f S16_LE`"
            )
        yield chunk


def _is_another_coding(data: bytes) -> bool:
    """Compressed audio, floats and swapped bytes read as white noise at full scale, which no microphone gives.

    In µ-law and the like, the two bytes of a supposed sample are neighbouring samples, and so alike.
    """
    import numpy as np

    if len(data) < 2000:
        return False
    samples = np.frombuffer(data, "<i2", len(data) // _SAMPLE_BYTES)
    if np.mean(np.abs(samples / 32768) > 0.999) > 0.005:  # an overdriven microphone can look like either
        return False
    low, high = samples.view(np.int8).reshape(-1, 2).T.astype(float)
    is_bytewise = high.var() > 100 and (low - high).var() < high.var() / 2
    return bool(is_bytewise or np.median(np.abs(np.diff(samples / 32768))) > _RANDOM_STEP)


def _recorded(device: str | None, rate: int) -> Iterator[bytes]:
    try:
        import sounddevice
    except ImportError as error:
        raise MissingExtraError("a microphone needs sounddevice: pip install 'earmark[microphone]'") from error
    except OSError as error:
        raise MissingExtraError("a microphone needs the PortAudio library (on Debian: libportaudio2)") from error

    chosen = None if device in (None, "default") else int(device) if device.isdecimal() else device
    try:
        with sounddevice.RawInputStream(rate, device=chosen, channels=1, dtype="int16", latency=0.5) as microphone:
            notice("listening; Ctrl-C stops")
            while True:
                yield bytes(microphone.read(rate // 20)[0])
    except (sounddevice.PortAudioError, ValueError) as error:
        raise AudioError(f"cannot record from the microphone: {' '.join(str(error).split())}") from error
