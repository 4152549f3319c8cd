"""Index folders of recordings once, then find anyone in them."""

from earmark.archive.collection import Archive, index_path
from earmark.archive.search import Hit
from earmark.archive.survey import Update

__all__ = ["Archive", "Hit", "Update", "index_path"]
