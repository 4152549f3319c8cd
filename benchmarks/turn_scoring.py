"""Score timelines with pyannote.metrics."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from pyannote.metrics.identification import IdentificationErrorRate

from earmark.timeline import Turn

COLLAR_S = 0.5  # pyannote's collar is the whole width: 0.25 s on each side of a boundary
PARTS = ("missed detection", "false alarm", "confusion")

Reference = Sequence[tuple[float, float, str]]


def read_rttm(path: Path) -> list[tuple[float, float, str]]:
    lines = map(str.split, path.read_text().splitlines())
    return [(float(each[3]), float(each[3]) + float(each[4]), each[7]) for each in lines]


def naming_errors(reference: Reference, turns: Sequence[Turn], enrolled: Sequence[str]) -> Counter[str]:
    """Seconds of each kind of error, and the "total". A stranger is right under one unknown label, their best."""
    truth, found, whole = _annotations(reference, turns)
    strangers, unknown = truth.subset(set(enrolled), invert=True), found.subset(set(enrolled), invert=True)
    # Where an enrolled person speaks too, a name is no mistake.
    alone = strangers.get_timeline().extrude(truth.subset(set(enrolled)).get_timeline())
    alone = DiarizationErrorRate().extrude(whole, truth, collar=COLLAR_S).crop(alone)
    named = alone.crop(found.subset(set(enrolled)).get_timeline().support())
    strangers_s = Counter({"stranger": alone.duration(), "stranger named": named.duration()})
    found = found.rename_labels(DiarizationErrorRate().optimal_mapping(strangers, unknown))
    return _seconds(IdentificationErrorRate(collar=COLLAR_S)(truth, found, uem=whole, detailed=True)) + strangers_s


def diarization_errors(reference: Reference, turns: Sequence[Turn], *, overlap: bool = True) -> Counter[str]:
    """The same, with every label matched to the speaker that suits it best."""
    truth, found, whole = _annotations(reference, turns)
    metric = DiarizationErrorRate(collar=COLLAR_S, skip_overlap=not overlap)
    return _seconds(metric(truth, found, uem=whole, detailed=True))


def described(errors: Counter[str]) -> str:
    missed, false, wrong = (100 * errors[part] / errors["total"] for part in PARTS)
    return f"{missed + false + wrong:4.1f}% (missed {missed:.1f}, false {false:.1f}, wrong {wrong:.1f})"


def _seconds(details: dict[str, float]) -> Counter[str]:
    return Counter({part: details[part] for part in (*PARTS, "total")})


def _annotations(reference: Reference, turns: Sequence[Turn]) -> tuple[Annotation, Annotation, Timeline]:
    truth, found = _annotation(reference), _annotation((turn.start, turn.end, turn.speaker) for turn in turns)
    end_s = max(each.get_timeline().extent().end for each in (truth, found))
    return truth, found, Timeline([Segment(0, end_s)])


def _annotation(turns: Iterable[tuple[float, float, str]]) -> Annotation:
    return Annotation.from_records(
        (Segment(start, end), track, name) for track, (start, end, name) in enumerate(turns)
    ).support()
