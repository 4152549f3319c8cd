"""A caller who may only recognise learns of the person who was recognised, and of nobody else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.types import Scope

from earmark.errors import NotFoundError
from earmark.server.guard import is_limited


def discreet(scope: Scope, result: dict[str, Any]) -> dict[str, Any]:
    """Candidates would list who is enrolled, and advice names the nearest."""
    if not is_limited(scope):
        return result
    candidates = [each for each in result["candidates"] if each["speaker"] == result["speaker"]]
    names_others = result["reason"] in ("close_to_one", "between_two")
    return result | {"candidates": candidates, "advice": None if names_others else result["advice"]}


@contextmanager
def suggesting_names(scope: Scope) -> Iterator[None]:
    """Only the full token is told which name a mistyped one may stand for."""
    try:
        yield
    except NotFoundError:
        if is_limited(scope):
            raise NotFoundError("no speaker of that name is enrolled") from None
        raise
