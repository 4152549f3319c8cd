"""Refuse any parameter that a route would ignore: a caller who asked for strictness must not get the default."""

from collections import Counter
from typing import get_args, get_origin

from fastapi import Request

from earmark.errors import InputError
from earmark.store.names import printable

_SHOWN_CHARACTERS = 40


async def refuse_unused(request: Request) -> None:
    route = request.scope["route"].dependant
    fields = {each.alias: each.field_info for taker in (route, *route.dependencies) for each in taker.body_params}
    for name in request.query_params.keys() - {each.alias for each in route.query_params}:
        raise InputError(f"{_shown(name)} is in the URL, where this route does not read it")
    sent = (await request.form()).multi_items() if request.method == "POST" else []
    for name, count in Counter(name for name, _ in sent).items():
        if name not in fields:
            raise InputError(f"there is no field {_shown(name)}; this route takes {', '.join(fields) or 'none'}")
        if count > 1 and not _is_list(fields[name].annotation):
            raise InputError(f"the field {name} is given {count} times")
    for name, value in sent:
        if value == "" and name in ("false_accept", "among"):  # their defaults are the laxer choice
            raise InputError(f"the field {name} is empty")


def _is_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))


def _shown(name: str) -> str:
    return repr(printable(name[:_SHOWN_CHARACTERS]))
