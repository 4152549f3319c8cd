"""Index folders of recordings once, then find anyone in them."""

from earmark.archive.collection import Archive, IndexedFile, index_path
from earmark.archive.discovery import Voice
from earmark.archive.search import Hit
from earmark.archive.survey import Update

__all__ = ["Archive", "Hit", "IndexedFile", "Update", "Voice", "index_path"]
