"""The API's reference page, whose forms work as they are offered."""

from importlib.resources import files
from typing import Any

ASSETS = str(files("fastapi_offline") / "static")


def for_trying_out(description: dict[str, Any]) -> dict[str, Any]:
    """Swagger UI fills each field with a made-up value unless it has an example, and needs files marked as binary."""
    for name, body in description["components"]["schemas"].items():
        for field in body["properties"].values() if name.startswith("Body_") else ():
            field.update(field.pop("anyOf", [{}])[0])  # in a form, null is a field that is left out
            if "contentMediaType" in (file := field.get("items", field)):
                file["format"] = "binary"
            elif "default" not in field:
                field["example"] = [] if "items" in field else ""
    return description
