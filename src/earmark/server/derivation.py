"""Describe the JSON of one of the library's types from the type itself."""

from collections.abc import Collection
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


def shape_of(kind: type, title: str = "", *, without: Collection[str] = (), **changes: Any) -> Any:
    """`changes` add fields or give them another type. One that may be absent is given as (type, default)."""
    fields: dict[str, Any] = {}
    hints = get_type_hints(kind, include_extras=True)
    for name, hint in (hints | changes).items():
        if name not in without and not name.startswith("_"):
            annotation, default = hint if isinstance(hint, tuple) else (hint, ...)
            description = _description(annotation) or _description(hints.get(name))
            fields[name] = annotation, Field(default, description=description)
    return create_model(title or kind.__name__, __base__=Shape, **fields)


def _description(hint: object) -> str | None:
    return get_args(hint)[1] if get_origin(hint) is Annotated else None
