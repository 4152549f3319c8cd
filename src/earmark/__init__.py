"""Tells who is speaking, in noise."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# Both libraries report usage unless told otherwise before their first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from earmark.archive import Archive, Hit, Voice
    from earmark.audio import Audio
    from earmark.enhancement import enhance
    from earmark.errors import EarmarkError, Refusal
    from earmark.quality import Quality
    from earmark.recognizer import Recognizer, compare
    from earmark.results import Candidate, Embedding, Enrolment, Result, Speaker, Verification
    from earmark.timeline import Diarization, Talk, Turn, Update

__all__ = [
    "Archive",
    "Audio",
    "Candidate",
    "Diarization",
    "EarmarkError",
    "Embedding",
    "Enrolment",
    "Hit",
    "Quality",
    "Recognizer",
    "Refusal",
    "Result",
    "Speaker",
    "Talk",
    "Turn",
    "Update",
    "Verification",
    "Voice",
    "compare",
    "enhance",
]

_MODULE_OF = {
    "Archive": "archive",
    "Audio": "audio",
    "Candidate": "results",
    "Diarization": "timeline",
    "EarmarkError": "errors",
    "Embedding": "results",
    "Enrolment": "results",
    "Hit": "archive",
    "Quality": "quality",
    "Recognizer": "recognizer",
    "Refusal": "errors",
    "Result": "results",
    "Speaker": "results",
    "Talk": "timeline",
    "Turn": "timeline",
    "Update": "timeline",
    "Verification": "results",
    "Voice": "archive",
    "compare": "recognizer",
    "enhance": "enhancement",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `earmark --help` stays quick."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_MODULE_OF[name]}"), name)
