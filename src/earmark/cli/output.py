"""Results go to stdout; progress and notices to stderr. Users' text stays text in all of them."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# (task, done, total); the total is None where unknown.
Report = Callable[[str, float, float | None], None]

BAR_AFTER_S = 0.5
# Control characters, direction overrides, and the stand-ins for bytes of a file name that are not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
NUMBER = re.compile(r"([-+]?[\d.,:]+( ?\S{1,3})?|-)?")


def printable(text: object) -> str:
    """One line that cannot move the cursor or recolour the terminal."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: object) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def notice(text: object) -> None:
    print(f"earmark: {printable(text)}", file=sys.stderr)


def json_line(record: Mapping[str, Any]) -> str:
    return json.dumps(record, allow_nan=False)


def print_json(record: Mapping[str, Any]) -> None:
    print(json_line(record), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None) -> None:
    """Columns of numbers are aligned right. Off a terminal, no cell is wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(header):
        numeric = all(NUMBER.fullmatch(row[index]) for row in cells)
        table.add_column(Text(printable(heading)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    if title:
        say(title)
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    # Printed here because Rich answers a closed pipe by exiting with 1.
    with console.capture() as capture:
        console.print(table)
    for line in capture.get().splitlines():
        print(line.rstrip().encode(console.encoding, "backslashreplace").decode(console.encoding))


def clock(seconds: float) -> str:
    """A time in a recording, as --start takes it: 1:15.5, or 2:01:15.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress() -> Iterator[Report]:
    """Yields `report(task, done, total)`. Bars appear only on a terminal, and only once the work proves long."""
    started = time.monotonic()
    bars: Progress | None = None
    tasks: dict[str, TaskID] = {}

    def report(task: str, done: float, total: float | None) -> None:
        nonlocal bars
        if bars is None:
            if time.monotonic() - started < BAR_AFTER_S or not sys.stderr.isatty():
                return
            bars = stack.enter_context(_bars())
        if task not in tasks:
            tasks[task] = bars.add_task(printable(task))
        bars.update(tasks[task], completed=done, total=total, visible=done != total)

    with ExitStack() as stack:
        yield report


def _bars() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # or else piped results would end up on the terminal
    )


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


@contextmanager
def notices_on_stderr() -> Iterator[None]:
    """Show what the library logs."""
    logger, handler = logging.getLogger("earmark"), _NoticeHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
