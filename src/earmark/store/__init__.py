"""One SQLite file: enrolment audio as the truth, and what engines derive from it as caches."""

from earmark.store.cache import EngineCache
from earmark.store.voices import NewRecording, Store, StoredRecording, default_path

__all__ = ["EngineCache", "NewRecording", "Store", "StoredRecording", "default_path"]
