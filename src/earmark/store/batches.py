"""Save the results of long work as they come."""

import time
from collections.abc import Callable, Iterable

SAVE_EVERY_S = 2.0  # a commit waits for the disk, so results share one


def save_in_batches[Result](results: Iterable[Result], save: Callable[[list[Result]], None]) -> None:
    """Results that came before an error or an interruption are saved too."""
    waiting: list[Result] = []
    saved_at = time.monotonic()
    try:
        for result in results:
            waiting.append(result)
            if time.monotonic() - saved_at >= SAVE_EVERY_S:
                batch, waiting = waiting, []
                save(batch)
                saved_at = time.monotonic()
    finally:
        if waiting:
            save(waiting)
