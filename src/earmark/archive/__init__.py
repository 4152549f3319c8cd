"""Index folders of recordings once, then find anyone in them."""

from earmark.archive.collection import Archive, index_path
from earmark.archive.search import Hit
from earmark.archive.survey import Unreadable, Update

__all__ = ["Archive", "Hit", "Unreadable", "Update", "index_path"]
