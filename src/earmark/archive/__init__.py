"""Index folders of recordings once, then find anyone in them."""

from earmark.archive.collection import Archive, IndexedFile, index_path
from earmark.archive.discovery import Voice
from earmark.archive.search import Hit
from earmark.archive.survey import Changes

__all__ = ["Archive", "Changes", "Hit", "IndexedFile", "Voice", "index_path"]
