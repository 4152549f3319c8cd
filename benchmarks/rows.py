"""One line of the table."""

from dataclasses import dataclass
from typing import ClassVar

_SHOWN_PER_UNIT = {"ms": 1e3, "MB": 1e-6, "Gop/s": 1e-9}  # measures are passed in seconds, bytes and operations


@dataclass(frozen=True)
class Row:
    HEADER: ClassVar = ("Work", "earmark", "Beside", "Its figure", "Ratio", "Target", "Met")

    work: str
    ours: float
    beside: str
    theirs: float
    unit: str
    ratio: float | None  # None beside a figure of zero
    is_speed_up: bool
    target: float | None
    met: bool | None

    def cells(self) -> list[str]:
        ours, theirs = (
            f"{x:,.{0 if x >= 100 else 1 if x >= 10 else 2}f} {self.unit}" for x in (self.ours, self.theirs)
        )
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}×" + " as fast" * self.is_speed_up
        target = "" if self.target is None else f"{'≥' if self.is_speed_up else '≤'} {self.target:g}×"
        return [self.work, ours, self.beside, theirs, ratio, target, {True: "yes", False: "NO", None: ""}[self.met]]


def speed_up(work: str, ours: float, beside: str, theirs: float, unit: str, *, at_least: float | None = None) -> Row:
    """The ratio is their time over ours."""
    scale, ratio = _SHOWN_PER_UNIT.get(unit, 1), theirs / ours
    met = None if at_least is None else ratio >= at_least
    return Row(work, ours * scale, beside, theirs * scale, unit, ratio, True, at_least, met)


def relative(work: str, ours: float, beside: str, theirs: float, unit: str, *, at_most: float | None = None) -> Row:
    """The ratio is our figure over theirs."""
    scale, ratio = _SHOWN_PER_UNIT.get(unit, 1), ours / theirs if theirs else None
    met = None if at_most is None else ours <= at_most * theirs
    return Row(work, ours * scale, beside, theirs * scale, unit, ratio, False, at_most, met)
