"""A timeline as a picture: a lane for each speaker."""

import logging
import os
import warnings
from collections.abc import Sequence
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path

from earmark.errors import InputError, MissingExtraError
from earmark.plumbing.atomic import replacing
from earmark.timeline.turns import Turn

SUFFIXES = (".png", ".svg", ".pdf")
_MOST_LANES = 30  # those who speak least share the last one
_LONGEST_LABEL = 30

logger = logging.getLogger(__name__)


def check(path: str | os.PathLike[str]) -> None:
    """Whether `draw` can write this file."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot draw {path}: end its name in {', '.join(SUFFIXES)}")
    if find_spec("matplotlib") is None:
        raise MissingExtraError("a picture needs Matplotlib: pip install 'earmark[plots]'")


def draw(turns: Sequence[Turn], path: str | os.PathLike[str], *, title: str = "") -> None:
    """Enrolled speakers are solid, unknown voices paler."""
    check(path)
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator

    lanes = _lanes(turns)
    figure = Figure(figsize=(12, 1.3 + 0.4 * len(lanes)), layout="constrained")
    axes = figure.subplots()
    for position, own in enumerate(lanes.values()):
        bars = [(turn.start, turn.end - turn.start) for turn in own]
        axes.broken_barh(
            bars, (position - 0.35, 0.7), color=f"C{position % 10}", alpha=1 if own[0].known else 0.6, lw=0
        )
    labels = [f"{name[:_LONGEST_LABEL]} ({_total_s(own):.0f} s)" for name, own in lanes.items()]
    axes.set_yticks(range(len(lanes)), labels, parse_math=False)
    axes.set_title(title, loc="left", parse_math=False)
    end_s = max((turn.end for turn in turns), default=1)
    steps_s = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600)
    axes.xaxis.set_major_locator(MultipleLocator(next((step for step in steps_s if end_s <= 14 * step), 7200)))
    axes.xaxis.set_major_formatter(lambda seconds, _: str(timedelta(seconds=round(seconds))))
    axes.set(xlim=(0, end_s), ylim=(len(lanes) - 0.4, -0.6), axisbelow=True)
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    # In SVG, text stays text, which the viewer's fonts can show in any script.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with replacing(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower())
    if Path(path).suffix.lower() != ".svg" and any("missing from" in str(each.message) for each in caught):
        logger.warning("Matplotlib's font lacks some letters of the names: an .svg picture shows them")


def _lanes(turns: Sequence[Turn]) -> dict[str, list[Turn]]:
    lanes: dict[str, list[Turn]] = {}
    for turn in turns:
        lanes.setdefault(turn.speaker, []).append(turn)
    if len(lanes) > _MOST_LANES:
        least = sorted(lanes, key=lambda name: -_total_s(lanes[name]))[_MOST_LANES - 1 :]
        lanes[f"{len(least)} other voices"] = [turn for name in least for turn in lanes.pop(name)]
    return lanes


def _total_s(turns: Sequence[Turn]) -> float:
    return sum(turn.end - turn.start for turn in turns)
