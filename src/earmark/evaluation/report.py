"""Tables and plots, and one self-contained HTML page that holds them."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from earmark.plumbing.atomic import write_text
from earmark.plumbing.csv_text import csv_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#e4e4e7",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "earmark",  # the same results give the same page
    "text.parse_math": False,  # a name may hold dollar signs
}


@dataclass(frozen=True)
class Table:
    """In the page, what follows a line break in a cell is set small: the place for an interval."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def write_csv(self, path: Path) -> None:
        write_text(path, csv_text([self.header, *self.rows]))


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Axes], object]
    note: str = ""

    def svg(self) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure

        with matplotlib.rc_context(_STYLE):
            figure, out = Figure(figsize=(4.2, 3.6), layout="constrained"), io.BytesIO()
            self.draw(figure.subplots())
            figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
        return out.getvalue()


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def write_report(path: Path, title: str, sections: Sequence[Table | Plot]) -> None:
    """Write a page that needs no other file. Without the plots extra it says so, and holds the tables."""
    shown = [each for each in sections if isinstance(each, Table) or can_plot()]
    pictures = [base64.b64encode(each.svg()).decode() if isinstance(each, Plot) else None for each in shown]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("earmark.evaluation", "."), autoescape=True)
    page = templates.get_template("report.html").render(
        title=title, sections=zip(shown, pictures, strict=True), plots_left_out=len(shown) < len(sections)
    )
    write_text(path, page)
