"""Tells who is speaking, in noise."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# Both libraries report usage unless told otherwise before their first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from earmark.archive import Archive
    from earmark.audio import Audio
    from earmark.enhancement import enhance
    from earmark.errors import EarmarkError
    from earmark.quality import Quality
    from earmark.recognizer import Recognizer, compare
    from earmark.results import Candidate, Enrolment, Result, Verification

__all__ = [
    "Archive",
    "Audio",
    "Candidate",
    "EarmarkError",
    "Enrolment",
    "Quality",
    "Recognizer",
    "Result",
    "Verification",
    "compare",
    "enhance",
]

_MODULE_OF = {
    "Archive": "archive",
    "Audio": "audio",
    "Candidate": "results",
    "EarmarkError": "errors",
    "Enrolment": "results",
    "Quality": "quality",
    "Recognizer": "recognizer",
    "Result": "results",
    "Verification": "results",
    "compare": "recognizer",
    "enhance": "enhancement",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `earmark --help` stays quick."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_MODULE_OF[name]}"), name)
